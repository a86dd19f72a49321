"""Bearer JWTs, checked against an issuer's published keys."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TypeAlias

import httpx
import jwt

from hub.base.caller import OPERATOR_USER
from hub.base.errors import AuthError, NetworkError
from hub.base.events import log
from hub.base.json import Json
from hub.team.keys import is_name
from hub.team.settings import JwtSettings, safely_fetched
from hub.transport.jwks import KeySet, KeySetTimings, fetch_object

ALGORITHMS = frozenset(
    {"EdDSA", *(f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512))}
)
"""None with a shared secret, for which a public key could be passed off."""
LEEWAY_SECONDS = 30
TIMINGS = KeySetTimings(timeout=5, refresh=300, lifetime=3600, retry=10, retry_without_keys=10)

_Keys: TypeAlias = list[tuple[Json, jwt.PyJWK]]
"""Each key as it was published, and parsed."""


class Issuer:
    """The identity provider whose tokens name the team's users."""

    def __init__(self, settings: JwtSettings, transport: httpx.AsyncBaseTransport) -> None:
        self._settings = settings
        self._transport = transport
        url = settings.jwks_url or self._discover
        self._key_set = KeySet(transport, url, _signing_keys, TIMINGS)

    async def claims_of(self, token: str) -> dict[str, Json] | None:
        """What a token says, once its signature, issuer, audience and times have been checked.

        None for what is no JWT. One that is refused raises an `AuthError` that says why.
        """
        try:
            header = jwt.get_unverified_header(token)
        except jwt.PyJWTError:
            return None
        settings, algorithm = self._settings, str(header.get("alg"))
        if algorithm not in ALGORITHMS:
            raise _refused("it is not signed with a public-key algorithm")
        key = await self._key(header.get("kid"), algorithm)
        try:
            return jwt.decode(
                token,
                key.key,
                [algorithm],
                issuer=[settings.issuer],
                audience=settings.audience,
                leeway=LEEWAY_SECONDS,
                options={"require": ["exp", "iss", "aud"]},
            )
        except (
            jwt.PyJWTError,
            TypeError,
            ValueError,
            OverflowError,
        ) as error:  # Also a key of another kind.
            raise _refused(str(error).rstrip(".")) from None

    def user_in(self, claims: Mapping[str, Json]) -> str:
        """Whom a checked token names."""
        settings = self._settings
        user = claims.get(settings.user_claim)
        if not is_name(user) or user == OPERATOR_USER:
            raise _refused(f"its {settings.user_claim} claim cannot name a user")
        if settings.user_claim == "email" and claims.get("email_verified") in (False, "false"):
            raise _refused("its email address is not verified")
        return str(user)

    async def _key(self, id_: str | None, algorithm: str) -> jwt.PyJWK:
        try:
            await self._key_set.update(lambda keys: _find(keys, id_, algorithm))
        except NetworkError as error:
            log.warning("Cannot fetch the keys of %s: %s", self._settings.issuer, error)
        if (keys := self._key_set.keys) is None:
            raise NetworkError(
                "The keys of the token's issuer cannot be fetched.",
                hint="The server's log says why.",
                retry_after=TIMINGS.retry_without_keys,
            )
        if key := _find(keys, id_, algorithm):
            return key
        raise _refused("the issuer has no such key")

    async def _discover(self) -> str:
        return endpoint(await configuration_of(self._transport, self._settings.issuer), "jwks_uri")


async def configuration_of(transport: httpx.AsyncBaseTransport, issuer: str) -> Mapping[str, Json]:
    """An issuer's OpenID discovery document."""
    return await fetch_object(transport, f"{issuer.rstrip('/')}/.well-known/openid-configuration")


def endpoint(configuration: Mapping[str, Json], key: str) -> str:
    """One of the addresses in that document."""
    try:
        return safely_fetched(str(configuration.get(key)))
    except ValueError as error:
        raise NetworkError(f"The OpenID configuration has no usable {key}: {error}.") from None


def _find(keys: _Keys, id_: str | None, algorithm: str) -> jwt.PyJWK | None:
    fitting = [
        key
        for published, key in keys
        if id_ in (None, key.key_id) and published.get("alg", algorithm) == algorithm
    ]
    return fitting[0] if len(fitting) == 1 else None


def _signing_keys(published: list[Json]) -> _Keys:
    keys = []
    for key in published:
        # A key that is malformed, or of a kind that we do not know, spoils no other.
        with suppress(jwt.PyJWTError, ValueError, LookupError, TypeError, AttributeError):
            if key.get("use", "sig") == "sig":
                keys.append((key, jwt.PyJWK(key)))
    return keys


def _refused(reason: str) -> AuthError:
    return AuthError(f"The token was refused: {reason}.", hint="Get a new one from its issuer.")
