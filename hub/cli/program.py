"""The top of the command tree: what holds for every command, however the process was started."""

import io
import itertools
import os
import sys
from pathlib import Path
from typing import Any

import click

from hub.cli.lazy import LazyGroup

INTERRUPTED = 130


class Program(LazyGroup):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        _open_closed_streams()
        _speak_utf8()
        # On Windows, click would put the values of variables and file names into people's text.
        kwargs["windows_expand_args"] = False
        try:
            return super().main(*args, **kwargs)
        except OSError as error:  # Such as a full disk behind stdout. click takes a closed pipe.
            if os.environ.get("NIKHUB_DEBUG"):
                raise
            click.echo(f"Error: {error}", err=True)
            discard_output()
            sys.exit(1)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [word.partition("=")[0] for word in itertools.takewhile("--".__ne__, args)]
        if options.count("--config") > 1 and not ctx.resilient_parsing:  # click keeps the last.
            raise click.UsageError("--config takes one file. Put the settings together in one.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        words = list(ctx.args)
        try:
            _check_start(words)
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except click.UsageError as error:
            if "--json" in words:
                from hub.base.errors import InvalidInput
                from hub.cli.support import fail

                hint = f"See: {(error.ctx or ctx).command_path} --help"
                fail(InvalidInput(error.format_message(), hint=hint), as_json=True)
            raise


def discard_output() -> None:
    """After printing has failed. Otherwise the flush at exit fails again, and sets the status."""
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _open_closed_streams() -> None:
    """A stream that the parent closed becomes the null device, so that no file takes its number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115


def _speak_utf8() -> None:
    """On Windows a pipe would get the local code page, which lacks most characters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _check_start(words: list[str]) -> None:
    for word in words:
        try:
            word.encode()
        except UnicodeError:  # It is not quoted, since it may hold a secret.
            raise click.UsageError(
                f"An argument is not valid {sys.getfilesystemencoding()} text. "
                "Convert it, or set LANG to the encoding that it is in."
            ) from None
    try:
        Path.cwd()
    except FileNotFoundError:
        raise click.UsageError("The working directory is gone. Change to another.") from None
