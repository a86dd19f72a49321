"""The connector that announcements go through."""

from dataclasses import dataclass

from hub.base.approvals import approve_all
from hub.base.errors import PermissionDenied, did_you_mean
from hub.base.json import Json
from hub.calls.dispatcher import Dispatcher
from hub.calls.options import CallOptions
from hub.catalog.tools import tool_name
from hub.config.notify import wrong_notify
from hub.connections.connection import Connection
from hub.sdk.announcements import Announcer, OperationCall
from hub.webhooks.receivers import announcer_of


@dataclass(frozen=True)
class Chat:
    """Its writes are ordinary ones, logged and held to the connector's rules, but ask nobody."""

    connection: Connection
    announcer: Announcer
    _dispatcher: Dispatcher

    @classmethod
    async def named(cls, dispatcher: Dispatcher, name: str) -> "Chat":
        """Raises if there is no such connector, or it cannot announce."""
        snapshot = await dispatcher.catalog.registry.current()
        settings, connections = snapshot.config.settings, snapshot.connections
        if (connection := connections.get(name)) is None:
            hint = did_you_mean(name, connections) or "See: nikhub connectors list"
            raise wrong_notify(settings, f"There is no connector {name!r}.", hint)
        if connection.problem or not connection.entry.enabled:
            what = f"{name} is disabled, or its entry has a problem."
            raise wrong_notify(settings, what, f"See: nikhub doctor {name}")
        if (announcer := announcer_of(connection.connector)) is None:
            what = f"{name} cannot announce approvals: {connection.entry.type} has no buttons."
            raise wrong_notify(settings, what, "Name a connector whose chat has buttons.")
        return cls(connection, announcer, dispatcher.acting_as(interface="approvals"))

    async def send(self, call: OperationCall, key: str | None = None) -> Json:
        """Make a write, and give its result. A failure is raised."""
        return await self._call(self._dispatcher.acting_as(approve=approve_all), call, key)

    async def recall(self, call: OperationCall, key: str) -> Json:
        """The result of a write, if it was made under this key. Nothing new is sent."""
        declining = self._dispatcher.acting_as(mode="ask", approve=lambda approval: False)
        return await self._call(declining, call, key)

    async def _call(self, dispatcher: Dispatcher, call: OperationCall, key: str | None) -> Json:
        tool = tool_name(self.connection.name, call.operation)
        result = await dispatcher.call(tool, call.args, CallOptions(idempotency_key=key))
        if result.meta.get("preview"):
            raise PermissionDenied("Nothing is sent in plan mode.", hint="Change hub.mode.")
        return result.unwrap()
