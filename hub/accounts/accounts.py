"""`Hub.accounts`."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import replace

from hub.accounts import sign_in, trials
from hub.accounts.forms import describe_type
from hub.accounts.pending import Cipher, PendingSignIns
from hub.accounts.records import ConnectorType, Departure, SignedOut, Stored, Trial, Ways
from hub.accounts.trials import NewSecret
from hub.base import secrets
from hub.base.errors import (
    AuthError,
    ConfigurationError,
    HubError,
    InvalidInput,
    NotFound,
    did_you_mean,
)
from hub.base.json import Json
from hub.config.editor import ConfigEditor
from hub.config.placement import Scope
from hub.connections.connection import Connection
from hub.connections.invalidation import invalidate
from hub.connections.registry import ConnectionRegistry
from hub.connections.signing import client_of, flows_of
from hub.credentials import AuthStore, Login, logins_in, oauth
from hub.credentials.logins import CREDENTIAL_FIELDS
from hub.credentials.resolution import check_token, tidy
from hub.plugins.registry import PluginRegistry
from hub.transport.origins import origin_of

MAX_SECRET_LENGTH = 64 * 1024


class Accounts:
    """`field` names a secret setting, such as `userToken`; without it, the credential is meant."""

    def __init__(
        self,
        registry: ConnectionRegistry,
        editor: ConfigEditor,
        plugins: PluginRegistry,
        environ: Mapping[str, str],
        cipher: Cipher,
    ) -> None:
        self._registry = registry
        self._editor = editor
        self._plugins = plugins
        self._environ = environ
        self._pending = PendingSignIns(registry.services.store.database, cipher)

    @property
    def _store(self) -> AuthStore:
        return self._registry.credentials.store

    @property
    def types(self) -> list[str]:
        """The installed connector types."""
        return self._plugins.types

    def describe_types(self) -> list[ConnectorType]:
        """Each type whose plugin loads. The doctor's report names the others."""
        return [describe_type(manifest) for manifest in self._plugins.manifests()]

    async def connectors(self) -> list[str]:
        """The connectors' names. No service is asked."""
        return list((await self._registry.current()).connections)

    async def add(
        self, /, name: str, type: str, *, scope: Scope = None, merge: bool = False, **fields: Json
    ) -> str:
        """Write an entry with these config fields, and give the file. It takes no token.

        A name that is taken is a `Conflict`, unless `merge` allows writing into that entry.
        """
        manifest = self._plugins.manifest(type.strip().lower())
        command = f"nikhub connectors add {name} --type {manifest.type} --base-url"
        if not fields.get("baseUrl") and (missing := manifest.missing_address(command)):
            raise missing
        entry = {"type": manifest.type, **fields}
        add = self._editor.add_connector
        return str(await asyncio.to_thread(add, name, entry, scope=scope, merge=merge))

    async def edit(self, name: str, fields: Mapping[str, Json]) -> list[str]:
        """Change some fields of an entry, and give the files. None removes a field."""
        if "type" in fields:
            raise InvalidInput("A connector's type cannot change.", hint="Add another connector.")
        return [*map(str, await asyncio.to_thread(self._editor.edit_connector, name, fields))]

    async def add_if_first(self, name: str) -> str | None:
        """Let a type's name stand for its first connector, as its variable does."""
        source = self._editor.source
        config = source.current()
        taken = {*config.entries, *config.switched_off, *(e.type for e in config.entries.values())}
        if name in taken or name not in self.types:
            return None
        return await self.add(name, name, scope=None if source.file else "global")

    async def remove(self, name: str) -> list[str]:
        """Remove an entry, and give the files that had it. Its login stays."""
        connection = await self._find(name)
        if connection and connection.credential and connection.wanted[None].implied:
            raise ConfigurationError(
                f"{name} is in no config file. It comes from a variable.",
                hint=f"Unset {connection.credential.place}, or run: "
                f"nikhub config set connectors.{name}.enabled false",
            )
        await invalidate(self._registry, name)
        files = await asyncio.to_thread(self._editor.remove_connector, name)
        return [str(file) for file in files]

    async def saved(self) -> Collection[str]:
        """The names that have something in the auth store."""
        return await asyncio.to_thread(self._store.names)

    async def ways(self, name: str, field: str | None = None) -> Ways:
        """How a connector can be signed in, and what it uses now."""
        connection = await self._connection(name)
        manifest, flows = connection.manifest, flows_of(connection)
        setting = _setting(connection, field)
        is_credential, in_use = setting is None, connection.secrets.get(setting)
        discovers = flows.discovered and bool(connection.base_url)
        return Ways(
            required=manifest.credential_required,
            in_use=in_use.place if in_use else None,
            token_page=connection.token_page if is_credential else None,
            oauth=is_credential and (discovers or (connection.has_app and flows.oauth is not None)),
            cli=flows.cli.title if is_credential and flows.cli else None,
        )

    async def by_oauth(self, name: str, show: oauth.Show) -> Login:
        """Take a person through OAuth. The login is theirs once it is saved."""
        return await sign_in.here(await self._connection(name), show)

    async def start_oauth(self, name: str) -> str:
        """The address at which a person on another machine signs in, for `finish_oauth`."""
        return (await sign_in.start(await self._connection(name), self._pending, None)).url

    async def start_redirect(self, name: str, redirect_uri: str) -> Departure:
        """The same for a web page, to which the service sends the person's browser back."""
        return await sign_in.start(await self._connection(name), self._pending, redirect_uri)

    async def finish_oauth(
        self, name: str, address: str, proof: str | None = None, *, force: bool = False
    ) -> Stored:
        """Save the login for the address at which that person's browser ended."""
        login = await sign_in.finish(await self._connection(name), self._pending, address, proof)
        return await self.save(name, login, force=force)

    async def from_cli(self, name: str) -> Login | None:
        """The login of the service's own CLI for this connector's host, if it has one."""
        client = await client_of(await self._connection(name))
        token = await asyncio.to_thread(oauth.borrow, client, self._environ)
        return Login(token) if token else None

    async def try_out(self, name: str, secret: str | Login, field: str | None = None) -> Trial:
        """Ask the service about a secret, whatever is saved or set. This saves nothing."""
        connection = await self._connection(name)
        setting = _setting(connection, field)
        login = _checked(secret, setting)
        if problem := connection.wrong_kind(setting, login.value):
            raise InvalidInput(problem, hint="Copy that one instead.")
        return await NewSecret(connection, self._store, setting, login).try_out()

    async def save(
        self, name: str, secret: str | Login, field: str | None = None, *, force: bool = False
    ) -> Stored:
        """Keep a secret for this connector's type and origin.

        If it would replace a token that may work, it is tried first. Unless the service accepts
        it, or `force` is given, that raises `Conflict` and saves nothing.
        """
        connection = await self._connection(name)
        setting = _setting(connection, field)
        record = {setting or connection.manifest.credential_field: _checked(secret, setting)}
        stored = await self._save(name, record, connection, force)
        winner = (await self._connection(name)).secrets.get(setting)
        if winner is None or winner.source == "store":
            return stored
        hidden = f"{name} goes on using {winner.place}, which comes before a saved login."
        return replace(stored, warnings=(*stored.warnings, hidden))

    async def save_record(self, name: str, record: Json, *, force: bool = False) -> Stored:
        """As `save`, for a record of nikcli's shape. The name need not be configured."""
        given = logins_in(record) if isinstance(record, dict) else {}
        logins = {
            field: _checked(login, None if field in CREDENTIAL_FIELDS else field)
            for field, login in given.items()
        }
        field = next((field for field in CREDENTIAL_FIELDS if field in logins), None)
        if field is None:
            raise InvalidInput(
                "The record has no credential.", hint="Give token, botToken or apiKey."
            )
        connection = await self._connection(name) if await self._find(name) else None
        credential = {connection.manifest.credential_field if connection else field: logins[field]}
        others = ("teamId", *(connection.manifest.secrets if connection else ()))
        return await self._save(
            name, credential | {f: logins[f] for f in others if f in logins}, connection, force
        )

    async def logout(self, name: str) -> SignedOut:
        """Remove all that is saved under a name, and revoke the OAuth logins among it."""
        connection = await self._find(name)
        async with self._store.lock(name):  # No renewal may slip a new token past the revocation.
            logins = await asyncio.to_thread(self._store.logins, name)
            failures = [await _revoke(connection, login) for login in logins if login.client_id]
            removed = await asyncio.to_thread(self._store.delete, name)
        warnings = [*removed.warnings, *filter(None, failures)]
        revoked = bool(failures) and not any(failures)
        if connection and removed.places:
            await invalidate(self._registry, name)
        if (after := await self._find(name)) and after.credential:
            warnings.append(f"{name} still has a credential from {after.credential.place}.")
        if not removed.places:
            raise NotFound(
                f"Nothing was removed: {name[:200]} has no saved login.",
                hint=" ".join(warnings) or did_you_mean(name[:200], await self.saved()),
            )
        return SignedOut(name, removed.places, removed.nikcli_too, revoked, tuple(warnings))

    async def _save(
        self, name: str, record: Mapping[str, Login], connection: Connection | None, force: bool
    ) -> Stored:
        for field, login in () if force else record.items():
            setting = None if field in CREDENTIAL_FIELDS else field
            if connection:
                await NewSecret(connection, self._store, setting, login).check_replacement()
            elif not setting and await trials.holds_another(self._store, name, field, login):
                raise trials.unproven(name, Trial("unchecked", error="It is not configured here."))
        type = connection.entry.type if connection else None
        origin = origin_of(connection.base_url) if connection else None
        saved = await asyncio.to_thread(self._store.save, name, record, type=type, origin=origin)
        return Stored(name, saved.place, saved.warnings)

    async def _find(self, name: str) -> Connection | None:
        return (await self._registry.current()).connections.get(name)

    async def _connection(self, name: str) -> Connection:
        """A connection whose config is sound, whatever the state of its credential."""
        connections = (await self._registry.current()).connections
        if (connection := connections.get(name)) is None:
            preset = self._plugins.presets().find(name)
            raise ConfigurationError(
                f"There is no connector {name!r}.",
                hint=f"There is a preset for {preset.title}. Run: nikhub connectors add {name}"
                if preset
                else did_you_mean(name, connections)
                or f"Run: nikhub connectors add {name} --type TYPE",
            )
        if connection.problem and not isinstance(connection.problem, AuthError):
            raise connection.problem
        if connection.entry.enabled:
            return connection
        return replace(connection, manifest=self._plugins.manifest(connection.entry.type))


async def _revoke(connection: Connection | None, login: Login) -> str | None:
    """End a login at the service; failing that, say so."""
    reason = "No enabled connector is set up for that service."
    if connection and connection.wanted and connection.wanted[None].accepts(login):
        try:
            if await oauth.revoke(await client_of(connection), login):
                return None
            reason = "The service has no way to revoke it."
        except HubError as error:
            reason = secrets.redact(error.message)
    return f"The login was not revoked. {reason} End it in the service's settings."


def _setting(connection: Connection, field: str | None) -> str | None:
    if field is None or field in CREDENTIAL_FIELDS:
        return None
    settings = connection.manifest.secrets
    if field not in settings:
        raise ConfigurationError(
            f"A {connection.entry.type} connector has no secret setting {field!r}.",
            hint=did_you_mean(field, settings) or f"It has: {', '.join(settings) or 'none'}.",
        )
    return field


def _checked(secret: str | Login, setting: str | None) -> Login:
    login = Login(tidy(secret)) if isinstance(secret, str) else secret
    if not 0 < len(login.value) <= MAX_SECRET_LENGTH:
        problem = f"longer than {MAX_SECRET_LENGTH // 1024} KiB" if login.value else "empty"
        raise InvalidInput(f"The {setting or 'token'} is {problem}.", hint="Copy it again.")
    if setting is None:
        try:
            check_token(login.value, "the input")
        except AuthError as error:
            raise InvalidInput(error.message, hint=error.hint) from None
    return login
