"""Linear: tokens of the core tools and of results, each call's complexity, and a read's CPU time.

python -m benchmarks.linear
"""

import asyncio
import time

import httpx

from hub.core import Hub
from hub.sdk import loads
from hub_linear.sandbox.acme import seed
from hub_linear.sandbox.server import Server
from tests.plugins.linear.calls import READS, UNDOABLE
from tests.plugins.linear.complexity import complexity
from tests.plugins.linear.workspace import enlarge
from tests.support.recordings import recording
from tests.support.tokens import count, counts

CALLS = 2000
RECORDED = {
    "issues_filter_by_team": ("list_issues", {"team": "TEST"}),
    "issue_get": ("get_issue", {"id": "TEST-10"}),
    "project_by_name_or_slug": ("list_projects", {}),
    "teams": ("list_teams", {}),
}


def opened(answer):
    """A hub whose Linear is a function from a request's body to the answer's."""
    config = {"connectors": {"linear": {"type": "linear", "botToken": "lin_api_made_up"}}}
    transport = httpx.MockTransport(lambda r: httpx.Response(200, json=answer(loads(r.content))))
    return Hub.open(config=config, transport=transport)


async def tokens():
    async with opened(dict) as hub:
        core = [tool for tool in await hub.tools() if tool["name"].startswith("linear_")]
    print(f"{len(core)} core tools: {count(core)} tokens")
    for name, (operation, args) in RECORDED.items():
        body = recording(f"linear/{name}").body
        async with opened(lambda _, body=body: body) as hub:
            result = await hub.call(f"linear_linear_{operation}", args, for_agent=True)
        assert result.success, result.error
        raw, ours = counts(body, result.text)
        print(f"{name}: {ours} tokens, {ours / raw:.0%} of the recording's {raw}")


async def costs():
    server, points, dearest = Server(enlarge(seed())), [], {}

    def answer(body):
        points.append(complexity(body["query"], body["variables"]))
        return server.run(body["query"], body["variables"])

    async with opened(answer) as hub:
        for operation, args in READS + UNDOABLE:
            points.clear()
            await hub.call(f"linear_linear_{operation}", args, dry_run=True)
            dearest[operation] = max(dearest.get(operation, 0), *points, 0)
    ranked = sorted(dearest, key=dearest.get, reverse=True)
    for operation in dict.fromkeys([*ranked[:3], "get_issue", "list_issues", "create_issue"]):
        print(f"{operation}: complexity {dearest[operation]:.0f} of 10,000")


async def cpu():
    body = recording("linear/issue_get").body
    async with opened(lambda _: body) as hub:
        await hub.call("linear_linear_get_issue", {"id": "TEST-0"})
        start = time.process_time()
        for number in range(CALLS):
            result = await hub.call("linear_linear_get_issue", {"id": f"TEST-{number}"})
        spent = time.process_time() - start
    assert result.success, result.error
    print(f"get_issue, uncached and without a socket: {spent / CALLS * 1000:.2f} ms of CPU")


if __name__ == "__main__":
    for measure in (tokens, costs, cpu):
        asyncio.run(measure())
