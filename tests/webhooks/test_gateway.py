"""Discord's Gateway, against a fake that follows Discord's reference."""

import asyncio

import pytest
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from hub.base import json
from hub_discord import gateway
from tests.support.waiting import eventually
from tests.webhooks.listening import feed_of, problem_of
from tests.webhooks.senders import discord

BOT = {"id": "100", "username": "nikhub", "bot": True}
IDENTIFY, RESUME = 2, 6


class FakeGateway:
    def __init__(self, upstream):
        self.introductions, self.events, self.socket = [], [], None
        self.remaining, self.beats = 1000, 0
        self.resumes = self.answers_beats = True
        upstream.get("/api/v10/gateway/bot").handles(self._address)

    def _address(self, request):
        limit = {"total": 1000, "remaining": self.remaining, "reset_after": 3_600_000}
        return {"url": self.url, "shards": 1, "session_start_limit": limit}

    async def handle(self, socket):
        assert socket.request.path == "/?v=10&encoding=json"
        await socket.send(json.dumps({"op": 10, "d": {"heartbeat_interval": 500}}))
        try:
            async for text in socket:
                await self._take(socket, json.loads(text))
        except ConnectionClosed:
            pass

    async def _take(self, socket, message):
        if message["op"] == 1:
            self.beats += 1
            if self.answers_beats:
                await socket.send('{"op": 11}')
            return
        self.introductions.append(message)
        if message["op"] == IDENTIFY:
            self.events, self.socket = [], socket
            ready = {"session_id": "s", "resume_gateway_url": self.url, "user": BOT}
            await self.dispatch("READY", ready)
        elif self.resumes:
            for event in self.events[message["d"]["seq"] :]:
                await socket.send(json.dumps(event))
            self.socket = socket
            await self.dispatch("RESUMED", {})
        else:
            await socket.send('{"op": 9, "d": false}')

    async def dispatch(self, name, data):
        self.events.append(event := {"op": 0, "t": name, "s": len(self.events) + 1, "d": data})
        if self.socket:
            await self.socket.send(json.dumps(event))

    async def say(self, id, text, **fields):
        author = {"id": "400", "username": "ada"}
        message = {"id": str(id), "type": 0, "channel_id": "200", "author": author, "content": text}
        await self.dispatch("MESSAGE_CREATE", message | fields)

    @property
    def ops(self):
        return [each["op"] for each in self.introductions]


@pytest.fixture
async def fake(upstream, monkeypatch):
    for name in ("START_SECONDS", "RECONNECT_SECONDS"):
        monkeypatch.setattr(gateway, name, 0.01)
    made = FakeGateway(upstream)
    async with serve(made.handle, "127.0.0.1", 0, close_timeout=0.1) as server:
        made.url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield made


@pytest.fixture
def start(fake, hub_of, listening, tmp_path):
    async def one(**fields):
        fields = {"gateway": True, "publicKey": None} | fields
        return listening(await hub_of(discord, state_dir=tmp_path, **fields))

    return one


async def texts(hub, count):
    async def enough():
        events = await hub.inbox.events()
        return len(events) >= count and sorted(event["text"] for event in events)

    return await eventually(enough)


async def test_only_mentions_and_direct_messages_are_events(start, fake):
    hub = await start()
    await eventually(lambda: fake.socket)
    assert fake.introductions[0]["d"]["intents"] == 1 << 9 | 1 << 12
    await fake.say(1, "", guild_id="300")
    await fake.say(2, "<@100> hello", guild_id="300", mentions=[BOT])
    await fake.say(3, "psst")
    assert await texts(hub, 2) == ["@nikhub hello", "psst"]


async def test_a_command_is_answered_by_http(start, fake, upstream):
    callback = upstream.post("/api/v10/interactions/7/{token}/callback").answers(None, status=204)
    hub = await start()
    await eventually(lambda: fake.socket)
    await fake.dispatch("INTERACTION_CREATE", discord.mention("why?", 7))
    assert await texts(hub, 1) == ["why?"]
    assert [request.json["type"] for request in callback.requests] == [5]
    assert discord.token not in str(await hub.inbox.events())


async def test_a_restart_resumes_and_misses_nothing(start, fake, listening):
    first = await start()
    await eventually(lambda: fake.socket)
    await fake.say(1, "before")
    await texts(first, 1)
    await listening.stop(first)
    fake.socket = None
    await fake.say(2, "meanwhile")
    assert await texts(await start(), 2) == ["before", "meanwhile"]
    assert fake.ops.count(IDENTIFY) == 1


async def test_unanswered_heartbeats_lead_to_a_resume(start, fake):
    fake.answers_beats = False
    await start()
    await eventually(lambda: len(fake.ops) > 1)
    assert fake.ops[:2] == [IDENTIFY, RESUME] and fake.beats


async def test_a_lost_session_is_reported_and_replaced(start, fake):
    hub = await start()
    await feed_of(hub, lambda feed: fake.socket and feed.is_running)
    fake.resumes = False
    await fake.socket.close(4000)
    assert "was missed" in (await feed_of(hub, lambda feed: feed.warning)).warning
    await eventually(lambda: fake.ops.count(IDENTIFY) == 2)


async def test_a_refused_token_is_not_tried_again(start, fake):
    hub = await start()
    await eventually(lambda: fake.socket)
    await fake.socket.close(4004)
    assert "the token is wrong" in await problem_of(hub)
    await asyncio.sleep(0.3)
    assert fake.ops == [IDENTIFY]


async def test_the_days_last_sessions_are_left_alone(start, fake):
    fake.remaining = gateway.SPARE_STARTS
    assert "too many Gateway sessions" in await problem_of(await start())
    assert fake.ops == []
