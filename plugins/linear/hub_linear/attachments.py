"""Links on issues, and files in Linear's storage."""

import asyncio
import mimetypes
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from hub.sdk import (
    Change,
    Conflict,
    Context,
    Image,
    InvalidInput,
    Json,
    NotFound,
    Page,
    Request,
    as_text,
    dig,
    nothing,
)
from hub_linear import kinds, views
from hub_linear.api import mutate, query
from hub_linear.changes import creation, deleting, is_own
from hub_linear.connector import READ, UPLOADS, WRITE, linear
from hub_linear.fence import require_writable
from hub_linear.lists import list_under
from hub_linear.names import find
from hub_linear.params import Limit, Text

LARGEST_UPLOAD = 100 * 2**20
_LARGEST_SHOWN = 3 * 2**20
_SHOWN_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_STORED = re.compile(re.escape(UPLOADS) + r"(/[\w-]+)+(\?[^\s{}]*)?", re.ASCII)


@linear.read(scopes=READ, touches=nothing, keywords="ticket PRs pull requests files")
async def linear_list_attachments(ctx: Context, id: str, limit: Limit = 50) -> Page:
    """List the links attached to an issue."""
    issue = await find(ctx, kinds.ISSUE, id)
    return await list_under(ctx, kinds.ISSUE, issue, "attachments", views.ATTACHMENT, limit)


@linear.write(
    scopes=[*WRITE, "issues:create"], touches=nothing, keywords="attach URL PR ticket attachment"
)
async def linear_add_link(
    ctx: Context, id: str, url: Text, title: Text | None = None, subtitle: str | None = None
) -> Change:
    """Attach a link to an issue, such as a pull request, a thread or a design."""
    issue = await _writable_issue(ctx, id)
    url = url.strip()
    # Linear would rewrite an attachment that has this URL, and undo would then delete it.
    same = "attachments(filter: {url: {eq: $url<String>}}, first: 1) { nodes { id title url } }"
    data = await query(ctx, f"issue(id: $id<String!>) {{ {same} }}", id=issue["id"], url=url)
    for link in dig(data, "issue.attachments.nodes") or ():
        if link["url"] == url and not is_own(ctx, kinds.ATTACHMENT, link["id"]):
            raise Conflict(f"{issue['identifier']} has that link already, as {link['title']!r}.")
    return _attaching(ctx, issue, {"url": url, "title": title or url, "subtitle": subtitle})


@linear.write(scopes=WRITE, touches=nothing, keywords="screenshot image log attachment ticket")
async def linear_upload_file(
    ctx: Context,
    id: str,
    path: Annotated[Text, "Under the download folder"],
    title: Text | None = None,
) -> Change:
    """Upload a file and attach it to an issue. Its URL also works in Markdown."""
    file = ctx.local_path(path)
    if not file.is_file():
        raise NotFound(f"There is no file at {file}.", hint="Put it in the download folder.")
    if file.stat().st_size > LARGEST_UPLOAD:
        limit = f"{LARGEST_UPLOAD >> 20} MB"
        raise InvalidInput(f"{file.name} is over {limit}.", hint="Attach a link to it instead.")
    issue = await _writable_issue(ctx, id)
    shown = {"title": title or file.name}

    async def apply() -> Json:
        return await _attaching(ctx, issue, {**shown, "url": await _store(ctx, file)}).apply()

    return replace(_attaching(ctx, issue, shown), apply=apply)


@linear.read(scopes=READ, keywords="download see screenshot image attachment upload")
async def linear_get_file(
    ctx: Context,
    url: Annotated[str, "An uploads.linear.app URL"],
    save_as: Annotated[str | None, "A path under the download folder"] = None,
) -> Json:
    """Read a file from an issue or comment: text as text, an image to look at."""
    url = url.strip()
    if not _STORED.fullmatch(url):
        raise InvalidInput("That is not a file in Linear.", hint=f"Give a URL under {UPLOADS}.")
    file = ctx.local_path(save_as or f"linear/{urlsplit(url).path.rpartition('/')[2]}")
    if save_as and file.exists():
        raise Conflict(f"{file} exists already.", hint="Choose another name for saveAs.")
    reply = await ctx.send(Request("GET", url, into=file))
    kind = reply.headers.get("content-type", "").partition(";")[0].strip()
    result: dict[str, Json] = {"path": str(file), "type": kind, "size": file.stat().st_size}
    if result["size"] > _LARGEST_SHOWN:
        ctx.note("The file is too large to show; it is saved at the path given.")
    elif kind in _SHOWN_IMAGES:
        ctx.show(Image(file.read_bytes(), kind))
    elif (text := as_text(file.read_bytes())) is not None:
        result["text"] = text
    return result


async def _writable_issue(ctx: Context, id: str) -> Json:
    issue = await find(ctx, kinds.ISSUE, id)
    require_writable(ctx, issue)
    return issue


def _attaching(ctx: Context, issue: Json, fields: dict[str, Json]) -> Change:
    after = {name: value for name, value in fields.items() if value is not None}
    input = {"issueId": issue["id"], **after}
    kind = kinds.ATTACHMENT
    return creation(ctx, kind, views.ATTACHMENT, issue["identifier"], input, after, deleting(kind))


async def _store(ctx: Context, file: Path) -> str:
    """Put a file in Linear's storage, where nobody sees it until it is attached."""
    content = await asyncio.to_thread(file.read_bytes)
    kind = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
    field = (
        "fileUpload(filename: $name<String!>, contentType: $kind<String!>, size: $size<Int!>)"
        " { success uploadFile { uploadUrl assetUrl headers { key value } } }"
    )
    payload = await mutate(ctx, field, harmless=True, name=file.name, kind=kind, size=len(content))
    slot = payload["uploadFile"]
    headers = {"content-type": kind, "cache-control": "public, max-age=31536000"}
    headers |= {header["key"].lower(): header["value"] for header in slot["headers"]}
    await ctx.send(
        Request("PUT", slot["uploadUrl"], content=content, headers=headers, harmless=True)
    )
    return str(slot["assetUrl"])
