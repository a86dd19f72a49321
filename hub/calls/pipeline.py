"""The one path of a call, whichever tool and interface:

resolve -> rules -> validate -> cache or idempotency -> operation -> guard's note
-> mask and shape -> log and events
"""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from hub.base import json
from hub.base.approvals import requester
from hub.base.caller import Caller
from hub.base.errors import (
    Conflict,
    ErrorJson,
    ForeignLink,
    HubError,
    OutcomeUnknown,
    PermissionDenied,
    StoreError,
    ToolError,
)
from hub.base.events import log
from hub.base.json import Json
from hub.calls import advice, answers, arguments, gateways, mentions
from hub.calls.call import Call, Output
from hub.calls.connector_call import ConnectorCall
from hub.calls.cursors import Cursor, FirstCall
from hub.calls.options import CallOptions
from hub.calls.policy import overwrites, reading
from hub.calls.result import Meta, ToolResult, new_call_id
from hub.calls.validate import validate
from hub.calls.writes import session_undo
from hub.catalog import own
from hub.catalog.catalog import Catalog
from hub.catalog.live import LiveCatalog
from hub.catalog.rules import denied_argument, refusal
from hub.catalog.tools import Tool
from hub.connections import health
from hub.connections.connection import Connection
from hub.store.log_entry import LogEntry, Outcome
from hub.store.session_reads import SessionRead

OwnTools: TypeAlias = Callable[[Call], Awaitable[Output]]
"""Runs any of the hub's own tools but the gateways."""

RECHECK_SECONDS = 10
"""An older health check is made again before it is held against a call."""


class Pipeline:
    """Takes one call from a tool's name to its result."""

    def __init__(
        self, catalog: LiveCatalog, own_tools: OwnTools, caller: Caller, options: CallOptions
    ) -> None:
        self._catalog = catalog
        self._services = catalog.registry.services
        self._own_tools = own_tools
        self._caller = caller
        self._options = options
        self._call: Call | None = None
        unnamed = self._services.store.session_reads.unnamed_session
        self._agent = caller if reading.is_for_agent(options) else None
        self._until_answered = contextlib.AsyncExitStack()
        self._entry = LogEntry(
            id=new_call_id(),
            at=time.time(),
            user=caller.user,
            session=caller.session or (unnamed if self._agent else None),
            interface=caller.interface,
            tool="",
            undoes=options.undoing.call_id if options.undoing else None,
            job=asking.job if (asking := requester.get()) else None,
        )
        self._meta = Meta(id=self._entry.id, ms=0, requests=0, age=0)

    async def run(self, name: str, given: Json) -> ToolResult:
        """The result, with any failure in it. The call is logged and announced exactly once."""
        entry, begun = self._entry, time.perf_counter()
        catalog = tool = failure = None
        try:
            async with self._until_answered:
                catalog, tool, cursor = await self._start(name, given)
                await self._services.store.database.keep_up()
                result = await self._answer(catalog, tool, cursor)
                await self._tell_of_undo(catalog)
        except HubError as error:
            result = ToolResult.failure(failure := error)
            if isinstance(error, PermissionDenied) and not error.status and not entry.sent:
                entry.decision = "denied"
        except Exception as error:
            log.debug("%s failed", name, exc_info=True)
            result = ToolResult.failure(
                failure := ToolError(f"{entry.tool} failed: {error!r}", code="crashed")
            )
        except asyncio.CancelledError:
            self._log("cancelled", None, begun)
            raise
        if result.error and self._meta.get("landed"):
            said = f"The write succeeded, but its result cannot be shown. {result.error['message']}"
            result = ToolResult(meta=Meta(notes=[said]))
        self._log("ok" if result.success else "failed", result.error, begun)
        result.meta = Meta(cache="miss") | self._meta | result.meta
        if catalog and tool and (result.error or "notes" in result.meta):
            mentions.name_tools(result, catalog, entry.connector, self._agent)
            if failure and result.error and self._agent and self._may_go_another_way:
                hint = result.error["hint"]
                result.error["hint"] = advice.hint_for(failure, hint, tool, catalog, self._agent)
        if result.error or "notes" in result.meta:
            result.suit(self._services.reader(self._caller.user))
        self._emit("completed" if result.success else "error", error=result.error, meta=result.meta)
        return result

    @property
    def _may_go_another_way(self) -> bool:
        """Not after a write that may have landed, nor round the checks of an undo."""
        sent = self._entry.sent
        may_have_landed = self._meta.get("replayed") or (sent and sent.state.may_have_landed)
        return not (may_have_landed or self._options.undoing)

    async def _start(self, name: str, given: Json) -> tuple[Catalog, Tool, Cursor | None]:
        """Find out which call is meant, and announce that one."""
        entry, values = self._entry, self._services.store.expiring
        entry.tool = name[:200]
        try:
            entry.args = arguments.read(given)
            meant = await gateways.follow(name, entry.args, self._catalog, self._caller, values)
            entry.tool, entry.args = meant.tool[:200], meant.args
            # Before the event, since this also learns which secrets to mask in it.
            catalog, tool = await self._catalog.find(meant.tool, self._caller)
            if tool.spec is own.UNDO and not meant.cursor and await self._become_inverse(tool):
                catalog, tool = await self._catalog.find(entry.tool, self._caller)
        finally:
            self._emit("started", args=entry.args)
        if meant.cursor:
            self._options = replace(self._options, raw=meant.cursor.origin.raw)
        elif meant.only_reads:
            self._options = replace(self._options, only_reads=True)
        return catalog, tool, meant.cursor

    async def _become_inverse(self, tool: Tool) -> bool:
        """`hub_undo` stands for the inverse of a write, unless it names a whole run."""
        entry, store = self._entry, self._services.store
        if error := refusal(tool, self._caller):
            raise error
        call_id = validate(tool, entry.args).args.get("id", "")
        choosing = session_undo.choosing(store, entry, call_id, self._options)
        if undoing := await self._until_answered.enter_async_context(choosing):
            entry.tool, entry.args = undoing.inverse.tool, arguments.read(undoing.inverse.args)
            entry.undoes, self._options = undoing.call_id, replace(self._options, undoing=undoing)
        return undoing is not None

    async def _tell_of_undo(self, catalog: Catalog) -> None:
        """Tell an agent which write it has taken back, or that this one can be."""
        entry, meta, calls = self._entry, self._meta, self._services.store.log
        if entry.undoes and self._options.for_agent and meta.get("landed"):
            meta["notes"] = [f"Undid {entry.undoes}.", *meta.get("notes", ())]
        elif await session_undo.is_undoable(calls, entry, meta, catalog, self._caller):
            meta["undoable"] = True

    async def _answer(self, catalog: Catalog, tool: Tool, cursor: Cursor | None) -> ToolResult:
        await self._admit(catalog, tool, cursor)
        call = Call(
            tool=tool,
            args=self._entry.args,
            options=self._options,
            caller=self._caller,
            settings=catalog.snapshot.config.settings,
            entry=self._entry,
            meta=self._meta,
        )
        if cursor and (cursor.part is not None or tool.spec.writes):  # A cursor never writes.
            with self._services.plugins.around_call(tool.name, call.args):
                await self._note(call, cursor.origin.reads)
                overwrites.note_seen(call, self._services.store.sightings, cursor.seen)
                return ToolResult(data=cursor.part, next=cursor.then)
        try:
            self._call = call = self._validated(call, catalog, cursor)
            with self._services.plugins.around_call(tool.name, call.args):
                return await self._result(call, catalog, cursor)
        except ForeignLink as error:
            connection = tool.connection
            if connection and (sibling := await health.sibling_in(connection, error.workspace)):
                error.hint = f"Use the connector {sibling}."
            raise

    async def _admit(self, catalog: Catalog, tool: Tool, cursor: Cursor | None) -> None:
        """Apply the rules, to a cursor as to the call that made it."""
        connection, entry = tool.connection, self._entry
        if connection:  # The hub's own tools write only through others, which have their entries.
            entry.connector, entry.writes = connection.name, tool.spec.writes
        if error := refusal(tool, self._caller):
            raise error
        if connection and tool.obstacle and (blocked := await _still_blocked(tool, connection)):
            raise blocked
        if cursor and cursor.origin.hash != _hash_of(catalog, tool, self._caller):
            what = f"credential of {connection.name}" if connection else "the caller's limits"
            message = f"The config or {what} changed after this cursor was made."
            raise Conflict(message, hint="Make the first call again.")

    def _validated(self, call: Call, catalog: Catalog, cursor: Cursor | None) -> Call:
        tool = call.tool
        valid = validate(tool, call.args)
        call.args = valid.args
        if error := denied_argument(tool, valid.args):
            raise error
        if valid.notes:
            call.meta["notes"] = list(valid.notes)
        if tool.connection is None:
            return call
        return ConnectorCall(
            **vars(call),
            connection=tool.connection,
            connections=catalog.snapshot.connections,
            operation=tool.operation,
            values=valid.values,
            fields=valid.fields,
            started=cursor.origin.started if cursor else call.entry.at,
        )

    async def _result(self, call: Call, catalog: Catalog, cursor: Cursor | None) -> ToolResult:
        if isinstance(call, ConnectorCall):
            try:
                output = await answers.run(call, cursor)
            except HubError as error:
                await self._note_failure(call, error)
                raise
            reads = await reading.shown_by(call)  # A write's result shows its place's data too.
        else:
            with reading.gathering(call) as reads:
                output = await self._own_tools(call)
        await self._note(call, reads, warn=bool(output.data))

        def origin() -> FirstCall:
            return FirstCall(
                tool=call.tool.name,
                args=call.entry.args,
                hash=_hash_of(catalog, call.tool, call.caller),
                raw=call.options.raw and not call.options.raw_once,
                started=call.started if isinstance(call, ConnectorCall) else call.entry.at,
                reads=reads,
            )

        return answers.first_part(call, output, self._services.store, origin)

    async def _note(self, call: Call, reads: Sequence[SessionRead], *, warn: bool = True) -> None:
        """Nothing is shown that the guard does not know of."""
        try:
            await reading.note(call, self._services.store.session_reads, reads)
        except StoreError as error:
            self._meta.pop("approval", None)
            error.message = (
                f"The guard cannot record this call, so its result is withheld. {error.message}"
            )
            raise
        if warn and call.options.for_agent and (warning := reading.warning(reads)):
            self._meta["notes"] = [*self._meta.get("notes", ()), *warning]

    async def _note_failure(self, call: ConnectorCall, error: HubError) -> None:
        """An error may quote what is there, and a waiting approval has a preview."""
        reads = await reading.shown_by(call, error)
        try:
            await self._note(call, reads, warn=all(read.audience for read in reads))
        except StoreError as unnoted:
            if not call.meta.get("partial"):
                raise
            error.message, error.hint = f"Partly applied. {unnoted.message}", unnoted.hint

    def _log(self, outcome: Outcome, error: ErrorJson | None, begun: float) -> None:
        entry, meta = self._entry, self._meta
        meta["ms"] = round((time.perf_counter() - begun) * 1000, 1)
        if isinstance(self._call, ConnectorCall):
            meta["requests"] = self._call.requests
        if self._services.sandboxed:
            meta["sandbox"] = True
        if not (entry.sent or self._options.check_only):  # The journal stores a write that is sent.
            is_unknown = error and error["type"] == OutcomeUnknown.type  # As a workflow's step.
            entry.outcome, entry.error = "unknown" if is_unknown else outcome, error
            if approval := meta.get("approval"):
                entry.decision, entry.approval = "pending", approval["id"]
            elif meta.get("preview"):
                entry.decision = "previewed"
            entry.ms, entry.requests = meta["ms"], meta["requests"]
            self._services.store.log.add_later(entry)

    def _emit(self, stage: str, **details: Json) -> None:
        if self._options.check_only:
            return
        entry = self._entry
        self._services.events.emit(
            f"tool:execution:{stage}",
            id=entry.id,
            tool=entry.tool,
            user=entry.user,
            session=entry.session,
            connector=entry.connector,
            interface=entry.interface,
            **details,
        )


def _hash_of(catalog: Catalog, tool: Tool, caller: Caller) -> str:
    """What a result depends on. One of the hub's own may draw on all that its caller can reach."""
    if tool.connection:
        return tool.connection.hash
    hashes = {name: connection.hash for name, connection in catalog.snapshot.connections.items()}
    return json.digest(hashes, caller.read_only, caller.tools, caller.connectors)


async def _still_blocked(tool: Tool, connection: Connection) -> HubError | None:
    """What a health check held against a tool may have been fixed since, so ask again."""
    identity = connection.identity
    if connection.obstacle or identity is None:
        return tool.obstacle
    if identity.refused or tool.spec.name in identity.locked:
        return None  # The call itself is as good a check, and gives the same hint.
    if abs(time.time() - identity.at) > RECHECK_SECONDS:
        await health.check(connection)
    return tool.obstacle
