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
from multiprocessing import get_context
from pathlib import Path

from hub.core import Hub
from hub.testing import Upstream
from tests.plugins.figma import framelink
from tests.support.recordings import recording, recordings
from tests.support.tokens import counts

LARGE = 50_000_000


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


async def tokens(answers):
    print(f"{'tokens':36}{'ours':>8}{'Framelink':>11}{'ratio':>7}")
    for name, answer in answers.items():
        with Upstream() as upstream:
            upstream.get("/v1/files/KEY/nodes" if "nodes" in answer else "/v1/files/KEY").answers(
                answer
            )
            node = next(iter(answer.get("nodes", ())), None)
            async with opened(upstream.url) as call:
                if node:
                    result = await call("get_nodes", fileKey="KEY", ids=[node])
                else:
                    result = await call("get_file", fileKey="KEY", depth=100)
            ours, theirs = counts(result.text, framelink.describe(upstream.url, node=node))
        print(f"{name:36}{ours:8}{theirs:11}{ours / theirs:7.2f}")


async def uncached(url):
    async with opened(url) as call:
        for label, args in (("outline", {}), ("every level", {"depth": 100})):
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
            ("every level", "get_file", {"depth": 100}),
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
