"""The flows against Authlib's server."""

import asyncio
import os
import socket
from dataclasses import replace

import httpx
import pytest

from hub.base import secrets
from hub.base.errors import AuthError, ConfigurationError, NetworkError
from hub.credentials import Credentials, LocalAuthStore, Login, Wanted, oauth
from hub.credentials.oauth import grants
from tests.credentials.standard import ANY_PORT, browse, flows, send, sign_in

CONFIDENTIAL = {"clientId": "confidential", "clientSecret": "the-client-secret"}


def client_of(service, flows=flows, **settings):
    settings = {"clientId": "public", "redirectUri": ANY_PORT} | settings
    return oauth.Client(flows, settings, service.url, send)


async def accepts(provider, token):
    headers = {"Authorization": f"Bearer {token}"}
    return (await send(httpx.Request("GET", f"{provider.url}/me", headers=headers))).status == 200


@pytest.fixture
async def wanted(provider, file_store):
    """A connector that has signed in."""
    login = await sign_in(client_of(provider))
    file_store.save("work", {"token": login}, type="standard", origin=provider.url)
    return Wanted(name="work", type="standard", origin=provider.url)


async def renew(provider, store, wanted):
    stale = Credentials({}, store).resolve(wanted)
    return await oauth.renew(client_of(provider), store, wanted, stale)


@pytest.mark.parametrize(
    ("settings", "basic"), [({}, False), (CONFIDENTIAL, False), (CONFIDENTIAL, True)]
)
async def test_the_code_flow_gives_a_token_that_works_until_revoked(provider, settings, basic):
    client = client_of(
        provider, replace(flows, oauth=replace(flows.oauth, basic=basic)), **settings
    )
    login = await sign_in(client)
    assert await accepts(provider, login.value)
    assert (login.scopes, login.oauth) == (("read", "write"), True)
    assert secrets.redact(login.refresh_token) == secrets.MASK
    assert await oauth.revoke(client, login)
    assert not await accepts(provider, login.value)


async def test_visits_without_our_state_are_turned_away_and_the_sign_in_goes_on(provider):
    async def person(prompt):
        callback = httpx.URL(httpx.URL(prompt.url).params["redirect_uri"])
        with socket.create_connection((callback.host, callback.port)):  # A browser's spare one.
            for query in ({"code": "stale", "state": "é"}, {"code": "stale"}, {}):
                assert (await browse(callback.copy_with(params=query))).status == 400
            assert "close this tab" in (await browse(prompt.url)).text

    assert await accepts(provider, (await sign_in(client_of(provider), person)).value)


async def test_a_code_from_another_sign_in_fails_pkce(provider):
    async def person(prompt):
        await browse(httpx.URL(prompt.url).copy_set_param("code_challenge", "x" * 43))

    with pytest.raises(AuthError, match="invalid_grant"):
        await sign_in(client_of(provider), person)


async def test_declining_in_the_browser_is_reported(provider):
    provider.consents = False
    with pytest.raises(AuthError, match="was declined"):
        await sign_in(client_of(provider))


async def test_an_abandoned_sign_in_ends(provider, monkeypatch):
    monkeypatch.setattr(grants, "BROWSER_WAIT", 0.01)
    with pytest.raises(AuthError, match="not finished in time"):
        await oauth.login(client_of(provider), lambda prompt: None)


@pytest.mark.parametrize("approves", [True, False])
async def test_the_device_flow_polls_until_the_person_decides(provider, monkeypatch, approves):
    monkeypatch.setattr(grants, "SLOW_DOWN", 0.01)
    provider.slow_downs = 1

    async def person(prompt):
        assert prompt.url == f"{provider.url}/activate"
        provider.before_answering = lambda: (
            len(provider.grants) > 1 and provider.decisions.setdefault(prompt.code, approves)
        )

    signing_in = sign_in(client_of(provider, redirectUri=None, oauthScopes=["read"]), person)
    if approves:
        login = await signing_in
        assert await accepts(provider, login.value)
        assert login.scopes == ("read",)
    else:
        with pytest.raises(AuthError, match="was declined"):
            await signing_in
    assert len(provider.grants) == 3


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"clientId": None}, ConfigurationError, "config set connectors.NAME.clientId"),
        ({"redirectUri": "https://example.com/cb"}, ConfigurationError, "not an address on this"),
        ({"redirectUri": "http://localhost:port/"}, ConfigurationError, "not an address on this"),
        ({"clientId": "unknown", "redirectUri": None}, AuthError, "invalid_client"),
        (CONFIDENTIAL | {"clientSecret": "wrong"}, AuthError, "invalid_client.*clientSecret"),
    ],
)
async def test_a_wrong_set_up_names_its_cure(provider, settings, error, words):
    with pytest.raises(error, match=words):
        await sign_in(client_of(provider, **settings))


async def test_a_busy_redirect_port_is_named(provider):
    with pytest.raises(ConfigurationError, match=r"Cannot listen on port \d+"):
        await sign_in(client_of(provider, redirectUri=f"{provider.url}/callback"))


async def test_a_rotated_refresh_token_survives_restarts(provider, wanted, folders):
    keys = set()
    for _ in range(3):
        fresh = await renew(provider, LocalAuthStore(folders, os.environ), wanted)
        assert await accepts(provider, fresh.value)
        keys.add(fresh.account_key)
    assert len(keys) == 1
    assert [token.revoked for token in provider.tokens] == [True, True, True, False]


async def test_a_refused_refresh_asks_for_a_new_sign_in(provider, wanted, file_store):
    provider.tokens[0].revoked = True
    with pytest.raises(AuthError, match=r"invalid_grant.*nikhub connectors auth work --oauth"):
        await renew(provider, file_store, wanted)


async def test_a_logout_during_a_refresh_stands(provider, wanted, file_store):
    provider.before_answering = lambda: file_store.delete("work")
    with pytest.raises(AuthError, match="replaced or removed"):
        await renew(provider, file_store, wanted)
    assert file_store.get("work", "token") is None


async def test_tasks_that_meet_one_expired_token_share_a_refresh(provider, wanted, file_store):
    fresh = await asyncio.gather(*(renew(provider, file_store, wanted) for _ in range(5)))
    assert {credential.value for credential in fresh} == {provider.tokens[1].issued["access_token"]}
    assert provider.grants.count("refresh_token") == 1


async def test_a_token_that_we_did_not_issue_is_never_revoked(provider):
    login = await sign_in(client_of(provider))
    assert not await oauth.revoke(client_of(provider), Login(login.value))
    assert await accepts(provider, login.value)


@pytest.mark.parametrize("answer", [{"status": 503}, {"text": "<html>Sign in to the Wi-Fi"}])
async def test_an_outage_is_not_taken_for_a_dead_login(upstream, file_store, answer):
    upstream.post("/token").answers(**answer)
    login = Login("access", "refresh", client_id="public")
    file_store.save("work", {"token": login}, type="standard", origin=upstream.url)
    with pytest.raises(NetworkError):
        await renew(upstream, file_store, Wanted(name="work", type="standard", origin=upstream.url))
    assert file_store.get("work", "token").refresh_token == "refresh"
