import re

import pytest

from tests.server.harness import AGENT, OTHER

pytestmark = pytest.mark.asyncio(loop_scope="module")

NO_KEY = {"Authorization": ""}


async def test_the_shell_needs_no_key_and_may_load_nothing_from_elsewhere(server):
    page = await server.client.get("/", headers=NO_KEY)
    assert page.headers["content-security-policy"].startswith("default-src 'none';")
    assert not re.search(r"unsafe|http|\*", page.headers["content-security-policy"])
    names = re.findall(r'"(dashboard/[^"]+)"', page.text)
    assert names
    for name in names:
        assert (await server.client.get(name, headers=NO_KEY)).status_code == 200
    for name in ("missing.js", "..%2Faccess.py", "..%5Caccess.py"):
        assert (await server.client.get(f"/dashboard/{name}")).status_code == 404


async def test_the_reports_are_closed_to_agents_and_to_strangers(server):
    for route, user in (("/doctor", 200), ("/stats", 200), ("/connector-types", 403)):
        answers = [
            await server.client.get(route, headers=who) for who in ({}, OTHER, AGENT, NO_KEY)
        ]
        assert [answer.status_code for answer in answers] == [200, user, 403, 401]


async def test_a_user_sees_only_their_own_figures(server):
    await server.client.post("/tools/d_desk_get_card", json={"id": 1})
    ours, theirs = [(await server.client.get("/stats", headers=who)).json() for who in ({}, OTHER)]
    assert (ours["total"]["calls"], theirs["total"]["calls"], theirs["tools"]) == (1, 0, [])


async def test_the_form_for_a_new_connector_takes_no_secret(server):
    types = {each["type"]: each for each in (await server.client.get("/connector-types")).json()}
    fields = types["github"]["settings"]["properties"]
    assert "clientId" in fields
    assert not fields.keys() & {"clientSecret", "privateKey", "webhookSecret"}
