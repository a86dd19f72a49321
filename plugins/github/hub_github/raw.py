"""The long tail of the REST API, held to this connector's own origin."""

import asyncio
import hashlib
import re
from dataclasses import replace
from typing import Annotated, Any, Literal

from hub.sdk import (
    Change,
    Context,
    InvalidInput,
    Json,
    Request,
    guess_media_type,
    raw_read,
    raw_request,
    raw_write,
    read_upload,
    split_api_path,
)
from hub_github.answers import having
from hub_github.api import GRAPHQL
from hub_github.connector import READ, UPLOADS, github
from hub_github.places import api_resources

ApiPath = Annotated[str, "Such as /repos/acme/site/topics"]
Accept = Annotated[str | None, "A media type, such as application/vnd.github.diff"]

_MUTATION = re.compile(r"(?<![A-Za-z_])mutation(?![A-Za-z_])")
"""Sought even in strings and comments, so that no way of quoting can hide one."""


def _request(
    ctx: Context, method: str, path: str, accept: str | None, params: Json = None, body: Json = None
) -> Request:
    request = raw_request(ctx, method, path, params, body)
    if accept:
        if not re.fullmatch(r"[\w.+*/;=, -]+", accept, re.ASCII):
            raise InvalidInput("accept is not a media type.", hint="Write it as type/subtype.")
        is_file = re.search(r"raw|html|octet-stream", accept)
        request = replace(
            request, headers={"Accept": accept}, expects="file" if is_file else "data"
        )
    match method, split_api_path(ctx, path)[0]:  # These lie outside the base URL.
        case _, ["graphql"]:
            return replace(request, path=GRAPHQL.url(ctx))
        case "POST", ["repos", _, _, "releases", _, "assets"]:
            return replace(request, path=_uploads_url(ctx.base_url) + request.path)
    return request


def _uploads_url(base_url: str) -> str:
    if (api := base_url.rstrip("/")) == github.base_url:
        return UPLOADS
    return re.sub("/api/v3$", "/api/uploads", api)


@github.read(scopes=READ, open_ended=True, touches=api_resources, keywords="raw REST GET endpoint")
async def github_read_api(
    ctx: Context, path: ApiPath, params: dict[str, Any] | None = None, accept: Accept = None
) -> Json:
    """GET any path of GitHub's REST API, for what no other tool covers."""
    return await raw_read(ctx, _request(ctx, "GET", path, accept, params), text=True)


@github.read(scopes=READ, open_ended=True, keywords="raw API endpoint")
async def github_query_graphql(
    ctx: Context, document: str, variables: dict[str, Any] | None = None
) -> Json:
    """Run any query of GitHub's GraphQL API, for what no other tool covers."""
    if _MUTATION.search(document):
        raise InvalidInput(
            "This tool only reads, and the document has the word mutation.",
            hint="POST a mutation to /graphql with github_write_api."
            " If the word is only text, put it in variables.",
        )
    body = {"query": document, "variables": variables or {}}
    answer = await ctx.json(Request("POST", GRAPHQL.url(ctx), json=body, harmless=True))
    if errors := having("data", answer).get("errors"):
        ctx.note(f"Part of the answer is missing: {GRAPHQL.failure(errors).message}")
    return answer["data"]


@github.write(
    scopes=READ,  # What it needs depends on the path.
    destructive=True,
    open_ended=True,
    touches=api_resources,
    keywords="raw REST endpoint GraphQL upload release asset",
)
async def github_write_api(
    ctx: Context,
    method: Literal["POST", "PUT", "PATCH", "DELETE"],
    path: ApiPath,
    body: dict[str, Any] | list[Any] | None = None,
    file: Annotated[str | None, "Or send this file of the download folder"] = None,
    accept: Accept = None,
) -> Change:
    """Send any write to GitHub's REST API, or to /graphql, for what no other tool covers."""
    if file and body is not None:
        raise InvalidInput("A request has only one body.", hint="Give body or file.")
    request = _request(ctx, method, path, accept, body=body)
    shown: Json = {"body": body}
    if file:
        content = await asyncio.to_thread(read_upload, ctx, file)
        headers = {**request.headers, "Content-Type": guess_media_type(file)}
        request = replace(request, content=content, headers=headers)
        shown = {"file": file, "size": len(content), "sha256": hashlib.sha256(content).hexdigest()}
    return raw_write(ctx, request, f"{method} {path}", shown, text=True)
