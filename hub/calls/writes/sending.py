"""Sends a planned write once and, if the answer is lost, finds out what became of it."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from typing import TypeVar, cast

from hub.base import json
from hub.base.errors import (
    DeadlineExceeded,
    HubError,
    NetworkError,
    NotFound,
    OutcomeUnknown,
    RateLimited,
    Unavailable,
)
from hub.base.events import log
from hub.base.json import Json
from hub.calls import shape
from hub.calls.connector_call import ConnectorCall
from hub.calls.result import Meta
from hub.calls.writes import attribution, plans
from hub.calls.writes.journal import Journal
from hub.connections import health
from hub.connections.identity import CheckedIdentity
from hub.sdk import Change, Record
from hub.transport.channel import RequestCounts

T = TypeVar("T")

LOOK_UP_SHARE = 0.25
"""The part of the deadline kept back to look for a write whose answer is lost."""
RESENDS = 2
"""Only to a service that dedupes."""
ACCOUNT_SECONDS = 2.0
"""The longest that a result waits for the name of its account."""
CONFIRMED = "The answer was lost, but a check shows that the write succeeded."


class Sender:
    """A write's dealings with its service, under one deadline."""

    def __init__(self, call: ConnectorCall) -> None:
        self._call = call
        self.ctx = call.context()
        self._deadline = time.monotonic() + call.connection.entry.timeout

    @property
    def time_left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def leave_out(self, seconds: float) -> None:
        """Go on as if the call had begun so much later."""
        self._deadline += seconds
        self.ctx.begun += seconds
        self._call.entry.at += seconds

    async def plan(self, *, may_recall: bool = False) -> Change:
        """Work the write out, within what is left of the deadline and by the service's clock."""
        ctx, connection = self.ctx, self._call.connection
        ctx.clock_read, ctx.may_recall, ctx.recalled = None, may_recall, False
        async with ctx.running(self.time_left):
            change = await plans.plan(self._call, ctx)
            if ctx.clock_read is not None and not connection.clock.known:
                with contextlib.suppress(HubError):
                    await health.check(connection)
            return await plans.plan(self._call, ctx) if ctx.clock_was_wrong else change

    async def send(self, change: Change, journal: Journal) -> Json:
        """The result. Any failure but `OutcomeUnknown` is the service's last word."""

        async def apply() -> Json:
            answer = await change.apply()
            plans.refuse_unsent_change(self._call, answer)
            return self.view(change, answer)

        async with self.naming_account(journal):
            self.ctx.seen.clear()  # The caller is shown the result, and not what the plan read.
            try:
                return await self.attempt(apply, deduped=change.deduped)
            except OutcomeUnknown as lost:
                return await self._confirm(change, journal, lost)
            except (DeadlineExceeded, NetworkError, RateLimited, Unavailable):
                if (result := await self._edited_in_full(change)) is None:
                    raise
                return result

    async def _edited_in_full(self, change: Change) -> Json:
        """The result of an edit whose writes all landed, and which then failed to read it back."""
        if self.ctx.counts.writes_landed and change.after and not change.landed:
            with contextlib.suppress(HubError):
                return await self._look_for(change)
        return None

    async def resume(self, journal: Journal) -> Change | None:
        """Take an earlier attempt's place, and plan again. None if what that deleted is gone."""
        self.ctx.call_id, self.ctx.begun = journal.entry.id, journal.entry.at
        self.ctx.sent_at = journal.write.sent_at
        self._call.meta |= cast(Meta, journal.write.account)
        shown = journal.write.preview
        try:
            return await self.plan()
        except HubError as error:
            if isinstance(error, NotFound) and shown["before"] and not shown["after"]:
                return None
            raise self._unknown(journal, error) from None

    async def recover(self, change: Change | None, journal: Journal) -> Json:
        """Settle the write that was resumed, or raise `OutcomeUnknown`."""
        if change is None:
            return plans.gone(journal.write.preview["target"])
        if change.deduped:
            try:
                data = await self.send(change, journal)
            except OutcomeUnknown:
                raise
            except HubError as error:  # A refused repeat says nothing about the first.
                data = await self._confirm(change, journal, error)
        else:
            data = await self._confirm(change, journal, None)
        if "account" not in self._call.meta:
            await self._name_account(self._identify(), journal)
        return data

    async def attempt(self, apply: Callable[[], Awaitable[T]], *, deduped: bool = False) -> T:
        """Run code that writes. Any failure but `OutcomeUnknown` is the service's last word."""
        ctx, lost = self.ctx, None
        earlier = replace(ctx.counts)
        for _ in range(1 + RESENDS * deduped):
            ctx.may_write, ctx.may_recall = True, False
            try:
                async with ctx.running(self.time_left * (1 - LOOK_UP_SHARE)):
                    return await apply()
            except HubError as error:
                if not (lost or self._may_have_landed(error, earlier)):
                    raise
                lost = lost or error
            finally:
                ctx.may_write = False
            if not (ctx.counts.writes_tried > earlier.writes_tried and self.time_left):
                break
        assert lost
        raise OutcomeUnknown(lost.message)

    def _may_have_landed(self, error: HubError, earlier: RequestCounts) -> bool:
        now = self.ctx.counts
        if now.writes_unanswered > earlier.writes_unanswered or isinstance(error, OutcomeUnknown):
            return True
        if now.writes_tried > earlier.writes_tried:  # Perhaps we could not read a success.
            unread = error.code in ("not_json", "crashed")
            return unread and now.writes_landed > earlier.writes_landed
        return isinstance(error, Unavailable | DeadlineExceeded)

    def view(self, change: Change, answer: Json) -> Json:
        """An answer that is not the service's proves neither success nor failure."""
        try:
            shape.refuse_unrelated(result := change.view(answer))
            plans.refuse_look_alike(change, result)
        except Exception:
            log.debug("The answer to %s was not understood", self._call.tool.name, exc_info=True)
            raise OutcomeUnknown("The answer is not what the service sends.") from None
        with contextlib.suppress(TypeError):
            return _checked(result)
        self.ctx.note("The write succeeded, but its result is not JSON.")
        return repr(result)

    async def _confirm(self, change: Change, journal: Journal, cause: HubError | None) -> Json:
        by_words = change.landed and not change.deduped
        with contextlib.suppress(HubError):
            result = await self._look_for(change)
            if self.ctx.clock_was_wrong:
                result = await self._look_for(change)
            if result is not None and not (
                by_words
                and await attribution.could_be_anothers(self._call, journal, change, result)
            ):
                self.ctx.note(CONFIRMED)
                return result
        raise self._unknown(journal, cause)

    async def _look_for(self, change: Change) -> Json:
        self.ctx.clock_read = None
        async with self.ctx.running(self.time_left):
            shape.refuse_unrelated(result := await plans.look_for(self._call, self.ctx, change))
            return _checked(result)

    def _unknown(self, journal: Journal, cause: HubError | None) -> OutcomeUnknown:
        target, options = journal.write.preview["target"], self._call.options
        reason = f" {cause.message}" if cause else ""
        hint = f"Check {target} before sending it again"
        if options.undoing:
            hint = f"Repeat the undo to look for it again, or check {target} and finish it by hand"
        elif options.idempotency_key:
            hint += ", or repeat the call with the same key, which cannot apply it twice"
        message = f"The write to {target} may or may not have been applied.{reason}"
        return OutcomeUnknown(message, hint=f"{hint}.")

    @contextlib.asynccontextmanager
    async def naming_account(self, journal: Journal) -> AsyncIterator[None]:
        """Find out, while a write is on its way, whom it is sent as."""
        who = self._identify()
        yield
        await self._name_account(who, journal)

    def _identify(self) -> "asyncio.Task[CheckedIdentity]":
        connection = self._call.connection
        return connection.services.background.start(health.identify(connection))

    async def _name_account(self, who: "asyncio.Task[CheckedIdentity]", journal: Journal) -> None:
        with contextlib.suppress(HubError, TimeoutError):
            seconds = min(ACCOUNT_SECONDS, self.time_left)
            names = (await asyncio.wait_for(asyncio.shield(who), seconds)).signed_in_as
            journal.write.account |= names
            self._call.meta |= cast(Meta, names)


def _checked(data: Json) -> Json:
    """Raises `TypeError` unless it is JSON."""
    json.encode([data, data.raw if isinstance(data, Record) else None])
    return data
