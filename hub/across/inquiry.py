"""Asks the connectors side by side, and keeps account of which of them answered."""

import asyncio
import pkgutil
import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from typing import NamedTuple, TypeVar

from hub.across.checks import as_hub_error, checked, listed, wrong_type
from hub.across.context import ConnectorCalls
from hub.across.tool_source import ToolSource
from hub.base.errors import (
    DeadlineExceeded,
    HubError,
    InvalidInput,
    did_you_mean,
    sentences,
)
from hub.base.tasks import BackgroundTasks
from hub.calls.dispatcher import Dispatcher
from hub.catalog.catalog import Catalog
from hub.connections.connection import Connection
from hub.sdk import Lookups, Row, Source

T = TypeVar("T")

LOOKUP_SECONDS = 8.0
"""How long the others' answers wait for a slow service."""


class Found(NamedTuple):
    """A row, and where it came from."""

    connector: str
    row: Row
    rank: int = 0
    """Its place in its look-up's own order."""


class LookupResult(NamedTuple):
    """What came of one look-up. It has both rows and an error if only some rows were sound."""

    connector: str
    what: str
    found: list[Found]
    error: HubError | None = None


class Inquiry:
    """The sources that one caller may ask, for the length of one question."""

    def __init__(self, dispatcher: Dispatcher, catalog: Catalog, background: BackgroundTasks):
        allowed, self._background = dispatcher.caller.connectors, background
        self._connections = {
            name: connection
            for name, connection in catalog.snapshot.connections.items()
            if allowed is None or name in allowed
        }
        self._hidden = catalog.snapshot.connections.keys() - self._connections.keys()
        self._obstacles = {
            name: obstacle
            for name, connection in self._connections.items()
            if (obstacle := catalog.faults.get(name) or connection.obstacle)
        }
        self._calls: list[ConnectorCalls] = []
        self._failures: dict[tuple[str, str], list[str]] = {}
        """By connector and reason, what could not be read."""
        self._answered: dict[str, None] = {}
        self._skipped: dict[str, None] = {}
        self._notes: list[str] = []
        self.sources: dict[str, Source] = {}
        for name, connection in self._connections.items():
            try:
                if connection.entry.enabled and connection.has_source:
                    self.sources[name] = self._load(dispatcher, connection)
            except Exception as error:  # A plugin's code can raise anything.
                self._obstacles.setdefault(name, as_hub_error(error))

    def _load(self, dispatcher: Dispatcher, connection: Connection) -> Source:
        self._calls.append(calls := ConnectorCalls(dispatcher, connection))
        place = connection.connector.source
        source: Source = (pkgutil.resolve_name(place) if place else ToolSource)(calls)
        re.compile(source.short_reference or "")
        return source

    def type_of(self, name: str) -> str:
        return self._connections[name].entry.type

    def note_strangers(self, names: Iterable[str], where: str, *, is_typed: bool) -> None:
        """Name those that are no connector. A caller learns nothing of those hidden from them."""
        for name in names:
            if name not in self._connections and (is_typed or name not in self._hidden):
                said = f"{name[:100]} in {where} is not a connector, so that account was not used."
                self.note(sentences(said, did_you_mean(name[:100], self._connections)))

    def choose(self, names: Collection[str] = ()) -> list[str]:
        """The connectors with these names or types, or else all, less those that cannot answer."""
        known = {n: {n.casefold(), c.entry.type} for n, c in self._connections.items()}
        wanted = {name.strip().casefold() for name in names}
        if unknown := wanted.difference(*known.values()):
            name = min(unknown)[:100]
            raise InvalidInput(
                f"There is no connector {name!r}.",
                hint=did_you_mean(name, known) or f"There are: {', '.join(known) or 'none'}.",
            )
        chosen = []
        for name, connection in self._connections.items():
            if not (wanted & known[name] if wanted else connection.entry.enabled):
                continue
            if self.can_answer(name):
                chosen.append(name)
        return chosen

    def can_answer(self, name: str) -> bool:
        """If it cannot, the notes will say why."""
        if obstacle := self._obstacles.get(name):
            self.failed(name, "", obstacle)
        elif name not in self.sources:
            self._skipped[name] = None
        return not obstacle and name in self.sources

    def obstacle(self, name: str) -> HubError | None:
        return self._obstacles.get(name)

    @property
    def unloaded(self) -> dict[str, HubError]:
        """The connectors that are too broken to say which links are theirs, each with why."""
        return {name: why for name, why in self._obstacles.items() if name not in self.sources}

    async def ask(
        self, names: Iterable[str], question: Callable[[Source], Lookups], *, first: bool = True
    ) -> list[Found]:
        """All that the sources find. One that has no `first` look-up is named as skipped."""
        answers = await asyncio.gather(*(self.answers(n, question, first=first) for n in names))
        return self.record(answer for some in answers for answer in some)

    async def answers(
        self, name: str, question: Callable[[Source], Lookups], *, first: bool = False
    ) -> list[LookupResult]:
        """One source's answers. The notes tell of them only once they are given to `record`."""
        try:
            if not isinstance(lookups := question(self.sources[name]), Mapping):
                raise wrong_type("what its source returned", lookups, "a dictionary of look-ups")
        except Exception as error:
            return [LookupResult(name, "", [], as_hub_error(error))]
        if first and not lookups:
            self._skipped[name] = None
        # Started here, so that a cancellation leaves no coroutine that was never awaited.
        started = {what: self._start(lookup) for what, lookup in lookups.items()}
        return await asyncio.gather(*(self._answer(name, *each) for each in started.items()))

    def record(self, answers: Iterable[LookupResult]) -> list[Found]:
        """Keep account of these answers, and give their rows."""
        found = []
        for answer in answers:
            if answer.error:
                self.failed(answer.connector, answer.what, answer.error)
            if answer.found or not answer.error:
                self._answered[answer.connector] = None
            found += answer.found
        return found

    async def _answer(self, name: str, what: str, lookup: Awaitable[object]) -> LookupResult:
        try:
            if isinstance(answer := await self.attempt(name, lookup), HubError):
                raise answer
            rows = [*map(checked, listed(answer))]
        except Exception as failure:
            return LookupResult(name, str(what), [], as_hub_error(failure))
        found = [Found(name, row, rank) for rank, row in enumerate(rows) if isinstance(row, Row)]
        error = next((row for row in rows if isinstance(row, HubError)), None)
        return LookupResult(name, str(what), found, error)

    async def attempt(self, name: str, lookup: Awaitable[T]) -> T | HubError:
        """A look-up's answer if it comes in time, or else its failure."""
        task = self._start(lookup)
        seconds = min(LOOKUP_SECONDS, self._connections[name].entry.timeout + 1)
        await asyncio.wait([task], timeout=seconds)
        if not task.done():
            return DeadlineExceeded(f"It did not answer within {seconds:.3g} s.", hint="Ask again.")
        try:
            return task.result()
        except Exception as error:
            return as_hub_error(error)

    def _start(self, lookup: Awaitable[T]) -> "asyncio.Task[T]":
        """A slow one runs on, so that what it was loading is there for the next question."""

        async def run() -> T:
            return await lookup

        return self._background.start(lookup if asyncio.iscoroutine(lookup) else run())

    def failed(self, name: str, what: str, error: HubError) -> None:
        wait = error.retry_after and f"Retry after {error.retry_after:.0f} s."
        self._failures.setdefault((name, sentences(str(error), wait or None)), []).append(what)

    def note(self, text: str) -> None:
        """Say something of the answer as a whole."""
        self._notes.append(text)

    @property
    def requests(self) -> int:
        return sum(calls.requests for calls in self._calls)

    def notes(self, *, nothing: str | None = None) -> list[str]:
        """Who could not be asked. `nothing` begins the note for an empty answer."""
        notes = []
        if nothing:
            troubled = {name for name, _ in self._failures}
            troubled |= {calls.name for calls in self._calls if calls.is_partial}
            answered = sorted(self._answered, key=troubled.__contains__)
            places = [f"part of {n}" if n in troubled else n for n in answered]
            notes.append(f"{nothing} in {', '.join(places)}." if places else self._nobody_answered)
        for (name, reason), whats in self._failures.items():
            parts = ", ".join(filter(None, dict.fromkeys(whats)))
            notes.append(f"Could not look in {name}{f' ({parts})' if parts else ''}: {reason}")
        if skipped := [name for name in self._skipped if name not in self._answered]:
            notes.append(f"Not asked, as they offer no such look-up: {', '.join(skipped)}.")
        notes += [note for calls in self._calls for note in calls.notes]
        return [*dict.fromkeys([*notes, *self._notes])]

    @property
    def _nobody_answered(self) -> str:
        if self._connections:
            return "No service could be asked, so the empty answer means nothing."
        return "No connector is set up yet. Run: nikhub connectors add"
