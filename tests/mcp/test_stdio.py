"""The installed `nikhub mcp`, as clients run it."""

import asyncio
import json
import os
import threading
from contextlib import contextmanager
from subprocess import PIPE

import mcp_types as types
import pytest

from tests.mcp.clients import LEGACY, MODERN, both_eras, names, on_stdio, text
from tests.mcp.test_approvals import DELETE, Person
from tests.plugins.mcp.test_stdio import COMMAND
from tests.server.harness import PATIENCE, TOKEN
from tests.support.waiting import eventually

ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


@contextmanager
def raw(nikhub, **env):
    with nikhub.start("mcp", env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        yield process


def send(process, line):
    process.stdin.write(line)
    process.stdin.flush()


def calling(name, **arguments):
    params = {"name": name, "arguments": arguments, "_meta": ENVELOPE}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return json.dumps(request).encode() + b"\n"


@both_eras
async def test_an_agent_files_reads_and_updates_an_issue_and_posts(nikhub, emulator, era):
    nikhub.configure(
        {type_: {"type": type_, **emulator.entry(type_)} for type_ in ("github", "slack")}
    )
    async with on_stdio(nikhub, era) as client:

        async def call(name, **arguments):
            result = await client.call_tool(name, arguments)
            assert not result.is_error, text(result)
            return json.JSONDecoder().raw_decode(text(result))[0]

        repo, title = {"owner": "acme", "repo": "site"}, f"Café menu is stale ({era})"
        filed = await call("github_github_create_issue", **repo, title=title)
        issue = {**repo, "number": filed["number"]}
        assert (await call("github_github_get_issue", **issue))["title"] == title
        await call("github_github_update_issue", **issue, state="closed")
        assert (await call("github_github_get_issue", **issue))["state"] == "closed"
        await call("slack_slack_send_message", channel="#eng", text=f"Closed: {title}")
        history = await client.call_tool("slack_slack_get_history", {"channel": "#eng"})
        assert f"Closed: {title}" in text(history)


@both_eras
async def test_starting_and_listing_ask_no_service_and_approvals_are_asked(nikhub, desk, era):
    slack = {"type": "slack", "baseUrl": desk.upstream.url, "botToken": "xoxb-made-up"}
    nikhub.configure(desk.connectors() | {"slack": slack})
    person = Person()
    async with on_stdio(nikhub, era, elicitation_callback=person) as client:
        assert "slack_slack_send_message" in await names(client)
        assert (await client.list_prompts()).prompts
        assert desk.upstream.requests == []
        assert not (await client.call_tool(*DELETE)).is_error
    assert len(person.asked) == len(desk.writes) == 1


async def test_read_only_hides_and_refuses_writes(nikhub, desk):
    async with on_stdio(nikhub, LEGACY, "--read-only") as client:
        listed = set(await names(client))
        assert "d_desk_get_card" in listed and not listed & {"d_desk_set_title", "hub_write"}
        assert "permission_denied" in text(await client.call_tool(*DELETE))
    assert not desk.writes


async def test_a_broken_config_does_not_stop_the_start_or_lose_the_mode(nikhub, desk):
    nikhub.configure({}).write_text("{ broken")
    async with on_stdio(nikhub, LEGACY, "--mode", "plan") as client:
        assert "nikcli.json:1" in client.instructions
        nikhub.configure(desk.connectors())
        result = await client.call_tool("d_desk_set_title", {"id": 1, "title": "Milk"})
    assert not result.is_error and not desk.writes


def test_a_mode_cannot_loosen_the_config(nikhub, desk):
    done = nikhub("mcp", "--mode", "bypass")
    assert (done.status, done.stdout) == (2, "") and "only be stricter" in done.stderr


def test_stdout_carries_only_the_protocol_whatever_is_printed_or_sent(nikhub, desk):
    with raw(nikhub, DESK_IS_NOISY="1", NIKHUB_DEBUG="1") as process:
        send(process, b"\xef\xbb\xbf" + calling("d_desk_make_noise").replace(b"\n", b"\r\n\r\n"))
        answer = json.loads(process.stdout.readline())
        assert answer["result"]["content"][0]["text"] == '{"stdin":""}'
        send(
            process, b"\xff not json\n" + b"[" * 100_000 + b"\n" + calling("d_desk_get_card", id=1)
        )
        while "result" not in (answer := json.loads(process.stdout.readline())):
            assert answer["error"]["code"] == -32700
        stdout, stderr = process.communicate(timeout=PATIENCE)
    assert (process.returncode, stdout) == (0, b"")
    assert stderr.count(b"noise") == 3 and TOKEN.encode() not in stderr


@pytest.mark.parametrize("ending", ["end of input", "signal"])
async def test_a_write_on_its_way_outlasts_the_client(nikhub, desk, upstream, ending):
    if ending == "signal" and os.name == "nt":
        pytest.skip("Windows ends a process outright.")
    release = threading.Event()
    held = upstream.patch("/cards/1").answers({"title": "Milk"}, until=release)
    with raw(nikhub) as process:
        send(process, calling("d_desk_set_title", id=1, title="Milk"))
        await eventually(lambda: held.requests)
        process.terminate() if ending == "signal" else process.stdin.close()
        await asyncio.sleep(0.3)
        release.set()
        assert process.wait(PATIENCE) == 0
        assert process.stderr.read().startswith(b"nikhub: Too late to stop d_desk_set_title")
    assert [entry["outcome"] for entry in nikhub("log", "--json").json] == ["ok"]


def test_a_client_whose_probe_timed_out_can_still_initialize(nikhub):
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "c", "version": "1"},
    }
    requests = [("server/discover", {"_meta": ENVELOPE}), ("initialize", hello), ("tools/list", {})]
    with raw(nikhub) as process:
        for id, (method, params) in enumerate(requests):
            request = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
            send(process, json.dumps(request).encode() + b"\n")
        answers = map(json.loads, process.stdout)
        for id, field in ((1, "protocolVersion"), (2, "tools")):
            assert next(each for each in answers if each.get("id") == id)["result"][field]


def imports(nikhub, line):
    """The modules that a session loads, whose one request succeeds."""
    with raw(nikhub, PYTHONVERBOSE="1") as process:
        said = []
        reader = threading.Thread(target=said.extend, args=[process.stderr])
        reader.start()
        process.stdin.write(line)
        process.stdin.close()
        assert not json.loads(process.stdout.readline())["result"].get("isError")
        reader.join(PATIENCE)
    return {each.split(b"'")[1].decode() for each in said if each.startswith(b"import '")}


def test_the_opening_does_not_wait_for_the_sdk(nikhub, desk):
    request = {"jsonrpc": "2.0", "id": 1, "method": "server/discover"}
    loaded = imports(nikhub, json.dumps(request | {"params": {"_meta": ENVELOPE}}).encode())
    assert "hub.mcp.opening" in loaded and "mcp_types" not in loaded


def test_a_call_loads_only_the_sdks_low_level_server(nikhub, desk):
    loaded = imports(nikhub, calling("d_desk_get_card", id=1))
    assert "mcp.server.lowlevel" in loaded and not loaded & {"mcp.client", "mcp.server.mcpserver"}


@both_eras
async def test_the_sdks_client_works_in_the_same_process(nikhub, era):
    entry = {"type": "mcp", "command": COMMAND, "trustAnnotations": True}
    nikhub.configure({"m": entry | {"env": {"JOURNAL": str(nikhub.cwd / "journal")}}})
    for _ in range(2):  # The second time its tools are known, so the server's part loads first.
        async with on_stdio(nikhub, era) as client:
            assert '"to-whom":"a"' in text(await client.call_tool("m_mcp_greet", {"to_whom": "a"}))


def test_the_input_may_be_a_file_whose_last_line_has_no_end(nikhub, tmp_path):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": ENVELOPE}}
    (file := tmp_path / "input").write_text("\n" + " " * 100_000 + json.dumps(request))
    with file.open("rb") as stdin, nikhub.start("mcp", stdin=stdin, stdout=PIPE) as process:
        assert json.loads(process.stdout.read())["result"]["tools"]


@both_eras
async def test_a_cancelled_call_stops(nikhub, desk, upstream, era):
    held = upstream.get("/cards/1").answers({}, until=threading.Event())
    async with on_stdio(nikhub, era) as client:
        call = asyncio.create_task(client.call_tool("d_desk_get_card", {"id": 1}))
        await eventually(lambda: held.requests)
        call.cancel()
        await asyncio.wait([call])
        await eventually(lambda: nikhub("log", "--json").json)
        assert not (await client.call_tool("d_desk_get_card", {"id": 2})).is_error
    assert [entry["outcome"] for entry in nikhub("log", "--json").json] == ["cancelled", "ok"]


async def test_a_legacy_client_is_told_of_a_config_edit(nikhub, desk):
    told = []

    async def note(message):
        told.append(type(message))

    async with on_stdio(nikhub, LEGACY, message_handler=note) as client:
        await client.get_prompt("d_desk_get_card", {"id": "1"})  # The SDK has taken over.
        nikhub.configure({})
        await eventually(lambda: types.PromptListChangedNotification in told)
        assert "d_desk_get_card" not in await names(client)
    assert told == [types.ToolListChangedNotification, types.PromptListChangedNotification]


async def test_a_modern_client_is_told_of_a_config_edit(nikhub, desk):
    async with (
        on_stdio(nikhub, MODERN) as client,
        client.listen(tools_list_changed=True) as changes,
    ):
        assert "d_desk_get_card" in await names(client)
        nikhub.configure({})
        await asyncio.wait_for(anext(aiter(changes)), PATIENCE)
        assert "d_desk_get_card" not in await names(client)


def test_a_read_that_is_piped_in_is_answered(nikhub, desk):
    with raw(nikhub) as process:
        stdout, _ = process.communicate(calling("d_desk_get_card", id=1), timeout=PATIENCE)
    assert not json.loads(stdout)["result"].get("isError")
