"""One exchange on the wire, and what its failures mean."""

import asyncio
from pathlib import Path
from urllib.request import getproxies, proxy_bypass

import httpx
from pyreqwest.exceptions import BuilderError, PyreqwestError

from hub.base.errors import HubError, InvalidInput, NetworkError, ToolError, Unavailable
from hub.base.memory import MIB
from hub.sdk import Reply

MOST_IN_MEMORY = 32 * MIB
MOST_ON_DISK = 512 * MIB

_UNSENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


async def exchange(
    transport: httpx.AsyncBaseTransport, request: httpx.Request, into: Path | None = None
) -> Reply:
    """Send a request once. `NetworkError` proper means that it never left."""
    try:
        response = await transport.handle_async_request(request)
        try:
            if into and response.is_success:
                content = await _save(response, into)
            else:
                content = await _read(response)
        finally:
            await response.aclose()
    except (httpx.LocalProtocolError, BuilderError):
        raise InvalidInput("The request holds a character that HTTP cannot carry.") from None
    except (httpx.RequestError, PyreqwestError) as error:
        raise _failure(error, request.url) from None
    address = str(request.url).partition("?")[0]  # A signed query is a secret.
    return Reply(response.status_code, dict(response.headers.items()), content, address)


async def _read(response: httpx.Response) -> bytes:
    chunks, size = [], 0
    async for chunk in response.aiter_bytes():
        chunks.append(chunk)
        _check_size(size := size + len(chunk), MOST_IN_MEMORY)
    return b"".join(chunks)


async def _save(response: httpx.Response, path: Path) -> bytes:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            async for chunk in response.aiter_bytes():
                _check_size(file.tell() + len(chunk), MOST_ON_DISK)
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
        raise ToolError(message, hint="Ask for less at a time.", code="too_large")


def _failure(error: Exception, url: httpx.URL) -> HubError:
    host = url.netloc.decode()
    details = getattr(error.__cause__ or error, "details", None) or {}
    causes = [cause["message"] for cause in details.get("causes") or ()] or [str(error)]
    reason, said = causes[-1] or type(error).__name__, " ".join(causes[1:] or causes).lower()
    # pyreqwest also reports a hang-up after sending as a ConnectError; only its causes tell.
    unsent = "client error (connect)" in said if details else isinstance(error, _UNSENT)
    if not unsent:
        message = f"The connection to {host} broke: {reason}."
        return Unavailable(message, hint="Try again shortly.", code="outage")
    proxies = getproxies()
    proxied = (url.scheme in proxies or "all" in proxies) and not proxy_bypass(url.host)
    if "certificate" in said or "tls" in said or "ssl" in said:
        code = "certificate"
        hint = "If a proxy inspects TLS, add its root to the system's, or set SSL_CERT_FILE."
    elif proxied:
        code, host = "proxy", f"{host} through the proxy"
        hint = f"Check {url.scheme.upper()}_PROXY, or add the host to NO_PROXY."
    elif "dns" in said or "name or service" in said or "getaddrinfo" in said:
        code, hint = "dns", "Check the spelling of baseUrl, your network and your VPN."
    elif isinstance(error, httpx.TimeoutException):
        code, hint = "timeout", "Check your network and firewall, and whether it needs a proxy."
    else:
        code, hint = "unreachable", "Check baseUrl, and that the service is running."
    return NetworkError(f"Cannot connect to {host}: {reason}.", hint=hint, code=code)
