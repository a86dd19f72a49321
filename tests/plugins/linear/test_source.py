"""`hub_find`, `hub_briefing` and `hub_open`, with every request held to Linear's schema."""

import re

import pytest

from hub import Hub
from hub.sdk import Reference, dig, dumps
from hub_linear.sandbox import sandbox
from hub_linear.sandbox.acme import SITE, id_of, insert, moment
from hub_linear.source import LinearSource, references
from tests.plugins.linear.calls import DOCUMENT_URL, PROJECT_URL
from tests.plugins.linear.workspace import SECRET, enlarge

PULL = "https://github.com/acme/site/pull/4"


@pytest.fixture
def state(upstream, spec):
    return upstream.serves(sandbox)


@pytest.fixture
def add(state):
    def add(type, key, days=0, /, **fields):
        fields |= {name: id_of(value) for name, value in fields.items() if name.endswith("Id")}
        home = {"teamId": id_of("ENG"), "title": key} if type == "issue" else {}
        return insert(state, type, {"id": id_of(key), "createdAt": moment(days), **home, **fields})

    return add


@pytest.fixture
def ask(call):
    async def ask(tool, /, **args):
        result = await call.hub.call(f"hub_{tool}", args, all=True)
        assert result.success, result.error
        notes = [n for n in result.meta.get("notes", ()) if not re.match("Work |Mentions ", n)]
        return result.data, " ".join(notes)

    return ask


def heads(rows):
    return [row["title"].split()[0] for row in rows]


def reasons(rows):
    return dict(zip(heads(rows), dig(rows, "why"), strict=True))


async def test_find_gives_issues_documents_and_projects_for_three_searches(ask, upstream):
    rows, notes = await ask("find", query="checkout")
    assert set(heads(rows)) == {"ENG-1", "ENG-2", "ENG-3", "Launch", "Release"} and not notes
    assert len(upstream.requests) == 3
    assert {row["kind"]: row.get("text") for row in rows}["document"] == "1. Fix the checkout bug"
    for row in rows:
        assert (await ask("open", link=row["url"]))[0]["item"]["title"] == row["title"]


async def test_a_match_in_a_comment_is_the_snippet(ask, add):
    add("comment", "c", body="Refunds were issued", issueId="ENG-2", externalUser={"name": "Bo"})
    (row,), _ = await ask("find", query="charges refund")
    assert "Refunds were issued" in row["text"] and row["outsiders"]


async def test_terms_are_text_and_a_phrase_is_kept_whole(ask, upstream):
    assert heads((await ask("find", query='"dark theme"'))[0]) == ["ENG-5"]
    assert await ask("find", query='"theme dark"') == ([], "Nothing was found in linear.")
    await ask("find", query="-dark OR @ada is:open")
    assert upstream.requests[-1].json["variables"]["term"] == "dark or ada is open"


async def test_a_search_gives_no_more_of_a_document_than_matches(call):
    found = await call.hub.call("linear_linear_list_documents", {"query": "tag"}, raw=True)
    assert found.data[0]["excerpt"] == "3. Tag 2.0" and "CI green" not in dumps(found.data)


async def test_the_sandbox_has_work_waiting_and_done(ask):
    rows, notes = await ask("briefing")
    assert list(reasons(rows).items()) == [
        ("ENG-1", f"assigned, overdue since {moment(-2)[:10]}"),
        ("ENG-2", "reply by Linus"),
        ("ENG-3", "mentioned by Grace"),
    ]
    assert rows[1]["text"] == "A fix is up; CI is red." and not notes
    assert reasons((await ask("briefing", show="done"))[0])["ENG-4"].startswith("completed")


async def test_a_long_backlog_does_not_hide_what_presses(ask, add):
    add("issue", "old", -90, assigneeId="ada", priority=1)
    add("issue", "begun", -90, assigneeId="ada", stateId="In Progress")
    add("issue", "asleep", assigneeId="ada", priority=1, snoozedUntilAt=moment(1))
    for number in range(60):
        add("issue", f"idea {number}", assigneeId="ada")
    rows, notes = await ask("briefing")
    assert heads(rows)[:2] == ["ENG-1", "ENG-6"] and rows[1]["why"] == "assigned, urgent"
    assert "ENG-7" in heads(rows) and "ENG-8" not in heads(rows)
    assert len(rows) == 12 and "Backlog issues" in notes


@pytest.mark.parametrize(
    ("notice", "comment", "waits"),
    [
        ({}, {}, True),
        ({"readAt": moment()}, {}, False),
        ({"snoozedUntilAt": moment(9)}, {}, False),
        ({"snoozedUntilAt": moment(-1)}, {}, True),
        ({"createdAt": moment(-8)}, {}, False),
        ({"actorId": "ada"}, {}, False),
        ({"type": "issueNewComment"}, {}, False),
        ({"type": "issueCommentReaction"}, {}, False),
        ({}, {"resolvedAt": moment()}, False),
    ],
)
async def test_only_a_notification_that_asks_something_waits(ask, add, notice, comment, waits):
    add("comment", "c", -1, body="@ada?", issueId="ENG-1", userId="grace", **comment)
    usual = {"type": "issueCommentMention", "actorId": "grace"}
    add("notification", "n", issueId="ENG-1", commentId="c", **usual | notice)
    rows, _ = await ask("briefing")
    assert heads(rows).count("ENG-1") == 1
    assert rows[0]["why"].endswith("; mentioned by Grace") == waits


async def test_an_answer_or_closing_the_issue_ends_the_wait(ask, call):
    await call("add_comment", id="ENG-2", body="Thanks", replyTo=id_of("reply"))
    await call("update_issue", id="ENG-3", state="Canceled")
    assert heads((await ask("briefing"))[0]) == ["ENG-1"]
    done = reasons((await ask("briefing", show="done", since="1h"))[0])
    assert done == {"ENG-2": "commented", "ENG-3": "canceled"}


async def test_mentions_in_documents_and_projects_wait(ask, add):
    add("notification", "d", type="documentMention", documentId="plan", actorId="grace")
    add("notification", "p", type="projectMention", projectId="2.0", actorId="grace")
    kinds = {row["title"]: row["kind"] for row in (await ask("briefing"))[0]}
    assert (kinds["Launch plan"], kinds["Release 2.0"]) == ("document", "project")


async def test_done_goes_by_who_did_it_and_not_by_the_assignee(ask, add):
    def close(issue, actor, **more):
        step = {"fromStateId": "Todo", "toStateId": "Done"}
        add("issueHistory", f"{issue} closed", issueId=issue, actorId=actor, **step, **more)

    for key in ("by grace", "by itself"):
        add("issue", key, -30, assigneeId="ada", stateId="Done", updatedAt=moment())
    close("by grace", "grace")
    close("by itself", "ada", autoClosed=True)
    add("issue", "new", creatorId="grace")
    add("projectUpdate", "news", body="Nearly there", projectId="2.0", userId="grace")
    assert (await ask("briefing", show="done", since="1h"))[0] == []
    rows, notes = await ask("briefing", show="done", since="1h", who="GRACE@acme.example")
    wanted = {"ENG-6": "completed", "ENG-8": "created", "Release": "posted a project update"}
    assert reasons(rows) == wanted and set(dig(rows, "who")) == {"Grace"} and not notes


async def test_a_briefing_says_what_it_cannot_see(ask, state):
    rows, notes = await ask("briefing", who="linus@acme.example")
    assert (
        reasons(rows) == {"ENG-2": "assigned, urgent"}
        and "mentions and replies cannot be read" in notes
    )
    assert len((await ask("briefing", who="ada@acme.example"))[0]) == 3
    rows, notes = await ask("briefing", who="race@acme.example")
    assert not rows and "No account" in notes
    assert "query" not in (await ask("briefing", who="nobody@acme.example"))[1]


async def test_an_apps_token_is_not_taken_for_a_person(ask, state):
    state["user"][id_of("ada")]["app"] = True
    for show in ("waiting", "done"):
        assert "personal API key" in (await ask("briefing", show=show))[1]


@pytest.mark.parametrize("link", ["eng-2", f"{SITE}/issue/ENG-2", "ada/eng-2-fix-checkout"])
async def test_open_gives_relations_and_only_true_backlinks(ask, add, link):
    add("issue", "names it", description="Caused by eng-2.")
    add("issue", "near", description="See ENG-20 and https://linear.app/globex/issue/ENG-2/x")
    add("comment", "c", body="After ENG-2", issueId="ENG-5")
    add("document", "d", title="Postmortem", content=f"Intro\nSee {SITE}/issue/ENG-2")
    data, notes = await ask("open", link=link)
    back = dict.fromkeys(("ENG-5", "ENG-6", "Postmortem"), "links to it")
    assert reasons(data["related"]) == {"ENG-1": "linked from it", **back} and not notes
    assert len(data["item"]["comments"]) == 2


async def test_linked_issues_take_one_request_and_look_alikes_no_note(ask, add, upstream):
    add("issue", "many", description="ENG-1, ENG-2 and ENG-3 use UTF-8 and SHA-256.")
    data, notes = await ask("open", link="ENG-6")
    assert heads(data["related"]) == ["ENG-1", "ENG-2", "ENG-3"] and not notes
    assert sum("issue(id" in request.json["query"] for request in upstream.requests) == 1


async def test_moved_missing_and_foreign_issues_are_told_apart(ask, add, call):
    foreign = "https://linear.app/globex/issue/ENG-1"
    add("issue", "moved", previousIdentifiers=["ENG-99"])
    add("issue", "links", description=f"ENG-99, ENG-404 and {foreign}")
    data, notes = await ask("open", link="ENG-7")
    assert heads(data["related"]) == ["ENG-6"] and "ENG-404" in notes and "globex" in notes
    assert "globex" in (await call.hub.call("hub_open", {"link": foreign})).error["message"]


@pytest.mark.parametrize(
    ("link", "title"),
    [
        (PROJECT_URL, "Release 2.0"),
        (DOCUMENT_URL, "Launch plan"),
        (f"{SITE}/team/eng/all", "Engineering"),
        (f"{SITE}/team/ENG/cycle/7", "ENG cycle 7"),
    ],
)
async def test_other_pages_open_and_are_linked_both_ways(ask, add, link, title):
    add("issue", "links", description=f"See {link}.")
    data, notes = await ask("open", link=link)
    assert data["item"]["title"] == title and "ENG-6" in heads(data["related"]) and not notes
    assert dig((await ask("open", link="ENG-6"))[0], "related.title") == [title]


async def test_a_comments_link_gives_that_comment_however_old(ask, add, state):
    for number in range(55):
        add("comment", f"c{number}", body="More", issueId="ENG-2")
    data, _ = await ask("open", link=state["comment"][id_of("reply")]["url"])
    assert data["item"]["linkedComment"]["body"] == "A fix is up; CI is red."
    assert "not found" in (await ask("open", link=f"{SITE}/issue/ENG-1#comment-00000000"))[1]


class Calls:
    """As much of a `SourceContext` as lets a test see the rows that the host gets."""

    def __init__(self, hub):
        self.hub = hub

    async def call(self, operation, args, *, raw=False, **_):
        return (await self.hub.call(f"linear_{operation}", args, raw=raw)).unwrap()


@pytest.mark.parametrize(
    ("url", "words", "link"),
    [
        (PULL, [], PULL),
        (None, ["site/pull/4"], PULL),
        ("https://figma.com/file/AcmeSiteDesign/Site?node-id=2:2", [], "node-id=2-2"),
    ],
)
async def test_another_services_thing_is_found_by_its_attachment(call, url, words, link):
    target = Reference("theirs", url=url, words=words)
    lookups = LinearSource(Calls(call.hub)).backlinks(target, ours=False)
    (row,) = [row for lookup in lookups.values() for row in await lookup]
    assert row.title.startswith("ENG-2 ") and link in " ".join(row.links)
    assert row.belongs_to == [PULL]


async def test_nothing_outside_resources_is_shown(connect, state):
    enlarge(state)
    hub = (await connect(resources=["ENG"])).hub
    for tool, args in [
        ("hub_find", {"query": "checkout"}),
        ("hub_briefing", {}),
        ("hub_briefing", {"show": "done"}),
        ("hub_open", {"link": "ENG-2"}),
    ]:
        text = dumps((await hub.call(tool, args)).to_json())
        assert "ENG-" in text and SECRET not in text and "Could not" not in text


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("ada/eng-2-fix, fix-ENG-3_x (ENG-04)", ["ENG-2", "ENG-3", "ENG-4"]),
        ("ENG-2a ENG-2.5 acme/eng-2#4 engineering-2", []),
        ("eng-5.prod.acme.net db.eng-5-a.acme.net ssh://eng-5.acme.net x.net/browse/ENG-5", []),
        ("eng-5@acme.example ops@eng-5.example #eng-5 #team-eng-5-x PLATFORM-ENG-5", []),
        (
            "ada/eng-5-bump-next.js #ENG-6 ENG-7-ENG-8 Done.ENG-9.",
            [f"ENG-{n}" for n in range(5, 10)],
        ),
    ],
)
def test_identifiers_are_found_in_prose_and_branches(text, keys):
    found = map(references.parse, re.findall(LinearSource.short_reference, text))
    assert [each.key for each in found if each] == keys


@pytest.mark.parametrize("show", ["waiting", "done"])
@pytest.mark.parametrize("account", ["lin", "nobody", id_of("nobody")])
async def test_an_account_must_be_exact(ask, state, show, account):
    rows, notes = await ask("briefing", show=show, since="2020-01-01", who=f"linear:{account}")
    assert not rows and notes.startswith("No service could be asked")


async def test_a_handle_is_an_account(ask, state):
    assert heads((await ask("briefing", who="linear:@Linus"))[0]) == ["ENG-2"]


async def test_an_apps_token_finds_me_by_address(upstream, state, tmp_path):
    state["user"][id_of("ada")]["app"] = True
    config = {
        "connectors": {"linear": {"type": "linear", "baseUrl": upstream.url, "token": "made-up"}},
        "hub": {"people": {"me": {"email": "linus@acme.example"}}},
    }
    async with Hub.open(config, state_dir=tmp_path) as hub:
        assert heads((await hub.call("hub_briefing")).data) == ["ENG-2"]


async def test_look_alikes_do_not_use_up_the_links(ask, add):
    add("issue", "many", description=" ".join(f"RFC-{n}" for n in range(1, 31)) + " ENG-3")
    data, notes = await ask("open", link="ENG-6")
    assert heads(data["related"]) == ["ENG-3"] and not notes


async def test_a_word_with_signs_is_found_as_written(ask, add):
    add("issue", "Port it to C#")
    assert heads((await ask("find", query="c#"))[0]) == ["ENG-6"]
    assert (await ask("find", query="C++"))[0] == (await ask("find", query="#eng"))[0] == []
