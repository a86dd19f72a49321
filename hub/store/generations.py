"""Counters that go into cache keys, so that raising one outdates entries in every process."""

from collections import Counter

from hub.store.database import Database, Schema, Statement, StoreError

SQL = Schema("generations", [["CREATE TABLE generations (scope TEXT PRIMARY KEY, count BIGINT)"]])


class Generations:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._here: Counter[str] = Counter()

    def of(self, scope: str) -> tuple[int, int]:
        try:
            rows = self._database.peek(SQL("SELECT count FROM generations WHERE scope = ?", scope))
        except StoreError:
            rows = []
        return self._here[scope], rows[0]["count"] if rows else 0

    def advancing(self, scope: str) -> Statement:
        """Advance a scope here and now; the statement does so for the other processes."""
        self._here[scope] += 1
        return SQL(
            "INSERT INTO generations VALUES (?, 1)"
            " ON CONFLICT (scope) DO UPDATE SET count = generations.count + 1",
            scope,
        )
