"""A command group whose help needs none of its commands' code."""

import pkgutil
from collections.abc import Mapping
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
            command = pkgutil.resolve_name(f"hub.cli.{self._lazy[name][0]}")
        return name, command, rest
