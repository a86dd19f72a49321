"""What a pull request or a range of commits changes."""

import asyncio
import re
from collections.abc import AsyncIterator
from typing import Annotated

from pydantic import Field

from hub.sdk import Context, HubError, InvalidInput, Json, Limit, Page, Request
from hub_github import views
from hub_github.answers import rows_of
from hub_github.api import LINKS, PAGE_SIZE, PULL, list_request, listing, note_ceiling
from hub_github.connector import READ, github
from hub_github.files import MAX_BYTES, path_matches

FILES = f"{PULL}/files"
FILES_CEILING = 3000
PAGES_AT_ONCE = 4
Paths = Annotated[str | None, "Only this file, folder or pattern such as *.py"]


@github.read(scopes=READ, keywords="PR changed paths touched")
async def github_list_pull_request_files(
    ctx: Context, owner: str, repo: str, number: int, limit: Limit = 100
) -> Page:
    """List the files that a pull request changes, with their line counts."""
    page = await listing(ctx, FILES, views.changed_file, limit)
    return note_ceiling(ctx, page, FILES_CEILING, "files of a pull request")


@github.read(common=True, scopes=READ, keywords="PR patch changes review code")
async def github_get_pull_request_diff(
    ctx: Context,
    owner: str,
    repo: str,
    number: int,
    path: Paths = None,
    start_file: Annotated[int, Field(gt=0), "Begin at this file, counting from 1"] = 1,
) -> str:
    """Get a pull request's unified diff, whole or by file."""
    if not path and start_file == 1 and (whole := await _whole_diff(ctx)) is not None:
        return whole
    parts: list[str] = []
    size = count = 0
    async for file in _files(ctx):
        count += 1
        if count < start_file or not path_matches(file["filename"], path):
            continue
        if size > MAX_BYTES:
            ctx.note(f"The diff goes on: call again with startFile={count}.")
            break
        parts.append(_file_diff(file))
        size += len(parts[-1])
    if count >= FILES_CEILING:
        ctx.note(f"GitHub shows at most {FILES_CEILING} files of a pull request.")
    if not parts:
        ctx.note(f"None of the {count} changed files was selected.")
    return "".join(parts)


async def require_in_diff(ctx: Context, path: str, first: int, last: int, side: str) -> None:
    """Refuse lines that are not all within one hunk of the pull request's diff."""
    async for file in _files(ctx):
        if file["filename"] == path:
            break
    else:
        raise InvalidInput(
            f"The pull request does not change {path}.",
            hint="github_list_pull_request_files gives the paths.",
        )
    header = r"^@@ -(\d+)(?:,(\d+))?" if side == "LEFT" else r"^@@ \S+ \+(\d+)(?:,(\d+))?"
    starts = re.findall(header, file.get("patch") or "", re.MULTILINE)
    hunks = [range(int(start), int(start) + int(size or 1)) for start, size in starts]
    if hunks and not any(first in hunk and last in hunk for hunk in hunks):
        spans = ", ".join(f"{hunk[0]}-{hunk[-1]}" for hunk in hunks if hunk) or "none"
        raise InvalidInput(
            f"A comment must be within one hunk of the diff of {path}.",
            hint=f"Its lines on the {side} side: {spans}.",
        )


async def _whole_diff(ctx: Context) -> str | None:
    """None where GitHub will not give it in one piece: above 300 files or 20,000 lines."""
    request = Request("GET", PULL, headers={"Accept": "application/vnd.github.diff"})
    try:
        reply = await ctx.send(request)
    except HubError as error:
        if error.status in (406, 422):
            return None
        raise
    return reply.text if reply.json is None else None


async def _files(ctx: Context) -> AsyncIterator[Json]:
    """Every changed file, with only a few pages in memory at a time."""
    first = list_request(FILES)
    replies, done = [await ctx.send(first)], 1
    while True:
        for reply in replies:
            for file in rows_of(reply.json):
                yield file
        if not (following := LINKS.after(reply)) or done * PAGE_SIZE > FILES_CEILING:
            return
        last = re.search(r'[?&]page=(\d+)[^>]*>;\s*rel="last"', reply.headers["link"])
        pages = range(done + 2, min(int(last[1]) if last else 0, done + PAGES_AT_ONCE) + 1)
        wave = [LINKS.at(first, following), *(list_request(FILES, {"page": n}) for n in pages)]
        replies, done = await asyncio.gather(*map(ctx.send, wave)), done + len(wave)


def _file_diff(file: Json) -> str:
    new = file["filename"]
    old = file.get("previous_filename") or new
    minus = "/dev/null" if file.get("status") == "added" else f"a/{old}"
    plus = "/dev/null" if file.get("status") == "removed" else f"b/{new}"
    return f"diff --git a/{old} b/{new}\n--- {minus}\n+++ {plus}\n{views.patch(file)}\n"
