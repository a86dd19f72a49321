"""One user's catalogue, rebuilt whenever their connections change."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence

from hub.base.caller import Caller
from hub.base.errors import HubError
from hub.catalog.catalog import Catalog
from hub.catalog.rules import refusal
from hub.catalog.tools import Tool
from hub.config import HubSettings
from hub.connections import discovery
from hub.connections.connection import Connection
from hub.connections.roster import Roster
from hub.host.manifest import Spec

RETRY_SECONDS = 30
"""How soon a discovery that nobody waits for is tried again."""


class LiveCatalog:
    def __init__(self, roster: Roster, saved: Callable[[HubSettings], Sequence[Spec]]) -> None:
        self.roster = roster
        self._saved = saved
        self._catalog: Catalog | None = None
        self._tried: dict[str, float] = {}

    async def current(self) -> Catalog:
        snapshot = await self.roster.current()
        if self._catalog is None or not self._catalog.describes(snapshot):
            self._catalog = Catalog(snapshot, self._saved(snapshot.config.settings))
        return self._catalog

    async def listing(self, *, wait: bool) -> Catalog:
        """The catalogue, with discovery begun for connectors that have never told their tools."""
        connections = (await self.roster.current()).connections.values()
        attempts = [
            self.roster.services.chores.start(self._discover(connection))
            for connection in filter(discovery.is_pending, connections)
            if wait or time.monotonic() > self._tried.get(connection.hash, 0)
        ]
        if wait:
            await asyncio.gather(*attempts)
        return await self.current()

    async def _discover(self, connection: Connection) -> None:
        self._tried[connection.hash] = time.monotonic() + RETRY_SECONDS
        with contextlib.suppress(HubError):  # Status and calls give the reason.
            await discovery.discover(connection)

    async def find(self, name: str, caller: Caller) -> tuple[Catalog, Tool]:
        catalog = await self.current()
        if name not in catalog.tools:
            owner = catalog.owner(name)
            if owner and discovery.is_pending(owner):
                await discovery.discover(owner)
                catalog = await self.current()
            if name not in catalog.tools:
                raise catalog.missing(name, caller)
        return catalog, catalog.tools[name]

    async def allowed(self, name: str, caller: Caller) -> Tool:
        _, tool = await self.find(name, caller)
        if error := refusal(tool, caller):
            raise error
        return tool
