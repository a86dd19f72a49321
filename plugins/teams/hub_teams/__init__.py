"""nikhub's Microsoft Teams connector."""

from hub.sdk import Connector, hookimpl
from hub_teams import messages  # noqa: F401  Importing it declares its operations.
from hub_teams.connector import teams

__all__ = ["teams"]


@hookimpl
def hub_connectors() -> list[Connector]:
    return [teams]
