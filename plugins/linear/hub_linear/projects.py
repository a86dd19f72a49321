"""Projects, their milestones and their status updates."""

from dataclasses import replace
from typing import Annotated, Literal

from hub.sdk import (
    Change,
    Context,
    InvalidInput,
    Json,
    Limit,
    Page,
    Record,
    Time,
    dig,
    given,
    iso_time,
    nothing,
)
from hub_linear import kinds, views
from hub_linear.api import mutate
from hub_linear.changes import creation, deleting, edit, prepare, save, title
from hub_linear.connector import READ, WRITE, linear
from hub_linear.drafts import PendingWrite, Ref, arguments
from hub_linear.drift import require_fields
from hub_linear.kinds import EntityType
from hub_linear.lists import (
    ARCHIVED_LEFT_OUT,
    containing,
    filter_of,
    if_empty,
    list_of,
    list_under,
    search_of,
    team_filter,
)
from hub_linear.names import Names, find, read
from hub_linear.params import Day, Existing, Markdown, Priority, Summary, Text
from hub_linear.resources import require_writable
from hub_linear.shapes import Shape, converted, many, named, nested, ordered

UPDATE = Shape("id body health createdAt url", author="user.name")
_MILESTONE = Shape(
    "id name description targetDate status",
    "sortOrder",
    progress=converted("progress", lambda percent: views.fraction(percent / 100)),
)
MILESTONE = _MILESTONE.plus(project=named("project", kinds.PROJECT))
PROJECT_ROW = Shape(
    "name description health startDate startDateResolution targetDate targetDateResolution url",
    "id updatedAt",
    status=named("status", kinds.PROJECT_STATUS),
    lead=named("lead", kinds.USER),
    priority=views.PRIORITY,
    progress=views.PROGRESS,
    teams=many("teams", kinds.TEAM, 20),
    archived=views.ARCHIVED,
)
PROJECT = PROJECT_ROW.plus(
    "id content",
    members=many("members", kinds.USER, 100),
    labels=many("labels", kinds.PROJECT_LABEL, 50),
)
LINKS = Shape("label url")
DOCUMENTS = many("documents", Shape("title url", "id"), 50, "linear_list_documents")
PROJECT_IN_FULL = PROJECT.plus(
    milestones=ordered(
        many("projectMilestones", _MILESTONE, 50), lambda raw: raw.get("sortOrder") or 0
    ),
    initiatives=many("initiatives", kinds.INITIATIVE, 20),
    documents=DOCUMENTS,
    links=many("externalLinks", LINKS, 25),
    lastUpdate=nested("lastUpdate", UPDATE),
    issues=many("issues", views.ISSUE_BRIEF, 50, "linear_list_issues with project"),
)

_PROJECT_UPDATE = UPDATE.plus(project="project.name")

ARCHIVED_NOT_SEARCHED = "Archived projects are not searched."
_REFS = {
    "teams": Ref(kinds.TEAM, owner=True, many=True),
    "status": Ref(kinds.PROJECT_STATUS, required=True),
    "lead": Ref(kinds.USER),
    "members": Ref(kinds.USER, many=True),
    "labels": Ref(kinds.PROJECT_LABEL, many=True),
}


@linear.read(scopes=READ, touches=nothing, keywords="epics roadmap find search")
async def linear_list_projects(
    ctx: Context,
    query: Annotated[str | None, "Part of the name"] = None,
    team: str | None = None,
    status: Annotated[str | None, "Such as In Progress"] = None,
    lead: str | None = None,
    include_archived: bool = False,
    limit: Limit = 25,
    words: Annotated[str | None, "Search their whole text instead"] = None,
) -> Page:
    """List projects with their status, health and progress."""
    if words and (query or team or status or lead or include_archived):
        raise InvalidInput(
            "Linear cannot narrow a search of projects.", hint="Give either words or the filters."
        )
    if words:
        page = await search_of(ctx, kinds.PROJECT, PROJECT_ROW, words, limit)
        return if_empty(ctx, page, ARCHIVED_NOT_SEARCHED)
    names = Names(ctx)
    teams = await team_filter(names, team)
    where = filter_of(
        name=containing(query),
        accessibleTeams=teams and {"some": teams},
        status=status and await names.filter(kinds.PROJECT_STATUS, status),
        lead=lead and await names.filter(kinds.USER, lead),
    )
    page = await list_of(names, kinds.PROJECT, PROJECT_ROW, where, limit, archived=include_archived)
    return page if include_archived else if_empty(ctx, page, ARCHIVED_LEFT_OUT)


@linear.read(scopes=READ, touches=nothing, keywords="epic overview progress members")
async def linear_get_project(ctx: Context, id: Annotated[str, "Name, id or URL"]) -> Record:
    """Get a project with its overview, milestones, latest update, documents and issues."""
    return await read(ctx, kinds.PROJECT, id, PROJECT_IN_FULL)


@linear.write(
    scopes=WRITE,
    touches=nothing,
    keywords="new update epic rename complete lead target date deadline start",
)
async def linear_save_project(
    ctx: Context,
    id: Existing | None = None,
    name: Text | None = None,
    teams: Annotated[list[str] | None, "Replaces"] = None,
    description: Summary | None = None,
    content: Markdown | None = None,
    append_content: Text | None = None,
    status: str | None = None,
    lead: str | None = None,
    priority: Priority | None = None,
    start_date: Day | None = None,
    target_date: Day | None = None,
    add_teams: list[str] | None = None,
    remove_teams: list[str] | None = None,
    add_members: list[str] | None = None,
    remove_members: list[str] | None = None,
    add_labels: list[str] | None = None,
    remove_labels: list[str] | None = None,
) -> Change:
    """Create a project, or change the given fields of one; "none" clears a field."""
    if id is None:
        required = ["name", "teams"]
        return await save(ctx, kinds.PROJECT, PROJECT, _REFS, required=required, adjust=_enrol_lead)
    draft = await prepare(ctx, kinds.PROJECT, PROJECT, id, arguments(ctx, "id"), _REFS)
    _enrol_lead(draft)
    note_precision(draft)
    change = edit(ctx, kinds.PROJECT, PROJECT, draft, "linear_save_project")
    # Labels change one by one: writing the list back would drop any that someone has just added.
    draft.input.pop("labelIds", None)
    steps = [("Remove", label) for label in draft.inverse.get("addLabels", ())]
    steps += [("Add", label) for label in draft.inverse.get("removeLabels", ())]

    async def apply() -> Json:
        project = await change.apply() if draft.input else draft.current
        for verb, label in steps:
            field = (
                f"project{verb}Label(id: $id<String!>, labelId: $label<String!>)"
                f" {{ success project {{ {PROJECT.selection} }} }}"
            )
            project = (await mutate(ctx, field, id=draft.current["id"], label=label))["project"]
        return project

    return replace(change, apply=apply)


def note_precision(draft: PendingWrite) -> None:
    """A date that was planned by the month or the quarter stays that coarse."""
    for name in ("startDate", "targetDate"):
        if draft.input.get(name) and (unit := dig(draft.current, f"{name}Resolution")):
            draft.names.ctx.note(
                f"Linear shows this {name} only to the {unit}, as it did the last."
            )


def _enrol_lead(draft: PendingWrite) -> None:
    """Linear makes a new lead a member."""
    lead, former = draft.chosen.get("lead"), dig(draft.current, "members.nodes") or []
    members = draft.chosen.get("members", former)
    if not lead or lead["id"] in dig(members, "id"):
        return
    require_fields(draft.current, "members")
    if dig(draft.current, "members.pageInfo.hasNextPage"):
        draft.leave(f"{lead['name']} stays a member of the project.")
        return
    draft.after["members"] = dig([*members, lead], "name")
    if lead["id"] not in dig(former, "id"):
        draft.inverse["removeMembers"] = [*draft.inverse.get("removeMembers", ()), lead["id"]]


@linear.write(scopes=WRITE, touches=nothing, keywords="add new update deadline phase")
async def linear_save_milestone(
    ctx: Context,
    id: Existing | None = None,
    project: str | None = None,
    name: Text | None = None,
    description: Markdown | None = None,
    target_date: Day | None = None,
) -> Change:
    """Create or edit a project's milestone."""
    refs = {"project": Ref(kinds.PROJECT, owner=True, required=True)}
    return await save(
        ctx, kinds.MILESTONE, MILESTONE, refs, required=["project", "name"], home="project"
    )


@linear.read(scopes=READ, touches=nothing, keywords="health reports progress weekly")
async def linear_list_status_updates(
    ctx: Context,
    project: str | None = None,
    initiative: str | None = None,
    limit: Limit = 10,
    author: str | None = None,
    since: Time | None = None,
) -> Page:
    """List the status updates of a project or an initiative, newest first.

    With only author or since, it lists those of all projects.
    """
    names = Names(ctx)
    where = filter_of(
        user=author and await names.filter(kinds.USER, author),
        createdAt=given(gte=iso_time(ctx, since)),
    )
    if where and not (project or initiative):
        return await list_of(names, kinds.PROJECT_UPDATE, _PROJECT_UPDATE, where, limit)
    kind, owner = await _owner(ctx, project, initiative)
    if not where:
        return await list_under(ctx, kind, owner, f"{kind.field}Updates", UPDATE, limit)
    update = kinds.PROJECT_UPDATE if project else kinds.INITIATIVE_UPDATE
    return await list_of(
        names, update, UPDATE, where | {kind.field: kind.filter(owner["id"])}, limit
    )


@linear.write(scopes=WRITE, touches=nothing, keywords="health report progress weekly at risk")
async def linear_post_status_update(
    ctx: Context,
    body: Annotated[Text, "Markdown"],
    project: str | None = None,
    initiative: str | None = None,
    health: Annotated[
        Literal["onTrack", "atRisk", "offTrack"] | None, "By default it stays"
    ] = None,
) -> Change:
    """Post a status update on a project or an initiative."""
    kind, owner = await _owner(ctx, project, initiative)
    require_writable(ctx, owner)
    update = kinds.PROJECT_UPDATE if project else kinds.INITIATIVE_UPDATE
    if health is None:  # Linear would take that for onTrack, and so clear a warning.
        require_fields(owner, "health")
    after = {"body": body, "health": health or owner.get("health") or "onTrack"}
    input = {f"{kind.field}Id": owner["id"], **after}
    return creation(ctx, update, UPDATE, title(kind, owner), input, after, deleting(update))


async def _owner(
    ctx: Context, project: str | None, initiative: str | None
) -> tuple[EntityType, Json]:
    if bool(project) == bool(initiative):
        raise InvalidInput(
            "A status update is for one project or one initiative.",
            hint="Give project or initiative.",
        )
    kind = kinds.PROJECT if project else kinds.INITIATIVE
    return kind, await find(ctx, kind, project or initiative or "", Shape("health"))
