"""The four statuses, from real checks made in parallel."""

import asyncio

from hub.base import json
from hub.base.errors import HubError
from hub.base.json import Json
from hub.base.secrets import redact_json
from hub.catalog.catalog import Catalog
from hub.connections import discovery, identity
from hub.connections.connection import Connection

HEALTHY_SECONDS = 300
FAILED_SECONDS = 3


async def statuses(catalog: Catalog, *, fresh: bool = False) -> dict[str, dict[str, Json]]:
    connections = catalog.snapshot.connections
    found = await asyncio.gather(*(_status(c, catalog, fresh) for c in connections.values()))
    return dict(zip(connections, found, strict=True))


async def _status(connection: Connection, catalog: Catalog, fresh: bool) -> dict[str, Json]:
    credential = connection.credential
    facts = {"type": connection.entry.type, "source": credential and credential.source}
    obstacle = catalog.collisions.get(connection.name) or connection.obstacle
    if not connection.entry.enabled:
        return {"status": "disabled", **facts}
    if obstacle and obstacle.code == "missing":
        return {"status": "needs_auth", **facts, "hint": str(obstacle)}
    verdict = _failed(obstacle) if obstacle else await _checked(connection, fresh)
    return dict(redact_json({"status": verdict["status"], **facts, **verdict}))


async def _checked(connection: Connection, fresh: bool) -> dict[str, Json]:
    services = connection.services
    key = ("status", connection.hash, connection.generation())
    if not fresh and (kept := services.results.get(key)):
        return dict(json.loads(kept.value))
    try:
        if discovery.is_pending(connection):
            await discovery.discover(connection)
        verdict = {"status": "connected", **await identity.check(connection)}
    except HubError as error:
        verdict = _failed(error)
    seconds = FAILED_SECONDS if "error" in verdict else HEALTHY_SECONDS
    services.results.put(key, text := json.encode(verdict), size=len(text), seconds=seconds)
    if verdict["status"] != connection.last_status:
        connection.last_status = status = verdict["status"]
        services.events.emit(
            "status:changed", user=connection.user, connector=connection.name, status=status
        )
    return verdict


def _failed(error: HubError) -> dict[str, Json]:
    return {"status": "failed", "error": str(error), "cause": error.code or error.type}
