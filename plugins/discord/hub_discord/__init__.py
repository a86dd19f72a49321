"""nikhub's Discord connector."""

from hub.sdk import Connector, hookimpl
from hub_discord import messages  # noqa: F401  Importing it declares its operations.
from hub_discord.connector import discord

__all__ = ["discord"]


@hookimpl
def hub_connectors() -> list[Connector]:
    return [discord]
