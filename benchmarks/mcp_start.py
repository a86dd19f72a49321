"""How long `nikhub mcp` takes from launch to its tool list, beside a bare server of the same SDK.

    python benchmarks/mcp_start.py [ROUNDS]

The three take turns, so that a busy machine slows all alike. A first start has an empty cache
folder, and imports each plugin to learn its tools; later starts read them from the cache.
"""

import json
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

BARE = """
from mcp.server import MCPServer
server = MCPServer("bare")
@server.tool()
def echo(text: str) -> str:
    return text
server.run()
"""
CONNECTORS = {
    "github": {"type": "github", "token": "made-up"},
    "slack": {"type": "slack", "botToken": "made-up"},
    "figma": {"type": "figma", "token": "made-up"},
    "linear": {"type": "linear", "botToken": "made-up"},
}
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


def start(command, home):
    """Milliseconds until the tool list has arrived."""
    config = json.dumps({"connectors": CONNECTORS})
    environ = {"PATH": os.defpath, "HOME": home, "NIKCLI_CONFIG_CONTENT": config}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    begun = time.perf_counter()
    with subprocess.Popen(command, cwd=home, env=environ, **pipes) as process:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

        send(id=1, method="initialize", params=HELLO)
        process.stdout.readline()
        send(method="notifications/initialized")
        send(id=2, method="tools/list")
        assert json.loads(process.stdout.readline())["result"]["tools"]
        return (time.perf_counter() - begun) * 1000


def main(rounds):
    nikhub = [Path(sysconfig.get_path("scripts"), "nikhub"), "mcp"]
    commands = {"bare": [sys.executable, "-c", BARE], "first start": nikhub, "later start": nikhub}
    times = {name: [] for name in commands}
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as home:
            for name, command in commands.items():
                times[name].append(start(command, home))
    bare = statistics.median(times["bare"])
    for name, each in times.items():
        median = statistics.median(each)
        print(f"{name:12} median {median:4.0f} ms ({median / bare - 1:+.0%}), best {min(each):.0f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 11)
