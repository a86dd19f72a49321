"""The protocol's own conformance suite, and the TypeScript client."""

import asyncio
import json
from pathlib import Path

import pytest

from hub.server import running
from tests.server.harness import bearer
from tests.support import downloads

LEGACY, MODERN = "2025-11-25", "2026-07-28"
EITHER = ["tools-list", "prompts-list", "dns-rebinding-protection", "server-sse-multiple-streams"]
SCENARIOS = {
    LEGACY: [*EITHER, "server-initialize", "server-session-lifecycle", "ping"],
    MODERN: [
        *EITHER,
        "server-stateless",
        "caching",
        "http-header-validation",
        "input-required-result-unsupported-methods",
    ],
}
NEED_FIXTURES = [  # They call the suite's own `test_*` tools, or list resources.
    "server-stateless:sep-2575-server-rejects-undeclared-capability",
    "server-stateless:sep-2575-missing-capability-http-400",
    "server-stateless:sep-2575-server-sends-prompts-list-changed-on-subscription",
    "server-stateless:sep-2575-server-sends-tools-list-changed-on-subscription",
    "caching:sep-2549-resources-list-caching-hints",
    "caching:sep-2549-resources-templates-list-caching-hints",
]


async def node(*arguments, **options):
    process = await asyncio.create_subprocess_exec(
        downloads.NODE, *arguments, stdout=asyncio.subprocess.PIPE, **options
    )
    stdout, _ = await process.communicate()
    assert process.returncode == 0, stdout.decode()
    return stdout


@pytest.mark.parametrize(
    ("version", "scenario"), [(v, each) for v, all_ in SCENARIOS.items() for each in all_]
)
async def test_conformance(host, monkeypatch, tmp_path, version, scenario):
    suite = downloads.package("@modelcontextprotocol/conformance", "0.2.0-alpha.12")
    application = running.application

    def with_the_key(site, areas):
        """The suite cannot send one."""
        app = application(site, areas)
        key = (b"authorization", f"Bearer {site.gate.made_key}".encode())

        async def keyed(scope, receive, send):
            await app(scope | {"headers": [*scope["headers"], key]}, receive, send)

        return keyed

    monkeypatch.setattr(running, "application", with_the_key)
    server = await host()
    baseline = tmp_path / "baseline.yml"
    baseline.write_text(json.dumps({"server": NEED_FIXTURES}))
    await node(
        *(suite / "dist/index.js", "server", "--url", f"{server.url}/mcp"),
        *("--scenario", scenario, "--spec-version", version, "--expected-failures", baseline),
        cwd=tmp_path,
    )


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("version", [LEGACY, MODERN])
async def test_the_typescript_client(server, desk, nikhub, transport, version):
    ways = {
        "stdio": {"command": str(nikhub.program), "args": ["mcp"]},
        "http": {"url": f"{server.url}/mcp", "headers": bearer(server.key)},
    }
    task = {
        "folder": str(downloads.package("@modelcontextprotocol/client", "2.6.0")),
        "mode": "legacy" if version == LEGACY else {"pin": MODERN},
        transport: ways[transport],
    }
    script = Path(__file__).with_name("typescript_client.mjs")
    seen = json.loads(await node(script, json.dumps(task), env=nikhub.environ, cwd=nikhub.cwd))
    assert seen["version"] == version
    assert "d_desk_get_card" in seen["tools"] and "d_desk_get_card" in seen["prompts"]
    assert [block["type"] for block in seen["drawn"]["content"]] == ["text", "image"]
    assert not seen["deleted"]["isError"] and len(seen["asked"]) == len(desk.writes) == 1
