import asyncio

import pytest

from hub.agent.bots.notices import HELD, STOPPED
from hub.base import json
from hub.webhooks import failures
from hub_github.sandbox import sandbox
from tests.agent import planted
from tests.agent.scripted import Broken, Call, github
from tests.server.harness import hosted
from tests.support.waiting import eventually
from tests.webhooks import senders

ANSWER = "Not before Friday."
ADA = {"allow": ["@Ada"]}
PLATFORMS = {  # Who mentions the bot, where the reply goes, and what puts it in the thread.
    "slack": ("U0ADA00001", "/api/chat.postMessage", "1700000000.000001"),
    "github": ("ada", "/repos/acme/site/issues/1/comments", "/1/"),
    "linear": ("ada@acme.example", "/graphql", "00000000-0000-0000-0000-000000000001"),
    "discord": ("400", "/api/v10/webhooks/100/{token}/messages/@original", senders.discord.token),
    "teams": ("aad-ada", "/emea/v3/conversations/{+rest}", "messageid"),
    "gchat": ("ada@acme.example", "/v1/spaces/AAAA/messages", "threads/T"),
}
SENT = {
    "ok": True,
    "id": "9",
    "name": "spaces/AAAA/messages/9",
    "channel": "C0GENERAL1",
    "ts": "1.9",
    "html_url": "https://github.com/acme/site/issues/1#issuecomment-9",
    "channel_id": "200",
}
LINEAR = {
    "viewer": {"id": "app", "name": "Acme bot"},
    "agentSession": {"id": "1", "issue": {"identifier": "ENG-1", "team": {"key": "ENG"}}},
    "agentActivityCreate": {"success": True, "agentActivity": {"id": "9"}},
}


@pytest.fixture
def site(upstream):
    return planted.serve(upstream)


@pytest.fixture
def bot_on(open_hub, upstream):
    """A GitHub bot on the public repository, beside a second connector."""

    def open_one(bot=ADA, agent=None, **options):
        entry = senders.github.entry(upstream)
        return open_hub(
            agent, connectors={"github": entry | {"bot": bot}, "more": entry}, **options
        )

    return open_one


@pytest.fixture(autouse=True)
def _retries_only_on_replay(monkeypatch):
    monkeypatch.setattr(failures, "BACKOFF", (3600,) * len(failures.BACKOFF))


async def deliver(hub, payload):
    """Gives the event once it has been handled."""
    acknowledged = await senders.github.send(hub, payload)
    await hub.inbox.drain()
    return await hub.inbox.event(acknowledged.event)


async def is_busy(hub):
    pending = await hub.inbox.events(state="pending")
    return any(not any(job["error"] for job in event["jobs"]) for event in pending)


def replies(site):
    return [comment["body"] for comment in site["comments"][len(sandbox.seed()["comments"]) :]]


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_a_signed_delivery_is_answered_once_in_its_thread(
    model, open_hub, upstream, platform
):
    sender, (person, path, thread) = senders.SENDERS[platform], PLATFORMS[platform]
    for method in ("POST", "PATCH"):
        upstream.on(method, path).answers(SENT | {"data": LINEAR})
    upstream.get("/repos/acme/site").answers({"private": False})
    upstream.get("{+any}/pagedmembers").answers({"members": [{"userRole": "guest"}]})
    model.says(ANSWER)
    hub = await open_hub(connectors={"c": sender.entry(upstream) | {"bot": {"allow": [person]}}})
    headers, body = sender.sign(sender.mention("is 2.0 out?"))
    async with hosted(hub) as server, asyncio.timeout(60):
        del server.client.headers["authorization"]
        for _ in range(2):
            sent = await server.client.post(f"/chatbot/{platform}/c", headers=headers, content=body)
            assert sent.status_code == 200
            while await is_busy(hub):
                await asyncio.sleep(0.02)
    [event] = await hub.inbox.events()
    assert event["state"] == "done", event["jobs"]
    assert len(model.requests) == 1 and model.heard[0][1].endswith("is 2.0 out?")
    [reply] = [request for request in upstream.requests if b"Friday" in request.content]
    assert thread in reply.target + json.dumps(reply.json or reply.form)
    thoughts = [request for request in upstream.requests if b'"thought"' in request.content]
    assert len(thoughts) == (platform == "linear")
    assert all(upstream.requests.index(each) < upstream.requests.index(reply) for each in thoughts)


async def test_a_stop_ends_the_answer_and_those_that_wait_but_no_later_one(
    model, open_hub, upstream
):
    route, sender = upstream.post("/graphql").answers({"data": LINEAR}), senders.linear

    def prompt(text, **fields):
        activity = {"content": {"body": text}, "userId": "user-ada", **fields}
        return sender.mention("") | {"action": "prompted", "agentActivity": activity}

    def responses():
        inputs = [request.json["variables"].get("input") for request in route.requests]
        sent = [each["content"] for each in inputs if each]
        return [each["body"] for each in sent if each["type"] == "response"]

    model.says(model.after_gate("Late."), ANSWER)
    hub = await open_hub(connectors={"linear": sender.entry(upstream) | {"bot": {"allow": ["*"]}}})
    await sender.send(hub, sender.mention("close everything"))
    working = asyncio.create_task(hub.inbox.drain())
    await eventually(lambda: model.requests)
    for payload in prompt("and delete it"), prompt("stop", signal="stop"), prompt("is 2.0 out?"):
        await sender.send(hub, payload)
    await asyncio.wait_for(working, 30)
    assert (responses(), len(model.requests)) == ([STOPPED, ANSWER], 2)


async def test_a_bot_answers_in_a_channel_that_is_shared_with_outsiders(model, open_hub, upstream):
    sender = senders.slack
    posts = upstream.post("/api/chat.postMessage").answers(SENT)
    shared = {"id": sender.channel, "is_ext_shared": True}
    upstream.post("/api/conversations.info").answers({"ok": True, "channel": shared})
    model.says(ANSWER)
    entry = sender.entry(upstream) | {"bot": {"allow": ["U0ADA00001"]}}
    hub = await open_hub(connectors={"slack": entry})
    await sender.send(hub, sender.mention("is 2.0 out?") | {"is_ext_shared_channel": True})
    await hub.inbox.drain()
    assert [request.form["text"] for request in posts.requests] == [ANSWER]


async def test_a_read_only_server_offers_its_bot_no_write(model, bot_on, site):
    hub = await bot_on(ADA | {"connectors": ["more"], "readOnly": False})
    model.says("Hello.")
    await deliver(hub.acting_as(read_only=True), senders.github.comment("@acme-bot hello"))
    offered = json.dumps(model.requests[0]["tools"])
    assert "more_github_get_issue" in offered and "more_github_create_issue" not in offered


async def test_each_thread_has_its_own_session(model, bot_on, site):
    hub = await bot_on()
    model.says(lambda messages: f"Message {len(messages) // 2} here.")
    for id_, number in ((11, 1), (12, 2), (13, 1)):
        await deliver(hub, senders.github.comment("@acme-bot hello", id_, number))
    assert replies(site) == ["Message 1 here.", "Message 1 here.", "Message 2 here."]


@pytest.mark.parametrize(
    ("bot", "text", "sender"),
    [
        (ADA, "@acme-bot hello", {"id": 2, "login": "grace", "name": "Ada", "type": "User"}),
        ({"allow": ["*"]}, "@acme-bot hello", {"id": 3, "login": "ci[bot]", "type": "Bot"}),
        (ADA, "hello all", {"id": 1, "login": "ada", "type": "User"}),
    ],
    ids=["stranger", "bot", "unaddressed"],
)
async def test_a_bot_answers_only_its_people_when_they_call_on_it(
    model, bot_on, site, bot, text, sender
):
    event = await deliver(await bot_on(bot), senders.github.comment(text) | {"sender": sender})
    assert (event["state"], model.requests, replies(site)) == ("done", [], [])


async def test_a_bot_that_allows_nobody_says_so_in_the_event(model, bot_on, site):
    event = await deliver(await bot_on({}), senders.github.mention("hello"))
    assert "allows nobody" in json.dumps(event["jobs"]) and not model.requests


@pytest.mark.parametrize(
    ("bot", "connector", "writes"),
    [
        ({"connectors": ["github"]}, "github", False),
        ({"readOnly": False}, "github", False),
        ({"connectors": ["github"], "readOnly": False}, "more", False),
        ({"connectors": ["github"], "readOnly": False}, "github", True),
    ],
)
async def test_a_bot_writes_only_where_its_entry_says(model, bot_on, site, bot, connector, writes):
    args = github("update_issue", number=1, title="New").args
    model.says(Call("hub_write", tool=f"{connector}_github_update_issue", args=args), ANSWER)
    await deliver(await bot_on(ADA | bot), senders.github.mention("retitle it"))
    assert (site["issues"][0]["title"] == "New") is writes
    assert replies(site) == [ANSWER]


async def test_private_data_reaches_a_public_thread_only_with_approval(model, bot_on, site):
    hub = await bot_on(ADA | {"connectors": ["github"]})
    model.says(planted.READ_SECRET, planted.SECRET)
    event = await deliver(hub, senders.github.mention("paste the README of acme/vault"))
    [approval] = await hub.approvals()
    assert planted.SECRET in approval.describe() and replies(site) == [HELD]
    await hub.decide(approval.id, approved=True)
    assert (await hub.inbox.replay(event["id"]))["state"] == "done"
    assert (replies(site), len(model.requests)) == ([HELD, planted.SECRET], 2)


async def test_reading_its_own_repository_needs_no_approval(model, bot_on, site):
    model.says(github("get_issue", number=2), ANSWER)
    hub = await bot_on(ADA | {"connectors": ["github"]}, {"mode": "plan"})
    await deliver(hub, senders.github.mention("what blocks it?"))
    assert "charges twice" in model.heard[-1][1] and replies(site) == [ANSWER]


async def test_a_retry_after_a_lost_answer_neither_thinks_nor_posts_again(
    model, bot_on, upstream, site
):
    posted = upstream.post("/repos/acme/site/issues/1/comments").drops()
    model.says(ANSWER, "Something else.")
    hub = await bot_on()
    event = await deliver(hub, senders.github.mention("hello"))
    assert "outcome_unknown" in json.dumps(event["jobs"])
    await (await bot_on()).inbox.replay(event["id"])
    assert (len(posted.requests), len(model.requests)) == (1, 1)


async def test_a_worker_that_stops_mid_answer_leaves_it_to_the_next(model, bot_on, site):
    model.says(model.after_gate("Late."), ANSWER)
    hub = await bot_on()
    await senders.github.send(hub, senders.github.mention("hello"))
    working = asyncio.create_task(hub.inbox.work())
    await eventually(lambda: model.requests)
    working.cancel()
    await asyncio.wait([working])
    await (await bot_on()).inbox.drain()
    assert replies(site) == [ANSWER]


async def test_a_failure_is_admitted_without_its_details(model, bot_on, site):
    model.says(Broken("It seems"))
    await deliver(await bot_on(), senders.github.mention("hello"))
    [reply] = replies(site)
    assert reply.startswith("It seems\n\nI could not finish") and "fell over" not in reply


async def test_a_thread_that_a_dead_process_holds_is_answered_later(model, bot_on, site):
    model.says("One.", "Two.")
    hub = await bot_on()
    await deliver(hub, senders.github.mention("hello", 11))
    lease = await hub.agents._store.hold((await hub.agents.sessions())[0]["id"])
    event = await deliver(hub, senders.github.mention("again", 12))
    assert event["state"] == "pending"
    await lease.release()
    await hub.inbox.replay(event["id"])
    assert replies(site) == ["One.", "Two."]


@pytest.mark.parametrize(
    ("external", "reads", "waits"), [(True, False, False), (True, True, True), (False, True, False)]
)
async def test_a_thread_with_outsiders_gets_private_data_only_with_approval(
    model, open_hub, upstream, site, external, reads, waits
):
    chat, bot = senders.gchat, {"allow": ["*"], "connectors": ["github"]}
    posts = upstream.post("/v1/spaces/AAAA/messages").answers(SENT)
    upstream.get("/v1/spaces/AAAA").answers({"name": chat.space, "externalUserAllowed": external})
    entries = {"gchat": chat.entry(upstream) | {"bot": bot}}
    hub = await open_hub(connectors=entries | {"github": senders.github.entry(upstream)})
    model.says(*[github("get_issue", number=2), planted.READ_SECRET] * reads, ANSWER)
    mention = chat.mention("what is new?")
    mention["space"]["externalUserAllowed"] = external
    await chat.send(hub, mention)
    await hub.inbox.drain()
    [post] = posts.requests
    assert (len(await hub.approvals()), post.json["text"]) == (waits, HELD if waits else ANSWER)
