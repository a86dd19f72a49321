import asyncio
import base64
import json

import pytest

from tests.server.harness import AGENT, OTHER, PATIENCE, TOKEN
from tests.server.hub_desk import PIXEL

RETITLE = "/tools/d_desk_set_title"
MILK = {"id": 1, "title": "Milk"}


async def get(server, path, **options):
    response = await server.client.get(path, **options)
    assert response.status_code == 200, response.text
    return response.json()


async def next_event(lines):
    event = {}
    async with asyncio.timeout(PATIENCE):
        while line := await anext(lines):
            name, _, value = line.partition(": ")
            event[name] = value
    return event | {"data": json.loads(event["data"])}


async def test_nikclis_routes_sign_in_and_out_in_both_spellings(server, desk, nikhub):
    nikhub.configure(desk.connectors(token=None))

    async def statuses():
        both = [await get(server, path) for path in ("/connectors", "/connectors/status")]
        return {(each["d"]["status"], each["d"]["source"]) for each in both}

    assert await statuses() == {("needs_auth", None)}
    saved = await server.client.post("/connectors/d/auth?directory=.", json={"token": "a-token"})
    assert saved.json()["success"] and await statuses() == {("connected", "store")}
    for path in ("/connectors/invalidate", "/connectors/d/invalidate"):
        assert (await server.client.post(path)).json() == {"success": True}
    assert (await server.client.delete("/connectors/d/auth")).json()["success"]
    assert await statuses() == {("needs_auth", None)}


@pytest.mark.parametrize("record", [{}, {"token": ""}, {"token": 7}, []], ids=str)
async def test_a_record_without_a_credential_is_refused_in_nikclis_shape(server, record):
    response = await server.client.post("/connectors/d/auth", json=record)
    assert response.status_code == 400
    assert response.json()["success"] is False and response.json()["message"]


async def test_tools_are_listed_searched_and_formatted(server):
    def names(tools):
        return [tool["name"] for tool in tools]

    assert await get(server, "/tools") == await server.site.hub.tools()
    assert "d_desk_delete_card" not in names(await get(server, "/tools"))
    assert "d_desk_delete_card" in names(await get(server, "/tools?all"))
    [found] = await get(server, "/tools?search=delete a card&limit=1&format=anthropic")
    assert found["name"] == "d_desk_delete_card" and "input_schema" in found
    assert (await get(server, "/tools/d_desk_get_card"))["annotations"]["readOnlyHint"]


async def test_a_call_gives_the_one_result(server):
    result = (await server.client.post("/tools/d_desk_get_card", json={"id": 1})).json()
    assert list(result) == ["success", "data", "error", "next", "meta"]
    assert result["data"] == {"id": 1, "title": "card 1"}
    [entry] = await get(server, "/log", params={"id": result["meta"]["id"]})
    assert (entry["interface"], entry["session"]) == ("http", None)


async def test_an_agent_gets_text_and_images_inside_its_session(server):
    drawn = (await server.client.post("/tools/d_desk_draw_card?forAgent=true")).json()
    await server.client.post("/tools/d_desk_draw_card", headers=AGENT)
    assert drawn["text"] == '{"drawn":true}'
    assert base64.b64decode(drawn["images"][0]["data"]) == PIXEL
    assert [e["session"] for e in await get(server, "/log")] == ["http:operator", "http:agent"]


@pytest.mark.parametrize(
    ("upstream_status", "status", "kind"),
    [
        (401, 424, "auth_error"),
        (403, 403, "permission_denied"),
        (404, 404, "resource_not_found"),
        (429, 429, "rate_limited"),
        (502, 424, "outcome_unknown"),
    ],
)
async def test_a_failure_has_a_status_that_invites_no_blind_retry(
    server, upstream, upstream_status, status, kind
):
    headers = {"retry-after": "600"} if status == 429 else {}
    upstream.patch("/cards/1").answers({}, status=upstream_status, headers=headers)
    response = await server.client.post(RETITLE, json=MILK)
    assert (response.status_code, response.json()["error"]["type"]) == (status, kind)
    assert ("retry-after" in response.headers) == (status == 429)


async def test_a_key_makes_a_write_happen_once(server, desk):
    key = {"Idempotency-Key": "k1"}
    both = await asyncio.gather(
        *(server.client.post(RETITLE, json=MILK, headers=key) for _ in "12")
    )
    other = await server.client.post(RETITLE, json=MILK | {"title": "Tea"}, headers=key)
    assert [response.json()["data"]["title"] for response in both] == ["Milk", "Milk"]
    assert other.status_code == 409 and len(desk.writes) == 1


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("dryRun", 200),
        ("dryRun=1", 200),
        ("dry_run=True", 200),
        ("dryrun=true", 400),
        ("dryRun=perhaps", 400),
        ("dryRun=true&dry_run=false", 400),
    ],
)
async def test_a_dry_run_sends_nothing_however_it_is_spelt(server, desk, query, status):
    response = await server.client.post(f"{RETITLE}?{query}", json=MILK)
    assert response.status_code == status and not desk.writes


async def test_a_write_is_approved_by_a_person_and_then_repeated(server, desk):
    async def delete():
        return await server.client.post("/tools/d_desk_delete_card", json={"id": 1}, headers=AGENT)

    for verdict, status in (("deny", 403), ("approve", 200)):
        assert (await delete()).status_code == 428
        [waiting] = await get(server, "/approvals")
        assert "card 1" in waiting["description"]
        path = f"/approvals/{waiting['id']}/{verdict}"
        assert (await server.client.post(path, headers=OTHER)).status_code == 404
        assert (await server.client.post(path)).status_code == 200 and not desk.writes
        assert (await delete()).status_code == status
    assert len(desk.writes) == 1


async def test_a_write_is_undone_only_by_its_own_user(server, desk):
    id_ = (await server.client.post(RETITLE, json=MILK)).json()["meta"]["id"]
    assert await get(server, "/log", headers=OTHER) == []
    assert (await server.client.post(f"/log/{id_}/undo", headers=OTHER)).status_code == 404
    assert (await server.client.post(f"/log/{id_}/undo")).json()["success"]
    assert desk.cards[1]["title"] == "card 1"


async def test_the_log_streams_from_now_and_resumes(server):
    async def read(id_):
        await server.client.post("/tools/d_desk_get_card", json={"id": id_})

    await read(1)
    async with server.client.stream("GET", "/log/stream") as stream:
        await read(2)
        event = await next_event(stream.aiter_lines())
    assert (event["event"], event["data"]["args"]) == ("call", {"id": 2})
    await read(3)
    seen = {"Last-Event-ID": event["id"]}
    async with server.client.stream("GET", "/log/stream", headers=seen) as stream:
        assert (await next_event(stream.aiter_lines()))["data"]["args"] == {"id": 3}


async def test_a_config_edit_takes_effect_and_is_announced(server):
    async with server.client.stream("GET", "/tool-changes") as stream:
        await get(server, "/tools/d_desk_set_title")
        await server.client.put("/config/keys/connectors.d.readOnly", json={"value": True})
        assert (await server.client.post(RETITLE, json=MILK)).status_code == 403
        assert (await next_event(stream.aiter_lines()))["event"] == "changed"
    await server.client.delete("/config/keys/connectors.d.readOnly")
    assert (await server.client.post(RETITLE, json=MILK)).status_code == 200


async def test_a_connector_is_added_signed_in_and_removed(server, upstream):
    entry = {"type": "desk", "scope": "global", "fields": {"baseUrl": upstream.url}}
    assert (await server.client.put("/config/connectors/e", json=entry)).status_code == 200
    assert (await get(server, "/connectors"))["e"]["status"] == "needs_auth"
    assert (await get(server, "/connectors/e/auth"))["oauth"] is False
    secret = {"secret": "a-second-token"}
    trial = await server.client.post("/connectors/e/auth/trial", json=secret)
    assert trial.json()["verdict"] == "unchecked"
    await server.client.put("/connectors/e/auth", json=secret)
    await server.client.post("/tools/e_desk_get_card", json={"id": 1})
    assert upstream.requests[-1].headers["authorization"] == "Bearer a-second-token"
    await server.client.delete("/config/connectors/e")
    assert "e" not in await get(server, "/connectors")


async def test_the_config_is_shown_without_secrets_and_with_its_problems(server, desk, nikhub):
    nikhub.configure(desk.connectors(), mode="edit", maxTokens="many")
    assert TOKEN not in json.dumps(await get(server, "/config"))
    assert await get(server, "/config?key=hub.mode") == "edit"
    [problem] = await get(server, "/config/problems")
    assert "maxTokens" in problem["message"]


async def test_prompts_instructions_and_a_models_turn(server):
    assert "d_desk_get_card" in [prompt["name"] for prompt in await get(server, "/prompts")]
    filled = await server.client.post("/prompts/d_desk_get_card", json={"id": "2"})
    assert '{"id":"2"}' in filled.json()["text"]
    assert "never orders" in (await get(server, "/instructions"))["text"]
    use = {"type": "tool_use", "id": "t1", "name": "d_desk_get_card", "input": {"id": 2}}
    turn = {"format": "anthropic", "output": {"role": "assistant", "content": [use]}}
    [message] = (await server.client.post("/respond", json=turn)).json()
    assert "card 2" in json.dumps(message)


async def test_the_detailed_status_says_more_and_shows_no_token(server):
    plain, detailed = await get(server, "/connectors"), await get(server, "/connectors?detail")
    assert "tools" in detailed["d"].keys() - plain["d"].keys()
    assert TOKEN not in json.dumps(detailed)
