"""Tells a person's token from one that the same provider gave to a remote MCP client.

Both name the person, and may look alike. A client must not approve its own writes, so where clients
are sent to the provider, a token is the person's only if the operator has listed its application.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import httpx
import jwt

from hub.base.errors import AuthError
from hub.base.json import Json
from hub.team import keys
from hub.team.issuer import Issuer
from hub.team.oauth.introspection import TokenIntrospection
from hub.team.roster import Roster
from hub.team.settings import JwtSettings

CLIENT_CLAIMS = ("azp", "client_id", "cid", "appid")
"""Where providers say which application they gave a token to."""
MAX_TOKEN_LENGTH = 8192


@dataclass(frozen=True)
class TokenHolder:
    """Who has come with one of the provider's tokens."""

    user: str
    is_person: bool
    client: str | None = None
    only_mcp: bool = False
    """Whether the token was issued for `/mcp`, and not for the rest of the server."""


class ProviderTokens:
    """Verifies the provider's tokens for the server, and those for its `/mcp` alone."""

    def __init__(
        self,
        settings: JwtSettings,
        resource: str | None,
        transport: httpx.AsyncBaseTransport,
        roster: Roster,
    ) -> None:
        """`resource` is the address of `/mcp`, if clients are sent to the provider."""
        self._settings = settings
        self._resource = resource
        self._roster = roster
        self._for_server = Issuer(settings, transport)
        for_mcp = settings.model_copy(update={"audience": resource})
        self._for_mcp = Issuer(for_mcp, transport) if resource else None
        client = settings.mcp_client
        self._introspection = client and TokenIntrospection(settings.issuer, client, transport)

    async def holder(self, token: str) -> TokenHolder | None:
        """None for what is not the provider's. A refusal is an `AuthError` that says why."""
        if not self._for_mcp:
            user = await self._user_of(token, self._for_server)
            return TokenHolder(user, is_person=True) if user else None
        claims, settings = _claims(token), self._settings
        if "iss" not in claims and self._introspection:
            return await self._introspected(token, self._introspection)
        audiences, client = _audiences(claims), _client(claims)
        only_mcp = self._resource in audiences and settings.audience not in audiences
        issuer = self._for_mcp if only_mcp else self._for_server
        if not (user := await self._user_of(token, issuer)):
            return None
        # An ID token names its application only as its audience.
        is_listed = (client or settings.audience) in settings.person_clients
        return TokenHolder(user, is_listed and self._resource not in audiences, client, only_mcp)

    async def _user_of(self, token: str, issuer: Issuer) -> str | None:
        claims = await issuer.claims_of(token)
        return None if claims is None else await self._admitted(claims)

    async def _admitted(self, claims: Mapping[str, Json]) -> str:
        return await self._roster.holding_token(self._for_server.user_in(claims), claims)

    async def _introspected(self, token: str, provider: TokenIntrospection) -> TokenHolder | None:
        settings = self._settings
        if token.startswith(keys.PREFIX) or not 0 < len(token) <= MAX_TOKEN_LENGTH:
            return None
        if (claims := await provider.claims_of(token)) is None:
            return None
        assert settings.mcp_client
        ours = (self._resource, settings.audience, settings.mcp_client.client_id)
        if not any(audience in ours for audience in _audiences(claims) or [_client(claims)]):
            raise AuthError("The token was refused: it was issued for another service.")
        user = await self._admitted(claims)
        return TokenHolder(user, is_person=False, client=_client(claims), only_mcp=True)


def _claims(token: str) -> dict[str, Json]:
    """Unverified: they are believed only once an `Issuer` has accepted the same token."""
    try:
        return jwt.decode(token, options={"verify_signature": False})
    except jwt.PyJWTError:
        return {}


def _audiences(claims: Mapping[str, Json]) -> list[Json]:
    given = claims.get("aud") or []
    return given if isinstance(given, list) else [given]


def _client(claims: Mapping[str, Json]) -> str | None:
    return next((str(claims[name]) for name in CLIENT_CLAIMS if claims.get(name)), None)
