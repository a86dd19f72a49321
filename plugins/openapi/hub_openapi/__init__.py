"""The `openapi` connector: any service that has an OpenAPI description, with no code."""

from hub.sdk import Connector, hookimpl
from hub_openapi.connector import openapi

__all__ = ["openapi"]


@hookimpl
def hub_connectors() -> list[Connector]:
    return [openapi]
