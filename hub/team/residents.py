"""The users whose connections and catalogues are in memory. The others' are in the store."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from cachetools import LRUCache

from hub.base.caller import LOCAL_USER, Caller
from hub.catalog.live import LiveCatalog

MOST_USERS = 2048
MOST_VIEWS = 8
"""Of one user, who has a catalogue for each choice of credentials."""
IDLE_SECONDS = 1800


@dataclass
class _Resident:
    catalogs: LRUCache[Hashable, LiveCatalog] = field(default_factory=lambda: LRUCache(MOST_VIEWS))
    seen: float = 0.0


class Residents:
    def __init__(self, build: Callable[[Caller], LiveCatalog]) -> None:
        self._build = build
        self._operator = _Resident()
        self._users: OrderedDict[str, _Resident] = OrderedDict()
        """The longest idle first."""

    def __len__(self) -> int:
        return len(self._users)

    def catalog(self, caller: Caller) -> LiveCatalog:
        resident = self._operator if caller.user == LOCAL_USER else self._visit(caller.user)
        key = frozenset(caller.credentials.items())
        if (catalog := resident.catalogs.get(key)) is None:
            if len(resident.catalogs) == MOST_VIEWS:
                _, oldest = resident.catalogs.popitem()
                oldest.roster.leave([each.roster for each in resident.catalogs.values()])
            catalog = resident.catalogs[key] = self._build(caller)
        return catalog

    def catalogs(self) -> list[LiveCatalog]:
        everyone = (self._operator, *self._users.values())
        return [catalog for resident in everyone for catalog in resident.catalogs.values()]

    def sweep(self) -> None:
        """Let go of idle users, and end the child processes that served them."""
        idle_since = time.monotonic() - IDLE_SECONDS
        while self._users and (
            len(self._users) > MOST_USERS or next(iter(self._users.values())).seen < idle_since
        ):
            for catalog in self._users.popitem(last=False)[1].catalogs.values():
                catalog.roster.leave()

    def _visit(self, user: str) -> _Resident:
        resident = self._users[user] = self._users.get(user) or _Resident()
        self._users.move_to_end(user)
        resident.seen = time.monotonic()
        self.sweep()
        return resident
