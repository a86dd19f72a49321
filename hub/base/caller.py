"""Who makes a call, and how far their own rules narrow the config's."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias, TypedDict

from hub.base.approvals import Approver
from hub.base.questions import Asker

OPERATOR_USER = "local"
"""The user who owns the machine and the config. Stored rows hold this name."""

STDIO_SESSION = "stdio:"
"""Begins the name of an MCP client's session that lasts as long as its process."""

ProgressHandler: TypeAlias = Callable[[str], Awaitable[None]]


class Confinement(NamedTuple):
    """Narrows one connector to some reads in some resources, as one more layer of config would."""

    connector: str
    reads: tuple[str, ...]
    resources: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Caller:
    """Every call carries one, from the interface that it came by."""

    user: str = OPERATOR_USER
    """Caches, cursors, approvals and stored rows are kept apart by this."""
    session: str | None = None
    """An agent's conversation, which the guard against planted instructions follows."""
    interface: str = "python"
    agent: str | None = None
    """The name of the key or the remote client that calls for the user, if one does."""
    mode: str | None = None
    """Applies where it is stricter than the config's."""
    read_only: bool = False
    tools: Sequence[Sequence[str]] = ()
    """Lists of patterns; a tool must match one in each."""
    connectors: Sequence[str] | None = None
    confinement: Confinement | None = None
    credentials: Mapping[str, str] = field(default_factory=dict)
    """By connector, the id of the saved credential to use in place of the usual one."""
    approve: Approver | None = None
    progress: ProgressHandler | None = None
    """Is told of each step of long work."""
    ask: Asker | None = None
    """Puts a service's question to the user."""

    @property
    def client(self) -> str:
        """Who would repeat a call. One that gives up may restart the hub, in a new session."""
        session = self.session or ""
        return STDIO_SESSION if session.startswith(STDIO_SESSION) else session

    def describe(self) -> str:
        """For a person, as in `ada via mcp`."""
        who = "the operator" if self.user == OPERATOR_USER else self.user
        who = f'the agent "{self.agent}" of {who}' if self.agent else who
        return f"{who} via {self.interface}"


class CallerChanges(TypedDict, total=False):
    """The keywords of `acting_as`: any of the fields of `Caller`."""

    user: str
    session: str | None
    interface: str
    agent: str | None
    mode: str | None
    read_only: bool
    tools: Sequence[Sequence[str]]
    connectors: Sequence[str] | None
    confinement: Confinement | None
    credentials: Mapping[str, str]
    approve: Approver | None
    progress: ProgressHandler | None
    ask: Asker | None
