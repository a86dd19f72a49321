"""Idempotency keys: one attempt at a time holds a key, and a repeat gets the first result."""

import asyncio
import contextlib
import functools
import time
from collections.abc import AsyncIterator
from typing import cast

from hub.base import json
from hub.base.errors import (
    Conflict,
    DeadlineExceeded,
    HubError,
    InvalidInput,
    OutcomeUnknown,
    StoreError,
)
from hub.base.json import Json
from hub.base.secrets import redact_json
from hub.calls.call import Output
from hub.calls.connector_call import ConnectorCall
from hub.calls.result import Meta
from hub.connections import health
from hub.sdk import Record
from hub.store.idempotency import LEASE_SECONDS, Claim
from hub.store.leases import keep_renewing
from hub.store.log_entry import LogEntry, WriteRecord, WriteState, describe_account

MAX_KEY_LENGTH = 255
POLL_SECONDS = 0.05
REPLAYED = "This key was used before, so this is the first result."
RETRIED = (
    "Your earlier attempt at this write succeeded, so it was not sent again."
    " If you want a second one, call once more."
)
NOT_RESENT = "This is the outcome of an earlier attempt. Nothing was sent again."
NOT_KEPT = "The write succeeded, but its result is no longer kept. Read it from the service."


def digest(call: ConnectorCall) -> str:
    """Equal for calls that ask the same of the same server. This is a stored format."""
    return json.digest(call.connection.base_url, call.tool.name, call.args)


def is_automatic(call: ConnectorCall) -> bool:
    """An agent cannot give a key, so its write has one until it has been given the answer."""
    options = call.options
    return options.for_agent and options.idempotency_key is None and not options.undoing


def is_retried_undo(call: ConnectorCall) -> bool:
    """Whether an agent repeats a `hub_undo` whose answer it never got."""
    undoing = call.options.undoing
    return bool(undoing and undoing.retried and call.options.idempotency_key is None)


@contextlib.asynccontextmanager
async def holding(call: ConnectorCall, abandoned: asyncio.Event) -> AsyncIterator[Claim | None]:
    """Wait for the call's key, if it has one. A key under which nothing was sent is freed."""
    if (key := _key(call)) is None:
        yield None
        return
    claim, database = await _wait_for(call, key), call.services.store.database
    try:
        async with keep_renewing(database, lambda: [claim.lease], LEASE_SECONDS):
            yield claim
    finally:
        answered = [claim.answered()] if is_automatic(call) and not abandoned.is_set() else []
        with contextlib.suppress(StoreError):  # The lease then runs out by itself.
            await database.run(*answered, *claim.releasing())


def _key(call: ConnectorCall) -> str | None:
    if undoing := call.options.undoing:  # A write is undone once, whoever asks.
        return f"undo:{undoing.call_id}" + (f":{undoing.unfinished}" if undoing.unfinished else "")
    if is_automatic(call):
        return f"retry:{json.digest(call.caller.client, _fingerprint(call))}"
    key = call.options.idempotency_key
    if key is not None and not 0 < len(key) <= MAX_KEY_LENGTH:
        raise InvalidInput(f"An idempotency key has 1 to {MAX_KEY_LENGTH} characters.")
    return key


async def first_attempt(call: ConnectorCall, claim: Claim) -> LogEntry:
    """The log's entry for the write that was sent under this key, if this call repeats it."""
    hint = f"See what it did with `nikhub log {claim.call_id}`. Another write needs a new key."
    if not claim.digest.startswith(digest(call)):
        message = "This idempotency key was used for a different call, or on another server."
        raise Conflict(message, hint=hint)
    first = await call.services.store.log.get(call.caller.user, claim.call_id)
    if not (first and first.write):
        raise OutcomeUnknown(
            f"This key sent call {claim.call_id}, which the log no longer has.",
            hint="Check the service before sending it again under a new key.",
        )
    if claim.digest != _fingerprint(call):  # A new token may well be the same account's.
        then = first.write.account
        if not then or then != (await health.identify(call.connection)).signed_in_as:
            who = describe_account(then) or "another credential"
            raise Conflict(f"This idempotency key was used as {who}.", hint=hint)
    return first


def stored_result(write: WriteRecord, result: Output | HubError) -> Json:
    """A result as its key stores it."""
    stored: dict[str, Json] = {"meta": write.account}
    if isinstance(result, HubError):
        stored["error"] = result.to_json()
    else:
        lost = ["The first result's images are not kept."] * bool(result.images)
        stored |= {"data": _frozen(result.data), "notes": [*result.notes, *lost]}
        if result.error:
            stored["partial"] = result.error
    return redact_json(stored)


def replay(call: ConnectorCall, stored: Json, first: LogEntry) -> Output:
    """Give again what `stored_result` stored, or else what the log says of the first attempt."""
    assert first.write
    try:
        error = HubError.from_json(stored["error"]) if "error" in stored else None
        data, notes = (None, []) if error else (_thawed(stored["data"]), [*stored["notes"]])
        call.meta |= stored["meta"]
    except (KeyError, TypeError, ValueError):  # It was too long, or evicted, or is damaged.
        failure = None if first.write.state is WriteState.LANDED else first.error
        error, data, notes = HubError.from_json(failure) if failure else None, None, [NOT_KEPT]
        call.meta |= cast(Meta, first.write.account)
    call.entry.decision = "replayed"
    if error:
        call.meta["partial"] = True  # No other failure binds a key.
        raise error
    if isinstance(stored, dict) and (partial := stored.get("partial")):  # Of a bulk edit.
        call.meta["partial"] = True
        return Output(data=data, notes=[*notes, NOT_RESENT], error=partial)
    call.meta["landed"] = True
    notes.append(RETRIED if is_automatic(call) or is_retried_undo(call) else REPLAYED)
    if call.meta.get("undone"):
        notes.append("That write has been undone since. To make it again, use a new key.")
    return Output(data=data, notes=notes)


def _frozen(value: Json) -> Json:
    """Plain JSON that still knows its views and their payloads, for a repeat that asks `raw`."""
    if isinstance(value, dict):
        fields = [[name, _frozen(item)] for name, item in value.items()]
        return {"fields": fields} | ({"raw": value.raw} if isinstance(value, Record) else {})
    return [_frozen(item) for item in value] if isinstance(value, list) else {"plain": value}


def _thawed(value: Json) -> Json:
    if isinstance(value, list):
        return [_thawed(item) for item in value]
    if "plain" in value:
        return value["plain"]
    fields = {name: _thawed(item) for name, item in value["fields"]}
    return Record(fields, value["raw"]) if "raw" in value else fields


def _fingerprint(call: ConnectorCall) -> str:
    """The call's digest, then its credential's."""
    credential = call.connection.credential
    return digest(call) + json.digest(credential and credential.account_key)


async def _wait_for(call: ConnectorCall, key: str) -> Claim:
    keys, user, automatic = (
        call.services.store.idempotency_keys,
        call.caller.user,
        is_automatic(call),
    )
    claim = functools.partial(
        keys.claim, user, key, _fingerprint(call), call.entry.id, automatic=automatic
    )
    deadline = time.monotonic() + call.connection.entry.timeout + LEASE_SECONDS
    if not (held := await claim()) and automatic:
        await keys.retrying(user, key)
    while not held:
        if time.monotonic() > deadline:
            raise DeadlineExceeded(
                "An earlier attempt at this write is still running.",
                hint="Repeat this call as it is, with any key that it had, to get the result.",
            )
        await asyncio.sleep(POLL_SECONDS)
        held = await claim()
    return held
