from contextlib import AsyncExitStack

import pytest

from hub import Hub
from tests.server import hub_desk
from tests.server.harness import Desk, hosted


@pytest.fixture
def desk(upstream, nikhub):
    service = Desk(upstream)
    service.set_up(nikhub)
    return service


@pytest.fixture
async def host(desk, nikhub):
    """Starts servers in this process, on the config and the store of the `nikhub` fixture."""

    async def start(*areas, **environ):
        opening = Hub.open(
            environ=nikhub.environ | environ, cwd=nikhub.cwd, plugins=[hub_desk.desk]
        )
        hub = await started.enter_async_context(opening)
        return await started.enter_async_context(hosted(hub, *areas))

    async with AsyncExitStack() as started:
        yield start


@pytest.fixture
async def server(host):
    return await host()
