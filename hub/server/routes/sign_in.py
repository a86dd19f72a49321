"""Signing in to the dashboard by OpenID."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import asdict
from urllib.parse import urlsplit

from starlette.responses import Response

from hub.base.errors import NotFound
from hub.base.json import Json
from hub.server import redirects
from hub.server.access import Access
from hub.server.routing import Area, Body, Visit
from hub.server.site import Site
from hub.team.openid import OpenIdSignIn

CALLBACK = "/sign-in/callback"


class ProvidersAnswer(Body):
    address: str
    proof: str


@contextlib.asynccontextmanager
async def _provider(site: Site) -> AsyncIterator[OpenIdSignIn | None]:
    yield site.hub.team.openid(site.settings.team)


area = Area("sign-in", _provider)


@area.get("/sign-in", Access.OPEN)
async def provider(visit: Visit) -> Json:
    """The host of the OpenID provider, or null if there is none."""
    oidc = visit.site.settings.team.oidc
    return {"provider": urlsplit(oidc.issuer).netloc if oidc else None}


@area.post("/sign-in", Access.OPEN)
async def start(visit: Visit) -> Json:
    """Begin a sign-in. Send the browser to the `url`, and keep the `proof`."""
    return asdict(await _openid(visit).start(redirects.address_of(visit, CALLBACK)))


@area.get(CALLBACK, Access.OPEN, documented=False)
async def come_back(visit: Visit) -> Response:
    """Where the provider sends the browser."""
    return redirects.to_dashboard(visit)


@area.put("/sign-in", Access.OPEN)
async def finish(visit: Visit, body: ProvidersAnswer) -> Json:
    """Finish a sign-in, and give the `token` of its session."""
    return {"token": await _openid(visit).finish(body.address, body.proof)}


@area.delete("/sign-in", Access.PERSON)
async def sign_out(visit: Visit) -> Json:
    """End the session that makes this request. Any other key stays valid."""
    keys = visit.hub.team.keys
    key = await keys.verify(visit.request.headers.get("authorization", "").split()[-1])
    if ended := key is not None and key.role == "session":
        await keys.revoke(key.id, key.user)
    return {"ended": ended}


def _openid(visit: Visit) -> OpenIdSignIn:
    openid: OpenIdSignIn | None = visit.site.parts[area.name]
    if openid is None:
        raise NotFound("This server has no OpenID provider.", hint="Give a key instead.")
    client = visit.request.client
    visit.site.rates.count((area.name, client and client.host))
    return openid
