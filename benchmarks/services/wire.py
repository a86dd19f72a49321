"""Just enough HTTP/1.1, so that the upstream takes little of the CPU that the servers share."""

import asyncio
import re
import time
import zlib
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from urllib.parse import parse_qsl

from hub.base import json


@dataclass
class Asked:
    method: str
    target: str
    headers: dict
    body: bytes

    @cached_property
    def path(self):
        return self.target.partition("?")[0]

    @cached_property
    def args(self):
        """The query and the body together."""
        is_json = self.body.startswith(b"{")
        sent = json.loads(self.body) if is_json else dict(parse_qsl(self.body.decode()))
        return dict(parse_qsl(self.target.partition("?")[2])) | sent

    @property
    def origin(self):
        return f"http://{self.headers['host']}"


class Answer:
    """Encoded once, however often it is sent."""

    def __init__(self, value, status=200, *, tagged=False, **headers):
        body = value if isinstance(value, bytes) else json.encode(value)
        self.etag = f'W/"{zlib.crc32(body):x}"' if tagged else None
        headers = {"content_type": "application/json", "etag": self.etag} | headers
        lines = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}", f"content-length: {len(body)}"]
        lines += [f"{name.replace('_', '-')}: {text}" for name, text in headers.items() if text]
        self.encoded = "\r\n".join([*lines, "", ""]).encode() + body


class Router:
    """Routes are `"METHOD regex": answer`, or a function of the request and the regex's groups."""

    def __init__(self, routes):
        self._routes = [(re.compile(pattern), answer) for pattern, answer in routes.items()]
        self._latency, self._count, self._trace = 0.0, 0, []

    def respond(self, asked):
        """The bytes to send, and the seconds after the request's arrival at which to send them."""
        if asked.path == "/bench":
            return self._reset(**asked.args).encoded, 0
        self._count += 1
        if self._latency:
            self._trace.append([time.time(), asked.method, asked.path, asked.args])
        answer = self._answer(asked)
        if answer.etag and answer.etag == asked.headers.get("if-none-match"):
            answer = Answer(b"", 304, etag=answer.etag)
        return answer.encoded, self._latency

    def _reset(self, latency):
        seen = Answer({"count": self._count, "trace": self._trace})
        self._latency, self._count, self._trace = latency, 0, []
        return seen

    def _answer(self, asked):
        line = f"{asked.method} {asked.path}"
        for pattern, answer in self._routes:
            if found := pattern.fullmatch(line):
                answer = answer(asked, *found.groups()) if callable(answer) else answer
                return answer if isinstance(answer, Answer) else Answer(answer)
        raise LookupError(f"The benchmark's upstream has no route for {line}.")


class Connection(asyncio.Protocol):
    def __init__(self, router):
        self._router, self._unread = router, b""

    def connection_made(self, transport):
        self._transport = transport

    def data_received(self, data):
        self._unread += data
        head, complete, rest = self._unread.partition(b"\r\n\r\n")
        if not complete:
            return
        first, *lines = head.decode().split("\r\n")
        headers = {name.lower(): text for name, _, text in (x.partition(": ") for x in lines)}
        size = int(headers.get("content-length", 0))
        if len(rest) < size:
            return
        self._unread, loop = rest[size:], asyncio.get_running_loop()
        arrived = loop.time()
        reply, delay = self._router.respond(Asked(*first.split()[:2], headers, rest[:size]))
        if delay:
            loop.call_at(arrived + delay, self._transport.write, reply)
        else:
            self._transport.write(reply)
