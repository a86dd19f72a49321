"""Taking a logged write back by its inverse."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace

from hub.base import json
from hub.base.comparison import differences, fingerprint, without
from hub.base.errors import Conflict, InvalidInput, NotFound
from hub.base.events import log
from hub.base.json import Json
from hub.base.secrets import MASK, redact_json
from hub.calls.connector_call import ConnectorCall
from hub.calls.options import Undoing
from hub.calls.writes import items, plans
from hub.calls.writes.outcomes import Outcomes
from hub.catalog import own
from hub.catalog.tools import tool_name
from hub.connections import health
from hub.connections.call_context import CallContext
from hub.connections.connection import Connection
from hub.sdk import Change, Undo
from hub.sdk.bulk_edits import Bulk
from hub.store.cutting import is_cut
from hub.store.log import CallLog
from hub.store.log_entry import MAX_INVERSE_BYTES, Inverse, LogEntry, WriteState, describe_account


def declared(change: Change, result: Json) -> Undo | None:
    """The inverse that the plugin gives for a result."""
    try:
        return change.undo(result) if change.undo else None
    except Exception as error:  # The write has landed; that must not turn into a failure.
        log.warning("The write to %s has no inverse: %r", change.target, error)
        return None


def inverse(call: ConnectorCall, ctx: CallContext, change: Change, result: Json) -> Inverse | None:
    """What the log keeps so that a write can be undone."""
    if not (undo := declared(change, result)):
        return None
    return _kept(call, ctx, undo, _left_by(call, change, result, undo))


def inverse_of_bulk(
    call: ConnectorCall, ctx: CallContext, bulk: Bulk, outcomes: Outcomes
) -> Inverse | None:
    """One inverse for the items that were changed. An item goes by its place, as names change."""
    undos, left, stay = list[Undo](), dict[str, Json](), list[str]()
    for name, each in outcomes.items():
        if each.touched and each.change and (undo := declared(each.change, each.result)):
            fields = _left_by(call, each.change, each.result, undo)
            left |= {f"{len(undos)}.{key}": value for key, value in fields.items()}
            undos.append(undo)
        elif each.touched:
            stay.append(name)
    if not (undos and bulk.combine):
        return None
    leaves = [*dict.fromkeys(undo.leaves for undo in undos if undo.leaves)]
    leaves += [f"Any change to {', '.join(stay)} stays."] * bool(stay)
    expect = {str(place): dict(undo.expect or {}) for place, undo in enumerate(undos)}
    whole = replace(bulk.combine(undos), expect=expect, leaves=" ".join(leaves) or None)
    return _kept(call, ctx, whole, left)


def _left_by(call: ConnectorCall, change: Change, result: Json, undo: Undo) -> Mapping[str, Json]:
    """The thing's fields as the write left them."""
    left = {**(change.before or {}), **change.after} if change.after else {}
    shown = result if isinstance(result, Mapping) else {}
    # An undo that sets a whole list must not take what a colleague added during the write for ours.
    shared = plans.added_by_others(change, shown) & undo.args.keys()
    left |= {key: value for key, value in shown.items() if key not in shared}
    left |= undo.expect or {}
    return dict(without(left, call.connection.connector.incidental))


def _kept(
    call: ConnectorCall, ctx: CallContext, undo: Undo, left: Mapping[str, Json]
) -> Inverse | None:
    args, connection = dict(undo.args), call.connection
    if redact_json(args) != args or (ctx.counts.masked and MASK in json.dumps(args)):
        ctx.note("This cannot be undone, since the log keeps no secret and the old text had one.")
        return None
    kept = Inverse(
        tool=tool_name(connection.name, undo.operation),
        args=args,
        expect=dict(undo.expect or {}),
        base_url=connection.base_url,
        workspace=call.meta.get("workspace"),
        state={key: fingerprint(value) for key, value in left.items()},
        signed_by={name or "": _signer(connection, name) for name in ctx.wrote_with or [None]},
        leaves=undo.leaves,
    )
    if len(json.encode(asdict(kept))) > MAX_INVERSE_BYTES:
        ctx.note("This cannot be undone, since what it replaced is too large for the log.")
        return None
    return kept


def _signer(connection: Connection, secret: str | None) -> str:
    held = connection.secrets.get(secret)
    return fingerprint(held and held.account_key)


def has_effect(entry: LogEntry) -> bool:
    """Whether a logged call has changed anything, or may have."""
    write = entry.write
    return bool(write and write.state.may_have_landed and not items.changed_nothing(write.items))


async def prepare(calls: CallLog, user: str, call_id: str) -> Undoing:
    """The call that undoes a logged one, or the plain reason why there is none."""
    if (entry := await calls.get(user, call_id.strip())) is None:
        raise NotFound(f"The log has no call {call_id}.", hint="See: nikhub log --writes")
    if entry.connector is None and own.runs_steps(entry.tool):
        raise InvalidInput(
            f"Call {call_id} ({entry.tool}) is a workflow, whose steps are undone one by one.",
            hint="For their ids, see: nikhub log --writes",
        )
    if not ((write := entry.write) and has_effect(entry)):
        raise InvalidInput(f"Call {call_id} ({entry.tool}) changed nothing to undo.")
    landed = write.state is WriteState.LANDED
    if not write.inverse:  # A bulk edit has one even if some of its items failed.
        target = write.preview["target"]
        why = "it has no inverse" if landed else f"it ended as {write.state.value}"
        if landed and is_cut(write.preview):
            why = "the log holds only part of it"
        raise InvalidInput(
            f"Call {call_id} ({entry.tool}) cannot be undone: {why}.",
            hint=f"Put {'it' if is_cut(target) else target} right by hand.",
        )
    sent = await calls.find(user, undoes=entry.id, sent=True, limit=10_000)
    attempts = [*filter(_is_unfinished, sent)]
    restored = {
        item["thing"]
        for each in attempts
        if each.sent and each.state not in ("undone", "partly_undone")
        for item in (each.sent.items or {}).values()
        if item["state"] == "applied"
    }
    return Undoing(
        entry.id, write.inverse, write.account, unfinished=len(attempts), restored=restored
    )


def _is_unfinished(attempt: LogEntry) -> bool:
    """Whether it is the undo of a bulk edit, and has ended with items that may be left.

    Another may send those, even after a lost answer: it sets only what is as the edit left it.
    """
    sent = attempt.sent
    return bool(sent and sent.items and sent.state.may_have_landed and attempt.error)


async def check_not_done(call: ConnectorCall) -> None:
    """If the call is an undo, refuse it when an earlier one has succeeded."""
    undoing, calls = call.options.undoing, call.services.store.log
    if undoing and (earlier := await calls.undo_of(call.caller.user, undoing.call_id)):
        raise Conflict(f"Call {undoing.call_id} was already undone, by call {earlier.id}.")


async def check_same_account(undoing: Undoing, connection: Connection) -> None:
    """A connector of the same name may be another project's, or signed in as someone else."""
    inverse, then = undoing.inverse, undoing.account
    signers = inverse.signed_by.items()
    replaced = {name for name, signer in signers if _signer(connection, name or None) != signer}
    same = connection.base_url == inverse.base_url
    if same and (replaced or (then and not signers)):
        # Only of the credential does the health check say whose it is.
        same = replaced <= {""} and bool(then)
        same = same and (await health.identify(connection)).signed_in_as == then
    if not same:
        who = f" as {describe_account(then)}" if then else ""
        raise Conflict(
            f"That write was sent to {inverse.base_url}{who}, and {connection.name} now has"
            " another server or login.",
            hint="Undo it with the config and login that made it.",
        )


def check_unchanged(
    inverse: Inverse, change: Change, incidental: Collection[str], done: Collection[str] = ()
) -> None:
    """Refuse an undo that would destroy anything which the write did not leave there.

    `done` names the items of a bulk edit that need nothing more.
    """
    if isinstance(change, Bulk):
        try:
            for place, (name, item) in enumerate(change.items.items()):
                if isinstance(item, Change) and name not in done:
                    check_unchanged(_of_item(inverse, place, name), item, incidental)
        except Conflict as conflict:
            conflict.message += " So were the others."
            raise
        return
    hint = "Look at it, and correct it by hand."
    known = inverse.expect.get("also_deletes", ())
    if more := ", ".join(each for each in change.also_deletes if each not in known):
        raise Conflict(f"{change.target} has since gained {more}, so it was left alone.", hint=hint)
    if change.unchecked:
        message = f"{change.target} was left alone, since {change.unchecked} could not be checked."
        raise Conflict(message, hint=hint)
    now = without(change.before or {}, incidental)
    if inverse.state is None:
        now = change.before or {}  # An inverse from version 0.1.0 may rest on `updated_at`.
        changed = differences({k: v for k, v in inverse.expect.items() if k in now}, now)
    else:
        touched = {*(change.after or now), *inverse.expect}
        changed = [
            key
            for key, value in now.items()
            if key in touched and not _is_ours(value, inverse.state.get(key), change.after.get(key))
        ]
    if changed:
        raise Conflict(
            f"{change.target} has been changed since ({', '.join(changed)}), so it was left alone.",
            hint=hint,
        )


def _of_item(inverse: Inverse, place: int, name: str) -> Inverse:
    """One item's part of a bulk edit's inverse. Version 0.1.0 stored it under the item's name."""
    if inverse.state is None:
        return replace(inverse, expect=inverse.expect.get(name, {}))
    prefix, whole = f"{place}.", inverse.state.items()
    state = {key.removeprefix(prefix): value for key, value in whole if key.startswith(prefix)}
    return replace(inverse, expect=inverse.expect.get(str(place), {}), state=state)


def _is_ours(value: Json, left: str | None, restored: Json) -> bool:
    """A field that the write did not show may be touched only if nothing is lost by that."""
    if left is not None:
        return fingerprint(value) == left
    return not value or fingerprint(value) == fingerprint(restored)
