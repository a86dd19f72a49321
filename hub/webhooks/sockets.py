"""Runs each plugin's `SocketClient` as a feed."""

import asyncio
import contextlib
import pkgutil
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from urllib.parse import urlsplit

from hub.base.errors import HubError, StoreError
from hub.base.events import log
from hub.base.json import Json
from hub.base.secrets import redact
from hub.config import Config
from hub.config.fields import FLAG
from hub.connections.call_context import CallContext
from hub.connections.connection import Connection
from hub.connections.registry import ConnectionRegistry
from hub.connections.service_time import service_time
from hub.sdk import Context, Receipt, Receiver, Socket, SocketClient, SocketHost, dig
from hub.store.feeds import HeldFeed
from hub.webhooks import intake
from hub.webhooks.feeds import Accept, Feed
from hub.webhooks.receivers import receiver_of, unsigned


class SocketFinder:
    """A `FeedFinder` of the connectors whose socket is turned on."""

    def __init__(self, registry: ConnectionRegistry, accept: Accept) -> None:
        self._registry = registry
        self._accept = accept

    async def __call__(self) -> list[Feed]:
        if self._registry.services.sandboxed:
            return []
        snapshot = await self._registry.current()
        return [
            SocketFeed(connection, client, self._accept)
            for connection in snapshot.connections.values()
            if (client := _wanted_client(connection, snapshot.config))
        ]


def _wanted_client(connection: Connection, config: Config) -> type[SocketClient] | None:
    entry = connection.entry
    if connection.problem or not entry.enabled:
        return None
    is_needed = _is_needed(connection, config)
    if not (is_needed or entry.extras or connection.secrets.keys() - {None}):
        return None  # Nothing could turn it on, so its plugin need not be imported.
    if not (declared := connection.connector.socket):
        return None
    client: type[SocketClient] = pkgutil.resolve_name(declared)
    is_on = client.switch in connection.secrets or FLAG.read(entry.extras.get(client.switch))
    if is_on is None and client.automatic and is_needed:
        receiver = receiver_of(connection.connector)
        is_on = receiver is None or intake.lack(connection, receiver) is not None
    return client if is_on else None


def _is_needed(connection: Connection, config: Config) -> bool:
    """Whether a bot or a trigger is meant for this very connector.

    A trigger of the user's does not vouch for a token that an untrusted project has put there.
    """
    triggers = config.settings.triggers
    named = [
        str(dig(trigger, "connector")).strip().casefold()
        for trigger in (triggers.values() if isinstance(triggers, dict) else triggers or ())
        if FLAG.read(dig(trigger, "enabled")) is not False
    ]
    is_named = connection.name.casefold() in named and connection.wanted[None].inline_trusted
    return is_named or connection.entry.bot is not None


class SocketFeed(Feed):
    """One connector's socket."""

    def __init__(self, connection: Connection, client: type[SocketClient], accept: Accept) -> None:
        self.name = f"socket:{connection.name}"
        self.version = connection.hash
        self._connection = connection
        self._client = client
        self._accept = accept

    async def run(self, held: HeldFeed) -> None:
        await self._client(_Host(self._connection, self._client, self._accept, held)).run()


class _Host(SocketHost):
    def __init__(
        self, connection: Connection, client: type[SocketClient], accept: Accept, held: HeldFeed
    ) -> None:
        self.position = held.position
        self._connection = connection
        self._domains = client.domains if connection.wanted[None].default_origin else ()
        self._accept = accept
        self._held = held
        self._database = connection.services.store.database
        self._receiver = receiver_of(connection.connector)
        self._title = f"The socket of {connection.name}"
        self._is_announced = False
        self._last_warning = ""

    @property
    def now(self) -> float:
        return service_time(self._connection)

    @contextlib.asynccontextmanager
    async def context(self, seconds: float | None = None) -> AsyncIterator[Context]:
        ctx = CallContext(self._connection, operation=self._title)
        try:
            async with ctx.running(seconds):
                yield ctx
        finally:
            # A request can swallow a cancellation as it ends, and a task group sends only one.
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError

    def connect(self, url: str, *, keepalive: bool = True) -> AbstractAsyncContextManager[Socket]:
        from hub.transport import websocket

        return websocket.opened(
            url,
            base_url=self._connection.base_url,
            is_home=self._is_home,
            max_bytes=(self._receiver or Receiver).max_bytes,
            keepalive=keepalive,
            warn=self.warn,
        )

    def _is_home(self, host: str) -> bool:
        if host == urlsplit(self._connection.base_url).hostname:
            return True
        return any(f".{host}".endswith(f".{domain}") for domain in self._domains)

    def read(
        self, payload: Json, reader: Callable[[Json], Receipt] | None = None
    ) -> Receipt | None:
        try:
            return (reader or self._as_delivered)(payload)
        except Exception as error:
            self._leave_out(error)
            return None

    def _as_delivered(self, payload: Json) -> Receipt:
        if self._receiver is None:
            raise HubError("Its plugin has no receiver, and gave no reader.")
        return self._receiver.read(unsigned(payload, {}, self.now))

    async def store(self, receipt: Receipt) -> None:
        try:
            await self._accept(self._connection, receipt)
        except StoreError:
            raise
        except Exception as error:  # An event's fields can still have any shape.
            self._leave_out(error)

    def _leave_out(self, error: Exception) -> None:
        log.debug("%s cannot read a payload", self._title, exc_info=error)
        self.warn(f"An event that cannot be read was left out. {intake.why_unreadable(error)}")

    async def save(self, position: Json) -> None:
        self.position = position
        await self._database.run(self._held.moving(position))

    async def connected(self) -> None:
        if not self._is_announced:
            self._is_announced = True
            await self._database.run(self._held.reporting(None))
            log.info("%s is connected.", self._title)

    def note(self, text: str) -> None:
        log.info("%s: %s", self._title, text)

    def warn(self, text: str) -> None:
        text = redact(text)
        if text != self._last_warning:
            self._last_warning = text
            log.warning("%s: %s", self._title, text)
            self._database.run_later(self._held.warning(text))
