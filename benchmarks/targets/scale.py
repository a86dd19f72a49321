"""The usual size, and ten times that."""

import sqlite3
import time
from contextlib import AsyncExitStack, closing
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.harness import load, profiles
from benchmarks.harness.report import Section
from benchmarks.harness.system import NIKHUB, megabytes, ms_since, run
from hub import Hub
from hub.base import json

NOISE = 1.15
LINEAR, SAME = 10, 1
"""By how much a cost may grow."""
METHOD = """
    Medians, with the two sizes taking turns. Linear allows ten times the cost, and no slower allows
    the same cost, each with 15% for noise. Calls are uncached, over MCP on stdio. Lists are read to
    their end, from pages of 100.
"""


class Growth:
    def __init__(self, bench):
        self.rows, self.misses, self.profiles = [], {LINEAR: [], SAME: []}, {}
        self._rounds = bench.size(5, 1)

    async def compare(self, what, cost, pair, allowed=LINEAR):
        """`cost` measures one of the pair, the usual or the large. False if it grew too much."""
        rounds = [[await cost(each) for each in pair] for _ in range(self._rounds)]
        usual, large = map(median, zip(*rounds, strict=True))
        self.rows.append([what, usual, large, large / usual])
        if missed := large / usual > allowed * NOISE:
            self.misses[allowed].append(what)
        return not missed

    async def calls(self, what, clients, calls):
        cost = partial(load.p50_ms, calls=calls, many=100)
        for client in clients:
            await cost(client)
        if not await self.compare(what, cost, clients, SAME):
            self.profiles[what] = await profiles.sampled(clients[1].pid, partial(cost, clients[1]))


def command(*words):
    async def cost(environ):
        return run([NIKHUB, *words], environ).ms

    return cost


async def many_connectors(bench, growth):
    environs = [bench.environ(connectors=size) for size in (10, 100)]
    listings = [run([NIKHUB, "tools", "list", "--all", "--json"], each) for each in environs]
    tools = [len(json.loads(listing.stdout)) for listing in listings]
    growth.rows.append(["**10 and 100 connectors**: tools", *tools, tools[1] / tools[0]])

    async def start(environ):
        async with bench.start("nikhub", environ) as client:
            return client.start_ms

    async def memory(client):
        return megabytes(client.pid)

    await growth.compare("Start to `tools/list`, ms", start, environs)
    await growth.compare("`tools list --all`, ms", command("tools", "list", "--all"), environs)
    await growth.compare("`tools search`, ms", command("tools", "search", "close issue"), environs)
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(bench.start("nikhub", e)) for e in environs]
        await growth.calls("A call among them, ms", clients, load.ISSUE.by("nikhub"))
        await growth.compare("Memory, MB", memory, clients)


def fill_log(environ, rows):
    """Copies of a real entry, each with an id of its own, a second apart."""
    run([NIKHUB, "call", "github_github_get_repo", "repo=acme/site"], environ)
    [path] = Path(environ["HOME"], ".local/state").rglob("*.db")
    with closing(sqlite3.connect(path)) as database, database:
        varied = {"seq": "NULL", "id": "lower(hex(randomblob(8)))", "at": f"at - {rows} + n"}
        columns = [
            varied.get(row[1], row[1]) for row in database.execute("PRAGMA table_info(calls)")
        ]
        database.execute(
            "WITH RECURSIVE copies(n) AS"
            " (VALUES (1) UNION ALL SELECT n + 1 FROM copies WHERE n < ?)"
            f" INSERT INTO calls SELECT {', '.join(columns)} FROM calls, copies",
            [rows - 1],
        )


async def long_log(bench, growth):
    environs, sizes = [bench.environ(), bench.environ()], bench.size((10**5, 10**6), (10**4, 10**5))
    for environ, rows in zip(environs, sizes, strict=True):
        fill_log(environ, rows)
    growth.rows.append(["**The call log**: rows", *sizes, 10.0])
    await growth.compare("`log`, ms", command("log"), environs)
    await growth.compare(
        "`log --tool`, no match, ms", command("log", "--tool", "*slack*"), environs
    )
    issue = {"owner": "acme", "repo": "site", "number": 1}
    writes = (("github_github_add_comment", issue | {"body": f"Note {n}"}) for n in count())
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(bench.start("nikhub", e)) for e in environs]
        await growth.calls("A read beside it, ms", clients, load.ISSUE.by("nikhub"))
        await growth.calls("A write beside it, ms", clients, writes)


async def long_lists(bench, growth):
    sizes, environ, tool = (1000, 10_000), bench.environ(), "github_github_list_issues"
    growth.rows.append(["**A list of GitHub issues**: items", *sizes, 10.0])

    def arguments(size):
        return {"owner": "acme", "repo": f"size{size}", "limit": 100}

    async def timed(read, size):
        begun = time.perf_counter()
        text = await read(size)
        ms = ms_since(begun)
        came = text.count('"number":')
        assert came == size, f"{came} of {size} came."
        return ms

    async with Hub.open(environ=environ, cwd=environ["HOME"]) as hub, bench.start("nikhub") as mcp:

        async def by_python(size):
            return (await hub.call(tool, arguments(size), all=True)).text

        async def by_command(size):
            args = json.dumps(arguments(size))
            return run([NIKHUB, "call", tool, "--all", "--json", "--args", args], environ).stdout

        readers = {
            "Python, `all=True`, ms": by_python,
            "`call --all`, ms": by_command,
            "MCP, by `hub_more`, ms": lambda size: mcp.call(tool, arguments(size)),
        }
        for what, read in readers.items():
            if not await growth.compare(what, partial(timed, read), sizes) and read is by_python:
                growth.profiles[what] = await profiles.traced(partial(read, sizes[1]))


async def measure(bench):
    section, growth = Section("Ten times the size"), Growth(bench)
    for part in (many_connectors, long_log, long_lists):
        await part(bench, growth)
    section.say(METHOD)
    section.table(["What", "Usual", "Ten times", "Ratio"], growth.rows)
    for allowed, target in {LINEAR: "no worse than linear", SAME: "calls no slower"}.items():
        missed = growth.misses[allowed]
        measured = f"not so for: {'; '.join(missed)}" if missed else "so in every row"
        section.judge(f"Ten times the size: {target}", measured, not missed)
    for what, lines in growth.profiles.items():
        section.why(f"{what}: the profile at ten times the size", lines)
    return section
