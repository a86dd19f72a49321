"""The little SQL machinery that the store needs, the same for SQLite and PostgreSQL.

Statements use `?` for parameters and `{serial}` for a self-numbering primary key.
"""

import abc
import asyncio
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from hub.base.errors import ConfigurationError
from hub.base.events import log

Row: TypeAlias = dict[str, Any]

MOST_WAITING = 50_000
"""Deferred statements beyond this are dropped, rather than let a stuck disk fill memory."""
BATCH_SECONDS = 0.05


class StoreError(ConfigurationError):
    """The store cannot be read or written."""


@dataclass(frozen=True, eq=False)
class Schema:
    name: str
    migrations: Sequence[Sequence[str]]
    """The statements of each version, oldest first. A released one is never edited."""

    def __call__(self, sql: str, *parameters: Any) -> "Statement":
        return self, sql, parameters


Statement: TypeAlias = tuple[Schema, str, Sequence[Any]]


class Execute(Protocol):
    def __call__(self, sql: str, parameters: Sequence[Any] = (), /) -> list[Row]: ...


class Database(abc.ABC):
    def __init__(self) -> None:
        self._migrated: set[Schema] = set()
        self._waiting: deque[Callable[[], Statement]] = deque(maxlen=MOST_WAITING)
        self._flushing = threading.Lock()
        self._timer: threading.Timer | None = None
        self._warned = False

    @abc.abstractmethod
    def transaction(self, *, writes: bool = True) -> AbstractContextManager[Execute]:
        """Block, and run statements as one. Failures are raised as `StoreError`."""

    @abc.abstractmethod
    def peek(self, statement: Statement) -> list[Row]:
        """Read a few rows that are at most half a second old, fast enough for every call."""

    def exclusive(self) -> AbstractContextManager[Execute]:
        """A transaction that no other migration overlaps."""
        return self.transaction()

    def run_blocking(self, *statements: Statement) -> list[Row]:
        """Run statements in one transaction, after the deferred ones; give the last one's rows."""
        self.flush()
        return self._run(statements)

    async def run(self, *statements: Statement) -> list[Row]:
        return await asyncio.to_thread(self.run_blocking, *statements)

    def defer(self, make: Callable[[], Statement]) -> None:
        """Make and run a statement soon, on another thread. A failure is only a warning."""
        self._waiting.append(make)
        if self._timer is None:
            self._timer = timer = threading.Timer(BATCH_SECONDS, self.flush)
            timer.start()

    def flush(self) -> None:
        with self._flushing:
            timer, self._timer = self._timer, None
            if timer:
                timer.cancel()
            batch = [self._waiting.popleft()() for _ in range(len(self._waiting))]
            try:
                if batch:
                    self._run(batch)
            except StoreError as error:
                if not self._warned:
                    self._warned = True
                    log.warning("Reads are not being logged. %s", error)

    def close(self) -> None:
        self.flush()

    def _run(self, statements: Sequence[Statement]) -> list[Row]:
        for schema in {schema for schema, _, _ in statements}:
            self.migrate(schema)
        writes = not all(sql.startswith("SELECT") for _, sql, _ in statements)
        with self.transaction(writes=writes) as execute:
            return [execute(sql, parameters) for _, sql, parameters in statements][-1]

    def migrate(self, schema: Schema) -> None:
        if schema in self._migrated:
            return
        if self._version(schema) != len(schema.migrations):
            with self._migrating(schema) as (execute, version):
                for migration in schema.migrations[version:]:
                    for sql in migration:
                        execute(sql)
        self._migrated.add(schema)

    def _version(self, schema: Schema) -> int | None:
        try:
            with self.transaction(writes=False) as execute:
                return _stored_version(execute, schema)
        except StoreError:
            return None

    @contextmanager
    def _migrating(self, schema: Schema) -> Iterator[tuple[Execute, int]]:
        with self.exclusive() as execute:
            execute("CREATE TABLE IF NOT EXISTS versions (name TEXT PRIMARY KEY, version INTEGER)")
            version = _stored_version(execute, schema)
            if version > len(schema.migrations):
                raise StoreError(
                    f"The store's {schema.name} was written by a newer nikhub.",
                    hint="Upgrade nikhub, or set NIKHUB_STATE_DIR to another folder.",
                )
            yield execute, version
            execute(
                "INSERT INTO versions VALUES (?, ?)"
                " ON CONFLICT (name) DO UPDATE SET version = excluded.version",
                (schema.name, len(schema.migrations)),
            )


def _stored_version(execute: Execute, schema: Schema) -> int:
    rows = execute("SELECT version FROM versions WHERE name = ?", (schema.name,))
    return int(rows[0]["version"]) if rows else 0
