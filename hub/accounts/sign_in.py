"""Takes a person through OAuth, at this machine or from another."""

import asyncio
from dataclasses import replace

from hub.accounts.pending import PendingSignIns
from hub.accounts.records import Departure
from hub.base.caller import OPERATOR_USER
from hub.base.errors import ConfigurationError
from hub.base.json import Json
from hub.connections import challenges
from hub.connections.connection import Connection
from hub.connections.signing import client_of
from hub.credentials import Login, oauth
from hub.credentials.named import NamedAuthStore
from hub.credentials.oauth import code_flow
from hub.credentials.oauth.loopback import DEFAULT_PORT, DEFAULT_REDIRECT


async def here(connection: Connection, show: oauth.Show) -> Login:
    """The browser comes back to this machine, or the person pastes where it went."""
    client = await _client(connection)
    if not client.discovers:
        return await oauth.login(client, show)
    return await oauth.discovered_login(client, show, *await _so_far(connection))


async def start(connection: Connection, pending: PendingSignIns, redirect: str | None) -> Departure:
    """For a person who is elsewhere. With no `redirect` of the hub's, they paste where they end."""
    client = await _client(connection, redirect)
    started: Json
    try:
        if client.discovers:
            from hub.credentials.oauth import discovered

            uri = discovered.redirect_uri(client).replace(":0/", f":{DEFAULT_PORT}/")
            started = await discovered.start(client, uri, *await _so_far(connection))
        else:
            uri = client.settings.get("redirectUri") or DEFAULT_REDIRECT
            started = code_flow.start(client, uri)
    except ConfigurationError as error:
        if error.code in ("no_client_id", "no_client_secret"):
            raise _needs_app(client, uri, error) from None
        raise
    return await pending.keep(_subject(connection, client), started, bound=bool(redirect))


async def finish(
    connection: Connection, pending: PendingSignIns, address: str, proof: str | None
) -> Login:
    """The login for the address that their browser was sent back to."""
    client = await _client(connection)
    started = await pending.take(_subject(connection, client), address, proof)
    if not client.discovers:
        return await code_flow.finish(client, started, address.strip())
    from hub.credentials.oauth import discovered

    return await discovered.finish(client, started, address.strip())


async def _client(connection: Connection, redirect: str | None = None) -> oauth.Client:
    client = await client_of(connection)
    settings = {**client.settings, "personal": connection.user != OPERATOR_USER}
    return replace(client, settings=settings | ({"redirectUri": redirect} if redirect else {}))


def _needs_app(client: oauth.Client, redirect: str, error: ConfigurationError) -> Exception:
    """In words that suit the operator and a teammate alike, since only one of them can act."""
    key, flow = f"connectors.{client.name}", client.flows.oauth
    if error.code == "no_client_secret":
        lacks = "the client secret of its OAuth app"
        steps = f"set {key}.clientSecret, and give the app the redirect address {redirect}"
    else:
        where = f" at {client.url(flow.app_page)}" if flow and flow.app_page else ""
        lacks = "an OAuth app"
        steps = (
            f"register an app{where} with the redirect address {redirect} and then set"
            f" {key}.clientId and {key}.clientSecret"
        )
    return ConfigurationError(
        f"{client.name} cannot be connected yet, because it lacks {lacks}.",
        hint=f"The server's operator must {steps}",
        code=error.code,
    )


async def _so_far(connection: Connection) -> tuple[Login | None, dict[str, str] | None]:
    """The login that the new one replaces, and what the service last asked for."""
    store, wanted = connection.credentials.store, connection.wanted.get(None)
    if wanted is None:  # It is disabled.
        return None, None
    held = await asyncio.to_thread(store.get, wanted.name, wanted.field, reveal=False)
    challenge = await asyncio.to_thread(challenges.last, connection)
    return held if held and wanted.accepts(held) else None, challenge


def _subject(connection: Connection, client: oauth.Client) -> Json:
    """A code goes to no other service or app than the one that was asked for it.

    Nor is the login saved as another credential than the one that it was begun for.
    """
    store, name = connection.credentials.store, connection.name
    name = store.stored_name(name) if isinstance(store, NamedAuthStore) else name
    return [connection.user, name, connection.entry.type, client.base_url, client.id]
