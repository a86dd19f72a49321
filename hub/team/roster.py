"""Who has come through the team's identity provider, and whether they may."""

import contextlib
import math
from collections.abc import Mapping
from typing import NamedTuple

from hub.base import json
from hub.base.cache import MIB, MemoryCache
from hub.base.errors import PermissionDenied, StoreError
from hub.base.events import log
from hub.base.json import Json
from hub.store.database import Database, Schema, parsed
from hub.team.openid_settings import OidcSettings, is_verified
from hub.team.settings import TeamSettings

RECHECK_SECONDS = 300
"""How soon what a sign-in has shown on one replica applies to tokens on another."""
_ADDRESS = ("email", "email_verified")

SQL = Schema("people", [["CREATE TABLE people (owner TEXT PRIMARY KEY, source TEXT, claims TEXT)"]])


class _Person(NamedTuple):
    user: str
    claims: Mapping[str, Json] | None
    """What the provider last said of them. None for a newcomer."""


async def emails(database: Database, only: str | None = None) -> dict[str, str]:
    """Each user's address, where the provider has given one."""
    rows = await database.run(SQL("SELECT * FROM people WHERE owner = COALESCE(?, owner)", only))
    claims = {row["owner"]: parsed(row["claims"], dict) or {} for row in rows}
    return {user: str(said["email"]) for user, said in claims.items() if said.get("email")}


class Roster:
    """Turns the name in a checked token into a user.

    A name belongs to the provider that first used it, since another may give it to someone else.
    """

    def __init__(self, database: Database, settings: TeamSettings) -> None:
        provider = settings.oidc or settings.jwt
        assert provider
        issuer = (settings.former_issuer or provider.issuer).rstrip("/")
        is_email = provider.user_claim == "email"  # An address means the same at every provider.
        self._source = "email" if is_email else f"{provider.user_claim} {issuer}"
        self._database = database
        self._oidc = settings.oidc
        self._admitted: MemoryCache[_Person] = MemoryCache(4 * MIB)

    async def signing_in(self, name: str, claims: Mapping[str, Json]) -> str:
        """The user who signs in to the dashboard with these claims, if `oidc.allow` lets them."""
        assert self._oidc
        person, is_allowed = await self._find(name), self._oidc.admits(claims)
        if is_allowed or person.claims is not None:
            await self._save(person.user, claims)
            self._admitted.drop(name)
        if not is_allowed:
            raise _refusal(self._oidc, name, claims, "Sign in with your work account")
        return person.user

    async def holding_token(self, name: str, claims: Mapping[str, Json]) -> str:
        """The user of a bearer token. `oidc.allow` holds for them too."""
        if (known := self._admitted.get(name)) and self._admits(known.value, claims):
            return known.value.user
        person = await self._find(name)
        if self._oidc and not self._admits(person, claims):
            raise _refusal(self._oidc, name, claims, "Sign in to the dashboard once")
        with contextlib.suppress(StoreError):  # Reads go on while the store cannot be written.
            if person.claims is None:
                await self._save(person.user, claims)
            seconds = RECHECK_SECONDS if self._oidc else math.inf
            self._admitted.put(name, person, size=len(str(person)), seconds=seconds)
        return person.user

    def _admits(self, person: _Person, claims: Mapping[str, Json]) -> bool:
        """An access token often lacks a claim, and the last sign-in's then stands for it."""
        if self._oidc is None or self._oidc.admits(claims):
            return True
        ignored = () if claims.get("email") and is_verified(claims) else _ADDRESS
        newer = {key: value for key, value in claims.items() if key not in ignored}
        return self._oidc.admits({**(person.claims or {}), **newer})

    async def _find(self, name: str) -> _Person:
        namesake = f"{name[:100]}@{json.digest(self._source, name)[:12]}"
        rows = await self._database.run(
            SQL("SELECT * FROM people WHERE owner IN (?, ?)", name, namesake)
        )
        for row in rows:
            if row["source"] == self._source:
                return _Person(row["owner"], parsed(row["claims"], dict) or {})
        return _Person(namesake if rows else name, None)

    async def _save(self, user: str, claims: Mapping[str, Json]) -> None:
        wanted = (*_ADDRESS, *(self._oidc.allow if self._oidc else ()))
        kept = json.dumps({key: claims[key] for key in wanted if key in claims})
        upsert = (
            "INSERT INTO people VALUES (?, ?, ?)"
            " ON CONFLICT (owner) DO UPDATE SET claims = excluded.claims"
        )
        await self._database.run(SQL(upsert, user, self._source, kept))


def _refusal(
    oidc: OidcSettings, name: str, claims: Mapping[str, Json], advice: str
) -> PermissionDenied:
    """The operator's log gets the claims, to see why. The person is told only who they are."""
    seen = {claim: claims.get(claim) for claim in (*oidc.allow, "email_verified")}
    log.warning("hub.server.oidc.allow does not admit %r, who has %.1000r", name, seen)
    message = f"{str(claims.get('email') or name)[:200]} may not use this hub."
    if not is_verified(claims) and oidc.admits({**claims, "email_verified": True}):
        return PermissionDenied(
            f"{message} The provider does not say that this address is verified.",
            hint="Verify it there, or ask the server's operator to admit you by another claim,"
            " such as groups, in hub.server.oidc.allow.",
        )
    hint = f"{advice}, or ask the server's operator to add you to hub.server.oidc.allow."
    return PermissionDenied(message, hint=hint)
