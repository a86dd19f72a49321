"""Puts a hub's parts together, and keeps each user's share of them."""

import os
import pkgutil
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache

from hub.base.caller import LOCAL_USER, Caller
from hub.base.disk import DiskCache
from hub.base.errors import HubError
from hub.base.folders import IN_MEMORY, Folders
from hub.base.json import Json
from hub.catalog.live import LiveCatalog
from hub.catalog.tools import tool_name
from hub.config import ConfigSource, Entry, HubSettings
from hub.connections.roster import CredentialCallback, Roster
from hub.connections.services import Services
from hub.credentials import Credentials, LocalAuthStore, MemoryAuthStore
from hub.host.manifest import Spec
from hub.host.plugins import Plugins
from hub.store import Store
from hub.store.database import Database
from hub.store.sqlite import SQLite
from hub.transport.pools import Pools

if TYPE_CHECKING:
    import httpx

    from hub.sdk import Connector, Sandbox

MOST_ACTIVE_USERS = 2048


@dataclass(frozen=True, kw_only=True)
class Setup:
    """Where a hub gets its config and credentials, and where it keeps things."""

    config: Mapping[str, Json] | None = None
    """Like nikcli.json. With it no config file, token variable or auth store is read."""
    credentials: CredentialCallback | None = None
    config_file: Path | str | None = None
    """A trusted file above all other layers."""
    environ: Mapping[str, str] | None = None
    cwd: Path | str | None = None
    state_dir: Path | str | None = None
    """Defaults to memory where `config` is given."""
    sandbox: bool = False
    plugins: Sequence["Connector"] = ()
    """Connector types besides the installed ones."""
    transport: "httpx.AsyncBaseTransport | None" = None
    database: Database | None = None


class Runtime:
    def __init__(self, setup: Setup) -> None:
        self.services = services = _assemble(setup)
        ambient = not services.source.is_given
        store = LocalAuthStore(services.folders, services.environ) if ambient else MemoryAuthStore()
        self.credentials = Credentials(services.environ if ambient else {}, store)
        """The operator's."""
        self.credentials_for: Callable[[Caller], Credentials] = self._own_credentials
        self.added: dict[str, Entry] = {}
        self.parts: dict[str, Any] = {}
        """What the features built on the hub keep for its lifetime, by name."""
        self._callback = setup.credentials
        self._catalogs: LRUCache[Hashable, LiveCatalog] = LRUCache(MOST_ACTIVE_USERS)

    def catalog(self, caller: Caller) -> LiveCatalog:
        key = (caller.user, *caller.credentials.items())
        if (catalog := self._catalogs.get(key)) is None:
            callback = self._callback if caller.user == LOCAL_USER else None
            credentials = self.credentials_for(caller)
            roster = Roster(self.services, caller.user, credentials, callback)
            roster.added = self.added
            catalog = self._catalogs[key] = LiveCatalog(roster, _saved_tools)
        return catalog

    def tour(self) -> list[tuple[str, str, Mapping[str, Json]]]:
        """The steps of every sandbox's tour: a caption, a tool and its arguments."""
        return [
            (caption, tool_name(type_, operation), args)
            for type_, sandbox in sandboxes(self.services.plugins).items()
            for caption, operation, args in sandbox.tour
        ]

    def outdate(self) -> None:
        for catalog in self._catalogs.values():
            catalog.roster.outdate()

    def _own_credentials(self, caller: Caller) -> Credentials:
        return self.credentials if caller.user == LOCAL_USER else Credentials({}, MemoryAuthStore())


def _saved_tools(settings: HubSettings) -> Sequence[Spec]:
    return ()


def _assemble(setup: Setup) -> Services:
    environ = os.environ if setup.environ is None else setup.environ
    folders = _folders(setup, environ)
    disk = DiskCache(folders.cache)
    plugins = Plugins(disk, setup.plugins)
    config, sandboxed = setup.config, None
    transports: dict[str, httpx.AsyncBaseTransport] = {}
    if setup.sandbox:
        from hub.transport.sandbox import SandboxTransport

        boxes = sandboxes(plugins)
        entries = {type_: {"type": type_, **box.entry} for type_, box in boxes.items()}
        config = _overlaid(entries, config or {})
        for type_, box in boxes.items():
            transports[type_] = SandboxTransport(
                box, folders.state and folders.state / f"{type_}.json"
            )
        sandboxed = {type_: frozenset(box.operations) for type_, box in boxes.items()}
    if config is None:
        file = Path(setup.config_file) if setup.config_file else None
        source = ConfigSource(environ, Path(setup.cwd or Path.cwd()), folders, file=file)
    else:
        source = ConfigSource.given(config, folders)
    return Services(
        environ=environ,
        folders=folders,
        disk=disk,
        source=source,
        plugins=plugins,
        store=Store(setup.database or SQLite(folders.state)),
        pools=Pools(lambda name: transports.get(name, setup.transport)),
        sandboxed=sandboxed,
    )


def _folders(setup: Setup, environ: Mapping[str, str]) -> Folders:
    state = setup.state_dir or (None if setup.config is None else IN_MEMORY)
    folders = Folders.of({**environ, "NIKHUB_STATE_DIR": str(state)} if state else environ)
    if setup.sandbox:
        apart = folders.state and folders.state / "sandbox"
        return replace(folders, state=apart, cache=folders.cache / "sandbox")
    return folders


def _overlaid(entries: Mapping[str, Json], config: Mapping[str, Json]) -> Mapping[str, Json]:
    """A config may add settings and rules to the sandbox's connectors."""
    given = config.get("connectors", {})
    return {**config, "connectors": {n: e | given.get(n, {}) for n, e in entries.items()}}


def sandboxes(plugins: Plugins) -> dict[str, "Sandbox"]:
    found = {}
    for type_ in plugins.types:
        try:
            place = plugins.load(type_).sandbox
        except HubError:
            continue
        if place:
            found[type_] = pkgutil.resolve_name(place)
    return found
