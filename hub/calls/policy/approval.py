"""Decides whether a write needs a person's approval, and gets it."""

import asyncio
import contextlib
import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from hub.base import json
from hub.base.approvals import Approval, Requester, approve_all, requester
from hub.base.caller import OPERATOR_USER
from hub.base.comparison import without
from hub.base.errors import ApprovalRequired, HubError, PermissionDenied
from hub.base.secrets import redact, redact_json
from hub.base.tasks import settle
from hub.calls.connector_call import ConnectorCall
from hub.calls.plan import WritePlan
from hub.config.notify import notify_of
from hub.store.announcements import FEED
from hub.store.feeds import FeedStore

DECLINED = "declined"
EXPIRED = "approval_expired"
"""The codes of the errors of a write that was not approved."""

_GOES_ON = "The work then goes on by itself, so do not repeat this call."
_MUST_REPEAT = "That sends nothing: repeat this same call afterwards."


class Consent:
    """A person's decision on one write."""

    def __init__(self, call: ConnectorCall) -> None:
        self._call = call
        self._approvals = call.services.store.approvals
        self._used: tuple[Approval, str] | None = None
        job = requester.get()
        self._job = job if job and job.store is call.services.store else None

    async def obtain(self, plan: WritePlan, concern: str | None) -> str | None:
        """Return once the write may go ahead. `concern` is the guard's, if it has one.

        If a person has just looked at it, gives its `subject`, which may since have changed.
        """
        call = self._call
        if (reason := _reason(call, concern)) is None:
            return None
        if call.mode == "auto":
            raise PermissionDenied(
                f"{reason} In auto mode nobody is there to approve it.",
                hint="Do it in a new session, or in edit mode.",
            )
        approval, approve = _approval(call, plan, reason, self._job), call.caller.approve
        digest = await subject(call, plan)
        if stored := await self._approvals.take(approval, [digest, _first_subject(call, plan)]):
            _require_approved(stored)
            call.entry.decision, self._used = "approved", (stored, digest)
            return None
        decision = await settle(approve(approval)) if approve else None
        if decision is None:
            raise await self._leave_pending(approval, digest)
        # A callback's "no" is truthy too.
        approval = replace(approval, state="approved" if decision is True else "denied")
        await self._approvals.settle(replace(approval, decided_by=call.caller.describe()), digest)
        _require_approved(approval)
        call.entry.decision = "approved"
        return None if approve is approve_all else digest

    async def give_back(self) -> None:
        """The write did not happen, so a stored approval serves the next attempt."""
        if self._used:
            with contextlib.suppress(HubError):  # The person is then asked again.
                await self._approvals.renew(*self._used)

    async def _leave_pending(self, approval: Approval, digest: str) -> ApprovalRequired:
        call, approval = self._call, await self._approvals.request(approval, digest)
        if self._job:
            self._job.awaited.add(approval.id)
        call.entry.decision = "pending"
        call.meta["approval"] = approval.to_json()
        call.services.events.emit("approval:requested", **approval.to_json())
        how = f"Ask the user to run `nikhub approvals approve {approval.id}`."
        if place := await _announced_in(call):
            how = f"It is being announced in {place}. The user can decide there, or run"
            how += f" `nikhub approvals approve {approval.id}`."
        return ApprovalRequired(
            f"{call.tool.name} on {approval.preview['target']} needs approval. {approval.reason}",
            hint=f"{how} {_GOES_ON if approval.job else _MUST_REPEAT}",
        )


async def _announced_in(call: ConnectorCall) -> str | None:
    """Where this caller's waiting writes are posted, if a server is doing that now."""
    if not (call.settings.approvals and call.caller.user == OPERATOR_USER):
        return None
    with contextlib.suppress(HubError):
        feed = (await FeedStore(call.services.store.database).statuses()).get(FEED)
        if (notify := notify_of(call.settings)) and feed and feed.is_running and not feed.problem:
            return f"{notify.to} on {notify.connector}"
    return None


def _approval(call: ConnectorCall, plan: WritePlan, reason: str, job: Requester | None) -> Approval:
    preview = plan.preview.copy()
    if plan.files:
        preview["files"] = sorted(map(str, plan.files))
    return Approval(
        call.tool.name,
        redact(" ".join([reason, *plan.notes])),
        redact_json(preview),
        user=call.caller.user,
        asked_by=job.name if job else call.caller.describe(),
        job=job.job if job else None,
    )


def _require_approved(approval: Approval) -> None:
    if approval.state == "expired":
        raise PermissionDenied(
            "The approval of this write expired, so it was not sent.",
            hint="Do not try it again. To ask again, run `nikhub events replay` on its event.",
            code=EXPIRED,
        )
    if approval.state != "approved":
        who = f" It was {approval.outcome}." if approval.decided_by else ""
        message = f"The user declined this write.{who}"
        raise PermissionDenied(message, hint="Do not try it again.", code=DECLINED)


async def subject(call: ConnectorCall, plan: WritePlan) -> str:
    """What an approval is for: this call, on the thing as it is, with this content."""
    change = plan.change
    state = without([change.before, change.after], call.connection.connector.incidental)
    files = await asyncio.to_thread(_file_digests, plan.files) if plan.files else []
    what = (change.target, state, change.also_deletes, files, call.tool.spec.route)
    return json.digest(call.connection.hash, call.tool.name, call.args, what)


def _first_subject(call: ConnectorCall, plan: WritePlan) -> str:
    """The same as version 0.1.0 stored it, for an approval that was waiting at the upgrade."""
    shown = (plan.preview["target"], plan.preview["before"])
    return json.digest(call.connection.hash, call.tool.name, call.args, shown)


def _file_digests(paths: Iterable[Path]) -> list[str]:
    digests = []
    for path in sorted(paths):
        with contextlib.suppress(OSError), path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digests


def _reason(call: ConnectorCall, concern: str | None) -> str | None:
    if concern:
        return concern
    if call.mode == "ask":
        return "The hub is set to ask before each write."
    if call.mode == "edit" and call.tool.spec.destructive:
        return "It is destructive."
    return None
