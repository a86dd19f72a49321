"""`nikhub keys`."""

from dataclasses import asdict
from datetime import datetime

import click

from hub.base.caller import OPERATOR_USER
from hub.base.errors import InvalidInput
from hub.cli.support import FAILED, json_option, print_json, print_table, say, warn, with_local_hub
from hub.config import MODES
from hub.core import Hub
from hub.credentials.named import format_credential_header, parse_credential_header
from hub.team import encryption
from hub.team.keys import ApiKey, KeyRole, Limits


@click.group()
def keys() -> None:
    """Manage the team server's API and encryption keys."""


@keys.command()
@click.argument("name")
@click.option("--user", default=OPERATOR_USER, help="Whose key it is; by default the operator's.")
@click.option(
    "--role",
    type=click.Choice(["agent", "user", "monitor"]),
    default="agent",
    show_default=True,
    help="An agent calls tools; a user also approves and signs in; a monitor reads /metrics.",
)
@click.option("--tool", "tools", multiple=True, metavar="PATTERN", help="Only these; repeatable.")
@click.option("--connector", "connectors", multiple=True, help="Only these; repeatable.")
@click.option(
    "--credential",
    "credentials",
    multiple=True,
    metavar="CONNECTOR=ID",
    help="An agent's account there, in place of the usual one; repeatable.",
)
@click.option(
    "--mode", type=click.Choice(MODES), help="A mode for this key, if stricter than the config's."
)
@click.option("--read-only", is_flag=True, help="Allow no write.")
@click.option("--days", type=float, help="How long it lasts; by default, until it is revoked.")
@json_option
@with_local_hub
async def create(
    hub: Hub,
    name: str,
    user: str,
    role: KeyRole,
    tools: tuple[str, ...],
    connectors: tuple[str, ...],
    credentials: tuple[str, ...],
    mode: str | None,
    read_only: bool,
    days: float | None,
    as_json: bool,
) -> None:
    """Make an API key, and print it this once."""
    patterns = [_listed(tools)] if tools else []
    names = _listed(connectors) if connectors else None
    ids = parse_credential_header(",".join(credentials)) if credentials else {}
    if role == "agent":
        ids = await hub.team.accounts_for_key(user, ids)
    limits = Limits(mode=mode, read_only=read_only, tools=patterns, connectors=names)
    key, token = await hub.team.keys.create(user, name, role, limits, days, credentials=ids)
    if as_json:
        return print_json(asdict(key) | {"token": token})
    warn(f"Keep this key: it is not shown again. To end it: nikhub keys revoke {key.id}")
    return say(token)


@keys.command("list")
@click.option("--user", help="Only this user's, by name or e-mail address.")
@json_option
@with_local_hub
async def list_(hub: Hub, user: str | None, as_json: bool) -> None:
    """Show the API keys."""
    found = await hub.team.list_keys(user)
    if as_json:
        return print_json(found)
    return print_table(map(_row, found)) if found else warn("There is no key.")


@keys.command()
@click.argument("id", required=False)
@click.option("--user", help="All the keys of this user, by name or e-mail address.")
@json_option
@with_local_hub
async def revoke(hub: Hub, id: str | None, user: str | None, as_json: bool) -> None:
    """End an API key, on every replica within a second."""
    if not (id or user):
        raise InvalidInput("Say which key.", hint="Give its id, or --user for all of a user's.")
    team = hub.team
    ended = [await team.keys.revoke(id, user)] if id else await team.revoke_keys(str(user))
    if as_json:
        return print_json(ended)
    if not id and any(key.email for key in ended):
        warn("They can sign in again until you disable them at your identity provider.")
    return say("\n".join(f"Revoked {key.name} of {key.user}." for key in ended))


@keys.command()
@json_option
def secret(as_json: bool) -> None:
    """Print a new encryption key, for NIKHUB_ENCRYPTION_KEYS."""
    key = encryption.new_key()
    print_json({"key": key}) if as_json else say(key)


@keys.command()
@json_option
@with_local_hub
async def rotate(hub: Hub, as_json: bool) -> int:
    """Encrypt all saved credentials again.

    The key is the first in NIKHUB_ENCRYPTION_KEYS, or a new one if that is not set.
    """
    done = await hub.team.rotate_encryption_keys()
    print_json(done) if as_json else say(f"Encrypted again: {done.sealed}.")
    if done.unreadable:
        variable = encryption.VARIABLE
        warn(f"No key opens {done.unreadable} more. Add their key to {variable} and repeat.")
    return FAILED if done.unreadable else 0


def _listed(given: tuple[str, ...]) -> list[str]:
    return [word for text in given for word in text.replace(",", " ").split()]


def _row(key: ApiKey) -> tuple[object, ...]:
    limits, until = key.limits, key.expires_at
    narrowed = [
        limits.mode,
        limits.read_only and "read-only",
        limits.connectors is not None and f"connectors {','.join(limits.connectors)}",
        (ids := format_credential_header(key.credentials or {})) and f"accounts {ids}",
        *(f"tools {','.join(patterns)}" for patterns in limits.tools),
        until and f"until {datetime.fromtimestamp(until):%Y-%m-%d %H:%M}",
    ]
    user = f"{key.user} ({key.email})" if key.email not in (None, key.user) else key.user
    return key.id, user, key.name, key.role, "; ".join(str(n) for n in narrowed if n)
