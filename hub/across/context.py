"""The SDK's `SourceContext`: a source's calls, made through the pipeline like any other."""

import time
from collections.abc import Callable, Collection, Coroutine, Mapping
from contextvars import ContextVar
from typing import Any, TypeVar

from hub.base.errors import NotFound, ToolError
from hub.base.json import Json
from hub.base.patterns import within_all
from hub.calls.dispatcher import Dispatcher
from hub.calls.options import CallOptions
from hub.calls.policy import reading
from hub.catalog.tools import tool_name
from hub.connections import health
from hub.connections.connection import Connection
from hub.sdk import SignedInAs, SourceContext

T = TypeVar("T")

reading_item: ContextVar[bool] = ContextVar("reading_item", default=False)
"""Set while the thing that was asked for is read, which the caller waits for and sees whole."""


class ConnectorCalls(SourceContext):
    """One connector's side of one question."""

    def __init__(self, dispatcher: Dispatcher, connection: Connection) -> None:
        self.connection = connection
        self.name = connection.name
        self.base_url = connection.base_url
        fences = connection.entry.resources
        self.fence = within_all(fences) if fences else None
        self.now = time.time() + connection.clock.offset
        self.notes: list[str] = []
        self.is_partial = False
        """Something that might have given rows was not read."""
        self.requests = 0
        self._dispatcher = dispatcher.acting_as(read_only=True)

    async def call(
        self,
        operation: str,
        args: Mapping[str, Json],
        *,
        raw: bool = False,
        with_raw: bool = False,
        more: bool = True,
        omit_notes: Collection[str] = (),
    ) -> Json:
        is_item, tool = reading_item.get(), tool_name(self.name, operation)
        # A row is a snippet, so its reader has not seen what a later write might replace.
        shown = reading.shown_of_outer() if is_item else "nothing"
        options = CallOptions(
            raw=raw, raw_once=True, with_raw=with_raw, patient=is_item, shown=shown
        )
        result = await self._run(lambda: self._dispatcher.call(tool, args, options))
        self.requests += result.meta["requests"]
        if result.meta.get("code") == "unknown_tool":
            raise NotFound(f"{self.name} does not offer {operation}.")
        data = result.unwrap()
        for note in result.meta.get("notes", ()):
            if note not in omit_notes:
                self.note(note, partial=note.startswith("Could not read"))  # See `Context.note`.
        if result.next and more:
            self.note(f'{operation} has more: hub_more(cursor="{result.next}")', partial=True)
        return data

    async def identity(self) -> SignedInAs:
        last = await self._run(lambda: health.identify(self.connection))
        return {"account": last.account, "workspace": last.workspace}

    def note(self, text: str, *, partial: bool = False) -> None:
        self.notes.append(f"{self.name}: {text}")
        self.is_partial |= partial

    async def _run(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """A source's own tasks can outlive the question. Their calls must end with the hub."""
        services = self.connection.services
        if services.closing.is_set():
            raise ToolError("The hub is closing.")
        return await services.background.start(work())
