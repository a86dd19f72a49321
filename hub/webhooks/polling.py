"""The feed that polls the places in an entry's `watch`."""

import asyncio
import copy
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

from hub.base.errors import AuthError, HubError, StoreError
from hub.base.events import log
from hub.base.json import Json
from hub.base.secrets import redact
from hub.connections.connection import Connection
from hub.connections.registry import ConnectionRegistry
from hub.connections.service_time import ask_the_time, service_time
from hub.sdk.polling import REFUSED_SECONDS, Polled, Poller, Watch
from hub.sdk.webhooks import Receipt
from hub.store.feeds import FeedStore, HeldFeed
from hub.webhooks import failures
from hub.webhooks.feeds import Accept, Feed
from hub.webhooks.pacing import Pace, PollContext
from hub.webhooks.receivers import receiver_of, unsigned
from hub.webhooks.watching import POLLED, poller_of, watch_list

FIRST_SECONDS = 5
"""How far the first poll looks back, to tell what was there from what comes in the same second."""
MAX_POLL_SECONDS = 86400


class _Position(TypedDict):
    """How far the polling of one place has got. The fields are those of `Watch`."""

    since: float
    state: dict[str, Json]
    seen: dict[str, float]
    refused: dict[str, tuple[float, str]]


class PollFinder:
    """Gives a feed for each entry that has a `watch`."""

    def __init__(self, registry: ConnectionRegistry, accept: Accept) -> None:
        self._registry = registry
        self._accept = accept
        self._kept: set[str] | None = None
        """The feeds that still have a position, once all others are known to have none."""

    async def __call__(self) -> list[Feed]:
        feeds: list[Feed] = []
        connections = (await self._registry.current()).connections
        for connection in connections.values():
            if poller := poller_of(connection):
                feeds.append(PollFeed(connection, poller, self._accept))
        in_doubt = {feed_name(name) for name, each in connections.items() if each.problem}
        await self._forget_all_but({feed.name for feed in feeds} | in_doubt)
        return feeds

    async def _forget_all_but(self, kept: set[str]) -> None:
        """A place that is watched again later is new, and must not replay the time between."""
        if kept == self._kept:
            return
        database = self._registry.services.store.database
        store, is_done = FeedStore(database), True
        for name in (await store.statuses()).keys() - kept:
            if not name.startswith(POLLED):
                continue
            if held := await store.take(name):
                await database.run(held.moving(None), held.reporting(None), held.lease.releasing())
            else:  # Its feed has yet to stop.
                is_done = False
        self._kept = kept if is_done else None


def feed_name(connector: str) -> str:
    """The name of a connector's polling, among the feeds."""
    return f"{POLLED}{connector}"


class PollFeed(Feed):
    """Polls one connector's places, one request at a time."""

    def __init__(self, connection: Connection, poller: Poller, accept: Accept) -> None:
        self.name = feed_name(connection.name)
        self.version = connection.hash
        self._connection = connection
        self._poller = poller
        self._accept = accept

    async def run(self, held: HeldFeed) -> None:
        if obstacle := self._connection.obstacle:
            raise obstacle
        await _Polling(self._connection, self._poller, self._accept, held).run()


class _Polling:
    """One run of a feed. A position moves only once its events are stored."""

    def __init__(
        self, connection: Connection, poller: Poller, accept: Accept, held: HeldFeed
    ) -> None:
        self._connection = connection
        self._poller = poller
        self._accept = accept
        self._held = held
        self._database = connection.services.store.database
        self._places, self._seconds, self._mistakes = watch_list(connection, poller)
        stored = (held.position or {}).get(connection.base_url, {})
        self._positions: dict[str, _Position] = {p: stored[p] for p in self._places if p in stored}
        self._pace = Pace(poller.per_minute, self._report)
        self._problems: dict[str, str] = {}
        self._retries: dict[str, tuple[float, float]] = {}
        """For a place that is refused: the pause, and when it ends."""
        self._reported: dict[str, str] | None = None

    async def run(self) -> None:
        await self._report()
        while True:
            began = time.monotonic()
            await self._round()
            await asyncio.sleep(began + self._seconds - time.monotonic())

    async def _round(self) -> None:
        now, size = time.monotonic(), self._poller.batch_size
        due = [place for place in self._places if self._retries.get(place, (0, now))[1] <= now]
        for start in range(0, len(due), size):
            await self._poll(due[start : start + size])
            await self._report()
        await self._save()

    async def _poll(self, places: Sequence[str]) -> None:
        connection = self._connection
        if not connection.clock.known and any(p not in self._positions for p in places):
            await ask_the_time(connection)
        watches = [*map(self._watch, places)]
        ctx = PollContext(connection, self._poller, self._pace)
        try:
            async with ctx.running(MAX_POLL_SECONDS):
                await self._poller.poll(ctx, watches)
                receipts = [
                    self._read(watch, polled)
                    for watch in watches
                    for polled in sorted(watch.found, key=lambda polled: polled.time)
                    if not watch.is_first
                ]
        except StoreError:
            raise
        except HubError as error:
            for place in places:
                self._fail(place, error)
            return
        for receipt in receipts:
            await self._accept(connection, receipt)
        for watch in watches:
            self._advance(watch, ctx.first_answered or watch.since)
        if receipts or any(watch.is_first for watch in watches):
            await self._save()

    def _watch(self, place: str) -> Watch:
        if position := self._positions.get(place):
            return Watch(place=place, **copy.deepcopy(position))
        since = service_time(self._connection) - FIRST_SECONDS
        return Watch(place=place, since=since, is_first=True)

    def _read(self, watch: Watch, polled: Polled) -> Receipt:
        """By the receiver's own reader, so that the event is the same as by webhook."""
        receiver = receiver_of(self._connection.connector)
        assert receiver
        receipt = receiver.read(unsigned(polled.payload, polled.headers, polled.time))
        key = f"{POLLED}{watch.place}:{polled.id}"
        event = receipt.event and replace(receipt.event, key=key, second_key=None, time=polled.time)
        return replace(receipt, event=event)

    def _advance(self, watch: Watch, polled_at: float) -> None:
        place = watch.place
        self._retries.pop(place, None)
        if watch.gone:  # Its old position would make every poll of its batch reach that far back.
            self._positions.pop(place, None)
            self._problems[place] = str(watch.gone)
            return
        # It never goes back to before the first poll, nor stays where a wrong clock has put it.
        since = min(max(watch.since, polled_at - self._poller.overlap), polled_at)
        seen = {id: at for id, at in watch.seen.items() if at >= since}
        self._positions[place] = _Position(
            since=since, state=watch.state, seen=seen, refused=watch.refused
        )
        self._problems[place] = " ".join(problem for _, problem in watch.refused.values())

    def _fail(self, place: str, error: HubError) -> None:
        self._problems[place] = str(error)
        if isinstance(error, AuthError) or not failures.may_pass(error):
            last = self._retries.get(place, (self._seconds / 2, 0))[0]
            pause = min(2 * last, REFUSED_SECONDS)
            self._retries[place] = pause, time.monotonic() + pause

    async def _save(self) -> None:
        await self._database.run(self._held.moving({self._connection.base_url: self._positions}))

    async def _report(self, waiting: str | None = None) -> None:
        """Store what is wrong now, and log what was not wrong before."""
        places = defaultdict(list)
        for place, problem in self._problems.items():
            places[problem].append(place)
        lines = {text: text for text in [*map(str, self._mistakes), waiting] if text}
        lines |= {text: f"{', '.join(some)}: {text}" for text, some in places.items() if text}
        if lines == self._reported:
            return
        for text in lines.keys() - (self._reported or {}).keys():
            log.warning("Polling of %s: %s", self._connection.name, lines[text])
        self._reported = lines
        await self._database.run(self._held.reporting(redact(" ".join(lines.values())) or None))
