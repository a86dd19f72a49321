"""Paging schemes, and the one reader that drives them all."""

import contextlib
import re
from collections.abc import Awaitable, Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias
from urllib.parse import parse_qsl, urlsplit

from hub.base.errors import RateLimited, ToolError
from hub.base.json import Json, digest
from hub.sdk.http import Reply, Request
from hub.sdk.views import dig

Items: TypeAlias = str | Callable[[Json], Iterable[Json]]

OUT_OF_TIME = "The connector's timeout was reached, so the list is not complete."
RATE_LIMITED = "A rate limit stopped the list here."


@dataclass(frozen=True)
class Page:
    """Part of a list. The host turns what lies beyond `limit`, and `next`, into a cursor."""

    items: list[Json]
    next: Json = None
    """Where the list goes on: the operation is run again with this as `ctx.position`."""
    limit: int | None = None
    envelope: Json = None
    """The service's answer, if the items are only a part of it. A call for one page gives this."""


class Pager(Protocol):
    """A paging scheme. A position is any JSON, since it is stored in a cursor."""

    def after(self, reply: Reply) -> Json:
        """The position of the page after this reply, or None at the end."""

    def at(self, first: Request, position: Json) -> Request:
        """The request for the page at a position."""


@dataclass(frozen=True)
class NextUrl:
    """The next page's URL is in the body at `path`, or else in the `Link` header."""

    path: str | None = None
    same_host: bool = False
    """Behind a proxy the URL names the wrong host; then only its query is used."""

    def after(self, reply: Reply) -> Json:
        """The next page's URL."""
        url, here = self._given(reply), urlsplit(reply.url)
        if url and self.same_host and urlsplit(url).netloc != here.netloc:
            return here._replace(query=urlsplit(url).query).geturl()
        return url

    def _given(self, reply: Reply) -> Json:
        if self.path:
            return dig(reply.json, self.path) or None
        link = re.search(r'<([^>]+)>\s*;\s*rel="?next\b', reply.headers.get("link", ""))
        return link and link[1]

    def at(self, first: Request, position: Json) -> Request:
        """The request for that URL, which has its own query."""
        return replace(first, path=position, query={})


@dataclass(frozen=True)
class BodyCursor:
    """The body holds a cursor at `path`, to send back as `param`."""

    path: str
    param: str = "cursor"
    """In the form, the JSON body (dotted, as `variables.after`) or else the query."""
    more: str | None = None
    """The path of a flag that must be true as well."""

    def after(self, reply: Reply) -> Json:
        """The next page's cursor."""
        if self.more and not dig(reply.json, self.more):
            return None
        return dig(reply.json, self.path) or None

    def at(self, first: Request, position: Json) -> Request:
        """The first request, with that cursor."""
        return _with_parameter(first, self.param, position)


@dataclass(frozen=True)
class PageNumber:
    """The body holds this page's number at `current` and the last one's at `last`."""

    current: str
    last: str
    param: str = "page"

    def after(self, reply: Reply) -> Json:
        """The next page's number."""
        current, last = dig(reply.json, self.current) or 1, dig(reply.json, self.last) or 1
        return current + 1 if current < last else None

    def at(self, first: Request, position: Json) -> Request:
        """The first request, with that number."""
        return _with_parameter(first, self.param, position)


@dataclass(frozen=True)
class TotalCount:
    """Pages are numbered from 1, and a header holds the number of rows in all of them.

    The service may cap a page's size, so this goes by the rows that came. The last page can
    therefore be an empty one.
    """

    header: str = "x-total-count"
    param: str = "page"

    def after(self, reply: Reply) -> Json:
        """The next page's number."""
        parts = reply.json.values() if isinstance(reply.json, dict) else [reply.json]
        size = max((len(part) for part in parts if isinstance(part, list)), default=0)
        page = dict(parse_qsl(reply.query)).get(self.param, "")
        number = max(1, int(page)) if page.isdecimal() else 1
        total = reply.headers.get(self.header, "")
        return number + 1 if size and total.isdecimal() and number * size < int(total) else None

    def at(self, first: Request, position: Json) -> Request:
        """The first request, with that number."""
        return _with_parameter(first, self.param, position)


class PageReader:
    """Reads a list page by page. A page that fails or is cancelled leaves it as it was."""

    def __init__(
        self,
        send: Callable[[Request], Awaitable[Reply]],
        first: Request,
        pager: Pager,
        items: Items,
        position: Json,
    ) -> None:
        self._send = send
        self._first = first
        self._pager = pager
        self._items = items
        self.position = position
        self.rows: list[Json] = []
        self.marks: set[str] = set()
        self.count = 0

    @property
    def has_more(self) -> bool:
        return self.position is not None or not self.count

    async def read_next(self) -> None:
        """Add the page at `position` to `rows`, unless it has come before."""
        first, position, items = self._first, self.position, self._items
        reply = await self._send(first if position is None else self._pager.at(first, position))
        body = reply.require_json()
        found = dig(body, items) if isinstance(items, str) else items(body)
        if isinstance(found, dict | str):
            raise ToolError("The service's answer should be a list, but is not.")
        rows, following = list(found or ()), self._pager.after(reply)
        if position is not None or following is not None:
            marks = marks_of(rows, following)
            refuse_cycle(marks, self.marks | marks_of([], position))
            self.marks |= marks
        self.rows += rows
        self.position = following
        self.count += 1


def marks_of(rows: Sequence[Json], following: Json) -> set[str]:
    """What a page is known by if it comes again: where it leads, and what it holds."""
    marks = set() if following is None else {digest("next", following)[:12]}
    if rows:  # Records have ids, so the two at the ends will do.
        held = [len(rows), rows[0], rows[-1]] if isinstance(rows[0], dict) else rows
        with contextlib.suppress(TypeError):
            marks.add(digest("rows", held)[:12])
    return marks


def why_limited(limit: RateLimited) -> list[str]:
    """The notes for a list whose next page was turned away."""
    wait = [f"Its cursor can be used in {limit.retry_after:.0f} s."] if limit.retry_after else []
    return [RATE_LIMITED, *wait]


def refuse_cycle(marks: Iterable[str], earlier: Container[str]) -> None:
    """Raise if a page has come before, since repeats must not pass for the rest of a list."""
    if any(mark in earlier for mark in marks):
        raise ToolError(
            "The service's paging returns to an earlier page.",
            hint="Make the first call again, or ask for less so that one page holds it.",
        )


def _with_parameter(request: Request, name: str, value: Json) -> Request:
    if request.form is not None:
        return replace(request, form={**request.form, name: value})
    if request.json is not None:
        return replace(request, json=_put(request.json, name, value))
    return replace(request, query={**request.query, name: value})


def _put(body: Mapping[str, Json], path: str, value: Json) -> Json:
    key, _, rest = path.partition(".")
    return {**body, key: _put(body.get(key) or {}, rest, value) if rest else value}
