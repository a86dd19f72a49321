"""What the hub's own tools do. Their definitions are in `catalog/own.py`."""

import secrets
import time
from typing import TYPE_CHECKING

from hub.base.errors import HubError, PermissionDenied
from hub.base.json import Json
from hub.calls import arguments
from hub.calls.options import Options
from hub.calls.result import ToolResult
from hub.catalog.rules import refusal
from hub.catalog.tools import Tool

if TYPE_CHECKING:
    from hub.core import Hub


async def call(hub: "Hub", tool: Tool, given: Json, options: Options) -> ToolResult:
    begun, schema = time.perf_counter(), tool.spec.schema
    try:
        if error := refusal(tool, hub.caller):
            raise error
        args = arguments.respell(arguments.read(given), schema["properties"])
        args = arguments.fit(args, schema)
        arguments.check(args, schema)
        result = await _answer(hub, tool, args, options)
    except HubError as error:
        result = ToolResult.failure(error)
    return stamped(result, begun)


def stamped(result: ToolResult, begun: float) -> ToolResult:
    """Give a result that did not come by the call path the same `meta` as one that did."""
    ms = round((time.perf_counter() - begun) * 1000, 1)
    usual = {"id": secrets.token_hex(6), "ms": ms, "requests": 0, "cache": "miss", "age": 0}
    result.meta = usual | result.meta
    return result


async def _answer(hub: "Hub", tool: Tool, args: dict[str, Json], options: Options) -> ToolResult:
    match tool.name:
        case "hub_search_tools":
            found = await hub.search(args["query"], usable=True)
            notes = {} if found else {"notes": ["Nothing matches; try other words, or hub_status."]}
            return ToolResult(data=[_ready_to_call(each) for each in found], meta=notes)
        case "hub_read" | "hub_write":
            _, target = await hub.catalog.find(args["tool"], hub.caller)
            if target.spec.writes and tool.name == "hub_read":
                raise PermissionDenied(f"{target.name} is a write.", hint="Call it by hub_write.")
            return await hub.dispatch(target.name, args.get("args"), options)
        case "hub_more":
            return await hub.resume(args["cursor"], options)
        case "hub_status":
            return ToolResult(data=await hub.status())
        case _:
            raise NotImplementedError


def _ready_to_call(definition: dict[str, Json]) -> dict[str, Json]:
    gateway = "hub_read" if definition.pop("annotations")["readOnlyHint"] else "hub_write"
    return {**definition, "via": gateway}
