"""OAuth for `/mcp`: what remote clients discover and call, and what the consent page asks."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field
from starlette.responses import Response

from hub.base.errors import NotFound
from hub.base.json import Json
from hub.server.access import Access, Visitor
from hub.server.routes.team import Names, visitor_with
from hub.server.routing import Area, Body, Visit
from hub.server.site import Site
from hub.team.keys import USERS_DAYS, Limits
from hub.team.public_url import PublicUrl

if TYPE_CHECKING:
    from hub.server.oauth import OAuthEndpoints

_FOR_CLIENTS: dict[str, Any] = {"documented": False, "remote": True}


class Allowed(Body):
    connectors: Annotated[Names, Field(min_length=1)]
    mode: Literal["plan", "ask", "edit", "auto", "bypass"] | None = None
    credentials: dict[str, str] = {}  # noqa: RUF012


@contextlib.asynccontextmanager
async def _authorizing(site: Site) -> AsyncIterator["OAuthEndpoints | None"]:
    settings = site.settings.team
    if not settings.public or settings.jwt:
        yield None
        return
    from hub.server.oauth import OAuthEndpoints

    server = site.hub.team.authorization_server(settings.public)

    async def by_grant(token: str) -> Visitor | None:
        key = await server.grants.verify(token)
        return replace(visitor_with(key, site), is_remote=True, only_mcp=True) if key else None

    site.gate.verifiers.append(by_grant)
    yield OAuthEndpoints(server)


area = Area("oauth", _authorizing)


@area.get("/.well-known/oauth-protected-resource{of:path}", Access.OPEN, **_FOR_CLIENTS)
async def resource_metadata(visit: Visit, of: str) -> Json:
    """Names the authorization server of `/mcp` (RFC 9728)."""
    settings = visit.site.settings.team
    url, jwt = _asked_about(visit, of), settings.jwt
    metadata = {
        "resource": url.mcp,
        "resource_name": "nikhub",
        "authorization_servers": [jwt.issuer if jwt else url.base],
        "bearer_methods_supported": ["header"],
    }
    return metadata | {"scopes_supported": jwt.mcp_scopes} if jwt and jwt.mcp_scopes else metadata


@area.get("/.well-known/oauth-authorization-server{of:path}", Access.OPEN, **_FOR_CLIENTS)
async def server_metadata(visit: Visit, of: str) -> Json:
    """Describes the hub as an authorization server (RFC 8414)."""
    _asked_about(visit, of)
    return _endpoints(visit).metadata()


@area.get("/.well-known/openid-configuration", Access.OPEN, **_FOR_CLIENTS)
async def server_metadata_under_prefix(visit: Visit) -> Json:
    """The same, at the one address under a path prefix that clients try."""
    if not _asked_about(visit, "").prefix:
        raise NotFound("This server is not an OpenID provider.")
    return _endpoints(visit).metadata()


@area.post("/oauth/register", Access.OPEN, **_FOR_CLIENTS)
async def register(visit: Visit) -> Response:
    """Register a client (RFC 7591)."""
    endpoints = _endpoints(visit)
    return await endpoints.answer(endpoints.register(visit))


@area.get("/oauth/authorize", Access.OPEN, documented=False)
async def authorize(visit: Visit) -> Response:
    """Take a client's request for access, and send the browser to the consent page."""
    endpoints = _endpoints(visit)
    return await endpoints.answer(endpoints.authorize(visit))


@area.post("/oauth/token", Access.OPEN, **_FOR_CLIENTS)
async def token(visit: Visit) -> Response:
    """Give tokens for a code or a refresh token."""
    endpoints = _endpoints(visit)
    return await endpoints.answer(endpoints.token(visit))


@area.post("/oauth/revoke", Access.OPEN, **_FOR_CLIENTS)
async def revoke(visit: Visit) -> Response:
    """End the grant of a token (RFC 7009)."""
    endpoints = _endpoints(visit)
    return await endpoints.answer(endpoints.revoke(visit))


@area.get("/oauth/requests/{id}", Access.PERSON)
async def show_request(visit: Visit, id: str) -> Json:
    """Which remote client asks for access, where the answer will go, and what can be given."""
    hub = visit.hub
    request = await _endpoints(visit).server.requests.waiting(id, hub.caller.user)
    return {
        "client": request.client.client_name,
        "publisher": request.client.publisher,
        "destination": request.destination,
        "redirect_uri": str(request.params.redirect_uri),
        "is_local": request.is_local,
        "days": _days(visit),
        "offer": await hub.team.offer(hub.caller),
    }


@area.post("/oauth/requests/{id}/allow", Access.PERSON)
async def allow(visit: Visit, id: str, body: Allowed) -> Json:
    """Give the client an agent's key, within the visitor's own limits.

    With no `mode` it only reads. The browser is to go to `redirect`. A repeat gives the same
    address, and makes no second key.
    """
    requests, maker = _endpoints(visit).server.requests, visit.hub.caller
    limits = Limits(mode=body.mode, read_only=not body.mode, connectors=body.connectors)
    picked = {**maker.credentials, **body.credentials}
    redirect = await requests.allow(
        id,
        maker.user,
        limits=limits.within(maker),
        credentials=await visit.hub.team.accounts_for_key(maker.user, picked),
        days=_days(visit),
        made_by=visit.visitor.key_id,
    )
    return {"redirect": redirect}


@area.post("/oauth/requests/{id}/deny", Access.PERSON)
async def deny(visit: Visit, id: str) -> Json:
    """Refuse the client. The browser is to go to `redirect`."""
    return {"redirect": await _endpoints(visit).server.requests.deny(id, visit.hub.caller.user)}


def _days(visit: Visit) -> float:
    return min(USERS_DAYS, visit.visitor.days_left)


def _asked_about(visit: Visit, path: str) -> PublicUrl:
    """Clients put the path of the server or of its `/mcp` after a well-known name, or nothing."""
    if not (url := visit.site.settings.team.public):
        raise NotFound("This server offers no OAuth.", hint="Set hub.server.publicUrl.")
    if path.rstrip("/").removesuffix("/mcp") not in ("", url.prefix):
        raise NotFound("This server has no such resource.", hint=f"Its MCP address is {url.mcp}")
    return url


def _endpoints(visit: Visit) -> "OAuthEndpoints":
    _asked_about(visit, "")
    endpoints: OAuthEndpoints | None = visit.site.parts[area.name]
    if endpoints is None:
        raise NotFound("This server issues no tokens.", hint="Clients get them from jwt.issuer.")
    return endpoints
