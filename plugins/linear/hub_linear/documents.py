"""Documents, and the search that spans them, issues, projects and initiatives."""

from typing import Annotated, Literal

from pydantic import Field

from hub.sdk import Change, Context, InvalidInput, Limit, Page, Record, dig, nothing
from hub_linear import api, kinds, views
from hub_linear.changes import save
from hub_linear.connector import READ, WRITE, linear
from hub_linear.drafts import PendingWrite, Ref
from hub_linear.drift import require_fields
from hub_linear.initiatives import INITIATIVE_ROW
from hub_linear.lists import filter_of, if_empty, list_of, search_of
from hub_linear.names import Names, read
from hub_linear.params import Existing, Markdown, Text
from hub_linear.projects import PROJECT_ROW
from hub_linear.resources import readable
from hub_linear.shapes import Shape, named

DOCUMENT_ROW = Shape(
    "title url",
    "id",
    project=named("project", kinds.PROJECT),
    issue=named("issue", kinds.ISSUE),
    initiative=named("initiative", kinds.INITIATIVE),
    creator="creator.name",
    updated=views.day("updatedAt"),
    archived=views.ARCHIVED,
)
DOCUMENT = DOCUMENT_ROW.plus("id content", updatedBy="updatedBy.name")
_NESTED = DOCUMENT.plus("", "parentDocument { id }")

ARCHIVED_NOT_SEARCHED = "Archived documents are not searched."
_ONE_HOME = "Give one of project, issue and initiative."
_HOMES = {
    kind.noun: Ref(kind, owner=True) for kind in (kinds.PROJECT, kinds.ISSUE, kinds.INITIATIVE)
}
_RESULT_SHAPES = {
    kinds.ISSUE: views.ISSUE_BRIEF.plus("url"),
    kinds.PROJECT: PROJECT_ROW,
    kinds.INITIATIVE: INITIATIVE_ROW,
    kinds.DOCUMENT: DOCUMENT_ROW,
}


@linear.read(scopes=READ, touches=nothing, keywords="docs specs PRD notes wiki find")
async def linear_list_documents(
    ctx: Context,
    query: Annotated[str | None, "Words to search their text for"] = None,
    project: str | None = None,
    initiative: str | None = None,
    limit: Limit = 25,
) -> Page:
    """List or search documents."""
    names = Names(ctx)
    if query and (project or initiative):
        raise InvalidInput(
            "Linear cannot narrow a search of documents.", hint="Give either query or the filters."
        )
    if query:
        page = await search_of(ctx, kinds.DOCUMENT, DOCUMENT_ROW, query, limit)
        return if_empty(ctx, page, ARCHIVED_NOT_SEARCHED)
    where = filter_of(
        project=project and await names.filter(kinds.PROJECT, project),
        initiative=initiative and await names.filter(kinds.INITIATIVE, initiative),
    )
    return await list_of(names, kinds.DOCUMENT, DOCUMENT_ROW, where, limit)


@linear.read(scopes=READ, touches=nothing, keywords="read doc spec PRD notes")
async def linear_get_document(ctx: Context, id: Annotated[str, "Title, id or URL"]) -> Record:
    """Get a document's text, as Markdown."""
    return await read(ctx, kinds.DOCUMENT, id, DOCUMENT)


@linear.write(scopes=WRITE, touches=nothing, keywords="write new update append doc spec PRD notes")
async def linear_save_document(
    ctx: Context,
    id: Existing | None = None,
    title: Text | None = None,
    content: Markdown | None = None,
    append_content: Text | None = None,
    project: str | None = None,
    issue: str | None = None,
    initiative: str | None = None,
) -> Change:
    """Create a document in a project, issue or initiative, or edit one."""
    if id is None and not (project or issue or initiative):
        raise InvalidInput(
            "A new document needs a project, an issue or an initiative.", hint=_ONE_HOME
        )
    shape = _NESTED if id and (project or issue or initiative) else DOCUMENT
    return await save(ctx, kinds.DOCUMENT, shape, _HOMES, required=["title"], adjust=_adjust)


def _adjust(draft: PendingWrite) -> None:
    """A document leaves its home only by being given another; Linear ignores a null."""
    if draft.current and draft.inverse.get("title") == "":
        del draft.inverse["title"]
        draft.leave("The document keeps its title, though it had none.")
    if not draft.chosen:
        return
    if len([home for home in draft.chosen.values() if home]) != 1:
        raise InvalidInput(
            "A document belongs to exactly one project, issue or initiative.", hint=_ONE_HOME
        )
    if not draft.current:
        return
    require_fields(draft.current, *_HOMES)
    for name in _HOMES:
        draft.after.setdefault(name, None)
        draft.inverse.pop(name, None)
    if draft.current.get("parentDocument"):
        draft.names.ctx.note("It is a page of another document, and a move takes it out of that.")
        draft.leave("The document is no longer a page of the one that it was under.")
    if former := [name for name in _HOMES if draft.current.get(name)]:
        draft.restore(former[0])
    else:
        draft.leave("The document stays where it was moved to.")


@linear.read(scopes=READ, touches=nothing, keywords="find everything anything semantic")
async def linear_search_workspace(
    ctx: Context,
    query: Text,
    types: list[Literal["issue", "project", "initiative", "document"]] | None = None,
    limit: Annotated[Limit, Field(le=50)] = 15,
) -> Page:
    """Search issues, projects, initiatives and documents at once, by meaning."""
    parts = " ".join(
        f"{k.field} {{ {k.more} {shape.selection} }}" for k, shape in _RESULT_SHAPES.items()
    )
    field = (
        "semanticSearch(query: $query<String!>, types: $types<[SemanticSearchResultType!]>,"
        f" maxResults: $limit<Int>) {{ results {{ {parts} }} }}"
    )
    data = await api.query(ctx, field, partly=True, query=query, types=types or None, limit=limit)
    results = dig(data, "semanticSearch.results") or ()
    if not results:
        ctx.note("Nothing is close in meaning. linear_search_issues goes by the exact words.")
    if len(results) >= limit:
        ctx.note(f"These are the best {limit}; a higher limit may find more.")
    return Page(
        [
            Record({**shape.show(ctx, thing), "type": kind.noun}, thing)
            for result in results
            for kind, shape in _RESULT_SHAPES.items()
            if (thing := result.get(kind.field)) and readable(ctx, thing)
        ]
    )
