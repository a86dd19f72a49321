"""The official Python client, on either transport and in either protocol era."""

from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.server.harness import PATIENCE, bearer

LEGACY, MODERN = "legacy", "auto"
both_eras = pytest.mark.parametrize("era", [LEGACY, MODERN], ids=["legacy", "modern"])


def on_stdio(nikhub, era, *arguments, **options):
    command = StdioServerParameters(
        command=str(nikhub.program), args=["mcp", *arguments], env=nikhub.environ, cwd=nikhub.cwd
    )
    return Client(command, mode=era, read_timeout_seconds=PATIENCE, **options)


@asynccontextmanager
async def on_http(server, era, headers=None, **options):
    headers = headers or bearer(server.key)
    async with httpx2.AsyncClient(headers=headers, timeout=PATIENCE, verify=False) as http:
        transport = streamable_http_client(f"{server.url}/mcp", http_client=http)
        async with Client(transport, mode=era, read_timeout_seconds=PATIENCE, **options) as client:
            yield client


async def names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


def text(result):
    return result.content[0].text
