"""The fake of Socket Mode, with Slack's own SDK as its client."""

import queue
from contextlib import closing

import pytest
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.socket_mode import SocketModeClient
from slack_sdk.socket_mode.response import SocketModeResponse

from tests.support.slack_socket import APP_TOKEN, SlackSocket
from tests.support.waiting import eventually
from tests.webhooks.senders import slack


@pytest.fixture
def socket(upstream, monkeypatch):
    for name in ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"):
        monkeypatch.delenv(name, raising=False)  # The SDK would send even loopback there.
    with SlackSocket(upstream) as opened:
        yield opened


def client_of(upstream, token=APP_TOKEN):
    web = WebClient(base_url=f"{upstream.url}/api/")
    return closing(SocketModeClient(token, web_client=web, ping_interval=0.5))


@pytest.fixture
def sdk(upstream, socket):
    """The SDK's client, connected, and a queue of the requests that it has understood."""
    requests = queue.Queue()
    with client_of(upstream) as client:
        client.socket_mode_request_listeners.append(lambda _, request: requests.put(request))
        client.connect()
        yield client, requests


@pytest.mark.parametrize(
    ("kind", "payload"),
    [
        ("events_api", slack.message("Hello")),
        ("slash_commands", {"command": "/deploy", "text": "now"}),
        ("interactive", {"type": "block_actions", "actions": []}),
    ],
)
def test_the_sdk_reads_and_acknowledges_each_kind(socket, sdk, kind, payload):
    client, requests = sdk
    sent = socket.send(payload)
    request = requests.get(timeout=60)
    assert (request.type, request.payload) == (kind, payload)
    assert not sent.done()
    client.send_socket_mode_response(SocketModeResponse(request.envelope_id, {"text": "On it."}))
    assert sent.result(60) == {"envelope_id": request.envelope_id, "payload": {"text": "On it."}}


def test_only_an_event_is_sent_again(socket, sdk):
    _, requests = sdk
    socket.patience = 0.02
    assert socket.send({"command": "/deploy"}).result(60) is None
    assert socket.send(slack.message("Hello")).result(60) is None
    attempts = [requests.get(timeout=60).retry_attempt for _ in range(5)]
    assert sorted(attempts, key=str) == [0, 1, 2, 3, None]


@pytest.mark.parametrize("end", [SlackSocket.disconnect, SlackSocket.drop])
async def test_the_sdk_opens_another_socket_when_one_ends(socket, sdk, end):
    await eventually(lambda: socket.sockets)
    first = socket.sockets[0]
    end(socket)
    await eventually(lambda: socket.sockets and first not in socket.sockets)
    socket.send(payload := slack.message("Hello"))
    assert sdk[1].get(timeout=60).payload == payload


def test_the_sdk_understands_a_refusal(upstream, socket):
    with client_of(upstream, "xapp-another") as client, pytest.raises(SlackApiError) as raised:
        client.issue_new_wss_url()
    assert raised.value.response["error"] == "invalid_auth"
