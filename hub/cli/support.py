"""What the commands share: a hub, errors without tracebacks, and output.

@click.command()
@json_option
@with_hub
async def status(hub: Hub, as_json: bool) -> None: ...
"""

import asyncio
import contextlib
import functools
import gc
import logging
import os
import re
import sys
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, NoReturn, cast

import click

from hub.base import json
from hub.base.errors import ConfigurationError, HubError, InvalidInput
from hub.base.json import Json
from hub.base.secrets import redact
from hub.calls.result import ToolResult
from hub.core import Hub

FAILED = 1
MISUSED = 2

# httpx loads its own command line, with rich and pygments, unless that fails to import.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

STDOUT = sys.stdout
"""The real one. While a command runs, `sys.stdout` is stderr."""

_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def open_hub(**options: Any) -> contextlib.AbstractAsyncContextManager[Hub]:
    """The hub that the top-level options describe. `options` go to `Hub.open`."""
    given = click.get_current_context().find_root().params
    if given.get("remote") and not options.get("sandbox"):
        if given["sandbox"] or given["config_file"] or any(options.values()):
            raise ConfigurationError(
                "--remote uses the server's config and rules.", hint="Leave out the other options."
            )
        remote = Hub.connect(given["remote"], os.environ.get("NIKHUB_API_KEY", ""))
        return cast(contextlib.AbstractAsyncContextManager[Hub], remote)
    if given.get("sandbox") or options.get("sandbox"):
        warn("Sandbox: a made-up company. Nothing here reaches a real service.")
    usual = {"config_file": given.get("config_file"), "sandbox": given.get("sandbox", False)}
    return Hub.open(**usual | options)


def asynchronous(command: Callable[..., Awaitable[int | None]]) -> Callable[..., None]:
    """Run an async command. What it returns is the exit status, and a `HubError` is reported."""

    async def guarded(**params: Any) -> int | None:
        return await command(**params)

    @functools.wraps(command)
    def run(**params: Any) -> None:
        logging.basicConfig(format="nikhub: %(message)s")
        if os.environ.get("NIKHUB_DEBUG"):
            logging.getLogger("nikhub").setLevel(logging.DEBUG)
        try:
            with contextlib.redirect_stdout(sys.stderr):  # Whatever a plugin prints.
                status = asyncio.run(guarded(**params))
        except HubError as error:
            fail(error, as_json=params.get("as_json", False))
        gc.freeze()  # The process ends here, and a last collection would only delay that.
        click.get_current_context().exit(status or 0)

    return run


def with_hub(command: Callable[..., Awaitable[int | None]]) -> Callable[..., None]:
    """As `asynchronous`, and pass an open hub first."""

    @functools.wraps(command)
    async def opened(**params: Any) -> int | None:
        async with open_hub() as hub:
            return await command(hub.acting_as(interface="cli"), **params)

    return asynchronous(opened)


def fail(error: HubError, *, as_json: bool = False) -> NoReturn:
    if as_json:
        print_json(ToolResult.failure(error).stamped(time.perf_counter()).to_json())
    warn(f"Error: {error.message}" + (f"\n{error.hint}" if error.hint else ""))
    misused = isinstance(error, ConfigurationError | InvalidInput) or error.code == "unknown_tool"
    sys.exit(MISUSED if misused else FAILED)


def interactive() -> bool:
    """Whether a person is there to answer a question."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def say(text: str = "", *, end: str = "\n") -> None:
    """Print a service's text. A terminal is never sent its control characters; a pipe gets all."""
    text = redact(text)
    text = (tame(text) if STDOUT.isatty() else text) + end
    STDOUT.buffer.write(text.encode(errors="backslashreplace"))  # A file's name may not be UTF-8.
    STDOUT.buffer.flush()


def warn(text: str) -> None:
    click.echo(tame(redact(text)), err=True)


def tame(text: str) -> str:
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def print_json(value: Json) -> None:
    say(json.dumps(value, indent=STDOUT.isatty()))


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Columns lined up; the last one runs on."""
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    if cells:
        say("\n".join(lines))
