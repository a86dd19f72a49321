"""`nikhub connectors add`, `auth`, `logout` and `remove`."""

from collections.abc import Sequence
from dataclasses import asdict

import click

from hub.accounts import SignedOut
from hub.base.errors import AuthError, HubError, InvalidInput
from hub.base.json import Json
from hub.cli import completion, presets
from hub.cli.signing_in import WAYS, ask, chosen_way, sign_in, way_options, wizard
from hub.cli.support import interactive, json_option, print_json, say, warn, with_local_hub
from hub.config.fields import from_text
from hub.config.layers import worktree
from hub.config.placement import Scope
from hub.core import Hub


@click.command()
@click.argument("name", required=False)
@click.option(
    "--type", "type_", metavar="TYPE", shell_complete=completion.types, help="The kind of service."
)
@click.option("--preset", "preset_name", metavar="PRESET", help="Use a preset under another name.")
@click.option("--global", "everywhere", is_flag=True, help="Add it for all projects.")
@click.option("--base-url", metavar="URL", help="The API's address, if not the usual one.")
@click.option("--description", help="Tells agents what this connector is for.")
@click.option(
    "--set",
    "pairs",
    multiple=True,
    metavar="KEY=VALUE",
    help="Set another field, such as spec=api.yaml.",
)
@way_options
@json_option
@with_local_hub
async def add(
    hub: Hub,
    name: str | None,
    type_: str | None,
    preset_name: str | None,
    everywhere: bool,
    base_url: str | None,
    description: str | None,
    pairs: Sequence[str],
    force: bool,
    as_json: bool,
    **flags: bool,
) -> int | None:
    """Add a connector, or the preset called NAME. At a terminal, asks for whatever is not given."""
    accounts, way, asks = hub.accounts, chosen_way(flags), interactive() and not as_json
    if preset := presets.chosen(hub, name, type_, preset_name):
        name, type_ = name or preset.name, preset.type
    type_ = type_ or (name if name in accounts.types else None)
    if type_ is None:
        if not asks:
            hint = f"Run: nikhub connectors add NAME --type {'|'.join(accounts.types)}"
            hint += f"\n{hub.plugins.presets().hint_for(name or '')}"
            raise InvalidInput("The connector's type is missing.", hint=hint)
        others = "For other services, see: nikhub connectors presets"
        warn(hub.plugins.presets().hint_for(name) if name else others)
        type_ = ask(click.prompt, "Service", type=click.Choice(accounts.types, False))
        name = name or ask(click.prompt, "Name", default=type_).strip()
        if not everywhere and worktree(hub.config.source.cwd):
            everywhere = not ask(click.confirm, "For this project only?", default=True)
    name = name or type_.strip().lower()
    scope: Scope = "global" if everywhere else None
    given = {"baseUrl": base_url, "description": description}
    for key, _, text in (pair.partition("=") for pair in pairs):
        if not text or key in ("name", "type", "scope", "merge"):
            raise InvalidInput(f"--set {key} is not a field with a value.", hint="Write KEY=VALUE.")
        given[key] = from_text(("connectors", name, key), text)
    config = hub.config.source.current()
    if preset:
        given = preset.fields(config, name, given)
    merge = bool(preset) or config.has_values(name, given)  # A repeat goes on to the sign-in.
    try:
        file = await accounts.add(name, type_, scope=scope, merge=merge, **given)
    except HubError as error:
        if not (asks and error.code == "no_address"):
            raise
        given["baseUrl"] = ask(click.prompt, "The address of your server").strip()
        file = await accounts.add(name, type_, scope=scope, merge=merge, **given)
    if not as_json:
        say(f"Added {name} to {file}.")
    signed_in = None
    if preset:
        added = presets.AddedPreset(hub, preset, name)
        added.introduce()
        if way := way or (await added.way() if asks else None):
            signed_in = await sign_in(accounts, name, None, way, force)
        outcome = await added.outcome()
        _report({"name": name, "file": file, **outcome}, signed_in, as_json)
        return added.tell(outcome, as_json)
    if way is None:
        ways = await accounts.ways(name)
        if ways.in_use:
            warn(f"It uses the credential from {ways.in_use}.")
        elif ways.required and asks:
            signed_in = await wizard(accounts, name, None, force)
        if ways.required and not (ways.in_use or signed_in):
            warn(f"To sign in, run: nikhub connectors auth {name}")
    else:
        signed_in = await sign_in(accounts, name, None, way, force)
    _report({"name": name, "file": file}, signed_in, as_json)
    return None


@click.command()
@click.argument("name", shell_complete=completion.connectors)
@way_options
@click.option("--field", help="Save a secret setting, such as userToken, not the credential.")
@json_option
@with_local_hub
async def auth(
    hub: Hub, name: str, field: str | None, force: bool, as_json: bool, **flags: bool
) -> None:
    """Sign a connector in. The token is tried, and kept in the auth store, never in config."""
    accounts, way = hub.accounts, chosen_way(flags)
    if way is None and not interactive():
        raise InvalidInput("There is no terminal to ask at.", hint=f"Give {' or '.join(WAYS)}.")
    if file := await accounts.add_if_first(name):
        warn(f"Added {name} to {file}.")
    signed_in = await (
        sign_in(accounts, name, field, way, force) if way else wizard(accounts, name, field, force)
    )
    if signed_in is None:
        raise AuthError("Nothing was saved.")
    _report({}, signed_in, as_json)


@click.command()
@click.argument("name", shell_complete=completion.connectors)
@json_option
@with_local_hub
async def logout(hub: Hub, name: str, as_json: bool) -> None:
    """Remove all that is saved under a name, and revoke its OAuth login."""
    signed_out = await hub.accounts.logout(name)
    _tell(signed_out, as_json)
    if as_json:
        print_json({"success": True, **asdict(signed_out)})


@click.command()
@click.argument("name", shell_complete=completion.connectors)
@click.option("--logout", "log_out", is_flag=True, help="Remove its saved login too.")
@json_option
@with_local_hub
async def remove(hub: Hub, name: str, log_out: bool, as_json: bool) -> None:
    """Remove a connector from the config. Other projects may share its login, so that stays."""
    has_login = log_out and name in await hub.accounts.saved()
    signed_out = await hub.accounts.logout(name) if has_login else None
    if signed_out:
        _tell(signed_out, as_json)
    files = await hub.accounts.remove(name)
    if as_json:
        print_json(
            {
                "success": True,
                "name": name,
                "files": files,
                **(asdict(signed_out) if signed_out else {}),
            }
        )
    else:
        say(f"Removed {name} from {' and '.join(files)}.")
    if name in await hub.accounts.saved():
        warn(f"Its login is still saved. To remove that, run: nikhub connectors logout {name}")


def _report(added: dict[str, Json], signed_in: Json, as_json: bool) -> None:
    if as_json:
        print_json({"success": True, **added, **(signed_in or {})})
    elif signed_in:
        who = " in ".join(filter(None, (signed_in["account"], signed_in["workspace"])))
        say(f"Saved in {signed_in['place']}." + (f" Signed in as {who}." if who else ""))
    for warning in signed_in["warnings"] if signed_in else ():
        warn(f"Warning: {warning}")


def _tell(signed_out: SignedOut, as_json: bool) -> None:
    name, places = signed_out.name, " and ".join(signed_out.places)
    if not as_json:
        say(f"Removed the login of {name} from {places}.")
        if signed_out.revoked:
            say("The service has revoked it.")
        if signed_out.nikcli_too:
            say("nikcli reads the same file, so it is signed out too.")
    for warning in signed_out.warnings:
        warn(f"Warning: {warning}")
