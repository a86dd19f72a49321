"""`nikhub config` and `nikhub trust`."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import click

from hub.base.errors import HubError, InvalidInput, sentences
from hub.base.json import Json
from hub.cli.support import (
    FAILED,
    MISUSED,
    interactive,
    json_option,
    print_json,
    say,
    warn,
    with_local_hub,
)
from hub.config import display
from hub.config.placement import Scope
from hub.core import Hub

Command = TypeVar("Command", bound=Callable[..., None])


def scope_options(command: Command) -> Command:
    for scope, whose in (("global", "your global"), ("project", "this project's")):
        option = click.option(f"--{scope}", "scope", flag_value=scope, help=f"Edit {whose} config.")
        command = option(command)
    return command


@click.group()
def config() -> None:
    """Show, change and check the config."""


@config.command()
@json_option
@with_local_hub
async def show(hub: Hub, as_json: bool) -> None:
    """Show each key in force and where it is set. Secrets are masked."""
    current = hub.config.source.current()
    shown = display.shown(current, hub.config_schema())
    if as_json:
        print_json(shown)
    else:
        for key, value, origin in display.listing(current, shown):
            say(f"{key} = {value}  ({origin})")
    if current.problems or any(entry.problem for entry in current.entries.values()):
        warn("Some keys are wrong or untrusted. See: nikhub config check")


@config.command()
@click.argument("key")
@json_option
@with_local_hub
async def get(hub: Hub, key: str, as_json: bool) -> None:
    """Print one value, such as hub.mode. Secrets are masked."""
    value = display.shown(hub.config.source.current(), hub.config_schema(), key)
    if isinstance(value, str) and not as_json:
        say(value)
    else:
        print_json(value)


@config.command("set")
@click.argument("key")
@click.argument("value")
@scope_options
@json_option
@with_local_hub
async def set_(hub: Hub, key: str, value: str, scope: Scope, as_json: bool) -> None:
    """Set KEY, such as connectors.NAME.readOnly, to VALUE, which is JSON or plain text."""
    known = {str(problem) for problem in await hub.check_config()}
    file = hub.config.set_text(key, value, scope=scope)
    _report_edit(f"Set {key} in", [file], as_json)
    if stronger := hub.config.overriding(key, file):
        warn(f"Note: {stronger} sets it too, and takes precedence.")
    for problem in await hub.check_config():
        if str(problem) not in known:
            warn(f"Note: {problem}")


@config.command()
@click.argument("key")
@scope_options
@json_option
@with_local_hub
async def unset(hub: Hub, key: str, scope: Scope, as_json: bool) -> None:
    """Remove KEY from the strongest file that has it."""
    _report_edit(f"Removed {key} from", hub.config.unset(key, scope=scope), as_json)


@config.command()
@json_option
@with_local_hub
async def check(hub: Hub, as_json: bool) -> int:
    """List every problem in the config, and when each schedule runs next."""
    problems, notes = await hub.check_config(), []
    with contextlib.suppress(HubError):  # That is among the problems.
        notes = await hub.triggers.notes() if hub.config.source.current().settings.triggers else []
    if as_json:
        report = {"success": not problems, "problems": [each.to_json() for each in problems]}
        print_json(report | ({"triggers": notes} if notes else {}))
    else:
        for note in notes:
            kind = "Warning: hub" if note["state"] == "warning" else "hub"
            say(f"{kind}.triggers.{note['trigger']}: {sentences(note['message'], note['hint'])}")
        say("\n".join(map(str, problems)) or "The config has no problems.")
    return MISUSED if problems else 0


@config.command()
@json_option
@with_local_hub
async def schema(hub: Hub, as_json: bool) -> None:
    """Print a JSON Schema of the config files, for editors."""
    print_json(hub.config_schema())


@click.command()
@click.option(
    "--list", "only_list", is_flag=True, help="Show what needs trust, and accept nothing."
)
@click.option("--revoke", is_flag=True, help="Take back the trust given to this project.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask. Needed without a terminal.")
@json_option
@with_local_hub
async def trust(hub: Hub, only_list: bool, revoke: bool, yes: bool, as_json: bool) -> int:
    """Accept what this project's config asks for, until those keys change."""
    if only_list and revoke:
        raise click.UsageError("Give --list or --revoke, not both.")
    requests = hub.config.revoke() if revoke else hub.config.untrusted()
    reviews = [display.review(request) for request in requests]
    accepting = bool(requests) and not (only_list or revoke)
    asking = accepting and interactive() and not yes
    if asking or not as_json:
        for review in reviews:
            (warn if asking else say)(_describe(review))
    if accepting and not (asking or yes):
        raise InvalidInput(
            "Nothing was trusted, since there is no terminal to ask at.",
            hint="Review it with `nikhub trust --list`, then run `nikhub trust --yes`.",
        )
    if asking and not click.confirm("Trust these keys?", err=True):
        return FAILED
    if accepting:
        hub.config.trust(requests)
    outcome = "revoked" if revoke else "waiting" if only_list else "trusted"
    if as_json:
        print_json({outcome: reviews})
    elif requests or revoke:
        say(f"{outcome.capitalize()}: {len(requests)} {'key' if len(requests) == 1 else 'keys'}.")
    else:
        say("Nothing in this project needs your trust.")
    return 0


def _report_edit(what: str, files: Sequence[Path], as_json: bool) -> None:
    if as_json:
        print_json({"success": True, "files": [str(file) for file in files]})
    else:
        say(f"{what} {' and '.join(map(str, files))}.")


def _describe(review: Json) -> str:
    lines = [
        f"{review['key']} = {display.printable(review['value'])}",
        f"{review['where']} asks to {review['reason']}",
        *(f"with {key} = {display.printable(value)}" for key, value in review["with"].items()),
    ]
    return "\n  ".join(lines)
