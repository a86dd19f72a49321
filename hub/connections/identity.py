"""Runs a connector's health check, and remembers what it learnt for every process."""

import time
from collections.abc import Mapping
from dataclasses import asdict

from hub.base.errors import AuthError
from hub.base.json import Json
from hub.connections import context
from hub.connections.connection import Connection
from hub.sdk import Identity

CHECK_SECONDS = 10.0
REMEMBERED_SECONDS = 86400


async def check(connection: Connection) -> Mapping[str, Json]:
    """Ask the service now. Callers in flight share one check."""
    return await connection.services.flights.join(("check", connection), lambda: _check(connection))


async def identify(connection: Connection) -> Mapping[str, Json]:
    known = connection.known
    if known and "refused" not in known and time.time() - known["at"] < REMEMBERED_SECONDS:
        return known
    return await check(connection)


async def _check(connection: Connection) -> Mapping[str, Json]:
    ctx = context.CallContext(connection)
    try:
        async with ctx.running(min(CHECK_SECONDS, connection.entry.timeout), patient=False):
            health = ctx.connector.health
            identity = await health(ctx) if health else Identity()
    except AuthError as error:
        if error.status:  # The service's own verdict, not a locked keyring's.
            _remember(connection, {"refused": error.to_json()})
        raise
    credential = connection.secret(None) if health else None
    scopes = credential.scopes if credential and identity.scopes is None else identity.scopes
    further = identity.secret_scopes or {}
    return _remember(
        connection,
        {
            "checked": health is not None,
            "account": identity.account,
            "workspace": identity.workspace,
            "token_kind": credential and connection.manifest.token_kind(credential.value),
            "expires_at": identity.expires_at or (credential and credential.expires_at),
            "scopes": None if scopes is None else sorted(scopes),
            "secret_scopes": {name: sorted(granted) for name, granted in further.items()},
            "quota": identity.quota and asdict(identity.quota),
            "latency_ms": round((time.time() - ctx.started) * 1000),
        },
    )


def _remember(connection: Connection, learnt: Mapping[str, Json]) -> Mapping[str, Json]:
    connection.known = known = {**learnt, "at": time.time()}
    shelf = connection.services.store.shelf
    shelf.put(connection.user, f"health:{connection.hash}", known, seconds=REMEMBERED_SECONDS)
    return known
