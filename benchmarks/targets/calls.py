"""Uncached calls over MCP on stdio, beside each peer."""

from contextlib import AsyncExitStack
from functools import partial

from benchmarks.harness import load, profiles
from benchmarks.harness.report import Section, medians
from hub.base import json
from tests.support.tokens import count

TO_BEAT = {
    load.ISSUE.title: ("fastmcp", "mcp SDK"),
    load.LIST.title: ("server-github",),
    load.DESIGN.title: ("figma-developer-mcp",),
    load.TICKET.title: ("mcp-linear",),
}
METHOD = """
    MCP on stdio, with an upstream that answers at once. Every call asks for something new and
    reaches the upstream. Each server gets a new process and an untimed warm-up of three times the
    calls of a round. Figures are medians of three rounds of 40 to 400 calls, in which the servers
    take turns: first one call at a time, then 32 in flight. The client and the upstream share the
    cores with the server.

    The Figma file is {figma}. Both sides read a design to every level, and nikhub's time includes
    the `hub_more` calls that fetch what is over its token budget. The issue lists hold the same 30
    issues, though nikhub's rows leave the bodies out unless asked. The Python peers return GitHub's
    JSON as it is.
"""


async def measure(bench):
    section, rows, misses = Section("Uncached calls"), [], {}
    for read in (*load.READS, *([load.FRAMES] if bench.figma_file else [])):
        async with AsyncExitStack() as stack:
            clients = {n: await stack.enter_async_context(bench.start(n)) for n in read.spellings}
            found = {n: medians(s) for n, s in (await load.compare(bench, read, clients)).items()}
            for name, client in clients.items():
                tokens = count(await client.call(*read.spellings[name](0)))
                figures = [found[name][key] for key in ("p50", "rate", "cpu", "requests")]
                rows.append([read.title if name == "nikhub" else " ", name, *figures, tokens])
            if not _judge(section, read, found):
                work = partial(load.p50_ms, clients["nikhub"], read.by("nikhub"), 10)
                misses[read.title] = await profiles.sampled(clients["nikhub"].pid, work)
    section.say(METHOD.format(figma=_described(bench.figma_file)))
    heads = ["p50, ms", "Calls a second", "CPU a call, ms", "Requests a call", "Result tokens"]
    section.table(["Read", "Server", *heads], rows)
    for title, lines in misses.items():
        section.why(f"{title}: nikhub's Python time, by py-spy", lines)
    return section


def _described(file):
    if not file:
        return "the recorded GOV.UK frames"
    design = json.loads(file.read_bytes())
    return f"“{design['name']}” ({len(json.encode(design)) // 1000} kB)"


def _judge(section, read, found):
    ours, met = found["nikhub"], True
    for name in list(found)[1:]:
        quicker, more = found[name]["p50"] / ours["p50"], ours["rate"] / found[name]["rate"]
        is_target = name in TO_BEAT.get(read.title, ())
        section.bars.append([f"{read.title}: p50, {name}", 1 / quicker, 0.5 if is_target else None])
        if is_target:
            measured = f"{quicker:.2f} times as quick, {more:.2f} times the calls a second"
            met &= section.judge(f"{read.title}: twice {name}", measured, min(quicker, more) >= 2)
    return met
