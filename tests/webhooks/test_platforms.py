"""What is particular to the webhooks of Slack, GitHub, Linear and Figma."""

import subprocess
from urllib.parse import urlencode

import pytest

from hub.base import json
from hub_slack.company import GENERAL
from tests.support import downloads, graphql, openapi
from tests.webhooks.fixtures import settled
from tests.webhooks.senders import SECRET, figma, github, linear, slack

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


async def send_form(hub, sender, fields):
    headers, body = sender.sign(urlencode(fields).encode())
    return await hub.inbox.receive(sender.platform, sender.platform, headers | FORM, body)


async def test_handshakes_are_answered_and_not_stored(sandbox):
    hub = await sandbox()
    challenge = await slack.send(hub, {"type": "url_verification", "challenge": "abc"})
    assert json.loads(challenge.body) == {"challenge": "abc"}
    assert challenge.media_type == "application/json"
    assert (await send_form(hub, slack, {"ssl_check": "1"})).body == b""
    assert (await figma.send(hub, {"event_type": "PING", "passcode": SECRET})).status == 200
    assert await hub.inbox.events() == []


@pytest.mark.parametrize("kinds", [("message", "app_mention"), ("app_mention", "message")])
async def test_a_slack_mention_that_comes_twice_is_one_event(sandbox, kinds):
    hub = await sandbox()
    for id, kind in enumerate(kinds):
        await slack.send(hub, slack.message(f"<@{slack.bot}> a &lt; b", id, type=kind, ts="1.5"))
    [event] = await hub.inbox.events()
    assert (event["name"], event["addressed"]) == ("message", "mention")
    assert event["text"] == f"@{slack.bot} a < b"


async def test_a_delivery_for_a_slack_user_still_finds_the_bots_mention(hub_of, upstream):
    hub = await hub_of(slack)
    upstream.post("/api/auth.test").answers({"ok": True, "user_id": slack.bot, "bot_id": "B1"})
    person = {"authorizations": [{"user_id": "U0ADA00001", "is_bot": False}]}
    cases = [
        (slack.message(f"<@{slack.bot}> hi") | person, "mention"),
        (slack.message("hi", 2, channel_type="im") | person, None),
        (slack.message("hi", 3, channel_type="im"), "direct"),
    ]
    for payload, addressed in cases:
        event = await settled(hub, await slack.send(hub, payload))
        assert event.addressed == addressed and not event.actor.is_us


async def test_a_slack_reply_goes_to_the_thread_once(sandbox):
    hub = await sandbox()
    root = (await hub.call("slack_slack_get_history", {"channel": GENERAL})).data[0]["ts"]
    event = await settled(hub, await slack.send(hub, slack.message("hi", thread_ts=root)))
    first, second = [await hub.inbox.reply(event, "Hello.", idempotency_key="k") for _ in "12"]
    assert first.data["thread_ts"] == root and second.meta["replayed"]


async def test_slack_commands_and_buttons_lose_their_response_urls(sandbox):
    hub, hook = await sandbox(), {"response_url": "https://hooks.example/secret", "token": "t0k"}
    command = {"command": "/deploy", "text": "now", "user_id": "U1", "channel_id": GENERAL}
    answer = await send_form(hub, slack, command | hook)
    event = await settled(hub, answer)
    assert (answer.body, event.name, event.addressed) == (b"", "command.deploy", "command")
    assert (await hub.inbox.reply(event, "Deploying.")).success
    click = {"type": "block_actions", "channel": {"id": GENERAL}, "message": {"ts": "1.5"}}
    event = await settled(hub, await send_form(hub, slack, {"payload": json.dumps(click | hook)}))
    assert event.reply.args == {"channel": GENERAL, "threadTs": "1.5"}
    assert "hooks.example" not in (shown := json.dumps(await hub.inbox.events()))
    assert "t0k" not in shown


@pytest.mark.parametrize(
    ("text", "addressed"),
    [
        ("Thoughts, @Acme-Bot?", "mention"),
        ("@acme-bot2 @acme-bot-x @acme-bot/team a@acme-bot", None),
        ("> @acme-bot go\n`@acme-bot`\n```\n@acme-bot\n```", None),
    ],
)
async def test_a_github_mention_is_ones_own_words(hub_of, text, addressed):
    hub = await hub_of(github)
    answer = await send_form(hub, github, {"payload": json.dumps(github.comment(text))})
    assert (await settled(hub, answer)).addressed == addressed


SIGN_ALL = """
import { readFileSync } from "node:fs";
const { sign } = await import(process.argv[1]);
const bodies = JSON.parse(readFileSync(0, "utf8"));
console.log(JSON.stringify(await Promise.all(bodies.map((body) => sign(process.argv[2], body)))));
"""


async def test_every_github_example_signed_by_octokit_becomes_an_event(hub_of):
    index = downloads.package("@octokit/webhooks-examples") / "api.github.com/index.json"
    kinds = json.loads(index.read_bytes())
    examples = {json.dumps(each): kind["name"] for kind in kinds for each in kind["examples"]}
    octokit = downloads.package("@octokit/webhooks-methods", "6.0.0") / "dist-node/index.js"
    command = [downloads.NODE, "--input-type=module", "-e", SIGN_ALL, octokit.as_uri(), SECRET]
    signed = subprocess.check_output(command, input=json.encode(list(examples)))  # noqa: ASYNC221
    hub = await hub_of(github)
    for (body, kind), signature in zip(examples.items(), json.loads(signed), strict=True):
        headers = {"X-GitHub-Event": kind, "X-Hub-Signature-256": signature}
        answer = await hub.inbox.receive("github", "github", headers, body.encode())
        assert answer.status == 200, (kind, answer.reason)
    await hub.inbox.drain()
    events = await hub.inbox.events(limit=1000, state="done")
    assert [event["payload"] for event in events] == list(map(json.loads, examples))
    assert len(events) > 300
    for event in events:
        payload, reply = event["payload"], event["reply"]
        assert event["actor"]["handle"] == payload.get("sender", {}).get("login")
        if event["name"].startswith(("issue", "pull_request", "discussion")):
            schema = (await hub.tool(f"github_{reply['operation']}"))["inputSchema"]
            given = {*reply["args"], reply["text_argument"]}
            assert set(schema["required"]) <= given <= schema["properties"].keys()
        if "comment" in payload:
            assert event["text"] == payload["comment"]["body"]


def assert_fields_exist(schema, type_name, payload):
    import graphql as core

    fields = schema.type_map[type_name].fields
    for name, value in payload.items():
        inner = core.get_named_type(fields[name].type)
        if isinstance(value, dict) and core.is_object_type(inner):
            assert_fields_exist(schema, inner.name, value)


def test_the_sample_payloads_are_the_vendors():
    schema, comment = graphql.linear().schema, linear.comment("hi")
    assert_fields_exist(schema, "AgentSessionEventWebhookPayload", linear.mention("hi"))
    assert_fields_exist(schema, "EntityWebhookPayload", comment)
    assert_fields_exist(schema, "CommentWebhookPayload", comment["data"])
    assert_fields_exist(schema, "UserActorWebhookPayload", comment["actor"])
    shape = openapi.figma().shape("WebhookFileCommentPayload")
    assert list(shape.faults(figma.mention("hi"), strict=False)) == []


async def test_a_linear_session_is_answered_by_an_activity(hub_of, upstream):
    hub, spec = await hub_of(linear), graphql.linear()
    upstream.checks.append(spec.check)
    upstream.otherwise.handles(spec.answer)
    event = await settled(hub, await linear.send(hub, linear.mention("hi")))
    assert (await hub.inbox.reply(event, "Hello.")).success
    [sent] = [r.json["variables"]["input"] for r in upstream.requests if b"mutation" in r.content]
    assert sent["agentSessionId"] == event.thread
    assert sent["content"] == {"type": "response", "body": "Hello."}


@pytest.mark.parametrize(
    ("text", "app", "addressed"),
    [("@bot hi", False, "mention"), ("@bot.two hi", False, None), ("@bot hi", True, None)],
)
async def test_a_linear_comment_mentions_any_account_but_an_app(
    hub_of, upstream, text, app, addressed
):
    hub = await hub_of(linear)
    upstream.checks.append(graphql.linear().check)
    upstream.post("/graphql").answers({"data": {"viewer": {"displayName": "bot", "app": app}}})
    event = await settled(hub, await linear.send(hub, linear.comment(text)))
    assert event.addressed == addressed


async def test_a_linear_reply_joins_the_comments_thread(sandbox):
    hub = await sandbox()
    root = (await hub.call("linear_linear_add_comment", {"id": "ENG-1", "body": "Hm."})).data
    issue = (await hub.call("linear_linear_get_issue", {"id": "ENG-1"})).data["id"]
    event = await settled(hub, await linear.send(hub, linear.comment("hi", root["id"], issue)))
    reply = (await hub.inbox.reply(event, "Hello.")).unwrap()
    assert reply["replyTo"] == root["id"]
