"""Approvals: pending, then approved or denied, then used up by the repeated call.

A call finds its approval by `digest`. A row that has none any more is only a record. A job's
approval serves that job alone: its digest includes the job, and `subject` holds the plain one.
"""

import secrets
from collections.abc import Sequence
from dataclasses import replace

from hub.base import json
from hub.base.approvals import Approval
from hub.base.errors import Conflict, NotFound
from hub.store import idempotency
from hub.store.clock import by_local_clock
from hub.store.cutting import LONG, SHORT, cut, cut_preview, stored_preview
from hub.store.database import Database, Row, Schema, placeholders
from hub.store.retention import Eviction, Retention, bytes_of

LIFETIME = 15 * 60
"""How long an approval waits for a decision, and then for its call."""
JOB_LIFETIME = 7 * 86400
"""The same for a job's, which nobody is watching."""
MAX_RECORDS = 50

_LIFETIME = f"CASE WHEN job IS NULL THEN {LIFETIME} ELSE {JOB_LIFETIME} END"
_CURRENT = f"expires BETWEEN {{date}} AND {{date}} + {LIFETIME} + {_LIFETIME}"
"""An approval that expires far ahead was stored by a wrong clock, and must not last."""
IS_PENDING = f"state = 'pending' AND {_CURRENT}"
STATE = f"CASE WHEN state = 'pending' AND NOT ({_CURRENT}) THEN 'expired' ELSE state END"
"""How an approval stands now."""
_IS_OPEN = f"digest IS NOT NULL AND {_CURRENT}"
_COLUMNS = f"*, {{date}} AS now, {_CURRENT} AS is_current"
_SELECT = f"SELECT {_COLUMNS} FROM approvals WHERE"
_STAMP = "COALESCE(stamp, expires)"
CLOSING = f"digest = NULL, state = CASE WHEN {IS_PENDING} THEN 'withdrawn' ELSE state END"
"""Assignments that leave only the record."""

SQL = Schema(
    "approvals",
    [
        [
            "CREATE TABLE approvals (id TEXT PRIMARY KEY, owner TEXT, digest TEXT, state TEXT,"
            " tool TEXT, reason TEXT, preview TEXT, expires DOUBLE PRECISION,"
            " UNIQUE (owner, digest))"
        ],
        ["ALTER TABLE approvals ADD stamp DOUBLE PRECISION"],
        [
            "ALTER TABLE approvals ADD job TEXT",
            "ALTER TABLE approvals ADD subject TEXT",
            "ALTER TABLE approvals ADD target TEXT",
            "ALTER TABLE approvals ADD asked_by TEXT",
            "ALTER TABLE approvals ADD decided_by TEXT",
            "UPDATE approvals SET subject = digest",
            "CREATE INDEX approvals_job ON approvals (job, state, expires)",
            "CREATE INDEX approvals_subject ON approvals (subject)",
            "CREATE INDEX approvals_expires ON approvals (owner, state, expires)",
        ],
        [  # See `announcements`.
            "ALTER TABLE approvals ADD stage TEXT",
            "ALTER TABLE approvals ADD announcement TEXT",
            "ALTER TABLE approvals ADD connector TEXT",
            "ALTER TABLE approvals ADD message TEXT",
            "CREATE INDEX approvals_stage ON approvals (stage) WHERE stage IS NOT NULL",
        ],
    ],
    Retention(
        table="approvals",
        stamp=_STAMP,
        seconds=idempotency.LIFETIME,  # As long as its job may be there to learn how it ended.
        size=bytes_of("reason", "preview"),
        evictions=[
            Eviction(0.01, f"job IS NULL AND stage IS NULL AND NOT ({_IS_OPEN})"),
            Eviction(0.03, f"job IS NULL AND {IS_PENDING}"),
            # A job's expires early. If it were gone, the job would only ask again.
            Eviction(0.03, "job IS NOT NULL AND preview <> ''", "preview = '', expires = 0"),
        ],
    ),
)


class Approvals:
    """Each is found by the digest of the call that it is for."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def request(self, approval: Approval, digest: str) -> Approval:
        """Keep a pending approval. Asking again for the same call gives the same one."""
        user, preview = approval.user, json.dumps(cut_preview(approval.preview, LONG))
        own, job = _own(digest, approval.job), approval.job
        expired = f"owner = ? AND digest = ? AND NOT ({_CURRENT})"
        [row] = await self._database.run(
            SQL(f"UPDATE approvals SET digest = NULL WHERE {expired}", user, own),
            SQL(
                "INSERT INTO approvals (id, owner, digest, subject, job, target, tool, asked_by,"
                " reason, preview, state, expires, stamp)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'pending', {date} + ?, {now})"
                " ON CONFLICT (owner, digest)"
                " DO UPDATE SET reason = excluded.reason, preview = excluded.preview"
                " RETURNING id, expires, {date} AS now",
                *(secrets.token_hex(5), user, own, digest, job, _target(approval), approval.tool),
                *(approval.asked_by, cut(approval.reason, SHORT), preview),
                JOB_LIFETIME if job else LIFETIME,
            ),
        )
        return replace(
            approval, id=row["id"], expires_at=by_local_clock(row["expires"], row["now"])
        )

    async def use(self, user: str, digests: Sequence[str]) -> bool | None:
        """Use up the decision on the call that has any of these digests, if there is one."""
        row = await self._use(
            user, f"job IS NULL AND subject IN ({placeholders(digests)})", digests
        )
        return row["state"] == "approved" if row else None

    async def take(self, wanted: Approval, digests: Sequence[str]) -> Approval | None:
        """As `use`, and give `wanted` as it was decided. The first digest is today's.

        A denial or an expiry holds for the rest of a job, for that tool on that target.
        """
        user, job = wanted.user, wanted.job
        theirs = f"job IS NULL AND subject IN ({placeholders(digests)})"
        if job is None:
            row = await self._use(user, theirs, digests)
            return _decided(wanted, row) if row else None
        own = _own(digests[0], job)
        ours = f"(digest = ? AND state = 'approved' OR {theirs})"
        if row := await self._use(user, ours, [own, *digests]):
            return _decided(wanted, row)
        rows = await self._database.run(
            SQL(f"{_SELECT} job = ? AND target = ? AND digest IS NOT NULL", job, _target(wanted))
        )
        for row in [row for row in rows if row["digest"] == own] or rows:
            if row["state"] == "denied" or not row["is_current"]:
                decided = _decided(wanted, row)
                return decided if row["state"] == "denied" else replace(decided, state="expired")
        return None

    async def _use(self, user: str, which: str, values: Sequence[str]) -> Row | None:
        rows = await self._database.run(
            SQL(
                f"UPDATE approvals SET digest = NULL WHERE owner = ? AND {which}"
                f" AND state <> 'pending' AND {_IS_OPEN} RETURNING id, state, decided_by",
                *(user, *values),
            )
        )
        return min(rows, key=lambda row: row["state"] == "approved", default=None)

    async def renew(self, used: Approval, digest: str) -> None:
        """Make an approval that was used up good for one more attempt."""
        own = _own(digest, used.job)
        await self._database.run(
            SQL(f"UPDATE approvals SET {CLOSING} WHERE owner = ? AND digest = ?", used.user, own),
            SQL(
                "UPDATE approvals SET digest = ?, subject = ?, job = ?, expires = {date} + ?"
                " WHERE id = ?",
                *(own, digest, used.job, JOB_LIFETIME if used.job else LIFETIME, used.id),
            ),
        )

    async def settle(self, decided: Approval, digest: str) -> None:
        """The call has been decided on the spot, so nobody may decide it again."""
        await self._database.run(
            SQL(
                "UPDATE approvals SET digest = NULL, state = ?, decided_by = ?, stamp = {now}"
                f" WHERE owner = ? AND digest = ? AND {IS_PENDING}",
                *(decided.state, decided.decided_by, decided.user, _own(digest, decided.job)),
            )
        )

    async def pending(self, user: str) -> list[Approval]:
        """One whose row is damaged is left out, until its call is repeated."""
        return await self._find(f"owner = ? AND {IS_PENDING} ORDER BY {_STAMP}", user)

    async def ended(self, user: str) -> list[Approval]:
        """The latest that wait no longer, oldest first."""
        latest = f"ORDER BY {_STAMP} DESC LIMIT {MAX_RECORDS}"
        return (await self._find(f"owner = ? AND NOT ({IS_PENDING}) {latest}", user))[::-1]

    async def get(self, user: str, id_: str) -> Approval | None:
        """One approval, however it stands."""
        return next(iter(await self._find("owner = ? AND id = ?", user, id_)), None)

    async def _find(self, where: str, *values: str) -> list[Approval]:
        rows = await self._database.run(SQL(f"{_SELECT} {where}", *values))
        return [approval for row in rows if (approval := _approval(row))]

    async def decide(
        self, user: str, id_: str, *, approved: bool, by: str | None = None
    ) -> Approval:
        """A decision is final: it may be repeated, but not changed."""
        state, this = "approved" if approved else "denied", f"owner = ? AND id = ? AND {_IS_OPEN}"
        reading = SQL(f"{_SELECT} {this}", user, id_)
        deciding = SQL(
            f"UPDATE approvals SET state = ?, decided_by = ?, expires = {{date}} + {_LIFETIME},"
            f" stamp = {{now}} WHERE state = 'pending' AND {this}",
            *(state, by, user, id_),
        )
        rows = await self._database.run(reading)
        if rows and _approval(rows[0]):  # What cannot be shown cannot be decided.
            rows = await self._database.run(deciding, reading)
        if not (rows and (approval := _approval(rows[0]))):
            raise NotFound(
                f"No approval {id_} is waiting; it may have expired or been used.",
                hint="Repeat the call to ask again, or see: nikhub approvals list",
            )
        if approval.state != state:
            raise Conflict(
                f"Approval {id_} has already been {approval.outcome}, and a decision is final.",
                hint="A later call asks again.",
            )
        return approval


def _own(digest: str, job: str | None) -> str:
    return json.digest(digest, job) if job else digest


def _target(approval: Approval) -> str:
    return json.digest(approval.tool, approval.preview["target"])


def _decided(wanted: Approval, row: Row) -> Approval:
    return replace(wanted, id=row["id"], state=row["state"], decided_by=row["decided_by"])


def _approval(row: Row) -> Approval | None:
    if (preview := stored_preview(row["preview"])) is None:
        return None
    return Approval(
        row["tool"],
        row["reason"],
        preview,
        id=row["id"],
        user=row["owner"],
        expires_at=by_local_clock(row["expires"], row["now"]),
        asked_by=row["asked_by"],
        job=row["job"],
        state="expired" if row["state"] == "pending" and not row["is_current"] else row["state"],
        decided_by=row["decided_by"],
    )
