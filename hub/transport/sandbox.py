"""Serves the plugins' sandboxes in place of the network."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import parse_qsl

import httpx
from filelock import FileLock

from hub.base import json
from hub.base.folders import write_atomically
from hub.base.json import Json
from hub.sdk import Reply, Sandbox, Visit, answer


class SandboxTransport(httpx.AsyncBaseTransport):
    def __init__(self, sandboxes: Mapping[str, Sandbox], folder: Path | None) -> None:
        """`sandboxes` is by type. With a folder, their state lasts between runs."""
        self._sandboxes = sandboxes
        self._folder = folder
        self._states: dict[str, dict[str, Json]] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        reply = self._serve(request)
        return httpx.Response(reply.status, headers=dict(reply.headers), content=reply.content)

    def _serve(self, request: httpx.Request) -> Reply:
        path = request.url.raw_path.decode().partition("?")[0]
        for type_, sandbox in self._sandboxes.items():
            if found := sandbox.find(request.method, path):
                handler, values = found
                query, headers = dict(request.url.params), dict(request.headers)
                with self._state(type_) as state:
                    result = handler(Visit(state, values, query, _body(request), headers))
                return result if isinstance(result, Reply) else answer(200, result)
        return answer(404, {"message": "The sandbox does not have this."})

    @contextlib.contextmanager
    def _state(self, type_: str) -> Iterator[dict[str, Json]]:
        seed = self._sandboxes[type_].seed
        if self._folder is None:
            yield self._states.get(type_) or self._states.setdefault(type_, seed())
            return
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        file = self._folder / f"{type_}.json"
        with FileLock(file.with_suffix(".lock")):
            before = file.read_bytes() if file.exists() else b""
            state = json.loads(before) if before else seed()
            yield state
            if (after := json.encode(state)) != before:
                write_atomically(file, after)


def _body(request: httpx.Request) -> Json:
    kind = request.headers.get("content-type", "")
    if "json" in kind:
        return json.loads(request.content)
    if "urlencoded" in kind:
        return dict(parse_qsl(request.content.decode(), keep_blank_values=True))
    return None
