"""Takes jobs as they fall due and runs them. Any number of workers can share one store."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any

from hub.base.approvals import Requester, requester
from hub.base.errors import ApprovalRequired, PermissionDenied, StoreError, ToolError
from hub.base.events import log
from hub.connections.registry import ConnectionRegistry
from hub.store import inbox, parking
from hub.store.database import Statement
from hub.store.group_commit import GroupCommit
from hub.store.inbox import FAN_OUT, HeldJob, InboxStore
from hub.store.leases import Lease, keep_renewing
from hub.webhooks import failures, fan_out, places
from hub.webhooks.events import IGNORED, Job, JobHandler, ReceivedEvent, describe_actor

MAX_AT_ONCE = 8
"""Jobs of one handler."""
MAX_FANNED_OUT = 100
POLL_SECONDS = 0.5
"""How soon a retry, a decision on an approval, or another process's job, is noticed."""


class Worker:
    """Holds each job that it runs by a lease, so that another takes over if this process dies."""

    def __init__(
        self,
        registry: ConnectionRegistry,
        handlers: Callable[[], Mapping[str, JobHandler]],
        intake: GroupCommit,
        only: str | None,
    ) -> None:
        """It gives way to `intake`, since platforms wait for that. `only` names one event."""
        self._registry = registry
        self._handlers = handlers
        self._intake = intake
        self._only = only
        self._database = database = registry.services.store.database
        self._commits = GroupCommit(database, registry.services.writes)
        self._store = InboxStore(database)
        self._running: dict[asyncio.Task[None], Sequence[HeldJob]] = {}

    async def work(self, wake: asyncio.Event, *, until_idle: bool) -> None:
        """Run jobs until cancelled, or until none is due. Set `wake` when an event arrives."""
        try:
            async with keep_renewing(self._database, self._leases, inbox.LEASE_SECONDS):
                await self._loop(wake, until_idle)
        finally:
            await self._stop()

    async def _loop(self, wake: asyncio.Event, until_idle: bool) -> None:
        looked = 0.0
        while True:
            await _briefly(self._intake.idle)
            wake.clear()
            try:
                if until_idle or time.monotonic() - looked >= POLL_SECONDS:
                    looked = time.monotonic()
                    await parking.resume(self._database)
                await self._take(wake)
            except StoreError as error:
                if until_idle:
                    raise
                log.warning("Events are waiting. %s", error)
                await asyncio.sleep(inbox.LEASE_SECONDS)
            if until_idle and not self._running and not wake.is_set():
                return
            if not until_idle:
                await self._registry.services.store.sweeper.sweep_if_due()
            await _briefly(wake)

    async def _take(self, wake: asyncio.Event) -> None:
        for name in (FAN_OUT, *self._handlers()):
            busy = sum(jobs[0].handler == name for jobs in self._running.values())
            free = (0 if busy else MAX_FANNED_OUT) if name == FAN_OUT else MAX_AT_ONCE - busy
            jobs = await self._store.claim(name, free, self._only) if free else []
            if jobs and name == FAN_OUT:
                self._start(
                    fan_out.fan_out(self._registry, self._store, self._handlers(), jobs), jobs, wake
                )
                continue
            for held in jobs:
                self._start(self._handle(held), [held], wake)

    async def _handle(self, held: HeldJob) -> list[Statement]:
        """Run a job, and give the statements that store how it and its approvals then stand."""
        event = ReceivedEvent.from_text(held.event)
        asking = Requester(held.id, _who_asks(held, event), self._registry.services.store)
        requester.set(asking)  # In this task alone.
        awaited = asking.awaited
        try:
            await self._run(held, event)
        except Exception as error:
            if isinstance(error, PermissionDenied) and error.code == IGNORED:
                return [*parking.letting_go(held.id, ()), held.ending("done", error.to_json())]
            if isinstance(error, ApprovalRequired) and awaited:
                parked = held.parking(error.to_json(), len(awaited))
                return [parking.keeping(held.id, awaited), parked]
            closing = parking.letting_go(held.id, ()) if failures.gives_up(held, error) else []
            return [*closing, failures.ending(held, error)]
        may_have_asked = awaited or held.awaits is not None or held.attempts > 1
        closing = parking.letting_go(held.id, awaited) if may_have_asked else []
        return [*closing, held.ending("done")]

    async def _run(self, held: HeldJob, event: ReceivedEvent) -> None:
        if held.attempts > len(failures.BACKOFF) + 1 and not held.error:
            raise ToolError("The process died during every attempt.")
        if not await places.is_allowed((await self._registry.current()).connections, event):
            raise PermissionDenied(f"The event is now outside the resources of {event.connector}.")
        key = f"event:{event.id}:{held.number}:{held.round}"
        job = Job(event=event, task=held.task, key=key, attempt=held.attempts)
        await self._handlers()[held.handler].run(job)

    def _start(
        self,
        work: Coroutine[Any, Any, list[Statement]],
        jobs: Sequence[HeldJob],
        wake: asyncio.Event,
    ) -> None:
        async def run_and_record() -> None:
            try:
                statements = await work
            except Exception as error:
                statements = [failures.ending(held, error) for held in jobs]
            try:
                await self._commits.run(*statements)
            except StoreError as error:  # The leases run out, and the jobs are taken again.
                log.warning("A job's outcome was not stored. %s", error)

        def finished(task: "asyncio.Task[None]") -> None:
            work.close()  # It may have been cancelled before it began.
            del self._running[task]
            wake.set()

        task = asyncio.create_task(run_and_record())
        self._running[task] = jobs
        task.add_done_callback(finished)

    def _held(self) -> list[HeldJob]:
        return [held for jobs in self._running.values() for held in jobs]

    def _leases(self) -> list[Lease]:
        return [job.lease for job in self._held()]

    async def _stop(self) -> None:
        """A write on its way is seen through by the pipeline; its job resumes under its key."""
        held, tasks = self._held(), list(self._running)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        with contextlib.suppress(StoreError):
            await self._store.release(held)


def _who_asks(held: HeldJob, event: ReceivedEvent) -> str:
    work = f"{held.handler}.{held.task}"
    if event.actor.id is None:
        return work
    return f"{describe_actor(event)} via {work}"


async def _briefly(event: asyncio.Event) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(POLL_SECONDS):
            await event.wait()
