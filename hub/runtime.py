"""Builds a hub's parts, and gives each feature its dependencies.

A feature is imported when it is first asked for, so that a start pays only for what it uses.
"""

import contextlib
import functools
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hub.base.caller import OPERATOR_USER, Caller
from hub.base.errors import HubError
from hub.calls.dispatcher import Dispatcher
from hub.catalog import own
from hub.catalog.live import LiveCatalog
from hub.config import Entry
from hub.connections.assembly import OpenOptions, assemble
from hub.connections.registry import ConnectionRegistry, Snapshot
from hub.connections.sharing import Sources
from hub.credentials import AuthStore, Credentials, LocalAuthStore, MemoryAuthStore
from hub.credentials.named import NamedAuthStore
from hub.store.choice import database_url
from hub.team.active_users import ActiveUsers
from hub.workflows.saved import tool_specs

if TYPE_CHECKING:
    from hub.accounts import Accounts
    from hub.agent import Agents
    from hub.agent.parts import AgentParts
    from hub.calls.call import Call, Output
    from hub.config.editor import ConfigEditor
    from hub.doctor.doctor import Doctor
    from hub.plugins.manager import PluginManager
    from hub.sdk import Connector
    from hub.setup.planning import ClientSetup
    from hub.setup.service.installer import ServiceInstaller
    from hub.store.feeds import FeedStatus
    from hub.store.runs import Runs
    from hub.team.encryption import Encryption
    from hub.team.hosting import Hosting
    from hub.team.team import Team
    from hub.webhooks import Inbox
    from hub.webhooks.events import JobHandler
    from hub.webhooks.feeds import FeedFinder
    from hub.webhooks.inbox import InboxState
    from hub.webhooks.inspection import TriggerInspector
    from hub.webhooks.trigger_checks import TriggerNote
    from hub.workflows.workflows import Workflows


class Runtime:
    """One open hub, for all its callers."""

    def __init__(self, options: OpenOptions) -> None:
        self.services = assemble(options)
        self.active_users = ActiveUsers(self._new_catalog)
        self._credential_callback = options.credentials
        self._added: dict[str, Entry] = {}
        """Connectors of the program's own, beside the configured ones."""

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, options: OpenOptions) -> AsyncIterator["Runtime"]:
        """On leaving, writes that are on their way are seen through."""
        runtime = cls(options)
        try:
            yield runtime
        finally:
            await runtime.services.close()

    # Calls

    def dispatcher(self, caller: Caller) -> Dispatcher:
        return Dispatcher(caller, self.active_users.catalog, self._run_own_tool)

    async def _run_own_tool(self, call: "Call") -> "Output":
        dispatcher = self.dispatcher(call.caller)
        match call.tool.name:
            case own.SEARCH.name:
                from hub.calls.search_tool import search_tools

                return await search_tools(dispatcher.catalog, call)
            case own.STATUS.name:
                return await self.doctor(dispatcher).run_as_tool()
            case own.FIND.name | own.BRIEFING.name | own.OPEN.name:
                from hub.across.tools import run_as_tool

                return await run_as_tool(dispatcher, self.services.background, call)
            case own.UNDO.name:  # Of a run. The pipeline has replaced any other with an inverse.
                from hub.workflows.undoing import undo_run

                return await undo_run(dispatcher, self.services.store, call)
            case _:
                return await self.workflows(dispatcher).run_as_tool(call)

    def register(self, function: Callable[..., Any], *, writes: bool, **declared: Any) -> None:
        """Make a program's function a tool, for every user."""
        from hub.plugins import functions

        connector = self._functions
        functions.add(connector, function, writes=writes, **declared)
        self.services.plugins.add(connector)
        self._added[connector.type] = Entry(connector.type, connector.type)
        for catalog in self.active_users.catalogs():
            catalog.registry.invalidate()

    @cached_property
    def _functions(self) -> "Connector":
        from hub.plugins import functions

        return functions.new_connector()

    # Each user's connections

    def _new_catalog(self, caller: Caller) -> LiveCatalog:
        who = Caller(user=caller.user, credentials=dict(caller.credentials))

        def sources() -> Sources:
            own_logins = Credentials({}, self._auth_store_of(who))
            return Sources(own_logins, self._operators_credentials, who.credentials)

        registry = ConnectionRegistry(self.services, who.user, sources, self._credential_callback)
        registry.added, registry.confinement = self._added, caller.confinement
        return LiveCatalog(registry, tool_specs)

    @cached_property
    def _operators_credentials(self) -> Credentials:
        """Replicas share the saved ones, so those are in the database where there is one."""
        services = self.services
        store: AuthStore
        if database_url(services.source):
            store = self._database_logins(OPERATOR_USER)
        elif services.source.is_given:
            store = MemoryAuthStore()
        else:
            store = LocalAuthStore(services.folders, services.environ)
        return Credentials({} if services.source.is_given else services.environ, store)

    def _auth_store_of(self, caller: Caller) -> AuthStore:
        """A caller's saved logins, with those that they have named in place of the usual ones."""
        if caller.user == OPERATOR_USER:
            store = self._operators_credentials.store
        else:
            store = self._database_logins(caller.user)
        return NamedAuthStore(store, caller.credentials) if caller.credentials else store

    def _database_logins(self, user: str) -> AuthStore:
        from hub.team.logins import DatabaseAuthStore

        return DatabaseAuthStore(self.services.store, self.encryption, user)

    @cached_property
    def encryption(self) -> "Encryption":
        from hub.team.encryption import Encryption

        services = self.services
        shared = database_url(services.source) is not None
        return Encryption(services.environ, services.folders.state, shared=shared)

    # Features

    def workflows(self, dispatcher: Dispatcher) -> "Workflows":
        from hub.workflows.workflows import Workflows

        services = self.services
        return Workflows(dispatcher, services.source, services.store, self._runs, self.agents)

    @cached_property
    def _runs(self) -> "Runs":
        from hub.store.runs import Runs

        return Runs(self.services.store.database)

    def agents(self, dispatcher: Dispatcher) -> "Agents":
        from hub.agent import Agents

        return Agents(dispatcher, self._agent_parts)

    @cached_property
    def _agent_parts(self) -> "AgentParts":
        from hub.agent.parts import AgentParts

        services = self.services
        return AgentParts(
            config=services.source,
            store=services.store,
            events=services.events,
            background=services.background,
        )

    def inbox(self, dispatcher: Dispatcher, handler_argument: object) -> "Inbox":
        from hub.agent.bots.handler import Bots
        from hub.store.rounds import Rounds
        from hub.webhooks import Inbox
        from hub.webhooks.approvals import clicks, posting
        from hub.webhooks.brake import Brake
        from hub.webhooks.polling import PollFinder
        from hub.webhooks.schedules import ScheduleFinder
        from hub.webhooks.sockets import SocketFinder
        from hub.webhooks.triggers import Triggers

        shared = self._inbox_state
        workflows = self.workflows(dispatcher.acting_as(interface="trigger"))
        config, database = self.services.source, self.services.store.database
        triggers = Triggers(config, workflows, Brake(Rounds(database)))
        schedules = ScheduleFinder(config, database, shared.wake_workers)
        bots = Bots(dispatcher, self._agent_parts, shared.replies)
        handlers: dict[str, JobHandler] = {"triggers": triggers, "bots": bots}
        handlers["approvals"] = clicks.Clicks(dispatcher)
        registry = dispatcher.catalog.registry
        finders: list[FeedFinder] = [
            schedules,
            PollFinder(registry, shared.accept),
            SocketFinder(registry, shared.accept),
            functools.partial(posting.find, dispatcher),
        ]
        return Inbox(dispatcher, shared, handlers, finders, handler_argument)

    def triggers(self, dispatcher: Dispatcher) -> "TriggerInspector":
        from hub.webhooks.inspection import TriggerInspector

        inbox = self.inbox(dispatcher, handler_argument=None)
        return TriggerInspector(dispatcher, self.workflows(dispatcher), inbox)

    @cached_property
    def _inbox_state(self) -> "InboxState":
        from hub.store.group_commit import GroupCommit
        from hub.store.inbox import InboxStore
        from hub.webhooks.inbox import InboxState
        from hub.webhooks.replies import Replies

        services, database = self.services, self.services.store.database
        commits = GroupCommit(database, services.writes)
        return InboxState(InboxStore(database), commits, Replies(services.plugins))

    def doctor(self, dispatcher: Dispatcher) -> "Doctor":
        from hub.doctor.doctor import Doctor

        return Doctor(dispatcher, _FeatureChecks(self, dispatcher))

    def accounts(self, dispatcher: Dispatcher) -> "Accounts":
        from hub.accounts import Accounts

        registry, services = dispatcher.catalog.registry, self.services
        return Accounts(
            registry, self.config_editor, services.plugins, services.environ, self.encryption
        )

    def client_setup(self, dispatcher: Dispatcher) -> "ClientSetup":
        from hub.setup.planning import ClientSetup

        services = self.services

        async def connections_under(environ: Mapping[str, str], cwd: Path) -> Snapshot:
            options = OpenOptions(environ=environ, cwd=cwd, config_file=services.source.file)
            async with Runtime.open(options) as other:
                return await other.dispatcher(Caller()).catalog.registry.current()

        @contextlib.asynccontextmanager
        async def trial_connections(entries: Mapping[str, Any]) -> AsyncIterator[Snapshot]:
            import tempfile

            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
                environ = {**services.environ, "XDG_CACHE_HOME": cache}
                options = OpenOptions(config={"connectors": entries}, environ=environ)
                async with Runtime.open(options) as other:
                    yield await other.dispatcher(Caller()).catalog.registry.current()

        return ClientSetup(
            editor=self.config_editor,
            trial_connections=trial_connections,
            registry=dispatcher.catalog.registry,
            accounts=self.accounts(dispatcher),
            environ=services.environ,
            home=services.folders.home,
            config_file=services.source.file,
            sandboxed=bool(services.sandboxed),
            connections_under=connections_under,
        )

    def service(self, dispatcher: Dispatcher) -> "ServiceInstaller":
        from hub.setup.service.installer import ServiceInstaller

        return ServiceInstaller(dispatcher.catalog.registry)

    @cached_property
    def config_editor(self) -> "ConfigEditor":
        from hub.config.editor import ConfigEditor

        def nikcli_fields(type_: str) -> Sequence[str] | None:
            with contextlib.suppress(HubError):
                return self.services.plugins.manifest(type_).nikcli_fields
            return None

        return ConfigEditor(self.services.source, nikcli_fields=nikcli_fields)

    @cached_property
    def plugin_manager(self) -> "PluginManager":
        from hub.catalog.checks import check_tools
        from hub.plugins.manager import PluginManager

        return PluginManager(self.services.plugins, check_tools)

    @cached_property
    def team(self) -> "Team":
        from hub.team.team import Team

        store, pools = self.services.store, self.services.pools
        return Team(store, self.encryption, self.active_users, pools, self._auth_store_of)

    @cached_property
    def hosting(self) -> "Hosting":
        from hub.team.hosting import Hosting

        services = self.services
        return Hosting(
            services.environ,
            services.folders.state,
            services.events,
            services.reader,
            services.source,
            services.store.database,
            services.writes,
            services.closing,
        )


@dataclass(frozen=True)
class _FeatureChecks:
    """For the doctor. A feature that the config does not use is not loaded."""

    runtime: Runtime
    dispatcher: Dispatcher

    async def config_problems(self) -> list[HubError]:
        runtime, config = self.runtime, self.runtime.services.source.current()
        problems: list[HubError] = []
        if config.settings.people:
            from hub.across import people

            problems += people.problems(config.settings, config.entries)
        if config.settings.server:
            from hub.team.settings import TeamSettings

            try:
                TeamSettings.of(config.settings)
            except HubError as error:
                problems.append(error)
        if config.settings.approvals:
            from hub.webhooks.approvals import checks

            problems += await checks.problems(self.dispatcher)
        if config.settings.workflows:
            problems += await runtime.workflows(self.dispatcher).problems()
        if config.settings.triggers:
            problems += await runtime.triggers(self.dispatcher).problems()
        if any("watch" in entry.extras for entry in config.entries.values()):
            from hub.webhooks import watching

            snapshot = await self.dispatcher.catalog.registry.current()
            problems += watching.problems(snapshot.connections.values())
        if config.settings.agents or any(entry.bot for entry in config.entries.values()):
            problems += await runtime.agents(self.dispatcher).problems()
        return problems

    async def check_triggers(self) -> Sequence["TriggerNote"]:
        triggers = self.runtime.triggers(self.dispatcher)
        return [*await triggers.notes(), *await triggers.stopped()]

    async def check_announcements(self) -> HubError | None:
        from hub.webhooks.approvals import checks

        return await checks.trouble(self.dispatcher)

    async def check_agents(self) -> Mapping[str, HubError | None]:
        return await self.runtime.agents(self.dispatcher).check()

    async def feeds(self) -> Sequence["FeedStatus"]:
        return await self.runtime.inbox(self.dispatcher, None).feeds()
