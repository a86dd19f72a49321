"""The `mcp` connector: another MCP server's tools, under the hub's names and rules."""

from hub.sdk import Connector, hookimpl
from hub_mcp.connector import mcp

__all__ = ["mcp"]


@hookimpl
def hub_connectors() -> list[Connector]:
    return [mcp]
