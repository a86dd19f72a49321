"""A workflow as written, and all that can be checked of it before its first step."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, ValidationError

from hub.base import validation
from hub.base.caller import Caller
from hub.base.errors import HubError, InvalidInput, did_you_mean
from hub.base.json import Json
from hub.calls import advice, arguments, gateways
from hub.calls.validate import unpack, validate
from hub.catalog import own
from hub.catalog.live import LiveCatalog
from hub.catalog.rules import refusal
from hub.catalog.tools import Tool
from hub.plugins.manifest import Spec
from hub.workflows import references, slips
from hub.workflows.context import NOW_FIELDS
from hub.workflows.saved import input_schema
from hub.workflows.stored import Resources

MAX_STEPS = 50
INPUTS, ITEM, NOW = "inputs", "item", "now"

_ID = "A step's id has letters, digits and _, and begins with a letter, as in get_issue."
_SHAPE = (
    "A workflow has steps, and may have description, inputs, output and rollback."
    " A step has tool, and may have id, args, if, forEach and all."
)
_AGENT_SHAPE = "A step that asks has agent and prompt, and may have id, if and forEach."
_KEYS = (
    *("steps", "description", "inputs", "output", "rollback"),
    *("id", "tool", "args", "if", "forEach", "all", "agent", "prompt"),
)


class _Written(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_by_name=True)


class _AnyStep(_Written):
    id: Annotated[str, Field(pattern=r"^[A-Za-z_]\w{0,63}$")] | None = None
    condition: Annotated[str | bool | None, Field(alias="if")] = None
    each: Annotated[str | list[Json] | None, Field(alias="forEach")] = None


class Step(_AnyStep):
    """One call, or one for each item of a list."""

    tool: str
    args: dict[str, Json] | None = None
    all: bool | None = None
    """Follow every page."""


class AgentStep(_AnyStep):
    """A question to an agent, or one an item. It may write, so it is ordered as a write."""

    agent: str
    prompt: str
    all: ClassVar[None] = None

    @property
    def args(self) -> dict[str, Json]:
        return {"prompt": self.prompt}


def _kind(step: Json) -> str:
    asks = isinstance(step, dict) and "tool" not in step and step.keys() & {"agent", "prompt"}
    return "<agent>" if asks else "<tool>"


_EitherStep = Annotated[
    Annotated[Step, Tag("<tool>")] | Annotated[AgentStep, Tag("<agent>")], Discriminator(_kind)
]


class Workflow(_Written):
    """Steps, with what goes into them and comes out."""

    description: str | None = None
    inputs: dict[str, str | dict[str, Json]] | None = None
    steps: Annotated[list[_EitherStep], Field(min_length=1, max_length=MAX_STEPS)]
    output: Json = None
    rollback: bool = False

    @property
    def asks(self) -> bool:
        """Whether a step asks an agent."""
        return any(isinstance(step, AgentStep) for step in self.steps)

    @property
    def expressions(self) -> list[references.Expression]:
        """Every reference in it."""
        bare = [self.output, *(part for s in self.steps for part in (s.condition, s.each))]
        templates = [*map(references.as_template, bare), *(step.args for step in self.steps)]
        return list(references.expressions(templates))


@dataclass(frozen=True)
class CheckedStep:
    """A step whose tool exists and is allowed."""

    id: str
    step: Step | AgentStep
    tool: Tool
    """For a step that asks an agent, a stand-in that is never called."""
    needs: frozenset[str]
    """The earlier steps whose results it reads."""
    resources: Resources
    """Its connector's; for a read of all services, those of them all."""


def parse(written: Json) -> Workflow:
    """Read a workflow, or a bare list of steps."""
    try:
        workflow = Workflow.model_validate(
            {"steps": written} if isinstance(written, list) else written
        )
    except ValidationError as error:
        raise _malformed(error) from None
    if workflow.inputs:
        with blaming("inputs"):
            arguments.check_schema(input_schema(workflow.inputs))
    return workflow


def _malformed(error: ValidationError) -> InvalidInput:
    fault = validation.first_fault(error)
    place = [str(part) for part in fault["loc"] if part not in ("<tool>", "<agent>")]
    hint = _AGENT_SHAPE if "<agent>" in fault["loc"] else _SHAPE
    if place[:1] + place[2:] == ["steps", "id"]:
        hint = _ID
    elif fault["type"] == "extra_forbidden" and place[-1] not in _KEYS:
        hint = " ".join(filter(None, (did_you_mean(place[-1][:100], _KEYS), hint)))
    return InvalidInput(
        f"{'.'.join(place) or 'The workflow'}: {validation.reason(fault)}", hint=hint
    )


def read_inputs(workflow: Workflow, given: Json) -> dict[str, Json]:
    """The inputs, checked and with their defaults."""
    inputs = arguments.read(given)
    if workflow.inputs is None:
        return inputs
    schema = input_schema(workflow.inputs)
    inputs = arguments.conform(inputs, schema)
    return {name: about.get("default") for name, about in schema["properties"].items()} | inputs


async def check(
    workflow: Workflow,
    catalog: LiveCatalog,
    caller: Caller,
    check_agent: Callable[[str], None],
    *,
    by_agent: bool = False,
) -> list[CheckedStep]:
    """Refuse a workflow that is bound to fail, before it has done anything.

    `by_agent` says that a model has just written it.
    """
    checked: dict[str, CheckedStep] = {}
    ids = [step.id or f"step{place}" for place, step in enumerate(workflow.steps, 1)]
    for id_, step in zip(ids, workflow.steps, strict=True):
        with blaming(f"Step {id_}"):
            if id_ in (INPUTS, ITEM, *checked):
                raise InvalidInput("That id is taken.", hint="Give the step another id.")
            if isinstance(step, AgentStep):
                check_agent(step.agent)
                tool = _stand_in(step.agent)
            else:
                tool = await _tool(step.tool, catalog, caller)
            loops = step.each is not None
            inner = [step.args, references.as_template(step.condition)]
            needs = _needs(references.as_template(step.each), checked, ids, loops=False)
            needs |= _needs(inner, checked, ids, loops=loops)
            if by_agent:
                slips.refuse_unmarked(step.args, [*checked, *[ITEM] * loops])
            try:
                if isinstance(step, Step):
                    _check_arguments(tool, step.args or {})
            except InvalidInput as error:
                if by_agent:
                    tools = await catalog.current()
                    error.hint = advice.hint_for(error, error.hint, tool, tools, caller)
                raise
            resources = await _resources(tool, catalog)
            checked[id_] = CheckedStep(id_, step, tool, frozenset(needs), resources)
    with blaming("The output"):
        _needs(references.as_template(workflow.output), checked, ids, loops=False)
    return list(checked.values())


def _stand_in(agent: str) -> Tool:
    name = f"agent:{agent}"
    return Tool(name, Spec(name=name, description="", schema={}, writes=True))


async def _tool(name: str, catalog: LiveCatalog, caller: Caller) -> Tool:
    tool = await gateways.tool_meant(name, catalog, caller, use=False)
    if error := refusal(tool, caller):
        raise error
    if tool.connection is None and tool.spec not in own.ACROSS:
        raise InvalidInput(f"{name} cannot be a step.", hint="Name the tool itself.")
    if tool.connection and (obstacle := tool.connection.obstacle):
        raise obstacle
    return tool


async def _resources(tool: Tool, catalog: LiveCatalog) -> Resources:
    if tool.connection:
        return tool.connection.entry.resources
    return [
        [f"{name}:{pattern}" for pattern in patterns]
        for name, connection in (await catalog.current()).snapshot.connections.items()
        for patterns in connection.entry.resources
    ]


def _needs(
    template: Json, earlier: Mapping[str, CheckedStep], ids: Sequence[str], *, loops: bool
) -> set[str]:
    names, known = references.names(template), [INPUTS, *earlier, *[ITEM] * loops]
    if NOW not in ids:  # A step may have had that id since before there was a `now`.
        known.append(NOW)
        for path in references.paths(template):
            if path[0] == NOW and path[1:] and path[1] not in (*NOW_FIELDS, references.EVERYTHING):
                raise InvalidInput(
                    f"now has no {path[1][:100]}.", hint=f"It has: {', '.join(NOW_FIELDS)}."
                )
    for name in sorted(names - {*known, references.EVERYTHING}):
        raise InvalidInput(
            f"It refers to {name}, which is not an earlier step.",
            hint=_meant(name, template, [*earlier], ids)
            or did_you_mean(name, known)
            or f"It can use: {', '.join(known)}. For a literal ${{ write $${{.",
        )
    return set(earlier) if references.EVERYTHING in names else names & earlier.keys()


def _meant(name: str, template: Json, earlier: Sequence[str], ids: Sequence[str]) -> str | None:
    """The fix for a name that other workflow languages have."""
    if name == ITEM:
        return 'Only a step with forEach has an item, as in "forEach": "${issues}".'
    if name in ids:
        return "A step reads only the steps before it."
    if name in ("prev", "previous", "last") and earlier:
        return f"Write {earlier[-1]} for the step before."
    for source in (each.source for each in references.expressions(template)):
        if found := re.match(rf"{re.escape(name)}(?:\.(\w+)|\[(\d+)\])", source):
            by_place = dict(enumerate(earlier)) if name in ("steps", "results") else {}
            if (id_ := by_place.get(int(found[2])) if found[2] else found[1]) in earlier:
                return f"Write ${{{id_}{source[found.end() :]}}}."
    return None


def _check_arguments(tool: Tool, args: Mapping[str, Json]) -> None:
    """Check every name, and each value that is known already."""
    later = {key: list(references.expressions(value)) for key, value in args.items()}
    known = {key: references.fill(value, {}) for key, value in args.items() if not later[key]}
    if len(known) == len(args):
        validate(tool, known)
        return
    schema = tool.spec.schema
    properties, required = schema.get("properties", {}), schema.get("required", [])
    pending = arguments.respell({key: True for key in args if later[key]}, properties)
    if tool.connection and tool.connection.connector.unpack:
        # A URL may stand for any argument, and `acme/site` for the one before its own.
        url = any("url" in f"{key} {found.source}".lower() for key in args for found in later[key])
        followers = itertools.zip_longest(required, required[1:])
        required = [name for name, following in followers if not url and following not in pending]
    unchecked = dict.fromkeys(pending.keys() & {*properties, "url", "fields"}, True)
    lenient = {**schema, "properties": {**properties, **unchecked}, "required": required}
    arguments.conform(unpack(tool, known).args | pending, lenient)


@contextlib.contextmanager
def blaming(what: str) -> Iterator[None]:
    """Put `what` in front of the message of any failure."""
    try:
        yield
    except HubError as error:
        raise HubError.from_json(
            error.to_json() | {"message": f"{what}: {error.message}"}, code=error.code
        ) from None
