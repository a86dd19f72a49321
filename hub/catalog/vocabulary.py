"""How people put things, next to how tools do. Words of one service belong in its `keywords`."""

FILLER = """
    a about all also am an and any anything are as at be been being but by can could did do does
    for from had has have he her his how i if in into is it its just let me need of on or our
    please s she should so some something t than that the their them then there these they this
    those to tool us ve want was we were will with would you your
"""
"""Words that say nothing about which tool is wanted."""

ACTIONS = """
    get: read fetch show view see look open display inspect check retrieve detail info what tell
    list: show browse enumerate which what see every who get
    search: find look lookup query grep locate where mention
    create: make new add open file start raise submit draft write log report set
    add: attach put leave give post create apply
    update: edit change modify set rename move fix amend correct mark adjust rewrite bump
    delete: remove erase drop destroy trash discard retract rid clear
    remove: delete drop take undo clear
    send: post tell say notify announce ping write dm message
"""
"""A verb of tools' names, then the words that people use for it."""

SYNONYMS = """
    issue: ticket bug task story todo defect backlog
    pull request: pr mr
    cycle: sprint iteration
    design: mockup wireframe prototype mock
    frame: screen artboard mockup
    node: layer frame element screen
    repo: repository codebase
    repository: repo codebase
    user: person people member colleague teammate someone somebody who coworker
    member: people who
    channel: room chat
    message: chat said say conversation
    thread: conversation discussion reply
    reply: respond answer
    comment: note feedback remark reply
    reaction: emoji thumb
    label: tag
    state: status
    status: state
    image: picture screenshot png jpg svg photo icon
    export: download render save
    download: save
    upload: attach share
    document: doc page spec wiki
    folder: directory dir
    directory: folder dir
    organization: org company
    workflow: ci pipeline
    run: ci build pipeline
    log: output
    fail: broke broken red error
    cancel: stop abort kill
    rerun: retry restart again
    diff: patch change
    merge: land squash
    review: approve reviewer
    release: version changelog
    notification: inbox unread
    history: recent latest earlier
    schedule: later tomorrow
    relation: block duplicate depend link
    style: color colour typography font
    color: colour
"""
"""A term of tools' names and descriptions, then the words that people use for it."""

PHRASES = {
    "merge request": "pull request",
    "re-run": "rerun",
    "look up": "lookup",
    "set up": "create",
    "kick off": "trigger",
    "direct message": "dm",
}
"""Several words that mean one thing."""

SHAPES = {
    r"\b[A-Z][A-Z0-9]+-\d+\b": "issue",
    r"(?<!\w)#(?=[a-z])": "channel",
    r"(?<![\w/])[\w/-]+\.(?:py|[jt]sx?|go|rs|md|json|ya?ml|toml|txt|csv|pdf|css|html)\b": "file",
}
"""What a word stands for, by its look: `ENG-12`, `#general`, `README.md`."""
