"""The flows of a service that follows the OAuth standards, and a person with a browser."""

import asyncio
import ssl

import httpx
from cryptography.hazmat.primitives import serialization

from hub.credentials import oauth
from hub.sdk import Auth, Connector, Context, Flows, Identity, OAuth, OAuthSettings, Revocation
from hub.transport import wire

TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
"""Spares each request the loading of certificates that plain HTTP does not need."""
ANY_PORT = "http://127.0.0.1:0/callback"

flows = Flows(
    oauth=OAuth(
        device_url="{site}/device_authorization",
        authorize_url="{site}/authorize",
        token_url="{api}/token",
        revocations=[Revocation("{api}/revocation")],
        scopes=["read", "write"],
    )
)


async def health(ctx):
    return Identity(account=(await ctx.get("/me"))["name"])


standard = Connector(
    "standard", auth=Auth(flows=f"{__name__}:flows"), settings=OAuthSettings, health=health
)


@standard.read()
async def standard_get_me(ctx: Context):
    """Say who is signed in."""
    return await ctx.get("/me")


async def send(request):
    async with httpx.AsyncHTTPTransport(verify=TLS) as transport:
        return await wire.exchange(transport, request)


async def browse(url):
    reply = await send(httpx.Request("GET", url))
    return await browse(reply.headers["location"]) if "location" in reply.headers else reply


async def sign_in(client, person=lambda prompt: browse(prompt.url), login=oauth.login):
    shown = asyncio.get_running_loop().create_future()
    signing_in = asyncio.create_task(login(client, shown.set_result))
    await asyncio.wait([shown, signing_in], return_when=asyncio.FIRST_COMPLETED)
    try:
        if shown.done():
            await person(shown.result())
        return await signing_in
    finally:
        signing_in.cancel()


def pem(key):
    form = serialization.PrivateFormat.TraditionalOpenSSL  # As GitHub issues them.
    return key.private_bytes(
        serialization.Encoding.PEM, form, serialization.NoEncryption()
    ).decode()
