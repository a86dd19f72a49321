"""All that an operation can do: ask its service, remember, and speak to its caller."""

import abc
import asyncio
import functools
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from hub.base.comparison import Extent
from hub.base.errors import AuthError, HubError, PermissionDenied, RateLimited, ToolError
from hub.base.json import Json
from hub.base.patterns import describe_patterns, within_all
from hub.base.questions import UserAnswer, UserQuestion
from hub.sdk.auth import SignedInAs
from hub.sdk.http import Reply, Request
from hub.sdk.paging import OUT_OF_TIME, Items, Page, Pager, PageReader, why_limited

T = TypeVar("T")
Audience: TypeAlias = Literal["public", "private", "mixed"]
"""Who can read a place. It is `mixed` where that is some of each, or cannot be told."""
Resource: TypeAlias = str | Sequence[str]
"""A resource's name, or all the names that it goes by; `resources` must match one."""

PAGES_PER_CALL = 10
"""A list that is still short after this many requests is returned with its cursor."""
PAGING_SHARE = 0.8
"""The part of the time left that a list's later pages may take. The rest is for the operation."""


@dataclass(frozen=True)
class Image:
    """An image for `Context.show`. `show_image` first checks that models accept it."""

    content: bytes
    mime_type: str


@dataclass(frozen=True)
class StreamedMessage:
    """A message that a `Streamer` has made, and that a reply is to fill instead of posting one."""

    id: str
    complete: Json = None
    """What `Streamer.stop` gave, if the message already shows the reply's very text."""


class Context(abc.ABC):
    """One call on one connector. The host passes it to each operation."""

    name: str
    """The connector's name in the config."""
    base_url: str
    args: Mapping[str, Any]
    """The call's validated arguments, under the function's parameter names."""
    position: Json
    """The `Page.next` that this call continues from, or None."""
    raw: bool
    """The caller wants the service's own payload. A `Record` sees to that by itself."""
    fences: Sequence[Sequence[str]]
    """The `resources` of each layer of the config. A resource must match a pattern in every one.

    So a search may be narrowed to any one of them, but only `allows` says what may be shown.
    """
    degraded: bool = False
    """An optional look-up has failed, so the result is not cached."""
    draft: StreamedMessage | None = None
    """Set for a bot's reply that has been streamed."""
    visited: frozenset[str] = frozenset()
    """The marks of the pages that `page` has read, by which the host finds a cycle."""

    @functools.cached_property
    def fence(self) -> Sequence[str] | None:
        """The patterns that lie wholly within every one of `fences`; None without `resources`."""
        return within_all(self.fences) if self.fences else None

    @property
    @abc.abstractmethod
    def started(self) -> float:
        """When the call was first made. Its later pages, and retries under a key, keep the time.

        Like `now`, it goes by the service's clock, since this machine's may be wrong.
        """

    @property
    @abc.abstractmethod
    def now(self) -> float:
        """The time, as the service's answers have shown it."""

    @abc.abstractmethod
    async def send(self, request: Request) -> Reply:
        """Sign and send a request, with retries. A failure is raised as a `HubError`."""

    async def get(
        self, path: str, /, query: Mapping[str, Json] | None = None, **values: Any
    ) -> Json:
        """GET a path template, filled from `values` and the call's arguments. Gives the JSON."""
        return await self.json(Request("GET", path, values, query or {}))

    async def post(self, path: str, /, json: Json = None, **values: Any) -> Json:
        """POST a JSON body to a path template, as in `get`."""
        return await self.json(Request("POST", path, values, json=json))

    async def put(self, path: str, /, json: Json = None, **values: Any) -> Json:
        """PUT a JSON body to a path template, as in `get`."""
        return await self.json(Request("PUT", path, values, json=json))

    async def patch(self, path: str, /, json: Json = None, **values: Any) -> Json:
        """PATCH a path template with a JSON body, as in `get`."""
        return await self.json(Request("PATCH", path, values, json=json))

    async def delete(self, path: str, /, json: Json = None, **values: Any) -> Json:
        """DELETE a path template, as in `get`."""
        return await self.json(Request("DELETE", path, values, json=json))

    async def json(self, request: Request) -> Json:
        """Send a request whose answer is JSON or empty."""
        return (await self.send(request)).require_json()

    async def page(
        self,
        request: Request,
        pager: Pager,
        view: Callable[[Json], Json],
        *,
        items: Items = "",
        limit: int,
    ) -> Page:
        """Read on from `position` until there are `limit` items, or time or a quota runs out.

        `items` is the path of the list in each body, or a function that picks it out.
        """
        pages = PageReader(self.send, request, pager, items, self.position)
        await pages.read_next()
        try:
            async with asyncio.timeout(self._time_left * PAGING_SHARE):
                while pages.has_more and len(pages.rows) < limit and pages.count < PAGES_PER_CALL:
                    await pages.read_next()
        except TimeoutError:
            self.degraded = True
            self.note(OUT_OF_TIME)
        except RateLimited as error:
            self.degraded = True
            for note in why_limited(error):
                self.note(note)
        self.visited |= pages.marks
        return Page([view(row) for row in pages.rows], pages.position, limit)

    async def collect(
        self, request: Request, pager: Pager, *, items: Items = "", pages: int = 100
    ) -> list[Json]:
        """Read a whole list, or fail: a part is never passed off as the whole."""
        whole = PageReader(self.send, request, pager, items, None)
        while whole.has_more:
            if whole.count == pages:
                raise ToolError(f"The list is longer than {pages} pages.", hint="Ask for less.")
            await whole.read_next()
        return whole.rows

    @property
    @abc.abstractmethod
    def _time_left(self) -> float:
        """The seconds until the call's deadline."""

    async def optional(self, what: str, look_up: Awaitable[T]) -> T | None:
        """Run an extra look-up. If it fails, the result says so and the call goes on."""
        try:
            return await self._briefly(look_up)
        except HubError as error:
            self.degraded = True
            self.note(f"Could not read {what}: {error.message}")
            return None

    @abc.abstractmethod
    async def _briefly(self, look_up: Awaitable[T]) -> T:
        """Await under a short deadline of its own, without waiting out rate limits."""

    def require(self, resource: Resource) -> None:
        """Refuse the call unless `resources` allows this resource."""
        if not self.allows(resource):
            name = resource if isinstance(resource, str) else resource[0]
            raise PermissionDenied(
                f"{name} is outside the resources of {self.name}.",
                hint=f"Its config allows: {describe_patterns(self.fences)}.",
            )

    @abc.abstractmethod
    def allows(self, resource: Resource) -> bool:
        """Whether `resources`, if the entry has any, allows this resource."""

    @abc.abstractmethod
    def settings(self, model: type[T]) -> T:
        """The entry's own fields, as an instance of the connector's settings model."""

    @abc.abstractmethod
    async def token(self) -> str | None:
        """The credential, for a library that does its own I/O. Send it only to `base_url`."""

    @abc.abstractmethod
    async def renew_token(self, refused: str) -> bool:
        """Replace a token that the service has refused. Says whether `token` now gives another."""

    @abc.abstractmethod
    async def challenged(self, reply: Reply) -> HubError | None:
        """The error for a 401 or 403 that a discovered sign-in could fix, or else None.

        The next sign-in asks for the scopes that the reply names.
        """

    @abc.abstractmethod
    def tried(self, refusal: AuthError | None) -> None:
        """Say that a discovered operation was refused its login, or else that it was let in.

        The status then gives the refusal, even if the health check passes.
        """

    @abc.abstractmethod
    async def identity(self) -> SignedInAs:
        """The `account` and `workspace` that the health check found, remembered for a day."""

    @abc.abstractmethod
    async def sibling(self, workspace: str) -> str | None:
        """The name of another connector of this type that is signed in to a workspace."""

    memos_since: float
    """What was learnt before this time does not count. It is 0 unless the guard is asking anew."""

    @abc.abstractmethod
    async def memo(self, key: str, load: Callable[[], Awaitable[T]], *, seconds: float = 300) -> T:
        """Remember a JSON value, such as a name-to-id table. Callers in flight share one load.

        It is kept per config and credential. Writes leave it alone; `invalidate` clears it.
        """

    @abc.abstractmethod
    def forget(self, key: str) -> None:
        """Drop what `memo` holds under a key."""

    @abc.abstractmethod
    def prefetch(self, look_up: Callable[["Context"], Awaitable[object]]) -> None:
        """Start, beside a read, a look-up that fills a `memo` which the next write would wait for.

        It runs only for an agent that may write. The read neither waits for it nor fails with it.
        """

    @abc.abstractmethod
    def remember(self, key: str, value: Json) -> None:
        """Keep, for two minutes, a little of what a read has found, for a write to `recall`."""

    @abc.abstractmethod
    def recall(self, key: str) -> Json:
        """What `remember` holds, so that a write can do without its own read; else None.

        It may be out of date, so only the service's answer to the write may decide the outcome and
        the undo; see `Revised`. A preview, an approval, an undo and a look-up always get None.
        """

    @abc.abstractmethod
    async def keep(self, key: str, opener: Callable[[], AbstractAsyncContextManager[T]]) -> T:
        """Open something long-lived, such as a child process, once for this connector."""

    @abc.abstractmethod
    async def discard(self, key: str) -> None:
        """Close what `keep` holds under a key, so that the next use opens it anew."""

    @abc.abstractmethod
    async def stashed(self, key: str) -> str | None:
        """A secret that a delivery left for its reply, in `Receipt.stash`."""

    @property
    @abc.abstractmethod
    def cache_dir(self) -> Path:
        """A private folder per config and credential, shared between processes.

        The host bounds its size by deleting the files modified longest ago.
        """

    @abc.abstractmethod
    def local_path(self, name: str) -> Path:
        """A path under the download folder, the only place where tools read local files."""

    def export_path(self, name: str) -> Path:
        """A path to save at: in a folder of `hub.exports` if it names one, else a `local_path`.

        The files there are the user's own, so never send one or replace one that differs.
        """
        return self.local_path(name)

    @abc.abstractmethod
    def client_id(self, label: str = "") -> str:
        """A UUID for a service that dedupes by it. Retries of a call get the same one."""

    @abc.abstractmethod
    def note(self, text: str) -> None:
        """Tell the caller something about the result, such as what was left out.

        Begin with "Could not read" if a part failed. `hub_find` then calls its answer partial.
        """

    @abc.abstractmethod
    def saw(
        self,
        name: str,
        fields: Mapping[str, Json],
        *,
        under: str | None = None,
        extent: Extent = "whole",
    ) -> None:
        """Say that the result shows these fields of a thing, which a write could replace.

        If the same agent later writes over them after they have changed, it gets a `conflict`.
        `name` is the `target` of that write's `Change`, or the name of one of its `overwrites`.

        With `under`, a key of the result or of its rows, they count only if the caller gets that
        key: by the view, by `fields` or by `raw`. A read that ends in `NotFound` counts too, so it
        can say that a thing is not there. So does what a write's `apply` or `view` says.

        Say `part` for some lines of a text, and `variant` for one of several versions of it.
        """

    @abc.abstractmethod
    def reused(self, age: float) -> None:
        """Say that the result comes from a stored copy, last known good `age` seconds ago."""

    @abc.abstractmethod
    def show(self, image: Image) -> None:
        """Add an image to the result, for models that can see."""

    @abc.abstractmethod
    async def progress(self, message: str) -> None:
        """Report a step of long work."""

    @abc.abstractmethod
    async def ask(self, question: UserQuestion) -> UserAnswer | None:
        """Put a question to the person behind the call. None if there is nobody to ask.

        The call's deadline stands still meanwhile.
        """
