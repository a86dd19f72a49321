"""A hub that watches one of the changing services."""

import asyncio
import contextlib
import time

from hub.store.feeds import FeedStore
from hub.webhooks.polling import feed_name
from tests.support.waiting import eventually
from tests.webhooks.senders import SECRET, SENDERS


@contextlib.asynccontextmanager
async def working(hub):
    task = asyncio.create_task(hub.inbox.work())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def connection_of(hub, name):
    return (await hub._dispatcher.catalog.registry.current()).connections[name]


async def status_of(hub, name):
    statuses = await FeedStore(hub._runtime.services.store.database).statuses()
    return statuses.get(feed_name(name))


class Watching:
    """Polls only when told to, so that a test decides what falls between two polls."""

    def __init__(self, hub, service, platform, rounds):
        self.hub, self.service, self.platform = hub, service, platform
        self._rounds, self._seq = rounds, 0

    async def poll(self):
        """The events that are new after at least one whole round."""
        wanted = self._rounds() + 1

        async def is_done():
            # A job that is stopped midway would stay claimed for some seconds.
            return self._rounds() >= wanted and not await self.hub.inbox.events(state="pending")

        async with working(self.hub):
            await eventually(is_done)
        return await self.news()

    async def deliver(self, hooks=None):
        """The events that are new after these webhooks; by default, all that are not yet sent."""
        if hooks is None:
            hooks, self.service.hooks = self.service.hooks, []
        stamp = await self._now() * 1000
        for kind, payload in hooks:
            extra = {"passcode": SECRET} if self.platform == "figma" else {"hook": id(payload)}
            if self.platform == "linear":
                extra = {"webhookTimestamp": stamp}
            options = {"event": kind} if self.platform == "github" else {}
            answer = await SENDERS[self.platform].send(self.hub, payload | extra, **options)
            assert answer.status == 200, answer
        return await self.news()

    async def _now(self):
        """A real service's clock does not leap, so the hub is told of this one's."""
        connection = await connection_of(self.hub, self.platform)
        connection.clock.offset, connection.clock.known = self.service.ahead, True
        return time.time() + self.service.ahead

    async def news(self):
        await self.hub.inbox.drain()
        for stuck in await self.hub.inbox.events(state="pending"):
            raise AssertionError((await self.hub.inbox.event(stuck["id"]))["jobs"])
        events = await self.hub.inbox.events(after=self._seq, limit=10_000)
        self._seq = events[-1]["seq"] if events else self._seq
        return sorted(events, key=lambda event: event["time"])

    async def problem(self):
        return (await status_of(self.hub, self.platform)).problem


def names(events):
    return [event["name"] for event in events]


def gist(events):
    """What a trigger goes by, whichever way the events came."""
    fields = ("name", "actor", "text", "thread", "reply", "added_labels", "audience", "addressed")
    return sorted(({field: event[field] for field in fields} for event in events), key=repr)
