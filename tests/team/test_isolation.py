"""Every route and every MCP method, tried by a stranger on what belongs to Alice and the operator.

The routes come from the server's own table. One that takes a body or a part of its path fails here
until `aims` says how to point it at something of Alice's. As a control, she makes the same
requests herself, and each must then find its mark.
"""

import asyncio
import contextlib
import re
from dataclasses import dataclass

import httpx
import mcp_types as types
import pytest
from mcp import MCPError

from hub.base import json
from hub.mcp.server import HubServer
from hub.sdk import Happening
from hub.server.access import Access, Role
from hub.server.routes import AREAS
from hub.store.feeds import FeedStore
from hub.store.happenings import came_already
from tests.agent.scripted import Model
from tests.mcp.clients import MODERN, both_eras, on_http
from tests.oauth.apps import PUBLIC, RemoteApp
from tests.plugins.mcp.hosted import Hosted
from tests.support.waiting import eventually
from tests.team.conftest import call, new_key_of
from tests.team.drill import WEBHOOK_SECRET, delivery
from tests.team.lockers import token_of
from tests.team.schemas import every_schema, tables_of

ROUTES = [route for area in AREAS for route in area.routes]
OPEN = {"/healthz", "/", "/dashboard/{name}", "/chatbot/{platform}/{connector}"}
OPEN |= {"/sign-in", "/sign-in/callback", "/connectors/{name}/auth/callback"}
OAUTH = {
    *(f"/oauth/{name}" for name in ("register", "authorize", "token", "revoke")),
    "/.well-known/oauth-protected-resource{of:path}",
    "/.well-known/oauth-authorization-server{of:path}",
    "/.well-known/openid-configuration",
}
"""Open too. With `jwt` the hub issues no tokens, so tests/oauth tries strangers on those routes."""
PRIVATE = re.compile("alice|boss", re.IGNORECASE)
"""In everything that she or the operator has, and in nothing that a stranger could be told."""
LOOK, BURN = "l_lockers_look", ("l_lockers_burn", {"thing": "a letter"})
MCP_HEADERS = {"accept": "application/json, text/event-stream"}


@dataclass
class Belongings:
    call: str
    cursor: str
    approval: str
    key: str
    session: str
    event: str
    redirect: str


def tool_calls(of):
    return [
        (LOOK, {}),
        ("l_lockers_put", {"thing": "a coat"}),
        BURN,
        ("hub_more", {"cursor": of.cursor}),
        ("hub_read", {"tool": LOOK}),
        ("hub_read", {"tool": "hub_more", "args": {"cursor": of.cursor}}),
        ("hub_run", {"steps": [{"id": "a", "tool": LOOK}]}),
        ("hub_search_tools", {"query": "locker"}),
        ("hub_status", {}),
    ]


def aims(of):
    """By route, the requests to make: a path, and perhaps a body."""
    secret = {"secret": token_of("intruder")}
    function = {"name": LOOK, "arguments": "{}"}
    turn = {"role": "assistant", "tool_calls": [{"id": "1", "function": function}]}
    session, asked = f"/sessions/{of.session}", "/oauth/requests/unknown"
    answer = of.redirect.partition("?")[2]
    return {
        "POST /keys": [("/keys", {"name": "k", "user": "alice"})],
        "DELETE /keys/{id}": [(f"/keys/{of.key}",)],
        "GET /.well-known/oauth-protected-resource{of:path}": [
            ("/.well-known/oauth-protected-resource/mcp",)
        ],
        "GET /.well-known/oauth-authorization-server{of:path}": [
            ("/.well-known/oauth-authorization-server",)
        ],
        "GET /oauth/requests/{id}": [(asked,)],
        "POST /oauth/requests/{id}/allow": [(f"{asked}/allow", {"connectors": ["l"]})],
        "POST /oauth/requests/{id}/deny": [(f"{asked}/deny",)],
        "GET /users/{user:path}/log": [("/users/alice/log",)],
        "POST /connectors/invalidate": [("/connectors/invalidate", {})],
        "POST /connectors/{name}/invalidate": [("/connectors/l/invalidate",)],
        "GET /connectors/{name}/auth": [("/connectors/l/auth",)],
        "POST /connectors/{name}/auth": [("/connectors/gh/auth", {"token": secret["secret"]})],
        "PUT /connectors/{name}/auth": [("/connectors/gh/auth", secret)],
        "POST /connectors/{name}/auth/trial": [("/connectors/l/auth/trial", secret)],
        "POST /connectors/{name}/auth/oauth": [("/connectors/wiki/auth/oauth",)],
        "PUT /connectors/{name}/auth/oauth": [
            ("/connectors/begun/auth/oauth", {"address": of.redirect})
        ],
        "GET /connectors/{name}/auth/callback": [(f"/connectors/begun/auth/callback?{answer}",)],
        "PUT /sign-in": [("/sign-in", {"address": of.redirect, "proof": ""})],
        "DELETE /connectors/{name}/auth": [(f"/connectors/{n}/auth",) for n in ("l", "l@work")],
        "PUT /config/connectors/{name}": [("/config/connectors/new", {"type": "gadget"})],
        "PATCH /config/connectors/{name}": [("/config/connectors/l", {"fields": {}})],
        "DELETE /config/connectors/{name}": [("/config/connectors/l",)],
        "PUT /config/keys/{key}": [("/config/keys/connectors.l.shared", {"value": True})],
        "DELETE /config/keys/{key}": [("/config/keys/hub.mode",)],
        "GET /tools/{name}": [(f"/tools/{LOOK}",)],
        "GET /tools/{name}/form": [(f"/tools/{LOOK}/form",)],
        "POST /tools/{name}": [(f"/tools/{name}", args) for name, args in tool_calls(of)],
        "POST /respond": [("/respond", {"format": "openai", "output": turn})],
        "POST /prompts/{name}": [(f"/prompts/{LOOK}", {})],
        "POST /workflows/run": [("/workflows/run", {"workflow": [{"id": "a", "tool": LOOK}]})],
        "POST /workflows/attended": [("/workflows/attended", {"workflow": [{"tool": LOOK}]})],
        "POST /workflows/answers/{ticket}": [(f"/workflows/answers/{'0' * 32}", {})],
        "POST /log/{id}/undo": [(f"/log/{of.call}/undo",)],
        "POST /approvals/{id}/approve": [(f"/approvals/{of.approval}/approve",)],
        "POST /approvals/{id}/deny": [(f"/approvals/{of.approval}/deny",)],
        "POST /chatbot/{platform}/{connector}": [("/chatbot/github/gh", {})],
        "POST /inbox/{id}/replay": [(f"/inbox/{of.event}/replay",)],
        "POST /sessions": [("/sessions", {})],
        "GET /sessions/{id}": [(session,)],
        "POST /sessions/{id}/chat": [(f"{session}/chat", {"message": "Hello"})],
        "POST /sessions/{id}/cancel": [(f"{session}/cancel",)],
        "PUT /sessions/{id}/mode": [(f"{session}/mode", {"mode": "plan"})],
        "POST /sessions/{id}/rollback": [(f"{session}/rollback", {"to": 0})],
        "DELETE /sessions/{id}": [(session,)],
        "GET /dashboard/{name}": [("/dashboard/index.html",)],
    }


def requests_for(route, of):
    if any(parameter.place in ("path", "body") for parameter in route.parameters):
        name = f"{route.method} {route.path}"
        assert name in aims(of), f"Say in `aims` how another user would try {name}."
        return [(*aim, None)[:2] for aim in aims(of)[name]]
    queries = {"after": 0, "id": of.call, "detail": "true", "all": "true", "user": "alice"}
    taken = [p.spelling for p in route.parameters if p.spelling in queries]
    return [(route.path, None), *((f"{route.path}?{n}={queries[n]}", None) for n in taken)]


async def send(server, route, path, body, headers):
    """The status and the text, or as much of a stream as comes at once."""
    text = ""
    async with (
        httpx.AsyncClient(base_url=server.url, verify=False, timeout=60) as client,
        client.stream(route.method, path, json=body, headers=headers) as response,
    ):
        is_stream = "event-stream" in response.headers.get("content-type", "")
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(0.3 if is_stream else None):
                async for chunk in response.aiter_text():
                    text += chunk
    return response.status_code, text


async def sweep(server, of, headers_for):
    """Lists come first and removals last, so that each request has something to find."""
    order = sorted(ROUTES, key=lambda route: (route.method == "DELETE", route.method != "GET"))
    for route in order:
        for path, body in requests_for(route, of):
            yield (
                route,
                f"{path} {body}",
                *await send(server, route, path, body, headers_for(route)),
            )


@pytest.fixture
async def scene(team, lockers, upstream, database):
    (model := Model(upstream)).says("Hello.")
    hook = {"type": "github", "baseUrl": upstream.url, "webhookSecret": WEBHOOK_SECRET}
    agents = {"default": model.agent}
    wikis = dict.fromkeys(("wiki", "begun"), (hosted := Hosted(upstream)).entry(oauth={}))
    server = await team.start(
        {"l": lockers.entry(spareToken=token_of("boss's spare")), "gh": hook, **wikis},
        environ={"NIKCLI_L_TOKEN": token_of("boss")},
        hub={"agents": agents, "mode": "edit"},
        database=database,
    )
    client, alice = server.client, await team.sign_in(server, "alice")
    await team.sign_in(server, "alice", "alice-at-work", {"Nikhub-Credential": "l=work"})
    for owner in (None, alice):
        assert PRIVATE.search((await call(server, LOOK, owner))["data"]["holds"])
        keyed = (owner or {}) | {"Idempotency-Key": "once"}
        written = await call(server, "l_lockers_put", keyed, thing="alice's or boss's diary")
        pile = await call(server, LOOK, owner, "?forAgent", at="pile")
        waiting = await call(server, BURN[0], owner, **BURN[1])
    content, headers = delivery("for the boss's eyes")
    assert (await client.post("/chatbot/github/gh", content=content, headers=headers)).is_success
    begun = await client.post("/connectors/begun/auth/oauth", headers=alice)
    belongings = Belongings(
        redirect=hosted.consent(begun.json()["url"], "alice"),
        call=written["meta"]["id"],
        cursor=pile["next"],
        approval=waiting["meta"]["approval"]["id"],
        key=(await new_key_of(server, alice, name="alice's bot"))[0],
        session=(await client.post("/sessions", json={}, headers=alice)).json()["id"],
        event=(await client.get("/inbox")).json()[0]["id"],
    )
    return server, belongings


async def their_state(server, team):
    """The config, and Alice's and the operator's rows of every table that has an owner."""
    database, rows = server.site.hub._services.store.database, {}
    for schema in every_schema():
        for table in (table for table, is_owned in tables_of(schema) if is_owned):
            mine = schema(f"SELECT * FROM {table} WHERE owner IN ('alice', 'local')")
            rows[table] = sorted(map(json.dumps, await database.run(mine)))
    assert all(rows[table] for table in ("calls", "logins", "api_keys", "approvals", "shelf"))
    return rows, {file: file.read_text() for file in team.nikhub.folders.config.glob("*.json")}


@contextlib.asynccontextmanager
async def nothing_of_theirs_is_touched(server, team, upstream):
    before, asked = await their_state(server, team), len(upstream.requests)
    yield
    assert await their_state(server, team) == before
    assert not [r for r in upstream.requests[asked:] if PRIVATE.search(str(r.headers))]
    for owner in (None, team.user("alice")):
        assert (await call(server, LOOK, owner))["success"]


async def test_no_route_gives_a_stranger_anything(scene, team, upstream):
    server, of = scene
    mallory = await team.sign_in(server, "mallory")
    strangers = [
        (Role.AGENT, (await new_key_of(server, mallory))[1] | {"Idempotency-Key": "once"}),
        (Role.USER, mallory | {"Idempotency-Key": "once"}),
        (Role.USER, team.user("trudy")),
        (Role.USER, team.user("oscar") | {"Nikhub-Credential": "l=work"}),
        (Role.MONITOR, (await new_key_of(server, role="monitor"))[1]),
        (Role.NOBODY, {}),
    ]
    async with nothing_of_theirs_is_touched(server, team, upstream):
        for role, headers in strangers:
            async for route, asked, status, text in sweep(server, of, lambda _, h=headers: h):
                seen = f"{role.name} {route.method} {asked}: {status} {text[:300]}"
                assert status < 500 and not PRIVATE.search(text), seen
                if not route.access.admits(role):
                    assert status in (401, 403), seen
                elif any(id_ in asked.partition("?")[0] for id_ in vars(of).values()):
                    assert status == 404, seen
                else:
                    ids = {of.call, of.approval, of.key, of.session, of.event}
                    assert not [id_ for id_ in ids if id_ in text], seen


async def test_the_same_requests_find_their_mark_when_the_owner_makes_them(scene, team):
    server, of = scene
    operator, revealing = dict(server.client.headers), set()

    def owner(route):
        return team.user("alice") if route.access.admits(Role.USER) else operator

    async for route, asked, status, text in sweep(server, of, owner):
        if route.access is not Access.OPEN and not route.path.startswith(("/mcp", "/oauth/")):
            is_final = "a decision is final" in text  # It has just been approved.
            assert status < 300 or status == 428 or is_final, f"{route.method} {asked}: {text}"
        revealing |= {route.path} if PRIVATE.search(text) else set()
    assert revealing >= {"/log", "/log/stream", "/keys", "/tools/{name}", "/respond", "/inbox"}


def test_only_these_routes_need_no_key_and_only_the_operator_has_the_config():
    assert {route.path for route in ROUTES if route.access is Access.OPEN} == OPEN | OAUTH
    assert {r.access for r in ROUTES if r.path.startswith("/config")} == {Access.OPERATOR}


async def accept(context, params):
    return types.ElicitResult(action="accept", content={"approve": True})


async def every_mcp_method(server, era, headers, of):
    """All that a client is told."""
    told = []

    async def tell(asking):
        try:
            told.append(str(await asking))
        except MCPError as error:
            told.append(str(error))

    async def listen(client):
        if era != "legacy":
            async with client.listen(tools_list_changed=True) as subscription:
                return vars(subscription)
        return None

    async def greeting(client):
        return client.instructions

    async with on_http(server, era, headers, elicitation_callback=accept) as client:
        methods = {
            "server/discover": [lambda: greeting(client)],
            "ping": [client.session.send_ping],
            "tools/list": [client.list_tools],
            "tools/call": [lambda c=c: client.call_tool(*c) for c in tool_calls(of)],
            "prompts/list": [client.list_prompts],
            "prompts/get": [lambda: client.get_prompt(LOOK)],
            "subscriptions/listen": [lambda: listen(client)],
        }
        assert methods.keys() == HubServer(None, None)._request_handlers.keys()
        for attempts in methods.values():
            for attempt in attempts:
                await tell(attempt())
    return "\n".join(told)


@both_eras
@pytest.mark.filterwarnings("ignore:.*ping")
async def test_no_mcp_method_gives_a_stranger_anything(scene, team, upstream, era):
    server, of = scene
    mallory = await team.sign_in(server, "mallory")
    async with nothing_of_theirs_is_touched(server, team, upstream):
        told = await every_mcp_method(server, era, mallory, of)
        assert "what mallory keeps" in told and not PRIVATE.search(told)
        assert not PRIVATE.search(await every_mcp_method(server, era, team.user("oscar"), of))
    told = await every_mcp_method(server, era, team.user("alice"), of)
    assert "what alice keeps" in told and "that alice keeps" in told


@pytest.mark.parametrize("database", [None])
async def test_an_mcp_session_is_its_openers_alone(scene, team):
    server, _ = scene
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}

    def ask(user, method, params=None, *, verb="POST", **headers):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        headers = team.user(user) | MCP_HEADERS | headers
        return server.client.request(verb, "/mcp", json=body, headers=headers)

    opened = await ask("alice", "initialize", hello)
    hers = {"mcp-session-id": opened.headers["mcp-session-id"]}
    for verb in ("POST", "GET", "DELETE"):
        assert (await ask("mallory", "tools/list", verb=verb, **hers)).status_code == 404
    assert (await ask("alice", "tools/list", **hers)).status_code == 200


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
async def test_every_table_is_put_to_work_on_postgresql(scene, team, postgres):
    """Each schema's own code runs there, by way of the feature that it serves."""
    server, of = scene
    alice, url = team.user("alice"), server.site.settings.team.database
    tables = {table for schema in every_schema() for table, _ in tables_of(schema)}
    await server.client.post(f"/sessions/{of.session}/chat", json={"message": "Hi"}, headers=alice)
    async with on_http(server, MODERN, alice, elicitation_callback=accept) as client:
        await client.call_tool(BURN[0], {"thing": "a note"})  # It is approved, and takes its turn.
        await client.session.call_tool(*BURN, allow_input_required=True)
    run = {"workflow": [{"tool": "l_lockers_put", "args": {"thing": "a hat"}}]}
    await server.client.post("/workflows/run", json=run, headers=alice | {"Idempotency-Key": "k"})
    config = server.site.hub.config
    config.set("hub.workflows.look", {"steps": [{"id": "a", "tool": LOOK}]}, scope="global")
    trigger = {"connector": "gh", "on": "issue_comment.created", "workflow": "look"}
    config.set("hub.triggers.comment", trigger, scope="global")
    content, headers = delivery("Have a look")
    await server.client.post("/chatbot/github/gh", content=content, headers=headers)

    async def is_handled():
        return postgres.ask("SELECT 1 FROM jobs WHERE handler <> '' AND state = 'done'", url)

    await eventually(is_handled)
    await FeedStore(server.site.hub._runtime.services.store.database).take("a feed")
    database, told = server.site.hub._runtime.services.store.database, [Happening("a label", 1.5)]
    assert not await came_already(database, "gh", "by webhook", told, delivered=2.5)
    assert await came_already(database, "gh", "by polling", told, delivered=None)
    await RemoteApp(await team.start(database=url, jwt=None, publicUrl=PUBLIC)).connect()
    await server.site.hub.log()
    assert [t for t in tables if not postgres.ask(f"SELECT 1 FROM {t} LIMIT 1", url)] == []
