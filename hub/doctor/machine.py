"""The checks that belong to no one connector."""

import asyncio
import os
import shlex
import stat
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeGuard

from hub.base.cache import MIB
from hub.base.errors import ConfigurationError, HubError, StoreError
from hub.catalog.live import LiveCatalog
from hub.config import Config
from hub.connections.services import Services
from hub.credentials import AuthStore
from hub.doctor.records import Check, CheckState
from hub.doctor.status import HEALTHY_SECONDS
from hub.store import log, sweeper
from hub.store.feeds import FeedStatus

if TYPE_CHECKING:
    from hub.webhooks.trigger_checks import TriggerNote

_READABLE, _WRITABLE = 0o044, 0o022


def passed(area: str, message: str) -> Check:
    """A check that found nothing wrong."""
    return Check(area=area, state="ok", message=message, cure=None)


def faulted(area: str, error: HubError, state: CheckState = "failed") -> Check:
    """A check that found this."""
    return Check(area=area, state=state, message=error.message, cure=error.hint)


class FeatureChecks(Protocol):
    """The checks that only other features can make."""

    async def config_problems(self) -> list[HubError]:
        """What is wrong with the workflows, triggers, agents and bots in the config."""

    async def check_triggers(self) -> Sequence["TriggerNote"]:
        """The schedules, and the triggers that cannot run or have been stopped."""

    async def check_announcements(self) -> HubError | None:
        """Why waiting writes are not being announced, if so."""

    async def check_agents(self) -> Mapping[str, HubError | None]:
        """Ask each configured agent's model for one word."""

    async def feeds(self) -> Sequence[FeedStatus]:
        """How each socket, poll and schedule in the config fares."""


async def config_problems(live: LiveCatalog, features: FeatureChecks) -> list[HubError]:
    """Every problem in the config, including those that only a plugin or a feature can see."""
    try:
        catalog = await live.checked()
    except HubError as error:
        return [error]
    own = [problem for problem in catalog.problems if isinstance(problem, ConfigurationError)]
    problems = [*own, *await features.config_problems()]
    return [*{str(problem): problem for problem in problems}.values()]  # One may stop many.


async def checks(live: LiveCatalog, config: Config, features: FeatureChecks) -> list[Check]:
    """Check the config, the saved logins, the files, the store, the agents and the feeds."""
    services = live.registry.services
    groups = await asyncio.gather(
        _config(live, config, features),
        asyncio.to_thread(list, _logins(live.registry.credentials.store)),
        asyncio.to_thread(_files, services, config),
        asyncio.to_thread(_store, services),
        _triggers(config, features),
        _agents(services, config, features),
        feeds(features),
        _announcements(config, features),
    )
    return [check for group in groups for check in group]


async def _config(live: LiveCatalog, config: Config, features: FeatureChecks) -> list[Check]:
    """A connector's own problem is reported with that connector."""
    catalog, services = await live.checked(), live.registry.services
    told = {
        *(c.problem for c in catalog.snapshot.connections.values()),
        *catalog.faults.values(),
    }
    problems = await config_problems(live, features)
    if others := [faulted("config", problem) for problem in problems if problem not in told]:
        return others
    if problems:
        return [faulted("config", HubError("A connector's entry has a problem."), "warning")]
    if services.source.is_given:
        return [passed("config", "built in" if services.sandboxed else "given by the program")]
    return [passed("config", ", ".join(map(str, config.files)) or "no file")]


async def _announcements(config: Config, features: FeatureChecks) -> list[Check]:
    if not config.settings.approvals.get("notify"):
        return []
    if trouble := await features.check_announcements():
        return [faulted("approvals", trouble, "warning")]
    return [passed("approvals", "Waiting writes are announced.")]


def plugins(services: Services) -> Iterator[Check]:
    """A broken plugin is only a warning here; the connectors that use it fail."""
    sound = []
    for type_ in services.plugins.types:
        try:
            sound.append(services.plugins.load(type_).type)
        except HubError as error:
            yield faulted("plugins", error, "warning")
    if sound:
        yield passed("plugins", ", ".join(sound))


def _logins(store: AuthStore) -> Iterator[Check]:
    report = store.report()
    yield from (faulted("logins", problem, "warning") for problem in report.problems)
    if not report.problems:
        yield passed("logins", f"Kept in {report.place}. {report.why_not_keyring or ''}".strip())


def _files(services: Services, config: Config) -> list[Check]:
    if sys.platform == "win32":  # Its access lists do not show in a file's mode.
        return []
    state = services.folders.state
    files = [path for path in state.iterdir() if path.is_file()] if _is_open(state) else []
    private = [path for path in files if path.suffix != ".lock"]  # A lock file is empty.
    problems = [
        *(_exposure(path, _WRITABLE, "change") for path in config.files),
        *(_exposure(path, _READABLE, "read the token in") for path in _holding_tokens(config)),
        *(_exposure(path, _READABLE, "read") for path in sorted(private)),
        _unwritable(services.folders.cache),
    ]
    warnings = [faulted("files", problem, "warning") for problem in problems if problem]
    return warnings or [passed("files", "Their permissions are sound.")]


def _is_open(folder: Path | None) -> TypeGuard[Path]:
    """Whether other users can enter a folder that we can list."""
    return bool(folder and os.access(folder, os.R_OK) and folder.stat().st_mode & 0o011)


def _holding_tokens(config: Config) -> list[Path]:
    """The config files with a credential written out in them, rather than referred to."""
    sources = {
        origin.source
        for name, entry in config.entries.items()
        for field, value in config.written["connectors"][name].items()
        if entry.credential and value == entry.credential and (origin := entry.origin(field))
    }
    return [path for path in config.files if str(path) in sources]


def _exposure(path: Path, bits: int, verb: str) -> HubError | None:
    try:
        status = path.stat()
    except OSError:
        return None
    own_group = status.st_gid == status.st_uid  # The usual sign of a group of one.
    if not status.st_mode & bits & (0o007 if own_group else 0o077):
        return None
    home = Path.home()  # The command must still work once the report has written it as `~`.
    inside = path.is_relative_to(home)
    typed = f"~/{shlex.quote(str(path.relative_to(home)))}" if inside else shlex.quote(str(path))
    return HubError(
        f"Other users can {verb} {path} (mode {stat.S_IMODE(status.st_mode):o}).",
        hint=f"Run: chmod {'go-w' if bits == _WRITABLE else '600'} {typed}",
    )


def _unwritable(cache: Path) -> HubError | None:
    nearest = next(path for path in (cache, *cache.absolute().parents) if os.path.lexists(path))
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return None
    return HubError(
        f"The cache folder {cache} cannot be written, so every start is slower.",
        hint="Set XDG_CACHE_HOME to a writable folder.",
    )


def _store(services: Services) -> list[Check]:
    """Takes the write lock, looks for damage, and sweeps as any write would."""
    store, database = services.store, services.store.database
    try:
        database.run_blocking(log.SQL("DELETE FROM calls WHERE seq < 0"))
        database.check()
        size, cap = store.sweeper.sweep(), store.sweeper.max_bytes
    except HubError as error:
        return [faulted("store", error)]
    if size > sweeper.NEARLY_FULL * cap:
        return [faulted("store", store.sweeper.full())]
    if database.losses:
        return [faulted("store", database.losses[-1], "warning")]
    used = f"{size / MIB:,.1f} of {cap // MIB:,} MB"
    return [passed("store", f"Writable, in {database.place}. It holds {used}.")]


async def _triggers(config: Config, features: FeatureChecks) -> list[Check]:
    try:
        notes = await features.check_triggers() if config.settings.triggers else ()
    except HubError:  # The check of the config or of the store reports it.
        return []
    return [
        Check(
            area=f"trigger {n['trigger']}", state=n["state"], message=n["message"], cure=n["hint"]
        )
        for n in notes
    ]


async def _agents(services: Services, config: Config, features: FeatureChecks) -> list[Check]:
    """A model's answer costs money, so a pass is reused while the config stays the same."""
    if not config.settings.agents:
        return []
    results, key = services.results, ("agents", config)
    errors = cached.value if (cached := results.get(key)) else await features.check_agents()
    if not cached and not any(errors.values()):
        results.put(key, errors, seconds=HEALTHY_SECONDS)
    return [
        faulted(f"agent {name}", error) if error else passed(f"agent {name}", "Ready.")
        for name, error in errors.items()
    ]


async def feeds(features: FeatureChecks, connector: str | None = None) -> list[Check]:
    """One check for each connector's socket or poll, or for those of one connector.

    The other feeds are covered by the checks of their own features.
    """
    try:
        statuses = await features.feeds()
    except StoreError:  # The store's own check says why.
        return []
    named = [(each, each.name.split(":")) for each in statuses if ":" in each.name]
    return [
        _feed(feed)
        for feed, (kind, name, *_) in named
        if kind in ("socket", "poll") and connector in (None, name)
    ]


def _feed(feed: FeedStatus) -> Check:
    if not feed.is_running:
        last = f" When it last ran: {feed.problem}" if feed.problem else ""
        idle = HubError(f"Not running.{last}", hint="It runs while `nikhub serve` does.")
        return faulted(feed.name, idle, "warning")
    if feed.problem:
        return faulted(feed.name, HubError(feed.problem))
    if feed.warning:
        return faulted(feed.name, HubError(f"Running. {feed.warning}"), "warning")
    return passed(feed.name, "Running.")
