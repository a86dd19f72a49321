"""A write: planned, approved, recorded, sent once, and reported as it really ended."""

import asyncio
import contextlib
import time
from collections.abc import Mapping

from hub.base import json
from hub.base.errors import (
    Conflict,
    DeadlineExceeded,
    HubError,
    NotFound,
    OutcomeUnknown,
    Unavailable,
)
from hub.base.events import log
from hub.base.json import Json
from hub.base.secrets import redact_json
from hub.calls import approval, guard, once, plans, undo
from hub.calls.call import Call, Output
from hub.connections import identity
from hub.sdk import Change, Record
from hub.store.database import Statement, StoreError
from hub.store.keys import Claim

LOOK_UP_SHARE = 0.25
"""The part of the deadline kept back to look for a write whose answer is lost."""
STALE_SECONDS = 1.0
"""After a longer wait for approval, the plan is made again."""
TWIN_SECONDS = 300
"""A look-up cannot tell this write from an identical one sent so shortly before."""


class Write:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.ctx = call.context()
        self.services = call.connection.services
        self.digest = json.digest(call.tool.name, call.args)
        self.claim: Claim | None = None
        self.deadline = 0.0
        self.committed = False
        """Once true, the write is seen through even if its caller leaves."""

    async def run(self) -> Output:
        call = self.call
        if call.options.dry_run or call.mode == "plan":
            self._start_clock()
            call.entry.decision, call.meta["preview"] = "previewed", True
            note = "A preview: nothing was sent" + (" (plan mode)." * (call.mode == "plan") or ".")
            return Output(data=plans.preview(call, await self._plan()), notes=[note])
        work = self.services.writes.start(self._once())
        try:
            return await asyncio.shield(work)
        finally:
            if not self.committed:
                work.cancel()

    async def _once(self) -> Output:
        async with once.holding(self.call, self.digest) as self.claim:
            self._start_clock()
            if self.claim and self.claim.result:
                return self._replay(self.claim)
            if self.claim and self.claim.sent:
                return await self._recover(self.claim)
            return await self._send(await self._approved_plan())

    def _start_clock(self) -> None:
        self.deadline = time.monotonic() + self.call.connection.entry.timeout

    def _time_left(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    async def _plan(self) -> Change:
        async with self.ctx.running(self._time_left()):
            change = await plans.plan(self.call, self.ctx)
        if undoing := self.call.options.undoing:
            await undo.check_same_place(undoing, self.call.connection)
            undo.check_unchanged(undoing, change)
        self.call.entry.change = plans.preview(self.call, change)
        return change

    async def _approved_plan(self) -> Change:
        call = self.call
        change, concern = await self._plan(), await guard.concern(call)
        shown, asked_at = call.entry.change, time.monotonic()
        await approval.obtain(call, shown, concern)
        waited = time.monotonic() - asked_at
        self.deadline += waited
        if call.entry.decision == "approved" and waited > STALE_SECONDS:
            change = await self._plan()
            if approval.subject(call, call.entry.change) != approval.subject(call, shown):
                message = f"{change.target} changed while the approval was waiting."
                raise Conflict(message, hint="Nothing was sent. Repeat the call.")
        return change

    async def _send(self, change: Change) -> Output:
        await self._record_intent()
        who = self.services.chores.start(identity.identify(self.call.connection))
        try:
            data = await self._apply(change)
        except HubError as error:
            await self._record_failure(error)
            raise
        with contextlib.suppress(HubError, TimeoutError):
            known = await asyncio.wait_for(asyncio.shield(who), min(2, self._time_left()))
            self.call.meta |= {key: known[key] for key in ("account", "workspace") if known[key]}
        return await self._record_success(change, data)

    async def _apply(self, change: Change) -> Json:
        ctx, tally = self.ctx, self.ctx.tally
        resends = 2 if change.deduped else 0
        lost: HubError | None = None
        while True:
            ctx.may_write = True
            try:
                async with ctx.running(self._time_left() * (1 - LOOK_UP_SHARE)):
                    return self._view(change, await change.apply())
            except HubError as error:
                if not self._may_have_landed(error):
                    if lost:  # A refused repeat says nothing about the first.
                        break
                    raise
                lost = error
            finally:
                ctx.may_write = False
            if not resends or not (tally.writes_tried and self._time_left()):
                break
            resends -= 1
        return await self._confirm(change, lost)

    def _may_have_landed(self, error: HubError) -> bool:
        tally = self.ctx.tally
        if tally.writes_unanswered or isinstance(error, OutcomeUnknown):
            return True
        if tally.writes_tried:  # All were answered; perhaps we could not read a success.
            return bool(tally.writes_landed) and error.code in ("not_json", "crashed")
        return isinstance(error, Unavailable | DeadlineExceeded)

    def _view(self, change: Change, answer: Json) -> Json:
        try:
            return change.view(answer)
        except Exception:
            self.ctx.note("The write landed, but its answer is not in the expected shape.")
            return answer

    async def _confirm(self, change: Change, cause: HubError | None) -> Json:
        with contextlib.suppress(HubError):
            if change.before is not None or not await self._has_twin():
                async with self.ctx.running(self._time_left()):
                    found = await plans.look_for(self.call, self.ctx, change)
                if found is not None:
                    self.ctx.note("The answer was lost; a look-up shows that the write landed.")
                    return found
        raise self._unknown(change.target, cause)

    async def _has_twin(self) -> bool:
        entry, since = self.call.entry, self.ctx.started - TWIN_SECONDS
        alike = await self.services.store.log.find(entry.owner, digest=self.digest, since=since)
        return any(row["id"] != entry.id and row["outcome"] != "failed" for row in alike)

    def _unknown(self, target: str, cause: HubError | None) -> OutcomeUnknown:
        reason = f" {cause.message}" if cause else ""
        again = ", or repeat the call with the same key, which only looks" if self.claim else ""
        return OutcomeUnknown(
            f"The write to {target} may or may not have landed.{reason}",
            hint=f"Check {target} before sending it again{again}.",
        )

    def _replay(self, claim: Claim) -> Output:
        stored = claim.result
        self.call.entry.decision = "replayed"
        self.call.meta |= {**stored["meta"], "id": claim.call_id, "replayed": True}
        if stored["error"]:
            raise HubError.from_json(stored["error"])
        data = stored["data"]
        data = data if stored["raw"] is None else Record(data, stored["raw"])
        return Output(data=data, notes=[*stored["notes"], "A replay: this key was used before."])

    async def _recover(self, claim: Claim) -> Output:
        """An earlier attempt sent the write and never learnt the outcome: take its place."""
        entry, ctx = self.call.entry, self.ctx
        first = await self.services.store.log.find(entry.owner, id=claim.call_id)
        shown: Json = first[0]["change"] if first else {"target": ctx.name, "after": {}}
        self.committed = True
        entry.id = ctx.call_id = claim.call_id
        entry.at = ctx.started = claim.started
        entry.digest, entry.change = self.digest, shown
        self.call.meta |= {"id": claim.call_id, "replayed": True}
        change = None
        try:
            async with ctx.running(self._time_left()):
                change = await plans.plan(self.call, ctx)
            data = await (self._apply(change) if change.deduped else self._confirm(change, None))
        except HubError as error:
            if change or not isinstance(error, NotFound) or shown["after"] is not None:
                unknown = error if isinstance(error, OutcomeUnknown) else None
                unknown = unknown or self._unknown(shown["target"], error)
                await self._record_failure(unknown)
                raise unknown from None
            data = plans.gone(shown["target"])
        # An edit's `before` is now its `after`, so only a creation still knows its inverse.
        return await self._record_success(change if change and not change.before else None, data)

    async def _record_intent(self) -> None:
        entry = self.call.entry
        self.committed = True
        entry.digest, entry.outcome = self.digest, "unknown"
        try:
            if self.claim and not await self.services.store.database.run(self.claim.sending()):
                raise Conflict("Another call took over this idempotency key.", hint="Repeat it.")
            await self.services.store.database.run(*self._recording())
        except HubError as error:
            entry.digest = None
            error.message += " The write was not sent."
            if self.claim:
                with contextlib.suppress(StoreError):
                    await self.services.store.database.run(self.claim.freeing())
            raise

    async def _record_success(self, change: Change | None, data: Json) -> Output:
        entry, ctx = self.call.entry, self.ctx
        notes = [*ctx.notes, *(plans.dropped(change, data) if change else ())]
        entry.outcome, entry.undo = "ok", change and undo.inverse(self.call, change, data)
        raw = data.raw if isinstance(data, Record) else None
        await self._record_end({"data": data, "raw": raw, "notes": notes, "error": None})
        return Output(data=data, notes=notes, images=ctx.images)

    async def _record_failure(self, error: HubError) -> None:
        entry = self.call.entry
        if isinstance(error, OutcomeUnknown):
            entry.outcome = "unknown"
        elif self.ctx.tally.writes_landed:
            entry.outcome, self.call.meta["partial"] = "partial", True
            error.message = f"Partly applied: a first step landed, then: {error.message}"
        else:
            entry.outcome = "failed"
        entry.error = error.to_json()
        await self._record_end({"error": entry.error} if entry.outcome == "partial" else None)

    async def _record_end(self, result: Mapping[str, Json] | None) -> None:
        call, claim = self.call, self.claim
        call.entry.ms = round((time.time() - call.entry.at) * 1000, 1)
        call.entry.requests = self.ctx.tally.requests
        statements = self._recording()
        try:
            if claim and call.entry.outcome == "failed":
                statements.append(claim.freeing())
            elif claim and result:
                acted = {
                    key: call.meta[key]
                    for key in ("account", "workspace", "partial")
                    if key in call.meta
                }
                statements.append(claim.binding(redact_json({**result, "meta": acted})))
            await self.services.store.database.run(*statements)
        except (StoreError, TypeError) as error:
            log.warning("The outcome of call %s was not stored. %s", call.entry.id, error)

    def _recording(self) -> list[Statement]:
        store, scope = self.services.store, f"type:{self.call.connection.entry.type}"
        return [*store.log.replacing(self.call.entry), store.generations.advancing(scope)]
