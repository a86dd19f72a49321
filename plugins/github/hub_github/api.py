"""The shapes of request that every area makes: lists, searches, GraphQL and downloads."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Annotated, TypeVar
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field

from hub.sdk import (
    BodyCursor,
    Context,
    Json,
    NextUrl,
    NotFound,
    Page,
    Reply,
    Request,
    ToolError,
    dig,
)
from hub_github.failures import graphql_failure

T = TypeVar("T")
Limit = Annotated[int, Field(gt=0)]
Query = Mapping[str, Json]
Shape = Callable[[Json], Json]

REPO = "/repos/{owner}/{repo}"
ISSUE = REPO + "/issues/{number}"
PULL = REPO + "/pulls/{number}"
PAGE_SIZE = 100
SEARCH_CEILING = 1000
PROJECT = "repositoryOwner.projectV2"
PAGE_INFO = "pageInfo { hasNextPage endCursor }"
LINKS = NextUrl(same_host=True)


def given(**fields: Json) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not None}


def list_request(path: str, query: Query | None = None, size: int = PAGE_SIZE) -> Request:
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
    request = replace(list_request(path, query, limit), values=values)
    return await ctx.page(request, LINKS, view, items=items, limit=limit)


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
    request = replace(list_request(path, query), values=values)
    return await ctx.collect(request, LINKS, items=items)


async def first_page(ctx: Context, path: str, view: Shape, rest: str) -> list[Json]:
    """The start of a list that is part of a larger result. `rest` says how to get it all."""
    reply = await ctx.send(list_request(path))
    rows = rows_of(reply)
    if LINKS.after(reply):
        ctx.note(f"Only the first {len(rows)} {rest}")
    return [view(row) for row in rows]


def rows_of(reply: Reply) -> list[Json]:
    if not isinstance(reply.json, list):
        raise ToolError("GitHub sent something else where a list was due.")
    return reply.json


async def search(
    ctx: Context, kind: str, query: Query, view: Shape, limit: int, headers: Query | None = None
) -> Page:
    remarks: dict[str, None] = {}

    def hits(body: Json) -> Iterable[Json]:
        if body.get("incomplete_results"):
            remarks["GitHub's search ran out of time, so there may be more matches."] = None
        if (total := body.get("total_count", 0)) > limit and ctx.fence is None:
            reach = f"; GitHub gives the first {SEARCH_CEILING}" if total > SEARCH_CEILING else ""
            remarks[f"{total} matches{reach}."] = None
        return body.get("items") or ()

    request = replace(list_request(f"/search/{kind}", query, limit), headers=headers or {})
    page = await ctx.page(request, LINKS, view, items=hits, limit=limit)
    for remark in remarks:
        ctx.note(remark)
    return page


async def extras(ctx: Context, **look_ups: Awaitable[Json]) -> dict[str, Json]:
    """Run extra look-ups side by side. One that fails gives None and a note."""
    found = (ctx.optional(name.replace("_", " "), look_up) for name, look_up in look_ups.items())
    return dict(zip(look_ups, await asyncio.gather(*found), strict=True))


async def if_exists(look_up: Awaitable[T]) -> T | None:
    try:
        return await look_up
    except NotFound:
        return None


async def default_branch(ctx: Context) -> str:
    return str((await ctx.get(REPO))["default_branch"])


@asynccontextmanager
async def downloaded(ctx: Context, request: Request) -> AsyncIterator[Path]:
    """An answer of any size, as a file that lasts for the block."""
    with tempfile.TemporaryDirectory(prefix="nikhub-") as folder:
        file = Path(folder, "answer")
        await ctx.send(replace(request, into=file))
        yield file


def open_large(file: Path) -> IO[bytes]:
    """For a thread to read. Small reads would retake the GIL so often that the loop starves."""
    return file.open("rb", buffering=2**19)


def graphql_url(ctx: Context) -> str:
    """Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql."""
    return f"{ctx.base_url.rstrip('/').removesuffix('/v3')}/graphql"


def graphql_request(ctx: Context, document: str, variables: Query) -> Request:
    body = {"query": document, "variables": given(**variables)}
    return Request("POST", graphql_url(ctx), json=body, harmless=document.startswith("query"))


async def graphql(ctx: Context, document: str, path: str, /, **variables: Json) -> Json:
    """What a document's answer holds at `path`."""
    return _found(ctx, await ctx.json(graphql_request(ctx, document, variables)), path)


def _found(ctx: Context, body: Json, path: str) -> Json:
    found, errors = dig(body, f"data.{path}"), dig(body, "errors")
    if found is None and errors:
        raise graphql_failure(errors)
    if found is None:
        thing = path.removesuffix(".nodes").replace(".", " ")
        raise NotFound(f"GitHub has no such {thing}.", hint="Check the names and the number.")
    if errors:
        ctx.note(f"Part of the answer is missing: {graphql_failure(errors).message}")
    return found


async def mutate(ctx: Context, name: str, selection: str, /, **fields: Json) -> Json:
    """Run a mutation. Each takes one input, whose type is named after it."""
    kind = f"{name[0].upper()}{name[1:]}Input"
    document = f"mutation($input: {kind}!) {{ {name}(input: $input) {{ {selection} }} }}"
    return await graphql(ctx, document, name, input=given(**fields))


def project_query(selection: str, variables: str = "") -> str:
    return f"""query($owner: String!, $project: Int!{variables}) {{
      repositoryOwner(login: $owner) {{ ... on ProjectV2Owner {{
        projectV2(number: $project) {{ id {selection} }}
      }} }}
    }}"""


def cursor_at(path: str) -> BodyCursor:
    info = f"data.{path}.pageInfo"
    return BodyCursor(f"{info}.endCursor", "variables.after", f"{info}.hasNextPage")


def nodes_at(ctx: Context, path: str) -> Callable[[Json], list[Json]]:
    return lambda body: [node for node in _found(ctx, body, f"{path}.nodes") if node]


async def graphql_listing(
    ctx: Context, document: str, path: str, view: Shape, limit: int, /, **variables: Json
) -> Page:
    request = graphql_request(ctx, document, {**variables, "first": min(limit, PAGE_SIZE)})
    return await ctx.page(request, cursor_at(path), view, items=nodes_at(ctx, path), limit=limit)
