"""The team's part of `hub.server`."""

import ipaddress
from collections.abc import Mapping
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from hub.base import validation
from hub.base.errors import ConfigurationError, did_you_mean
from hub.base.json import Json
from hub.config import HubSettings
from hub.team.openid_settings import OidcSettings
from hub.team.public_url import PublicUrl

_OF_ONE_USER = {"issuer": "issuer", "userClaim": "user_claim"}
"""The keys that `jwt` and `oidc` share, and their fields."""


def safely_fetched(url: str) -> str:
    """Whoever can alter the issuer's keys on their way can be any user."""
    parts = urlsplit(url)
    if parts.hostname and (parts.scheme == "https" or (parts.scheme == "http" and _is_here(url))):
        return url
    raise ValueError("it must be an https address")


def _is_here(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _tidy_public_url(text: str) -> str:
    return safely_fetched(PublicUrl.parse(text).base)


def _listed(given: object) -> object:
    return given.replace(",", " ").split() if isinstance(given, str) else given


_Words = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, str_strip_whitespace=True)


class McpClientSettings(_Part, extra="forbid"):
    """`hub.server.jwt.mcpClient`: the provider's application that remote MCP clients sign in by."""

    client_id: str = Field(min_length=1)
    client_secret: str = Field(min_length=1, repr=False)


class JwtSettings(_Part, extra="forbid"):
    """`hub.server.jwt`."""

    issuer: str = Field(min_length=1)
    audience: str = Field(min_length=1)
    jwks_url: Annotated[str, AfterValidator(safely_fetched)] | None = None
    user_claim: str = Field("sub", min_length=1)
    person_clients: _Words = ()
    """With `publicUrl`, the applications whose tokens act as the person, and so can approve."""
    mcp_scopes: _Words = ()
    """What remote MCP clients are told to ask the provider for."""
    mcp_client: McpClientSettings | None = None
    """With it, the provider is asked about access tokens that name no issuer."""


class TeamSettings(_Part):
    """The keys of `hub.server` that a team server adds."""

    database: str | None = Field(None, repr=False)
    jwt: JwtSettings | None = None
    oidc: OidcSettings | None = None
    former_issuer: str | None = None
    """The address that the provider had before, so that its people stay the same users."""
    public_url: Annotated[str, AfterValidator(_tidy_public_url)] | None = None
    """The address that remote clients and browsers use."""
    rate_limit: int = Field(600, ge=1)
    """Requests a minute, of each user on each replica."""
    logs: Literal["text", "json"] = "text"

    @property
    def public(self) -> PublicUrl | None:
        return PublicUrl.parse(self.public_url) if self.public_url else None

    @classmethod
    def of(cls, hub: HubSettings) -> "TeamSettings":
        """Other features have keys here too, so only near misses of ours are refused."""
        ours = [to_camel(name) for name in cls.model_fields]
        for key in hub.server.keys() - ours:
            if hint := did_you_mean(key, ours):
                raise _wrong(hub, key, "Unknown key", hint)
        try:
            settings = cls.model_validate(_with_jwt_defaults(hub.server))
        except ValidationError as error:
            fault = validation.first_fault(error)
            reason = validation.reason(fault).removesuffix(".")
            raise _wrong(hub, ".".join(map(str, fault["loc"])), reason) from None
        if (jwt := settings.jwt) and jwt.mcp_client:
            if not settings.public_url:
                raise _wrong(hub, "jwt.mcpClient", "It needs hub.server.publicUrl")
            if jwt.mcp_client.client_id in jwt.person_clients:
                reason = "It is also in personClients, so a client could approve its own writes"
                raise _wrong(hub, "jwt.mcpClient", reason, "Give remote clients their own app.")
        if (jwt := settings.jwt) and (settings.public_url or not jwt.jwks_url):
            try:
                safely_fetched(jwt.issuer)
            except ValueError:
                reason = "It must be an https address, unless there is a jwksUrl and no publicUrl"
                raise _wrong(hub, "jwt.issuer", reason) from None
        if settings.oidc:
            _check_oidc(hub, settings, settings.oidc)
        return settings


def _with_jwt_defaults(server: Mapping[str, Json]) -> Mapping[str, Json]:
    jwt, oidc = server.get("jwt"), server.get("oidc")
    if not (isinstance(jwt, Mapping) and isinstance(oidc, Mapping)):
        return server
    return {**server, "oidc": {key: jwt[key] for key in _OF_ONE_USER if key in jwt} | dict(oidc)}


def _check_oidc(hub: HubSettings, settings: TeamSettings, oidc: OidcSettings) -> None:
    try:
        safely_fetched(oidc.issuer)
    except ValueError:
        raise _wrong(hub, "oidc.issuer", "It must be an https address") from None
    if not settings.public_url:
        hint = "Set it to the address at which browsers reach this server."
        raise _wrong(hub, "oidc", "It needs hub.server.publicUrl", hint)
    for key, name in _OF_ONE_USER.items() if settings.jwt else ():
        if getattr(oidc, name).rstrip("/") != getattr(settings.jwt, name).rstrip("/"):
            reason = f"It differs from jwt.{key}, so one name could stand for two people"
            raise _wrong(hub, f"oidc.{key}", reason, "Leave it out: that one serves for both.")


def _wrong(hub: HubSettings, key: str, reason: str, hint: str | None = None) -> ConfigurationError:
    place = hub.where(f"server.{key}")
    return ConfigurationError(f"{place}: hub.server.{key}: {reason}.", hint=hint)
