"""One user's connections, kept current with the config and the credentials."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from hub.base import secrets
from hub.base.caller import OPERATOR_USER, Confinement
from hub.base.errors import HubError
from hub.base.tasks import settle
from hub.config import Config, Entry
from hub.connections import discovery, downloads, known_secrets, sharing
from hub.connections.connection import Connection
from hub.connections.entries import check_references, check_settings, wanted_by
from hub.connections.identity import CheckedIdentity
from hub.connections.services import Services
from hub.connections.sharing import LentConnection, OwnConnection, PickedConnection, Sources
from hub.credentials import Credential, Credentials
from hub.plugins.manifest import Manifest

CredentialCallback: TypeAlias = Callable[[str, str], str | Awaitable[str | None] | None]
"""Given a connector's name and a field such as `token`, its value."""

RECHECK_SECONDS = 2.0
"""How soon a connector that cannot work, or a credential callback, is looked at again."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The config and the connections at one moment."""

    config: Config
    connections: Mapping[str, Connection]


class ConnectionRegistry:
    """Rebuilds a connection when its entry, its credential or its plugin changes."""

    def __init__(
        self,
        services: Services,
        user: str,
        sources: Callable[[], Sources],
        callback: CredentialCallback | None = None,
    ) -> None:
        self.services = services
        self.user = user
        self._find_sources = sources
        self._is_operator = user == OPERATOR_USER
        self._callback = callback
        self._building = asyncio.Lock()
        self._snapshot: Snapshot | None = None
        self._config: Config | None = None
        self._version: Hashable = None
        self._recheck_at: float | None = None
        self.added: dict[str, Entry] = {}
        """Connectors of the program's own, beside the configured ones."""
        self.confinement: Confinement | None = None

    @cached_property
    def _sources(self) -> Sources:
        """Found late, since the config says where the operator's logins are."""
        return self._find_sources()

    @property
    def credentials(self) -> Credentials:
        """Those that this user signs in to and out of."""
        return self._sources.own

    async def current(self) -> Snapshot:
        """The same object until something changes. Raises if a config file is unusable."""
        if self._snapshot and self._is_current():
            return self._snapshot
        async with self._building:
            if not (self._snapshot and self._is_current()):
                self._snapshot = await self._rebuild(self._snapshot)
            return self._snapshot

    def invalidate(self) -> None:
        """Look at the config and the credentials again at the next use."""
        self._version = None

    def leave(self, staying: Sequence["ConnectionRegistry"] = ()) -> None:
        """Close what this registry's connectors keep open, unless one that stays has it too."""
        self._close(_hashes(self._snapshot).difference(*(_hashes(r._snapshot) for r in staying)))

    def _close(self, hashes: set[str]) -> None:
        for gone in hashes:
            self.services.background.start(self.services.open_resources.close(gone))

    def _is_current(self) -> bool:
        if self._recheck_at and time.monotonic() > self._recheck_at:
            return False
        return self._config is self.services.source.current() and self._version == self._now()

    def _now(self) -> Hashable:
        own, operators = self._sources.own, self._sources.operators
        versions = operators.version(), None if self._is_operator else own.version()
        return versions, self.services.plugins.version()

    async def _rebuild(self, old: Snapshot | None) -> Snapshot:
        if old:
            self.services.plugins.rescan()
        config = self.services.source.current()
        version, is_same_config = self._now(), config is self._config
        entries = [*config.entries.values(), *self._implied(config), *self.added.values()]
        entries = [_confined(entry, self.confinement) for entry in entries]
        if config.misplaced:
            entries = [replace(e, problem=e.problem or config.misplaced[0]) for e in entries]
        if self._callback:
            entries = [await self._with_given_secrets(entry, self._callback) for entry in entries]
        fresh = await asyncio.to_thread(self._connect_all, config, entries)
        unsettled = self._callback or any(connection.problem for connection in fresh)
        self._recheck_at = time.monotonic() + RECHECK_SECONDS if unsettled else None
        self._version, self._config = version, config
        before = old.connections if old else {}
        now = {new.name: _unless_same(new, before.get(new.name)) for new in fresh}
        if old and is_same_config and now == before:
            return old
        by_type: dict[str, list[Connection]] = {}
        for connection in now.values():
            connection.siblings = by_type.setdefault(connection.entry.type, [])
            connection.siblings += [connection] if connection.entry.enabled else []
        snapshot = Snapshot(config if self._is_operator else self._users_view(config), now)
        self._close(_hashes(old) - _hashes(snapshot))
        if old and not self.confinement:
            self.services.events.emit("config:changed", user=self.user)
        return snapshot

    def _users_view(self, config: Config) -> Config:
        folder = downloads.folder_of(self.user, config.settings.downloads)
        return replace(config, settings=replace(config.settings, downloads=folder))

    def _implied(self, config: Config) -> list[Entry]:
        """A service's usual variable stands for a connector until one of its type is set up."""
        if self.services.source.is_given or not self._is_operator:
            return []
        taken = {entry.type for entry in config.entries.values()}
        taken |= config.entries.keys() | config.switched_off
        types = {
            type_
            for variable, type_ in self.services.plugins.inventory.variables.items()
            if self.services.environ.get(variable, "").strip()
        }
        return [Entry(type_, type_) for type_ in sorted(types - taken)]

    async def _with_given_secrets(self, entry: Entry, callback: CredentialCallback) -> Entry:
        if entry.problem or not entry.enabled or not self._is_lent(entry):
            return entry
        try:
            manifest = self.services.plugins.manifest(entry.type)
        except HubError:
            return entry
        fields = [manifest.credential_field, *manifest.secrets]
        token, *others = [await settle(callback(entry.name, field)) for field in fields]
        given = {field: value for field, value in zip(fields[1:], others, strict=True) if value}
        return replace(
            entry, credential=token or entry.credential, extras={**entry.extras, **given}
        )

    def _connect_all(self, config: Config, entries: Sequence[Entry]) -> list[Connection]:
        with sharing.masked_for_all():
            known_secrets.remember_all(self.services, entries, self._sources.operators.store)
        enabled = [entry.type for entry in entries if entry.enabled]
        counts = {type_: enabled.count(type_) for type_ in set(enabled)}
        connections = (self._connect(config, entry, counts.get(entry.type, 0)) for entry in entries)
        return [connection for connection in connections if self._is_offered(connection)]

    def _is_lent(self, entry: Entry) -> bool:
        """Whether the operator's secrets for this entry are this user's to use."""
        return self._is_operator or entry.shared or entry.name in self.added

    def _is_offered(self, connection: Connection) -> bool:
        """One that needs no credential acts with the server's own powers, as a child process does.

        What is wrong with an entry may quote the config, and is for the operator to fix.
        """
        if self._is_lent(connection.entry):
            return True
        return connection.entry.problem is None and connection.manifest.credential_required

    def _connect(self, config: Config, entry: Entry, siblings: int) -> Connection:
        with sharing.masked_for_all():
            secrets.remember(entry.credential)
        connection = (Connection if self._is_operator else LentConnection)(
            services=self.services,
            credentials=self._sources.operators,
            user=self.user,
            entry=entry,
            manifest=Manifest(type=entry.type),
            problem=entry.problem,
        )
        if entry.problem or not entry.enabled:
            return connection
        try:
            connection.manifest = self.services.plugins.manifest(entry.type)
            with sharing.masked_for_all():
                connection.wanted = wanted_by(config, connection, siblings)
                check_references(config, connection)
                check_settings(connection)
            if connection.manifest.login_setting in entry.extras and not self._is_lent(entry):
                connection.manifest = replace(connection.manifest, credential_required=True)
            if self._signs_as_self(connection):
                connection = self._as_own(connection)
                connection.wanted = wanted_by(config, connection, siblings)
                connection.secrets = _peeked(connection)
            else:
                with sharing.masked_for_all():
                    connection.secrets = _peeked(connection)
        except HubError as error:
            connection.problem = error
            return connection
        if connection.obstacle is None:
            stored = self.services.store.expiring.get(self.user, connection.identity_key)
            with contextlib.suppress(TypeError):  # There is none, or it is damaged.
                connection.identity = CheckedIdentity(**stored)
            connection.discovered = discovery.stored(connection)
        return connection

    def _signs_as_self(self, connection: Connection) -> bool:
        """A user's own login comes before a shared one, and the two are never mixed."""
        entry, field = connection.entry, connection.manifest.credential_field
        if entry.name in self._sources.picked or not self._is_lent(entry):
            return True
        store = self._sources.own.store
        return not self._is_operator and store.get(entry.name, field, reveal=False) is not None

    def _as_own(self, lent: Connection) -> Connection:
        entry = sharing.without_secrets(lent.entry, lent.manifest.secrets)
        is_lent, setting = self._is_lent(entry), lent.manifest.login_setting
        if setting and not is_lent:
            entry = sharing.without_secret_members(entry, but=setting)
        lends_app = is_lent or setting or lent.has_app
        if lends_app and (wanted := lent.wanted.get(sharing.CLIENT_SECRET)):
            with sharing.masked_for_all():
                if secret := lent.credentials.resolve(wanted):
                    entry = replace(entry, extras={**entry.extras, wanted.field: secret.value})
        return (PickedConnection if self._sources.picked.get(entry.name) else OwnConnection)(
            services=self.services,
            credentials=self._sources.own,
            user=self.user,
            entry=entry,
            manifest=lent.manifest,
        )


def _confined(entry: Entry, to: Confinement | None) -> Entry:
    """It gets a hash of its own, so nothing that was cached outside its resources can reach it."""
    if to is None or entry.name != to.connector:
        return entry
    allow, resources = (*entry.allow, to.reads), (*entry.resources, to.resources)
    return replace(entry, read_only=True, allow=allow, resources=resources)


def _peeked(connection: Connection) -> dict[str | None, Credential]:
    peeked = {name: connection.credentials.peek(w) for name, w in connection.wanted.items()}
    return {name: credential for name, credential in peeked.items() if credential}


def _hashes(snapshot: Snapshot | None) -> set[str]:
    return {connection.hash for connection in snapshot.connections.values()} if snapshot else set()


def _unless_same(new: Connection, old: Connection | None) -> Connection:
    """Keep the old object where nothing differs, and with it what it has learnt."""

    def essence(connection: Connection) -> tuple[object, ...]:
        return connection.hash, connection.secrets, str(connection.problem), connection.manifest

    return old if old and essence(old) == essence(new) else new
