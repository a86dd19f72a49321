import pytest

from hub_github import github
from hub_github.sandbox import sandbox
from tests.support import graphql, openapi

SITE = {"owner": "acme", "repo": "site"}


class Caller:
    """Calls operations by their short names, in acme/site wherever they need a repository."""

    def __init__(self, hub):
        self.hub = hub

    async def __call__(self, name, /, *, how=None, **args):
        code = github.operations[f"github_{name}"].function
        required = code.__code__.co_varnames[
            : code.__code__.co_argcount - len(code.__defaults__ or ())
        ]
        place = {} if "repo" in args else {k: v for k, v in SITE.items() if k in required}
        return await self.hub.call(f"github_github_{name}", place | args, **how or {})

    async def data(self, name, /, **args):
        result = await self(name, **args)
        assert result.success, result.error
        return result.data

    async def error(self, name, /, **args):
        result = await self(name, **args)
        assert not result.success, result.data
        return result.error


@pytest.fixture
def connect(hub_for, upstream):
    """Opens a hub on `upstream`, which holds every request to GitHub's specs."""
    upstream.checks.append(openapi.github().check)
    upstream.checks.append(lambda r: r.path == "/graphql" and graphql.github().check(r))

    async def open_hub(mode="auto", **fields):
        return Caller(await hub_for(github, mode=mode, **fields))

    return open_hub


@pytest.fixture
async def call(connect):
    return await connect()


@pytest.fixture
def acme(upstream):
    """The sandbox answers whatever the test does not. Gives its state."""
    return upstream.serves(sandbox)


@pytest.fixture
def writes(upstream):
    """Gives the method and path of each write that has arrived."""

    def reads(request):
        return request.method == "GET" or (request.json or {}).get("query", "").startswith("query")

    return lambda: [f"{r.method} {r.path}" for r in upstream.requests if not reads(r)]
