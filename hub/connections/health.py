"""Runs a connector's health check, and remembers what it learnt for every process."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import cast

from hub.base import secrets
from hub.base.errors import AuthError, ErrorJson
from hub.connections import refusals
from hub.connections.connection import Connection
from hub.connections.context import ConnectionContext
from hub.connections.identity import CheckedIdentity, QuotaJson
from hub.sdk import Identity

CHECK_SECONDS = 10.0
REMEMBERED_SECONDS = 86400


async def check(connection: Connection) -> CheckedIdentity:
    """Ask the service now. Callers in flight share one check."""
    single_flight = connection.services.single_flight
    return await single_flight.join(("check", connection), lambda: _check(connection))


async def identify(connection: Connection) -> CheckedIdentity:
    """Who the credential is: from the last check if that passed within a day, else a new one."""
    if not connection.connector.names_account:
        return CheckedIdentity(at=0)
    last = connection.identity
    if last and not last.refused and time.time() - last.at < REMEMBERED_SECONDS:
        return last
    return await check(connection)


async def sibling_in(connection: Connection, workspace: str) -> str | None:
    """The name of another connector of the same type that is signed in to a workspace."""
    others = [c for c in connection.siblings if c.name != connection.name and not c.obstacle]
    identities = await asyncio.gather(*map(identify, others), return_exceptions=True)
    for other, identity in zip(others, identities, strict=True):
        there = None if isinstance(identity, BaseException) else identity.workspace
        if there and there.casefold() == workspace.casefold():
            return other.name
    return None


def lock(connection: Connection, locked: Mapping[str, ErrorJson]) -> None:
    """Remember which operations the service refuses, in place of those known so far."""
    if (identity := connection.identity) and identity.locked != locked:
        _remember(connection, replace(identity, locked=locked))


def unlock(connection: Connection, operation: str) -> None:
    """Forget the refusal of an operation that has just worked."""
    if (identity := connection.identity) and operation in identity.locked:
        lock(connection, {name: why for name, why in identity.locked.items() if name != operation})


async def _check(connection: Connection) -> CheckedIdentity:
    ctx = ConnectionContext(connection)
    connection.services.pools.of(connection.name)
    await asyncio.sleep(0)  # Opening a pool, here or in a check beside this one, is not latency.
    begun = time.perf_counter()
    try:
        async with ctx.running(min(CHECK_SECONDS, connection.entry.timeout), patient=False):
            health = ctx.connector.health
            told = await health(ctx) if health else Identity()
    except AuthError as error:
        if not error.status:  # A locked keyring's verdict, not the service's.
            raise
        refusal = await refusals.explained(connection, error)
        _remember(connection, CheckedIdentity(at=time.time(), refused=refusal.to_json()))
        raise refusal from None
    latency = time.perf_counter() - begun
    credential = await asyncio.to_thread(connection.secret, None) if health else None
    scopes = credential.scopes if credential and told.scopes is None else told.scopes
    if connection.manifest.discovers and secrets.has_plain_word(
        f"{credential and credential.value} {dict(connection.settings)}"
    ):
        ctx.note(secrets.PLAIN_WORD_WARNING)
    identity = CheckedIdentity(
        at=time.time(),
        checked=health is not None and told.checked,
        limited=told.limited,
        anonymous=told.anonymous,
        account=told.account,
        workspace=told.workspace,
        token_kind=connection.manifest.token_kind(credential.value) if credential else None,
        expires_at=told.expires_at or (credential.expires_at if credential else None),
        scopes=None if scopes is None else sorted(scopes),
        secret_scopes={name: sorted(each) for name, each in (told.secret_scopes or {}).items()},
        quota=cast(QuotaJson, asdict(told.quota)) if told.quota else None,
        latency_ms=round(latency * 1000) if health else None,
        notes=ctx.notes,
        locked=await asyncio.to_thread(_locked, connection) if scopes is None else {},
    )
    _remember(connection, identity)
    return identity


def _locked(connection: Connection) -> Mapping[str, ErrorJson]:
    """From the store, since another process may have learnt or forgotten them."""
    values = connection.services.store.expiring
    stored = values.get(connection.user, connection.identity_key, fresh=True)
    return stored.get("locked", {}) if isinstance(stored, dict) else {}


def _remember(connection: Connection, identity: CheckedIdentity) -> None:
    connection.identity = identity
    connection.services.store.expiring.put(
        connection.user, connection.identity_key, identity.to_json(), seconds=REMEMBERED_SECONDS
    )
