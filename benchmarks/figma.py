"""Figma: tokens beside Framelink's, the cost of an uncached read, and a 50 MB file.

    python -m benchmarks.figma [FILE.json]

FILE.json is a saved answer of GET /v1/files/KEY, to measure besides the recordings in ../shared.
"""

import asyncio
import json
import re
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from hub.core import Hub
from hub.testing import Upstream
from hub_figma.copies import plain
from tests.plugins.figma import framelink
from tests.support.recordings import recording, recordings
from tests.support.tokens import counts

LARGE = 50_000_000
EVERY_LEVEL = 100


@asynccontextmanager
async def opened(url):
    config = {"connectors": {"figma": {"type": "figma", "token": "figd_made_up", "baseUrl": url}}}
    with tempfile.TemporaryDirectory() as home:
        async with Hub.open(config=config, environ={"HOME": home}) as hub:

            async def call(name, **args):
                result = await hub.call(f"figma_figma_{name}", args)
                assert result.success, result.error
                return result

            yield call


def cut(answer, request):
    """An answer as Figma gives it for the depth that was asked."""
    depth = int(request.query.get("depth", EVERY_LEVEL))
    if "nodes" in answer:
        return answer | {"nodes": {id: cut(part, request) for id, part in answer["nodes"].items()}}
    return answer | {"document": plain(answer["document"], depth)}


async def tokens(answers):
    print(f"{'tokens, ours / Framelink':36}{'every level':>22}{'depth 3':>22}{'depth 1':>22}")
    for name, answer in answers.items():
        node, row = next(iter(answer.get("nodes", ())), None), f"{name:36}"
        tool, args = ("get_nodes", {"ids": [node]}) if node else ("get_file", {})
        for depth in (EVERY_LEVEL, 3, 1):
            with Upstream() as upstream:
                upstream.get("/v1/files/KEY" + "/nodes" * bool(node)).handles(partial(cut, answer))
                async with opened(upstream.url) as call:
                    ours = (await call(tool, fileKey="KEY", depth=depth, **args)).text
                theirs = framelink.describe(upstream.url, node=node, depth=depth)
            ours, theirs = counts(ours, theirs)
            row += f"{f'{ours} / {theirs} = {ours / theirs:.2f}':>22}"
        print(row)


async def uncached(url):
    async with opened(url) as call:
        for label, args in (("outline", {}), ("every level", {"depth": EVERY_LEVEL})):
            costs = []
            for n in range(200):
                start = time.process_time()
                await call("get_file", fileKey=f"K{len(args)}x{n}", **args)
                costs.append(time.process_time() - start)
            print(f"uncached, {label}: {statistics.median(costs) * 1000:.1f} ms of CPU (median)")


def peak_megabytes():
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1000


async def large(url):
    async with opened(url) as call:
        await call("get_me")
        idle = peak_megabytes()
        for label, name, args in (
            ("first outline", "get_file", {}),
            ("outline again", "get_file", {}),
            ("one frame", "get_nodes", {"ids": ["2001:4197.0"]}),
            ("search", "find_nodes", {"query": "no such layer"}),
            ("every level", "get_file", {"depth": EVERY_LEVEL}),
        ):
            start, waits = time.perf_counter(), []
            reading = asyncio.ensure_future(call(name, fileKey="BIG", **args))
            while not reading.done():
                asked = time.perf_counter()
                await call("get_me")
                waits.append((time.perf_counter() - asked) * 1000)
                await asyncio.wait([reading], timeout=0.02)
            await reading
            print(
                f"50 MB, {label}: {time.perf_counter() - start:.2f} s, peak memory"
                f" +{peak_megabytes() - idle:.0f} MB; other calls meanwhile took"
                f" {statistics.median(waits):.0f} ms (median), {max(waits):.0f} ms at most"
            )


def large_file():
    """The largest recording's pages, repeated under new ids."""
    answer = recording("figma/file_large_radix_icons").body
    pages = json.dumps(answer["document"]["children"], separators=(",", ":"))[1:-1]
    copies = (re.sub(r'("id":"[^"]+)', rf"\1.{n}", pages) for n in range(LARGE // len(pages) + 1))
    answer["document"]["children"] = ["PAGES"]
    return json.dumps(answer).replace('"PAGES"', ",".join(copies)).encode()


def run(measure, url):
    asyncio.run(measure(url))


def apart(measure, body):
    """Measure in a fresh process, so that the server's CPU and memory are not counted."""
    with Upstream() as upstream, ProcessPoolExecutor(1, get_context("spawn")) as process:
        upstream.get("/v1/me").answers({"handle": "ada"})
        upstream.get("/v1/files/{key}").answers(text=body)
        version = recording("figma/file_large_radix_icons").body["version"]
        upstream.get("/v1/files/BIG/meta").answers({"file": {"version": version}})
        process.submit(run, measure, upstream.url).result()


if __name__ == "__main__":
    given = {Path(name).name: json.loads(Path(name).read_bytes()) for name in sys.argv[1:]}
    asyncio.run(tokens({r.name: r.body for r in recordings("figma/*")} | given))
    for answer in given.values():
        apart(uncached, json.dumps(answer, separators=(",", ":")).encode())
    apart(large, large_file())
