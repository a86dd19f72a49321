"""Signing in to the dashboard by OpenID, at a real Gitea and at a provider that misbehaves."""

import asyncio
import time
from urllib.parse import unquote, urljoin

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from hub import ConfigurationError
from hub.team import openid
from hub.team.openid_settings import OidcSettings
from tests.oauth.apps import KEYLESS, PUBLIC, RemoteApp, query_of
from tests.server.harness import bearer
from tests.support.waiting import eventually
from tests.team.conftest import call, new_key_of
from tests.team.lockers import token_of
from tests.team.signing_in import SECRET, Provider, at_gitea, come_back, gitea_app, leave


@pytest.fixture
def issuer(upstream):
    return Provider(upstream)


@pytest.fixture
def start(team, issuer):
    return lambda **oidc: team.start(jwt=None, publicUrl=PUBLIC, oidc=issuer.oidc | oidc)


async def sign_in(server, issuer, user="ada", **changes):
    begun = await leave(server)
    return await come_back(server, begun, issuer.consent(begun["url"], user, **changes))


def session(answer):
    assert answer.is_success, answer.text
    return bearer(answer.json()["token"])


async def whoami(server, headers):
    return (await server.client.get("/whoami", headers=headers)).json()


async def test_gitea_signs_people_in_across_two_replicas(team, postgres, gitea_server, tmp_path):
    oidc = {"issuer": gitea_server.site, "userClaim": "preferred_username"}
    oidc |= gitea_app(gitea_server) | {"allow": {"groups": "acme"}}
    team.configure(jwt=None, publicUrl=PUBLIC, oidc=oidc, database=postgres.new_database())
    homes = [{f"XDG_{kind}_HOME": str(tmp_path / n) for kind in ("STATE", "DATA")} for n in "ab"]
    a, b = [await team.serve(home) for home in homes]

    async def finished_on_both(user):
        begun = await leave(a)
        address = await asyncio.to_thread(at_gitea, gitea_server, begun["url"], user)
        answers = await asyncio.gather(*(come_back(each, begun, address) for each in (b, a)))
        return sorted(answers, key=lambda answer: answer.status_code)

    first, repeat = await finished_on_both("grace")
    assert repeat.status_code == 400
    grace = session(first)
    for replica in (a, b):
        assert (await whoami(replica, grace)).items() >= {"user": "grace", "role": "user"}.items()
    _, outsider = await finished_on_both("linus")
    assert outsider.status_code == 403 and "linus@acme.example may not use" in outsider.text

    async def has_ended():
        return (await b.client.get("/whoami", headers=grace)).status_code == 401

    assert (await a.client.delete("/sign-in", headers=grace)).json() == {"ended": True}
    await eventually(has_ended)


async def test_a_session_is_a_user_whose_keys_and_grants_outlive_it(start, issuer):
    server = await start()
    ada = session(await sign_in(server, issuer))
    await server.client.put("/connectors/l/auth", json={"secret": token_of("ada")}, headers=ada)
    [held] = (await server.client.get("/keys", headers=ada)).json()
    assert held["expires_at"] - held["created_at"] == pytest.approx(12 * 3600, abs=1)
    assert (await server.client.get("/users", headers=ada)).status_code == 403
    _, agent = await new_key_of(server, ada)
    tokens = await (app := RemoteApp(server)).connect(ada)

    await server.client.delete("/sign-in", headers=ada)
    assert (await server.client.get("/whoami", headers=ada)).status_code == 401
    assert (await call(server, "l_lockers_look", agent))["data"]["account"] == "ada"
    assert await app.works(tokens)


async def test_sessions_come_only_from_the_provider_and_sign_out_ends_no_other_key(start):
    server = await start()
    made = await server.client.post("/keys", json={"name": "k", "user": "ada", "role": "session"})
    assert made.status_code == 400
    _, laptop = await new_key_of(server, user="ada", role="user")
    assert (await server.client.delete("/sign-in", headers=laptop)).json() == {"ended": False}
    assert (await whoami(server, laptop))["user"] == "ada"


async def test_the_oldest_session_makes_room(start, issuer, monkeypatch):
    monkeypatch.setattr(openid, "MAX_SESSIONS", 2)
    server = await start()
    sessions = [session(await sign_in(server, issuer)) for _ in range(3)]
    assert ["user" in await whoami(server, each) for each in sessions] == [False, True, True]


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"nonce": "another"}, "another sign-in"),
        ({"nonce": None}, "another sign-in"),
        ({"azp": "another-app"}, "another sign-in"),
        ({"aud": "another-app"}, "Audience"),
        ({"iss": "https://other.example"}, "issuer"),
        ({"exp": time.time() - 3600}, "expired"),
        ({"signer": ("ES256", ec.generate_private_key(ec.SECP256R1()))}, "Signature"),
        ({"signer": ("HS256", SECRET * 2)}, "public-key"),
        ({"sub": "local"}, "cannot name a user"),
        ({"email": "ada@notacme.example"}, "may not use this hub"),
        ({"email_verified": False}, "may not use this hub"),
    ],
    ids=lambda value: "-".join(value) if isinstance(value, dict) else "",
)
async def test_a_wrong_id_token_makes_no_session(start, issuer, changes, said):
    server = await start()
    refused = await sign_in(server, issuer, **changes)
    assert said in refused.json()["message"] and "operator" in refused.json()["error"]["hint"]
    assert (await server.client.get("/keys")).json() == []


async def test_an_answer_counts_once_and_only_in_the_tab_that_asked(start, issuer):
    server = await start()
    begun, other = await leave(server), await leave(server)
    address = issuer.consent(begun["url"])
    assert begun["proof"] not in begun["url"] + address
    assert (await come_back(server, other, address)).status_code == 400
    for bad in ("", "http://[", "?state=\0"):
        body = {"address": bad, "proof": begun["proof"]}
        assert (await server.client.put("/sign-in", json=body)).status_code == 400
    assert (await come_back(server, begun, address)).is_success
    assert (await come_back(server, begun, address)).status_code == 400


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ("error=access_denied", "was declined"),
        ("error=invalid_scope&error_description=No+groups", "No groups"),
        ("code=1&iss=https://other.example", "another provider"),
    ],
)
async def test_an_answer_that_is_no_sign_in_says_why(start, answer, said):
    begun = await leave(server := await start())
    address = f"{begun['redirect_uri']}?{answer}&state={query_of(begun['url'])['state']}"
    assert said in (await come_back(server, begun, address)).json()["message"]


async def test_claims_missing_from_the_token_come_from_userinfo_about_the_same_person(
    start, issuer
):
    issuer.about["token_endpoint_auth_methods_supported"] = ["client_secret_post"]
    server = await start(userClaim="email")
    issuer.userinfo = {"sub": "ada", "email": "ada@acme.example", "email_verified": True}
    bare = {"email": None, "email_verified": None}
    ada = session(await sign_in(server, issuer, **bare))
    assert (await whoami(server, ada))["user"] == "ada@acme.example"
    assert not (await sign_in(server, issuer, "grace", **bare)).is_success
    unverified = await sign_in(server, issuer, email_verified=False)
    assert "is verified" in unverified.json()["message"]


async def test_a_wrong_secret_or_issuer_is_explained_without_the_secret(start, issuer, caplog):
    refused = await sign_in(await start(clientSecret="a-mistyped-secret"), issuer)
    assert "invalid_client" in refused.text and "hub.server.oidc" in refused.text
    assert "a-mistyped-secret" not in refused.text + caplog.text
    server = await start()
    issuer.about["issuer"] = "https://other.example"
    assert "calls itself" in (await server.client.post("/sign-in")).text
    issuer.about["issuer"] = issuer.url
    assert (await sign_in(server, issuer)).is_success


async def test_with_jwt_a_session_and_a_token_name_the_same_user(team, issuer):
    oidc = {key: value for key, value in issuer.oidc.items() if key != "issuer"}
    server = await team.start(publicUrl=PUBLIC, oidc=oidc)
    ada = session(await sign_in(server, issuer))
    await server.client.put("/connectors/l/auth", json={"secret": token_of("ada")}, headers=ada)
    assert (await call(server, "l_lockers_look", team.user("ada")))["data"]["account"] == "ada"


async def test_without_a_provider_there_is_only_the_key(team):
    server = await team.start()
    assert (await server.client.get("/sign-in", headers=KEYLESS)).json() == {"provider": None}
    assert (await server.client.post("/sign-in", headers=KEYLESS)).status_code == 404


@pytest.mark.parametrize(
    ("oidc", "server", "said"),
    [
        ({"allow": None}, {}, "say who may sign in"),
        ({"allow": {"groups": []}}, {}, "empty value"),
        ({"allow": {"email": "*acme.example"}}, {}, "not one address or domain"),
        ({"issuer": "http://sso.acme.example"}, {"jwt": None}, "https"),
        ({"clientID": "x"}, {}, "oidc.clientID"),
        ({"userClaim": "email"}, {}, "differs from jwt.userClaim"),
        ({}, {"publicUrl": None}, "needs hub.server.publicUrl"),
    ],
)
async def test_wrong_settings_stop_the_start_and_fail_the_check(team, issuer, oidc, server, said):
    with pytest.raises(ConfigurationError, match=said):
        await team.start(**{"publicUrl": PUBLIC, "oidc": issuer.oidc | oidc} | server)
    assert said in str(await (await team.open()).check_config())


@pytest.mark.parametrize(
    ("allow", "claims", "admitted"),
    [
        ({"email": "acme.example"}, {"email": "Ada@ACME.example", "email_verified": "true"}, True),
        ({"email": "acme.example"}, {"email": "a@acme.example.org", "email_verified": True}, False),
        ({"email": "*@*.acme.example"}, {"email": "a@x.acme.example", "email_verified": 1}, True),
        ({"email": "acme.example"}, {"email": "ada@acme.example"}, False),
        ({"groups": ["staff", "acme:*"]}, {"groups": ["guests", "acme:owners"]}, True),
        ({"groups": "staff"}, {"groups": ["ex-staff", {"staff": 1}]}, False),
        ({"groups": "*"}, {"groups": []}, False),
        ({"sub": 7, "hd": "acme.example"}, {"sub": "7"}, True),
        ({"sub": "abc"}, {"sub": "ABC"}, False),
    ],
)
def test_who_is_admitted(allow, claims, admitted):
    assert OidcSettings(issuer="i", clientId="c", allow=allow).admits(claims) is admitted


@pytest.fixture
def with_tokens(team, issuer):
    oidc = {key: value for key, value in issuer.oidc.items() if key != "issuer"}
    return lambda **more: team.start(publicUrl=PUBLIC, oidc=oidc | more)


async def test_a_token_is_no_way_around_allow(with_tokens, team, issuer):
    server = await with_tokens()
    outsider = {"email": "eve@other.example", "email_verified": True}
    assert (await sign_in(server, issuer, "eve", **outsider)).status_code == 403
    for token in (issuer.token("eve"), issuer.token("eve", **outsider)):
        refused = await server.client.get("/whoami", headers=bearer(token))
        assert refused.status_code == 403 and "may not use this hub" in refused.text
    insider = issuer.token("bob", email="bob@acme.example", email_verified=True)
    assert (await whoami(server, bearer(insider)))["user"] == "bob"
    moved = await server.client.get("/whoami", headers=bearer(issuer.token("bob", **outsider)))
    assert moved.status_code == 403


async def test_a_token_without_the_claim_goes_by_the_last_sign_in(with_tokens, team, issuer):
    server = await with_tokens(allow={"groups": "staff"})

    async def status(**claims):
        token = bearer(issuer.token("ada", **claims))
        return (await server.client.get("/whoami", headers=token)).status_code

    assert await status() == 403
    session(await sign_in(server, issuer, groups=["staff"]))
    assert (await status(), await status(groups=["alumni"])) == (200, 403)
    assert (await sign_in(server, issuer, groups=["alumni"])).status_code == 403
    assert await status() == 403


async def test_an_address_that_is_not_verified_is_told_so(start, issuer):
    refused = await sign_in(await start(), issuer, email_verified=None)
    assert refused.status_code == 403 and "is verified" in refused.text


@pytest.mark.parametrize("claim", ["sub", "email"])
async def test_a_name_at_a_new_provider_inherits_nothing(team, issuer, database, claim):
    claims = {"email": "ada@acme.example", "email_verified": True}

    async def account(url, **server):
        jwt = issuer.settings | {"issuer": url, "jwksUrl": f"{issuer.url}/keys", "userClaim": claim}
        running = await team.start(jwt=jwt, database=database, **server)
        headers = bearer(issuer.token("1", iss=url, **claims))
        if url == issuer.url and not server:
            body = {"secret": token_of("ada")}
            await running.client.put("/connectors/l/auth", json=body, headers=headers)
        return ((await call(running, "l_lockers_look", headers))["data"] or {}).get("account")

    assert await account(issuer.url) == "ada"
    assert await account("https://new.example") == ("ada" if claim == "email" else None)
    assert await account("https://new.example", formerIssuer=issuer.url) == "ada"
    assert await account(issuer.url, logs="text") == "ada"


async def test_a_leaver_is_found_and_revoked_by_address(team, start, issuer):
    server = await start()
    for number, name in enumerate(("ada", "bob")):
        headers = session(await sign_in(server, issuer, str(number), email=f"{name}@acme.example"))
        await new_key_of(server, headers)
    assert (await whoami(server, headers))["email"] == "bob@acme.example"
    listed = (await server.client.get("/keys")).json()
    assert {key["email"] for key in listed} == {"ada@acme.example", "bob@acme.example"}
    assert "1 (bob@acme.example)" in team.nikhub("keys", "list").stdout
    assert team.nikhub("keys", "revoke", "--user", "Bob@acme.example").status == 0
    assert {key["user"] for key in (await server.client.get("/keys")).json()} == {"0"}
    assert team.nikhub("keys", "revoke", "--user", "bob@acme.example").status == 1


@pytest.mark.parametrize("prefix", ["", "/hub"], ids=["stripped", "kept"])
@pytest.mark.parametrize("path", ["sign-in/callback", "connectors/l/auth/callback"])
async def test_under_a_prefix_the_browser_comes_back_to_the_dashboard(team, prefix, path):
    server = await team.start(publicUrl=f"{PUBLIC}/hub")
    answer = await server.client.get(f"{prefix}/{path}?code=c")
    back = urljoin(f"{PUBLIC}/hub/{path}", answer.headers["location"])
    assert unquote(back) == f"{PUBLIC}/hub/#returned={path}?code=c"
    assert 'src="/hub/dashboard/app.js"' in (await server.client.get(f"{prefix}/")).text
