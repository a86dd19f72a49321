"""All that can be told of the triggers before an event comes."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, TypedDict

from hub.base.errors import ConfigurationError, HubError, did_you_mean
from hub.base.patterns import any_match
from hub.config import HubSettings
from hub.connections.connection import Connection
from hub.webhooks import event_names, triggers
from hub.webhooks.receivers import receiver_of
from hub.webhooks.triggers import Trigger
from hub.workflows.saved import input_schema

WITHOUT_ADDRESS = ("watch", "appToken")
"""The settings by which events arrive with no webhook."""


class TriggerNote(TypedDict):
    """Something to know about a trigger, which is no mistake in the config."""

    trigger: str
    state: Literal["ok", "warning"]
    message: str
    hint: str | None


def problems(
    settings: HubSettings, connections: Mapping[str, Connection]
) -> list[ConfigurationError]:
    """What is wrong with the triggers."""
    errors = []
    for name in triggers.written(settings):
        try:
            trigger = triggers.checked(settings, name)
        except ConfigurationError as error:
            errors.append(error)
            continue
        faults = [*_wrong_inputs(settings, trigger), *_wrong_events(trigger, connections)]
        errors += [triggers.wrong(settings, name, each.message, each.hint) for each in faults]
    return errors


def notes(settings: HubSettings, connections: Mapping[str, Connection]) -> Iterator[TriggerNote]:
    """When each schedule runs, and which triggers no event can reach."""
    for name, trigger in triggers.in_force(settings):
        try:
            times = trigger.times
        except ConfigurationError:  # `problems` reports it.
            continue
        if times:
            following = times.local(times.around(time.time())[1])
            message = f"{times.describe()}. Next: {following:%A %Y-%m-%d %H:%M}."
            yield TriggerNote(trigger=name, state="ok", message=message, hint=None)
        elif deaf := _deafness(trigger, connections):
            yield TriggerNote(trigger=name, state="warning", message=deaf.message, hint=deaf.hint)


def sources(trigger: Trigger, connections: Mapping[str, Connection]) -> list[Connection]:
    """The connectors that a trigger names, and whose plugins know events."""
    usable = (each for each in _named(trigger, connections) if not each.problem)
    return [each for each in usable if each.entry.enabled and each.connector.webhook]


def _named(trigger: Trigger, connections: Mapping[str, Connection]) -> list[Connection]:
    return [each for name, each in connections.items() if any_match([name], [trigger.connector])]


def _wrong_inputs(settings: HubSettings, trigger: Trigger) -> Iterator[HubError]:
    from hub.calls.arguments import respell

    workflow = settings.workflows[trigger.workflow]
    if not (isinstance(workflow, dict) and isinstance(declared := workflow.get("inputs"), dict)):
        return
    given = respell(trigger.inputs, declared)
    for key in (key for key in given if key not in declared):
        hint = did_you_mean(key[:100], declared) or f"It has: {', '.join(declared) or 'none'}."
        yield HubError(f"The workflow {trigger.workflow} has no input {key[:100]}.", hint=hint)
        return
    for key in (key for key in input_schema(declared).get("required", ()) if key not in given):
        yield HubError(f"The workflow {trigger.workflow} needs {key}.", hint="Add it to inputs.")


def _wrong_events(trigger: Trigger, connections: Mapping[str, Connection]) -> Iterator[HubError]:
    named, senders = _named(trigger, connections), sources(trigger, connections)
    if trigger.connector != "*" and not named:
        hint = did_you_mean(trigger.connector, connections)
        yield HubError(f"There is no connector {trigger.connector!r}.", hint=hint)
    if trigger.on == []:
        yield HubError("Its `on` is empty.", hint="Name an event.")
    try:
        declared = [types for each in senders if (types := event_names.types_of(each))]
    except HubError as error:
        yield error
        return
    # A connector that is broken or off may be the one that is meant.
    is_known = all(each.entry.enabled and not each.problem for each in named)
    for pattern in trigger.patterns if is_known and len(declared) == len(senders) > 0 else ():
        if not any(event_names.may_send(types, pattern) for types in declared):
            who = " or ".join(each.name for each in senders)
            hint = event_names.suggestion(declared, pattern)
            yield HubError(f"No event of {who} is called {pattern[:100]!r}.", hint=hint)


def _deafness(trigger: Trigger, connections: Mapping[str, Connection]) -> HubError | None:
    named = _named(trigger, connections)
    if any(each.problem for each in named) or (trigger.connector != "*" and not named):
        return None  # That is reported as a problem.
    if not (senders := sources(trigger, connections)):
        hint = "Add or enable a connector of a service that sends them."
        return HubError("It never runs, since none of its connectors takes events.", hint=hint)
    senders = [each for each in senders if _may_send(each, trigger.patterns)]
    if not senders or any(_has(each, key) for each in senders for key in _ways(each)):
        return None
    first = senders[0]
    return HubError(
        f"It never runs, since {first.name} has no way to receive events.",
        hint=f"Give that connector {' or '.join(_ways(first))}. See docs/webhooks.md.",
    )


def _may_send(connection: Connection, patterns: Sequence[str]) -> bool:
    try:
        types = event_names.types_of(connection)
    except HubError:  # That is reported as a problem.
        return False
    return types is None or any(event_names.may_send(types, pattern) for pattern in patterns)


def _ways(connection: Connection) -> list[str]:
    """The settings, any one of which lets this connector receive."""
    receiver = receiver_of(connection.connector)
    offered = connection.manifest.settings_schema.get("properties", {})
    return [
        *(key for key in WITHOUT_ADDRESS if key in offered),
        *(receiver.needs if receiver else ()),
    ]


def _has(connection: Connection, setting: str) -> bool:
    return bool(connection.secrets.get(setting) or connection.entry.extras.get(setting))
