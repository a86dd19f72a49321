"""The long tail of the REST API, held to this connector's own origin."""

from functools import partial
from typing import Annotated, Any, Literal

from hub.sdk import Change, Context, Json, Page, Reply, Request, ToolError
from hub_github.api import LINKS, graphql_url
from hub_github.connector import READ, github
from hub_github.files import as_text
from hub_github.places import api_path, api_resources

ApiPath = Annotated[str, "Such as /repos/acme/site/topics"]


def _request(ctx: Context, method: str, params: Json = None, body: Json = None) -> Request:
    segments, query = api_path(ctx)
    values = {f"segment {n}": segment for n, segment in enumerate(segments, 1)}
    template = "".join(f"/{{{name}}}" for name in values)
    path = graphql_url(ctx) if segments == ["graphql"] else template
    return Request(method, path, values, query | (params or {}), json=body)


def _body(reply: Reply) -> Json:
    if reply.json is not None or not reply.content:
        return reply.json
    if (text := as_text(reply.content)) is None:
        raise ToolError(f"The answer is {len(reply.content)} bytes that are not text.")
    return text


@github.read(scopes=READ, open_ended=True, touches=api_resources, keywords="raw REST GET endpoint")
async def github_read_api(
    ctx: Context, path: ApiPath, params: dict[str, Any] | None = None
) -> Json:
    """GET any path of GitHub's REST API, for what no other tool covers."""
    request = _request(ctx, "GET", params)
    reply = await ctx.send(LINKS.at(request, ctx.position) if ctx.position else request)
    following = LINKS.after(reply)
    if isinstance(reply.json, list):
        return Page(reply.json, following)
    if following:
        ctx.note(f"There is more: call again with ?{following.partition('?')[2]}")
    return _body(reply)


@github.write(
    scopes=READ,  # What it needs depends on the path.
    destructive=True,
    open_ended=True,
    touches=api_resources,
    keywords="raw REST endpoint GraphQL",
)
async def github_write_api(
    ctx: Context,
    method: Literal["POST", "PUT", "PATCH", "DELETE"],
    path: ApiPath,
    body: dict[str, Any] | list[Any] | None = None,
) -> Change:
    """Send any write to GitHub's REST API, or to /graphql, for what no other tool covers."""
    return Change(
        target=f"{method} {path}",
        after={"body": body},
        apply=partial(ctx.send, _request(ctx, method, body=body)),
        view=lambda reply: _body(reply) if reply.content else {"status": reply.status},
    )
