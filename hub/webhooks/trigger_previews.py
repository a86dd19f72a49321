"""The event that a trigger is tried on, and why it may not match."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import NamedTuple

from hub.base import json
from hub.base.errors import InvalidInput
from hub.base.json import Json
from hub.base.patterns import any_match, is_plain
from hub.connections.connection import Connection
from hub.sdk.webhooks import Actor, Event
from hub.webhooks import event_names, schedules
from hub.webhooks.events import ReceivedEvent
from hub.webhooks.triggers import EVENT_FIELDS, SCHEDULE, Trigger
from hub.workflows import references

MAX_SHOWN = 100

_LISTED = ("state", "jobs")
"""What `nikhub events show` adds to an event."""


class TrialEvent(NamedTuple):
    """An event, and in words where it comes from."""

    event: ReceivedEvent
    source: str


def sample(
    name: str, trigger: Trigger, senders: Sequence[Connection], wanted: str | None
) -> TrialEvent:
    """A made-up event that has the `wanted` name, or else one that the trigger watches."""
    if times := trigger.times:
        event = schedules.event_at(name, times, times.around(time.time())[1])
        return TrialEvent(event, "its next time")
    patterns = [wanted] if wanted else trigger.patterns
    declared = [(each, event_names.types_of(each)) for each in senders]
    for connection, types in declared:
        for key, payload in types.samples.items() if types else ():
            if any_match([key], patterns):
                read = event_names.read_payload(connection, key, payload)
                return TrialEvent(_received(read, connection), "a built-in sample")
    for connection in senders:
        if key_ := _first_name(connection, patterns):
            bare = _received(Event(name=key_, key="sample", payload={}), connection)
            return TrialEvent(bare, "an empty event, since there is no sample of that name")
    known = [types for _, types in declared if types]
    raise InvalidInput(
        f"There is no event to try it on that fits {', '.join(patterns)[:MAX_SHOWN]}.",
        hint=event_names.suggestion(known, patterns[0])
        if known and patterns
        else "Give it a connector that takes events, or give a stored event's id or a file.",
    )


def from_document(
    name: str, trigger: Trigger, senders: Sequence[Connection], document: Json
) -> TrialEvent:
    """Some or all of the fields of an event, over those of a sample; or else a webhook's body."""
    if not isinstance(document, Mapping):
        raise InvalidInput("An event is a JSON object.", hint="See: nikhub events show ID")
    if not document.keys() <= {*EVENT_FIELDS, *_LISTED}:
        base = sample(name, trigger, senders, None).event
        if connection := next((each for each in senders if each.name == base.connector), None):
            read = event_names.read_payload(connection, base.name, document)
            return TrialEvent(_received(read, connection), "the payload given")
        raise InvalidInput("That is not a schedule's event.", hint="Leave it out.")
    given = {key: value for key, value in document.items() if key not in _LISTED}
    is_whole = {"id", "name", "platform", "connector", "key", "received_at"} <= given.keys()
    rest = {"reply": None} if is_whole else sample(name, trigger, senders, None).event.to_json()
    try:
        event = ReceivedEvent.from_text(json.dumps({"actor": {}} | rest | given))
        if all(isinstance(each, str) for each in (event.name, event.connector, event.text)):
            return TrialEvent(event, "the event given")
    except TypeError:
        pass
    actor = ", ".join(field.name for field in fields(Actor))
    raise InvalidInput(
        "A field of that event has the wrong shape.",
        hint=f"Its name, connector and text are texts, and its actor may have {actor}.",
    )


def mismatch(name: str, trigger: Trigger, event: ReceivedEvent) -> str | None:
    """Why the event would not set the trigger off, if so."""
    if not trigger.watches(name, event):
        if trigger.schedule is not None:
            return "It runs on a schedule, and this event is not from that."
        if event.platform == SCHEDULE or any_match([event.connector], [trigger.connector]):
            return f"The event is {event.name}, and its `on` is {', '.join(trigger.patterns)}."
        return f"The event is from {event.connector}, and its connector is {trigger.connector}."
    if event.actor.is_us:
        return "The hub itself caused the event, so it sets off no trigger."
    if references.holds(trigger.condition, scope := event.to_json()):
        return None
    paths = sorted(references.paths(references.as_template(trigger.condition)))
    found = [f"{'.'.join(path)} is {_shown(scope, path)}" for path in paths]
    return f"Its `if` is not true{': ' if found else ''}{', '.join(found)}."


def _shown(value: Json, path: Sequence[str]) -> str:
    for key in path:
        if isinstance(value, dict) and key != references.EVERYTHING:
            value = value.get(key)
    text = json.dumps(value)
    return text if len(text) <= MAX_SHOWN else f"{text[: MAX_SHOWN - 1]}…"


def _first_name(connection: Connection, patterns: Sequence[str]) -> str | None:
    """Of an event that this connector may be sent, and that fits one of the patterns."""
    types = event_names.types_of(connection)
    for pattern in patterns:
        if is_plain(pattern) and (types is None or event_names.may_send(types, pattern)):
            return pattern
        for name in types.names if types else ():
            if any_match([name], [pattern]):
                return name.replace("*", "sample")
    return None


def _received(event: Event, connection: Connection) -> ReceivedEvent:
    now = time.time()
    return ReceivedEvent(
        **vars(replace(event, time=event.time or now)),
        id="sample",
        platform=connection.entry.type,
        connector=connection.name,
        received_at=now,
    )
