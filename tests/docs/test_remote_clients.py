"""The recipe for claude.ai and ChatGPT, followed with real processes, and the page's configs."""

import json
from types import SimpleNamespace

import httpx
import pytest

from tests.docs.pages import fences, nikhub_commands, shell_lines
from tests.mcp.clients import MODERN, on_http, text
from tests.oauth.apps import PUBLIC, RemoteApp, query_of
from tests.server.harness import PATIENCE, bearer, serving
from tests.support import ROOT
from tests.support.waiting import eventually

RECIPE = ROOT / "docs/recipes/claude-ai-and-chatgpt.md"
CALLBACKS = {
    "claude.ai": "https://claude.ai/api/mcp/auth_callback",
    "chatgpt.com": "https://chatgpt.com/connector_platform_oauth_redirect",
}
"""They are never opened."""


@pytest.mark.parametrize("host", CALLBACKS)
async def test_the_recipe(nikhub, upstream, host):
    commands = [words for line in shell_lines(RECIPE) for words in nikhub_commands(line)]
    configure, serve, list_keys, revoke = commands
    upstream.get("/repos/acme/site").answers({"full_name": "acme/site", "private": True})
    nikhub.configure({"github": {"type": "github", "token": "made-up", "baseUrl": upstream.url}})
    assert nikhub(*configure).status == 0
    callback = {"redirect_uri": CALLBACKS[host]}
    with serving(nikhub, *serve[1:]) as process:
        assert process.process.stdout.readline() in fences(RECIPE, "text")[0]
        options = {"headers": bearer(process.key), "timeout": PATIENCE}
        async with httpx.AsyncClient(base_url=process.url, **options) as http:
            server = SimpleNamespace(url=process.url, key=process.key, client=http)
            app = RemoteApp(server)
            await app.register(redirect_uris=[CALLBACKS[host]])
            request = await app.ask(resource=f"{PUBLIC}/mcp", **callback)
            allowed = await app.allow(request, connectors=["github"], mode="ask")
            code = query_of(allowed.json()["redirect"])["code"]
            tokens = (await app.redeem(code, **callback)).json()
            async with on_http(server, MODERN, bearer(tokens["access_token"])) as client:
                found = await client.call_tool("github_github_get_repo", {"repo": "acme/site"})
            assert not found.is_error and "acme/site" in text(found)

            [key] = (await http.get("/keys")).json()
            listed = nikhub(*list_keys).stdout
            assert key["id"] in listed and host in listed
            assert nikhub(*revoke[:-1], key["id"]).status == 0

            async def is_refused():
                return not await app.works(tokens)

            await eventually(is_refused)


@pytest.mark.parametrize("config", fences(ROOT / "docs/remote-clients.md", "json"))
def test_the_configs_are_valid(nikhub, config):
    nikhub.environ |= {"MCP_CLIENT_ID": "id", "MCP_CLIENT_SECRET": "made-up-secret"}
    nikhub.configure({}, **json.loads(config)["hub"])
    checked = nikhub("config", "check")
    assert checked.status == 0, checked.stdout
