"""Finding and reading issues."""

from typing import Annotated

from hub.sdk import (
    Context,
    InvalidInput,
    Json,
    Limit,
    Page,
    Record,
    dig,
    format_time,
    nothing,
    parse_time,
)
from hub_linear import kinds, links, views
from hub_linear.api import query
from hub_linear.connector import READ, linear
from hub_linear.drafts import arguments
from hub_linear.ids import repaired
from hub_linear.kinds import Filter
from hub_linear.lists import (
    ARCHIVED_LEFT_OUT,
    connection,
    containing,
    filter_of,
    if_empty,
    list_of,
    list_under,
    page_of,
    team_filter,
)
from hub_linear.names import Names, find, read
from hub_linear.params import PRIORITIES, Cycle, Day, Priority, Since, Text, is_none
from hub_linear.resources import readable
from hub_linear.shapes import Shape, ShapeField
from hub_linear.words import stems

_CLOSED = list(kinds.CLOSED_TYPES)
_STATE_GROUPS = {"open": {"type": {"nin": _CLOSED}}, "closed": {"type": {"in": _CLOSED}}}
ARCHIVED_NOT_LINKED = "Archived issues are left out."
NOT_ATTACHED = f"The URL must be exactly as attached. {ARCHIVED_NOT_LINKED}"
NO_MATCH = "Nothing matches, and deleted issues are left out. Try fewer words."
_MATCHING_COMMENTS = (
    "comments(first: 10, filter: $said<CommentFilter>) { nodes { body externalUser { name } } }"
)
_NULLABLE = {
    "assignee": kinds.USER,
    "project": kinds.PROJECT,
    "cycle": kinds.CYCLE,
}


@linear.read(
    core=True,
    scopes=READ,
    touches=nothing,
    keywords="tickets tasks my backlog triage"
    " working assigned plate open priority overdue"
    " progress blocked bugs sprint finished completed todo",
)
async def linear_list_issues(
    ctx: Context,
    team: str | None = None,
    state: Annotated[str | None, "Name, open or closed"] = None,
    assignee: Annotated[str | None, "Name, me or none"] = None,
    labels: list[str] | None = None,
    priority: Priority | None = None,
    project: str | None = None,
    cycle: Annotated[Cycle | None, "Number, current or next"] = None,
    parent: str | None = None,
    updated_since: Since | None = None,
    include_archived: bool | None = None,
    limit: Limit = 25,
    due_by: Day | None = None,
    ids: list[str] | None = None,
) -> Page:
    """List issues, newest first."""
    names = Names(ctx)
    where = await _filter(names)
    archived = bool(include_archived)
    page = await list_of(names, kinds.ISSUE, views.LISTED_ISSUE, where, limit, archived=archived)
    if updated_since and parse_time(updated_since, ctx.started) > ctx.started:
        since = where["updatedAt"]["gte"]
        return if_empty(ctx, page, f"updatedSince is {since}, in the future; 7d counts back.")
    if archived:
        return page
    types = dig(names.data, "workflowStates.nodes.type") or [(state or "").strip().lower()]
    if {"closed", *_CLOSED}.issuperset(types):  # Linear archives these after some months.
        ctx.note(ARCHIVED_LEFT_OUT)
        return page
    return if_empty(ctx, page, ARCHIVED_LEFT_OUT)


@linear.read(
    common=True,
    scopes=READ,
    touches=nothing,
    keywords="find tickets bugs duplicates reported similar existing",
)
async def linear_search_issues(
    ctx: Context,
    query: Text,
    team: str | None = None,
    state: str | None = None,
    limit: Limit = 10,
    exact: bool | None = None,
) -> Page:
    """Search the text of issues and their comments."""
    names = Names(ctx)
    where, arguments = await _filter(names), "filter: $filter<IssueFilter>, includeArchived: true"
    sought = [query] if exact else stems(query) or [query]
    variables: Json = {"said": {"or": [{"body": containing(text)} for text in sought]}}
    if exact:
        name, variables["filter"] = "issues", where | _holding(query)
    else:
        name, arguments = (
            "searchIssues",
            f"term: $term<String!>, {arguments}, includeComments: true",
        )
        variables |= {"term": query, "filter": where or None}
    row = f"{kinds.IN_TEAM} {views.LISTED_ISSUE.selection} {_MATCHING_COMMENTS}"
    page = await page_of(
        names,
        connection(name, row, arguments),
        name,
        views.LISTED_ISSUE,
        limit,
        variables,
        keep=lambda issue: not issue.get("trashed"),
    )
    wider = " Or leave out team and state." if team or state else ""
    return if_empty(ctx, page, NO_MATCH + wider)


@linear.read(
    core=True,
    scopes=READ,
    touches=nothing,
    keywords="read ticket details branch blockers status blocking who assignee description summary",
)
async def linear_get_issue(ctx: Context, id: Annotated[str, "ENG-1 or URL"]) -> Record:
    """Get an issue with its comments, sub-issues, relations and links."""
    return await read(ctx, kinds.ISSUE, id, views.ISSUE_IN_FULL)


@linear.read(
    scopes=READ, touches=nothing, keywords="ticket for PR pull request git branch attached"
)
async def linear_find_linked_issues(
    ctx: Context, source: Annotated[Text, "A git branch's name, or an attached URL"]
) -> Page:
    """Find the issues that a git branch, pull request, thread or design belongs to."""
    row = f"{kinds.IN_TEAM} {views.LISTED_ISSUE.selection}"
    if (design := links.design_file(source)) and "node-id=" not in source:
        name = "issueFigmaFileKeySearch"
        field = connection(name, row, "fileKey: $key<String!>")
        page = await page_of(Names(ctx), field, name, views.LISTED_ISSUE, 25, {"key": design})
        return if_empty(ctx, page, ARCHIVED_NOT_LINKED)
    if "://" in source:
        linked = Shape("", f"issue {{ {row} }}")
        field = connection("attachmentsForURL", linked.selection, "url: $url<String!>")
        variables = {"url": source.strip()}
        page = await page_of(Names(ctx), field, "attachmentsForURL", linked, 25, variables)
        if_empty(ctx, page, NOT_ATTACHED)
        issues, rest = [attachment.raw["issue"] for attachment in page.items], page.next
    else:
        field = f"issueVcsBranchSearch(branchName: $branch<String!>) {{ {row} }}"
        data = await query(ctx, field, partly=True, branch=source.strip())
        issue = data["issueVcsBranchSearch"]
        issues, rest = [issue] if issue and readable(ctx, issue) else [], None
        if not issue:
            ctx.note("Linear knows no issue by that branch. Give its whole name.")
    return Page([views.ISSUE_ROW.show(ctx, issue) for issue in issues], rest)


def _step(what: str, field: str = "") -> ShapeField:
    """A history entry's old and new value of something, if it changed."""
    old, new = f"from{what}", f"to{what}"

    def change(entry: Json) -> Json:
        values = [dig(entry.get(side), field) for side in (old, new)]
        if what == "Priority" and values != [None, None]:
            values = [PRIORITIES[int(value or 0)] for value in values]
        return None if values == [None, None] else {"from": values[0], "to": values[1]}

    inner = f" {{ {field} }}" if field else ""
    return ShapeField(f"{old}{inner} {new}{inner}", change)


HISTORY = Shape(
    "createdAt updatedDescription archived trashed autoArchived autoClosed",
    actor=views.person("actor", "botActor"),
    title=_step("Title"),
    state=_step("State", "name"),
    assignee=_step("Assignee", "name"),
    delegate=_step("Delegate", "name"),
    slaBreachesAt=_step("SlaBreachesAt"),
    convertedToProject="toConvertedProject.name",
    priority=_step("Priority"),
    estimate=_step("Estimate"),
    dueDate=_step("DueDate"),
    team=_step("Team", "key"),
    project=_step("Project", "name"),
    milestone=_step("ProjectMilestone", "name"),
    cycle=_step("Cycle", "number"),
    parent=_step("Parent", "identifier"),
    addedLabels="addedLabels.name",
    removedLabels="removedLabels.name",
    relations="relationChanges.identifier",
    attachment="attachment.url",
)


@linear.read(scopes=READ, touches=nothing, keywords="ticket activity timeline audit who changed")
async def linear_get_issue_history(ctx: Context, id: str, limit: Limit = 25) -> Page:
    """List the changes made to an issue, newest first."""
    issue = await find(ctx, kinds.ISSUE, id)
    return await list_under(ctx, kinds.ISSUE, issue, "history", HISTORY, limit)


async def _filter(names: Names) -> Filter:
    """The filter that the arguments of a list or a search ask for."""
    args = arguments(names.ctx)
    where = filter_of(team=await team_filter(names, args.get("team")))
    state = args.get("state", "all").strip()
    if state.lower() != "all":
        where["state"] = _STATE_GROUPS.get(state.lower()) or await names.filter(kinds.STATE, state)
    for name, kind in _NULLABLE.items():
        if name in args:
            unset = is_none(args[name])
            where[name] = {"null": True} if unset else await names.filter(kind, args[name])
    labels = args.get("labels", ())
    if any(map(is_none, labels)):
        if not all(map(is_none, labels)):
            raise InvalidInput(
                "The label `none` cannot be combined with other labels.",
                hint="List the issues without labels in a call of their own.",
            )
        where["labels"] = {"length": {"eq": 0}}
    elif labels:
        where["and"] = [
            {"labels": {"some": await names.filter(kinds.LABEL, label)}} for label in labels
        ]
    if is_none(args.get("parent")):
        where["parent"] = {"null": True}
    elif "parent" in args:
        where["parent"] = {"id": {"eq": (await find(names.ctx, kinds.ISSUE, args["parent"]))["id"]}}
    if "priority" in args:
        where["priority"] = {"eq": PRIORITIES.index(args["priority"])}
    if "updatedSince" in args:
        since = parse_time(args["updatedSince"], names.ctx.started)
        where["updatedAt"] = {"gte": format_time(since, milliseconds=True)}
    if is_none(args.get("dueBy")):
        where["dueDate"] = {"null": True}
    elif "dueBy" in args:
        day = parse_time(args["dueBy"], names.ctx.started, ahead=True)
        where["dueDate"] = {"lte": format_time(day)[:10]}
    if args.get("ids"):
        where["or"] = [await _identified(names.ctx, text) for text in args["ids"]]
    return where


async def _identified(ctx: Context, text: str) -> Filter:
    """Matches one issue. Unlike a look-up by id, it does not fail the request if there is none."""
    if not (id := repaired(kinds.ISSUE, await links.unlink(ctx, "issue", text))):
        raise InvalidInput(f"{text[:100]!r} is not an issue's id.", hint="One looks like ENG-123.")
    if kinds.UUID.fullmatch(id):
        return {"id": {"eq": id}}
    team, _, number = id.partition("-")
    return {"and": [{"team": {"key": {"eq": team}}}, {"number": {"eq": int(number)}}]}


def _holding(text: str) -> Filter:
    """Matches the issues that have this very text in their words or in an attached link."""
    within = containing(text)
    lists = {"comments": "body", "attachments": "url"}
    nested = [{name: {"some": {field: within}}} for name, field in lists.items()]
    return {"or": [{"title": within}, {"description": within}, *nested]}
