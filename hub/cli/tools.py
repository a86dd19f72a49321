"""`nikhub tools`."""

from collections.abc import Sequence

import click

from hub.base import json
from hub.base.json import Json
from hub.cli import completion
from hub.cli.support import json_option, print_json, print_table, say, warn, with_hub
from hub.protocol import HubProtocol

FORMATS = ("mcp", "openai", "openai-responses", "anthropic", "gemini", "bedrock")


@click.group()
def tools() -> None:
    """List, search and show tools."""


@tools.command("list")
@click.option("--all", "all_", is_flag=True, help="Add those reached by search or not usable yet.")
@click.option("--format", "format_", type=click.Choice(FORMATS), help="Print a provider's JSON.")
@click.option("--strict", is_flag=True, help="Use the provider's strict mode.")
@json_option
@with_hub
async def list_(
    hub: HubProtocol, all_: bool, format_: str | None, strict: bool, as_json: bool
) -> None:
    """List the tools that an agent is shown."""
    found = await hub.tools(all=all_, format=format_ or "mcp", strict=strict, wait=True)
    for warning in await hub.warnings():
        warn(warning)
    _report(found, as_json or format_ is not None)


@tools.command()
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=5,
    metavar="N",
    help="How many tools to show. The default is 5.",
)
@json_option
@with_hub
async def search(hub: HubProtocol, words: Sequence[str], limit: int, as_json: bool) -> None:
    """Find tools by what you want to do, best first."""
    found = await hub.search(" ".join(words), limit=limit)
    if not found and not as_json:
        warn(
            "Nothing matches. Try other words, or: nikhub tools list --all\n"
            "Only your connectors' tools are searched; see: nikhub connectors list"
        )
    _report(found, as_json)


@tools.command()
@click.argument("tool", shell_complete=completion.tools)
@json_option
@with_hub
async def show(hub: HubProtocol, tool: str, as_json: bool) -> None:
    """Show a tool's arguments."""
    definition = await hub.tool(tool)
    if as_json:
        return print_json(definition)
    schema = definition["inputSchema"]
    say(f"{definition['name']} ({_risk(definition)})\n{definition['description']}\n")
    return print_table(
        (
            f"  {name}",
            "|".join(map(str, about.get("enum", ()))) or about.get("type"),
            "required" if name in schema.get("required", ()) else _default(about),
            about.get("description"),
        )
        for name, about in schema["properties"].items()
    )


def _report(found: Sequence[Json], as_json: bool) -> None:
    if as_json:
        print_json(found)
    else:
        print_table((tool["name"], _risk(tool), tool["description"]) for tool in found)


def _risk(tool: Json) -> str:
    hints = tool["annotations"]
    return (
        "read" if hints["readOnlyHint"] else "destructive" if hints["destructiveHint"] else "write"
    )


def _default(about: Json) -> str | None:
    return f"default {json.dumps(about['default'])}" if "default" in about else None
