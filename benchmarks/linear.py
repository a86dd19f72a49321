"""Linear: tokens of the core tools and of results, and each call's complexity.

python -m benchmarks.linear
"""

import asyncio

import httpx

from benchmarks.harness.bench import entry, print_listed
from hub.core import Hub
from hub.sdk import loads
from hub_linear.sandbox.acme import seed
from hub_linear.sandbox.server import Server
from tests.plugins.linear.calls import READS, UNDOABLE
from tests.plugins.linear.complexity import complexity
from tests.plugins.linear.workspace import enlarge
from tests.support.recordings import recording
from tests.support.tokens import counts

RECORDED = {
    "issues_filter_by_team": ("list_issues", {"team": "TEST"}),
    "issue_get": ("get_issue", {"id": "TEST-10"}),
    "project_by_name_or_slug": ("list_projects", {}),
    "teams": ("list_teams", {}),
}


def opened(answer):
    """A hub whose Linear is a function from a request's body to the answer's."""
    config = {"connectors": {"linear": entry("linear")}}
    transport = httpx.MockTransport(lambda r: httpx.Response(200, json=answer(loads(r.content))))
    return Hub.open(config=config, transport=transport)


async def tokens():
    async with opened(dict) as hub:
        await print_listed(hub, "linear")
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


if __name__ == "__main__":
    for measure in (tokens, costs):
        asyncio.run(measure())
