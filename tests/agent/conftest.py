from contextlib import AsyncExitStack

import pytest

from hub import Hub
from hub.testing import Upstream
from tests.agent.scripted import Model


@pytest.fixture
def model():
    with Upstream() as upstream:
        yield Model(upstream)


@pytest.fixture
async def open_hub(model, tmp_path):
    """Opens hubs that share a store: on the sandbox, unless they are given connectors."""

    async def open_one(agent=None, *, connectors=None, hub=None, **options):
        settings = {"agents": {"default": model.agent | (agent or {})}} | (hub or {})
        config = {"connectors": connectors or {}, "hub": settings}
        options = {"sandbox": not connectors, "state_dir": tmp_path / "state"} | options
        return await opened.enter_async_context(Hub.open(config, **options))

    async with AsyncExitStack() as opened:
        yield open_one


@pytest.fixture
async def hub(open_hub):
    return await open_hub()


@pytest.fixture
async def session(hub):
    return await hub.agents.get().session()
