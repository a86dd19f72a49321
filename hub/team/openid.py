"""Signing teammates in to the dashboard by the company's OpenID provider."""

import asyncio
import contextlib
import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from secrets import token_urlsafe
from urllib.parse import parse_qsl, urlsplit

import httpx

from hub.accounts import Departure
from hub.accounts.pending import PendingSignIns
from hub.base import secrets
from hub.base.errors import AuthError, ConfigurationError, HubError, NetworkError, PermissionDenied
from hub.base.events import log
from hub.base.json import Json
from hub.base.tasks import SingleFlight
from hub.credentials.oauth import Client, code_flow
from hub.sdk import Flows, OAuth
from hub.team.issuer import TIMINGS, Issuer, configuration_of, endpoint
from hub.team.keys import ApiKeys, Limits
from hub.team.openid_settings import OidcSettings, is_verified
from hub.team.roster import Roster
from hub.team.settings import JwtSettings
from hub.transport import wire

SESSION_HOURS = 12
MAX_SESSIONS = 20
"""Of one user. Each tab has its own, and they must not crowd out the user's keys."""
_SCOPES = ("email", "profile")
_SUBJECT = "openid"


@dataclass(frozen=True)
class _Provider:
    """What discovery has told."""

    client: Client
    issuer: Issuer
    name: str
    """The issuer, as it spells itself."""
    userinfo_url: str | None


class OpenIdSignIn:
    """The code flow with PKCE and a nonce. It ends in a session, which is a short-lived API key."""

    def __init__(
        self,
        settings: OidcSettings,
        jwt: JwtSettings | None,
        transport: httpx.AsyncBaseTransport,
        pending: PendingSignIns,
        keys: ApiKeys,
        roster: Roster,
    ) -> None:
        self._settings = settings
        self._jwks_url = jwt.jwks_url if jwt else None
        self._transport = transport
        self._pending = pending
        self._keys = keys
        self._roster = roster
        self._known: _Provider | None = None
        self._known_at = -math.inf
        self._single_flight = SingleFlight()
        secrets.remember(settings.client_secret)

    async def start(self, redirect_uri: str) -> Departure:
        """Where to send a browser."""
        with self._explained():
            client, nonce = (await self._provider()).client, token_urlsafe(32)
        started = code_flow.start(
            replace(client, settings={**client.settings, "nonce": nonce}), redirect_uri
        )
        return await self._pending.keep(_SUBJECT, {**started, "nonce": nonce}, bound=True)

    async def finish(self, address: str, proof: str) -> str:
        """The token of a new session, for the address that the browser came back to."""
        started = await self._pending.take(_SUBJECT, address, proof)
        with self._explained():
            provider = await self._provider()
            claims = await self._claims(provider, started, address)
            name = provider.issuer.user_in(claims)
        user = await self._roster.signing_in(name, claims)
        sessions = [key for key in await self._keys.of(user) if key.role == "session"]
        for oldest in sessions[: 1 - MAX_SESSIONS]:
            with contextlib.suppress(HubError):  # Another sign-in has just done the same.
                await self._keys.revoke(oldest.id, user)
        made = await self._keys.create(user, "dashboard", "session", Limits(), SESSION_HOURS / 24)
        return made[1]

    async def _claims(self, provider: _Provider, started: Json, address: str) -> Mapping[str, Json]:
        client, client_id = provider.client, self._settings.client_id
        if dict(parse_qsl(urlsplit(address).query)).get("iss", provider.name) != provider.name:
            raise AuthError("The answer came from another provider.")
        form = code_flow.exchange_form(started, address)
        answer = await client.post(client.url(client.oauth.token_url), form, client_id)
        token = answer.get("id_token") if isinstance(answer, dict) else None
        claims = await provider.issuer.claims_of(token) if isinstance(token, str) else None
        if claims is None:
            raise AuthError("The provider gave no ID token.", code="invalid_scope")
        if claims.get("nonce") != started["nonce"] or claims.get("azp", client_id) != client_id:
            raise AuthError("The ID token is for another sign-in.")
        wanted = {self._settings.user_claim, *self._settings.allow}
        wanted |= {"email_verified"} if "email" in wanted else set()
        if provider.userinfo_url and not wanted <= claims.keys():  # Some put little in the token.
            bearer = {"Authorization": f"Bearer {answer.get('access_token')}"}
            more = await client.ask("GET", provider.userinfo_url, bearer)
            if isinstance(more, dict) and "sub" in claims and more.get("sub") == claims["sub"]:
                # An address and the word that it is verified must come from one source.
                email = {key: more.get(key) for key in ("email", "email_verified")}
                claims = more | claims | (email if more.get("email") else {})
        if self._settings.user_claim == "email" and not is_verified(claims):
            raise PermissionDenied(
                "The provider does not say that your email address is verified.",
                hint="Verify it there, or ask the server's operator to use another userClaim.",
            )
        return claims

    async def _provider(self) -> _Provider:
        if self._known is None or abs(time.time() - self._known_at) > TIMINGS.refresh:
            self._known = await self._single_flight.join(None, self._discover)
            self._known_at = time.time()
        return self._known

    async def _discover(self) -> _Provider:
        settings = self._settings
        try:
            async with asyncio.timeout(TIMINGS.timeout):
                about = await configuration_of(self._transport, settings.issuer)
        except TimeoutError:
            raise NetworkError(f"{settings.issuer} did not answer in time.") from None
        name = str(about.get("issuer"))
        if name.rstrip("/") != settings.issuer.rstrip("/"):
            raise NetworkError(f"The provider at {settings.issuer} calls itself {name[:200]}.")
        offered = about.get("scopes_supported") or _SCOPES
        methods = about.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
        flow = OAuth(
            authorize_url=_literal(endpoint(about, "authorization_endpoint")),
            token_url=_literal(endpoint(about, "token_endpoint")),
            # A provider may refuse a scope that it does not list.
            scopes=["openid", *(scope for scope in (*_SCOPES, "groups") if scope in offered)],
            authorize_query=lambda given: {"nonce": given["nonce"]},
            basic="client_secret_basic" in methods,
        )
        app = {"clientId": settings.client_id, "clientSecret": settings.client_secret}
        checks = JwtSettings.model_construct(
            issuer=name,
            audience=settings.client_id,
            jwks_url=self._jwks_url or endpoint(about, "jwks_uri"),
            user_claim=settings.user_claim,
        )
        return _Provider(
            Client(Flows(oauth=flow), app, name, partial(wire.exchange, self._transport)),
            Issuer(checks, self._transport),
            name,
            endpoint(about, "userinfo_endpoint") if about.get("userinfo_endpoint") else None,
        )

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        """The code flow's own hints are about connectors."""
        try:
            yield
        except PermissionDenied:
            raise
        except HubError as error:
            if error.code == "access_denied":
                raise
            log.warning("A sign-in by OpenID failed: %s", secrets.redact(error.message))
            check = "its issuer" if isinstance(error, NetworkError) else "its client and claims"
            raise ConfigurationError(
                f"Signing in at {self._settings.issuer} failed. {error.message}",
                hint=f"Try again. If it lasts, ask the server's operator to check {check} in"
                " hub.server.oidc.",
                code=error.code,
            ) from None


def _literal(url: str) -> str:
    """A flow's addresses are templates."""
    return url.replace("{", "{{").replace("}", "}}")
