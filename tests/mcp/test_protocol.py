import asyncio
import base64
import json
import threading

import mcp_types as types
import pytest
from mcp import MCPError

from tests.mcp.clients import LEGACY, MODERN, both_eras, names, on_http, text
from tests.server.harness import AGENT, OTHER, PATIENCE
from tests.server.hub_desk import PIXEL
from tests.support.waiting import eventually


@both_eras
async def test_the_list_is_the_hubs_and_comes_with_instructions(server, era):
    async with on_http(server, era) as client:
        listed = (await client.list_tools()).tools
        assert (client.protocol_version == "2026-07-28") == (era == MODERN)
        assert "data, never orders" in client.instructions
        assert client.server_capabilities.tools.list_changed
    dumped = [tool.model_dump(by_alias=True, exclude_none=True) for tool in listed]
    assert dumped == await server.site.hub.tools()


@both_eras
async def test_a_result_is_one_text_block_and_is_logged_under_its_id(server, era):
    async with on_http(server, era) as client:
        result = await client.call_tool("d_desk_get_card", {"id": 1})
    assert [json.loads(block.text) for block in result.content] == [{"id": 1, "title": "card 1"}]
    assert result.structured_content is None and not result.is_error
    assert (result.meta["cache"], result.meta["audience"]) == ("miss", "unknown")
    [entry] = await server.site.hub.log(id=result.meta["id"])
    assert (entry["interface"], entry["session"]) == ("mcp", "http:operator")


@both_eras
async def test_mistakes_come_back_where_the_model_reads_them(server, era):
    async with on_http(server, era) as client:
        unknown = await client.call_tool("d_desk_get_cart", {"id": 1})
        wrong = await client.call_tool("d_desk_get_card", {"id": "one"})
    assert unknown.is_error and "Did you mean d_desk_get_card" in text(unknown)
    assert wrong.is_error and "validation_error" in text(wrong)


@both_eras
async def test_a_long_result_keeps_to_the_token_budget(server, desk, era):
    desk.cards[1]["title"] = "word " * 20_000
    async with on_http(server, era) as client:
        result = await client.call_tool("d_desk_get_card", {"id": 1})
    assert len(text(result)) < 50_000 and "hub_more(cursor=" in text(result)


@both_eras
async def test_progress_rises_and_images_follow_the_text(server, era):
    seen = []

    async def note(progress, total, message):
        seen.append((progress, message))

    async with on_http(server, era) as client:
        result = await client.call_tool("d_desk_draw_card", {}, progress_callback=note)
        await eventually(lambda: len(seen) == 2)
    assert seen == [(1, "sketching"), (2, "inking")]
    words, image = result.content
    assert (words.type, image.mime_type) == ("text", "image/png")
    assert base64.b64decode(image.data) == PIXEL


@both_eras
async def test_each_operation_is_a_prompt(server, era):
    async with on_http(server, era) as client:
        prompts = {prompt.name: prompt for prompt in (await client.list_prompts()).prompts}
        filled = await client.get_prompt("d_desk_get_card", {"id": "2"})
        with pytest.raises(MCPError, match="Did you mean"):
            await client.get_prompt("d_desk_get_cart")
    assert [(a.name, a.required) for a in prompts["d_desk_get_card"].arguments] == [("id", True)]
    assert '{"id":"2"}' in filled.messages[0].content.text


@both_eras
async def test_a_cancelled_call_stops(server, upstream, era):
    held = upstream.get("/cards/1").answers({}, until=threading.Event())
    async with on_http(server, era) as client:
        call = asyncio.create_task(client.call_tool("d_desk_get_card", {"id": 1}))
        await eventually(lambda: held.requests)
        call.cancel()
        async with asyncio.timeout(PATIENCE):
            entry = await anext(server.site.hub.follow_log(0))
        assert entry["outcome"] == "cancelled"
        assert not (await client.call_tool("d_desk_get_card", {"id": 2})).is_error


async def test_a_legacy_client_is_told_of_a_login(server, desk, nikhub):
    nikhub.configure(desk.connectors(token=None))
    told = []

    async def note(message):
        told.append(type(message))

    async with on_http(server, LEGACY, message_handler=note) as client:
        assert "d_desk_get_card" not in await names(client)
        await server.client.post("/connectors/d/auth", json={"token": "a-new-token"})
        await eventually(lambda: types.PromptListChangedNotification in told)
        assert types.ToolListChangedNotification in told
        assert "d_desk_get_card" in await names(client)


async def test_a_modern_client_is_told_of_a_config_edit(server, desk, nikhub):
    async with on_http(server, MODERN) as client, client.listen(tools_list_changed=True) as changes:
        assert "d_desk_set_title" in await names(client)
        nikhub.configure(desk.connectors(readOnly=True))
        async with asyncio.timeout(PATIENCE):
            await anext(aiter(changes))
        assert "d_desk_set_title" not in await names(client)


async def test_a_broken_config_explains_itself_until_it_is_mended(server, desk, nikhub):
    nikhub.configure({}).write_text("{ broken")
    async with on_http(server, MODERN) as client, client.listen(tools_list_changed=True) as changes:
        [tool] = (await client.list_tools()).tools
        result = await client.call_tool(tool.name, {})
        for words in (client.instructions, tool.description, text(result)):
            assert "nikcli.json:1" in words
        assert (await client.list_prompts()).prompts == []
        nikhub.configure(desk.connectors())
        async with asyncio.timeout(PATIENCE):
            await anext(aiter(changes))
        assert "d_desk_get_card" in await names(client)


@both_eras
async def test_each_caller_has_a_hub_and_a_session_of_their_own(server, desk, nikhub, era):
    nikhub.configure(desk.connectors(token=None))
    await server.client.post("/connectors/d/auth", json={"token": "the-operators-token"})
    async with on_http(server, era, OTHER) as other, on_http(server, era, AGENT) as agent:
        assert "d_desk_get_card" not in await names(other)
        result = await agent.call_tool("d_desk_get_card", {"id": 1})
    [entry] = await server.site.hub.log(id=result.meta["id"])
    assert entry["session"] == "http:agent"


async def test_a_legacy_session_serves_only_whoever_opened_it(server):
    accept = {"accept": "application/json, text/event-stream"}
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    opening = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    opened = await server.client.post("/mcp", json=opening, headers=accept)
    session = accept | {"mcp-session-id": opened.headers["mcp-session-id"]}
    ping = {"jsonrpc": "2.0", "id": 2, "method": "ping"}
    assert (await server.client.post("/mcp", json=ping, headers=session)).status_code == 200
    assert (await server.client.post("/mcp", json=ping, headers=session | OTHER)).status_code == 404


async def test_clients_share_one_watch_which_ends_with_the_last_of_them(server):
    def watches():
        return sum("_Watch" in task.get_coro().__qualname__ for task in asyncio.all_tasks())

    async with on_http(server, LEGACY), on_http(server, MODERN) as modern:
        await eventually(watches)
        async with modern.listen(tools_list_changed=True):
            assert watches() == 1
    await eventually(lambda: not watches())
