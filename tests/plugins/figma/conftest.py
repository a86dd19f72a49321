import pytest

from hub_figma import figma
from hub_figma.sandbox import sandbox
from tests.support import openapi


@pytest.fixture
def spec(upstream):
    """Figma's spec, which every request to its API must pass. Images come from elsewhere."""
    spec = openapi.figma()
    upstream.checks.append(lambda r: r.path.startswith("/renders/") or spec.check(r))
    return spec


@pytest.fixture
def acme(upstream):
    """The sandbox's state, served over a socket."""
    return upstream.serves(sandbox)


class Tools:
    """Calls a hub's Figma tools by their short names."""

    def __init__(self, hub):
        self.hub = hub

    async def __call__(self, name, /, *, options=None, **args):
        return await self.hub.call(f"figma_figma_{name}", args, **(options or {}))

    async def data(self, name, /, **args):
        result = await self(name, **args)
        assert result.success, result.error
        return result.data

    async def error(self, name, /, **args):
        result = await self(name, **args)
        assert not result.success, result.data
        return result.error


@pytest.fixture
def tools_for(hub_for, spec):
    async def open_tools(**fields):
        return Tools(await hub_for(figma, **{"mode": "auto", **fields}))

    return open_tools


@pytest.fixture
async def tools(tools_for):
    return await tools_for()
