"""Feeds bring events with no public address. Of the processes on a store, one runs each feed."""

import abc
import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeAlias

from hub.base.errors import HubError, StoreError
from hub.base.events import log
from hub.base.secrets import redact
from hub.connections.connection import Connection
from hub.sdk.webhooks import Receipt
from hub.store.database import Database
from hub.store.feeds import LEASE_SECONDS, FeedStatus, FeedStore, HeldFeed
from hub.store.leases import RENEWALS

CANCEL_SECONDS = 5
"""How long a feed has to close its connections before it is cancelled again."""
LOOK_SECONDS = 1
"""How soon a change of config, or a feed that nobody runs, is noticed."""
MAX_PAUSE_SECONDS = 60


class Feed(abc.ABC):
    """Work that goes on for as long as the config asks for it."""

    name: str
    """Its row in the store, such as `socket:slack`."""
    version: str
    """A feed is started afresh when this changes."""

    @abc.abstractmethod
    async def run(self, held: HeldFeed) -> None:
        """Go on until cancelled. If this ends, it is started again after a growing pause."""


Accept: TypeAlias = Callable[[Connection, Receipt], Awaitable[None]]
"""Stores an event that a feed has brought."""

FeedFinder: TypeAlias = Callable[[], Awaitable[Iterable[Feed]]]
"""Gives the feeds of one kind that the config asks for now."""


async def supervise(database: Database, finders: Iterable[FeedFinder]) -> None:
    """Keep the wanted feeds running, and no others, until cancelled."""
    async with asyncio.TaskGroup() as group:
        for find in finders:
            group.create_task(_follow(database, find))


async def statuses(database: Database, finders: Iterable[FeedFinder]) -> list[FeedStatus]:
    """How each wanted feed fares."""
    names = [feed.name for find in finders for feed in await _found(find) or ()]
    stored = await FeedStore(database).statuses() if names else {}
    return [stored.get(name) or FeedStatus(name) for name in names]


async def _found(find: FeedFinder) -> list[Feed] | None:
    """None if there is no telling just now. A broken config is reported elsewhere."""
    try:
        return list(await find())
    except HubError:
        return None


async def _follow(database: Database, find: FeedFinder) -> None:
    """While a finder fails, its feeds stay as they are, and no other's are held up."""
    tasks: dict[tuple[str, str], asyncio.Task[None]] = {}
    reported = None
    async with asyncio.TaskGroup() as group:
        while True:
            try:
                found = await _found(find)
            except Exception as error:
                found = None
                if reported != (reported := _in_words(error)):
                    log.warning("Some feeds of events cannot be started. %s", reported)
            if found is not None:
                wanted = {(feed.name, feed.version): feed for feed in found}
                for key in tasks.keys() - wanted:
                    tasks.pop(key).cancel()
                for key in wanted.keys() - tasks:
                    tasks[key] = group.create_task(_keep(database, wanted[key]))
            await asyncio.sleep(LOOK_SECONDS)


async def _keep(database: Database, feed: Feed) -> None:
    while True:
        with contextlib.suppress(StoreError):  # The worker reports the store's troubles.
            if held := await FeedStore(database).take(feed.name):
                await _hold(database, feed, held)
        await asyncio.sleep(LOOK_SECONDS)


async def _hold(database: Database, feed: Feed, held: HeldFeed) -> None:
    """Run the feed until its lease is lost, as it may be during a sleep."""
    running = asyncio.create_task(_run(FeedStore(database), feed, held))
    try:
        while not running.done() and await database.run(held.renewing()):
            await asyncio.wait([running], timeout=LEASE_SECONDS / RENEWALS)
    finally:
        while running.cancel():  # A request that ends at that very moment can swallow it.
            await asyncio.wait([running], timeout=CANCEL_SECONDS)
        with contextlib.suppress(StoreError):
            await database.run(held.lease.releasing())


async def _run(store: FeedStore, feed: Feed, held: HeldFeed) -> None:
    pause = float(LOOK_SECONDS)
    while True:
        began, wait = time.monotonic(), 0.0
        try:
            # In a task of its own, so that only a stop counts towards `cancelling`.
            await asyncio.create_task(feed.run(await store.reread(held)))
        except Exception as raised:
            if (task := asyncio.current_task()) and task.cancelling():
                return  # It failed as it was being stopped.
            log.debug("The feed %s failed", feed.name, exc_info=True)
            error = _first_of(raised)
            await _report(store, feed, held, _in_words(error))
            wait = (isinstance(error, HubError) and error.retry_after) or 0
        if time.monotonic() - began > MAX_PAUSE_SECONDS:
            pause = LOOK_SECONDS
        await asyncio.sleep(max(pause, wait))
        pause = min(2 * pause, MAX_PAUSE_SECONDS)


async def _report(store: FeedStore, feed: Feed, held: HeldFeed, problem: str) -> None:
    """A problem is logged once, and again only after the feed has worked in between."""
    with contextlib.suppress(StoreError):
        if await store.report(held, problem) == problem:
            return
    log.warning("No events arrive by %s. %s", feed.name, problem)


def _first_of(error: BaseException) -> BaseException:
    return _first_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _in_words(error: BaseException) -> str:
    return redact(str(error) if isinstance(error, HubError) else repr(error))
