import pytest

from hub.base import json
from hub_openapi import openapi


def described(paths, **rest):
    return {"openapi": "3.0.3", "info": {"title": "Pets", "version": "1"}, "paths": paths} | rest


def body(schema, media="application/json"):
    return {"requestBody": {"required": True, "content": {media: {"schema": schema}}}}


@pytest.fixture
def spec(tmp_path):
    return tmp_path / "spec.json"


@pytest.fixture
def api(hub_for, spec, upstream):
    """Opens a hub on one operation, the tool `openapi_openapi_go`. Gives a function to call it."""
    upstream.otherwise.answers({"ok": True})

    async def open_one(method, path, operation=None, *, entry=None, **rest):
        paths = {path: {method: {"operationId": "go", **(operation or {})}}}
        spec.write_bytes(json.encode(described(paths, **rest)))
        hub = await hub_for(openapi, spec=str(spec), **(entry or {}))

        async def call(**args):
            return await hub.call("openapi_openapi_go", args)

        call.hub = hub
        return call

    return open_one
