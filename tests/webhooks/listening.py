"""Hubs that run their feeds, as `nikhub serve` does."""

import asyncio

import pytest

from hub.webhooks import feeds
from tests.support.waiting import eventually


class Listening:
    def __init__(self):
        self.tasks = {}

    def __call__(self, hub):
        self.tasks[hub] = asyncio.create_task(hub.inbox.work())
        return hub

    async def stop(self, hub):
        (task := self.tasks.pop(hub)).cancel()
        await asyncio.wait([task])
        assert task.cancelled(), task.exception()


@pytest.fixture
def quick_feeds(monkeypatch):
    monkeypatch.setattr(feeds, "LOOK_SECONDS", 0.02)
    monkeypatch.setattr(feeds, "MAX_PAUSE_SECONDS", 0.1)


@pytest.fixture
async def listening(open_hub, quick_feeds):
    """Call it with a hub, which then works until the test ends or `stop` is given it."""
    yield (running := Listening())
    for hub in list(running.tasks):
        await running.stop(hub)


async def feed_of(hub, condition):
    """The status of the hub's only socket, once it meets the condition."""

    async def status():
        [feed] = [each for each in await hub.inbox.feeds() if each.name.startswith("socket:")]
        return condition(feed) and feed

    return await eventually(status)


async def problem_of(hub):
    return (await feed_of(hub, lambda feed: feed.problem)).problem
