"""What a caller asks for besides the arguments."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from hub.store.log_entry import Account, Inverse, ItemState

if TYPE_CHECKING:
    from hub.connections.trace import ReadTrace
    from hub.sdk import StreamedMessage


@dataclass(frozen=True)
class Undoing:
    """Marks a call as the inverse of a logged write."""

    call_id: str
    inverse: Inverse
    account: Account
    """Whom that write was sent as."""
    retried: bool = False
    """Its caller never had the answer to an earlier attempt, and gets that one's result."""
    unfinished: int = 0
    """How many earlier undos of a bulk edit have ended before all its items were restored."""
    restored: Collection[str] = ()
    """The items that they did restore, each as the `thing` of its record."""


@dataclass(frozen=True, kw_only=True)
class CallOptions:
    """The keywords of `Hub.call`, and what an undo or a workflow adds."""

    all: bool = False
    """Follow every page."""
    raw: bool = False
    """Give the service's payload rather than the view."""
    raw_once: bool = False
    """Its cursor is for another reader, and gives the view."""
    with_raw: bool = False
    """Give each view its payload too, under the key `raw`."""
    dry_run: bool = False
    check_only: bool = False
    """A write is refused unless it could go out now with no approval. Nothing is sent or logged."""
    draft: "StreamedMessage | None" = None
    idempotency_key: str | None = None
    for_agent: bool = False
    """Keep to the token budget, and leave out empty fields."""
    patient: bool = True
    """A read waits out a rate limit or an outage, for as long as its deadline allows."""
    undoing: Undoing | None = None
    only_reads: bool = False
    """It came by `hub_read`, so no step of it may write."""
    shown: Literal["whole", "part", "nothing"] = "whole"
    """How much of the result its agent gets, where this is a step of a workflow."""
    shown_keys: Collection[str] = ()
    """Of a result that is shown in part, the keys that are shown whole."""
    built_from: Collection[str] = ()
    """Fingerprints of the values that a workflow has just put into the arguments."""
    sent_before: Mapping[str, ItemState] = field(default_factory=dict)
    """The items that a bulk edit leaves out, by either hash of their `ItemRecord`."""
    trace: "ReadTrace | None" = None
    """Makes a read a test of the service, and records it."""
