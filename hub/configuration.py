"""What can be said of the config only with the plugins and features at hand."""

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from hub.base import json
from hub.base.errors import ConfigurationError, HubError
from hub.base.json import Json
from hub.config import ConfigEditor, json_schema
from hub.connections.services import Services

if TYPE_CHECKING:
    from hub.core import Hub


def editor(services: Services) -> ConfigEditor:
    def nikcli_fields(type_: str) -> Sequence[str] | None:
        with contextlib.suppress(HubError):
            return services.plugins.manifest(type_).nikcli_fields
        return None

    return ConfigEditor(services.source, nikcli_fields=nikcli_fields)


def schema(services: Services) -> Json:
    plugins, types = services.plugins, {}
    for type_ in plugins.types:
        with contextlib.suppress(HubError):
            types[type_] = json.loads(json.encode(plugins.manifest(type_).settings_schema))
    return json_schema(types)


async def problems(hub: "Hub") -> list[HubError]:
    try:
        catalog = await hub.catalog.current()
    except HubError as error:
        return [error]
    config = catalog.snapshot.config
    found: list[HubError] = [p for p in catalog.problems if isinstance(p, ConfigurationError)]
    if config.settings.workflows:
        found += await hub.workflows.problems()
    if config.settings.triggers:
        from hub.webhooks import triggers

        found += triggers.problems(config)
    if config.settings.agents or any(entry.bot for entry in config.entries.values()):
        found += await hub.agents.problems()
    return found
