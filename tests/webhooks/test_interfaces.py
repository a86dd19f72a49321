"""The routes and the command, through real sockets and processes."""

import asyncio
import re
import shutil
import subprocess

import httpx
import pytest

from hub.base import json
from tests.server.harness import AGENT, hosted, serving
from tests.webhooks.senders import github, slack
from tests.webhooks.test_triggers import MANUAL


async def deliver(server, sender, payload, **options):
    headers, body = sender.sign(payload, **options)
    path = f"/chatbot/{sender.platform}/{sender.platform}"
    request = httpx.Request("POST", server.url + path, headers=headers, content=body)
    return await server.client.send(request)  # Without the client's key.


async def take(stream, count):
    """The ids and texts of a stream's next events."""
    ids, events = [], []
    async for line in stream.aiter_lines():
        field, _, value = line.partition(": ")
        ids += [value] if field == "id" else []
        events += [json.loads(value)["text"]] if field == "data" else []
        if len(events) == len(ids) == count:
            break
    return ids, events


async def test_the_stream_gives_new_events_and_resumes(sandbox):
    async with hosted(await sandbox()) as server:
        async with server.client.stream("GET", "/events") as stream:
            for id in (1, 2, 3):
                assert (await deliver(server, slack, slack.message(f"m{id}", id))).text == "OK"
            await deliver(server, github, github.comment("c"))
            ids, texts = await take(stream, 4)
        assert texts == ["m1", "m2", "m3", "c"]
        resuming = {"headers": {"Last-Event-ID": ids[0]}, "params": {"connector": "slack"}}
        async with server.client.stream("GET", "/events", **resuming) as stream:
            await deliver(server, slack, slack.message("m4", 4))
            assert (await take(stream, 3))[1] == ["m2", "m3", "m4"]


async def test_only_deliveries_are_open(sandbox):
    async with hosted(await sandbox()) as server:
        await deliver(server, github, github.comment("c"))
        [event] = (await server.client.get("/inbox?name=issue_*")).json()
        replay = f"/inbox/{event['id']}/replay"
        assert (await server.client.post(replay)).json()["id"] == event["id"]
        for method, path in [("GET", "/inbox"), ("GET", "/events"), ("POST", replay)]:
            assert (await server.client.request(method, path, headers=AGENT)).status_code == 403
        assert (await deliver(server, slack, bytes((2 << 20) + 1))).status_code == 413


async def test_a_burst_of_duplicates_is_stored_once(hub_of, tmp_path):
    hubs = [await hub_of(github, state_dir=tmp_path) for _ in "12"]
    sending = (github.send(hubs[n % 2], github.comment("c", id=n % 25)) for n in range(200))
    assert {answer.status for answer in await asyncio.gather(*sending)} == {200}
    await asyncio.gather(*(hub.inbox.drain() for hub in hubs))
    assert len({event["seq"] for event in await hubs[0].inbox.events(state="done")}) == 25


@pytest.mark.skipif(
    not all(map(shutil.which, ("sh", "curl", "openssl"))), reason="The example needs a shell."
)
def test_the_documented_example_works_as_written(nikhub):
    config, delivery = re.findall(r"```\w+\n(.*?)```", MANUAL, re.DOTALL)[:2]
    (nikhub.cwd / "ci.json").write_text(config)
    with serving(nikhub, before=["--sandbox", "--config", "ci.json"]) as server:
        script = delivery.replace("http://127.0.0.1:4096", server.url)
        assert subprocess.run(["sh", "-c", script], capture_output=True).stdout == b"OK"
        with server.client.stream("GET", "/log/stream?after=0&tool=slack*&outcome=ok") as calls:
            next(line for line in calls.iter_lines() if line.startswith("data:"))
    said = nikhub("--sandbox", "call", "slack_slack_get_history", "channel=#builds", "limit=1")
    assert "CI failed: Round the total. Filed as [ENG-" in said.stdout
    assert "workflow_run.completed" in nikhub("--sandbox", "events").stdout


async def test_the_command_lists_follows_and_replays(nikhub, hub_of, upstream, tmp_path):
    nikhub.environ["NIKHUB_STATE_DIR"] = str(tmp_path / "state")
    hub = await hub_of(github, state_dir=tmp_path / "state")
    args = {"owner": "acme", "repo": "site", "number": 1, "body": "Thanks."}
    nikhub.configure(
        {"github": github.entry(upstream)},
        triggers={"thank": {"on": "issue_comment.*", "workflow": "thank"}},
        workflows={"thank": {"steps": [{"tool": "github_github_add_comment", "args": args}]}},
    )
    id = (await github.send(hub, github.comment("first"))).event
    failed = nikhub("events", "replay", id)
    assert failed.status == 1 and "dead" in failed.stdout and "thank: Step" in failed.stdout
    route = upstream.post("/repos/acme/site/issues/1/comments").answers({"id": 2})
    assert nikhub("events", "replay", "--dead").status == 0 and len(route.requests) == 1
    assert [event["state"] for event in nikhub("events", "--json").json] == ["done"]
    assert nikhub("events", "show", "nothing").status == 1
    with nikhub.start("events", "-f", "--json", stdout=subprocess.PIPE) as following:
        assert json.loads(following.stdout.readline())["text"] == "first"
        await github.send(hub, github.comment("second", id=3))
        await hub.inbox.drain()
        assert json.loads(following.stdout.readline())["text"] == "second"
