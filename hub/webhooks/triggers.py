"""`hub.triggers`: which event, or which time, runs which saved workflow."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_snake

from hub.base import validation
from hub.base.errors import ConfigurationError, HubError, did_you_mean
from hub.base.json import Json
from hub.base.patterns import any_match
from hub.config import ConfigSource, HubSettings
from hub.store.session_reads import SessionRead
from hub.webhooks import cron, quoting
from hub.webhooks.brake import Brake
from hub.webhooks.events import Job, ReceivedEvent
from hub.workflows import references
from hub.workflows.context import RunContext
from hub.workflows.workflows import Workflows

SCHEDULE = "schedule"
"""The platform and the connector of the events that schedules make."""
EVENT_FIELDS = [field.name for field in fields(ReceivedEvent)]

_KEYS = ("on", "schedule", "workflow", "connector", "timezone", "if", "inputs", "enabled")
_SHAPE = (
    "A trigger has workflow, and either on or schedule."
    " It may have connector, timezone, if, inputs and enabled."
)


class Trigger(BaseModel):
    """One entry of `hub.triggers`."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    on: str | list[str] | None = None
    schedule: str | None = None
    timezone: str | None = None
    connector: str = "*"
    condition: Annotated[str | bool, Field(alias="if")] = True
    workflow: str
    inputs: dict[str, Json] = Field(default_factory=dict)
    enabled: bool = True

    @property
    def patterns(self) -> list[str]:
        """Of the names of its events."""
        return [self.on] if isinstance(self.on, str) else self.on or []

    @property
    def times(self) -> cron.Schedule | None:
        return None if self.schedule is None else cron.schedule_of(self.schedule, self.timezone)

    def watches(self, name: str, event: ReceivedEvent) -> bool:
        """Whether the event is of the kind that sets off this trigger, which has that name."""
        if event.platform == SCHEDULE:
            return self.schedule is not None and event.name == f"{SCHEDULE}.{name}"
        is_ours = any_match([event.connector], [self.connector])
        return is_ours and any_match([event.name], self.patterns)

    def context(self, event: ReceivedEvent) -> RunContext:
        """What its workflow is told of an event, besides the inputs."""
        zone = cron.zone_named(self.timezone) if self.timezone else None
        context = RunContext(quote=quoting.quote, zone=zone)
        if event.platform == SCHEDULE:
            return replace(context, zone=self.times.zone if self.times else None)
        args = {to_snake(k): v for k, v in event.reply.args.items()} if event.reply else {}
        # With no place to ask about, an audience that the payload does not tell is the worst one.
        audience = event.audience or (None if args else "mixed")
        read = SessionRead(f"{event.connector}:event", event.connector, audience, args)
        return replace(context, reads=[read])


class Triggers:
    """The inbox's handler that runs a workflow for each trigger that an event sets off."""

    in_order = False

    def __init__(self, config: ConfigSource, workflows: Workflows, brake: Brake) -> None:
        self._config = config
        self._workflows = workflows
        self._brake = brake

    async def tasks(self, event: ReceivedEvent) -> list[str]:
        return [
            name
            for name, trigger in in_force(self._config.current().settings)
            if trigger.watches(name, event) and _may_hold(trigger, event)
        ]

    async def run(self, job: Job) -> None:
        settings, event, scope = self._config.current().settings, job.event, job.event.to_json()
        if job.task not in written(settings):
            raise wrong(
                settings,
                job.task,
                "It is no longer in the config, or is not trusted.",
                "Put it back, or trust it.",
            )
        trigger = checked(settings, job.task)
        is_watched = trigger.enabled and trigger.watches(job.task, event)
        if not (is_watched and references.holds(trigger.condition, scope)):
            return
        inputs, context = references.fill(trigger.inputs, scope), trigger.context(event)
        if event.platform != SCHEDULE:  # No write brings a time about.
            link = await self._brake.admit(job)
            context = replace(context, on_write=functools.partial(self._brake.mark, event, link))
        result = await self._workflows.run(
            trigger.workflow, inputs, idempotency_key=job.key, context=context
        )
        result.unwrap()


def _may_hold(trigger: Trigger, event: ReceivedEvent) -> bool:
    """A condition that fails gets its job, where the failure is seen and can be replayed."""
    try:
        return references.holds(trigger.condition, event.to_json())
    except HubError:
        return True


def written(settings: HubSettings) -> Mapping[str, Json]:
    """By name. In a list, a trigger goes by its place."""
    if isinstance(settings.triggers, Mapping):
        return settings.triggers
    return {str(place): each for place, each in enumerate(settings.triggers)}


def in_force(settings: HubSettings) -> Iterator[tuple[str, Trigger]]:
    """The enabled triggers that can be read, with their names. `config check` reports the rest."""
    for name in written(settings):
        with contextlib.suppress(ConfigurationError):
            if (trigger := _parsed(settings, name)).enabled:
                yield name, trigger


def _parsed(settings: HubSettings, name: str) -> Trigger:
    try:
        trigger = Trigger.model_validate(written(settings)[name])
    except ValidationError as error:
        fault = validation.first_fault(error)
        if not fault["loc"]:
            raise wrong(settings, name, "It must be an object.", _SHAPE) from None
        key = str(fault["loc"][0])[:100]
        near = None if key in _KEYS else did_you_mean(key, _KEYS)
        raise wrong(settings, name, f"{key}: {validation.reason(fault)}", near or _SHAPE) from None
    if (trigger.on is None) == (trigger.schedule is None):
        what = "neither on nor schedule" if trigger.on is None else "both on and schedule"
        raise wrong(settings, name, f"It has {what}.", _SHAPE)
    if trigger.on is None and trigger.connector != "*":
        raise wrong(settings, name, "A schedule has no connector.", "Remove that key.")
    return trigger


def checked(settings: HubSettings, name: str) -> Trigger:
    """A trigger, unless its runs would be bound to fail."""
    trigger = _parsed(settings, name)
    if trigger.workflow not in settings.workflows:
        hint = did_you_mean(trigger.workflow, settings.workflows) or "Save it under hub.workflows."
        raise wrong(settings, name, f"There is no workflow {trigger.workflow!r}.", hint)
    try:
        if not trigger.times and trigger.timezone:
            cron.zone_named(trigger.timezone)
        used = references.names([references.as_template(trigger.condition), trigger.inputs])
    except HubError as error:
        raise wrong(settings, name, error.message, error.hint) from None
    if unknown := sorted(used - {*EVENT_FIELDS, references.EVERYTHING}):
        has = ", ".join(EVENT_FIELDS)
        hint = f"The platform's own fields are under payload. An event has: {has}."
        if f'"{unknown[0]}"' in str(trigger.condition):
            hint = f"Double quotes name a field. For text, write '{unknown[0]}'."
        raise wrong(settings, name, f"An event has no {unknown[0]}.", hint)
    return trigger


def wrong(settings: HubSettings, name: str, what: str, hint: str | None) -> ConfigurationError:
    """The error for a mistake in a trigger, with the place where that was written."""
    where = settings.where(f"triggers.{name}")
    return ConfigurationError(f"{where}: hub.triggers.{name}: {what}", hint=hint)
