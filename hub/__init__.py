"""Give any agent the tools of the services that you work in. See docs/python.md."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hub.base.caller import Approval, Caller
    from hub.base.errors import HubError
    from hub.blocking import BlockingHub
    from hub.calls.result import ToolResult
    from hub.core import Hub

__all__ = ["Approval", "BlockingHub", "Caller", "Hub", "HubError", "ToolResult"]

_HOMES = {
    "Approval": "hub.base.caller",
    "BlockingHub": "hub.blocking",
    "Caller": "hub.base.caller",
    "Hub": "hub.core",
    "HubError": "hub.base.errors",
    "ToolResult": "hub.calls.result",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `nikhub --help` and plugins pay for none of it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'hub' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
