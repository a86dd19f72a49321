"""Files: listing, reading, saving, uploading and deleting."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from hub.sdk import (
    MAX_SHOWN_BYTES,
    Change,
    Context,
    Download,
    InvalidInput,
    Json,
    Limit,
    Overwrite,
    Page,
    PageNumber,
    Record,
    Request,
    Resource,
    Time,
    Undo,
    choose,
    deletion,
    dig,
    nothing,
    read_upload,
    safe_filename,
    show_file,
)
from hub_slack import audience, blocks, contents, links, places, times, views
from hub_slack.api import as_either, call, ensure, request
from hub_slack.compose import Mentions, compose
from hub_slack.connector import slack
from hub_slack.places import Channel, Ts, User
from hub_slack.reading import thread_to_join

File = Annotated[str, "Its id or link"]
READ, WRITE = ["files:read"], ["files:write"]

_TYPES = ("all", "canvas", "gdocs", "images", "pdfs", "snippets", "spaces", "zips")


async def file_id(ctx: Context, file: str) -> str:
    """The id of a file that is given by id or link."""
    id = await links.plain(ctx, file)
    if not places.is_id(id, "F"):
        raise InvalidInput(
            f"{id[:200]!r} is not a file's id or link.", hint="See slack_list_files."
        )
    return id


async def info(ctx: Context, file: str, *, as_person: bool = False) -> Json:
    """Slack's object for a file that is given by id or link."""
    raw = (await call(ctx, "files.info", as_person=as_person, file=await file_id(ctx, file)))[
        "file"
    ]
    await audience.note_file(ctx, raw)
    return raw


async def info_as_either(ctx: Context, file: str) -> tuple[Json, bool]:
    """`info` for a read, and whether it took the user token."""

    async def read(as_person: bool) -> tuple[Json, bool]:
        return await info(ctx, file, as_person=as_person), as_person

    return await as_either(ctx, read)


def _subject(ctx: Context) -> str:
    return str(next(ctx.args[key] for key in ("file", "canvas", "list") if key in ctx.args))


async def shared_in_any_allowed(ctx: Context) -> Iterable[Resource]:
    """A file may be read if any conversation that it is shared in is within `resources`."""
    file, _ = await info_as_either(ctx, _subject(ctx))
    return () if await places.any_allowed(ctx, views.shared_in(file)) else [file["id"]]


async def shared_only_in_allowed(ctx: Context) -> Iterable[Resource]:
    """Changing a file changes it everywhere, so all its conversations must be inside."""
    file = await info(ctx, _subject(ctx))
    outside = [id for id in views.shared_in(file) if not await places.any_allowed(ctx, [id])]
    return outside if views.shared_in(file) and not file.get("has_more_shares") else [file["id"]]


async def visible(ctx: Context, files: Sequence[Json]) -> list[Record]:
    """The views of those files that are shared in an allowed conversation."""
    return await views.files(
        ctx, [f for f in files if await places.any_allowed(ctx, views.shared_in(f))]
    )


@slack.read(scopes=READ, touches=nothing, keywords="attachments documents uploads shared canvases")
async def slack_list_files(
    ctx: Context,
    channel: Channel | None = None,
    user: User | None = None,
    types: Annotated[str | None, "Comma list: canvas,snippets,images,gdocs,zips,pdfs"] = None,
    since: Time | None = None,
    limit: Limit = 20,
) -> Page:
    """List files."""
    first = request(
        ctx,
        "files.list",
        channel=await places.allowed_id(ctx, channel),
        user=await places.user_id(ctx, user) if user else None,
        types=",".join(map(_type, (types or "").replace(",", " ").split())) or None,
        ts_from=times.seconds(times.moment(ctx, since)) if since else None,
        count=min(limit, 100),
    )
    pager = PageNumber("paging.page", "paging.pages")
    page = await ctx.page(first, pager, views.as_is, items="files", limit=limit)
    if not page.items and ctx.position is None:
        ctx.note("A bot sees only the files in its own conversations. Try slack_search_files.")
    return await views.of_page(ctx, page, visible)


def _type(given: str) -> str:
    return choose("type", given, _TYPES, lambda type: (type, type.removesuffix("s"), f"{type}es"))


@slack.read(
    scopes=READ,
    touches=shared_in_any_allowed,
    keywords="read open attachment snippet canvas screenshot",
)
async def slack_get_file(ctx: Context, file: File) -> Json:
    """Get a file's details and its content: text as text, a canvas as HTML, an image to look at."""
    raw, as_person = await info_as_either(ctx, file)
    [record] = await views.files(ctx, [raw])
    record.update(channels=views.shared_in(raw), content=None)
    media_type, hint = raw.get("mimetype") or "", "Save it with slack_download_file."
    record.update(blocks.email_headers(raw))
    if blocks.is_email(raw) and raw.get("plain_text"):
        record.update(content=raw["plain_text"], attachments=dig(raw, "attachments.filename"))
    elif raw.get("is_external"):
        ctx.note(f"The content is kept outside Slack, at {raw.get('url_private')}.")
    elif (raw.get("size") or 0) > MAX_SHOWN_BYTES or media_type.startswith(("video/", "audio/")):
        ctx.note(f"The file is too large to show, or is a recording. {hint}")
    else:
        async with contents.fetch(ctx, raw, ctx.cache_dir, as_person=as_person) as content:
            record["content"] = show_file(ctx, content.path, media_type, hint=hint)
            if record["content"] is not None:
                _saw(ctx, raw, content)
    return record


def _saw(ctx: Context, file: Json, content: Download) -> None:
    if contents.is_canvas(file):
        contents.saw_canvas(ctx, file, contents.html_in(content))


@slack.read(scopes=READ, touches=shared_in_any_allowed, keywords="save attachment disk")
async def slack_download_file(
    ctx: Context,
    file: File,
    path: Annotated[
        str | None, "Under the download folder; the file's id and name by default"
    ] = None,
) -> Json:
    """Save a file locally."""
    raw, as_person = await info_as_either(ctx, file)
    name = safe_filename(raw.get("name") or "file")
    destination = ctx.local_path(path or f"{raw['id']}-{name}")
    async with contents.fetch(ctx, raw, destination.parent, as_person=as_person) as content:
        _saw(ctx, raw, content)
        content.save_as(destination, overwrite=not path)
    return views.ATTACHED(raw, path=str(destination))


@slack.write(scopes=WRITE, keywords="attach share send snippet image log")
async def slack_upload_file(
    ctx: Context,
    channel: Channel,
    path: Annotated[str | None, "A file under the download folder"] = None,
    content: Annotated[str | None, "Text to upload, in place of path"] = None,
    filename: str | None = None,
    title: str | None = None,
    text: Annotated[str | None, "A Markdown message to go with it"] = None,
    thread_ts: Ts | None = None,
    mention: Mentions = None,
) -> Change:
    """Share a file in a channel or thread."""
    if (path is None) == (content is None):
        raise InvalidInput("Give either path or content.", hint="Do not give both.")
    data = (
        (content or "").encode()
        if path is None
        else await asyncio.to_thread(read_upload, ctx, path)
    )
    if not data:
        raise InvalidInput("The file is empty.", hint="Slack takes no empty files.")
    name = filename or (Path(path).name if path else "snippet.txt")
    where = await places.target(ctx, channel)
    parent = await thread_to_join(ctx, where, channel, thread_ts) if thread_ts else None
    comment = await compose(ctx, text or "", mention) if text or mention else None
    sha256 = (await asyncio.to_thread(hashlib.sha256, data)).hexdigest()
    leaves = "The message that shared the file stays, without it."
    slot: dict[str, Json] = {}

    async def apply() -> Json:
        slot.update(await call(ctx, "files.getUploadURLExternal", filename=name, length=len(data)))
        binary = {"content-type": "application/octet-stream"}
        await ctx.send(
            Request("POST", slot["upload_url"], content=data, headers=binary, harmless=True)
        )
        answer = await call(
            ctx,
            "files.completeUploadExternal",
            files=[{"id": slot["file_id"], "title": title or name}],
            channel_id=where.id,
            thread_ts=parent,
            initial_comment=comment,
        )
        return {"name": name, "size": len(data)} | answer["files"][0]

    async def landed() -> Json:
        uploaded = await info(ctx, slot["file_id"]) if slot else {}
        return uploaded if where.id in views.shared_in(uploaded) else None

    return Change(
        target=f"{where.label}, thread {parent}" if parent else where.label,
        apply=apply,
        after={"name": name, "size": len(data), "sha256": sha256}
        | ({"text": comment} if comment else {}),
        view=lambda raw: views.FILE(raw, channel=where.id, text=comment),
        landed=landed,
        undo=lambda made: Undo("slack_delete_file", {"file": made["id"]}, leaves=leaves),
    )


@slack.write(
    destructive=True,
    idempotent=True,
    scopes=WRITE,
    touches=shared_only_in_allowed,
    keywords="remove attachment",
)
async def slack_delete_file(ctx: Context, file: File) -> Change:
    """Delete a file for good."""
    raw = await info(ctx, file)
    return await file_deletion(
        ctx, raw, lambda: ensure(ctx, "files.delete", "file_deleted", file=raw["id"])
    )


async def file_deletion(ctx: Context, file: Json, apply: Callable[[], Awaitable[Json]]) -> Change:
    """The deletion of a file or a canvas, by a call that does no harm if it is repeated."""
    html, rows = await contents.canvas_html(ctx, file), file.get("list_limits") or {}
    shares = len(views.shared_in(file))
    also = views.counted(
        share=shares if shares > 1 else 0,
        comment=file.get("comments_count"),
        item=rows.get("row_count", 0) + rows.get("archived_row_count", 0),
        pin=len(file.get("pinned_to") or ()),
    )
    change = deletion(
        label(file),
        apply,
        contents.state(file, html),
        result={"id": file["id"], "deleted": True},
        also_deletes=also + ["a public link"] * bool(file.get("public_url_shared")),
        deduped=True,
    )
    whole = Overwrite(contents.canvas_name(file), {"content": html}, {})
    return replace(change, overwrites=[whole] if html else [])


def label(file: Json) -> str:
    """A file as a person would name it."""
    return f"{file.get('title') or file.get('name')} ({file['id']})"
