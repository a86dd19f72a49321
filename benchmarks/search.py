"""How often search finds the right tool, and how long it takes.

    python -m benchmarks.search [--misses tuned|held-out]

search_requests/ holds model-labelled requests: a line has a request, a tab, and the operations
that would each serve it. Ranking was tuned on tuned.tsv. held-out.tsv was written afterwards and
must never be tuned to: once a miss of it has guided a change, move it to tuned.tsv and write anew.
"""

import argparse
import asyncio
import statistics
import time
from pathlib import Path

from hub import Hub

TYPES = ("github", "slack", "figma", "linear")
SETS = Path(__file__).with_name("search_requests")
MANY_TOOLS = 2_000


def requests(name):
    lines = (SETS / f"{name}.tsv").read_text("utf-8").splitlines()
    return [(text, right.split()) for text, right in (line.split("\t") for line in lines)]


def config(copies):
    names = {f"{type}{copy or ''}": type for copy in range(copies) for type in TYPES}
    return {"connectors": {name: {"type": type} for name, type in names.items()}}


def operation(tool):
    return tool["name"].partition("_")[2]


async def quality(hub, name, show_misses):
    known = {operation(tool) for tool in await hub.tools(all=True)}
    ranks = []
    for text, right in requests(name):
        if unknown := set(right) - known:
            raise SystemExit(f"{name}.tsv names operations that do not exist: {unknown}")
        found = [operation(tool) for tool in await hub.search(text, limit=5)]
        ranks.append(next((rank for rank, op in enumerate(found, 1) if op in right), None))
        if show_misses and ranks[-1] is None:
            print(f"  {text!r} wants {right[0]}, got {' '.join(found)}")
    hits = len(ranks) - ranks.count(None)
    print(
        f"{name}: {hits} of {len(ranks)} in the top five ({hits / len(ranks):.1%}), "
        f"{ranks.count(1) / len(ranks):.1%} first"
    )


async def speed(hub):
    count = len(await hub.tools(all=True))
    times = []
    for text, _ in [("first", ()), *requests("tuned")]:
        begun = time.process_time()
        await hub.search(text)
        times.append((time.process_time() - begun) * 1000)
    first, *rest = times
    print(
        f"{count} tools, CPU ms: first search, which builds the index, {first:.1f}; "
        f"then median {statistics.median(rest):.2f}, slowest {max(rest):.2f}"
    )


async def main(misses):
    async with Hub.open(config=config(1)) as hub:
        await speed(hub)
        each = sum(not tool["name"].startswith("hub_") for tool in await hub.tools(all=True))
        for file in sorted(SETS.glob("*.tsv"), reverse=True):
            await quality(hub, file.stem, file.stem == misses)
    async with Hub.open(config=config(-(-MANY_TOOLS // each))) as hub:
        await speed(hub)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--misses", choices=["tuned", "held-out"])
    asyncio.run(main(parser.parse_args().misses))
