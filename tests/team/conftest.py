import warnings
from contextlib import AsyncExitStack

import pytest

from hub import Hub
from hub.team.encryption import VARIABLE, new_key
from tests.server.harness import bearer, hosted
from tests.team import hub_lockers
from tests.team.issuer import Issuer
from tests.team.lockers import Lockers, token_of
from tests.team.postgres import CannotStart, Postgres


@pytest.fixture(scope="session")
def _cluster():
    try:
        with Postgres.running() as server:
            yield server
    except CannotStart as reason:
        warnings.warn(str(reason), stacklevel=1)
        pytest.skip(str(reason))


@pytest.fixture
def postgres(_cluster):
    _cluster.start()
    return _cluster


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """The value of hub.server.database, for a test that runs on both."""
    return request.getfixturevalue("postgres").new_database() if request.param != "sqlite" else None


@pytest.fixture
def lockers(upstream):
    return Lockers(upstream)


@pytest.fixture
def issuer(upstream):
    return Issuer(upstream)


class Team:
    """Servers in this process, on the config and the folders of the `nikhub` fixture."""

    def __init__(self, nikhub, lockers, issuer, started):
        self.nikhub, self._lockers, self._issuer, self._started = nikhub, lockers, issuer, started

    def configure(self, connectors=None, *, hub=None, **server):
        if server.get("database"):
            self.nikhub.environ.setdefault(VARIABLE, new_key())
        server = {key: v for key, v in ({"jwt": self._issuer.settings} | server).items() if v}
        connectors = connectors or {"l": self._lockers.entry()}
        self.nikhub.configure(connectors, server=server, **hub or {})

    async def open(self, environ=None, **options):
        opening = Hub.open(
            environ=self.nikhub.environ | (environ or {}),
            cwd=self.nikhub.cwd,
            plugins=hub_lockers.hub_connectors(),
            **options,
        )
        return await self._started.enter_async_context(opening)

    async def serve(self, environ=None, **options):
        server = await self._started.enter_async_context(
            hosted(await self.open(environ, **options))
        )
        await server.client.get("/healthz")
        return server

    async def start(self, connectors=None, *, environ=None, **settings):
        self.configure(connectors, **settings)
        return await self.serve(environ)

    def user(self, name):
        return bearer(self._issuer.token(name))

    async def sign_in(self, server, name, account=None, headers=None):
        """Save a credential of `l` for a user, and give their headers."""
        headers = self.user(name) | (headers or {})
        body = {"secret": token_of(account or name)}
        saved = await server.client.put("/connectors/l/auth", json=body, headers=headers)
        assert saved.status_code == 200, saved.text
        return headers


@pytest.fixture
async def team(nikhub, lockers, issuer):
    async with AsyncExitStack() as started:
        yield Team(nikhub, lockers, issuer, started)


async def call(server, tool, headers=None, query="", /, **args):
    return (await server.client.post(f"/tools/{tool}{query}", json=args, headers=headers)).json()


async def new_key_of(server, headers=None, **fields):
    """A new API key's id, and its headers."""
    made = await server.client.post("/keys", json={"name": "bot"} | fields, headers=headers)
    assert made.status_code == 201, made.text
    return made.json()["id"], bearer(made.json()["token"])
