"""Any other endpoint of Figma's REST API."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal
from urllib.parse import parse_qs, unquote

from hub.sdk import Change, Context, InvalidInput, Json, Request, Resource
from hub_figma.connector import figma

ApiPath = Annotated[str, "Such as /v1/files/KEY/meta"]
Query = dict[str, Any] | None


def _request(ctx: Context, method: str) -> Request:
    """The call's request. The path is a value in a template, so it cannot leave the API."""
    path, _, asked = ctx.args["path"].strip().removeprefix(ctx.base_url).partition("?")
    if not re.match(r"/?v\d+/", path):
        raise InvalidInput(
            f"{path} is not a path of Figma's API.", hint="Give one such as /v1/me, with no host."
        )
    query = parse_qs(asked) | (ctx.args.get("query") or {})
    values = {"path": unquote(path).removeprefix("/")}
    return Request(method, "/{+path}", values, query, ctx.args.get("body"))


async def _file_in_path(ctx: Context) -> Iterable[Resource] | None:
    match = re.match(r"v1/(?:files|images)/([^/]+)", str(_request(ctx, "GET").values["path"]))
    return [match[1]] if match else None


@figma.read(open_ended=True, touches=_file_in_path, keywords="raw rest endpoint get request")
async def figma_read_api(ctx: Context, path: ApiPath, query: Query = None) -> Json:
    """GET any path of Figma's REST API that no other tool covers."""
    return await ctx.json(_request(ctx, "GET"))


@figma.write(
    destructive=True, open_ended=True, touches=_file_in_path, keywords="raw rest endpoint request"
)
async def figma_write_api(
    ctx: Context,
    method: Literal["POST", "PUT", "DELETE"],
    path: ApiPath,
    body: dict[str, Any] | None = None,
    query: Query = None,
) -> Change:
    """Send any write to Figma's REST API that no other tool covers."""
    request = _request(ctx, method)
    return Change(
        target=f"{method} /{request.values['path']}",
        apply=lambda: ctx.json(request),
        after=body or {},
    )
