"""`nikhub doctor --deep`: finds real things on a connector, and tries its reads on them."""

import asyncio
import contextlib
import pkgutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from hub.base.errors import ConfigurationError, HubError
from hub.calls.dispatcher import Dispatcher
from hub.calls.options import CallOptions
from hub.catalog.catalog import Catalog
from hub.catalog.rules import refusal
from hub.catalog.tools import LEARNT, Tool
from hub.connections import health
from hub.connections.connection import Connection
from hub.connections.trace import Allowance
from hub.doctor.connectors import LOW_QUOTA
from hub.doctor.findings import Finding, in_words, try_read
from hub.doctor.samples import SampleValues
from hub.sdk import Probes, Sample

CHECK_SECONDS = 50.0
AT_ONCE = 3
_LACKS_PERMISSION = ("missing_scope", "wrong_token_type")


def probes_of(connection: Connection) -> Probes:
    """What the connector's plugin declares. Without that, reads get no sample values."""
    if (name := connection.connector.probes) is None:
        return Probes()
    try:
        if isinstance(probes := pkgutil.resolve_name(name), Probes):
            return probes
        reason = "it is not a Probes"
    except Exception as error:  # A plugin's code can raise anything.
        reason = repr(error)
    raise ConfigurationError(f"{name} cannot be loaded: {reason}.", hint="Upgrade the plugin.")


@contextlib.contextmanager
def allowance_for(probes: Probes, *, scarce: bool) -> Iterator[Allowance]:
    """A fresh allowance, whose folder is deleted on leaving."""
    with tempfile.TemporaryDirectory(prefix="nikhub-", ignore_cleanup_errors=True) as folder:
        yield Allowance(Path(folder), probes.limits, scarce)


class DeepCheck:
    """One check of one connector, whose health check has just passed."""

    def __init__(
        self, dispatcher: Dispatcher, catalog: Catalog, connection: Connection, probes: Probes
    ) -> None:
        self._progress = dispatcher.caller.progress
        self._dispatcher = dispatcher.acting_as(read_only=True, progress=None, ask=None)
        self._connection = connection
        self._probes = probes
        self._values = SampleValues(self._probes, connection.entry.resources)
        self._reads = {
            tool.spec.name: tool
            for tool in catalog.tools.values()
            if tool.connection is connection and not (tool.spec.writes or tool.spec.prompt)
        }
        self._findings: dict[str, Finding] = {}

    async def run(self, *, scarce: bool) -> list[Finding]:
        """A finding for each of the connector's reads."""
        identity = self._connection.identity
        quota = identity.quota if identity else None
        if quota and quota["remaining"] < quota["limit"] * LOW_QUOTA:
            return self._all("Little of the quota is left. Try again after it resets.")
        with allowance_for(self._probes, scarce=scarce) as allowance:
            turns = asyncio.Semaphore(AT_ONCE)

            async def in_turn(tool: Tool) -> None:
                async with turns:
                    await self._finding(tool, allowance)

            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(CHECK_SECONDS):
                    for sample in self._probes.samples:
                        await self._find(sample, allowance)
                    await asyncio.gather(*map(in_turn, self._reads.values()))
        findings = self._all("The check ran out of time.")
        self._learn(findings)
        return findings

    def _all(self, otherwise: str) -> list[Finding]:
        return [
            self._findings.get(name) or Finding(tool, "untried", otherwise)
            for name, tool in self._reads.items()
        ]

    async def _find(self, sample: Sample, allowance: Allowance) -> None:
        if (tool := self._reads.get(sample.operation)) is None:
            return
        if sample.local:
            self._findings[tool.spec.name] = Finding(
                tool, "untried", "It sends no request to the service."
            )
            result = await self._dispatcher.call(tool.name, {}, CallOptions(shown="nothing"))
            self._values.take(sample, result.data)
        else:
            found = await self._finding(tool, allowance)
            self._values.take(
                sample, found.data, found.problem if found.state == "untried" else None
            )

    async def _finding(self, tool: Tool, allowance: Allowance) -> Finding:
        name = tool.spec.name
        if name not in self._findings:
            self._findings[name] = await self._try(tool, allowance)
            if self._progress:
                done = f"{len(self._findings)} of {len(self._reads)}"
                with contextlib.suppress(Exception):  # The caller may have hung up.
                    await self._progress(f"{self._connection.name}: {done}, {name}")
        return self._findings[name]

    async def _try(self, tool: Tool, allowance: Allowance) -> Finding:
        if forbidden := refusal(tool, self._dispatcher.caller):
            return Finding(tool, "untried", forbidden.message)
        if tool.spec.open_ended:
            return Finding(tool, "untried", "It takes a raw request.")
        if (obstacle := tool.obstacle) and obstacle.code != LEARNT:
            refused = obstacle.code == "missing_scope"
            return Finding(tool, "refused" if refused else "untried", in_words(obstacle), obstacle)
        try:
            args = self._values.arguments(tool.spec)
        except HubError as lacking:
            return Finding(tool, "untried", in_words(lacking))
        return await try_read(self._dispatcher, tool, args, self._probes, allowance)

    def _learn(self, findings: Sequence[Finding]) -> None:
        """Lock the reads that lack a permission. One that was not tried stays as it is."""
        identity = self._connection.identity
        if identity is None or identity.scopes is not None:
            return
        locked = dict(identity.locked)
        for each in findings:
            if each.trace and each.error and each.error.code in _LACKS_PERMISSION:
                locked[each.tool.spec.name] = each.error.to_json()
            elif each.state != "untried":
                locked.pop(each.tool.spec.name, None)
        health.lock(self._connection, locked)
