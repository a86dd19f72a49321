"""The pytest plugin. It loads wherever nikhub is installed, so it does nothing until asked."""

from collections.abc import Iterator

import pytest

from hub.testing.upstream import Upstream


def pytest_configure(config: pytest.Config) -> None:
    if config.pluginmanager.has_plugin("asyncio"):
        config.pluginmanager.import_plugin("hub.testing.hubs")


@pytest.fixture
def upstream() -> Iterator[Upstream]:
    """A scripted service on a loopback port; see `hub.testing.upstream`."""
    with Upstream() as server:
        yield server
