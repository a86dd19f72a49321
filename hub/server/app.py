"""The ASGI application: admits a request, runs its route, and sends what that returns."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from typing import Any

import anyio
from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hub.base.errors import HubError, InvalidInput, NotFound, ToolError
from hub.base.events import log
from hub.calls.result import ToolResult
from hub.server import replies
from hub.server.routing import Area, Route, Visit
from hub.server.site import Site


def application(site: Site, areas: Sequence[Area]) -> Starlette:
    """Run it inside `lifespans`."""
    by_path: defaultdict[str, dict[str, Route]] = defaultdict(dict)
    for route in (route for area in areas for route in area.routes):
        by_path[route.path][route.method] = route
    literal_first = sorted(by_path, key=lambda path: path.count("{"))
    app = Starlette(
        routes=[
            routing.Route(path, _Endpoint(site, by_path[path]), methods=list(by_path[path]))
            for path in literal_first
        ],
        exception_handlers={HTTPException: _no_route},
    )
    app.state.areas = areas
    return app


@contextlib.asynccontextmanager
async def lifespans(site: Site, areas: Sequence[Area]) -> AsyncIterator[None]:
    failure = None
    async with contextlib.AsyncExitStack() as entered:
        try:
            for area in areas:
                if area.lifespan:
                    site.parts[area.name] = await entered.enter_async_context(area.lifespan(site))
        except HubError as error:
            failure = error  # Raised through a task group, it would come out wrapped.
        else:
            yield
    if failure:
        raise failure


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    kind = NotFound if error.status_code == 404 else InvalidInput
    message = f"There is no route {request.method} {request.url.path[:200]}."
    response = replies.of_error(kind(message, hint="See /openapi.json"), error.status_code)
    response.headers.update(error.headers or {})
    return response


class _Endpoint:
    """The routes of one path."""

    def __init__(self, site: Site, routes: dict[str, Route]) -> None:
        self._site = site
        self._routes = routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = self._routes.get(scope["method"]) or self._routes["GET"]  # For HEAD.
        request, begun = Request(scope, receive), time.perf_counter()
        response = await self._respond(route, request)
        self._site.hub.services.events.emit(
            "http:request",
            method=route.method,
            route=route.path,
            status=getattr(response, "status_code", None),
            ms=round((time.perf_counter() - begun) * 1000, 1),
        )
        if route.method == "GET" and not hasattr(response, "body"):
            await _until(self._site.closing, response, scope, receive, send)
        else:
            await response(scope, receive, send)

    async def _respond(self, route: Route, request: Request) -> ASGIApp:
        site = self._site
        try:
            visitor = await site.gate.admit(request, route.access)
            visit = Visit(site.hub.acting_as(**visitor.caller), visitor, request, site)
            return _response(await route.answer(visit), route.status)
        except HubError as error:
            return replies.of_error(error)
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception:
            log.exception("%s %s failed", route.method, route.path)
            return replies.of_error(ToolError("The server failed.", hint="See its log."), 500)


def _response(answer: Any, status: int) -> ASGIApp:
    if isinstance(answer, ToolResult):
        return replies.of_result(answer)
    if isinstance(answer, AsyncIterator):
        return replies.of_events(answer)
    return answer if callable(answer) else replies.of_json(answer, status)


async def _until(
    closing: asyncio.Event, stream: ASGIApp, scope: Scope, receive: Receive, send: Send
) -> None:
    """Run a response that has no end of its own, and end it cleanly at shutdown."""
    is_open = False

    async def tracked(message: Message) -> None:
        nonlocal is_open
        is_open = message.get("more_body", message["type"] == "http.response.start")
        await send(message)

    async with anyio.create_task_group() as tasks:

        async def stop_at_closing() -> None:
            await closing.wait()
            tasks.cancel_scope.cancel()

        tasks.start_soon(stop_at_closing)
        await stream(scope, receive, tracked)
        tasks.cancel_scope.cancel()
    if is_open:
        await send({"type": "http.response.body"})
