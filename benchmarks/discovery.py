"""What an `openapi` or `mcp` connector adds to a start, and to a call.

python -m benchmarks.discovery
"""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path

from hub.core import Hub
from tests.support import downloads
from tests.support.command import Nikhub

ROUNDS = 9
CALLS = 500
COMMANDS = (("tools", "list"), ("tools", "search", "create", "issue"))


def cost(nikhub, command):
    """Wall and CPU milliseconds of one run."""
    before, begun = os.times(), time.perf_counter()
    done = nikhub(*command)
    wall, after = time.perf_counter() - begun, os.times()
    assert done.status == 0 and not done.stderr.count("cannot"), done.stderr
    return 1000 * wall, 1000 * (sum(after[2:4]) - sum(before[2:4]))


def starts(folder, entries):
    hubs = {name: Nikhub(folder / name, folder) for name in entries}
    for name, nikhub in hubs.items():
        base = {"figma": {"type": "figma", "token": "made-up"}}
        nikhub.configure(base | ({"api": entries[name]} if entries[name] else {}))
        wall, cpu = cost(nikhub, COMMANDS[0])
        count = len(nikhub("tools", "list", "--all", "--json").json)
        print(f"{name}: {count} tools in all; first listing {wall:.0f} ms wall, {cpu:.0f} ms CPU")
    for command in COMMANDS:
        rounds = [[cost(nikhub, command) for nikhub in hubs.values()] for _ in range(ROUNDS)]
        for place, name in list(enumerate(hubs))[1:]:
            wall, cpu = (
                statistics.median(each[place][kind] - each[0][kind] for each in rounds)
                for kind in (0, 1)
            )
            print(
                f"{name}, cached, {' '.join(command[:2])}: {wall:+.0f} ms wall, {cpu:+.0f} ms CPU"
            )


async def calls(folder, entry):
    config = {"connectors": {"e": entry | {"trustAnnotations": True}}}
    async with Hub.open(config, environ={"HOME": str(folder)}) as hub:
        (await hub.call("e_mcp_echo", {"message": "first"})).unwrap()
        begun = time.process_time()
        for n in range(CALLS):
            (await hub.call("e_mcp_echo", {"message": str(n)})).unwrap()
        print(f"A call through mcp: {(time.process_time() - begun) / CALLS * 1000:.2f} ms CPU")


def main():
    github = downloads.package("@octokit/openapi") / "generated/api.github.com.json"
    figma = downloads.package("@figma/rest-api-spec") / "openapi/openapi.yaml"
    everything = downloads.package("@modelcontextprotocol/server-everything", "2026.8.31")
    server = {"type": "mcp", "command": [str(downloads.NODE), str(everything / "dist/index.js")]}
    entries = {
        "without": None,
        "GitHub's description": {"type": "openapi", "spec": str(github)},
        "Figma's description": {"type": "openapi", "spec": str(figma)},
        "server-everything": server,
    }
    with tempfile.TemporaryDirectory() as folder:
        starts(Path(folder), entries)
        asyncio.run(calls(Path(folder), server))


if __name__ == "__main__":
    main()
