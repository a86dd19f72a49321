import pytest

from hub.base import json
from tests.agent.scripted import Broken, github
from tests.server.harness import AGENT, OTHER, hosted
from tests.support.waiting import eventually

COMMENT = github("add_comment", number=2, body="On it.")


@pytest.fixture
async def client(hub):
    async with hosted(hub) as server:
        yield server.client


@pytest.fixture
async def replica(open_hub):
    async with hosted(await open_hub()) as server:
        yield server.client


async def start(client, **body):
    response = await client.post("/sessions", json=body)
    assert response.status_code == 201, response.text
    return f"/sessions/{response.json()['id']}"


async def chat(client, path, message="Go"):
    async with client.stream("POST", f"{path}/chat", json={"message": message}) as response:
        assert response.status_code == 200
        async for line in response.aiter_lines():
            field, _, value = line.partition(": ")
            if field == "event":
                name = value
            elif field == "data":
                yield name, json.loads(value)


async def until(events, wanted):
    async for name, data in events:
        if name == wanted:
            return data
    raise AssertionError(f"No {wanted} came.")


async def test_a_session_is_made_used_rolled_back_and_closed(model, open_hub):
    model.says(github("update_issue", number=1, title="New"), "Done.")
    async with hosted(await open_hub()) as server:
        client, path = server.client, await start(server.client)
        names = [name async for name, _ in chat(client, path)]
        assert names == ["status", "tool_call", "tool_result", "delta", "status", "done"]
        assert [turn["text"] for turn in (await client.get(path)).json()["turns"]] == ["Done."]
        rollback = (await client.post(f"{path}/rollback", json={"to": 0})).json()
        assert (len(rollback["undone"]), rollback["kept"]) == (1, [])
        assert (await client.put(f"{path}/mode", json={"mode": "plan"})).json()["mode"] == "plan"
        assert (await client.delete(path)).status_code == 200
        assert (await client.get("/sessions")).json() == []


@pytest.mark.parametrize(("decision", "sent"), [("approve", True), ("deny", False)])
async def test_the_agent_waits_for_a_decision_made_on_any_replica(
    model, client, replica, decision, sent
):
    model.says(COMMENT, "Done.")
    events = chat(client, await start(client, mode="ask"))
    question = await until(events, "ask_user")
    assert "On it." in question["description"]
    await replica.post(f"/approvals/{question['id']}/{decision}")
    assert (await until(events, "tool_result"))["success"] is sent
    assert [data async for _, data in events][-1]["text"] == "Done."


async def test_another_replica_cancels_and_no_approval_is_left(model, client, replica):
    model.says(["So far.", COMMENT])
    path = await start(client, mode="ask")
    events = chat(client, path)
    await until(events, "ask_user")
    assert (await replica.post(f"{path}/chat", json={"message": "Hi"})).status_code == 409
    assert (await replica.post(f"{path}/cancel")).json() == {"cancelled": True}
    done = [data async for _, data in events][-1]
    assert (done["status"], done["text"]) == ("aborted", "So far.")
    assert (await client.get("/approvals")).json() == []


async def test_hanging_up_aborts(model, hub, client):
    aborted = []
    hub.on("processing:aborted", aborted.append)
    model.says(model.after_gate("Late."))
    path = await start(client)
    async with client.stream("POST", f"{path}/chat", json={"message": "Go"}):
        await eventually(lambda: model.requests)
    await eventually(lambda: aborted)
    assert not (await client.get(path)).json()["busy"]


async def test_a_failure_keeps_the_text_so_far(model, client):
    model.says(Broken("Half of it"))
    events = dict([event async for event in chat(client, await start(client))])
    assert events["error"]["text"] == events["done"]["text"] == "Half of it"
    assert events["done"]["success"] is False


async def test_what_cannot_start_gets_a_status(client):
    path, hello = await start(client), {"message": "Hi"}
    responses = [
        await client.post(f"{path}/chat", json={"message": ""}),
        await client.post("/sessions", json={"mode": "bypass"}),
        await client.post(f"{path}/chat", json=hello, headers=AGENT),
        await client.post(f"{path}/chat", json=hello, headers=OTHER),
        await client.post("/sessions", json={"agent": "nobody"}),
    ]
    assert [response.status_code for response in responses] == [400, 400, 403, 404, 424]
