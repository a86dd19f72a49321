"""The consent page and the Keys page, with the official Python client as the one who asks."""

import asyncio

import httpx2
import pytest
import pytest_asyncio
from mcp import Client
from mcp.client import oauth as sdk
from mcp.client.streamable_http import streamable_http_client

from hub import Hub
from hub.server import running
from tests.mcp.clients import names
from tests.oauth.apps import RemoteApp, query_of
from tests.server import hub_desk
from tests.server.harness import PATIENCE, hosted
from tests.support.waiting import eventually

expect = pytest.importorskip("playwright.async_api", reason="Playwright is not installed.").expect
pytestmark = pytest.mark.asyncio(loop_scope="module")
NAME = "<img src=x onerror=alert(1)> App"


@pytest_asyncio.fixture(loop_scope="module")
async def server(desk, nikhub):
    listener = running.listening("127.0.0.1", 0)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    nikhub.configure(desk.connectors(), server={"publicUrl": url})
    opening = Hub.open(environ=nikhub.environ, cwd=nikhub.cwd, plugins=[hub_desk.desk])
    async with opening as hub, hosted(hub, listener=listener) as started:
        yield started


@pytest.fixture
def callback(upstream):
    """The client's own page."""
    route = upstream.get("/callback").answers(text="Back at the client.")
    route.url = f"{upstream.url}/callback"
    return route


@pytest_asyncio.fixture(loop_scope="module")
async def arrive(browser, server):
    """Follows a client's link in a new window, and signs in. A script error fails the test."""
    page, faults = await browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))

    async def open_at(address):
        await page.goto(address)
        await page.get_by_label("Key").fill(server.key)
        await page.keyboard.press("Enter")
        await page.get_by_role("heading", name="Allow access?").wait_for()
        return page

    yield open_at
    await page.context.close()
    assert not faults


async def test_a_person_allows_a_client_and_later_revokes_it(server, arrive, callback):
    url, pages = f"{server.url}/mcp", []

    async def sign_in(auth, challenge):
        asked = await auth.start_authorization(challenge=challenge, session_id="s")
        pages.append(page := await arrive(asked.url))
        for shown in (NAME, "A program on this computer", callback.url, "nobody has checked"):
            await expect(page.locator("main")).to_contain_text(shown)
        await expect(page.get_by_label("Read only")).to_be_checked()
        await expect(page.get_by_role("radio")).to_have_count(4)
        await page.get_by_role("button", name="Allow").click()
        await expect(page.locator("main")).to_contain_text("Pick at least one connector.")
        await page.get_by_role("checkbox").check()
        await page.get_by_label("Ask before each write").check()
        await page.get_by_role("button", name="Allow").dblclick()
        await page.get_by_text("Back at the client.").wait_for()
        await auth.finish_authorization(page.url, session_id="s")

    settings = sdk.ServerSettings(redirect_uri=callback.url, allow_fixed_redirect_uri=True)
    auth = sdk.OAuthApp(
        NAME,
        store=sdk.InMemoryOAuthStore(),
        authorization_handler=sign_in,
        server_settings={url: settings},
    ).auth(url, user_id="me")
    async with (
        httpx2.AsyncClient(auth=auth, timeout=PATIENCE, verify=False) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        assert "d_desk_get_card" in await asyncio.wait_for(names(client), PATIENCE)
    [key], [page] = (await server.client.get("/keys")).json(), pages
    assert (key["limits"]["connectors"], key["limits"]["mode"]) == (["d"], "ask")
    assert len(callback.requests) == 1

    await page.goto(f"{server.url}/#keys")
    await expect(page.get_by_role("article")).to_contain_text(f"{NAME} (127.0.0.1)")
    await page.get_by_role("button", name="Revoke").click()
    await page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    await expect(page.get_by_role("article")).to_have_count(0)
    assert not await RemoteApp(server).works({"access_token": await auth.get_access_token()})


async def test_a_person_denies_a_client(server, arrive, callback):
    app = RemoteApp(server)
    await app.register(redirect_uris=[callback.url])
    address = (await app.authorize(redirect_uri=callback.url)).headers["location"]
    page = await arrive(address)
    await page.get_by_role("button", name="Deny").click()
    await eventually(lambda: callback.requests)
    await page.get_by_text("Back at the client.").wait_for()
    assert query_of(page.url)["error"] == "access_denied"
    assert (await server.client.get("/keys")).json() == []
    await page.goto(address)
    await expect(page.locator("main")).to_contain_text("already answered")
    await expect(page.get_by_role("button", name="Allow")).to_have_count(0)
