"""The Python peers: what a user would write with `fastmcp` or the `sdk`, and a `bare` one."""

import os
import sys
from typing import Any

if sys.argv[1] == "fastmcp":
    from fastmcp import FastMCP as Server
else:
    from mcp.server import MCPServer as Server

server = Server("peer")

if sys.argv[1] == "bare":

    @server.tool()
    def echo(text: str) -> str:
        return text

else:
    import httpx

    github = httpx.AsyncClient(base_url=os.environ["UPSTREAM"])

    @server.tool()
    async def get(path: str) -> Any:
        """Read a path of GitHub's API."""
        return (await github.get(path)).raise_for_status().json()


server.run()
