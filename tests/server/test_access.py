import base64
import os
import re

import httpx
import pytest

from hub.server.access import Access, Role
from hub.server.routes import AREAS
from tests.server.harness import AGENT, OTHER, bearer

ROUTES = [route for area in AREAS for route in area.routes]
KEYLESS = {
    "GET /connectors",
    "GET /connectors/status",
    "GET /openapi.json",
    "GET /readyz",
    "POST /connectors/invalidate",
    "POST /connectors/{name}/invalidate",
    "POST /connectors/{name}/auth",
    "DELETE /connectors/{name}/auth",
}


async def status(server, method, path, headers=None):
    """Of a request that has only these headers."""
    url = server.url + re.sub(r"\{.*?\}", "x", path)
    request = httpx.Request(method, url, headers=httpx.Headers(headers, encoding="utf-8"))
    response = await server.client.send(request, stream=True)
    await response.aclose()
    return response.status_code


async def admitted(server, headers=None):
    guarded = [route for route in ROUTES if route.access is not Access.OPEN]
    return {
        f"{route.method} {route.path}"
        for route in guarded
        if await status(server, route.method, route.path, headers) not in (401, 403)
    }


def basic(login):
    return {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}


async def test_with_no_key_only_nikclis_routes_answer(server):
    assert await admitted(server) == KEYLESS


@pytest.mark.parametrize("variable", ["NIKHUB_API_KEY", "NIKCLI_SERVER_PASSWORD"])
async def test_a_configured_secret_closes_all_but_the_open_routes(host, variable):
    server = await host(**{variable: "a-configured-secret"})
    assert await admitted(server) == set()
    assert await status(server, "GET", "/healthz") == 200
    assert await status(server, "GET", "/tools", bearer(server.key)) == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "hub.example.com"},
        {"Host": "localhost.example.com:80"},
        {"Host": "127.0.0.1.example.com"},
        {"Origin": "https://example.com"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"Forwarded": "for=127.0.0.1"},
        bearer("wrong"),
        bearer("é"),
        {"Authorization": "Bearer"},
        basic("nikcli:"),
    ],
    ids=str,
)
async def test_a_request_that_is_not_plainly_local_is_refused(server, headers):
    assert await status(server, "GET", "/connectors", headers) in (401, 403)


@pytest.mark.parametrize("name", ["localhost:4096", "LOCALHOST", "[::1]:4096", "[::1]"])
async def test_loopback_goes_by_several_names(server, name):
    headers = {"Host": name, "Origin": f"http://{name}"}
    assert await status(server, "GET", "/connectors", headers) == 200


async def test_a_key_works_behind_a_proxy_but_pages_need_a_listed_origin(host, desk, nikhub):
    nikhub.configure(desk.connectors(), server={"origins": ["https://Hub.example.com/"]})
    server = await host()
    proxied = bearer(server.key) | {"Host": "other.example.com", "X-Forwarded-For": "192.0.2.1"}
    for origin, expected in {
        "": 200,
        "https://hub.example.com": 200,
        "https://other.example.com": 403,
    }.items():
        assert await status(server, "GET", "/tools", proxied | {"Origin": origin}) == expected


async def test_nikclis_password_is_the_operators(host):
    server = await host(NIKCLI_SERVER_PASSWORD="pässword:1", NIKCLI_SERVER_USERNAME="ada")
    assert await status(server, "GET", "/config", basic("ada:pässword:1")) == 200
    for wrong in (basic("nikcli:pässword:1"), basic("ada:x"), {"Authorization": "Basic !"}):
        refused = await server.client.get("/config", headers=wrong)
        assert refused.status_code == 401 and "Basic" in refused.headers["www-authenticate"]


async def test_an_agent_cannot_approve_or_configure_and_a_user_cannot_configure(server):
    agents, users = await admitted(server, AGENT), await admitted(server, OTHER)
    assert "POST /tools/{name}" in agents and "POST /approvals/{id}/approve" in users
    assert not [route for route in agents if re.search("/approvals|/config|/auth", route)]
    assert not [route for route in users if "/config" in route]


def test_no_level_of_access_is_an_alias_of_another():
    assert len(Access) == len(Access.__members__)
    assert [level for level in Access if level.admits(Role.NOBODY)] == [Access.OPEN]


async def test_the_made_key_is_private_and_outlasts_the_server(host, nikhub):
    first, second = await host(), await host()
    file = nikhub.folders.state / "api-key"
    assert first.key == second.key == file.read_text().strip()
    assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600
    assert first.site.link == f"{first.url}/#key={first.key}"


async def test_a_configured_key_is_never_shown(host):
    server = await host(NIKHUB_API_KEY="a-configured-secret")
    assert server.site.link == f"{server.url}/"
