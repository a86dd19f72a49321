"""Teammates connect their own accounts by OAuth, with the requests that the dashboard makes."""

from contextlib import AsyncExitStack

import pytest

from hub import Hub
from hub.team.encryption import VARIABLE, new_key
from hub.testing import Answer
from tests.oauth.apps import PUBLIC, query_of
from tests.plugins.mcp.hosted import Hosted
from tests.server.harness import hosted
from tests.support.waiting import eventually
from tests.team.conftest import call, new_key_of
from tests.team.signing_in import come_back, leave
from tests.team.vendors import APP, PATHS, Vendor

ROUTE = "/connectors/c/auth/oauth"


@pytest.fixture
async def serve(nikhub):
    async def start(connectors, environ=None, **server):
        nikhub.configure(connectors, server={"publicUrl": PUBLIC} | server)
        opening = Hub.open(environ=nikhub.environ | (environ or {}), cwd=nikhub.cwd)
        return await started.enter_async_context(hosted(await started.enter_async_context(opening)))

    async with AsyncExitStack() as started:
        yield start


@pytest.fixture
def github(upstream):
    return Vendor(upstream, "github")


async def person(server, name):
    return (await new_key_of(server, user=name, role="user"))[1]


async def connect(server, service, headers, account):
    begun = await leave(server, ROUTE, headers, redirect=True)
    assert query_of(begun["url"])["redirect_uri"] == f"{PUBLIC}/connectors/c/auth/callback"
    return await come_back(server, begun, service.consent(begun["url"], account), ROUTE, headers)


async def report(server, headers=None):
    return (await server.client.get("/doctor?name=c", headers=headers)).json()["connectors"]["c"]


@pytest.mark.parametrize("shared", [False, True], ids=["own", "shared"])
@pytest.mark.parametrize("type", PATHS)
async def test_each_person_gets_their_own_account(serve, upstream, type, shared):
    vendor = Vendor(upstream, type)
    field = {"slack": "botToken", "linear": "apiKey"}.get(type, "token")
    server = await serve({"c": vendor.entry(**APP, shared=shared, **{field: vendor.token("boss")})})
    ada, grace = await person(server, "ada"), await person(server, "grace")
    before = await report(server, ada)
    assert (before["oauth"], before["account"]) == ("ready", "boss" if shared else None)
    for headers, account in ((ada, "ada"), (grace, "grace")):
        saved = await connect(server, vendor, headers, account)
        assert saved.is_success, saved.text
    reports = [await report(server, each) for each in (ada, grace, None)]
    assert [each["account"] for each in reports] == ["ada", "grace", "boss"]
    shown = str([before, reports, saved.text])
    assert not [secret for secret in (*vendor.accounts, APP["clientSecret"]) if secret in shown]


async def test_a_teammate_never_gets_linears_app_as_their_account(serve, upstream):
    server = await serve({"c": Vendor(upstream, "linear").entry(**APP, oauthActor="app")})
    theirs = query_of(
        (await leave(server, ROUTE, await person(server, "ada"), redirect=True))["url"]
    )
    assert (theirs.get("actor"), theirs["scope"]) == (None, "read,write")
    assert query_of((await leave(server, ROUTE, None, redirect=True))["url"])["actor"] == "app"


async def test_slacks_bot_token_is_not_taken_for_the_persons(serve, upstream):
    slack = Vendor(upstream, "slack")
    only_bot = {"ok": True, "access_token": slack.token("the bot"), "authed_user": {"id": "U1"}}
    upstream.post("/oauth.v2.access").answers(only_bot)
    ada = await person(server := await serve({"c": slack.entry(**APP)}), "ada")
    assert not (await connect(server, slack, ada, "ada")).is_success
    assert (await report(server, ada))["state"] == "unset"


@pytest.mark.parametrize("shared", [False, True], ids=["own", "shared"])
async def test_a_hosted_mcp_server_needs_no_app(serve, upstream, shared):
    service = Hosted(upstream)
    server = await serve({"c": service.entry(oauth={}, shared=shared)})
    people = {"boss": None} | {name: await person(server, name) for name in ("ada", "grace")}
    for name, headers in people.items():
        saved = await connect(server, service, headers, name)
        assert saved.is_success, saved.text
    for name, headers in people.items():
        assert (await call(server, "c_mcp_whoami", headers))["data"]["user"] == name


async def test_a_sign_in_begun_on_one_replica_ends_on_another(serve, github, postgres, tmp_path):
    both = {VARIABLE: new_key(), "NIKHUB_API_KEY": "operator-key"}
    homes = [{f"XDG_{kind}_HOME": str(tmp_path / n) for kind in ("STATE", "DATA")} for n in "ab"]
    connectors, database = {"c": github.entry(**APP)}, postgres.new_database()
    a, b = [await serve(connectors, both | home, database=database) for home in homes]
    begun = await leave(a, ROUTE, ada := await person(a, "ada"), redirect=True)
    assert (await come_back(b, begun, github.consent(begun["url"]), ROUTE, ada)).is_success

    async def is_known():
        return (await report(a, ada))["account"] == "ada"

    await eventually(is_known)


async def test_an_answer_serves_only_the_person_tab_and_connector_that_asked(serve, github):
    server = await serve({"c": github.entry(**APP), "d": github.entry(**APP)})
    ada, grace = await person(server, "ada"), await person(server, "grace")
    begun = await leave(server, ROUTE, ada, redirect=True)
    address = github.consent(begun["url"])
    for wrong in (
        (begun, address, ROUTE, grace),
        ({"proof": None}, address, ROUTE, ada),
        (begun, address, "/connectors/d/auth/oauth", ada),
        (begun, address.replace("/c/", "/d/"), ROUTE, ada),
    ):
        assert (await come_back(server, *wrong)).status_code == 400
    assert not github.exchanges.requests
    assert (await come_back(server, begun, address, ROUTE, ada)).is_success
    _, agent = await new_key_of(server, ada)
    assert (await server.client.post(ROUTE, headers=agent)).status_code == 403


@pytest.mark.parametrize("status", [403, 500])
async def test_a_new_login_that_fails_its_check_leaves_the_working_one(serve, github, status):
    ada = await person(server := await serve({"c": github.entry(**APP)}), "ada")
    await connect(server, github, ada, "ada")
    refused = await connect(server, github, ada, Answer({"message": "No"}, status))
    assert refused.status_code == 409 and "keeps its token" in refused.text
    assert (await report(server, ada))["account"] == "ada"


@pytest.mark.parametrize(("app", "lacks"), [({}, "clientId"), ({"clientId": "x"}, "clientSecret")])
async def test_a_missing_app_is_explained_with_the_address_to_register(serve, github, app, lacks):
    ada = await person(server := await serve({"c": github.entry(**app)}), "ada")
    error = (await server.client.post(ROUTE, json={"redirect": True}, headers=ada)).json()["error"]
    for part in ("operator must", f"connectors.c.{lacks}", f"{PUBLIC}/connectors/c/auth/callback"):
        assert part in error["hint"]


async def test_without_a_public_address_only_this_machine_is_redirected_to(serve, github):
    server = await serve({"c": github.entry(**APP)}, publicUrl=None)
    begun = await leave(server, ROUTE, None, redirect=True)
    assert begun["redirect_uri"] == f"{server.url}/connectors/c/auth/callback"
    host = {"Host": "hub.example.com"}
    assert (
        "publicUrl" in (await server.client.post(ROUTE, json={"redirect": True}, headers=host)).text
    )


async def test_a_login_is_saved_only_as_the_credential_that_it_was_begun_for(serve, github):
    server = await serve({"c": github.entry(**APP)})
    ada = await person(server, "ada")
    work = ada | {"Nikhub-Credential": "c=work"}
    begun = await leave(server, ROUTE, work, redirect=True)
    address = github.consent(begun["url"], "ada")
    assert (await come_back(server, begun, address, ROUTE, ada)).status_code == 400
    assert (await come_back(server, begun, address, ROUTE, work)).is_success
    saved = (await server.client.get("/credentials", headers=ada)).json()
    assert saved == [{"connector": "c", "id": "work"}]
