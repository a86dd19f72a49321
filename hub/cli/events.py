"""`nikhub events`."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import click

from hub.base.errors import sentences
from hub.base.json import Json
from hub.calls.result import lay_out
from hub.cli import results
from hub.cli.support import FAILED, json_option, print_json, print_table, say, warn, with_local_hub
from hub.core import Hub
from hub.store.inbox import JobState

MAX_EVENTS = 1_000_000


class _ListsByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_bare = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        return super().parse_args(ctx, ["list", *args] if is_bare else args)


@click.group(cls=_ListsByDefault)
def events() -> None:
    """List, follow and replay events, and test triggers."""


connector_option = click.option("--connector", help="Only this connector's events.")
name_option = click.option("--name", help="An event's name; * matches anything.")


@events.command("list")
@connector_option
@name_option
@click.option("--state", type=click.Choice(["pending", "done", "dead"]), help="Only these.")
@click.option(
    "--failed", is_flag=True, default=None, help="Only events with a job that has failed."
)
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(1, MAX_EVENTS),
    default=50,
    show_default=True,
    help="How many to show.",
)
@click.option("--follow", "-f", is_flag=True, help="Go on printing; with --json, a line each.")
@json_option
@with_local_hub
async def list_(
    hub: Hub, state: JobState | None, limit: int, follow: bool, as_json: bool, **filters: Json
) -> None:
    """Show the newest events and what came of them. This is the default."""
    failed = filters.pop("failed")
    if follow and (state or failed):
        option = "--state" if state else "--failed"
        raise click.UsageError(
            f"New events have no state yet: give {option} or --follow, not both."
        )
    found = await hub.inbox.events(limit=limit, state=state, failed=failed, **filters)
    if not follow:
        if as_json:
            return print_json(found)
        return _show(found, as_json) if found else warn("No event matches.")
    found = sorted((event for event in found if event["seq"]), key=lambda event: event["seq"])
    _show(found, as_json)
    async for event in hub.inbox.follow(found[-1]["seq"] if found else 0, **filters):
        _show([await hub.inbox.event(event.id)], as_json)
    return None


@events.command()
@click.argument("id")
@json_option
@with_local_hub
async def show(hub: Hub, id: str, as_json: bool) -> None:
    """Print one event whole, as triggers see it."""
    print_json(await hub.inbox.event(id), indent=not as_json)


@events.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--dead", is_flag=True, help="Every event that has a dead job.")
@click.option("--again", is_flag=True, help="Also rerun finished jobs, repeating their writes.")
@json_option
@with_local_hub
async def replay(hub: Hub, ids: Sequence[str], dead: bool, again: bool, as_json: bool) -> int:
    """Handle events now, under today's config. Failed jobs resume where they stopped."""
    if bool(ids) == dead:
        raise click.UsageError("Give either events' ids or --dead.")
    ids = ids or [event["id"] for event in await hub.inbox.events(limit=MAX_EVENTS, state="dead")]
    replayed = [await hub.inbox.replay(id, again=again) for id in ids]
    if as_json:
        print_json(replayed)
    else:
        _show(replayed, as_json) if replayed else warn("No event has a dead job.")
    return FAILED if any(event["state"] != "done" for event in replayed) else 0


@events.command()
@click.argument("trigger")
@click.argument("event", required=False)
@json_option
@with_local_hub
async def test(hub: Hub, trigger: str, event: str | None, as_json: bool) -> int:
    """Show what a trigger would do. It makes reads, but sends no write and asks no model.

    EVENT is a stored event's id, a JSON file (- for stdin), or an event's name. By default it is a
    built-in sample of what the trigger watches, or the next time of its schedule.
    """
    given: Json = event
    if event and (event == "-" or event.lower().endswith(".json") or Path(event).is_file()):
        given = results.read_document(event if event == "-" else f"@{event}")
    preview = await hub.triggers.test(trigger, given)
    result, tried = preview["result"], preview["event"]
    if as_json:
        print_json(preview)
    else:
        say(f"Event: {tried['name']} on {tried['connector']}, from {preview['source']}.")
        if not preview["enabled"]:
            say("The trigger is not enabled, so real events do not set it off.")
        _show_run(result) if result else say(f"It does not match. {preview['mismatch']}")
    return 0 if result and result["success"] else FAILED


def _show_run(result: Json) -> None:
    for step in result["meta"].get("steps", ()):
        say(f"\nStep {step['id']} ({step['tool']}): {step['status']}")
        for preview in step.get("previews", ()):
            shown = {"target": preview.get("target"), **preview.get("args", preview)}
            for key, value in (pair for pair in shown.items() if pair[1] is not None):
                say(f"  {key}: {lay_out(value)}".replace("\n", "\n    "))
    say()
    for note in result["meta"].get("notes", ()):
        say(f"Note: {note}")
    if error := result["error"]:
        say(f"It would fail. {sentences(error['message'], error['hint'])}")
    elif any(step["status"] == "not run" for step in result["meta"]["steps"]):
        say("Nothing was sent. A step that needs a write's result or an answer cannot be shown.")
    else:
        say("Nothing was sent.")


def _show(some: Sequence[Json], as_json: bool) -> None:
    for event in some if as_json else ():
        print_json(event, indent=False)
    print_table(() if as_json else map(_row, some))


def _row(event: Json) -> tuple[object, ...]:
    actor = event["actor"]
    failed = next((job for job in event["jobs"] if job["error"]), None)
    said = f"{failed['task']}: {failed['error']['message']}" if failed else event["text"]
    if parked := next((job for job in event["jobs"] if "approvals" in job), None):
        said = f"waits for approval {', '.join(parked['approvals'])}: {parked['error']['message']}"
    return (
        event["id"],
        datetime.fromtimestamp(event["received_at"]).strftime("%Y-%m-%d %H:%M:%S"),
        event["connector"],
        event["name"],
        "(the hub)" if actor["is_us"] else _line(actor["handle"] or actor["name"] or actor["id"]),
        event["state"],
        _line(said),
    )


def _line(text: object) -> str:
    words = " ".join(str(text or "").split())
    return words if len(words) <= 100 else f"{words[:99]}…"
