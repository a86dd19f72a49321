"""`hub_for`: a real hub whose one connector, named after its type, points at `upstream`.

    hub = await hub_for(github)                                  # tools are github_github_*
    hub = await hub_for(github, resources=["acme/*"], readOnly=True)      # fields of the entry
    hub = await hub_for(github, mode="plan", hub={"maxTokens": 200})      # the hub's settings
    hub = await hub_for(github, approve=lambda approval: True, token="github_pat_other")

The base URL keeps the path of the connector's default, so that routes read as the service's
own: `/api/auth.test` for a default of `https://example.com/api`. A field set to None is left out.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import pytest
import pytest_asyncio

from hub.base.json import Json
from hub.testing.upstream import Upstream

if TYPE_CHECKING:
    from hub.core import Hub
    from hub.sdk import Connector


def made_up_token(connector: "Connector") -> str:
    """The token that `hub_for` uses: of the first kind that the connector names."""
    return f"{next(iter(connector.auth.kinds or ()), '')}made-up-for-tests"


@pytest_asyncio.fixture
async def hub_for(
    upstream: Upstream, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> AsyncIterator[Callable[..., Awaitable["Hub"]]]:
    """Opens hubs that keep their files under `tmp_path` and retry without waiting."""
    from hub.core import Hub
    from hub.transport import retries

    monkeypatch.setattr(retries, "BACKOFF", (0.0,) * len(retries.BACKOFF))

    async def open_hub(
        connector: "Connector",
        /,
        *,
        hub: Mapping[str, Json] | None = None,
        mode: str | None = None,
        approve: Callable[..., Any] | None = None,
        state_dir: Path | None = None,
        **fields: Json,
    ) -> Hub:
        entry = {
            "type": connector.type,
            "baseUrl": upstream.url + urlsplit(connector.base_url).path.rstrip("/"),
            connector.auth.field: made_up_token(connector),
        } | fields
        config = {
            "connectors": {connector.type: _given(entry)},
            "hub": _given({"mode": mode, **(hub or {})}),
        }
        return await opened.enter_async_context(
            Hub.open(
                config=config,
                environ={"HOME": str(tmp_path)},
                cwd=tmp_path,
                state_dir=state_dir,
                approve=approve,
                plugins=[connector],
            )
        )

    async with AsyncExitStack() as opened:
        yield open_hub


def _given(fields: Mapping[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value is not None}
