"""Signed deliveries at a steady rate, with duplicates, while the server is killed at random.

    python benchmarks/webhooks.py [--deliveries 10000] [--rate 100] [--kills 20]

A fifth of the deliveries are repeats, and one that gets no acknowledgement is sent again. Each
event's trigger comments on GitHub and posts in Slack, on a local stand-in that never dedupes. The
exit status is 1 if an acknowledged event is lost or a write is doubled.
"""

import argparse
import asyncio
import hmac
import multiprocessing
import os
import random
import socket
import statistics
import sys
import sysconfig
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx
from pyreqwest.client import ClientBuilder
from pyreqwest.exceptions import PyreqwestError

from hub import Hub
from hub.base import json
from hub.testing import Upstream

SECRET = "secret-for-the-benchmark"
REPEATS = 0.2
SETTLING_SECONDS = 900


def stand_in(pipe):
    """GitHub and Slack, in a process of their own so as not to delay the sender."""
    comments, messages = {}, []

    def comment(request):
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        made = {"id": len(comments), "user": {"login": "bot"}, "created_at": now} | request.json
        comments.setdefault(request.path, []).append(made)
        return made

    def post(request):
        messages.append(made := {"ts": f"{time.time():.6f}", "user": "U1"} | request.form)
        return {"ok": True, "channel": made["channel"], "ts": made["ts"], "message": made}

    def history(request):
        since = float(request.form["oldest"])
        return {"ok": True, "messages": [m for m in messages if float(m["ts"]) >= since]}

    def written(request):
        bodies = [each["body"] for some in comments.values() for each in some]
        return bodies + [message["text"] for message in messages]

    with Upstream() as upstream:
        issue = "/repos/acme/site/issues/{number}/comments"
        upstream.get("/user").answers({"login": "bot"})
        upstream.post(issue).handles(comment)
        upstream.get(issue).handles(lambda request: comments.get(request.path, []))
        upstream.post("/auth.test").answers({"ok": True, "user_id": "U1", "bot_id": "B1"})
        upstream.post("/conversations.info").answers({"ok": True, "channel": {"id": "C0BUILDS01"}})
        upstream.post("/chat.postMessage").handles(post)
        upstream.post("/conversations.history").handles(history)
        upstream.get("/written").handles(written)
        pipe.send(upstream.url)
        pipe.recv()


def configuration(url):
    comment = {"owner": "acme", "repo": "site", "number": "${inputs.n}", "body": "c${inputs.n}"}
    message = {"channel": "C0BUILDS01", "text": "m${inputs.n}"}
    steps = [
        {"tool": "github_github_add_comment", "args": comment},
        {"tool": "slack_slack_send_message", "args": message},
    ]
    inputs = {"n": "${payload.workflow_run.id}"}
    return {
        "connectors": {
            "github": {"type": "github", "baseUrl": url, "token": "x", "webhookSecret": SECRET},
            "slack": {"type": "slack", "baseUrl": url, "botToken": "xoxb-made-up"},
        },
        "hub": {
            "triggers": {"run": {"on": "workflow_run.*", "workflow": "tell", "inputs": inputs}},
            "workflows": {"tell": {"steps": steps}},
        },
    }


class Server:
    def __init__(self, home):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.home, self.up = home, asyncio.Event()

    async def start(self):
        program = Path(sysconfig.get_path("scripts"), "nikhub")
        ambient = {k: v for k, v in os.environ.items() if k in ("PATH", "SYSTEMROOT")}
        self.process = await asyncio.create_subprocess_exec(
            *(program, "--config", "config.json", "serve", "--port", str(self.port)),
            cwd=self.home,
            env=ambient | {"HOME": str(self.home), "NIKHUB_STATE_DIR": str(self.home / "state")},
            stdout=asyncio.subprocess.PIPE,
        )
        assert await self.process.stdout.readline(), "The server did not start."
        self.up.set()

    async def kill(self):
        self.up.clear()
        self.process.kill()
        await self.process.wait()


async def deliver(client, server, number):
    """The seconds that the acknowledged attempt took."""
    body = json.encode(
        {"action": "completed", "workflow_run": {"id": number}, "more": "x" * 10_000}
    )
    headers = {
        "X-GitHub-Event": "workflow_run",
        "X-GitHub-Delivery": str(number),
        "X-Hub-Signature-256": f"sha256={hmac.digest(SECRET.encode(), body, 'sha256').hex()}",
    }
    while True:
        await server.up.wait()
        request = client.post(f"http://127.0.0.1:{server.port}/chatbot/github/github")
        begun = time.perf_counter()
        try:
            if (await request.headers(headers).body_bytes(body).build().send()).status == 200:
                return time.perf_counter() - begun
        except PyreqwestError:
            pass
        await asyncio.sleep(0.05)


async def send_all(server, options):
    chance, sent, newest = random.Random(options.seed), [], 0
    kills = set(chance.sample(range(options.deliveries), options.kills))
    async with ClientBuilder().no_proxy().build() as client:
        due = time.perf_counter()
        for turn in range(options.deliveries):
            is_repeat = newest and chance.random() < REPEATS
            newest += not is_repeat
            number = max(1, newest - chance.randrange(50)) if is_repeat else newest
            sent.append(asyncio.create_task(deliver(client, server, number)))
            if turn in kills:
                await asyncio.sleep(chance.random() / options.rate)
                await server.kill()
                await server.start()
                due = time.perf_counter()
            due += 1 / options.rate
            await asyncio.sleep(due - time.perf_counter())
        return newest, await asyncio.gather(*sent)


def is_unconfirmed(event):
    return any(job["error"] and job["error"]["type"] == "outcome_unknown" for job in event["jobs"])


async def settled_events(home):
    deadline = time.monotonic() + SETTLING_SECONDS
    async with Hub.open({}, state_dir=home / "state", environ={"HOME": str(home)}) as hub:
        while time.monotonic() < deadline:
            if all(map(is_unconfirmed, await hub.inbox.events(limit=500, state="pending"))):
                break
            await asyncio.sleep(2)
        return await hub.inbox.events(limit=1_000_000)


async def measure(options, home, url):
    (home / "config.json").write_bytes(json.encode(configuration(url)))
    server = Server(home)
    await server.start()
    try:
        distinct, seconds = await send_all(server, options)
        sent_at = time.monotonic()
        events = await settled_events(home)
    finally:
        await server.kill()
    async with httpx.AsyncClient(trust_env=False) as client:
        written = Counter((await client.get(f"{url}/written")).json())
    by_number = {event["payload"]["workflow_run"]["id"]: event for event in events}
    unconfirmed = {number for number, event in by_number.items() if is_unconfirmed(event)}
    whole = {n for n in by_number if written[f"c{n}"] and written[f"m{n}"]}
    lost = set(range(1, distinct + 1)) - whole - unconfirmed
    doubled = sum(count > 1 for count in written.values())
    percentiles = statistics.quantiles(seconds, n=100)
    print(f"{len(seconds)} deliveries at {options.rate:g}/s, {options.kills} kills")
    print(f"events: {distinct} sent, {len(events)} stored, {len(lost)} lost")
    print(f"writes: {written.total()} made, {doubled} doubled")
    print(f"jobs held as outcome_unknown, killed just before a write left: {len(unconfirmed)}")
    print(
        f"acknowledged in: p50 {percentiles[49] * 1e3:.1f} ms, p99 {percentiles[98] * 1e3:.1f} ms"
    )
    print(f"the last job ended {time.monotonic() - sent_at:.0f} s after the last delivery")
    return bool(lost or doubled or len(events) != distinct)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name, default in {"deliveries": 10_000, "rate": 100, "kills": 20, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=stand_in, args=(theirs,), daemon=True).start()
    with tempfile.TemporaryDirectory() as home:
        return asyncio.run(measure(options, Path(home), ours.recv()))


if __name__ == "__main__":
    sys.exit(main())
