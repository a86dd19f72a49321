"""`nikhub service`."""

import shlex

import click

from hub.base.errors import HubError
from hub.cli.serve import mode_option, read_only_option
from hub.cli.support import FAILED, fail, json_option, print_json, say, warn, with_local_hub
from hub.core import Hub
from hub.setup.service import task_scheduler
from hub.setup.service.installer import ServiceChange

dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would be done.")


@click.group()
def service() -> None:
    """Keep nikhub serve running from login on, by systemd, launchd or the Task Scheduler."""


@service.command()
@click.option("--port", type=click.IntRange(0, 65535), help="The same as for nikhub serve.")
@read_only_option
@mode_option
@dry_run_option
@json_option
@with_local_hub
async def install(
    hub: Hub, port: int | None, read_only: bool, mode: str | None, dry_run: bool, as_json: bool
) -> None:
    """Start the server now and at each login, in this folder and with this config."""
    given = {"--port": port, "--mode": mode}
    options = [f"{name}={value}" for name, value in given.items() if value is not None]
    change = await hub.service.install(options + ["--read-only"] * read_only, dry_run=dry_run)
    done = (
        f"Installed {change['file']}.\nnikhub serve now starts at login. Its log: {change['log']}"
    )
    _report(change, done, dry_run, as_json)


@service.command()
@dry_run_option
@json_option
@with_local_hub
async def uninstall(hub: Hub, dry_run: bool, as_json: bool) -> None:
    """Stop the server, and have it start no more. Its config and its store stay."""
    change = await hub.service.uninstall(dry_run=dry_run)
    _report(change, f"Stopped the service, and removed {change['file']}.", dry_run, as_json)


@service.command()
@json_option
@with_local_hub
async def status(hub: Hub, as_json: bool) -> int:
    """Say whether the service is installed and running."""
    found = await hub.service.status()
    if as_json:
        print_json(found)
    elif found["installed"]:
        state = "running" if found["running"] else "installed, but not running"
        say(f"The service is {state}.\nIts file: {found['file']}\nIts log: {found['log']}")
    else:
        say("The service is not installed. Run: nikhub service install")
    return 0 if found["running"] else FAILED


@service.command(hidden=True)
@click.argument("start")
@click.pass_context
def run(ctx: click.Context, start: str) -> None:
    """What the Task Scheduler runs."""
    try:
        arguments = task_scheduler.enter(start)
    except HubError as error:
        fail(error)
    ctx.find_root().command.main(arguments, "nikhub")


def _report(change: ServiceChange, done: str, dry_run: bool, as_json: bool) -> None:
    if as_json:
        print_json(change)
    elif not change["commands"]:
        say("The service is not installed.")
    elif dry_run:
        text = change["definition"]
        say(
            f"Would write {change['file']}:\n\n{text}"
            if text
            else f"Would remove {change['file']}."
        )
        say("\n  ".join(["Would run:", *map(shlex.join, change["commands"])]))
    else:
        say(done)
    for warning in change["warnings"]:
        warn(f"Warning: {warning}")
