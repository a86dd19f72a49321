"""API keys. The store keeps only their hashes."""

import asyncio
import hashlib
import math
import secrets
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal, Self, TypeAlias

from hub.base import json
from hub.base.cache import MIB, MemoryCache
from hub.base.caller import OPERATOR_USER, Caller, CallerChanges
from hub.base.errors import InvalidInput, NotFound, did_you_mean
from hub.base.patterns import is_tool_pattern
from hub.config import stricter
from hub.credentials.named import format_credential_header
from hub.store import Store
from hub.store.database import Row, Schema, parsed

KeyRole: TypeAlias = Literal["agent", "user", "monitor", "session"]
"""A session is a user's sign-in by OpenID."""

PREFIX = "nhk_"
MAX_PER_USER = 200
MAX_NAME_LENGTH = 200
MAX_DAYS = 3650
USERS_DAYS = 90
"""The longest life of a key that a user makes: the issuer cannot tell us when they leave."""
_SCOPE = "api-keys"

SQL = Schema(
    "api_keys",
    [
        [
            "CREATE TABLE api_keys (id TEXT PRIMARY KEY, digest TEXT UNIQUE, owner TEXT, name TEXT,"
            " role TEXT, limits TEXT, created DOUBLE PRECISION, expires DOUBLE PRECISION)",
            "CREATE INDEX api_keys_owner ON api_keys (owner)",
        ],
        ["ALTER TABLE api_keys ADD COLUMN made_by TEXT"],
        # `expires` is a date. `ends` is the same moment by the store's clock, which alone deletes.
        ["ALTER TABLE api_keys ADD ends DOUBLE PRECISION", "UPDATE api_keys SET ends = expires"],
        ["ALTER TABLE api_keys ADD credentials TEXT"],
    ],
)
_LIVING = (
    "SELECT *, {date} AS date, {now} AS now FROM api_keys WHERE {column} = ?"
    " AND (made_by IS NULL OR made_by IN (SELECT id FROM api_keys))"
)
"""A key may have been made in the moment that its maker was revoked."""


def is_name(text: object) -> bool:
    """Whether this can name a user or a key."""
    fits = isinstance(text, str) and 0 < len(text) <= MAX_NAME_LENGTH
    return fits and str(text).isprintable() and text == str(text).strip()


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The fields of `Caller` that a key narrows."""

    mode: str | None = None
    read_only: bool = False
    tools: Sequence[Sequence[str]] = ()
    connectors: Sequence[str] | None = None

    def within(self, outer: Caller) -> Self:
        """Never more than the key's maker, or the server itself, may do."""
        connectors = self.connectors if outer.connectors is None else outer.connectors
        if connectors is not None and self.connectors is not None:
            connectors = [name for name in connectors if name in self.connectors]
        mode = self.mode or outer.mode
        return replace(
            self,
            mode=mode and stricter(mode, outer.mode or mode),
            read_only=self.read_only or outer.read_only,
            tools=[*outer.tools, *self.tools],
            connectors=connectors,
        )


@dataclass(frozen=True, kw_only=True)
class ApiKey:
    """A key, without its token."""

    id: str
    user: str
    name: str
    role: KeyRole
    limits: Limits
    created_at: float
    expires_at: float | None
    made_by: str | None
    """The id of the key that made it, with which it ends."""
    credentials: Mapping[str, str] | None
    """An agent's accounts: these saved credentials, and the usual one of any other connector.

    With None, each request may pick. That is so for a person, and for a key from version 0.1.0.
    """
    email: str | None = None
    """Its user's address. Only `Team.list_keys` looks that up."""

    def caller_within(self, outer: Caller) -> CallerChanges:
        """Who calls with this key, on a server that runs as `outer`."""
        limits = self.limits.within(outer)
        caller = CallerChanges(
            user=self.user,
            mode=limits.mode,
            read_only=limits.read_only,
            tools=limits.tools,
            connectors=limits.connectors,
        )
        if self.role == "agent":
            caller["agent"] = self.name
        if self.credentials is not None:
            caller["credentials"] = self.credentials
        return caller


class ApiKeys:
    """Makes, finds, verifies and revokes keys."""

    def __init__(self, store: Store) -> None:
        self._database = store.database
        self._generations = store.generations
        self._verified: MemoryCache[tuple[Hashable, ApiKey]] = MemoryCache(4 * MIB)

    async def create(
        self,
        user: str,
        name: str,
        role: KeyRole,
        limits: Limits,
        days: float | None,
        made_by: str | None = None,
        credentials: Mapping[str, str] | None = None,
    ) -> tuple[ApiKey, str]:
        """A key and its token, which cannot be had again."""
        if not (is_name(user) and is_name(name)):
            raise InvalidInput(
                f"A user and a key are named by 1 to {MAX_NAME_LENGTH} visible characters.",
                hint="Leave out any spaces around the name.",
            )
        if role == "user" and user == OPERATOR_USER:
            message = f"{OPERATOR_USER!r} is the operator, whose key is NIKHUB_API_KEY."
            raise InvalidInput(message, hint="Name the user whom this key is for.")
        if days is not None and not 0 < days <= MAX_DAYS:
            raise InvalidInput(f"A key lasts for more than 0 and at most {MAX_DAYS} days.")
        for pattern in (p for patterns in limits.tools for p in patterns if not is_tool_pattern(p)):
            raise InvalidInput(
                f"{pattern[:200]!r} is not a pattern of tools.",
                hint='List what the key may use, one pattern in each string and with no "!".',
            )
        if credentials and role != "agent":
            raise InvalidInput(
                "Only an agent's key can be limited to one account.",
                hint="Name no credential, or make the key with the role agent.",
            )
        format_credential_header(credentials or {})  # It refuses malformed ids.
        accounts = json.dumps(dict(credentials or {})) if role == "agent" else None
        id_, seconds = secrets.token_hex(6), days and days * 86400
        token = f"{PREFIX}{id_}_{secrets.token_urlsafe(32)}"
        rows = await self._database.run(
            SQL("DELETE FROM api_keys WHERE owner = ? AND ends < {now}", user),
            SQL(
                "INSERT INTO api_keys SELECT ?, ?, ?, ?, ?, ?, {date}, {date} + ?, ?, {now} + ?, ?"
                " WHERE (SELECT COUNT(*) FROM api_keys WHERE owner = ?) < ? RETURNING *",
                *(id_, hashed(token), user, name, role, json.dumps(asdict(limits))),
                *(seconds, made_by, seconds, accounts, user, MAX_PER_USER),
            ),
        )
        if not rows:
            raise InvalidInput(f"A user can have {MAX_PER_USER} keys.", hint="Revoke some.")
        return _key(rows[0]), token

    async def of(self, user: str | None) -> list[ApiKey]:
        """One user's keys, or everyone's."""
        sql = "SELECT * FROM api_keys WHERE owner = COALESCE(?, owner) ORDER BY created"
        return [*map(_key, await self._database.run(SQL(sql, user)))]

    async def revoke(self, id_: str, user: str | None) -> ApiKey:
        """End a key and those that it made, if it is this user's; with no user, anyone's."""
        where = "WHERE id = ? AND owner = COALESCE(?, owner)"
        rows = await self._database.run(SQL(f"SELECT * FROM api_keys {where}", id_, user))
        if not rows:
            raise NotFound(f"There is no key {id_[:100]!r}.", hint="See: nikhub keys list")
        removal = SQL("DELETE FROM api_keys WHERE id = ? OR made_by = ?", id_, id_)
        await asyncio.to_thread(self._generations.change, _SCOPE, removal)
        return _key(rows[0])

    async def revoke_all(self, user: str) -> list[ApiKey]:
        """End every key of a user. If they have none, the name or the store is the wrong one."""
        removal = SQL("DELETE FROM api_keys WHERE owner = ? RETURNING *", user)
        if rows := await asyncio.to_thread(self._generations.change, _SCOPE, removal):
            return sorted(map(_key, rows), key=lambda key: key.created_at)
        raise NotFound(
            f"Nothing was revoked: {user[:100]!r} has no key in {self._database.place}.",
            hint=did_you_mean(user[:MAX_NAME_LENGTH], {key.user for key in await self.of(None)})
            or "See `nikhub keys list`, and use the same config and state folder as the server.",
        )

    async def verify(self, token: str) -> ApiKey | None:
        """The key whose token this is, unless it has expired or been revoked."""
        return await self._living("digest", hashed(token)) if token.startswith(PREFIX) else None

    async def get(self, id_: str) -> ApiKey | None:
        """The key with this id, unless it has expired or been revoked."""
        return await self._living("id", id_)

    async def prolong(self, id_: str, days: float) -> bool:
        """Let a key last so long from when it was made. False if it has ended."""
        update = SQL(
            "UPDATE api_keys SET ends = ends - expires + created + ?, expires = created + ?"
            " WHERE id = ? AND ends > {now} RETURNING id",
            *(days * 86400, days * 86400, id_),
        )
        return bool(await self._database.run(update))

    async def _living(self, column: Literal["digest", "id"], value: str) -> ApiKey | None:
        generation, cached = self._generations.of(_SCOPE), self._verified.get(value)
        if cached and cached.value[0] == generation:
            return cached.value[1]
        self._verified.drop(value)
        rows = await self._database.run(SQL(_LIVING.replace("{column}", column), value))
        if not rows or (seconds := _seconds_left(rows[0])) <= 0:
            return None
        key, size = _key(rows[0]), len(str(rows[0]["limits"]))
        self._verified.put(value, (generation, key), size=size, seconds=seconds)
        return key


def _seconds_left(row: Row) -> float:
    """A key ends when either clock says so, and so no wrong date can make it last longer."""
    ends = ((row["expires"], row["date"]), (row["ends"], row["now"]))
    return min((end - now for end, now in ends if end is not None), default=math.inf)


def hashed(token: str) -> str:
    """What the store keeps of a random secret."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _key(row: Row) -> ApiKey:
    return ApiKey(
        id=row["id"],
        user=row["owner"],
        name=row["name"],
        role=row["role"],
        limits=_limits(row["limits"]),
        created_at=row["created"],
        expires_at=row["expires"],
        made_by=row["made_by"],
        credentials=None if row["credentials"] is None else parsed(row["credentials"], dict) or {},
    )


def _limits(column: object) -> Limits:
    """A key whose limits are damaged can be listed and revoked, but can call nothing."""
    stored = parsed(column, dict) or {}
    if stored.keys() == vars(Limits()).keys():
        return Limits(**stored)
    return Limits(read_only=True, tools=[[]], connectors=[])
