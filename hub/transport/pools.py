"""One pool of connections for each connector, opened on first use."""

import asyncio
import sys
from collections.abc import Callable
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS = 10
IDLE_SECONDS = 30
"""Below the services' own idle limits: a write on a dying connection has an unknown outcome."""


class Pools:
    def __init__(self, given: Callable[[str], "httpx.AsyncBaseTransport | None"]) -> None:
        """`given` may supply a connector's transport in place of the network."""
        self._given = given
        self._open: dict[tuple[str, bool], httpx.AsyncBaseTransport] = {}

    def of(self, connector: str) -> "httpx.AsyncBaseTransport":
        if given := self._given(connector):
            return given
        import httpx

        # Recorders such as vcrpy wrap httpx's own transport, and would not see past a faster one.
        recorded = hasattr(httpx.AsyncHTTPTransport.handle_async_request, "__wrapped__")
        key = connector, recorded
        if key not in self._open:
            self._open[key] = httpx.AsyncHTTPTransport() if recorded else _fast_transport()
        return self._open[key]

    async def close(self) -> None:
        while self._open:
            await self._open.popitem()[1].aclose()
        while _native_thread_is_in_python():
            await asyncio.sleep(0.001)


def _native_thread_is_in_python() -> bool:
    """reqwest's thread wakes the loop from within Python, and aborts the process if that ends."""
    for frame in sys._current_frames().values():
        while frame.f_back:
            frame = frame.f_back
        if frame.f_code.co_name == "call_soon_threadsafe":
            return True
    return False


def _fast_transport() -> "httpx.AsyncBaseTransport":
    """reqwest beneath httpx. It reads the proxy variables and the system's certificates."""
    from pyreqwest.client import ClientBuilder
    from pyreqwest.compatibility.httpx import HttpxTransport

    return HttpxTransport(
        ClientBuilder()
        .follow_redirects(False)
        .connect_timeout(timedelta(seconds=CONNECT_SECONDS))
        .pool_idle_timeout(timedelta(seconds=IDLE_SECONDS))
        .build()
    )
