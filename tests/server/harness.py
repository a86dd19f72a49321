"""A server to test against, and a small service behind it.

    with serving(nikhub, "--read-only") as server:      # `nikhub serve`, as a subprocess
        server.client.get("/tools")                     # with the operator's key
    async with hosted(hub, my_area) as server:          # in this process, on a real socket
        await server.client.get("/tools", headers=AGENT)

A hosted server also knows the keys in `AGENT` (the operator's agent) and `OTHER` (another user).
"""

import asyncio
import subprocess
import threading
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from hub.server import running
from hub.server.access import Role, Visitor
from hub.server.routes import AREAS
from hub.server.site import Site
from hub.testing import Answer
from tests.calls.notes import install

TOKEN = "desk-token-0123456789"
VISITORS = {
    "agent-key": Visitor(Role.AGENT, "agent"),
    "other-key": Visitor(Role.USER, "other", {"user": "other"}),
}
PATIENCE = 60


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


AGENT, OTHER = map(bearer, VISITORS)


@dataclass
class Server:
    url: str
    key: str
    client: httpx.Client | httpx.AsyncClient
    process: subprocess.Popen | None = None
    site: Site | None = None


@contextmanager
def serving(nikhub, *options, before=(), env=None):
    """`before` are options of `nikhub` itself, such as --sandbox."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with nikhub.start(*before, "serve", "--port", 0, *options, env=env, **pipes) as process:
        watchdog = threading.Timer(PATIENCE, process.kill)
        watchdog.start()
        greeting = process.stdout.readline()
        watchdog.cancel()
        assert greeting, process.stderr.read()
        url, _, key = greeting.split()[-1].partition("/#key=")
        url, key = url.rstrip("/"), key or env["NIKHUB_API_KEY"]
        with httpx.Client(base_url=url, headers=bearer(key), timeout=PATIENCE) as client:
            yield Server(url, key, client, process)


@asynccontextmanager
async def hosted(hub, *more_areas, listener=None):
    async def verify(token):
        return VISITORS.get(token)

    stopping, areas = asyncio.Event(), (*AREAS, *more_areas)
    with listener or running.listening("127.0.0.1", 0) as listener:
        site = Site(hub, listener.getsockname())
        site.gate.verifiers.append(verify)
        key = site.gate.made_key or hub._services.environ["NIKHUB_API_KEY"]
        task = asyncio.create_task(
            running.serve(site, listener, stopping, ready=lambda: None, areas=areas)
        )
        options = {"headers": bearer(key), "timeout": PATIENCE, "verify": False}  # Quick to make.
        try:
            async with httpx.AsyncClient(base_url=site.url, **options) as client:
                yield Server(site.url, key, client, site=site)
        finally:
            stopping.set()
            await task


class Desk:
    """The service behind the `desk` plugin, as the connector `d`."""

    def __init__(self, upstream):
        self.upstream = upstream
        self.cards = {id_: {"id": id_, "title": f"card {id_}"} for id_ in (1, 2)}
        upstream.get("/cards/{id}").handles(lambda r: self.cards.get(_id(r), Answer({}, 404)))
        upstream.patch("/cards/{id}").handles(self._update)
        upstream.delete("/cards/{id}").handles(lambda r: self.cards.pop(_id(r)))

    def _update(self, request):
        self.cards[_id(request)] |= request.json
        return self.cards[_id(request)]

    @property
    def writes(self):
        return [request for request in self.upstream.requests if request.method != "GET"]

    def connectors(self, **fields):
        entry = {"type": "desk", "baseUrl": self.upstream.url, "token": TOKEN} | fields
        return {"d": {key: value for key, value in entry.items() if value is not None}}

    def set_up(self, nikhub):
        """Install the plugin for the `nikhub` command, and configure it."""
        source = Path(__file__).with_name("hub_desk.py").read_text()
        site = install(nikhub.home / "site", "nikhub-desk", {"desk": "hub_desk"}, source)
        nikhub.environ["PYTHONPATH"] = str(site)
        nikhub.configure(self.connectors())


def _id(request):
    return int(request.path.rpartition("/")[2])
