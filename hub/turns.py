"""Answers one turn of a model's tool calls."""

import asyncio
import itertools
from typing import TYPE_CHECKING

from hub.base.json import Json
from hub.catalog import providers

if TYPE_CHECKING:
    from hub.core import Hub


async def respond(hub: "Hub", format: str, model_output: Json) -> list[Json]:
    calls = providers.tool_calls(format, model_output)
    tools = (await hub.catalog.current()).tools

    def only_reads(call: providers.ToolCall) -> bool:
        return call.name in tools and not tools[call.name].spec.writes

    async def answer(call: providers.ToolCall) -> tuple[providers.ToolCall, str, bool]:
        result = await hub.call(call.name, call.arguments, for_agent=True)
        return call, result.text, not result.success

    answers = []
    for together, group in itertools.groupby(calls, only_reads):
        if together:
            answers += await asyncio.gather(*map(answer, group))
        else:
            answers += [await answer(call) for call in group]
    return providers.result_messages(format, answers)
