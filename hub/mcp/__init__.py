"""The hub as an MCP server, on the official SDK. See docs/mcp.md."""
