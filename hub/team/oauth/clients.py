"""Who may ask for access: clients that register, and clients whose id is a document's address."""

import hmac
import unicodedata
from typing import Self
from urllib.parse import urlsplit

import httpx
from mcp.shared.auth import InvalidRedirectUriError, OAuthClientInformationFull
from pydantic import AnyUrl, ValidationError

from hub.base import json
from hub.base.cache import MIB, MemoryCache
from hub.base.errors import InvalidInput, NetworkError, NotFound
from hub.base.tasks import SingleFlight
from hub.store.database import Database
from hub.store.oauth_clients import OAuthClientStore
from hub.team.keys import hashed
from hub.transport import public

MAX_REDIRECTS = 10
MAX_URL_LENGTH = 500
MAX_NAME_LENGTH = 60
DOCUMENT_SECONDS = 300

_LOOPBACK = ("127.0.0.1", "[::1]", "localhost")
_EDITORS = ("cursor", "vscode", "vscode-insiders", "windsurf", "zed")
"""Their schemes are no reversed domain names, as RFC 8252 would have them."""


class RemoteClient(OAuthClientInformationFull):
    """What the hub keeps of a client. The SDK's handlers call its `validate_` methods."""

    secret_digest: str | None = None

    @classmethod
    def of(cls, info: OAuthClientInformationFull) -> Self:
        """Check what a client says of itself, and keep only what is needed."""
        redirects = info.redirect_uris or []
        if not 0 < len(redirects) <= MAX_REDIRECTS:
            raise InvalidInput(f"A client has 1 to {MAX_REDIRECTS} redirect URIs.")
        for uri in redirects:
            _check_redirect(uri)
        return cls(
            client_id=info.client_id,
            client_name=_plain_name(info.client_name or ""),
            redirect_uris=redirects,
            secret_digest=info.client_secret and hashed(info.client_secret),
        )

    @property
    def publisher(self) -> str | None:
        """The host that serves its document. It is the one thing that a client cannot make up."""
        return httpx.URL(self.client_id).netloc.decode() if _is_address(self.client_id) else None

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def accepts(self, secret: str) -> bool:
        return not self.secret_digest or hmac.compare_digest(self.secret_digest, hashed(secret))

    def validate_scope(self, requested_scope: str | None) -> None:
        """Any scope may be asked for, and none has an effect: the person sets the limits."""

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """A program on the user's machine takes whichever port is free."""
        if redirect_uri and is_loopback(redirect_uri):
            if _but_for_port(redirect_uri) in map(_but_for_port, self.redirect_uris or ()):
                return redirect_uri
            raise InvalidRedirectUriError("The client has not registered this redirect URI.")
        return super().validate_redirect_uri(redirect_uri)


class RemoteClients:
    """Registers clients, and finds them."""

    def __init__(self, database: Database) -> None:
        self._store = OAuthClientStore(database)
        self._documents: MemoryCache[RemoteClient] = MemoryCache(MIB)
        self._fetches = SingleFlight()

    async def register(self, info: OAuthClientInformationFull) -> None:
        await self._store.add(info.client_id, RemoteClient.of(info).to_json())

    async def keep(self, client: RemoteClient) -> None:
        """From now on no flood displaces it, and its tokens need no document to be fetched."""
        await self._store.keep(client.client_id, client.to_json())

    async def stored(self, id_: str) -> RemoteClient | None:
        record = await self._store.get(id_)
        return RemoteClient.model_validate_json(record) if record else None

    async def is_trusted(self, client: RemoteClient) -> bool:
        """Whether a person has allowed it before, with the redirect URIs that it has now."""
        return await self._store.get(client.client_id, only_used=True) == client.to_json()

    async def current(self, id_: str) -> RemoteClient:
        """A client as it has registered, or as its document describes it now."""
        if _is_address(id_):
            cached = self._documents.get(id_)
            return (
                cached.value if cached else await self._fetches.join(id_, lambda: self._read(id_))
            )
        if client := await self.stored(id_):
            return client
        raise NotFound(
            "This client is not registered, or its registration has expired.",
            hint="Remove the hub from the client, and add it again.",
        )

    async def _read(self, address: str) -> RemoteClient:
        try:
            body = await public.fetch(_document_url(address))
            client = _described(address, body)
        except (InvalidInput, NetworkError) as error:
            message = f"The client's metadata document cannot be used. {error.message}"
            raise InvalidInput(message) from None
        self._documents.put(address, client, size=len(body), seconds=DOCUMENT_SECONDS)
        return client


def is_loopback(uri: AnyUrl) -> bool:
    """Whether a redirect leads to a port on the machine of whoever follows it."""
    return uri.scheme == "http" and uri.host in _LOOPBACK


def _is_address(id_: str) -> bool:
    return "://" in id_


def _but_for_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return (
        uri.scheme,
        uri.username,
        uri.password,
        uri.host,
        uri.path or "/",
        uri.query,
        uri.fragment,
    )


def _check_redirect(uri: AnyUrl) -> None:
    is_apps = "." in uri.scheme or uri.scheme in _EDITORS
    if not (uri.scheme == "https" or is_loopback(uri) or is_apps):
        raise InvalidInput(
            "A redirect URI is https, or http on loopback, or has a scheme like com.example.app."
        )
    if uri.username or uri.password or uri.fragment is not None or len(str(uri)) > MAX_URL_LENGTH:
        raise InvalidInput(
            f"A redirect URI has no user and no fragment, and at most {MAX_URL_LENGTH} characters."
        )


def _plain_name(name: str) -> str:
    """One short line, with nothing that hides text or turns it round."""
    visible = "".join(c if c.isprintable() else " " for c in unicodedata.normalize("NFC", name))
    return " ".join(visible.split())[:MAX_NAME_LENGTH].strip() or "Unnamed client"


def _document_url(address: str) -> httpx.URL:
    try:
        url, path = httpx.URL(address), urlsplit(address).path
    except (httpx.InvalidURL, ValueError):
        raise InvalidInput("Its address is malformed.") from None
    is_plain = not (url.userinfo or "#" in address or {".", ".."} & {*path.split("/")})
    is_short = len(address) <= MAX_URL_LENGTH and 0 < (url.port or 443) < 1 << 16
    if not (url.raw_host and path.strip("/") and is_plain and is_short):
        raise InvalidInput(
            f"Its address needs a path, at most {MAX_URL_LENGTH} characters,"
            " and no user, fragment or dot segment."
        )
    return url


def _described(address: str, body: bytes) -> RemoteClient:
    try:
        document = json.loads(body)
        info = OAuthClientInformationFull.model_validate(document)
    except (ValueError, ValidationError):
        raise InvalidInput("It is not JSON that describes a client.") from None
    if info.client_id != address:
        raise InvalidInput("Its client_id is not its own address.")
    # A client may prefer to sign its requests, and list that it can also do without.
    others = document.get("token_endpoint_auth_methods_supported")
    methods = [info.token_endpoint_auth_method or "none", *(others if type(others) is list else ())]
    if info.client_secret or "none" not in methods:
        raise InvalidInput("It must offer the token_endpoint_auth_method none, and hold no secret.")
    return RemoteClient.of(info)
