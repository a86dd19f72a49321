"""The call log: who called what, what was decided, and how it ended. Never a read's result."""

import asyncio
import contextvars
from collections.abc import AsyncIterator, Sequence
from typing import TypedDict, Unpack

from hub.base import json
from hub.base.errors import InvalidInput
from hub.store import approvals, idempotency
from hub.store.database import Database, Schema, Statement, like_pattern, placeholders
from hub.store.log_entry import CallState, LogEntry
from hub.store.log_rows import COLUMNS, EVICTED, entry_of, plain, values_of
from hub.store.retention import Eviction, Retention, bytes_of

RETENTION_DAYS = 90
MAX_READS = 1_000_000
FOLLOW_SECONDS = 0.5
MAX_SEARCH_WORDS = 12
MAX_SEARCH_LENGTH = 1000

_STAMP = "COALESCE(stamp, at)"
"""Version 0.1.0 stored only the date."""
_SETTLED = "digest IS NOT NULL AND outcome <> 'unknown'"

SQL = Schema(
    "log",
    [
        [
            "CREATE TABLE calls (seq {serial}, id TEXT, at DOUBLE PRECISION, owner TEXT,"
            " session TEXT, interface TEXT, tool TEXT, connector TEXT, writes INTEGER,"
            " decision TEXT, outcome TEXT, ms DOUBLE PRECISION, requests INTEGER, digest TEXT,"
            " undoes TEXT, args TEXT, error TEXT, change TEXT, undo TEXT)",
            "CREATE INDEX calls_id ON calls (id)",
            "CREATE INDEX calls_at ON calls (at)",
            "CREATE INDEX calls_owner ON calls (owner, seq)",
            "CREATE INDEX calls_digest ON calls (digest) WHERE digest IS NOT NULL",
            "CREATE INDEX calls_undoes ON calls (undoes) WHERE undoes IS NOT NULL",
        ],
        [
            "ALTER TABLE calls ADD stamp DOUBLE PRECISION",
            "CREATE INDEX calls_stamp ON calls ((COALESCE(stamp, at)))",
        ],
        [
            "ALTER TABLE calls ADD approval TEXT",
            "ALTER TABLE calls ADD job TEXT",
            "CREATE INDEX calls_job ON calls (job) WHERE job IS NOT NULL",
        ],
    ],
    Retention(
        table="calls",
        stamp=_STAMP,
        seconds=RETENTION_DAYS * 86400,
        size=bytes_of("args", "error", "change", "undo"),
        surplus=f"writes = 0 AND seq <= (SELECT MAX(seq) FROM calls) - {MAX_READS}",
        evictions=[
            Eviction(0.15, "digest IS NULL"),
            # A repeat, a look-up and a rollback need to know that there was a write.
            Eviction(
                0.15,
                f"{_SETTLED} AND change <> '{EVICTED}'",
                emptied=f"args = '{EVICTED}', change = '{EVICTED}', undo = NULL",
            ),
            Eviction(0.04, f"{_SETTLED} AND {_STAMP} < {{now}} - {idempotency.LIFETIME + 86400}"),
        ],
    ),
    joins=[approvals.SQL],
)

_DECIDED = f"(SELECT {approvals.STATE} FROM approvals WHERE approvals.id = calls.approval)"
_UNDO = (
    "(SELECT MIN(later.id) FROM calls AS later WHERE later.undoes = calls.id"
    " AND later.owner || '' = calls.owner AND {} AND later.digest IS NOT NULL)"
).format
_UNDONE_BY = _UNDO("later.outcome = 'ok'")
_UNFINISHED_UNDO = _UNDO("later.outcome IN ('partial', 'unknown')")
STATE = f"""CASE
    WHEN digest IS NOT NULL THEN CASE WHEN {_UNDONE_BY} IS NOT NULL THEN 'undone'
        WHEN {_UNFINISHED_UNDO} IS NOT NULL THEN 'partly_undone'
        ELSE outcome END
    WHEN decision = 'pending' THEN COALESCE({_DECIDED}, 'asked')
    WHEN decision = 'denied' OR (decision IN ('previewed', 'replayed') AND outcome = 'ok')
        THEN decision
    ELSE outcome END"""
"""A row's `CallState`. Every list, filter and chart goes by this."""
SENT = "CASE WHEN digest IS NULL THEN 0 ELSE 1 END"

_SELECT = f"SELECT *, {STATE} AS state, {_UNDONE_BY} AS undone_by FROM calls WHERE"
_SEARCHED = ("id", "undoes", "approval", "job", "tool", "session", "args", "change", "error")
_TEXT = " || ' ' || ".join(f"COALESCE({column}, '')" for column in _SEARCHED)
_INTO = f"INSERT INTO calls ({', '.join(COLUMNS)}, stamp) VALUES ({placeholders(COLUMNS)}"
_INSERT = f"{_INTO}, {{now}})"
_INSERT_AGAIN = f"{_INTO}, COALESCE((SELECT {_STAMP} FROM calls WHERE id = ? LIMIT 1), {{now}}))"
_DELETE_OLDER = "DELETE FROM calls WHERE id = ? AND seq < (SELECT MAX(seq) FROM calls WHERE id = ?)"
_FILTERS = {
    "id": "id = ?",
    "tool": "tool LIKE ? ESCAPE '!'",
    "connector": "connector = ?",
    "session": "session = ?",
    "outcome": "outcome = ?",
    "state": f"{STATE} = ?",
    "writes": "writes = ?",
    "sent": f"{SENT} = ?",
    "job": "job = ?",
    "search": f"LOWER({_TEXT}) LIKE LOWER(?) ESCAPE '!'",
    "undoes": "undoes = ?",
    "since": "at >= ?",
    "after": "seq > ?",
    "before": "seq < ?",
}


class CallFilters(TypedDict, total=False):
    """Which entries to find. None stands for any."""

    id: str | None
    tool: str | None
    """May hold `*`."""
    connector: str | None
    session: str | None
    outcome: str | None
    state: CallState | None
    writes: bool | None
    """Whether its tool is a write."""
    sent: bool | None
    """Whether it sent a write, as a preview or a call that waits for approval does not."""
    job: str | None
    search: str | None
    """Words that must all be in its id, tool, session, arguments, target, change or error."""
    undoes: str | None
    since: float | None
    """Seconds since the epoch."""


class LogFilters(CallFilters, total=False):
    """The same, between two entries' `seq`."""

    after: int | None
    before: int | None


class UserActivity(TypedDict):
    """How much one user has called."""

    user: str
    calls: int
    last_call: float


class CallLog:
    """Every user's calls. Only a write that was sent has a `digest` in its row."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add_later(self, entry: LogEntry) -> None:
        """Log a call that sent no write, without waiting for the disk."""
        context = contextvars.copy_context()  # It says whose secrets to mask.
        self._database.defer(lambda: SQL(_INSERT, *context.run(values_of, entry)))

    def replacing(self, entry: LogEntry) -> list[Statement]:
        """Store a write's newest state, under a new `seq` so that followers see it."""
        id_ = entry.id
        return [SQL(_INSERT_AGAIN, *values_of(entry), id_), SQL(_DELETE_OLDER, id_, id_)]

    async def find(
        self, user: str, *, limit: int = 50, **filters: Unpack[LogFilters]
    ) -> list[LogEntry]:
        """The newest entries that match, oldest first; with `after`, the next ones instead."""
        for name in filters.keys() - _FILTERS:
            hint = f"It has: {', '.join(_FILTERS)}."
            raise InvalidInput(f"The log has no filter called {name!r}.", hint=hint)
        given = {name: value for name, value in filters.items() if value is not None}
        if (pattern := filters.get("tool")) is not None:
            given["tool"] = like_pattern(pattern)
        words = _patterns(filters.get("search") or "")
        tests = [(name, value) for name, value in given.items() if name != "search"]
        tests += [("search", pattern) for pattern in words]
        where = " AND ".join(["owner = ?", *(_FILTERS[name] for name, _ in tests)])
        # `+ 0` keeps SQLite off the index on `seq`, where a filter has a better one.
        by = "seq + 0" if given.keys() & {"id", "undoes", "job"} else "seq"
        order = "ASC" if "after" in given else "DESC"
        sql = f"{_SELECT} {where} ORDER BY {by} {order} LIMIT ?"
        rows = await self._database.run(SQL(sql, user, *(plain(v) for _, v in tests), limit))
        return sorted(map(entry_of, rows), key=lambda entry: entry.seq)

    async def follow(
        self, user: str, after: int, **filters: Unpack[CallFilters]
    ) -> AsyncIterator[LogEntry]:
        """Each entry after this `seq`, as any process logs it."""
        losses = len(self._database.losses)
        while True:
            entries = await self.find(user, limit=500, after=after, **filters)
            if losses != (losses := len(self._database.losses)):  # A new store counts from 1.
                after, entries = 0, []
            for entry in entries:
                after = entry.seq
                yield entry
            await asyncio.sleep(0 if entries else FOLLOW_SECONDS)

    async def get(self, user: str, call_id: str) -> LogEntry | None:
        return next(iter(await self.find(user, id=call_id)), None)

    async def undo_of(self, user: str, call_id: str) -> LogEntry | None:
        """The call that took this one back, if one has."""
        attempts = await self.find(user, undoes=call_id, outcome="ok")
        return next((entry for entry in attempts if entry.sent), None)

    async def writes_since(
        self, user: str, stamp: float, *, session: str | None = None, limit: int
    ) -> list[LogEntry]:
        """The newest writes that may have landed since a time of the store's, oldest first."""
        only = [] if session is None else [session]
        rows = await self._database.run(
            SQL(  # `|| ''` and `+ 0` keep it to the index on time.
                f"{_SELECT} {_STAMP} >= ? AND owner || '' = ?"
                f"{' AND session = ?' * len(only)} AND digest IS NOT NULL AND outcome <> 'failed'"
                " ORDER BY seq + 0 DESC LIMIT ?",
                *(stamp, user, *only, limit),
            )
        )
        return [*map(entry_of, reversed(rows))]

    async def possible_writes(
        self, connectors: Sequence[str], *, begun: tuple[float, float], ended_after: float
    ) -> list[LogEntry]:
        """Every user's writes that may have landed through these connectors, newest first.

        They were sent within `begun`, and are not known to have ended before `ended_after`. Both
        are by the store's clock.
        """
        rows = await self._database.run(
            SQL(
                f"{_SELECT} {_STAMP} BETWEEN ? AND ?"
                " AND digest IS NOT NULL AND outcome <> 'failed'"
                f" AND (outcome = 'unknown' OR {_STAMP} + ms / 1000 >= ?)"
                f" AND connector IN ({placeholders(connectors)}) ORDER BY {_STAMP} DESC LIMIT 2000",
                *(*begun, ended_after, *connectors),
            )
        )
        return [*map(entry_of, rows)]

    async def users(self) -> list[UserActivity]:
        """Everyone who has a logged call."""
        rows = await self._database.run(
            SQL("SELECT owner, COUNT(*) AS calls, MAX(at) AS last FROM calls GROUP BY owner")
        )
        return [UserActivity(user=r["owner"], calls=r["calls"], last_call=r["last"]) for r in rows]


def _patterns(search: str) -> list[str]:
    """For each word, what matches it within a column's JSON."""
    words = search.split()
    if len(words) > MAX_SEARCH_WORDS or len(search) > MAX_SEARCH_LENGTH:
        raise InvalidInput(
            f"A search has at most {MAX_SEARCH_WORDS} words and {MAX_SEARCH_LENGTH:,} characters.",
            hint="Keep the rarest words.",
        )
    return [like_pattern(f"*{json.dumps(word)[1:-1]}*") for word in words]
