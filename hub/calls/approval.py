"""Decides whether a write needs a person's word, and gets it."""

from collections.abc import Mapping

from hub.base import json
from hub.base.caller import Approval
from hub.base.errors import ApprovalRequired, PermissionDenied
from hub.base.json import Json
from hub.base.secrets import redact_json
from hub.base.tasks import settle
from hub.calls.call import Call


async def obtain(call: Call, preview: Mapping[str, Json], concern: str | None) -> None:
    """Return once the write may go ahead. `concern` is the guard's, if it has one."""
    reason = _reason(call, concern)
    if reason is None:
        return
    if call.mode == "auto":
        raise PermissionDenied(
            f"{reason} In auto mode nobody is there to approve it.",
            hint="Do it in a new session, or in edit mode.",
        )
    services, user = call.connection.services, call.caller.user
    digest = subject(call, preview)
    approval = Approval(call.tool.name, reason, redact_json(preview), user=user)
    decision = await services.store.approvals.use(user, digest)
    if decision is None and call.caller.approve:
        decision = await settle(call.caller.approve(approval))
    if decision is None:
        approval = await services.store.approvals.request(approval, digest)
        call.entry.decision = "pending"
        call.meta["approval"] = dict(vars(approval))
        services.events.emit("approval:requested", **vars(approval))
        raise ApprovalRequired(
            f"{call.tool.name} on {preview['target']} needs approval. {reason}",
            hint=f"Ask the user to run `nikhub approvals approve {approval.id}`. That sends"
            " nothing: repeat this same call afterwards.",
        )
    if not decision:
        raise PermissionDenied("The user declined this write.", hint="Do not try it again.")
    call.entry.decision = "approved"


def subject(call: Call, preview: Mapping[str, Json]) -> str:
    """What an approval is for: this call, on this thing as it was shown."""
    shown = (preview["target"], preview["before"])
    return json.digest(call.connection.hash, call.tool.name, call.args, shown)


def _reason(call: Call, concern: str | None) -> str | None:
    if concern:
        return concern
    if call.mode == "ask":
        return "The hub is set to ask before each write."
    if call.mode == "edit" and call.tool.spec.destructive:
        return "It is destructive."
    return None
