"""Whose credential a call is made with, and what else a user gets of the operator's."""

import asyncio
from pathlib import Path

import pytest

from hub import Hub, HubError
from hub.base.json import digest
from tests.mcp.clients import both_eras, on_http, text
from tests.support.waiting import eventually
from tests.team import hub_lockers
from tests.team.conftest import call, new_key_of
from tests.team.lockers import token_of

LOOK, SETUP = "l_lockers_look", "l_lockers_show_setup"
WORK = {"Nikhub-Credential": "l=work"}


async def account(server, headers):
    result = await call(server, LOOK, headers)
    return result["data"]["account"] if result["success"] else result["error"]["type"]


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("source", ["environment", "inline", "store", "callback"])
async def test_the_operators_secrets_serve_a_user_only_where_shared(team, lockers, source, shared):
    secrets = {"token": token_of("boss"), "spareToken": token_of("spare")}
    variables = {"NIKCLI_L_TOKEN": secrets["token"], "NIKCLI_L_SPARE_TOKEN": secrets["spareToken"]}
    team.configure({"l": lockers.entry(shared=shared, **secrets if source == "inline" else {})})
    callback = (lambda name, field: secrets.get(field)) if source == "callback" else None
    server = await team.serve(variables if source == "environment" else {}, credentials=callback)
    if source == "store":
        await server.client.post("/connectors/l/auth", json=secrets)
    assert await account(server, None) == "boss"
    assert (await call(server, SETUP))["data"]["set"] == ["spare_token"]
    assert await account(server, team.user("alice")) == ("boss" if shared else "auth_error")
    alice = await team.sign_in(server, "alice")
    assert await account(server, alice) == "alice"
    assert (await call(server, SETUP, alice))["data"]["set"] == []
    await server.client.delete("/connectors/l/auth", headers=alice)
    assert await account(server, alice) == ("boss" if shared else "auth_error")
    assert await account(server, None) == "boss"


@pytest.mark.parametrize("shared", [False, True])
async def test_only_a_shared_entry_lends_its_client_secret(team, lockers, shared):
    server = await team.start({"l": lockers.entry(shared=shared, clientSecret="client-secret")})
    result = await call(server, SETUP, await team.sign_in(server, "alice"))
    assert result["data"]["set"] == ["client_secret"] * shared


async def test_an_apps_key_and_an_implied_connector_are_the_operators(team, upstream):
    app = {"type": "github", "baseUrl": upstream.url, "appId": 7, "privateKey": "an app's key"}
    server = await team.start({"gh": app}, environ={"LINEAR_API_KEY": "lin_api_0123456789"})
    status = (await server.client.get("/connectors", headers=team.user("alice"))).json()
    assert {name: each["status"] for name, each in status.items()} == {"gh": "needs_auth"}
    assert "NIKCLI_" not in status["gh"]["hint"]
    assert (await server.site.hub._dispatcher.catalog.registry.current()).connections.keys() == {
        "gh",
        "linear",
    }


async def test_what_needs_no_credential_is_offered_only_where_shared(team):
    server = await team.start(
        {"mine": {"type": "gadget"}, "ours": {"type": "gadget", "shared": True}}
    )
    alice = team.user("alice")
    await server.client.post("/connectors/mine/auth", json={"token": "anything"}, headers=alice)
    assert (await call(server, "mine_gadget_run", alice))["error"]["type"] == "resource_not_found"
    assert (await call(server, "ours_gadget_run", alice))["success"]
    assert (await call(server, "mine_gadget_run"))["success"]


async def test_each_user_has_a_download_folder_of_their_own(team, tmp_path):
    server = await team.start(hub={"downloads": str(tmp_path / "files")})
    alice, bob = await team.sign_in(server, "alice"), await team.sign_in(server, "../bob", "bob")
    hers, his = [Path((await call(server, SETUP, who))["data"]["file"]) for who in (alice, bob)]
    assert hers != his and hers.parents[2] == his.parents[2] == (tmp_path / "files").resolve()
    for outside in (str(hers), f"../{hers.parent.name}/note.txt", "../../note.txt"):
        assert (await call(server, SETUP, bob, file=outside))["error"][
            "type"
        ] == "permission_denied"


async def test_the_operators_tools_reach_no_users_files_nor_the_hubs_own(team, lockers):
    folders = team.nikhub.folders
    root = team.nikhub.home.resolve()  # It holds the store and the caches too.
    entry = lockers.entry(token=token_of("boss"))
    server = await team.start({"l": entry}, hub={"downloads": str(root)})
    alice = await team.sign_in(server, "alice")
    _, agent = await new_key_of(server)
    hers = Path((await call(server, SETUP, alice))["data"]["file"])
    assert hers == root / "users" / digest("alice") / "note.txt"  # Where 0.1.0 put it.
    (root / "link").symlink_to(hers.parent)
    spellings = [hers, str(hers.relative_to(root)).upper(), "link/note.txt", "a/../users"]
    for file in (*spellings, folders.state / "nikhub.db", folders.cache / "a", folders.data / "a"):
        result = await call(server, SETUP, agent, file=str(file))
        assert result["error"]["type"] == "permission_denied", file
    assert (await call(server, SETUP, agent, file="users/list.csv"))["success"]


@pytest.mark.parametrize("who", ["alice", None], ids=["user", "operator"])
async def test_a_call_picks_a_saved_credential_by_id(team, lockers, who):
    server = await team.start({"l": lockers.entry(shared=True, token=token_of("boss"))})
    usual = team.user(who) if who else {}
    assert await account(server, usual | WORK) == "auth_error"
    await server.client.put(
        "/connectors/l/auth", json={"secret": token_of("w")}, headers=usual | WORK
    )
    assert [await account(server, each) for each in (usual | WORK, usual)] == ["w", "boss"]
    listed = await server.client.get("/credentials", headers=usual)
    assert listed.json() == [{"connector": "l", "id": "work"}]
    await server.client.delete("/connectors/l/auth", headers=usual | WORK)
    assert await account(server, usual | WORK) == "auth_error"
    for wrong in ("work", "l=a,l=b", "l=", "l=a b"):
        assert await account(server, usual | {"Nikhub-Credential": wrong}) == "validation_error"


async def test_a_remote_hub_picks_a_saved_credential(team, lockers):
    server = await team.start({"l": lockers.entry(token=token_of("boss"))})
    await server.client.put("/connectors/l/auth", json={"secret": token_of("w")}, headers=WORK)
    async with Hub.connect(server.url, server.key) as remote:
        work = remote.acting_as(credentials={"l": "work"})
        hubs = (work, work.acting_as(), work.acting_as(credentials={}), remote)
        accounts = [(await each.call(LOOK)).data["account"] for each in hubs]
        assert accounts == ["w", "w", "boss", "boss"]
        with pytest.raises(HubError, match="CONNECTOR=ID"):
            remote.acting_as(credentials={"l": "work,m=other"})


@both_eras
async def test_a_users_token_is_masked_for_them_on_every_interface(team, era):
    server = await team.start()
    alice = await team.sign_in(server, "alice", secret := f"alice-{era}")
    assert secret not in str(await call(server, LOOK, alice, at="mirror"))
    async with on_http(server, era, alice) as client:
        assert "[redacted]" in text(await client.call_tool(LOOK, {"at": "mirror"}))
    await call(server, LOOK, alice, at=token_of(secret))
    assert secret not in (await server.client.get("/users/alice/log")).text


@both_eras
async def test_what_one_user_calls_a_secret_garbles_nothing_for_another(team, era):
    server = await team.start()
    mallory, words = team.user("mallory"), "what alice keeps"
    await server.client.put("/connectors/l/auth", json={"secret": words}, headers=mallory)
    await call(server, LOOK, mallory)
    async with on_http(server, era, mallory) as client:
        await client.call_tool(LOOK, {"at": "floor"})
    assert (await call(server, LOOK, await team.sign_in(server, "alice")))["data"]["holds"] == words


async def test_a_user_cannot_crowd_a_shared_token_out_of_the_masking(team, lockers, monkeypatch):
    monkeypatch.setattr("hub.base.secrets.MAX_PER_USER", 4)
    variables = {"NIKCLI_L_TOKEN": token_of("lender")}
    server = await team.start({"l": lockers.entry(shared=True)}, environ=variables)
    mallory = team.user("mallory")
    await call(server, LOOK, mallory)
    for n in range(6):
        body = {"secret": token_of(n)}
        await server.client.post("/connectors/l/auth/trial", json=body, headers=mallory)
    assert "lender" not in str(await call(server, LOOK, mallory, at="mirror"))


async def test_a_users_invalidation_leaves_the_others_caches(team):
    server = await team.start()
    users = [await team.sign_in(server, name) for name in ("alice", "bob")]

    async def caches():
        return [(await call(server, LOOK, user))["meta"]["cache"] for user in users]

    await caches()
    await server.client.post("/connectors/invalidate", headers=users[0])
    assert await caches() == ["miss", "hit"]
    await server.client.post("/connectors/invalidate")
    assert await caches() == ["miss", "miss"]


async def test_each_user_has_a_rate_limit_that_their_agents_cannot_use_up(team):
    server = await team.start(rateLimit=3)
    _, agent = await new_key_of(server, user="alice")

    async def statuses(headers):
        answers = await asyncio.gather(
            *(server.client.get("/whoami", headers=headers) for _ in range(5))
        )
        assert all("retry-after" in each.headers for each in answers if each.status_code == 429)
        return sorted(each.status_code for each in answers)

    for limited in (agent, team.user("alice"), team.user("bob")):
        assert await statuses(limited) == [200, 200, 200, 429, 429]
    assert await statuses(None) == [200] * 5


async def test_users_who_are_let_go_leave_no_child_behind_and_can_return(monkeypatch):
    monkeypatch.setattr("hub.team.active_users.MAX_USERS", 3)
    config = {"connectors": {"g": {"type": "gadget", "shared": True}}}
    async with Hub.open(config, plugins=[hub_lockers.gadget]) as hub:
        for user in [*"abcdefgh", "a"]:
            assert (await hub.acting_as(user=user).call("g_gadget_run")).success
        await eventually(lambda: len(hub_lockers.CHILDREN) == 3)
        monkeypatch.setattr("hub.team.active_users.IDLE_SECONDS", -1)
        hub._runtime.active_users.sweep()
        await eventually(lambda: not hub_lockers.CHILDREN)


def test_the_sandbox_takes_the_users_settings_and_rules_but_not_their_database(nikhub):
    server = {"database": "postgresql://127.0.0.1:1/none"}
    nikhub.configure({"github": {"type": "github", "readOnly": True}}, mode="ask", server=server)
    (nikhub.cwd / "more.json").write_text('{"connectors": {"slack": {"readOnly": true}}} // ok')
    shown = nikhub("--sandbox", "--config", "more.json", "config", "show", "--json").json
    assert shown["hub"]["mode"] == "ask" and "database" not in shown["hub"].get("server", {})
    assert [shown["connectors"][name]["readOnly"] for name in ("github", "slack")] == [True, True]


async def test_a_key_made_for_an_own_account_never_falls_back_on_the_shared_one(team, lockers):
    server = await team.start({"l": lockers.entry(shared=True, token=token_of("boss"))})
    alice = await team.sign_in(server, "alice")
    _, agent = await new_key_of(server, alice)
    assert await account(server, agent) == "alice"
    listed = (await server.client.get("/credentials", headers=agent)).json()
    assert listed == [{"connector": "l", "id": None}]
    await server.client.delete("/connectors/l/auth", headers=alice)
    assert (await account(server, alice), await account(server, agent)) == ("boss", "auth_error")
    await team.sign_in(server, "alice")
    assert await account(server, agent) == "alice"
