"""Slack's Socket Mode, against the fake that Slack's own SDK has checked."""

import asyncio
import contextlib
import logging
import time
from urllib.parse import parse_qs

import pytest

from hub.base import json
from hub.base.errors import StoreError
from hub.store.group_commit import GroupCommit
from hub.transport import websocket
from hub_slack import catch_up, socket_mode
from tests.support.clock import pass_time
from tests.support.slack_socket import APP_TOKEN, SlackSocket
from tests.support.waiting import eventually
from tests.webhooks.announcing import ADA, EVE, NOTIFY, Workspace, labels
from tests.webhooks.listening import feed_of, problem_of
from tests.webhooks.senders import slack

NO_CHANNELS = {"ok": True, "channels": []}
SEND = "slack_slack_send_message"
ECHO = {"channel": "#general", "text": "Heard ${inputs.text}"}
RELAY = {
    "workflows": {"relay": {"steps": [{"tool": SEND, "args": ECHO}]}},
    "triggers": {
        "relay": {
            "on": ["message", "command.*"],
            "workflow": "relay",
            "inputs": {"text": "${text}"},
        }
    },
}


@pytest.fixture
def workspace(upstream):
    return Workspace(upstream)


@pytest.fixture
def socket(upstream, workspace, monkeypatch):
    monkeypatch.setattr(socket_mode, "OPENING_SECONDS", 0.01)
    monkeypatch.setattr(socket_mode, "HANDOVER_SECONDS", 0.05)
    with SlackSocket(upstream) as opened:
        yield opened


@pytest.fixture
def start(socket, hub_of, listening, tmp_path):
    async def one(settings=None, **fields):
        fields = {"appToken": APP_TOKEN, "webhookSecret": None} | fields
        return listening(await hub_of(slack, settings, state_dir=tmp_path, **fields))

    return one


def catch_ups(upstream):
    return sum(request.path == "/api/users.conversations" for request in upstream.requests)


async def test_an_event_and_a_command_run_a_trigger(start, socket, workspace):
    hub = await start(RELAY)
    command = {"command": "/deploy", "text": "two", "trigger_id": "1", "channel_id": slack.channel}
    for payload in (slack.message("one"), command | {"response_url": "https://hooks.example/x"}):
        assert list(await socket.deliver(payload)) == ["envelope_id"]
    await eventually(lambda: len(workspace.others) == 2)
    assert sorted(workspace.others) == ["Heard one", "Heard two"]
    events = await hub.inbox.events()
    assert [event["name"] for event in events] == ["message", "command.deploy"]
    assert "hooks.example" not in json.dumps(events)


@pytest.mark.parametrize(("label", "written"), [("Approve", ["Heard one"]), ("Deny", [])])
async def test_a_button_decides_a_waiting_write(start, socket, workspace, label, written):
    hub = await start(RELAY | {"mode": "ask", "approvals": {"notify": NOTIFY}})
    await socket.deliver(slack.message("one"))
    [message] = await eventually(lambda: workspace.announcements)

    def click(user):
        body = workspace.click(message, label, user)[1]
        return socket.deliver(json.loads(parse_qs(body.decode())["payload"][0]))

    async def is_settled():
        return not await hub.inbox.events(state="pending")

    await click(EVE)
    await eventually(lambda: workspace.whispers)
    assert labels(message) == ["Approve", "Deny"]
    await click(ADA)
    await eventually(lambda: not labels(message))
    await eventually(is_settled)
    assert workspace.others == written


async def test_a_repeat_is_one_event_by_socket_or_by_webhook(start, socket):
    hub = await start(webhookSecret=slack.fields(None)["webhookSecret"])
    mention = slack.mention("hello")
    as_message = slack.callback(mention["event"] | {"type": "message"}, id=2)
    assert all(await asyncio.gather(*map(socket.deliver, [mention, mention, as_message])))
    assert (await slack.send(hub, mention)).status == 200
    assert [event["addressed"] for event in await hub.inbox.events()] == ["mention"]


async def test_nothing_is_acknowledged_before_it_is_stored(start, socket, monkeypatch):
    hub, run, is_full = await start(), GroupCommit.run, [True]

    async def unless_full(self, *statements):
        if is_full:
            raise StoreError("The disk is full.")
        await run(self, *statements)

    monkeypatch.setattr(GroupCommit, "run", unless_full)
    assert await socket.deliver(slack.message("one")) is None
    assert socket.repeats == 3
    is_full.clear()
    assert await socket.deliver(slack.message("one"))
    assert len(await hub.inbox.events()) == 1


@pytest.mark.parametrize("reason", ["warning", "refresh_requested", "a_new_reason"])
async def test_the_next_socket_opens_before_the_last_closes(
    start, socket, upstream, monkeypatch, reason
):
    monkeypatch.setattr(socket_mode, "NOTICE_SECONDS", 300)
    hub = await start()
    await eventually(lambda: socket.sockets)
    socket.disconnect(reason, notice=300)
    sent = []
    while socket.greeted < 2 or len(socket.sockets) > 1:
        sent.append(socket.send({"command": "/go", "trigger_id": str(len(sent))}))
        await asyncio.sleep(0.002)
    await asyncio.gather(*map(asyncio.wrap_future, sent))

    async def are_all_stored():  # Slack never sends a command twice.
        return len(await hub.inbox.events(limit=100_000)) == len(sent)

    await eventually(are_all_stored)
    assert (socket.gaps, catch_ups(upstream)) == (0, 0)


@pytest.mark.parametrize("end", [SlackSocket.drop, SlackSocket.freeze])
async def test_a_dead_socket_is_replaced_and_caught_up_on(
    start, socket, upstream, monkeypatch, end
):
    monkeypatch.setattr(websocket, "PING_SECONDS", 0.5)
    monkeypatch.setattr(websocket, "CLOSE_SECONDS", 0.05)
    await start()
    await eventually(lambda: socket.sockets)
    end(socket)
    await eventually(lambda: catch_ups(upstream))
    assert await socket.deliver(slack.message("one"))


async def test_a_sleep_during_a_refresh_is_caught_up_on(start, socket, upstream, monkeypatch):
    def after_a_sleep(request):
        pass_time(monkeypatch, 3600)
        return socket.address(request)

    await start()
    await eventually(lambda: socket.sockets)
    upstream.post("/api/apps.connections.open").handles(after_a_sleep).handles(socket.address)
    socket.disconnect(notice=300)
    await eventually(lambda: catch_ups(upstream))
    assert socket.gaps == 0


async def test_what_cannot_be_read_is_reported_and_blocks_nothing(start, socket):
    hub = await start()
    await eventually(lambda: socket.sockets)
    for text in ("not JSON", "[]", '{"type": "novel"}', '{"envelope_id": "1", "payload": 7}'):
        socket.say(text)
    assert await socket.deliver({"type": "event_callback", "event": "no object"})
    assert await socket.deliver(slack.message("one"))
    assert [event["text"] for event in await hub.inbox.events()] == ["one"]
    await feed_of(hub, lambda feed: "was left out" in (feed.warning or ""))
    assert socket.greeted == 1


@pytest.mark.parametrize(
    ("token", "said"),
    [
        ("xapp-revoked-0123456789", "connections:write"),
        ("xoxb-misplaced-0123456789", "which begins xapp-, but this is the bot token"),
    ],
)
async def test_doctor_explains_a_wrong_app_token(start, caplog, token, said):
    caplog.set_level(logging.DEBUG)
    hub = await start(appToken=token)
    await problem_of(hub)
    report = await hub.doctor("slack")
    [check] = report["checks"]
    assert (check["area"], check["state"], report["healthy"]) == ("socket:slack", "failed", False)
    assert said in check["message"]
    assert token not in json.dumps(report) + caplog.text


@pytest.mark.parametrize(
    ("reason", "said"), [("link_disabled", "turned off"), ("too_many_websockets", "10 sockets")]
)
async def test_slacks_reason_to_end_the_socket_is_reported(start, socket, caplog, reason, said):
    await start()
    await eventually(lambda: socket.sockets)
    socket.disconnect(reason)
    await eventually(lambda: said in caplog.text)


async def test_a_problem_is_cleared_once_the_socket_opens(start, socket, caplog):
    caplog.set_level(logging.DEBUG)
    socket.greets = False
    hub = await start()
    assert "without a greeting" in await problem_of(hub)
    socket.greets = True
    await feed_of(hub, lambda feed: feed.problem is None)
    [check] = (await hub.doctor("slack"))["checks"]
    assert (check["state"], check["message"]) == ("ok", "Running.")
    ours = [each for each in caplog.records if each.name != "websockets.server"]
    assert not [each for each in ours if "ticket=" in each.getMessage()]


async def test_doctor_says_when_no_process_holds_the_socket(hub_of, socket):
    hub = await hub_of(slack, appToken=APP_TOKEN)
    [check] = [each for each in (await hub.doctor())["checks"] if each["area"] == "socket:slack"]
    assert check["state"] == "warning" and "nikhub serve" in check["cure"]
    assert not socket.openings.requests


@pytest.mark.parametrize("fields", [{}, {"appToken": APP_TOKEN, "enabled": False}])
async def test_no_socket_is_wanted_without_an_enabled_app_token(hub_of, fields):
    assert await (await hub_of(slack, **fields)).inbox.feeds() == []


async def test_replicas_share_one_socket_and_take_it_over(start, socket, listening):
    first = await start()
    await eventually(lambda: socket.sockets)
    second = await start()
    await socket.deliver(slack.message("one"))
    assert socket.greeted == 1
    await listening.stop(first)
    assert await socket.deliver(slack.message("two", id=2))
    assert [event["text"] for event in await second.inbox.events()] == ["one", "two"]


async def test_another_program_on_the_app_is_pointed_out(start, socket, hub_of, listening):
    await start()
    await eventually(lambda: socket.sockets)
    other = listening(await hub_of(slack, state_dir=":memory:", appToken=APP_TOKEN))
    await feed_of(other, lambda feed: "another socket open" in (feed.warning or ""))


async def test_what_was_said_during_a_sleep_fires_once(
    start, socket, workspace, upstream, listening
):
    member = {"ok": True, "channels": [{"id": slack.channel, "name": "general"}]}
    upstream.post("/api/users.conversations").handles(
        lambda request: member if request.form["types"] == "public_channel" else NO_CHANNELS
    )

    def said(text, id, ago=0):
        event = slack.message(text, id, ts=f"{time.time() - ago:.6f}")
        workspace.messages.append(event["event"])
        return event

    def heard():
        return [text for text in workspace.others if text.startswith("Heard")]

    said("before the first socket", 1, ago=60)
    first = await start(RELAY)
    await eventually(lambda: socket.sockets)
    await asyncio.sleep(1.1)  # The service's time is known only to the second.
    await socket.deliver(said("awake", 2))
    await eventually(heard)
    await listening.stop(first)
    late = said("asleep", 3)
    second = await start(RELAY)
    await eventually(lambda: len(heard()) == 2)
    await socket.deliver(late)
    await second.inbox.drain()
    assert heard() == ["Heard awake", "Heard asleep"]


async def test_a_request_that_swallows_the_stop_does_not_keep_the_server_up(
    start, socket, listening, monkeypatch
):
    is_asking = asyncio.Event()

    async def deaf(ctx):
        is_asking.set()
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        return {}

    monkeypatch.setattr(catch_up, "whoami", deaf)
    hub = await start()
    await eventually(lambda: socket.sockets)
    socket.drop()
    await is_asking.wait()
    await listening.stop(hub)
    await eventually(lambda: not socket.sockets)


async def test_the_socket_goes_through_the_proxy(start, socket, monkeypatch):
    asked = []

    async def copy(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)

    async def tunnel(reader, writer):
        asked.append((await reader.readuntil(b"\r\n\r\n")).split()[:2])
        theirs, to_them = await asyncio.open_connection("127.0.0.1", socket.port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(copy(reader, to_them), copy(theirs, writer))

    socket.url = "ws://socket.example"
    with contextlib.closing(await asyncio.start_server(tunnel, "127.0.0.1", 0)) as proxy:
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        hub = await start()
        assert await socket.deliver(slack.message("Hello"))
        assert [event["text"] for event in await hub.inbox.events()] == ["Hello"]
    assert asked == [[b"CONNECT", b"socket.example:80"]]
