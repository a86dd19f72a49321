"""Two replicas on one PostgreSQL. benchmarks/replicas.py runs the same drill at full size."""

import asyncio
import time

import pytest

from hub.credentials import Login
from tests.mcp.clients import LEGACY, MODERN, on_http, text
from tests.support.waiting import eventually
from tests.team.conftest import call, new_key_of
from tests.team.drill import drill
from tests.team.lockers import token_of

LOOK = "l_lockers_look"


@pytest.fixture
async def pair(team, postgres, tmp_path):
    team.configure(database=postgres.new_database())
    homes = [
        {"XDG_STATE_HOME": str(tmp_path / n), "XDG_DATA_HOME": str(tmp_path / n)} for n in "ab"
    ]
    return [await team.serve(home | {"NIKHUB_API_KEY": "operator-key"}) for home in homes]


async def test_a_kill_and_a_database_crash_double_no_write_and_lose_no_event(postgres, tmp_path):
    found = await drill(postgres, tmp_path, users=12, clients=8, operations=150)
    assert found.confirmed and found.acknowledged and found.logout_lags and found.retries
    assert not (found.doubled or found.lost_writes or found.lost_events or found.strangers_data)
    assert set(found.stored.values()) == {1} and not found.tracebacks


@pytest.mark.parametrize("who", ["alice", None], ids=["user", "operator"])
async def test_a_login_and_a_logout_reach_the_other_replica(pair, team, who):
    a, b = pair
    headers = who and team.user(who)

    async def is_signed_in(expected):
        return (await call(b, LOOK, headers))["success"] == expected

    assert await is_signed_in(False)
    await a.client.put("/connectors/l/auth", json={"secret": token_of("me")}, headers=headers)
    await eventually(lambda: is_signed_in(True))
    await a.client.delete("/connectors/l/auth", headers=headers)
    await eventually(lambda: is_signed_in(False))


async def test_approvals_cursors_keys_and_invalidation_cross_over(pair, team, lockers):
    a, b = pair
    alice = await team.sign_in(a, "alice")
    id_, agent = await new_key_of(a, alice)
    waiting = (await call(a, "l_lockers_burn", agent, thing="x"))["meta"]["approval"]
    assert (await b.client.post(f"/approvals/{waiting['id']}/approve", headers=alice)).is_success
    assert (await call(b, "l_lockers_burn", agent, thing="x"))["success"]
    assert (await call(a, "l_lockers_burn", agent, thing="x"))["error"][
        "type"
    ] == "approval_required"
    pile = await call(a, LOOK, agent, "?forAgent", at="pile")
    assert (await eventually(lambda: succeeded(b, "hub_more", agent, cursor=pile["next"])))["data"]

    async def is_cached(expected):
        return ((await call(b, LOOK, alice))["meta"]["cache"] == "hit") == expected

    await asyncio.sleep(0.5)  # For the write's own invalidation to have passed.
    await eventually(lambda: is_cached(True))
    await a.client.post("/connectors/l/invalidate", headers=alice)
    await eventually(lambda: is_cached(False))

    async def is_refused():
        return (await b.client.get("/whoami", headers=agent)).status_code == 401

    await a.client.delete(f"/keys/{id_}", headers=alice)
    await eventually(is_refused)


async def succeeded(*arguments, **args):
    result = await call(*arguments, **args)
    return result if result["success"] else None


@pytest.mark.parametrize("era", [LEGACY, MODERN])
async def test_an_mcp_client_needs_no_sticky_session(pair, team, era, monkeypatch):
    import httpx2

    alice = await team.sign_in(pair[0], "alice")
    ports, usual = [], httpx2.AsyncClient.send

    async def in_turn(self, request, **options):
        ports.append(pair[len(ports) % 2].site.address[1])
        request.url = request.url.copy_with(port=ports[-1])
        return await usual(self, request, **options)

    monkeypatch.setattr(httpx2.AsyncClient, "send", in_turn)
    async with on_http(pair[0], era, alice) as client:
        for _ in range(2):
            assert "what alice keeps" in text(await client.call_tool(LOOK))
    assert len(set(ports)) == 2


async def test_replicas_renew_a_login_once(team, postgres, upstream):
    spent = []

    def renew(request):
        spent.append(request)
        time.sleep(0.2)
        return {"access_token": "renewed-token", "refresh_token": "next-one", "expires_in": 3600}

    upstream.post("/oauth/token").handles(renew)
    upstream.get("/locker/{at}").handles(lambda r: {"fresh": "renewed" in str(r.headers)})
    entry = {"type": "lockers", "baseUrl": upstream.url, "clientId": "c"}
    team.configure({"l": entry}, database=postgres.new_database())
    hubs = [(await team.open()).acting_as(user="alice") for _ in range(2)]
    stale = Login("stale-token", "refresh-token", 1, 2, oauth=True, client_id="c")
    await hubs[0].accounts.save("l", stale)
    results = await asyncio.gather(
        *(hub.call(LOOK, {"at": str(n)}) for n in range(3) for hub in hubs)
    )
    assert [result.data for result in results] == [{"fresh": True}] * 6 and len(spent) == 1


async def test_while_the_database_is_away_reads_go_on_and_writes_are_not_sent(
    pair, team, postgres, lockers, monkeypatch
):
    monkeypatch.setattr("hub.store.postgres.PATIENCE_SECONDS", 1)
    a, _ = pair
    _, agent = await new_key_of(a, await team.sign_in(a, "alice"))
    await asyncio.sleep(0.5)
    assert (await call(a, LOOK, agent))["success"]
    postgres.stop()
    assert (await call(a, LOOK, agent, at="floor"))["success"]
    refused = await call(a, "l_lockers_put", agent, thing="x")
    assert "not sent" in refused["error"]["message"] and not lockers.things
    assert (await a.client.get("/readyz")).json() == {"ready": False, "reason": "database"}
    await asyncio.to_thread(postgres.start)
    await eventually(lambda: succeeded(a, "l_lockers_put", agent, thing="x"))
    assert (await a.client.get("/readyz")).status_code == 200
    log = (await a.client.get("/users/alice/log")).json()
    assert {"at": "floor"} in [entry["args"] for entry in log]
