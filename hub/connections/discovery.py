"""Operations that a connector learns at run time. They are kept on disk by config hash."""

import asyncio

from hub.connections.connection import Connection
from hub.host.manifest import Spec


def stored(connection: Connection) -> list[Spec] | None:
    if not connection.manifest.discovers:
        return None
    specs = connection.services.disk.read(_name(connection), connection.manifest.settings_schema)
    return None if specs is None else [Spec(**spec) for spec in specs]


def is_pending(connection: Connection) -> bool:
    undiscovered = connection.manifest.discovers and connection.discovered is None
    return undiscovered and connection.obstacle is None


async def discover(connection: Connection) -> None:
    """Ask the connector for its operations. Callers in flight share one attempt."""
    await connection.services.flights.join(("discover", connection), lambda: _discover(connection))


async def _discover(connection: Connection) -> None:
    from hub.connections.context import CallContext

    services, ctx = connection.services, CallContext(connection)
    async with ctx.running():
        found = await ctx.connector.discover(ctx) if ctx.connector.discover else ()
    specs = [Spec(**vars(operation)) for operation in found]
    if specs != connection.discovered:
        key = connection.manifest.settings_schema
        await asyncio.to_thread(services.disk.write, _name(connection), key, specs)
        connection.discovered = specs


def _name(connection: Connection) -> str:
    return f"connectors/{connection.hash}/operations"
