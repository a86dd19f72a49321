"""A client for each interface. All have `pid` and `await call(tool, args)`, which gives text.

They are bare on purpose: a client's own time is added to every server's, and blurs the ratios.
"""

import asyncio
import itertools
import os
import re
import tempfile
import time
from contextlib import asynccontextmanager, suppress

from pyreqwest.client import ClientBuilder

from benchmarks.harness.system import NIKHUB, cpu_ms, ms_since
from hub import Hub
from hub.base import json

KEY = "a-key-for-the-benchmark"
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}
_CURSOR = re.compile(r"hub_more\W+cursor\W+([\w-]+)")


class Mcp:
    """MCP over an `exchange`: a function from a message to its reply."""

    def __init__(self, pid, exchange):
        self.pid, self._exchange, self._ids = pid, exchange, itertools.count(1)

    async def greet(self):
        self.instructions = (await self._ask("initialize", _HELLO)).get("instructions", "")
        await self._exchange({"jsonrpc": "2.0", "method": "notifications/initialized"})
        page = await self._ask("tools/list", {})
        self.tools = page["tools"]
        while cursor := page.get("nextCursor"):
            page = await self._ask("tools/list", {"cursor": cursor})
            self.tools += page["tools"]

    async def parts(self, tool, args):
        """The text of a call, and of each further call that it takes to read the result out."""
        texts = []
        while True:
            result = await self._ask("tools/call", {"name": tool, "arguments": args})
            texts.append("\n".join(block.get("text", "") for block in result["content"]))
            assert not result.get("isError"), f"{tool}: {texts[-1][:1000]}"
            if not (more := _CURSOR.search(texts[-1][-400:])):
                return texts
            tool, args = "hub_more", {"cursor": more[1]}

    async def call(self, tool, args):
        return "\n".join(await self.parts(tool, args))

    async def _ask(self, method, params):
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        reply = await self._exchange(message)
        assert "result" in reply, f"{method} {params.get('name', '')}: {str(reply)[:1000]}"
        return reply["result"]


@asynccontextmanager
async def _started(command, environ):
    """A process, and a function that gives what it has written to stderr."""
    with tempfile.TemporaryFile() as log:
        pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE, "stderr": log}
        process = await asyncio.create_subprocess_exec(
            *command, env=environ, cwd=environ["HOME"], limit=2**27, **pipes
        )
        try:
            yield process, lambda: os.pread(log.fileno(), 2**22, 0).decode(errors="replace")
        finally:
            with suppress(ProcessLookupError):
                process.terminate()
            await process.wait()


@asynccontextmanager
async def stdio(command, environ):
    """Also has `start_ms` and `start_cpu_ms`, from launch to the tool list, and `stderr()`."""
    begun, waiting = time.perf_counter(), {}
    async with _started(command, environ) as (process, stderr):

        async def read():
            async for line in process.stdout:
                if "method" not in (reply := json.loads(line)):
                    waiting.pop(reply["id"]).set_result(reply)
            for reply in waiting.values():
                reply.set_exception(RuntimeError(f"{command} ended: {stderr()[-2000:]}"))

        async def exchange(message):
            process.stdin.write(json.encode(message) + b"\n")
            if "id" not in message:
                return None
            reply = waiting[message["id"]] = asyncio.get_running_loop().create_future()
            return await reply

        reading, client = asyncio.create_task(read()), Mcp(process.pid, exchange)
        try:
            await client.greet()
            client.start_ms, client.start_cpu_ms = ms_since(begun), cpu_ms(process.pid)
            client.stderr = stderr
            yield client
        finally:
            reading.cancel()


@asynccontextmanager
async def _served(environ):
    """The pid of a `nikhub serve`, and a function that posts to it."""
    command, builder = [NIKHUB, "serve", "--port", "0"], ClientBuilder().no_proxy()
    async with (
        _started(command, environ | {"NIKHUB_API_KEY": KEY}) as (process, stderr),
        builder.error_for_status(True).build() as pool,
    ):
        url = re.search(r"http://[\d.:]+", (await process.stdout.readline()).decode())
        assert url, stderr()
        headers = {"authorization": f"Bearer {KEY}", "content-type": "application/json"}
        headers["accept"] = "application/json, text/event-stream"

        async def post(path, value):
            request = pool.post(url[0] + path).headers(headers).body_bytes(json.encode(value))
            response = await request.build().send()
            if session := response.get_header("mcp-session-id"):
                headers["mcp-session-id"] = session
            return await response.text()

        yield process.pid, post


@asynccontextmanager
async def mcp_over_http(environ):
    async with _served(environ) as (pid, post):

        async def exchange(message):
            text = await post("/mcp", message)
            events = re.findall(r"^data: (.+)", text, re.MULTILINE)
            return json.loads(events[-1] if events else text) if text else None

        client = Mcp(pid, exchange)
        await client.greet()
        yield client


class Plain:
    def __init__(self, pid, call):
        self.pid, self.call = pid, call


@asynccontextmanager
async def http(environ):
    async with _served(environ) as (pid, post):
        yield Plain(pid, lambda tool, args: post(f"/tools/{tool}", args))


@asynccontextmanager
async def python(environ):
    async with Hub.open(environ=environ, cwd=environ["HOME"]) as hub:

        async def call(tool, args):
            result = await hub.call(tool, args)
            assert result.success, result.error
            return result.text

        yield Plain(os.getpid(), call)
