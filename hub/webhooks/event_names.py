"""Holds a trigger's `on` to the events that plugins declare, and makes samples of those."""

import pkgutil
import time
from collections.abc import Sequence

from hub.base.errors import ConfigurationError, HubError, InvalidInput, did_you_mean
from hub.base.json import Json
from hub.base.patterns import any_match
from hub.connections.connection import Connection
from hub.sdk.event_types import EventTypes
from hub.sdk.webhooks import Event
from hub.webhooks.receivers import receiver_of, unsigned


def types_of(connection: Connection) -> EventTypes | None:
    """What the connector's plugin declares, if anything."""
    if (declared := connection.connector.events) is None:
        return None
    try:
        types: EventTypes = pkgutil.resolve_name(declared)
    except Exception as error:  # A plugin's code can raise anything.
        message = f"The events of the {connection.entry.type} plugin cannot be loaded: {error!r}"
        raise ConfigurationError(message, hint="Update the plugin.") from None
    return types


def may_send(types: EventTypes, pattern: str) -> bool:
    """Whether any of these events can fit a pattern."""
    open_ended = [name for name in types.names if name.endswith("*")]
    return any_match(types.names, [pattern]) or any_match([pattern], open_ended)


def suggestion(declared: Sequence[EventTypes], pattern: str) -> str:
    """The hint for a pattern that fits none of these events."""
    pattern, names = pattern[:100], [name for types in declared for name in types.names]
    for old, new in (pair for types in declared for pair in types.renamed.items()):
        if old.casefold() == pattern.casefold():
            return f"That arrives as {new}."
    if actions := [name for name in names if any_match([name], [f"{pattern}.*"])]:
        return f"Add its action, as in {actions[0]}, or write {pattern}.* for any."
    usual = ", ".join(name for types in declared for name in types.samples)
    return did_you_mean(pattern, names) or f"Some that are sent: {usual or ', '.join(names[:10])}."


def read_payload(connection: Connection, name: str, payload: Json) -> Event:
    """The event that a payload stands for, as if it had been delivered under this name."""
    types, receiver = types_of(connection), receiver_of(connection.connector)
    headers = {types.header: name.partition(".")[0]} if types and types.header else {}
    delivery = unsigned(payload, headers, time.time())
    try:
        if receiver and (event := receiver.read(delivery).event):
            return event
        reason = "It holds no event."
    except Exception as error:  # A file can have any shape.
        reason = error.message if isinstance(error, HubError) else f"Its shape is wrong: {error!r}"
    raise InvalidInput(
        f"{connection.name} cannot read that payload. {reason}",
        hint="Give a webhook's body, or what `nikhub events show` prints.",
    )
