"""`Hub`: a hub in this process. The interfaces use nothing else."""

import contextlib
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack

from hub.base import json
from hub.base.approvals import Approval, Approver
from hub.base.caller import Caller, CallerChanges
from hub.base.errors import ConfigurationError, HubError
from hub.base.events import Event, Listener
from hub.base.json import Json
from hub.calls import turns
from hub.calls.options import CallOptions
from hub.calls.result import ToolResult, lay_out
from hub.catalog import prompts
from hub.catalog.prompts import PromptDefinition
from hub.catalog.tools import ToolDefinition, in_format, tool_name
from hub.config import MODES, ConfigSource
from hub.connections.assembly import OpenOptions
from hub.connections.invalidation import invalidate
from hub.connections.registry import CredentialCallback
from hub.protocol import Arguments, HubProtocol
from hub.runtime import Runtime
from hub.store import activity
from hub.store.log import CallFilters, LogFilters
from hub.store.log_entry import LogEntryJson

if TYPE_CHECKING:
    import httpx

    from hub.accounts import Accounts
    from hub.agent import Agents
    from hub.catalog.forms import ToolForm
    from hub.client import RemoteHub
    from hub.config.editor import ConfigEditor
    from hub.doctor.records import ConnectorReport, ConnectorStatus, Report
    from hub.plugins.manager import PluginManager
    from hub.sdk import Connector
    from hub.setup.planning import ClientSetup
    from hub.setup.service.installer import ServiceInstaller
    from hub.team.hosting import Hosting
    from hub.team.team import Team
    from hub.webhooks import Inbox
    from hub.webhooks.inspection import TriggerInspector
    from hub.workflows.workflows import Workflows

Function = TypeVar("Function", bound=Callable[..., Any])


class Hub(HubProtocol):
    """A hub as one caller sees it. `HubProtocol` describes what a remote one has too."""

    def __init__(self, runtime: Runtime, caller: Caller) -> None:
        self._runtime = runtime
        self._services = runtime.services
        self._dispatcher = runtime.dispatcher(caller)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls,
        config: Mapping[str, Json] | None = None,
        *,
        credentials: CredentialCallback | None = None,
        config_file: Path | str | None = None,
        environ: Mapping[str, str] | None = None,
        cwd: Path | str | None = None,
        state_dir: Path | str | None = None,
        mode: str | None = None,
        read_only: bool = False,
        approve: Approver | None = None,
        sandbox: bool = False,
        plugins: Sequence["Connector"] = (),
        transport: "httpx.AsyncBaseTransport | None" = None,
    ) -> AsyncIterator["Hub"]:
        """Open a hub on the same config and credentials as the command line, or on those given.

        Args:
            config: Like nikcli.json. With it no config file, token variable or auth store is read.
            credentials: Gives a secret, by its connector's name and its field.
            config_file: A trusted file above all other layers.
            environ: The variables to use in place of the process's.
            cwd: Where to look for a project's config.
            state_dir: The store's folder. Where `config` is given, the default is memory.
            mode: Narrows the config's mode.
            read_only: Allows no write.
            approve: Is asked about each write that needs approval.
            sandbox: Uses the made-up company.
            plugins: Connector types besides the installed ones.
            transport: Carries every connector's requests.
        """
        options = OpenOptions(
            config=config,
            credentials=credentials,
            config_file=config_file,
            environ=environ,
            cwd=cwd,
            state_dir=state_dir,
            sandbox=sandbox,
            plugins=plugins,
            transport=transport,
        )
        async with Runtime.open(options) as runtime:
            if mode:
                _check_narrows(mode, runtime.services.source)
            yield cls(runtime, Caller(mode=mode, read_only=read_only, approve=approve))

    @staticmethod
    def connect(
        url: str, token: str, *, approve: Approver | None = None
    ) -> "contextlib.AbstractAsyncContextManager[RemoteHub]":
        """The hub of a running `nikhub serve`, with the same calls and results."""
        from hub.client import RemoteHub  # It loads HTTP code, which a listing does without.

        return RemoteHub.open(url, token, approve)

    @property
    def caller(self) -> Caller:
        return self._dispatcher.caller

    def acting_as(self, **changes: Unpack[CallerChanges]) -> Self:
        if mode := changes.get("mode"):
            _check_mode(mode)
        return type(self)(self._runtime, replace(self.caller, **changes))

    @property
    def is_sandbox(self) -> bool:
        """Whether the connectors lead to the made-up company."""
        return self._services.sandboxed is not None

    @contextlib.contextmanager
    def _suited(self) -> Iterator[None]:
        """For what MCP asks besides calls, whose errors reach an agent as text."""
        try:
            yield
        except HubError as error:
            if (reader := self._services.reader(self.caller.user)).has_terminal:
                raise
            raise HubError.from_json(reader.error(error.to_json()), code=error.code) from None

    # Tools

    async def tools(
        self, *, all: bool = False, format: str = "mcp", strict: bool = False, wait: bool = False
    ) -> list[Json]:
        with self._suited():
            catalog = await self._dispatcher.catalog.listing(wait=wait)
        tools = catalog.allowed(self.caller) if all else catalog.exposed(self.caller)
        return in_format([tool.definition() for tool in tools], format, strict=strict)

    async def tool_names(self) -> list[str]:
        """Of every allowed tool that is known already. No service is asked."""
        catalog = await self._dispatcher.catalog.current()
        return [tool.name for tool in catalog.allowed(self.caller)]

    async def tool(self, name: str) -> ToolDefinition:
        return (await self._dispatcher.catalog.allowed(name, self.caller)).definition()

    async def tool_form(self, name: str) -> "ToolForm":
        """A tool's definition for a person's form, with its arguments explained."""
        from hub.catalog.forms import form_of

        return form_of(await self._dispatcher.catalog.allowed(name, self.caller))

    async def search(
        self, query: str, *, limit: int = 5, usable: bool = False
    ) -> list[ToolDefinition]:
        catalog = await self._dispatcher.catalog.listing(wait=True)
        matches = catalog.search(query, self.caller, limit=limit, usable=usable)
        return [tool.definition() for tool in matches]

    async def prompts(self) -> list[PromptDefinition]:
        with self._suited():
            usable = (await self._dispatcher.catalog.listing(wait=False)).usable(self.caller)
        return [prompts.prompt(tool) for tool in usable if tool.connection]

    async def prompt(self, name: str, arguments: Mapping[str, str]) -> str:
        with self._suited():
            tool = await self._dispatcher.catalog.allowed(name, self.caller)
        if tool.spec.prompt:  # Its source gives the text.
            given = {key: value for key, value in arguments.items() if value}
            return lay_out((await self.call(name, given)).unwrap())
        return prompts.prompt_text(tool, arguments)

    async def instructions(self) -> str:
        with self._suited():
            return await self._dispatcher.catalog.instructions(self.caller)

    def tool_changes(self) -> AsyncIterator[None]:
        return self._dispatcher.tool_changes()

    async def warm_up(self) -> None:
        await self._dispatcher.warm_up()

    def register(self, /, function: Function, *, writes: bool = True, **declared: Any) -> Function:
        """Add a typed function as a tool under its own name, with the same rules and log.

        `declared` are the keywords of a connector's `read` or `write`, such as `destructive`.
        """
        self._runtime.register(function, writes=writes, **declared)
        return function

    def tour(self) -> list[tuple[str, str, Mapping[str, Json]]]:
        """The steps of `nikhub demo` on the sandbox: a caption, a tool and its arguments."""
        return [
            (caption, tool_name(type_, operation), args)
            for type_, sandbox in self._services.plugins.sandboxes().items()
            for caption, operation, args in sandbox.tour
        ]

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
        options = CallOptions(
            all=all, raw=raw, dry_run=dry_run, idempotency_key=idempotency_key, for_agent=for_agent
        )
        return await self._dispatcher.call(tool, args, options)

    async def respond(self, format: str, model_output: Json) -> list[Json]:
        tools = (await self._dispatcher.catalog.current()).tools
        reads = {name for name, tool in tools.items() if not tool.spec.writes}
        return await turns.respond(format, model_output, partial(self.call, for_agent=True), reads)

    async def undo(
        self, call_id: str, *, dry_run: bool = False, idempotency_key: str | None = None
    ) -> ToolResult:
        options = CallOptions(dry_run=dry_run, idempotency_key=idempotency_key)
        return await self._dispatcher.undo(call_id, options)

    # Oversight

    async def approvals(self, *, ended: bool = False) -> list[Approval]:
        approvals = self._services.store.approvals
        return await (approvals.ended if ended else approvals.pending)(self.caller.user)

    async def can_decide(self) -> bool:
        return True

    async def decide(self, approval_id: str, *, approved: bool) -> Approval:
        approvals, user, by = (
            self._services.store.approvals,
            self.caller.user,
            self.caller.describe(),
        )
        approval = await approvals.decide(user, approval_id, approved=approved, by=by)
        self._services.events.emit("approval:decided", **approval.to_json(), approved=approved)
        return approval

    async def log(self, *, limit: int = 50, **filters: Unpack[LogFilters]) -> list[LogEntryJson]:
        entries = await self._services.store.log.find(self.caller.user, limit=limit, **filters)
        return [entry.to_json() for entry in entries]

    async def follow_log(
        self, after: int, **filters: Unpack[CallFilters]
    ) -> AsyncIterator[LogEntryJson]:
        async for entry in self._services.store.log.follow(self.caller.user, after, **filters):
            yield entry.to_json()

    async def activity(self, hours: int = 24) -> activity.Activity:
        """This user's calls, errors and latency over the last hours."""
        return await activity.summary(self._services.store.database, self.caller.user, hours)

    def on(self, name: str, handler: Listener) -> Callable[[], None]:
        """Listen to this user's events; `name` may hold `*`. Call the result to stop."""

        def if_ours(event: Event) -> object:
            user = self.caller.user
            return handler(event) if event.get("user", user) == user else None

        return self._services.events.on(name, if_ours)

    # Connectors

    async def status(self, *, fresh: bool = False) -> dict[str, "ConnectorStatus"]:
        return await self._runtime.doctor(self._dispatcher).statuses(fresh=fresh)

    async def status_details(self, *, fresh: bool = False) -> dict[str, "ConnectorReport"]:
        """Each connector's status with all that lies behind it, as in the doctor's report."""
        return await self._runtime.doctor(self._dispatcher).details(fresh=fresh)

    async def doctor(
        self,
        name: str | None = None,
        *,
        fresh: bool = True,
        deep: bool = False,
        scarce: bool = False,
        bug_report: bool = False,
    ) -> "Report":
        doctor = self._runtime.doctor(self._dispatcher)
        if deep or scarce or bug_report:
            return await doctor.deep_report(name, scarce=scarce, bug_report=bug_report)
        return await doctor.report(name, fresh=fresh)

    def follow_doctor(self, name: str | None = None) -> AsyncIterator["Report"]:
        return self._runtime.doctor(self._dispatcher).follow(name)

    async def warnings(self) -> list[str]:
        return [str(problem) for problem in (await self._dispatcher.catalog.current()).problems]

    async def invalidate(self, name: str | None = None) -> list[str]:
        return await invalidate(self._dispatcher.catalog.registry, name)

    async def check_config(self) -> list[HubError]:
        """Every problem in the config, including those that only a plugin can see."""
        return await self._runtime.doctor(self._dispatcher).config_problems()

    def config_schema(self) -> Json:
        """A JSON Schema of the config files, for editors."""
        from hub.config.schema import json_schema

        types = {each.type: each.settings_schema for each in self._services.plugins.manifests()}
        return json_schema(json.loads(json.encode(types)))  # A copy, which it may change.

    # Features

    @property
    def workflows(self) -> "Workflows":
        return self._runtime.workflows(self._dispatcher)

    @property
    def inbox(self) -> "Inbox":
        """Events that services have sent by webhook."""
        return self._runtime.inbox(self._dispatcher, handler_argument=self)

    @property
    def triggers(self) -> "TriggerInspector":
        """Checking the triggers, and trying one out."""
        return self._runtime.triggers(self._dispatcher)

    @property
    def agents(self) -> "Agents":
        """The built-in agent, and its conversations."""
        return self._runtime.agents(self._dispatcher)

    @property
    def accounts(self) -> "Accounts":
        """Adding connectors, and signing in and out."""
        return self._runtime.accounts(self._dispatcher)

    @property
    def config(self) -> "ConfigEditor":
        """Changing the config files, and trusting a project's."""
        return self._runtime.config_editor

    @property
    def plugins(self) -> "PluginManager":
        """Listing, installing and checking plugins."""
        return self._runtime.plugin_manager

    @property
    def client_setup(self) -> "ClientSetup":
        """Adding the hub to an MCP client's config."""
        return self._runtime.client_setup(self._dispatcher)

    @property
    def service(self) -> "ServiceInstaller":
        """Having `nikhub serve` start at login."""
        return self._runtime.service(self._dispatcher)

    @property
    def team(self) -> "Team":
        """Every user's keys and saved credentials."""
        return self._runtime.team

    @property
    def hosting(self) -> "Hosting":
        """What a server needs of the hub that it serves."""
        return self._runtime.hosting


def _check_mode(mode: str) -> None:
    if mode not in MODES:
        raise ConfigurationError(f"There is no mode {mode!r}.", hint=f"Use: {', '.join(MODES)}.")


def _check_narrows(mode: str, source: ConfigSource) -> None:
    _check_mode(mode)
    try:
        configured = source.current().settings.mode
    except HubError:  # Each use of the hub reports the broken config.
        return
    if MODES.index(mode) > MODES.index(configured):
        raise ConfigurationError(
            f"A run's mode can only be stricter than the config's, which is {configured}.",
            hint=f"To loosen it: nikhub config set hub.mode {mode}",
        )
