"""Measures the Slack connector: tokens, and the cost of names in a very large workspace.

Run from the project's root: python -m benchmarks.slack
"""

import asyncio
import tempfile
import time
import tracemalloc
from pathlib import Path

from benchmarks.harness.bench import entry, print_listed
from benchmarks.harness.system import NIKHUB, run
from hub import Hub
from hub.base import json
from hub.testing import Upstream
from tests.plugins.slack import workspace
from tests.support import tokens
from tests.support.recordings import recording, recordings

CHANNELS, PEOPLE = 40_000, 100_000


def config(upstream):
    return {"connectors": {"slack": entry("slack", upstream.url) | {"userToken": "xoxp-made-up"}}}


async def count_tokens(upstream):
    recording("slack/users_info_person").serve(upstream)
    history = {"channel": "C0123456789"}
    groups = [
        ("message_*", "get_history", history),
        ("history_*", "get_history", history),
        ("conversations_info_*", "get_channel_info", history),
        ("conversations_list_*", "list_channels", {"limit": 200}),
        ("users_list_*", "find_users", {}),
    ]
    async with Hub.open(config=config(upstream) | {"hub": {"maxTokens": 100_000}}) as hub:
        await print_listed(hub, "slack")
        for pattern, operation, args in groups:
            raw, ours = [], []
            for recorded in recordings(f"slack/{pattern}"):
                recorded.body.pop("response_metadata", None)
                recorded.serve(upstream)
                raw.append(recorded.body)
                ours.append((await hub.call(f"slack_slack_{operation}", args, for_agent=True)).text)
            before, after = sum(tokens.counts(*raw)), sum(tokens.counts(*ours))
            print(f"{pattern:22} {before:6} -> {after:5} tokens ({after / before:.0%})")


async def large_workspace(upstream, home):
    workspace.serve(upstream, channels=CHANNELS, people=PEOPLE)
    environ = {"HOME": str(home), "NIKCLI_CONFIG_CONTENT": json.dumps(config(upstream))}
    calls = [
        ("get_history", {"channel": f"#project-{CHANNELS - 1}"}),
        ("get_user", {"user": f"Nick {PEOPLE - 1}"}),
        ("find_users", {"query": "person 9999"}),
    ]
    async with Hub.open(environ=environ, cwd=home) as hub:
        for label in ("first call", "second call"):
            for operation, args in calls:
                began = time.perf_counter()
                result = await hub.call(f"slack_slack_{operation}", args)
                assert result.success, result.error
                took = (time.perf_counter() - began) * 1000
                print(
                    f"{operation:12} {label:12} {took:7.1f} ms, {result.meta['requests']} requests"
                )
        fresh_processes(upstream, environ, [("get_history", {"channel": "C1"}), *calls])
        await hub.invalidate("slack")
        tracemalloc.start()
        await hub.call("slack_slack_get_history", calls[0][1])
        print(
            f"reading {CHANNELS:,} channels: {tracemalloc.get_traced_memory()[1] >> 20} MB at most"
        )


def fresh_processes(upstream, environ, calls):
    for operation, args in calls:
        seen = len(upstream.requests)
        ran = run([NIKHUB, "call", f"slack_slack_{operation}", "--args", json.dumps(args)], environ)
        requests = len(upstream.requests) - seen
        print(f"new process, {operation} {args}: {ran.cpu_ms:.0f} ms CPU, {requests} requests")


async def main():
    with Upstream() as upstream:
        await count_tokens(upstream)
    with Upstream() as upstream, tempfile.TemporaryDirectory() as home:
        await large_workspace(upstream, Path(home))


if __name__ == "__main__":
    asyncio.run(main())
