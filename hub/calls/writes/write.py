"""A write's course: previewed, replayed or recovered; else planned, approved, recorded, sent."""

import asyncio
import contextlib
import time
from dataclasses import replace

from hub.base.approvals import approve_all
from hub.base.errors import (
    Conflict,
    DeadlineExceeded,
    HubError,
    NetworkError,
    OutcomeUnknown,
    PermissionDenied,
    RateLimited,
    StoreError,
)
from hub.base.events import log
from hub.base.json import Json
from hub.calls.call import Output
from hub.calls.connector_call import ConnectorCall
from hub.calls.plan import WritePlan
from hub.calls.policy import guard, overwrites
from hub.calls.policy.approval import Consent, subject
from hub.calls.writes import idempotency, items, plans, undo
from hub.calls.writes.bulk import BulkSender
from hub.calls.writes.journal import Journal
from hub.calls.writes.outcomes import Outcomes
from hub.calls.writes.sending import Sender
from hub.calls.writes.turn import EditTurn
from hub.sdk import PARTLY_APPLIED, Change
from hub.sdk.bulk_edits import Bulk
from hub.store.idempotency import Claim
from hub.store.log_entry import WriteRecord, WriteState
from hub.store.sightings import Sighting

_TRANSIENT = (NetworkError, RateLimited, DeadlineExceeded, StoreError)
"""Failures after which the very same call is worth repeating."""


class Write:
    """One call of a write operation."""

    def __init__(self, call: ConnectorCall) -> None:
        self._call = call
        self._committed = False
        """Once true, the write is seen through even if its caller leaves."""
        self._abandoned = asyncio.Event()
        self._seen: set[Sighting] = set()
        """What its agent had been shown of the things that it touches."""

    async def run(self) -> Output:
        """Preview the write, or send it at most once."""
        call = self._call
        if call.options.check_only:
            return await self._check()
        if call.options.dry_run or call.mode == "plan":
            return await self._preview()
        work = call.services.writes.start(self._once())
        try:
            return await asyncio.shield(work)
        except StoreError as error:
            if not self._committed and not call.meta.get("replayed"):
                error.message += " The write was not sent."
            raise
        except asyncio.CancelledError:
            self._abandoned.set()
            if self._committed and not work.done():
                message = "Too late to stop %s. For its outcome, see: nikhub log %s"
                log.warning(message, call.tool.name, call.meta["id"])
            else:
                work.cancel()
            raise

    async def _check(self) -> Output:
        call = self._call
        await self._plan(Sender(call))
        if call.mode in ("plan", "ask") or call.tool.spec.destructive or await guard.concern(call):
            raise PermissionDenied("The write could not be sent without a person.")
        return Output(data=None)

    async def _preview(self) -> Output:
        call = self._call
        call.entry.decision, call.meta["preview"] = "previewed", True
        await undo.check_not_done(call)
        plan = await self._plan(Sender(call))
        why = " (plan mode)" * (call.mode == "plan")
        notes = [*plan.notes, f"A preview: nothing was sent{why}."]
        return Output(data=plan.preview, notes=notes)

    async def _once(self) -> Output:
        call = self._call
        async with idempotency.holding(call, self._abandoned) as claim:
            is_repeat = call.options.idempotency_key or idempotency.is_retried_undo(call)
            if not (claim and claim.sent and is_repeat):
                await undo.check_not_done(call)
            if not (claim and claim.sent):
                async with contextlib.aclosing(EditTurn(call)) as turn:
                    return await self._send(claim, turn)
            first = await idempotency.first_attempt(call, claim)
            undone = await call.services.store.log.undo_of(first.user, first.id)
            if not (undone and idempotency.is_automatic(call)):
                call.meta |= {"id": first.id, "replayed": True}
                if undone:
                    call.meta["undone"] = True
                if claim.result is not None:
                    return idempotency.replay(call, claim.result, first)
                return await self._recover(Journal.resuming(call, claim, first))
        return await self._once()  # What this seemed to retry is gone, and its key is free now.

    async def _plan(self, sender: Sender, *, may_recall: bool = False) -> WritePlan:
        call, ctx = self._call, sender.ctx
        if undoing := call.options.undoing:
            await undo.check_same_account(undoing, call.connection)
        ctx.notes.clear()  # They are an earlier plan's.
        whole = await sender.plan(may_recall=may_recall)
        change = items.remaining(whole, records := items.records(call, whole))
        if undoing:
            to_send = {name for name, edit in plans.by_name(change).items() if not edit.unchanged}
            done = plans.by_name(whole).keys() - to_send
            undo.check_unchanged(undoing.inverse, whole, ctx.connector.incidental, done)
            if leaves := undoing.inverse.leaves:
                ctx.note(leaves)
        self._seen = set()
        for edit in plans.by_name(change).values():
            self._seen |= await overwrites.check(call, edit)
            plans.refuse_masks(ctx, edit)
        preview = plans.preview(call, ctx, change)
        call.entry.write = WriteRecord(preview=preview, items=records)
        notes = [*ctx.notes, *plans.left_out(change)]
        return WritePlan(change=change, preview=preview, notes=notes, files=ctx.local_files)

    async def _approved_plan(self, sender: Sender, consent: Consent, turn: EditTurn) -> Change:
        call = self._call
        await turn.before_planning()
        unseen = not (call.options.undoing or call.mode == "ask" or call.tool.spec.destructive)
        plan = await self._plan(sender, may_recall=unseen)
        concern, asked_at = await guard.concern(call), time.monotonic()
        if concern and sender.ctx.recalled:  # A person is shown only what has just been read.
            plan, asked_at = await self._plan(sender), time.monotonic()
        shown = await consent.obtain(plan, concern)
        sender.leave_out(time.monotonic() - asked_at)
        current = await self._in_turn(sender, turn, plan, is_old=bool(shown))
        is_bound = call.entry.decision == "approved" and call.caller.approve is not approve_all
        if is_bound and current is not plan:
            shown = shown or await subject(call, plan)
        plan = current
        if shown and await subject(call, plan) != shown:
            message = f"{plan.change.target} changed while the approval was waiting."
            raise Conflict(message, hint="Nothing was sent. Repeat the call.")
        if not sender.time_left:
            message = f"Planning the write to {plan.change.target} took all of its time."
            raise DeadlineExceeded(message, hint="Nothing was sent. Repeat the call.")
        return plan.change

    async def _in_turn(
        self, sender: Sender, turn: EditTurn, plan: WritePlan, *, is_old: bool
    ) -> WritePlan:
        """Wait for the write's turn. Gives this plan if it is still current, or else a new one."""
        while True:
            asked_at = time.monotonic()
            if await turn.take(plan.change) and not is_old:
                return plan
            sender.leave_out(time.monotonic() - asked_at)
            plan, is_old = await self._plan(sender), True
            if turn.covers(plan.change):  # It does not if the thing was renamed meanwhile.
                return plan

    async def _send(self, claim: Claim | None, turn: EditTurn) -> Output:
        sender, consent = Sender(self._call), Consent(self._call)
        try:
            change = await self._approved_plan(sender, consent, turn)
            sender.ctx.seen.clear()  # What planning read is not shown.
            self._committed = True
            journal = Journal(self._call, claim, turn)
            await journal.begin()
            try:
                if isinstance(change, Bulk):
                    outcomes = await BulkSender(self._call, sender, journal, change).send()
                    return await self._conclude(sender, journal, change, outcomes)
                data = await sender.send(change, journal)
            except HubError as error:
                await self._fail(sender, journal, error)
                raise
        except _TRANSIENT:
            if not sender.ctx.counts.writes_landed:
                await consent.give_back()
            raise
        return await self._succeed(sender, journal, change, data)

    async def _recover(self, journal: Journal) -> Output:
        """An earlier attempt sent the write and never learnt the outcome: take its place."""
        self._committed, sender = True, Sender(self._call)
        try:
            change = await sender.resume(journal)
            change = change and items.remaining(change, journal.write.items)
            if isinstance(change, Bulk):
                outcomes = await BulkSender(self._call, sender, journal, change).recover()
                return await self._conclude(sender, journal, None, outcomes)
            data = await sender.recover(change, journal)
        except OutcomeUnknown as error:
            await self._fail(sender, journal, error)
            raise
        # Only a creation's plan is still the one that was sent.
        sent = change if change and change.before is None else None
        return await self._succeed(sender, journal, sent, data)

    async def _conclude(
        self, sender: Sender, journal: Journal, bulk: Bulk | None, outcomes: Outcomes
    ) -> Output:
        """End a bulk edit. `bulk` is the plan that was sent, if this attempt sent it."""
        call, ctx, state = self._call, sender.ctx, outcomes.state
        if state is WriteState.LANDED:
            call.meta["landed"] = True
        elif any(each.touched and each.state != "unknown" for each in outcomes.values()):
            call.meta["partial"] = True
        items.settle(journal.write.items, outcomes, by_look_up=bulk is None)
        if bulk:
            journal.write.inverse = undo.inverse_of_bulk(call, ctx, bulk, outcomes)
            for each in outcomes.values():
                if each.change and each.touched:
                    overwrites.note_written(call, each.change, each.result, self._seen, each.told)
        if (error := outcomes.error) and call.options.undoing:
            error["hint"] = "Undo the same write again to restore the rest."
        output = Output(data=outcomes.data, notes=ctx.notes, error=error)
        await journal.end(state, output)
        return replace(output, notes=[*output.notes, *call.services.store.news()])

    async def _succeed(
        self, sender: Sender, journal: Journal, change: Change | None, data: Json
    ) -> Output:
        call, ctx, dropped = self._call, sender.ctx, []
        call.meta["landed"] = True
        if change:
            dropped = plans.dropped(change, data)
            journal.write.inverse = undo.inverse(call, ctx, change, data)
            overwrites.note_written(call, change, data, self._seen, ctx.seen)
        output = Output(data=data, notes=[*ctx.notes, *dropped], images=ctx.images)
        await journal.end(WriteState.LANDED, output)
        return replace(output, notes=[*output.notes, *call.services.store.news()])

    async def _fail(self, sender: Sender, journal: Journal, error: HubError) -> None:
        if isinstance(error, OutcomeUnknown):
            state = WriteState.UNKNOWN
        elif sender.ctx.counts.writes_landed or error.code == PARTLY_APPLIED:
            state, self._call.meta["partial"] = WriteState.PARTIAL, True
            error.message = f"Partly applied: a first step landed, then: {error.message}"
        else:
            state = WriteState.REFUSED
        await journal.end(state, error)
