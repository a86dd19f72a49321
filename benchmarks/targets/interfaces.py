"""The same reads through each of nikhub's interfaces, and the cached call."""

import time
from contextlib import AsyncExitStack
from statistics import median

from benchmarks.harness import clients, load, profiles
from benchmarks.harness.report import Section, medians, pair
from hub import Hub

SIZES = (load.ISSUE, load.LIST, load.DESIGN)
CACHED = "github_github_get_repo", {"owner": "acme", "repo": "site"}
METHOD = """
    The reads above, timed the same way, through the other interfaces. Each cell is p50 in ms /
    calls a second at 32 in flight. The cached call is `github_get_repo` within its lifetime; the
    call log is on disk. In Python the cached figure is `await hub.call(...)` alone, and the others
    include making the result's text. Only MCP has a token budget, and so further calls for the
    Figma file.
"""


async def cached_in_python(bench):
    """The median in microseconds, and a profile."""
    environ, times = bench.environ(), []
    async with Hub.open(environ=environ, cwd=environ["HOME"]) as hub:

        async def repeat():
            for _ in range(bench.size(20_000, 1000)):
                begun = time.perf_counter()
                result = await hub.call(*CACHED)
                times.append((time.perf_counter() - begun) * 1e6)
                assert result.meta["cache"] == "hit", result.to_json()

        await hub.call(*CACHED)
        await repeat()
        return median(times), await profiles.traced(repeat)


async def measure(bench):
    section = Section("Each interface")
    microseconds, profile = await cached_in_python(bench)
    openings = {
        "Python": clients.python(bench.environ()),
        "MCP on stdio": bench.start("nikhub"),
        "MCP over HTTP": clients.mcp_over_http(bench.environ()),
        "HTTP": clients.http(bench.environ()),
    }
    async with AsyncExitStack() as stack:
        opened = {name: await stack.enter_async_context(each) for name, each in openings.items()}
        rows = {name: [name] for name in opened}
        others = {name: client for name, client in opened.items() if name != "MCP on stdio"}
        for read in SIZES:
            for name, samples in (await load.compare(bench, read, others, "nikhub")).items():
                found = medians(samples)
                rows[name].append(pair(found["p50"], found["rate"]))
        rows["MCP on stdio"] += ["above"] * len(SIZES)
        rows["Python"].append("under [Targets](#targets)")
        for name, client in list(opened.items())[1:]:
            calls, many = iter(lambda: CACHED, None), bench.size(1000, 100)
            p50 = await load.p50_ms(client, calls, many)
            rows[name].append(pair(p50, await load.per_second(client, calls, many)))
    section.say(METHOD)
    section.table(["Interface", *(read.title for read in SIZES), "Cached"], rows.values())
    measured = f"{microseconds:.0f} µs at the median"
    if not section.judge("Cached call in Python: under 100 µs", measured, microseconds < 100):
        section.why("The cached call, by cProfile", profile)
    return section
