"""A command group whose help needs none of its commands' code."""

import contextlib
import gc
import pkgutil
from collections.abc import Iterator, Mapping
from typing import Any

import click


class LazyGroup(click.Group):
    def __init__(self, *args: Any, lazy: Mapping[str, tuple[str, str]], **kwargs: Any) -> None:
        """`lazy` gives each command's `module:name` under `hub.cli`, and its line of help."""
        super().__init__(*args, **kwargs)
        self._lazy = lazy
        for name, (_, summary) in lazy.items():
            self.add_command(click.Command(name, short_help=summary))

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name and name in self._lazy:
            with importing():
                command = pkgutil.resolve_name(f"hub.cli.{self._lazy[name][0]}")
            _take_top_options(command, ctx.find_root().command)
        return name, command, rest


@contextlib.contextmanager
def importing() -> Iterator[None]:
    """Imports make no garbage worth looking for, now or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(50_000)  # A large answer is many new objects, and none is garbage yet.
        gc.enable()


def _take_top_options(command: click.Command, top: click.Command) -> None:
    """Let options such as `--sandbox` stand after the command too."""
    import copy

    taken = {flag for param in command.params for flag in param.opts}
    for option in top.params:
        if isinstance(option, click.Option) and option.expose_value and option.opts[0] not in taken:
            twin = copy.copy(option)
            twin.hidden, twin.expose_value, twin.callback = True, False, _hand_up
            command.params.append(twin)
    for below in command.commands.values() if isinstance(command, click.Group) else ():
        _take_top_options(below, top)


def _hand_up(ctx: click.Context, option: click.Parameter, value: object) -> None:
    if value and option.name:
        ctx.find_root().params[option.name] = value
