"""How a connector signs in, and who it then is."""

import re
from base64 import b64encode
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeAlias, TypedDict
from urllib.parse import unquote

from pydantic import AfterValidator

from hub.base import secrets

_TELLING_NAME = re.compile(
    r"(key(?![a-z])|token|secret|passw|passphrase|credential|authorization|cookie|signature"
    r"|(?<![a-z])(pat|pass|auth)(?![a-z]))(?!.*(path|file|dir|url|name|type)$)",
    re.IGNORECASE,
)
_SECRET_PART = re.compile(
    r"://[^/:@\s]*:([^/@\s]+)@"
    r"|(?:bearer |basic |(?:key|token|secret|password)=)([^\s\"&;]+)"
    r"|^(?=.*\d)(?=.*[a-z])([\w+=-]{24,})$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Token:
    """A credential, as `Auth.sign` is given it."""

    value: str = field(repr=False)
    oauth: bool = False
    """Whether it came from an OAuth flow; some services sign those differently."""


def bearer(token: Token) -> Mapping[str, str]:
    """Send a token as `Authorization: Bearer`; the default of `Auth.sign`."""
    return {"Authorization": f"Bearer {token.value}"}


@dataclass(frozen=True)
class Scheme:
    """How one request carries the credential, where that differs from `Auth.sign`."""

    kind: Literal["bearer", "basic", "header", "query", "cookie", "none"]
    """For `basic`, the token is `user:password`, or a key to send as the user."""
    name: str = ""
    """Of the header, the query parameter or the cookie."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Further headers that, like the credential, must reach no other origin."""

    def carry(self, token: str) -> tuple[dict[str, str], dict[str, str]]:
        """The headers and the query parameters for a token, which may be empty."""
        headers, query = dict(self.headers), {}
        match self.kind if token else "none":
            case "bearer":
                headers["Authorization"] = f"Bearer {token}"
            case "basic":
                pair = b64encode((token if ":" in token else f"{token}:").encode()).decode()
                secrets.remember(pair)
                secrets.remember(token.partition(":")[2])
                headers["Authorization"] = f"Basic {pair}"
            case "header":
                headers[self.name] = token
            case "cookie":
                others = f"{headers['Cookie']}; " if "Cookie" in headers else ""
                headers["Cookie"] = f"{others}{self.name}={token}"
            case "query":
                query[self.name] = token
        return headers, query


def conceal(text: str, name: str = "") -> str:
    """Mask from now on whatever in a text looks secret, by its own form or its name. Gives it."""
    if _TELLING_NAME.search(name):
        secrets.remember(text)
    for match in _SECRET_PART.finditer(text):
        for part in filter(None, match.groups()):
            secrets.remember(part)
            secrets.remember(unquote(part))
    return text


def _conceal_each(table: dict[str, str]) -> dict[str, str]:
    return {name: conceal(text, name) for name, text in table.items()}


Confidential: TypeAlias = Annotated[dict[str, str], AfterValidator(_conceal_each)]
"""A setting that holds headers or variables, of which some may be secrets."""


@dataclass(frozen=True, kw_only=True)
class Auth:
    """How a connector's credential is obtained, stored and sent."""

    sign: Callable[[Token], Mapping[str, str]] = bearer
    """The headers that carry a token."""
    field: str = "token"
    """The credential's name in the auth store: `token`, `botToken` or `apiKey`."""
    required: bool = True
    login_setting: str | None = None
    """Where none is `required`: a setting by which an entry says that its service has logins.

    A team server offers such an entry to each user, who must then sign in for themselves.
    """
    token_page: str | None = None
    """Where a person makes a token. With `Connector.api_path`, it may begin with `{site}`."""
    kinds: Mapping[str, str] | None = None
    """Token prefix to kind, such as `{"xoxb-": "bot token"}`."""
    flows: str | None = None
    """`module:name` of the OAuth and app flows that the service offers, imported on first use."""
    prefixes: Mapping[str, str] | None = None
    """For a secret setting that takes only one of the `kinds`, that kind's prefix."""


@dataclass(frozen=True)
class Quota:
    """What is left of a service's rate limit."""

    remaining: int
    limit: int
    resets_at: float
    """Seconds since the epoch."""


class SignedInAs(TypedDict):
    """The names in the last `Identity`. Either is None where the service gives none."""

    account: str | None
    workspace: str | None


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
    checked: bool = True
    """False if the service was not asked, so that the credential is still untried."""
    limited: bool = False
    """The service knows the credential, but refused the check because a scope is missing."""
    anonymous: bool = False
    """The check passed with no credential of any kind, which says nothing of what calls need."""
