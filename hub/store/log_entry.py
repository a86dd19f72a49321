"""What the log records of a call, and of the write that it made."""

import enum
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Literal, NotRequired, TypeAlias, TypedDict

from hub.base.approvals import Preview
from hub.base.errors import ErrorJson
from hub.base.json import Json

MAX_INVERSE_BYTES = 1 << 20
"""A longer inverse is not kept at all, since part of one would destroy the rest."""

Decision: TypeAlias = Literal["allowed", "approved", "pending", "denied", "previewed", "replayed"]
Outcome: TypeAlias = Literal["ok", "failed", "cancelled", "partial", "unknown"]
CallState: TypeAlias = Literal[
    Outcome,
    "undone",
    "partly_undone",
    "previewed",
    "replayed",
    "pending",
    "approved",
    "denied",
    "expired",
    "withdrawn",
    "asked",
]
"""How a call stands now. One that waited stands as its approval does, or as `asked` once the
store no longer has that."""


class WriteState(enum.Enum):
    """How far a write has come. Once it is sent, the value is the log's `outcome`."""

    PLANNED = "planned"
    """Worked out, and not sent."""
    UNKNOWN = "unknown"
    """On its way, or its answer was lost."""
    LANDED = "ok"
    PARTIAL = "partial"
    """A first request landed, and a later one failed."""
    REFUSED = "failed"
    """Sent, with nothing applied."""

    @property
    def was_sent(self) -> bool:
        return self is not WriteState.PLANNED

    @property
    def may_have_landed(self) -> bool:
        return self not in (WriteState.PLANNED, WriteState.REFUSED)


class Account(TypedDict, total=False):
    """Whom a write was sent as, so far as the service tells."""

    account: str
    workspace: str


def describe_account(names: Account) -> str:
    """Such as `ada in acme`; empty if the service names neither."""
    return " in ".join(filter(None, (names.get("account"), names.get("workspace"))))


@dataclass(frozen=True, kw_only=True)
class Inverse:
    """The call that takes a write back, and where it must be made."""

    tool: str
    args: Mapping[str, Json]
    expect: Mapping[str, Json]
    """Fields that the thing must still show, even if the inverse does not set them."""
    base_url: str
    workspace: str | None
    state: Mapping[str, str] | None = None
    """A fingerprint of each field as the write left it. Version 0.1.0 stored none."""
    signed_by: Mapping[str, str] = field(default_factory=dict)
    """A fingerprint of each secret that signed the write; the credential's is under ""."""
    leaves: str | None = None


ItemState: TypeAlias = Literal["untouched", "unsure", "applied", "earlier", "held"]
"""The last two were left out, being `applied` or `unsure` in an earlier call."""


class ItemRecord(TypedDict):
    """One item of a bulk edit."""

    thing: str
    """A hash of its server and target."""
    asked: str
    """A hash of that and of what the call asks of it."""
    state: ItemState


@dataclass(kw_only=True)
class WriteRecord:
    """A write, from its plan to its outcome."""

    preview: Preview
    state: WriteState = WriteState.PLANNED
    digest: str | None = None
    """Equal for writes that ask the same of the same server."""
    account: Account = field(default_factory=Account)
    inverse: Inverse | None = None
    sent_at: float | None = None
    """While its outcome is unknown: when the call began, by the service's clock."""
    items: Mapping[str, ItemRecord] | None = None
    """Those of a bulk edit, by name."""


class ChangeJson(Preview, Account):
    """A log entry's `change`."""

    sent_at: NotRequired[float]


class LogEntryJson(TypedDict):
    """A log entry as `Hub.log` gives it."""

    seq: int
    id: str
    at: float
    user: str
    session: str | None
    interface: str
    tool: str
    connector: str | None
    writes: bool
    decision: Decision
    outcome: Outcome
    state: CallState
    ms: float
    requests: int
    digest: str | None
    undoes: str | None
    undone_by: str | None
    approval: str | None
    job: str | None
    args: Json
    error: ErrorJson | None
    change: ChangeJson | None
    undo: dict[str, Json] | None


@dataclass(kw_only=True, slots=True)
class LogEntry:
    """One call. Each stage of the pipeline adds what it learns."""

    id: str
    at: float
    user: str
    session: str | None
    interface: str
    tool: str
    connector: str | None = None
    writes: bool = False
    decision: Decision = "allowed"
    outcome: Outcome = "ok"
    """Of a write that was sent, its state decides this."""
    ms: float = 0.0
    requests: int = 0
    undoes: str | None = None
    """For an undo, the id of the call that it takes back."""
    approval: str | None = None
    """The id of the approval that it was left waiting for."""
    job: str | None = None
    """The id of the inbox's job that made the call."""
    args: Json = None
    error: ErrorJson | None = None
    write: WriteRecord | None = None
    """Set once a write has been planned."""
    seq: int = 0
    """Its place in the log, once it has been read from there."""
    stamp: float = 0.0
    """When it was first stored, by the store's clock, once it has been read from there."""
    state: CallState = "ok"
    """Once it has been read from the log, which alone knows what has happened since."""
    undone_by: str | None = None
    """Likewise, the id of the call that took it back."""

    @property
    def sent(self) -> WriteRecord | None:
        """The call's write, if it was sent."""
        return self.write if self.write and self.write.state.was_sent else None

    def to_json(self) -> LogEntryJson:
        write, sent = self.write, self.sent
        outcome: Json = sent.state.value if sent else self.outcome
        change: Json = write and {**write.preview, **write.account}
        if write and write.sent_at:
            change["sent_at"] = write.sent_at
        return LogEntryJson(
            seq=self.seq,
            id=self.id,
            at=self.at,
            session=self.session,
            interface=self.interface,
            tool=self.tool,
            connector=self.connector,
            writes=self.writes,
            decision=self.decision,
            outcome=outcome,
            state=self.state,
            ms=self.ms,
            requests=self.requests,
            digest=sent.digest if sent else None,
            undoes=self.undoes,
            undone_by=self.undone_by,
            approval=self.approval,
            job=self.job,
            args=self.args,
            error=self.error,
            change=change,
            undo=asdict(write.inverse) if write and write.inverse else None,
            user=self.user,
        )
