"""The reads that are timed, as each server spells them, and the ways to time them."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, islice
from statistics import median

from benchmarks.harness.system import cpu_ms, ms_since
from benchmarks.services.figma import EVERY_LEVEL, GOV_UK
from benchmarks.services.linear import ISSUES

IN_FLIGHT = 32
_numbers = count(1)


@dataclass(frozen=True)
class Read:
    title: str
    calls: int
    """How many to time: fewer of the slow ones."""
    spellings: dict[str, Callable]
    """By server: from a number to a tool and its arguments."""

    def by(self, server):
        """Calls without end. No two in flight are alike, so that each reaches the upstream."""
        return (self.spellings[server](n) for n in _numbers)


def _python_peers(path):
    return dict.fromkeys(("fastmcp", "mcp SDK"), lambda n: ("get", {"path": path.format(n)}))


def _design(title, calls, prefix):
    whole = {"depth": EVERY_LEVEL}
    spellings = {
        "nikhub": lambda n: ("figma_figma_get_file", {"fileKey": f"{prefix}{n}"} | whole),
        "figma-developer-mcp": lambda n: ("get_figma_data", {"fileKey": f"{prefix}{n}"}),
    }
    return Read(title, calls, spellings)


_SITE = {"owner": "acme", "repo": "site"}
ISSUE = Read(
    "One GitHub issue",
    400,
    {
        "nikhub": lambda n: ("github_github_get_issue", _SITE | {"number": n + 1}),
        "server-github": lambda n: ("get_issue", _SITE | {"issue_number": n + 1}),
        **_python_peers("/repos/acme/site/issues/{}"),
    },
)
LIST = Read(
    "30 GitHub issues",
    200,
    {
        "nikhub": lambda n: ("github_github_list_issues", _SITE | {"repo": f"r{n}"}),
        "server-github": lambda n: ("list_issues", _SITE | {"repo": f"r{n}"}),
    },
)
HISTORY = Read(
    "30 Slack messages",
    300,
    {
        "nikhub": lambda n: ("slack_slack_get_history", {"channel": f"C{n:010}", "limit": 30}),
        "server-slack": lambda n: (
            "slack_get_channel_history",
            {"channel_id": f"C{n:010}", "limit": 30},
        ),
    },
)
DESIGN = _design("The Figma file", 100, "Given")
FRAMES = _design("The GOV.UK frames", 40, GOV_UK)
TICKET = Read(
    "One Linear issue",
    2 * ISSUES,
    {
        "nikhub": lambda n: ("linear_linear_get_issue", {"id": f"ENG-{n % ISSUES + 1}"}),
        "mcp-linear": lambda n: ("linear_getIssueById", {"id": f"ENG-{n % ISSUES + 1}"}),
    },
)
READS = (ISSUE, LIST, HISTORY, DESIGN, TICKET)


async def p50_ms(client, calls, many):
    """The median of so many calls, one after another."""
    times = []
    for call in islice(calls, many):
        begun = time.perf_counter()
        await client.call(*call)
        times.append(ms_since(begun))
    return median(times)


async def per_second(client, calls, many):
    batch, begun = islice(calls, many), time.perf_counter()

    async def work():
        for call in batch:
            await client.call(*call)

    await asyncio.gather(*(work() for _ in range(IN_FLIGHT)))
    return many / (time.perf_counter() - begun)


async def compare(bench, read, clients, spelling=None):
    """Each client's figures for a read, in rounds in which they take turns after a warm-up."""
    many = bench.size(read.calls, IN_FLIGHT)
    calls = {name: read.by(spelling or name) for name in clients}
    for name, client in clients.items():
        await per_second(client, calls[name], bench.size(3 * read.calls, ISSUES))
    samples = {name: [] for name in clients}
    for _ in range(bench.size(3, 1)):
        for name, client in clients.items():
            bench.reset()
            cpu = cpu_ms(client.pid)
            sample = {"p50": await p50_ms(client, calls[name], many)}
            sample["cpu"] = (cpu_ms(client.pid) - cpu) / many
            sample["rate"] = await per_second(client, calls[name], many)
            sample["requests"] = bench.reset()["count"] / (2 * many)
            assert sample["requests"] > 0.98, f"{name} answered {read.title} from a cache."
            samples[name].append(sample)
    return samples
