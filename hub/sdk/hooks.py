"""The hooks that a plugin's module may implement."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager

import pluggy

from hub.base.json import Json
from hub.sdk.connector import Connector

hookspec = pluggy.HookspecMarker("nikhub")
hookimpl = pluggy.HookimplMarker("nikhub")


@hookspec
def hub_connectors() -> Sequence[Connector]:
    """The connector types that this plugin adds."""
    return ()


@hookspec
def hub_around_call(tool: str, args: Mapping[str, Json]) -> AbstractContextManager[object] | None:
    """A context manager to hold around each call, once this plugin is loaded.

    It sees a failure as an exception, and can neither cause one nor hide one.
    """
    return None
