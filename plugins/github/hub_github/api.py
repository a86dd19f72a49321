"""The shapes of request that every area makes: lists, searches and GraphQL."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO
from urllib.parse import parse_qsl, urlsplit

from hub.sdk import (
    Conflict,
    Context,
    GraphQL,
    HubError,
    Json,
    NextUrl,
    NotFound,
    Page,
    PermissionDenied,
    Reply,
    Request,
    dig,
    given,
)
from hub_github import queries
from hub_github.answers import having, rows_of
from hub_github.failures import AUTHORISE, TOKEN_PAGE, graphql_failure, permission_hint

Query = Mapping[str, Json]
Shape = Callable[[Json], Json]
Start = Callable[[Awaitable[Json]], asyncio.Future[Json]]

REPO = "/repos/{owner}/{repo}"
ISSUE = REPO + "/issues/{number}"
PULL = REPO + "/pulls/{number}"
PAGE_SIZE = 100
SEARCH_CEILING = 1000
PROJECT = "repositoryOwner.projectV2"
PAGE_INFO = "pageInfo { hasNextPage endCursor }"
LINKS = NextUrl(same_host=True)
TEXT_MATCHES = {"Accept": "application/vnd.github.text-match+json"}
"""Has a search give the pieces of text that matched."""


@dataclass(frozen=True)
class NotingLinks:
    """Pages by links, and notes what GitHub says only in a header that it has left out."""

    ctx: Context

    def after(self, reply: Reply) -> Json:
        if reply.headers.get("x-github-sso", "").startswith("partial-results"):
            self.ctx.note(f"GitHub left out one or more organisations. {AUTHORISE} {TOKEN_PAGE}")
        return LINKS.after(reply)

    def at(self, first: Request, position: Json) -> Request:
        return LINKS.at(first, position)


def if_empty(ctx: Context, page: Page, why: str | None) -> Page:
    """Say why a list may have nothing in it."""
    if why and not page.items and page.next is None and ctx.position is None:
        ctx.note(why)
    return page


def only_open(state: str) -> str | None:
    """For `if_empty`, where the default state hides the rest."""
    hint = "No open one matches. Check each filter's spelling, or give state=all."
    return hint if state == "open" else None


def list_request(path: str, query: Query | None = None, size: int = PAGE_SIZE) -> Request:
    """The request for a list's first page."""
    return Request("GET", path, query={**(query or {}), "per_page": min(size, PAGE_SIZE)})


async def listing(
    ctx: Context,
    path: str,
    view: Shape,
    limit: int,
    query: Query | None = None,
    items: str | Shape = "",
    **values: object,
) -> Page:
    """A page of a REST list, of `limit` items."""
    request = replace(list_request(path, query, limit), values=values)
    return await ctx.page(request, NotingLinks(ctx), view, items=_rows(items), limit=limit)


def _rows(items: str | Shape) -> Shape:
    """Picks the list out of a page, which must have one."""
    return lambda body: rows_of(dig(body, items) if isinstance(items, str) else items(body))


def note_ceiling(ctx: Context, page: Page, ceiling: int, things: str) -> Page:
    """Some lists simply stop at a length, as if that were all."""
    place = dict(parse_qsl(urlsplit(ctx.position or "").query))
    earlier = (int(place.get("page", 1)) - 1) * int(place.get("per_page", 0))
    if page.next is None and earlier + len(page.items) >= ceiling:
        ctx.note(f"GitHub lists at most {ceiling} {things}; there may be more.")
    return page


async def everything(
    ctx: Context, path: str, query: Query | None = None, items: str = "", **values: object
) -> list[Json]:
    """Every item of a REST list."""
    request = replace(list_request(path, query), values=values)
    return await ctx.collect(request, NotingLinks(ctx), items=_rows(items))


async def first_page(ctx: Context, path: str, view: Shape, rest: str) -> list[Json]:
    """The start of a list that is part of a larger result. `rest` says how to get it all."""
    reply = await ctx.send(list_request(path))
    rows = rows_of(reply.json)
    if LINKS.after(reply):
        ctx.note(f"Only the first {len(rows)} {rest}")
    return [view(row) for row in rows]


async def search(
    ctx: Context, kind: str, query: Query, view: Shape, limit: int, headers: Query | None = None
) -> Page:
    """A page of search results, with notes on what GitHub left out."""
    remarks: dict[str, None] = {}

    def hits(body: Json) -> Iterable[Json]:
        if body.get("incomplete_results"):
            remarks["Could not read all matches, as GitHub's search ran out of time."] = None
        total = body.get("total_count", 0)
        if total > (SEARCH_CEILING if ctx.raw else limit) and ctx.fence is None:
            reach = f"; GitHub gives the first {SEARCH_CEILING}" if total > SEARCH_CEILING else ""
            remarks[f"{total} matches{reach}."] = None
        return rows_of(body.get("items"))

    terms = queries.with_dates(ctx, query["q"])
    query = {**query, "q": terms if kind == "code" else queries.with_me(terms)}
    request = replace(list_request(f"/search/{kind}", query, limit), headers=headers or {})
    page = await ctx.page(request, NotingLinks(ctx), view, items=hits, limit=limit)
    for remark in remarks:
        ctx.note(remark)
    return page


async def extras(ctx: Context, **look_ups: Awaitable[Json]) -> dict[str, Json]:
    """Run extra look-ups side by side. One that fails gives None and a note."""
    results = (ctx.optional(name.replace("_", " "), look_up) for name, look_up in look_ups.items())
    return dict(zip(look_ups, await asyncio.gather(*results), strict=True))


@contextmanager
def meanwhile() -> Iterator[Start]:
    """Gives a function that starts a look-up now. What is unfinished at the end is given up."""
    started: list[asyncio.Future[Json]] = []

    def start(look_up: Awaitable[Json]) -> asyncio.Future[Json]:
        started.append(asyncio.ensure_future(look_up))
        return started[-1]

    try:
        yield start
    finally:
        for each in started:
            each.cancel()
            # It may still fail as it ends, and asyncio would log what nobody needed to know.
            each.add_done_callback(lambda ended: ended.cancelled() or ended.exception())


async def default_branch(ctx: Context) -> str:
    """The name of the default branch of the call's repository."""
    return str(having("default_branch", await ctx.get(REPO))["default_branch"])


async def commit_at(ctx: Context, ref: str | None) -> str | None:
    """The commit that a ref, or else the default branch, names now. None if there is none."""
    try:
        rows = await ctx.get(f"{REPO}/commits", {"sha": ref, "per_page": 1})
    except (NotFound, Conflict):  # The second means an empty repository.
        return None
    return next(iter(dig(rows_of(rows), "sha")), None)


async def head_commit(ctx: Context, pull: Json, sha: str | None) -> Json:
    """The commit that the caller names, or else a pull request's head. GitHub wants it in full."""
    head = dig(pull, "head.sha")
    if not sha or (head or "").startswith(sha.lower()):
        return head
    return sha if len(sha) >= 40 else await commit_at(ctx, sha) or sha


def open_large(file: Path) -> IO[bytes]:
    """For a thread to read. Small reads would retake the GIL so often that the loop starves."""
    return file.open("rb", buffering=2**19)


class GitHubGraphQL(GraphQL):
    """GitHub's GraphQL endpoint."""

    def url(self, ctx: Context) -> str:
        """Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql."""
        return f"{ctx.base_url.rstrip('/').removesuffix('/v3')}/graphql"

    def failure(self, errors: Json) -> HubError:
        return graphql_failure(errors)

    def extract(self, ctx: Context, body: Json, path: str) -> Json:
        """Other JSON does not say that a thing is missing."""
        if not dig(body, "errors"):
            having(path.partition(".")[0], dig(body, "data"))
        return super().extract(ctx, body, path)


_DECIDING = (
    "repository repositoryOwner pullRequest discussion discussions discussionCategories"
    " projectV2 projectsV2 project items item projectItem projectV2Item content"  # What leads on.
    " public nameWithOwner"  # Who may read it, and whether `resources` allows it.
    " reviewThreads isResolved comments fullDatabaseId replyTo discussionCount totalCount"
    " fields fieldValues field name dataType options configuration iterations completedIterations"
    " text number date title body"  # What an undo puts back, and a lost write is found by.
    " createdAt author creator login"
    " object blame ranges startingLine endingLine commit oid thread"
    " commits statusCheckRollup reviewDecision latestOpinionatedReviews reviewRequests"
)
GRAPHQL = GitHubGraphQL("GitHub", page_size=PAGE_SIZE, essential=_DECIDING.split())


async def mutate(ctx: Context, name: str, selection: str, /, **fields: Json) -> Json:
    """Run a mutation. Each takes one input, whose type is named after it."""
    kind = f"{name[0].upper()}{name[1:]}Input"
    document = f"mutation($input: {kind}!) {{ {name}(input: $input) {{ {selection} }} }}"
    try:
        return await GRAPHQL.run(ctx, document, name, input=given(**fields))
    except PermissionDenied as refusal:
        if "not accessible by" in refusal.message:
            refusal.hint = permission_hint(name)
        raise


def project_query(selection: str, variables: str = "") -> str:
    """The query that selects fields of the project `$project` of `$owner`."""
    return f"""query($owner: String!, $project: Int!{variables}) {{
      repositoryOwner(login: $owner) {{ ... on ProjectV2Owner {{
        projectV2(number: $project) {{ id {selection} }}
      }} }}
    }}"""
