"""The routes, in a module for each area."""

from hub.server.routes import about, config, connectors, mcp, oversight, tools

AREAS = (
    about.area,
    connectors.area,
    tools.area,
    oversight.area,
    config.area,
    mcp.area,
)
