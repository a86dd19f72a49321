"""`nikhub mcp` and `nikhub serve`."""

import asyncio
import contextlib
import importlib
import logging
import signal
import sys
from collections.abc import Callable

import click

from hub.base.events import log
from hub.base.secrets import redact
from hub.cli.lazy import importing
from hub.cli.support import STDOUT, asynchronous, open_hub, open_local_hub, warn
from hub.config import MODES
from hub.core import Hub
from hub.store.tickets import Tickets

mode_option = click.option(
    "--mode", type=click.Choice(MODES), help="A mode stricter than the config's."
)
read_only_option = click.option("--read-only", is_flag=True, help="Hide and refuse all writes.")


@click.command()
@read_only_option
@mode_option
@asynchronous
async def mcp(read_only: bool, mode: str | None) -> None:
    """Serve MCP on stdio. To add it to a client: nikhub setup CLIENT"""
    from hub.mcp import stdio

    wire = stdio.Wire()
    _settle_in("hub.mcp.stdio", stop=wire.close)
    async with open_hub(mode=mode, read_only=read_only) as hub:
        tickets = hub.hosting.tickets if isinstance(hub, Hub) else Tickets.in_memory()
        await stdio.serve(hub, wire, tickets)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=4096,
    show_default=True,
    help="The port; 0 takes a free one.",
)
@read_only_option
@mode_option
@asynchronous
async def serve(host: str, port: int, read_only: bool, mode: str | None) -> None:
    """Serve the HTTP API, MCP at /mcp, webhooks and the dashboard."""
    stopping = asyncio.Event()
    _settle_in("hub.server.running", stop=stopping.set)
    log.setLevel(min(log.getEffectiveLevel(), logging.INFO))
    from hub.server import running
    from hub.server.site import Site

    async with open_local_hub(mode=mode, read_only=read_only) as hub:
        with running.listening(host, port) as listener:
            site = Site(hub, listener.getsockname()[:2])
            for warning in site.settings.warnings:
                warn(warning)
            greeting = f"nikhub is serving {site.link}"  # Not by `say`, which masks the key.
            if public := site.settings.team.public:
                greeting += f"\nGive remote MCP clients this address: {public.mcp}"
            await running.serve(
                site, listener, stopping, ready=lambda: click.echo(greeting, STDOUT)
            )


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def _settle_in(module: str, *, stop: Callable[[], None]) -> None:
    """Import a server, and make this process fit for a long run with an orderly end."""
    with importing():
        importlib.import_module(module)
    for handler in logging.getLogger().handlers:
        handler.setFormatter(_Redacting("nikhub: %(message)s"))
    loop = asyncio.get_running_loop()

    def on_signal(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl-C waits for nothing.
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(stop)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    if sys.platform == "win32":  # Ctrl-Break is the only signal that a supervisor can aim there.
        signal.signal(signal.SIGBREAK, on_signal)
