"""`nikhub log`."""

import time
from datetime import datetime
from typing import get_args

import click

from hub.base.errors import InvalidInput
from hub.base.json import Json
from hub.cli import completion
from hub.cli.support import json_option, print_json, print_table, warn, with_hub
from hub.protocol import HubProtocol
from hub.store.log_entry import CallState, LogEntryJson


def _moment(ctx: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    from hub.sdk import parse_time  # It loads pydantic, which the log does without.

    try:
        return parse_time(text, time.time(), zone=None)
    except InvalidInput as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@click.argument("id", required=False)
@click.option("--tool", shell_complete=completion.tools, help="A tool's name; * matches anything.")
@click.option(
    "--connector", shell_complete=completion.connectors, help="Only this connector's calls."
)
@click.option("--session", help="Only the calls of this agent session.")
@click.option(
    "--outcome",
    type=click.Choice(["ok", "failed", "unknown", "partial", "cancelled"]),
    help="Only calls with this outcome.",
)
@click.option(
    "--state",
    type=click.Choice(get_args(CallState)),
    metavar="STATE",
    help="Only calls now in this state, such as failed, pending or undone.",
)
@click.option("--search", metavar="WORDS", help="Words of a target, a text or an error, or an id.")
@click.option("--job", help="Only the calls of this job of an event.")
@click.option("--sent", is_flag=True, default=None, help="Only writes that were sent.")
@click.option("--writes", is_flag=True, default=None, help="Only writes.")
@click.option(
    "--since", callback=_moment, metavar="AGE|DATE", help="As 30m, 2h, 7d or an ISO date."
)
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(1, 1_000_000),
    default=50,
    metavar="N",
    help="How many to show. The default is 50.",
)
@click.option("--follow", "-f", is_flag=True, help="Go on printing; with --json, a line each.")
@json_option
@with_hub
async def log(hub: HubProtocol, limit: int, follow: bool, as_json: bool, **filters: Json) -> None:
    """Show what was called, and how it ended."""
    entries = await hub.log(limit=limit, **filters)
    if as_json and not follow:
        return print_json(entries)
    if not entries and not follow:
        return warn("No call matches.")

    def show(*some: LogEntryJson) -> None:
        for entry in some if as_json else ():
            print_json(entry, indent=False)
        print_table(() if as_json else map(_row, some))

    show(*entries)
    if follow:
        async for entry in hub.follow_log(entries[-1]["seq"] if entries else 0, **filters):
            show(entry)
    return None


def _row(entry: LogEntryJson) -> tuple[object, ...]:
    error, change = None if entry["approval"] else entry["error"], entry["change"]
    return (
        entry["id"],
        datetime.fromtimestamp(entry["at"]).strftime("%Y-%m-%d %H:%M:%S"),
        entry["interface"],
        entry["tool"],
        entry["state"],
        f"{entry['ms']:.0f} ms",
        error["message"][:100] if error else change and change["target"],
    )
