"""What all the users and connections of one hub share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hub.base.disk import DiskCache
from hub.base.events import Events
from hub.base.folders import Folders
from hub.base.memory import MIB, Memory
from hub.base.tasks import Background, Flights
from hub.config import ConfigSource
from hub.connections.kept import Kept
from hub.host.plugins import Plugins
from hub.store import Store
from hub.transport.pools import Pools


@dataclass(kw_only=True, eq=False)
class Services:
    environ: Mapping[str, str]
    folders: Folders
    disk: DiskCache
    source: ConfigSource
    plugins: Plugins
    store: Store
    pools: Pools
    sandboxed: Mapping[str, frozenset[str]] | None = None
    """On the sandbox: by type, the operations that it offers."""
    events: Events = field(default_factory=Events)
    flights: Flights = field(default_factory=Flights)
    kept: Kept = field(default_factory=Kept)
    chores: Background = field(default_factory=Background)
    """Work that a shutdown cancels."""
    writes: Background = field(default_factory=Background)
    """Writes on their way, which a shutdown waits for."""
    results: Memory[Any] = field(default_factory=lambda: Memory(16 * MIB))
    tables: Memory[Any] = field(default_factory=lambda: Memory(32 * MIB))
    validators: Memory[Any] = field(default_factory=lambda: Memory(8 * MIB))
    limits: Memory[Any] = field(default_factory=lambda: Memory(MIB))

    async def close(self) -> None:
        await self.writes.finish()
        await self.chores.cancel()
        await self.events.close()
        await self.kept.close()
        await self.pools.close()
        self.store.database.close()
