"""The HTTP server. See docs/server.md."""
