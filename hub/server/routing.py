"""Routes as data. A handler's signature is its request, and its docstring its description.

    area = Area("notes")

    @area.post("/notes/{name}", Access.CALLER)
    async def add_note(visit: Visit, name: str, body: Note, dry_run: bool = False) -> Json:
        \"\"\"Add a note.\"\"\"

After the visit, a parameter is a part of the path if the path names it, the JSON body if it is
called `body`, a header if it is annotated with `Header`, and else a query parameter, in camelCase.
A handler returns JSON, a `ToolResult`, an iterator of `StreamEvent`s or any ASGI response.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel
from starlette.requests import ClientDisconnect, Request

from hub.base import validation
from hub.base.errors import InvalidInput, did_you_mean
from hub.base.json import Json
from hub.base.readers import Addressee
from hub.base.tasks import abandon
from hub.calls import arguments
from hub.core import Hub
from hub.server.access import Access, Visitor
from hub.server.replies import TooLarge
from hub.server.site import Site

Handler: TypeAlias = Callable[..., Awaitable[Any]]
Lifespan: TypeAlias = Callable[[Site], AbstractAsyncContextManager[object]]
H = TypeVar("H", bound=Handler)
T = TypeVar("T")

MAX_BODY_BYTES = arguments.MAX_BYTES
REQUIRED = inspect.Parameter.empty
_NIKCLI_QUERY = "directory"
"""nikcli's clients add it to every request. This server has one project."""


class Body(BaseModel):
    """The base of a request's body: camelCase or snake_case keys, and no others."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, extra="forbid")


@dataclass(frozen=True)
class Header:
    """In `Annotated`, marks a parameter as this header's value."""

    name: str


@dataclass(frozen=True)
class Visit:
    """One admitted request."""

    hub: Hub
    """As this visitor sees it."""
    visitor: Visitor
    request: Request
    site: Site
    reader: Addressee
    """Errors, hints and notes in what a handler returns are reworded for them."""

    @property
    def agent_hub(self) -> Hub:
        """The hub inside an agent's session, which the guard follows. By default a key has one."""
        return self.hub.acting_as(session=self.hub.caller.session or f"http:{self.visitor.name}")

    async def while_connected(self, work: Coroutine[Any, Any, T]) -> T:
        """Await work, and cancel it if the client hangs up. The body must have been read."""
        task, hang_up = asyncio.create_task(work), asyncio.ensure_future(self.request.receive())
        try:
            await asyncio.wait([task, hang_up], return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise ClientDisconnect
            return task.result()
        finally:
            abandon(task)
            abandon(hang_up)

    async def read(self, most: int = MAX_BODY_BYTES) -> bytes:
        """The body as it was sent."""
        declared = int(self.request.headers.get("content-length", 0))
        body = bytearray()
        if declared <= most:
            async for chunk in self.request.stream():
                body += chunk
                if len(body) > most:
                    break
        if max(declared, len(body)) > most:
            raise TooLarge(f"The body exceeds {most:,} bytes.", hint="Send less.")
        return bytes(body)


@dataclass(frozen=True)
class Parameter:
    """One of a handler's parameters, and where in the request its value is."""

    name: str
    place: Literal["path", "query", "header", "body"]
    spelling: str
    type: TypeAdapter[Any]
    default: Any

    def checked(self, given: Json) -> Any:
        try:
            return self.type.validate_python(given)
        except ValidationError as error:
            first = validation.first_fault(error)
            where = ".".join(map(str, (self.spelling, *first["loc"])))
            raise InvalidInput(f"{where[:200]}: {validation.reason(first)}") from None


@dataclass(frozen=True)
class RouteSpec:
    """A method and a path, who may use them, and their handler."""

    method: str
    path: str
    access: Access
    handler: Handler
    status: int = 200
    documented: bool = True
    remote: bool = False
    """Whether remote MCP clients use it. With a public address, other sites' pages may too."""

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.handler, eval_str=True)

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [self._parameter(each) for each in list(self.signature.parameters.values())[1:]]

    def _parameter(self, given: inspect.Parameter) -> Parameter:
        name, rest = given.name, (TypeAdapter(given.annotation), given.default)
        if f"{{{name}}}" in self.path or f"{{{name}:" in self.path:
            return Parameter(name, "path", name, *rest)
        if name == "body":
            return Parameter(name, "body", name, *rest)
        for note in get_args(given.annotation):
            if isinstance(note, Header):
                return Parameter(name, "header", note.name, *rest)
        return Parameter(name, "query", to_camel(name), *rest)

    async def answer(self, visit: Visit) -> Any:
        """Check the request against the handler's signature, and run the handler."""
        request, values = visit.request, {}
        query = self._query(request)
        places = {"path": request.path_params, "query": query, "header": request.headers}
        for parameter in self.parameters:
            if parameter.place == "body":
                given: Json = await _json_body(visit)
            else:
                given = places[parameter.place].get(parameter.spelling)
            if given is not None:
                values[parameter.name] = parameter.checked(given)
            elif parameter.default is REQUIRED:
                raise InvalidInput(f"The {parameter.place} lacks {parameter.spelling}.")
        return await self.handler(visit, **values)

    def _query(self, request: Request) -> dict[str, Json]:
        """A mistyped `dryRun` must not run the write, so unknown names are refused.

        Open routes are called by other people's programs, which may add what they like.
        """
        declared = {p.spelling: p for p in self.parameters if p.place == "query"}
        query: dict[str, Json] = {}
        for key, text in request.query_params.multi_items():
            if parameter := declared.get(key) or declared.get(to_camel(key)):
                value = True if not text and parameter.default is False else text
                if query.setdefault(parameter.spelling, value) != value:
                    raise InvalidInput(f"{key} is given twice, with different values.")
            elif key != _NIKCLI_QUERY and self.access is not Access.OPEN:
                hint = (
                    did_you_mean(key[:200], declared)
                    or f"It takes: {', '.join(declared) or 'none'}."
                )
                raise InvalidInput(f"This route has no query parameter {key[:200]!r}.", hint=hint)
        return query


async def _json_body(visit: Visit) -> dict[str, Json]:
    """A JSON object, within the limits on a call's arguments. No body is an empty one."""
    try:
        return arguments.read((await visit.read()).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InvalidInput("The body is not UTF-8.", hint="Send JSON in UTF-8.") from None


@dataclass
class Area:
    """The routes of one subject."""

    name: str
    lifespan: Lifespan | None = None
    """Entered before the first request, and left after the last."""
    routes: list[RouteSpec] = field(default_factory=list)

    def route(self, method: str, path: str, access: Access, **options: Any) -> Callable[[H], H]:
        """`options` are further fields of `RouteSpec`."""

        def add(handler: H) -> H:
            self.routes.append(RouteSpec(method, path, access, handler, **options))
            return handler

        return add

    def get(self, path: str, access: Access, **options: Any) -> Callable[[H], H]:
        return self.route("GET", path, access, **options)

    def post(self, path: str, access: Access, **options: Any) -> Callable[[H], H]:
        return self.route("POST", path, access, **options)

    def put(self, path: str, access: Access, **options: Any) -> Callable[[H], H]:
        return self.route("PUT", path, access, **options)

    def delete(self, path: str, access: Access, **options: Any) -> Callable[[H], H]:
        return self.route("DELETE", path, access, **options)
