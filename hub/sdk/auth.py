"""How a connector signs in, and who it then is."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Token:
    value: str = field(repr=False)
    oauth: bool = False
    """Whether it came from an OAuth flow; some services sign those differently."""


def bearer(token: Token) -> Mapping[str, str]:
    return {"Authorization": f"Bearer {token.value}"}


@dataclass(frozen=True, kw_only=True)
class Auth:
    sign: Callable[[Token], Mapping[str, str]] = bearer
    """The headers that carry a token."""
    field: str = "token"
    """The credential's name in the auth store: `token`, `botToken` or `apiKey`."""
    required: bool = True
    token_page: str | None = None
    """Where a person makes a token."""
    kinds: Mapping[str, str] | None = None
    """Token prefix to kind, such as `{"xoxb-": "bot token"}`."""
    flows: str | None = None
    """`module:name` of the OAuth and app flows that the service offers, imported on first use."""


@dataclass(frozen=True)
class Quota:
    remaining: int
    limit: int
    resets_at: float
    """Seconds since the epoch."""


@dataclass(frozen=True, kw_only=True)
class Identity:
    """What a health check learns."""

    account: str | None = None
    workspace: str | None = None
    scopes: Collection[str] | None = None
    """Granted scopes, with those that they imply. None where the service does not reveal them."""
    secret_scopes: Mapping[str, Collection[str]] | None = None
    """The same for each secret setting that operations name in `needs`."""
    expires_at: float | None = None
    quota: Quota | None = None
