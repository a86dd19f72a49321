"""`Hub.service`: all that `nikhub service` does."""

import asyncio
import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypedDict

from hub.base.errors import ConfigurationError, HubError
from hub.base.folders import write_atomically
from hub.config.references import references_in
from hub.connections.registry import ConnectionRegistry, Snapshot
from hub.setup.launch import Launch
from hub.setup.service.launchd import Launchd
from hub.setup.service.manager import ManagerCommand, ServiceManager
from hub.setup.service.systemd import Systemd
from hub.setup.service.task_scheduler import TaskScheduler

MANAGERS: dict[str, type[ServiceManager]] = {"darwin": Launchd, "win32": TaskScheduler}

_COPIED = ("PATH", "TZ", "LANG")
"""Besides those of any `Launch`. A connector may start a program, and a schedule has a zone."""
_OURS = ("NIKHUB_", "NIKCLI_")
_PROXIES = ("HTTPS_PROXY", "ALL_PROXY")


class ServiceChange(TypedDict):
    """What was done, or in a dry run would be."""

    file: str
    definition: str | None
    """None where the file is removed."""
    commands: list[list[str]]
    log: str
    warnings: list[str]


class ServiceStatus(TypedDict):
    """How the service stands."""

    installed: bool
    running: bool
    file: str
    log: str


class ServiceInstaller:
    """Has the system run a server that is like this hub, in this folder."""

    def __init__(self, registry: ConnectionRegistry) -> None:
        self._registry = registry
        self._services = registry.services
        self._environ = registry.services.environ
        self._manager = MANAGERS.get(sys.platform, Systemd)(self._environ)

    async def install(self, options: Sequence[str] = (), *, dry_run: bool = False) -> ServiceChange:
        """Write the definition and start the server. `options` are for `nikhub serve`."""
        manager, here, config = self._manager, Path.cwd(), self._services.source.file
        arguments = ["--config", str(here / config)] if config else []
        arguments += ["--sandbox"] if self._services.sandboxed else []
        launch = Launch.of([*arguments, "serve", *options], self._environ, here)
        launch.env.update({name: self._environ[name] for name in _COPIED if name in self._environ})
        for text in (*launch.argv, *launch.env.values(), str(here), str(manager.file)):
            if any(sign < " " or "\ud800" <= sign <= "\udfff" for sign in text):
                message = f"A service cannot be given {text!r}, which is not plain text."
                raise ConfigurationError(message, hint="Rename it.")
        snapshot, definition = await self._registry.current(), manager.definition(launch, here)
        warnings = [*self._warnings(launch, snapshot), *self._surprises(definition, snapshot)]
        change = self._change(definition, manager.starting(), warnings)
        if not dry_run:
            await asyncio.to_thread(self._install, str(change["definition"]))
        return change

    async def uninstall(self, *, dry_run: bool = False) -> ServiceChange:
        """Stop the server and remove its definition. With none installed there are no commands."""
        commands = self._manager.stopping() if self._manager.file.exists() else []
        if commands and not dry_run:
            await asyncio.to_thread(self._uninstall, commands)
        return self._change(None, commands, [])

    async def status(self) -> ServiceStatus:
        manager, installed = self._manager, self._manager.file.exists()
        running = installed and await asyncio.to_thread(manager.is_running)
        return ServiceStatus(
            installed=installed, running=running, file=str(manager.file), log=manager.log
        )

    def _install(self, definition: str) -> None:
        manager, is_new = self._manager, not self._manager.file.exists()
        manager.locate()
        try:
            write_atomically(manager.file, definition.encode(manager.encoding))
            if log := manager.log_file:
                log.parent.mkdir(parents=True, exist_ok=True)
                log.touch(0o600)
            for command in manager.starting():
                manager.run(command)
        except OSError as error:
            raise ConfigurationError(f"Cannot write {error.filename}: {error.strerror}.") from None
        except HubError:
            if is_new:  # Or it might start at the next login, though this has failed.
                self._uninstall([ManagerCommand(c.arguments, True) for c in manager.stopping()])
            raise

    def _uninstall(self, commands: Sequence[ManagerCommand]) -> None:
        for command in commands:
            self._manager.run(command)
        self._manager.file.unlink(missing_ok=True)

    def _change(
        self, definition: str | None, commands: Sequence[ManagerCommand], warnings: list[str]
    ) -> ServiceChange:
        manager = self._manager
        return ServiceChange(
            file=str(manager.file),
            definition=definition,
            commands=[[manager.program, *command.arguments] for command in commands],
            log=manager.log,
            warnings=warnings,
        )

    def _surprises(self, definition: str, snapshot: Snapshot) -> Iterator[str]:
        """Signs that this is not the config that the person means to run."""
        manager, config = self._manager, snapshot.config
        with contextlib.suppress(OSError):
            if manager.file.read_bytes() != definition.encode(manager.encoding):
                yield (
                    "This replaces the service that you had. If that one used another config or"
                    " folder, its triggers and bots stop. To run both, put them in one config."
                )
        if not (config.settings.triggers or any(entry.bot for entry in config.entries.values())):
            yield (
                "This config has no trigger and no bot. If yours are in a file of their own, run:"
                " nikhub --config FILE service install"
            )

    def _warnings(self, launch: Launch, snapshot: Snapshot) -> Iterator[str]:
        """What only this shell has. No such value is written anywhere, since it may be a secret."""
        told = set(launch.env)
        for connection in snapshot.connections.values():
            for setting, secret in connection.secrets.items():
                if secret.source == "env" and (wanted := connection.wanted[setting]):
                    told.add(secret.place)
                    adding = f"nikhub connectors add {wanted.name} --type {wanted.type} --global"
                    yield (
                        f"The service will not have {secret.place}, which {wanted.name} uses."
                        f" Save it with: {adding if wanted.implied else wanted.command}"
                    )
        referred = {(ref["env"] or "").strip() for ref in references_in(snapshot.config.written)}
        for name in sorted(self._environ.keys() - told):
            if name in referred:
                yield (
                    f"The service will not have {name}, which the config refers to. Put its value"
                    " in a file that only you can read, and write {file:PATH} instead."
                )
            elif name.upper() in _PROXIES or (name.startswith(_OURS) and self._environ[name]):
                yield f"The service will not have {name}. See docs/service.md for how to pass it."
        for name, agent in snapshot.config.settings.agents.items():
            if isinstance(agent, dict) and not agent.keys() & {"apiKey", "baseUrl"}:
                yield (
                    f"The service will not have the key for the model of the agent {name}, if a"
                    f" variable holds it. Set hub.agents.{name}.apiKey to {{file:PATH}}."
                )
        yield from launch.caveats({})
