"""When a failed job is tried again, and when it is given up as dead."""

from hub.base.errors import (
    ApprovalRequired,
    Conflict,
    HubError,
    InvalidInput,
    NotFound,
    PermissionDenied,
    ToolError,
)
from hub.base.events import log
from hub.base.secrets import redact, redact_json
from hub.store.database import Statement
from hub.store.inbox import Lease

BACKOFF: tuple[float, ...] = (1, 5, 15, 60, 300, 900, 3600, 7200, 14400)
"""Seconds before each further attempt."""
APPROVAL_BACKOFF: tuple[float, ...] = (30,) * 120


def may_pass(error: Exception) -> bool:
    return not isinstance(error, InvalidInput | PermissionDenied | NotFound | Conflict)


def ending(lease: Lease, cause: Exception) -> Statement:
    if not isinstance(cause, HubError):
        log.debug("A handler failed", exc_info=cause)
    error = cause if isinstance(cause, HubError) else ToolError(f"The handler failed: {cause!r}")
    waits = APPROVAL_BACKOFF if isinstance(error, ApprovalRequired) else BACKOFF
    shown = redact_json(error.to_json())
    if may_pass(error) and lease.attempts <= len(waits):
        wait = max(waits[lease.attempts - 1], error.retry_after or 0)
        return lease.ending("pending", shown, wait=wait)
    job = f"{lease.handler} {lease.task}".strip() or "sorting"
    log.warning("Gave up on %s: %s See: nikhub events --state dead", job, redact(str(error)))
    return lease.ending("dead", shown)
