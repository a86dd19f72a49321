"""One exchange on the wire, and what its failures mean."""

import asyncio
import re
from pathlib import Path

import httpx

from hub.base.cache import MIB
from hub.base.errors import HubError, InvalidInput, NetworkError, ToolError, Unavailable
from hub.base.proxies import proxy_error
from hub.sdk import Reply

MAX_IN_MEMORY = 32 * MIB
MAX_ON_DISK = 512 * MIB
PROXY_WANTS_PASSWORD = 407

_UNSENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)

_CAUSES = [
    # What the TLS libraries and the resolvers say; the code; the fix. The first match wins.
    (
        "certificate.*(expired|not valid yet|not yet valid)",
        "certificate",
        "Check this machine's clock. If it is right, the service must renew its certificate.",
    ),
    (
        "certificate.*(not valid for|notvalidforname|mismatch)",
        "certificate",
        "The certificate is for another host. Put that host's name in baseUrl.",
    ),
    (
        "certificate",
        "certificate",
        "If a proxy inspects TLS, or your company signs its own certificates, add that root to"
        " the system's, or set SSL_CERT_FILE.",
    ),
    (
        "corrupt message|wrong.version.number",
        "certificate",
        "That port does not speak TLS. Check the scheme and port of baseUrl.",
    ),
    (
        "dns error|name or service|name resolution|nodename|getaddrinfo|no address",
        "dns",
        "Check the spelling of baseUrl, your network and your VPN.",
    ),
    ("timed? ?out", "timeout", "Check your network and firewall, and whether it needs a proxy."),
    ("", "unreachable", "Check baseUrl, and that the service is running."),
]


async def exchange(
    transport: httpx.AsyncBaseTransport, request: httpx.Request, into: Path | None = None
) -> Reply:
    """Send a request once. `NetworkError` proper means that it never left."""
    task = asyncio.current_task()
    cancels = task.cancelling() if task else 0
    try:
        response = await transport.handle_async_request(request)
        try:
            if into and response.is_success:
                content = await _save(response, into)
            else:
                content = await _read(response)
        finally:
            await response.aclose()
    except HubError:
        raise
    except Exception as error:
        from hub.transport.native import as_httpx_error

        if task and task.cancelling() > cancels:  # The native client can lose a cancellation.
            raise asyncio.CancelledError from None
        if isinstance(failure := as_httpx_error(error), httpx.RequestError):
            raise _failure(failure, request.url) from None
        raise
    if response.status_code == PROXY_WANTS_PASSWORD:
        raise not_connected("proxy authentication required", "", request.url)
    address, _, query = str(request.url).partition("?")  # A signed query is a secret.
    return Reply(response.status_code, dict(response.headers.items()), content, address, query)


async def _read(response: httpx.Response) -> bytes:
    chunks, size = [], 0
    async for chunk in response.aiter_bytes():
        chunks.append(chunk)
        _check_size(size := size + len(chunk), MAX_IN_MEMORY)
    return b"".join(chunks)


async def _save(response: httpx.Response, path: Path) -> bytes:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            async for chunk in response.aiter_bytes():
                _check_size(file.tell() + len(chunk), MAX_ON_DISK)
                file.write(chunk)
                await asyncio.sleep(0)
    except BaseException as error:
        if path.is_file():
            path.unlink()
        if isinstance(error, OSError) and error.errno:
            hint = "Free some space, or check the folder's permissions."
            message = f"Cannot write {path}: {error.strerror}."
            raise ToolError(message, hint=hint, code="disk") from None
        raise
    return b""


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        message = f"The answer is larger than the limit of {limit // MIB} MiB."
        raise ToolError(message, hint="Ask for less in each call.", code="too_large")


def _failure(error: httpx.RequestError, url: httpx.URL) -> HubError:
    if isinstance(error, httpx.LocalProtocolError):
        return InvalidInput("The request holds a character that HTTP cannot carry.")
    reason = str(error) or type(error).__name__
    if not isinstance(error, _UNSENT):
        message = f"The connection to {url.netloc.decode()} broke: {reason}."
        return Unavailable(message, hint="Try again shortly.", code="outage")
    causes = " ".join([*getattr(error, "__notes__", ()), type(error).__name__])
    return not_connected(reason, causes, url)


def not_connected(reason: str, said: str, url: httpx.URL) -> NetworkError:
    """The error for a connection that was never made. `said` is all that the library told."""
    host, said = url.netloc.decode(), f"{said} {reason}".lower()
    code, hint = next((code, hint) for words, code, hint in _CAUSES if re.search(words, said))
    if "proxy auth" in said:
        code, host = "proxy", f"{host} through the proxy"
        hint = (
            f"Check the user and password in {url.scheme.upper()}_PROXY, and percent-encode them."
        )
    elif code != "certificate" and (error := proxy_error(str(url), reason)):
        return error  # Only the proxy's own name and port were tried.
    return NetworkError(f"Cannot connect to {host}: {reason}.", hint=hint, code=code)
