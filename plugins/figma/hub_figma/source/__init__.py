"""Figma's part in find, briefing and open: the files that are known, or that a hit links to."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from hub.sdk import (
    Lookups,
    NotFound,
    PermissionDenied,
    Person,
    Reference,
    Row,
    Search,
    Source,
    SourceContext,
    dig,
)
from hub_figma import links
from hub_figma.comments import COMMENT
from hub_figma.links import FileLink
from hub_figma.source import briefing
from hub_figma.source.files import KnownFile, failure_of, survey
from hub_figma.source.threads import FigmaUser, Thread, account_among
from hub_figma.terms import has_all

Part = Callable[[KnownFile], Awaitable[None]]

EXTRAS_SECONDS = 5
"""How long an opened design waits for its name and its dev resources."""
MAX_NAMED = 3
"""Of the files in a note."""


class FigmaSource(Source):
    """Only `open` spends a file read, and nothing spends a render."""

    def __init__(self, ctx: SourceContext) -> None:
        super().__init__(ctx)
        self._searched: set[str] = set()

    def parse(self, text: str) -> Reference | None:
        if not (place := links.place_of(text)):
            return None
        version = place.version and f"version {place.version}"
        part = f"comment {place.comment}" if place.comment else place.node or version
        return Reference(place.key, part=part, url=links.url(*place), words=[place.key])

    def find(self, search: Search) -> Lookups:
        return survey("known files", self._known(), partial(self._find, search))

    def find_within(self, search: Search, linked: Sequence[Reference]) -> Lookups:
        if not (keys := [each.key for each in linked if each.key not in self._searched]):
            return {}
        return survey("linked files", self._files(keys), partial(self._find, search))

    async def _find(self, search: Search, files: list[KnownFile]) -> list[Row]:
        self._searched.update(file.key for file in files)
        await _read(files, KnownFile.read_comments)
        copies = await asyncio.gather(*(file.stored(terms=[*search.terms]) for file in files))
        rows, unsearched = [], []
        for file, copy in zip(files, copies, strict=True):
            if file.meta and has_all(file.name, search.terms):
                rows.append(file.design_row())
            frames = dig(copy, "frames") or ()
            rows += [file.design_row(frame["id"], frame) for frame in frames]
            rows += [
                _said(file, t, search.terms) for t in file.threads if has_all(t.text, search.terms)
            ]
            if copy and (rest := copy["total"] - len(frames)):
                self.ctx.note(f"{rest} more frames match in {file.name}. Give more words.")
            if copy and not file.is_at(copy["whole_version"]):
                unsearched.append(file.name)
        if unsearched:
            named, others = ", ".join(unsearched[:MAX_NAMED]), len(unsearched[MAX_NAMED:])
            self.ctx.note(
                f"Frames may be missed in {named}{f' and {others} more' * bool(others)}. A design"
                " is searched only once you have opened its present version.",
                partial=True,
            )
        return rows

    def waiting(self, person: Person, since: float) -> Lookups:
        async def rows(files: list[KnownFile]) -> list[Row]:
            account = await self._read_for(person, files, KnownFile.read_comments)
            handles = {user["handle"] for file in files for user in file.users}
            found = [row for f in files for row in briefing.waiting(f, account, since, handles)]
            return found or _nothing_of(account, files)

        return survey("known files", self._known(), rows)

    def done(self, person: Person, since: float) -> Lookups:
        async def rows(files: list[KnownFile]) -> list[Row]:
            account = await self._read_for(
                person, files, KnownFile.read_comments, KnownFile.read_versions
            )
            found = [row for file in files for row in briefing.done(file, account, since)]
            return found or _nothing_of(account, files)

        return survey("known files", self._known(), rows)

    async def _read_for(self, person: Person, files: list[KnownFile], *parts: Part) -> FigmaUser:
        """Read the files, and learn meanwhile or from them who the person is."""
        if person.account and person.account != (
            person.email and await self.account_of(person.email)
        ):
            await _read(files, *parts)
            return account_among(person.account, [user for file in files for user in file.users])
        reading = asyncio.ensure_future(_read(files, *parts))
        try:
            me = await self.ctx.call("figma_get_me", {})
            await reading
        finally:
            reading.cancel()
        return FigmaUser(me["id"], me["handle"])

    async def account_of(self, email: str) -> str | None:
        """Figma tells only the token's own address."""
        try:
            me = await self.ctx.call("figma_get_me", {})
        except PermissionDenied:
            return None
        return str(me["id"]) if (me["email"] or "").casefold() == email.casefold() else None

    async def open(self, reference: Reference) -> Row:
        place, file = _place_of(reference), KnownFile(self.ctx, reference.key)
        if place.comment:
            await _read([file], KnownFile.read_comments)
            thread = _thread_of(file, place.comment)
            comments = [COMMENT(comment) for comment in thread.comments]
            return replace(file.comment_row(thread), details={"comments": comments})
        args = {"fileKey": place.key, "version": place.version}
        extras = asyncio.ensure_future(_read([file], KnownFile.read_dev_resources))
        try:
            design = await (
                self.ctx.call("figma_get_nodes", {**args, "ids": [place.node]})
                if place.node
                else self.ctx.call("figma_get_file", args)
            )
            if not (await asyncio.wait([extras], timeout=EXTRAS_SECONDS))[0]:
                self.ctx.note("Its metadata and dev resources did not all come in time.")
        finally:
            extras.cancel()
        row = await _design_row(file, place)
        if failure := failure_of([file]):
            self.ctx.note(str(failure))
        attached = [each for each in file.dev_resources if place.node in (None, each["node_id"])]
        details = {"design": design}
        if attached:
            details["dev_resources"] = [{"name": e["name"], "url": e["url"]} for e in attached]
        return replace(row, links=dig(attached, "url"), details=details)

    def describe(self, references: Sequence[Reference]) -> Lookups:
        async def rows(key: str, places: list[FileLink]) -> list[Row]:
            file, threads = KnownFile(self.ctx, key), [p.comment for p in places if p.comment]
            await _read([file], *[KnownFile.read_comments] * bool(threads))
            if designs := [place for place in places if not place.comment]:
                file.require("metadata")
            found = [await _design_row(file, place) for place in designs]
            for id in threads:
                try:
                    found.append(file.comment_row(_thread_of(file, id)))
                except NotFound as error:
                    if len(places) == 1:
                        raise
                    self.ctx.note(error.message)
            return found

        by_file: dict[str, list[FileLink]] = {}
        for reference in references:
            by_file.setdefault(reference.key, []).append(_place_of(reference))
        return {key: rows(key, places) for key, places in by_file.items()}

    def backlinks(self, target: Reference, *, ours: bool) -> Lookups:
        async def rows(files: list[KnownFile]) -> list[Row]:
            await _read(files, KnownFile.read_comments, KnownFile.read_dev_resources)
            return [row for file in files for row in await _with_links(file, target)]

        return survey("known files", self._known([target.key] * ours), rows)

    async def _known(self, also: Sequence[str] = ()) -> list[KnownFile]:
        keys = dig(await self.ctx.call("figma_list_known_files", {}), "key")
        if not (files := await self._files([*also, *keys])):
            raise NotFound(
                "Figma has no search, and no file is known yet.",
                hint="List some links in this connector's `files`, or open one.",
            )
        return files

    async def _files(self, keys: Iterable[str]) -> list[KnownFile]:
        return [KnownFile(self.ctx, key) for key in dict.fromkeys(keys)]


async def _read(files: Sequence[KnownFile], *parts: Part) -> None:
    """Each file's metadata and these parts, in one round trip."""
    await asyncio.gather(*(part(file) for file in files for part in (KnownFile.read_meta, *parts)))


def _nothing_of(account: FigmaUser, files: Sequence[KnownFile]) -> list[Row]:
    """Figma cannot look people up, so one who appears nowhere may be a misspelling."""
    if not (account.id and account.handle) and any(file.answered for file in files):
        raise NotFound(
            f"Nobody in the known files is {account.id or account.handle}, and no mention could be"
            f" seen. {failure_of(files) or ''}".strip(),
            hint="Give their user id or their exact name in Figma.",
        )
    return []


def _place_of(reference: Reference) -> FileLink:
    return links.place_of(reference.url or "") or FileLink(reference.key)


def _thread_of(file: KnownFile, id: str) -> Thread:
    file.require("comments")
    for thread in file.threads:
        if id in dig(thread.comments, "id"):
            return thread
    raise NotFound(f"{file.name} has no comment {id}.", hint="It may have been deleted.")


def _said(file: KnownFile, thread: Thread, words: Sequence[str]) -> Row:
    """A whole thread, under the author and time of the last comment that has the most words."""
    best = max(
        reversed(thread.comments),
        key=lambda comment: sum(has_all(comment["message"], [word]) for word in words),
    )
    return replace(file.comment_row(thread, best), comments=thread.besides(best))


async def _design_row(file: KnownFile, place: FileLink) -> Row:
    layers = await file.stored_layers([place.node] if place.node and not place.version else [])
    row = file.design_row(place.node, layers.get(place.node or ""))
    return replace(row, url=links.url(*place), state="saved version") if place.version else row


async def _with_links(file: KnownFile, target: Reference) -> list[Row]:
    """All in a file that may name the target: its own name, its threads and its dev resources."""
    attached: dict[str, list[str]] = {}
    for each in file.dev_resources:
        attached.setdefault(each["node_id"], []).extend((each["url"], each["name"]))
    layers = await file.stored_layers([*attached])
    rows = [file.design_row()] if file.meta else []
    # The host reads titles too, and a file that is named after a ticket is only one link to it.
    if any(has_all(file.name, [word]) for word in (target.key, *target.words)):
        file = replace(file, meta={**(file.meta or {}), "name": "a design"})
    rows += [_said(file, thread, target.words) for thread in file.threads]
    return rows + [
        replace(file.design_row(node, layers.get(node)), links=texts)
        for node, texts in attached.items()
    ]
