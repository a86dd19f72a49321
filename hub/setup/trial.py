"""What the hub is like when a client starts it, without the shell's variables."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import mcp
from mcp.client.stdio import get_default_environment

from hub.base.errors import AuthError, ConfigurationError, ToolError
from hub.connections.connection import Connection
from hub.connections.registry import Snapshot
from hub.setup.launch import Launch

PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Gap:
    """Something that works in this shell, and would not work the same in the client."""

    connector: str
    reason: str
    setting: str | None = None
    """The secret setting at stake; None for the credential."""
    secret: str | None = field(default=None, repr=False)
    """What would close the gap if it were stored."""


def bare(launch: Launch) -> dict[str, str]:
    """The little that every client passes on, and the entry's own variables."""
    return {**get_default_environment(), "PATH": os.defpath, **launch.env}


async def count_tools(launch: Launch, cwd: Path) -> int:
    """Start the server as a client would, and ask for its tools."""
    command, *args = launch.argv
    server = mcp.StdioServerParameters(command=command, args=args, env=bare(launch), cwd=cwd)
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as said:
        try:
            transport = mcp.stdio_client(server, errlog=cast(Any, said))  # A wrapper on Windows.
            async with mcp.Client(transport, read_timeout_seconds=PATIENCE_SECONDS) as client:
                return len((await client.list_tools()).tools)
        except Exception as error:  # The SDK's own, the system's, and groups of either.
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            said.seek(0)
            reason = said.read()[-600:].strip() or error
            raise ToolError(
                f"The server does not work outside this shell: {reason}",
                hint="Nothing was changed. Correct that, and run this again.",
            ) from None


def gaps(ours: Snapshot, theirs: Snapshot) -> list[Gap]:
    """Compare this hub's connections with those that the client's would have."""
    working = [connection for connection in ours.connections.values() if not connection.obstacle]
    return [gap for connection in working for gap in _compare(connection, theirs.connections)]


def _compare(ours: Connection, others: Mapping[str, Connection]) -> Iterator[Gap]:
    name, theirs = ours.name, others.get(ours.name)
    if theirs is None and not ours.wanted[None].implied:
        yield Gap(name, f"would be missing: the client will not read {ours.entry.where()}.")
    elif theirs and isinstance(theirs.obstacle, ConfigurationError):
        yield Gap(name, f"would be missing: {theirs.obstacle}")
    elif theirs and theirs.base_url != ours.base_url:
        yield Gap(name, f"would talk to {theirs.base_url}, not {ours.base_url}.")
    elif theirs and isinstance(theirs.problem, AuthError):
        yield Gap(name, f"would be missing: {theirs.problem}")
    else:
        for setting, secret in ours.secrets.items():
            other = theirs.secrets.get(setting) if theirs else None
            what = setting or "token"
            if other is None:
                loss = f"would lose its {setting}: it" if setting else "would be missing: its token"
                place = secret.place if secret.source == "env" else "a variable in the config"
                yield Gap(name, f"{loss} comes from {place}.", setting, secret.value or None)
            elif other.account_key != secret.account_key:
                yield Gap(name, f"would use the {what} from {other.place}, not {secret.place}.")
