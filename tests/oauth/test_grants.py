"""Codes and tokens: their use, rotation and end, on one server and on two."""

import asyncio
import base64

import pytest

from hub.store import oauth_clients, oauth_grants, oauth_requests
from hub.team import keys
from hub.team.oauth import grants
from tests.oauth.apps import PUBLIC, RemoteApp, query_of
from tests.server.harness import PATIENCE, bearer
from tests.support.waiting import eventually
from tests.team.conftest import new_key_of


def run(server, statement):
    return server.site.hub._services.store.database.run(statement)


def age(server, seconds):
    return run(server, oauth_grants.SQL("UPDATE oauth_grants SET issued = issued - ?", seconds))


async def has_ended(app, tokens):
    error = (await app.refresh(tokens)).get("error")
    return error == "invalid_grant" and not await app.works(tokens)


@pytest.fixture
async def stored(start, database):
    """An app whose server keeps its rows in each kind of database."""
    return RemoteApp(await start(database=database))


async def test_a_code_needs_its_client_verifier_redirect_and_resource(server, app):
    code, other = await app.code(), RemoteApp(server)
    await other.register()
    for error, changes in (
        ("invalid_grant", {"code_verifier": "w" * 50}),
        ("invalid_grant", {"client_id": other.id}),
        ("invalid_client", {"client_id": "nobody"}),
        ("invalid_request", {"redirect_uri": "https://app.example.com/other"}),
        ("invalid_request", {"padding": "a" * 20_000}),
        ("invalid_target", {"resource": "https://other.example.com/mcp"}),
    ):
        assert (await app.redeem(code, **changes)).json()["error"] == error
    assert (await server.client.post("/oauth/token", json={})).json()["error"] == "invalid_request"
    redeemed = await app.redeem(code, resource=f"{PUBLIC}/mcp")
    assert redeemed.headers["cache-control"] == "no-store"
    tokens = redeemed.json()
    assert (await other.refresh(tokens))["error"] == "invalid_grant"
    assert (await app.refresh(tokens, resource="https://a.example"))["error"] == "invalid_target"
    assert not await app.works({"access_token": tokens["refresh_token"]})
    assert await app.works(await app.refresh(tokens, scope="offline_access"))


async def test_a_code_that_is_used_twice_ends_its_grant(stored):
    code = await stored.code()
    tokens = (await stored.redeem(code)).json()
    assert await stored.works(tokens)
    for _ in range(2):
        assert (await stored.redeem(code)).json()["error"] == "invalid_grant"
    assert await has_ended(stored, tokens)


async def test_only_hashes_are_stored_and_a_clients_secret_is_checked(server, app):
    secret = (await app.register(token_endpoint_auth_method=None)).json()["client_secret"]
    request = await app.ask()
    code = query_of((await app.allow(request)).json()["redirect"])["code"]
    for wrong in ("", "0" * 64, keys.hashed(secret)):
        assert (await app.redeem(code, client_secret=wrong)).status_code == 401
    first = (await app.redeem(code, client_secret=secret)).json()
    basic = {"Authorization": f"Basic {base64.b64encode(f'{app.id}:{secret}'.encode()).decode()}"}
    second = await app.refresh(first, headers=basic, client_id="")
    tables = (m.SQL for m in (keys, oauth_clients, oauth_grants, oauth_requests))
    rows = str([await run(server, SQL(f"SELECT * FROM {SQL.name}")) for SQL in tables])
    tokens = [pair[kind] for pair in (first, second) for kind in ("access_token", "refresh_token")]
    parts = [part for token in tokens for part in token[4:].split(".")]
    assert app.id in rows
    assert not [each for each in (secret, code, request[-32:], *parts) if each in rows]


async def test_an_access_token_is_short_and_outlives_one_refresh(stored):
    first = await stored.connect()
    second = await stored.refresh(first)
    assert first["expires_in"] == 900 and first["refresh_token"] != second["refresh_token"]
    assert await stored.works(first)
    await age(stored.server, 901)
    assert not await stored.works(second)
    assert await stored.works(await stored.refresh(second))


@pytest.mark.parametrize("spent", [0, 2])
async def test_a_spent_refresh_token_ends_its_grant(stored, spent):
    chain = [await stored.connect()]
    for _ in range(4):
        chain.append(await stored.refresh(chain[-1]))
    assert (await stored.refresh(chain[spent]))["error"] == "invalid_grant"
    assert await has_ended(stored, chain[-1])
    assert (await stored.server.client.get("/keys")).json() == []


async def test_a_refresh_whose_answer_was_lost_can_be_repeated(stored):
    first = await stored.connect()
    lost, again = await stored.refresh(first), await stored.refresh(first)
    assert lost | {"expires_in": 0} == again | {"expires_in": 0}
    await age(stored.server, 86400)
    next_day = await stored.refresh(first)
    assert await stored.works(next_day)
    # So the first answer did reach someone, and there are two holders.
    assert (await stored.refresh(lost))["error"] == "invalid_grant"
    assert await has_ended(stored, next_day)


async def test_a_late_repeat_of_a_refresh_that_arrived_is_a_reuse(stored):
    first = await stored.connect()
    assert await stored.works(second := await stored.refresh(first))
    await age(stored.server, grants.REPEAT_SECONDS + 1)
    assert (await stored.refresh(first))["error"] == "invalid_grant"
    assert await has_ended(stored, second)


@pytest.mark.parametrize("way", ["access_token", "refresh_token", "key", "maker", "command"])
async def test_a_grant_ends_as_a_key_does(server, app, team, way):
    maker, alice = await new_key_of(server, user="alice", role="user")
    tokens, unredeemed = await app.connect(alice), await app.code(alice)
    id_ = (await server.client.get("/keys", headers=alice)).json()[1]["id"]
    await (stranger := RemoteApp(server)).register()
    for token in (tokens["access_token"], tokens["refresh_token"], "unknown"):
        assert (await stranger.post("revoke", token=token)).status_code == 200
    assert await app.works(tokens)
    if way == "command":
        assert id_ in team.nikhub("keys", "list").stdout
        assert team.nikhub("keys", "revoke", "--user", "alice").status == 0
    elif way in tokens:
        await app.post("revoke", token=tokens[way])
    else:
        await server.client.delete(f"/keys/{id_ if way == 'key' else maker}", headers=alice)
    assert await has_ended(app, tokens)
    assert (await app.redeem(unredeemed)).is_success == (way not in ("maker", "command"))


async def test_a_token_is_for_the_address_that_it_was_given_at(app, start):
    tokens = await app.connect()
    assert await RemoteApp(await start(), app.id).works(tokens)
    assert await has_ended(RemoteApp(await start(publicUrl="https://new.example"), app.id), tokens)


async def test_the_rows_of_an_ended_grant_are_swept(server, app):
    kept, ended = await app.connect(), await app.connect()
    await app.post("revoke", token=ended["refresh_token"])
    await asyncio.to_thread(server.site.hub._services.store.sweeper._delete_old)
    assert len(await run(server, oauth_grants.SQL("SELECT 1 FROM oauth_grants"))) == 1
    assert await app.works(kept)


@pytest.fixture
async def pair(team, connectors, postgres, tmp_path):
    """One client, as each of two replicas sees it."""
    team.configure(connectors, jwt=None, publicUrl=PUBLIC, database=postgres.new_database())
    homes = [{"XDG_STATE_HOME": str(tmp_path / name)} for name in "ab"]
    a, b = [RemoteApp(await team.serve(h | {"NIKHUB_API_KEY": "operator-key"})) for h in homes]
    await a.register()
    b.id = a.id
    return a, b


async def test_two_replicas_share_every_step_and_may_race(pair):
    a, b = pair
    request = await b.ask()
    clicks = await asyncio.gather(a.allow(request), b.allow(request))
    [redirect] = {click.json()["redirect"] for click in clicks}
    tokens = (await a.redeem(query_of(redirect)["code"])).json()
    for _ in range(10):
        answers = await asyncio.gather(*(app.refresh(tokens) for app in (a, b, a, b)))
        assert len({(each["access_token"], each["refresh_token"]) for each in answers}) == 1
        tokens = answers[0]
    assert await a.works(tokens) and await b.works(tokens)
    [key] = (await b.server.client.get("/keys")).json()
    headers = bearer(tokens["access_token"]) | {"accept": "text/event-stream"}
    async with b.server.client.stream("GET", "/mcp", headers=headers) as stream:
        await a.server.client.delete(f"/keys/{key['id']}")
        await asyncio.wait_for(stream.aread(), PATIENCE)
    await eventually(lambda: has_ended(b, tokens))

    code = await a.code()
    redeemed = await asyncio.gather(a.redeem(code), b.redeem(code))
    assert sorted(each.status_code for each in redeemed) == [200, 400]


async def test_an_outage_of_the_database_signs_nobody_out(pair, postgres):
    app, _ = pair
    tokens = await app.connect()
    postgres.stop()
    assert (await app.refresh(tokens))["error"] == "temporarily_unavailable"
    postgres.start()

    async def is_refreshed():
        return "access_token" in await app.refresh(tokens)

    await eventually(is_refreshed)
