"""`nikhub serve`, as a process."""

import asyncio
import json
import os
import signal
import socket
import threading

import httpx
import pytest

from tests.mcp.clients import LEGACY, MODERN, on_http
from tests.server.harness import PATIENCE, TOKEN, bearer, serving
from tests.support.waiting import eventually

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows ends a process outright.")


def test_a_busy_port_names_the_option(nikhub):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = nikhub("serve", "--port", taken.getsockname()[1])
    assert done.status == 2 and "--port" in done.stderr


@pytest.mark.parametrize("setting", ["open", {"origins": "*"}], ids=str)
def test_a_wrong_server_setting_stops_the_start(nikhub, setting):
    nikhub.configure({}, server=setting)
    done = nikhub("serve", "--port", 0)
    assert (done.status, done.stdout) == (2, "") and "hub.server" in done.stderr


def test_an_untrusted_server_setting_is_left_out(nikhub):
    asked = {"hub": {"server": {"origins": ["https://example.com"]}}}
    (nikhub.cwd / "nikhub.json").write_text(json.dumps(asked))
    with serving(nikhub) as server:
        assert "nikhub trust" in server.process.stderr.readline()
        page = server.client.get("/tools", headers={"Origin": "https://example.com"})
        assert page.status_code == 403


@posix_only
def test_no_secret_reaches_the_output_or_the_log(nikhub, desk):
    key = "the-operators-own-key"
    with serving(nikhub, env={"NIKHUB_API_KEY": key, "NIKHUB_DEBUG": "1"}) as server:
        server.client.post("/tools/d_desk_get_card", json={"id": f"{key} {TOKEN}"})
        server.client.get("/tools?key=a-stray-secret", headers=bearer("a-stray-secret"))
        server.client.post("/connectors/x/auth", json={"token": "a-stray-secret"})
        log = server.client.get("/log").text
        server.process.send_signal(signal.SIGINT)
        output = "".join(server.process.communicate(timeout=PATIENCE))
    assert server.process.returncode == 0 and "[redacted]" in log
    assert not [secret for secret in (key, TOKEN, "a-stray-secret") if secret in output + log]


@posix_only
async def test_a_shutdown_answers_the_writes_on_their_way_and_ends_the_streams(
    nikhub, desk, upstream
):
    release, milk = threading.Event(), {"id": 1, "title": "Milk"}
    held = [
        upstream.patch(f"/cards/{id}").answers({"id": id, "title": "New"}, until=release)
        for id in (1, 2, 3)
    ]
    for id in (2, 3):  # Edits of one card would take turns.
        upstream.get(f"/cards/{id}").answers({"id": id, "title": "Bread"})
    with serving(nikhub) as server:
        async with (
            httpx.AsyncClient(
                base_url=server.url, headers=bearer(server.key), timeout=None
            ) as http,
            http.stream("GET", "/log/stream?tool=none") as stream,
            on_http(server, LEGACY) as legacy,
            on_http(server, MODERN) as modern,
            modern.listen(tools_list_changed=True) as changes,
        ):
            for client in (legacy, modern):
                await client.list_tools()
            writes = asyncio.gather(
                http.post("/tools/d_desk_set_title", json=milk),
                legacy.call_tool("d_desk_set_title", {"id": 2, "title": "Tea"}),
                modern.call_tool("d_desk_set_title", {"id": 3, "title": "Coffee"}),
            )
            await eventually(lambda: all(route.requests for route in held))
            server.process.terminate()
            assert await stream.aread() == b""
            assert [change async for change in changes] == []
            release.set()
            plain, *by_mcp = await writes
            assert plain.json()["success"] and not any(result.is_error for result in by_mcp)
        assert server.process.communicate(timeout=PATIENCE) == ("", "")
    assert server.process.returncode == 0
