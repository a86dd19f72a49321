"""Sends a bulk edit one request at a time, and settles each of its items."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

from hub.base.errors import (
    AuthError,
    DeadlineExceeded,
    HubError,
    NetworkError,
    OutcomeUnknown,
    RateLimited,
)
from hub.base.json import Json
from hub.calls import shape
from hub.calls.connector_call import ConnectorCall
from hub.calls.writes import attribution, plans
from hub.calls.writes.journal import Journal
from hub.calls.writes.outcomes import ItemOutcome, Outcomes
from hub.calls.writes.sending import CONFIRMED, LOOK_UP_SHARE, Sender
from hub.sdk import PARTLY_APPLIED, Batch, Change, Revised
from hub.sdk.bulk_edits import Bulk

BURST = 10
"""So many requests go without the plugin's `pause`."""

_STOPPING = (AuthError, DeadlineExceeded, NetworkError, RateLimited)
"""The next item would meet the same, so nothing more is sent."""


class BulkSender:
    """One bulk edit's dealings with its service, under its `Sender`'s deadline."""

    def __init__(self, call: ConnectorCall, sender: Sender, journal: Journal, bulk: Bulk) -> None:
        self._call, self._sender, self._journal, self._bulk = call, sender, journal, bulk
        self._edits = bulk.edits
        self._outcomes = {
            name: ItemOutcome("failed", error=item)
            for name, item in bulk.items.items()
            if isinstance(item, HubError)
        }
        self._requests = 0
        self._stopped: HubError | None = None

    async def send(self) -> Outcomes:
        """Send each item at most once. If all are refused for one reason, that is raised."""
        for name, edit in self._edits.items():
            if edit.unchanged:
                self._outcomes[name] = ItemOutcome("unchanged", edit, edit.before)
        async with self._sender.naming_account(self._journal):
            for batch in self._bulk.batches:
                await self._send_batch(batch)
            for name in self._edits:
                if name not in self._outcomes:
                    await self._send_alone(name)
        outcomes = self._in_order()
        errors = [
            each.error
            for each in outcomes.values()
            if each.error and not (each.touched or each.change)
        ]
        if len(errors) == len(outcomes) and len({error.message for error in errors}) == 1:
            raise errors[0]
        return outcomes

    async def recover(self) -> Outcomes:
        """Look for each item of an earlier attempt, and send none."""
        async with self._sender.naming_account(self._journal):
            await self._confirm(list(self._edits), None, self._edits)
        return self._in_order().as_applied()

    def _in_order(self) -> Outcomes:
        return Outcomes((name, self._outcomes[name]) for name in self._bulk.items)

    async def _send_batch(self, batch: Batch) -> None:
        if not await self._may_send(batch.names):
            return
        try:
            answers = await self._sender.attempt(batch.apply)
        except OutcomeUnknown as lost:
            await self._confirm(batch.names, lost)
        except HubError as error:
            if isinstance(error, _STOPPING):  # After any other refusal, each is tried alone.
                self._fail(batch.names, error)
        else:
            await self._settle(answers)

    async def _send_alone(self, name: str) -> None:
        if not await self._may_send([name]):
            return
        edit, counts = self._edits[name], self._sender.ctx.counts
        landed = counts.writes_landed
        try:
            answer = await self._sender.attempt(edit.apply, deduped=edit.deduped)
        except HubError as error:
            if counts.writes_landed > landed and not isinstance(error, OutcomeUnknown):
                error.code = PARTLY_APPLIED
            answer = error
        await self._settle({name: answer})

    async def _may_send(self, names: Sequence[str]) -> bool:
        pause = self._bulk.pause if self._requests >= BURST else 0
        reserve = self._call.connection.entry.timeout * LOOK_UP_SHARE
        if not self._stopped and self._requests and self._sender.time_left - pause < reserve:
            self._stopped = DeadlineExceeded("The call ran out of time before this was sent.")
        if self._stopped:
            self._fail(names, self._stopped)
            return False
        await asyncio.sleep(pause)
        self._requests += 1
        return True

    def _fail(self, names: Sequence[str], error: HubError) -> None:
        self._outcomes |= dict.fromkeys(names, ItemOutcome("failed", error=error))
        if isinstance(error, _STOPPING) and not self._stopped:
            self._stopped = HubError.from_json(error.to_json())  # The rest are not partly applied.

    def _record(self, name: str, outcome: ItemOutcome) -> None:
        """Of what the item's view says it shows, the caller gets only the edited fields."""
        edited = outcome.change.after if outcome.change else {}
        told = [each for each in self._sender.ctx.seen if each.field in edited]
        self._outcomes[name] = replace(outcome, told=told)

    async def _settle(self, answers: Mapping[str, Json]) -> None:
        lost: dict[str, OutcomeUnknown] = {}
        for name, answer in answers.items():
            edit = self._edits[name]
            if isinstance(answer, Revised):
                edit, answer = answer.change, answer.answer
                plans.revise(self._journal.write.preview, name, edit)
            self._sender.ctx.seen.clear()
            try:
                if isinstance(answer, HubError):
                    raise answer
                self._record(name, ItemOutcome.answered(edit, self._sender.view(edit, answer)))
            except OutcomeUnknown as error:
                lost[name] = error
            except HubError as error:
                self._fail([name], error)
        if lost:
            await self._confirm(list(lost), next(iter(lost.values())))

    async def _confirm(
        self, names: Sequence[str], cause: HubError | None, now: Mapping[str, Change] | None = None
    ) -> None:
        """Look for items whose answers were lost. `now` is a plan that was made since."""
        if now is None and not all(self._edits[name].landed for name in names):
            with contextlib.suppress(HubError):
                now = plans.by_name(await self._sender.plan())
        for name in names:
            edit, result = self._edits[name], None
            self._sender.ctx.seen.clear()
            with contextlib.suppress(HubError):
                result = await self._look_for(edit, (now or {}).get(name))
            if result is None:
                self._outcomes[name] = ItemOutcome("unknown", error=cause)
            else:
                self._record(name, ItemOutcome("applied", edit, result))
        if found := [name for name in names if self._outcomes[name].state == "applied"]:
            whole = len(found) == len(self._bulk.items)
            self._sender.ctx.note(CONFIRMED if whole else f"{', '.join(found)}: {CONFIRMED}")

    async def _look_for(self, edit: Change, again: Change | None) -> Json:
        if not edit.landed:
            return again and plans.if_applied(edit, again.before)
        async with self._sender.ctx.running(self._sender.time_left):
            shape.refuse_unrelated(
                result := await plans.look_for(self._call, self._sender.ctx, edit)
            )
        if result is None or edit.deduped:
            return result
        anothers = await attribution.could_be_anothers(self._call, self._journal, edit, result)
        return None if anothers else result
