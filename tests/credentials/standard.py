"""The flows of a service that follows the OAuth standards, and a person with a browser."""

import asyncio

import httpx

from hub.credentials import oauth
from hub.sdk import Flows, OAuth, Revocation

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


async def send(request):
    async with httpx.AsyncClient(verify=False, trust_env=False) as http:  # Plain HTTP only.
        return await http.send(request)


async def browse(url):
    response = await send(httpx.Request("GET", url))
    return await browse(response.headers["location"]) if response.is_redirect else response


async def sign_in(client, person=lambda prompt: browse(prompt.url)):
    visits = []
    try:
        return await oauth.login(client, lambda p: visits.append(asyncio.create_task(person(p))))
    finally:
        await asyncio.gather(*visits)
