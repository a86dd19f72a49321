"""How a run has gone so far, and its result."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hub.base.errors import ApprovalRequired, DeadlineExceeded, sentences
from hub.base.json import Json
from hub.base.secrets import redact_json
from hub.calls import blocks, shape
from hub.calls.result import Meta, StepReport, ToolResult, by_lines
from hub.calls.writes.idempotency import REPLAYED
from hub.store.log_entry import WriteState
from hub.workflows.binding import BoundStep
from hub.workflows.output import RunOutput
from hub.workflows.progress import Progress
from hub.workflows.stored import StepWrite

MAX_FAILURES_TOLD = 10
RETRIED = (
    "An earlier attempt at this run had finished, so nothing was sent again."
    " If you want a second run, repeat it once more."
)


@dataclass
class StepState:
    """How one step went."""

    tool: str
    status: str = "not run"
    """Or `done`, `skipped`, `previewed`, `failed`, `undone` or `not undone`."""
    calls: list[str] = field(default_factory=list)
    previews: list[Json] = field(default_factory=list)
    results: list[Json] = field(default_factory=list)
    """Of its calls so far. A read that failed has null, so that a loop's keep their places."""
    failures: list[ToolResult] = field(default_factory=list)


class RunReport:
    """Gathers what each call of a run has to tell."""

    def __init__(self, steps: Sequence[BoundStep], for_agent: RunOutput | None) -> None:
        """`for_agent` is the run's output, if a model is to read the result."""
        self._for_agent = for_agent
        self.states = {step.id: StepState(step.tool.name) for step in steps}
        self.notes: list[str] = []
        self.requests = 0
        self._steps = steps
        self._resumed: list[str] = []

    @property
    def failure(self) -> ToolResult | None:
        """The first, in the order of the steps."""
        return next(iter(self._failures), None)

    @property
    def _failures(self) -> list[ToolResult]:
        return [failure for state in self.states.values() for failure in state.failures]

    def take_in(
        self, step: BoundStep, result: ToolResult, item: str, earlier: Sequence[str] = ()
    ) -> None:
        """Note one call of a step. `item` describes which, in a loop.

        `earlier` are the ids of the calls that began what this one has resumed.
        """
        state, meta = self.states[step.id], result.meta
        state.calls += [id_ for id_ in earlier if id_ != meta.get("id")]
        if "id" in meta:
            state.calls.append(meta["id"])
        self.requests += meta.get("requests", 0)
        self.notes += [f"{step.id}: {note}" for note in meta.get("notes", ()) if note != REPLAYED]
        if result.next and step.step.all:
            result.success, result.error = (
                False,
                DeadlineExceeded(
                    "It could not read the whole list, and later steps must not use only a part.",
                    hint="Run it again later, ask for less, or raise the connector's timeout.",
                ).to_json(),
            )
        elif result.next:
            self.notes.append(f'{step.id} gave only its first part; add "all": true for more.')
        if result.error:
            where = f"Step {step.id}: {item}" if item else f"Step {step.id}"
            result.error["message"] = f"{where}: {result.error['message']}"
            state.failures.append(result)
            if not step.writes:
                state.results.append(None)
            elif result.data is not None:  # It says which part of the write landed.
                state.results.append(result.data)
        elif meta.get("preview"):
            state.previews.append(result.data)
        else:
            state.results.append(result.data)
            self._resumed += [step.id] if meta.get("replayed") else []

    def summary(self) -> list[StepReport]:
        reports = []
        for id_, state in self.states.items():
            reports.append(report := StepReport(id=id_, tool=state.tool, status=state.status))
            if state.calls:
                report["calls"] = state.calls
            if state.previews:
                report["previews"] = state.previews
        return reports

    def result(self, outcome: ToolResult, progress: Progress) -> ToolResult:
        """The run's, given its output or its failure."""
        data, notes = self._data(outcome)
        if self._for_agent:
            data = self._with_plain_texts(data)
        notes = list(dict.fromkeys([*self._later_failures(), *notes, *self.notes]))
        meta, standing = Meta(requests=self.requests, steps=self.summary()), progress.standing()
        if any(write.result and write.result.meta.get("undoable") for write in standing):
            meta["undoable"] = True
        if outcome.error and standing:
            done = ", ".join(filter(None, (_done(s, progress.standing(s)) for s in self._steps)))
            notes.append(
                f"Writes done: {done or 'none for sure'}."
                " The same run, repeated or with a later step corrected, resumes after them."
            )
        elif progress.finished:
            meta["replayed"] = True
            notes.append(REPLAYED if progress.keyed else RETRIED)
        elif self._resumed and outcome.success:
            done = ", ".join(dict.fromkeys(self._resumed))
            notes.append(f"Resumed, without repeating the earlier attempt's writes in: {done}.")
        if outcome.success and standing:
            meta["landed"] = True
        for key in ("approval", "code", "preview"):
            if key in outcome.meta:
                meta[key] = outcome.meta[key]
        if notes:
            meta["notes"] = notes
        return ToolResult(success=outcome.success, data=data, error=outcome.error, meta=meta)

    def _data(self, outcome: ToolResult) -> tuple[Json, list[str]]:
        """The result's data, and the notes that explain it."""
        output, failed = self._for_agent, outcome.error and not is_paused(outcome)
        if output is None:
            so_far = {"steps": self.summary(), "results": self._results()}
            return so_far if failed else outcome.data, []
        if not (failed or (output.each_step and outcome.success and not outcome.meta)):
            return shape.without_empties(outcome.data), []
        results = {id_: shape.without_empties(data) for id_, data in self._results().items()}
        shown, notes = output.by_step(results)
        for status in ("skipped", "not run", "undone", "not undone"):
            if ids := [id_ for id_, state in self.states.items() if state.status == status]:
                notes.append(f"{status.capitalize()}: {', '.join(ids)}.")
        is_alone = len(self._steps) == 1
        return next(iter(shown.values()), None) if is_alone else shown or None, notes

    def _with_plain_texts(self, data: Json) -> Json:
        """As text, if the data holds a diff, a log or a step's whole text under another name."""
        results = [state.results for state in self.states.values()]
        if isinstance(data, str) or not (texts := blocks.texts_in(results)):
            return data
        lines = by_lines(masked := redact_json(data))
        text = blocks.with_these_blocks(lines, texts | blocks.texts_in([{"": masked}]))
        return data if text == blocks.with_blocks(lines) else text

    def _results(self) -> dict[str, Json]:
        """By step, what has been read and what still stands."""
        states = ((step, self.states[step.id]) for step in self._steps)
        return {
            step.id: step.result_of(state.results)
            for step, state in states
            if state.status == "done"
            or (state.status != "undone" and any(each is not None for each in state.results))
        }

    def _later_failures(self) -> list[str]:
        """A hint that has been given is not given again."""
        errors = [failure.error for failure in self._failures if failure.error]
        hints, notes = {error["hint"] for error in errors[:1]}, []
        for error in errors[1:MAX_FAILURES_TOLD]:
            notes.append(
                sentences(error["message"], None if error["hint"] in hints else error["hint"])
            )
            hints.add(error["hint"])
        more = len(errors) - MAX_FAILURES_TOLD
        return notes + [f"{more} more calls failed."] * (more > 0)


def _done(step: BoundStep, writes: Sequence[StepWrite]) -> str:
    """A step's id if it has surely written, and which items if that was only a part."""
    if not writes:
        return ""
    applied = [name for write in writes for name in write.applied]
    if applied and writes[-1].state is not WriteState.LANDED:
        return f"{step.id} (only {', '.join(applied)})"
    if any(write.state is WriteState.LANDED for write in writes):
        return step.id
    return f"{step.id} (in part)" * (writes[-1].state is WriteState.PARTIAL)


def is_paused(result: ToolResult) -> bool:
    """Whether a run has only stopped to wait for an approval."""
    return result.error is not None and result.error["type"] == ApprovalRequired.type
