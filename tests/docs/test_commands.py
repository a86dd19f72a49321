"""Each `nikhub` command in the manual is parsed by the real command line, and not run."""

import re
from functools import cache
from unittest import mock

import click
import pytest

from hub import cli
from hub.calls.arguments import respell
from scripts.docs import manifests
from tests.docs.pages import each_page, nikhub_commands, shell_lines, spans

PLACEHOLDER = re.compile(r"[A-Z][A-Z_]*|\$.*|\.\.\.")


@cache
def operations():
    """For each bundled type that declares its operations, their arguments by name."""
    return {
        each.type: {spec.name: spec.schema["properties"] for spec in each.specs}
        for each in manifests()
        if not each.discovers
    }


def check_tool(tool, pairs=()):
    if match := re.fullmatch(rf"[\w-]+?_(({'|'.join(operations())})_\w+)", tool):
        known = operations()[match[2]].get(match[1])
        if known is None:
            raise click.UsageError(f"No tool {tool}")
        given = dict.fromkeys((pair.partition("=")[0] for pair in pairs if "=" in pair), "")
        if unknown := respell(given, known).keys() - {*known, "fields"}:
            raise click.UsageError(f"{tool} takes no {unknown}")


def check(words, *, whole, command=cli.main, parent=None):
    """A command that is only mentioned need not be `whole`: it may lack arguments."""
    ctx = command.context_class(command, parent=parent, **command.context_settings)
    if isinstance(command, click.Group):  # It may put its default command in.
        with mock.patch.object(click.Group, "parse_args", lambda self, ctx, args: args):
            words = command.parse_args(ctx, list(words))
    try:
        values, rest, _ = command.make_parser(ctx).parse_args(list(words))
    except click.BadOptionUsage as error:
        if whole or error.option_name != words[-1]:
            raise
        return
    given = {name: value for name, value in values.items() if isinstance(value, str | tuple | list)}
    for param in command.params:
        value = given.get(param.name)
        if whole and param.required and not value and "help" not in values:
            raise click.MissingParameter(ctx=ctx, param=param)
        checkable = isinstance(param.type, click.Choice | click.types.IntParamType)
        if checkable and isinstance(value, str) and not PLACEHOLDER.fullmatch(value):
            for choice in value.split("|"):
                param.type.convert(choice, param, ctx)
    if isinstance(command, click.Group):
        if rest and not PLACEHOLDER.fullmatch(rest[0]):
            _, inner, rest = command.resolve_command(ctx, rest)
            check(rest, whole=whole, command=inner, parent=ctx)
    elif rest:
        raise click.UsageError(f"Unexpected {rest}")
    elif isinstance(given.get("tool"), str):
        check_tool(given["tool"], given.get("pairs", ()))


def faults(line, *, whole):
    synopsis = re.sub(r"\[(--[^]]*)\]", lambda option: option[1].partition("|")[0], line)
    try:
        for words in nikhub_commands(synopsis):
            check(words, whole=whole)
    except (click.UsageError, ValueError) as error:
        yield f"{line}: {error}"


@each_page
def test_commands_parse_and_name_real_tools(page):
    found = [fault for line in shell_lines(page) for fault in faults(line, whole=True)]
    for span in spans(page):
        is_tool = re.fullmatch(r"(\w+)_\1_\w+", span)
        found += faults(f"nikhub tools show {span}" if is_tool else span, whole=False)
    assert found == []


@pytest.mark.parametrize(
    "line",
    [
        "nikhub docter",
        "nikhub connectors lst",
        "nikhub doctor --jsno  # it's wrong",
        "nikhub --nothing doctor",
        "nikhub log --outcome fine",
        "nikhub undo",
        "nikhub undo a b",
        "nikhub events [--nmae C]",
        "nikhub tools show github_github_get_isue",
        "nikhub call work_slack_send_message channel=#eng txt=hello",
        "echo 1 | A=b nikhub --sandbox nothing > out",
    ],
)
def test_a_wrong_command_is_found(line):
    assert list(faults(line, whole=True))
