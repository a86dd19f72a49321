"""Runs steps: reads as soon as they can go, writes one at a time and in order."""

import asyncio
import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from hub.base import json
from hub.base.comparison import fingerprint
from hub.base.errors import (
    AuthError,
    Conflict,
    DeadlineExceeded,
    HubError,
    InvalidInput,
    NetworkError,
    RateLimited,
)
from hub.base.json import Json
from hub.base.secrets import MASK
from hub.calls.dispatcher import Dispatcher
from hub.calls.options import CallOptions
from hub.calls.result import ToolResult
from hub.calls.writes.idempotency import REPLAYED
from hub.store.log_entry import WriteState
from hub.workflows import references, slips
from hub.workflows.asking import AgentSteps
from hub.workflows.binding import BoundStep, Scope
from hub.workflows.bulk_steps import BulkSteps
from hub.workflows.context import RunContext
from hub.workflows.definition import INPUTS, NOW, AgentStep, Workflow, blaming
from hub.workflows.earlier import EarlierAttempts, StepRead
from hub.workflows.output import RunOutput
from hub.workflows.progress import Progress
from hub.workflows.report import RunReport, is_paused
from hub.workflows.stored import StepWrite
from hub.workflows.undoing import roll_back

MAX_AT_ONCE = 8
PARTIAL = "There are more than these."

_OUTAGES = {kind.type for kind in (AuthError, DeadlineExceeded, NetworkError, RateLimited)}
"""Failures that the other items of a loop would meet too."""


class Run:
    """One attempt at a workflow. If its progress is not stored, its writes are only previewed."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        workflow: Workflow,
        steps: Sequence[BoundStep],
        inputs: Scope,
        progress: Progress,
        context: RunContext,
        asking: AgentSteps | None,
        *,
        for_agent: bool,
        by_agent: bool,
    ) -> None:
        """With `for_agent` a model reads the result. With `by_agent` it also wrote the steps."""
        self._by_agent = by_agent
        self._output = RunOutput(workflow.output, steps, each_step=by_agent)
        self._dispatcher = dispatcher
        self._workflow = workflow
        self._context = context
        self._asking = asking
        self._steps = {step.id: step for step in steps}
        self._progress = progress
        self._earlier = EarlierAttempts(dispatcher, steps, progress, for_agent=for_agent)
        self._bulk = BulkSteps(dispatcher, progress, self._earlier)
        self._report = RunReport(steps, self._output if for_agent else None)
        self._scope: dict[str, Json] = {INPUTS: inputs}
        if NOW not in self._steps and any(NOW in each.names for each in workflow.expressions):
            self._scope[NOW] = progress.pinned(NOW, context.now())
        self._listed = {name for e in workflow.expressions if e.calls_markdown for name in e.names}
        self._reads: dict[str, list[StepRead]] = {}
        self._blank: set[str] = set()
        """The steps with a write that landed, but whose result cannot be had."""
        self._outdated: list[tuple[BoundStep, StepWrite]] = []
        """Writes of earlier attempts that were made from a read which has changed since."""
        self._slots = asyncio.Semaphore(MAX_AT_ONCE)
        self._halted = False
        """A write has failed or is held back, so a later read would not find its effect."""

    async def result(self) -> ToolResult:
        """Run the steps, and roll back if one fails and the workflow asks for that."""
        await self._earlier.replay_writes()
        await self._run_steps()
        outcome = self._report.failure or self._outcome()
        failed = outcome.error and not is_paused(outcome)
        if failed and self._workflow.rollback and not self._progress.finished:
            steps = [*self._steps.values()]
            await roll_back(self._dispatcher, steps, self._progress, self._report, self._asking)
        return self._report.result(outcome, self._progress)

    async def _run_steps(self) -> None:
        tasks: dict[str, asyncio.Task[None]] = {}
        last_write: set[str] = set()
        async with asyncio.TaskGroup() as group:
            for step in self._steps.values():
                after = set(tasks) if step.writes else step.needs | last_write
                tasks[step.id] = group.create_task(self._step(step, [tasks[id_] for id_ in after]))
                last_write = {step.id} if step.writes else last_write

    async def _step(self, step: BoundStep, after: Sequence["asyncio.Task[None]"]) -> None:
        """No write follows a failure, since even a read that it does not use may be its check."""
        await asyncio.gather(*after)
        report, state = self._report, self._report.states[step.id]
        self._halted |= step.writes and report.failure is not None
        if not self._halted and step.needs <= self._scope.keys():
            await self._make_calls(step)
        self._halted |= step.writes and state.status == "failed"

    async def _make_calls(self, step: BoundStep) -> None:
        state = self._report.states[step.id]
        try:
            with blaming(f"Step {step.id}"):
                self._refuse_blanks(step)
                self._refuse_slips(step)
                if isinstance(step.step, AgentStep):
                    results = await self._ask_all(step)
                else:
                    results = await (self._write_all if step.writes else self._read_all)(step)
        except HubError as error:
            state.status = "failed"
            state.failures.append(ToolResult.failure(error))
            return
        done = [result.data for result in results if result and result.success]
        if len(done) < len(results):
            state.status = "failed" if any(results) else "not run"
        elif state.previews:
            state.status = "previewed"
        else:
            state.status = "done" if done else "skipped"
            self._scope[step.id] = step.result_of(done)
            if step.id in self._listed and not step.writes:
                self._keep_notes(step, [result for result in results if result])

    def _keep_notes(self, step: BoundStep, results: Sequence[ToolResult]) -> None:
        """For `markdown`. A time in a note must not make a rerun's write differ from the first."""
        notes = [note for result in results for note in result.meta.get("notes", ())]
        if notes := notes + [PARTIAL] * any(result.next for result in results):
            name = json.digest(step.signature, [re.sub(r"\d", "", note) for note in notes])
            self._scope.setdefault(references.NOTES, {})[step.id] = self._progress.pinned(
                name, notes
            )

    def _refuse_blanks(self, step: BoundStep) -> None:
        """Or a reference to such a result would be taken for "not given"."""
        is_done = self._progress.finished or (not step.loops and self._progress.standing(step))
        if (blank := sorted(step.needs & self._blank)) and not is_done:
            raise Conflict(
                f"It needs the result of {blank[0]}, which succeeded but whose result is lost.",
                hint="Have it read that from the service instead, and repeat the run.",
            )

    def _refuse_slips(self, step: BoundStep) -> None:
        """A loop's first item stands for all, since others may well lack a field that it has."""
        if not self._by_agent or self._progress.finished:
            return
        notes = slips.check_paths(references.as_template(step.step.each), self._scope)
        for name, scope in (items := step.items(self._scope)).items():
            with step.blaming_item(items, name):
                if step.applies(scope):
                    notes += slips.check_paths(step.step.args, scope)
                    break
        self._report.notes += [f"{step.id}: {note}" for note in notes]

    async def _announce(self, step: BoundStep) -> None:
        if tell := self._dispatcher.caller.progress:
            with contextlib.suppress(Exception):  # The caller may have hung up.
                await tell(f"{step.id}: {step.tool.name}")

    # Reads

    async def _read_all(self, step: BoundStep) -> Sequence[ToolResult | None]:
        calls, options, outage = self._calls(step, {}), self._output.read_options(step), False

        async def read_one(args: Json) -> StepRead | None:
            nonlocal outage
            async with self._slots:
                if outage:
                    return None
                await self._announce(step)
                read = await self._earlier.read(step, args, options)
                outage |= bool(read.result.error and read.result.error["type"] in _OUTAGES)
                return read

        reads, items = await asyncio.gather(*map(read_one, calls.values())), step.items(self._scope)
        self._reads[step.id] = [read for read in reads if read]
        for name, read in zip(calls, reads, strict=True):
            if read:
                self._report.take_in(step, read.result, step.describe_item(items, name))
                self._report.notes += [f"{step.id}: {note}" for note in read.notes]
        if untried := len(reads) - len(self._reads[step.id]):
            self._report.notes.append(f"{step.id}: its last {untried} items were not tried.")
        return [read.result if read else None for read in reads]

    def _calls(self, step: BoundStep, done: Mapping[str, StepWrite]) -> dict[str, Json]:
        """The arguments of the calls still to be made, if they do not hang on a doubtful read."""

        def calls_in(scope: Scope) -> dict[str, Json]:
            return step.calls(step.items(scope), done)

        reads = {id_: self._reads[id_] for id_ in sorted(step.needs & self._reads.keys())}
        doubted = [id_ for id_, some in reads.items() if any(r.kept != r.result.data for r in some)]
        if not doubted or self._progress.finished:
            return calls_in(self._scope)
        kept = {i: self._steps[i].result_of([read.kept for read in reads[i]]) for i in doubted}
        with contextlib.suppress(InvalidInput):
            if (calls := calls_in(self._scope)) == calls_in(self._scope | kept):
                return calls
        for id_ in doubted:  # The caller is told, so a repeat may go by what is there now.
            source = self._steps[id_]
            for read in reads[id_]:
                self._progress.note_read(source, read.args, read.result.data, source.resources)
        raise Conflict(
            f"What {' and '.join(doubted)} read has changed since the earlier attempt, by this"
            " run's own writes or by somebody else's.",
            hint="Look at it. Repeat the run to go on from what is there now.",
        )

    # Questions

    async def _ask_all(self, step: BoundStep) -> Sequence[ToolResult | None]:
        assert self._asking
        items, results = step.items(self._scope), []
        for name, args in step.calls(items).items():
            await self._announce(step)
            results.append(result := await self._asking.ask(step, name, args["prompt"]))
            self._report.take_in(step, result, step.describe_item(items, name))
            if result.error:
                break
        return results

    # Writes

    async def _write_all(self, step: BoundStep) -> Sequence[ToolResult | None]:
        items, basis = step.items(self._scope), self._basis(step)
        done = self._done(step, items, basis)
        calls = {} if self._progress.finished else self._calls(step, done)
        if step.loops_over_results:
            calls = self._without_strangers(step, items, done, calls)
        self._refuse_masks(step, calls)
        results: list[ToolResult | None] = []
        for name in (*(name for name in done if name not in items), *items):
            if name in done:
                if name in items and _same_args(step, done[name], items[name]) is None:
                    self._outdated.append((step, done[name]))
                with step.blaming_item(items, name):
                    result = await self._repeat(step, done[name], items.get(name))
            elif name in calls:
                self._refuse_mixing(step)
                with step.blaming_item(items, name):
                    result = await self._write(step, name, calls[name], basis, items[name])
            else:
                continue
            result = self._bulk.whole(step, name, result)
            earlier = [write.call_id for write in self._bulk.writes(step, name)]
            self._report.take_in(step, result, step.describe_item(items, name), earlier)
            results.append(result)
            if result.error:
                break
            if result.data is None and set(result.meta.get("notes", ())) - {REPLAYED}:
                self._blank.add(step.id)
        return results

    def _basis(self, step: BoundStep) -> str:
        """Changes when a write that the step builds on is made anew. Empty until then."""
        earlier = (
            w for id_ in sorted(step.rests_on) for w in self._progress.standing(self._steps[id_])
        )
        redone = [write.key for write in earlier if write.stored["round"]]
        return json.digest(redone) if redone else ""

    def _done(
        self, step: BoundStep, items: Mapping[str, Scope], basis: str
    ) -> dict[str, StepWrite]:
        """By item, the writes of earlier attempts, but for those that must be made or resumed."""
        done = {write.stored["item"]: write for write in self._progress.standing(step)}
        for name, write in list(done.items()):
            if self._bulk.is_unfinished(step, write):
                del done[name]
            elif (
                write.stored["basis"] != basis and _same_args(step, write, items.get(name)) is None
            ):
                del done[name]
                self._report.notes.append(
                    f"{step.id} had written from a step that was then undone."
                    f" That write is not undone (nikhub undo {write.call_id})."
                )
        return done

    def _without_strangers(
        self,
        step: BoundStep,
        items: Mapping[str, Scope],
        done: Mapping[str, StepWrite],
        calls: dict[str, Json],
    ) -> dict[str, Json]:
        """If an item that was done is missing, an unknown one may be the same, but changed."""
        planned = self._progress.items(step)
        strangers = calls.keys() - planned
        if strangers and done.keys() - items.keys():
            if planned - done.keys() - items.keys():
                raise Conflict(
                    "Its list has changed so much since the earlier attempt that the items which"
                    " are done cannot be told from the rest.",
                    hint="See `nikhub log --writes`, and run the rest as a workflow of its own.",
                )
            self._report.notes.append(
                f"{step.id}: {len(strangers)} items are new or already done, and were left out."
            )
            calls = {name: args for name, args in calls.items() if name not in strangers}
        self._progress.note_items(step, [*done, *calls])
        return calls

    def _refuse_mixing(self, step: BoundStep) -> None:
        """A run that has copied one version must not go on to replace or close another."""
        for earlier, write in self._outdated:
            reads = [self._steps[id_] for id_ in sorted(earlier.rests_on & self._reads.keys())]
            ours = (step.connection, None)
            related = [r.id for r in reads if r.id in step.rests_on or r.connection in ours]
            now = [read.result.data for id_ in related for read in self._reads[id_]]
            if related and earlier is not step and self._progress.is_news(write.key, now):
                raise Conflict(
                    f"What {' and '.join(related)} read has changed since {earlier.id} used it.",
                    hint=f"Run `nikhub undo {write.call_id}` to have that write made again. Or, if"
                    " the change does not matter, repeat the run to go on.",
                )

    def _refuse_masks(self, step: BoundStep, calls: Mapping[str, Json]) -> None:
        masked = [id_ for id_ in step.rests_on if any(r.masked for r in self._reads.get(id_, ()))]
        if masked and MASK in json.dumps(calls):
            raise InvalidInput(
                f"What {masked[0]} first read held a secret, which was not stored, and this would"
                f" write {MASK} in its place.",
                hint="Nothing was sent. Make this write by hand.",
            )

    async def _repeat(self, step: BoundStep, write: StepWrite, scope: Scope | None) -> ToolResult:
        """The result of a write that an earlier attempt has sent."""
        if write.result:
            return write.result
        if (args := _same_args(step, write, scope)) is None:
            raise Conflict(
                f"It has sent call {write.call_id}, with arguments that could not be stored and"
                " can no longer be worked out.",
                hint="Run the later steps as a workflow of their own.",
            )
        return await self._earlier.replay(step, write, args)

    async def _write(
        self, step: BoundStep, item: str, args: Json, basis: str, scope: Scope
    ) -> ToolResult:
        await self._announce(step)
        if self._progress.held is None:
            return await self._dispatcher.call(step.tool.name, args, CallOptions(dry_run=True))
        await self._earlier.check_untouched(step, args)
        used = {fingerprint(each.value(scope)) for each in references.expressions(step.step.args)}
        options = CallOptions(built_from=used, shown="nothing")
        if failure := await self._bulk.take_over(step, item, args, basis, options):
            return failure
        options = replace(options, sent_before=self._bulk.sent(step, item))
        write = await self._progress.begin(step, item, args, basis)
        options = replace(options, idempotency_key=write.key)
        write.result = result = await self._dispatcher.call(step.tool.name, args, options)
        write.call_id = result.meta["id"]
        if result.error is None and not result.meta.get("preview"):
            write.state = WriteState.LANDED
        elif result.meta.get("partial"):
            write.state = WriteState.PARTIAL
        elif await self._progress.is_sent(write):
            write.state = WriteState.UNKNOWN
        if write.stands and step.takes_list:
            write.items = await self._progress.items_of(write.call_id)
        if write.stands and self._context.on_write:
            await self._context.on_write(step.tool, result.data)
        return result

    # The end

    def _outcome(self) -> ToolResult:
        """That of a run in which no step failed."""
        report, template = self._report, self._output.template
        if any(state.previews for state in report.states.values()):
            return ToolResult(data={"steps": report.summary()}, meta={"preview": True})
        if self._output.each_step:
            return ToolResult()
        try:
            with blaming("Every step ran, but the output failed"):
                report.notes += slips.check_paths(template, self._scope) if self._by_agent else []
                return ToolResult(data=references.fill(template, self._scope))
        except HubError as error:
            return ToolResult.failure(error)


def _same_args(step: BoundStep, write: StepWrite, scope: Scope | None) -> Json:
    """The arguments that the step has for this item now, if they are those that it sent."""
    with contextlib.suppress(InvalidInput):
        if scope and json.digest(args := step.arguments(scope)) == write.stored["digest"]:
            return args
    return None
