"""`RemoteHub`: a nikhub server's hub, with the calls and results of one in this process."""

import asyncio
import base64
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self, Unpack, cast
from urllib.parse import quote

from hub.base import secrets
from hub.base.approvals import Approval, Approver
from hub.base.caller import Caller, CallerChanges
from hub.base.errors import (
    ApprovalRequired,
    ConfigurationError,
    HubError,
    InvalidInput,
    OutcomeUnknown,
    ServerOnly,
    Unavailable,
)
from hub.base.json import Json
from hub.calls import arguments, turns
from hub.calls.result import ToolResult
from hub.catalog.catalog import MAX_QUERY_LENGTH
from hub.catalog.prompts import PromptDefinition
from hub.catalog.tools import ToolDefinition
from hub.credentials.named import CREDENTIAL_HEADER, format_credential_header
from hub.doctor.records import FOLLOW_SECONDS, ConnectorStatus, Report
from hub.protocol import Arguments, HubProtocol, WorkflowRunner
from hub.sdk import Image
from hub.sdk.http import expand
from hub.store.log import CallFilters, LogFilters
from hub.store.log_entry import LogEntryJson
from hub.transport.origins import origin_of
from hub.transport.pools import Pools
from hub.transport.remote import SESSION_HEADER, ServerLink
from hub.workflows import remote

RECONNECT_SECONDS = 2.0

_DECIDED_BY_THE_KEY = ("user", "mode", "read_only", "tools", "connectors", "confinement")
"""The fields of `Caller` that only the server can set."""


class RemoteHub(HubProtocol):
    """`Hub.connect` gives one. What belongs to the server's machine, such as config, is not here.

    The server reports no progress, and logs every call under the interface `http`.
    """

    def __init__(self, link: ServerLink, caller: Caller) -> None:
        self._link = link
        self._caller = caller

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, url: str, token: str, approve: Approver | None) -> AsyncIterator[Self]:
        """Nothing is sent until the first use."""
        if not origin_of(url):
            raise ConfigurationError(f"{url!r} is not an address.", hint="Begin it with https://")
        if not (token := token.strip()) or not (token.isascii() and token.isprintable()):
            message = "The server's key is missing, or has a character that no key has."
            raise ConfigurationError(message, hint="Copy it into NIKHUB_API_KEY.")
        secrets.remember(token)
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        pools = Pools(lambda name: None)
        try:
            yield cls(ServerLink(url.rstrip("/"), pools.of(url), headers), Caller(approve=approve))
        finally:
            await pools.close()

    if not TYPE_CHECKING:  # A type checker must go on refusing what is not here.

        def __getattr__(self, name):
            if name.startswith("_"):
                raise AttributeError(name)
            raise ServerOnly(
                f"A remote hub has no `{name}`.",
                hint="If `Hub` has it, use it on the server's machine, or in its dashboard.",
            )

    @property
    def caller(self) -> Caller:
        return self._caller

    def acting_as(self, **changes: Unpack[CallerChanges]) -> Self:
        """The server's key decides the user and the rules, so those cannot be changed here."""
        caller = replace(self._caller, **changes)
        for name in _DECIDED_BY_THE_KEY:
            if getattr(caller, name) != getattr(self._caller, name):
                raise ServerOnly(
                    f"A remote hub cannot change `{name}`, because the server's key decides it.",
                    hint="Make a key with those limits on the server: nikhub keys create --help",
                )
        headers = {
            **self._link.headers,
            CREDENTIAL_HEADER: format_credential_header(caller.credentials),
            SESSION_HEADER: quote(caller.session or ""),
        }
        given = {name: value for name, value in headers.items() if value}
        return type(self)(replace(self._link, headers=given), caller)

    # Tools

    async def tools(
        self, *, all: bool = False, format: str = "mcp", strict: bool = False, wait: bool = False
    ) -> list[Json]:
        return list(
            await self._link.get("/tools", all=all, format=format, strict=strict, wait=wait)
        )

    async def tool(self, name: str) -> ToolDefinition:
        return cast(ToolDefinition, await self._link.get(_path("/tools/{name}", name)))

    async def search(
        self, query: str, *, limit: int = 5, usable: bool = False
    ) -> list[ToolDefinition]:
        words = query[:MAX_QUERY_LENGTH]
        return list(await self._link.get("/tools", search=words, limit=limit, usable=usable))

    async def prompts(self) -> list[PromptDefinition]:
        return list(await self._link.get("/prompts"))

    async def prompt(self, name: str, arguments: Mapping[str, str]) -> str:
        return str((await self._link.post(_path("/prompts/{name}", name), dict(arguments)))["text"])

    async def instructions(self) -> str:
        return str((await self._link.get("/instructions"))["text"])

    async def tool_changes(self) -> AsyncIterator[None]:
        """It outlasts the server's restarts, and yields after each, since tools may differ."""
        interrupted = False
        while True:
            with contextlib.suppress(HubError):
                async with self._link.stream("/tool-changes") as changes:
                    if interrupted:
                        yield
                    async for _ in changes:
                        yield
            interrupted = True
            await asyncio.sleep(RECONNECT_SECONDS)

    async def warm_up(self) -> None:
        """There is nothing to load on this side."""

    # Calls

    async def call(
        self,
        tool: str,
        args: Arguments = None,
        *,
        all: bool = False,
        raw: bool = False,
        dry_run: bool = False,
        idempotency_key: str | None = None,
        for_agent: bool = False,
    ) -> ToolResult:
        flags = {"all": all, "raw": raw, "dry_run": dry_run, "for_agent": for_agent}
        if self._caller.approve and (request := remote.request_for(tool, args)):
            run_flags = {"dry_run": dry_run, "for_agent": for_agent}
            if result := await self._attended(request, idempotency_key, **run_flags):
                return result
        return await self._result("/tools/{name}", tool, args, idempotency_key, **flags)

    async def respond(self, format: str, model_output: Json) -> list[Json]:
        if self._caller.approve:  # Only a call that is made from here can stop to ask.
            tools = await self.tools(all=True)
            reads = {tool["name"] for tool in tools if tool["annotations"]["readOnlyHint"]}
            call = partial(self.call, for_agent=True)
            return await turns.respond(format, model_output, call, reads)
        dump = getattr(model_output, "model_dump", None)
        output = dump(mode="json", exclude_none=True) if dump else model_output
        return list(await self._link.post("/respond", {"format": format, "output": output}))

    async def undo(
        self, call_id: str, *, dry_run: bool = False, idempotency_key: str | None = None
    ) -> ToolResult:
        route = "/log/{name}/undo"
        return await self._result(route, call_id, None, idempotency_key, dry_run=dry_run)

    @property
    def workflows(self) -> WorkflowRunner:
        return _RemoteWorkflows(self._result, self._attended)

    # Oversight

    async def approvals(self, *, ended: bool = False) -> list[Approval]:
        shown = await self._link.get("/approvals", ended=ended or None)
        return [remote.approval_of(each) for each in shown]

    async def can_decide(self) -> bool:
        return (await self._link.get("/whoami"))["role"] in ("user", "operator")

    async def decide(self, approval_id: str, *, approved: bool) -> Approval:
        route = "/approvals/{name}/approve" if approved else "/approvals/{name}/deny"
        return remote.approval_of(await self._link.post(_path(route, approval_id)))

    async def log(self, *, limit: int = 50, **filters: Unpack[LogFilters]) -> list[LogEntryJson]:
        return list(await self._link.get("/log", limit=limit, **filters))

    async def follow_log(
        self, after: int, **filters: Unpack[CallFilters]
    ) -> AsyncIterator[LogEntryJson]:
        async with self._link.stream("/log/stream", after=after, **filters) as entries:
            async for entry in entries:
                yield entry

    # Connectors

    async def status(self, *, fresh: bool = False) -> dict[str, ConnectorStatus]:
        return dict(await self._link.get("/connectors/status", fresh=fresh))

    async def doctor(
        self,
        name: str | None = None,
        *,
        fresh: bool = True,
        deep: bool = False,
        scarce: bool = False,
        bug_report: bool = False,
    ) -> Report:
        asked = {"deep": deep, "scarce": scarce, "bug_report": bug_report}
        further = {key: True for key, wanted in asked.items() if wanted}
        return cast(Report, await self._link.get("/doctor", name=name, fresh=fresh, **further))

    async def follow_doctor(self, name: str | None = None) -> AsyncIterator[Report]:
        while True:
            yield await self.doctor(name)
            await asyncio.sleep(FOLLOW_SECONDS)

    async def warnings(self) -> list[str]:
        """None are given: the server's config is its operator's affair."""
        return []

    async def invalidate(self, name: str | None = None) -> list[str]:
        await self._link.post("/connectors/invalidate", {"name": name})
        return [each for each in await self.status() if name in (None, each)]

    async def _result(
        self, route: str, name: str, args: Json, idempotency_key: str | None, **flags: bool
    ) -> ToolResult:
        """Make a call; where it needs approval and someone is here to ask, ask and repeat it."""
        begun = time.perf_counter()
        query = {flag: True for flag, is_set in flags.items() if is_set}
        while True:
            try:
                path, body = _path(route, name), arguments.read(args)
                headers = _key_header(idempotency_key)
                result = _result_of(await self._link.send("POST", path, body, query, headers))
                if not await self._decided(result):
                    return result.timed(begun)
            except Unavailable as error:
                return ToolResult.failure(await self._lost(name, error)).timed(begun)
            except HubError as error:
                return ToolResult.failure(error).timed(begun)

    async def _decided(self, result: ToolResult) -> bool:
        approve, error = self._caller.approve, result.error
        waits = error and error["type"] == ApprovalRequired.type
        if not (approve and waits and await self.can_decide()):
            return False
        approval = remote.approval_of(result.meta["approval"])
        if (decision := await remote.ask(approve, approval)) is not None:
            await self.decide(approval.id, approved=decision)
        return decision is not None

    async def _attended(self, request: Json, key: str | None, **flags: bool) -> ToolResult | None:
        """Run a workflow that waits for this side's approver. None if there is nobody to ask."""
        approve, begun = self._caller.approve, time.perf_counter()
        try:
            if not (approve and await self.can_decide()):
                return None
            body, headers = arguments.read(request), _key_header(key)
            return _result_of(await remote.attend(self._link, approve, body, headers, **flags))
        except HubError as error:
            return ToolResult.failure(error).timed(begun)

    async def _lost(self, tool: str, error: Unavailable) -> HubError:
        with contextlib.suppress(HubError):
            if (await self.tool(tool))["annotations"]["readOnlyHint"]:
                return error
        return OutcomeUnknown(
            f"{error.message} If this was a write, it may or may not have been applied.",
            hint="See the server's log, or repeat the call with the same idempotency key.",
        )


@dataclass(frozen=True)
class _RemoteWorkflows:
    _result: Callable[..., Awaitable[ToolResult]]
    _attended: Callable[..., Awaitable[ToolResult | None]]

    async def run(
        self,
        workflow: str | Mapping[str, Json] | Sequence[Json],
        inputs: Mapping[str, Json] | None = None,
        *,
        rollback: bool | None = None,
        dry_run: bool = False,
        idempotency_key: str | None = None,
    ) -> ToolResult:
        body = {"workflow": workflow, "inputs": inputs, "rollback": rollback}
        if result := await self._attended(body, idempotency_key, dry_run=dry_run):
            return result
        return await self._result("/workflows/run", "", body, idempotency_key, dry_run=dry_run)


def _key_header(key: str | None) -> dict[str, str]:
    if key is not None and not (key.isprintable() and key == key.strip()):
        raise InvalidInput(
            "Over HTTP, an idempotency key cannot hold control characters, or spaces at its ends.",
            hint="Leave them out.",
        )
    return {} if key is None else {"Idempotency-Key": key}


def _path(route: str, name: str) -> str:
    return expand(route, {"name": name})


def _result_of(body: Json) -> ToolResult:
    images = [Image(base64.b64decode(i["data"]), i["mime_type"]) for i in body.get("images", ())]
    return ToolResult(**{key: body[key] for key in ToolResult().to_json()}, images=images)
