"""nikhub's Google Chat connector."""

from hub.sdk import Connector, hookimpl
from hub_gchat import messages  # noqa: F401  Importing it declares its operations.
from hub_gchat.connector import gchat

__all__ = ["gchat"]


@hookimpl
def hub_connectors() -> list[Connector]:
    return [gchat]
