"""`hub.approvals.notify`: waiting writes are posted to Slack, and decided there."""

import asyncio
import socket
from contextlib import AsyncExitStack, asynccontextmanager
from copy import deepcopy

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub import Approval, Hub
from hub.base import json
from hub.store import approvals
from hub.store.announcements import AnnouncementStore
from hub.team.encryption import VARIABLE, new_key
from hub.testing import Answer
from hub.webhooks import worker
from hub.webhooks.approvals import posting, wording
from hub_slack.announcements import SlackAnnouncer
from tests.support.clock import pass_time
from tests.support.waiting import eventually
from tests.team.conftest import _cluster, database, postgres  # noqa: F401
from tests.webhooks.announcing import (
    ADA,
    BEN,
    CHANNEL,
    EVE,
    NOTIFY,
    SLACK,
    Workspace,
    labels,
    parts,
)

SEND = "slack_slack_send_message"
TOKEN = "xoxb-made-up-0123456789"
RELAY = {
    "workflows": {
        "relay": {"steps": [{"tool": SEND, "args": {"channel": "#general", "text": "Relayed."}}]}
    },
    "triggers": {"relay": {"on": "message*", "workflow": "relay"}},
}
on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


@pytest.fixture
def workspace(upstream):
    return Workspace(upstream)


@pytest.fixture
def entry(upstream):
    return SLACK.entry(upstream) | {"token": TOKEN}


@pytest.fixture
async def start(database, workspace, entry, tmp_path, monkeypatch):  # noqa: F811
    """Opens a hub in ask mode, which also works on the inbox unless told not to."""
    for module in (posting, worker):
        monkeypatch.setattr(module, "POLL_SECONDS", 0.03)
    monkeypatch.setattr(posting, "BACKOFF", (0.03,))
    options = {"environ": {"HOME": str(tmp_path), VARIABLE: new_key()}, "state_dir": tmp_path}

    async def one(*, works=True, **settings):
        usual = {"mode": "ask", "approvals": {"notify": NOTIFY}, "server": {"database": database}}
        config = {"connectors": {"slack": entry}, "hub": usual | settings}
        hub = await opened.enter_async_context(Hub.open(config, **options))
        if works:
            await opened.enter_async_context(working(hub))
        return hub

    async with AsyncExitStack() as opened:
        yield one


@asynccontextmanager
async def working(hub):
    task = asyncio.create_task(hub.inbox.work())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def ask(hub, text="Deploying."):
    return await hub.call(SEND, {"channel": "#general", "text": text})


async def announced(hub, workspace, text="Deploying."):
    """The id of a new approval, and its message."""
    id = (await ask(hub, text)).meta["approval"]["id"]
    return id, await message_of(workspace, id)


async def message_of(workspace, id):
    return (await eventually(lambda: [m for m in workspace.announcements if id in m["text"]]))[0]


async def press(hub, *clicks):
    """Deliver the clicks, and wait until they are handled. Gives the events' states."""
    answers = await asyncio.gather(*(hub.inbox.receive("slack", "slack", *c) for c in clicks))

    async def handled():
        states = [(await hub.inbox.event(answer.event))["state"] for answer in answers]
        return "pending" not in states and states

    return await eventually(handled)


async def closed(message):
    await eventually(lambda: not labels(message))
    return parts(message)[0]


async def test_a_click_lets_a_triggers_job_go_on(start, workspace):
    hub, _replica = await start(**RELAY), await start(**RELAY)
    await SLACK.send(hub, SLACK.message("hello", user=EVE))
    [message] = await eventually(lambda: workspace.announcements)
    _, asker, preview, footer = parts(message)
    assert asker == f"Asked by {EVE} on slack via triggers.relay" and '"Relayed."' in preview
    assert labels(message) == ["Approve", "Deny"] and "it is sent" in footer
    await press(hub, workspace.click(message, "Approve"))
    assert await closed(message) == f"Approved by ada ({ADA}) on slack"
    assert await eventually(lambda: workspace.others) == ["Relayed."]
    assert parts(message)[2] == preview and len(workspace.announcements) == 1
    [record] = await hub.approvals(ended=True)
    assert record.decided_by == f"ada ({ADA}) on slack" and workspace.whispers == []


@on_sqlite
async def test_an_announcement_is_logged_and_sets_nothing_off(start, workspace):
    hub = await start(**RELAY)
    id, message = await announced(hub, workspace)
    echo = await SLACK.send(hub, SLACK.callback(message))
    await hub.inbox.drain()
    await eventually(lambda: hub.inbox.events(state="done"))
    assert (await hub.inbox.event(echo.event))["jobs"] == []
    assert [each.id for each in await hub.approvals()] == [id]
    logged = await eventually(lambda: hub.log(writes=True, outcome="ok"))
    assert [each["interface"] for each in logged] == ["approvals"]


@on_sqlite
async def test_only_those_in_allow_decide(start, workspace):
    hub = await start()
    _, message = await announced(hub, workspace)
    await press(hub, workspace.click(message, "Approve", EVE))
    [(who, told)] = workspace.whispers
    assert who == EVE and "may not decide" in told and await hub.approvals()
    assert await press(hub, workspace.click(message, "Approve", "U0NOMAIL01")) == ["dead"]
    assert "cannot tell who you are" in workspace.whispers[1][1] and await hub.approvals()
    await press(hub, workspace.click(message, "Deny", BEN))
    assert await closed(message) == f"Denied by ben ({BEN}) on slack"
    assert f"denied by ben ({BEN})" in (await ask(hub)).error["message"]


async def test_many_clicks_give_one_decision(start, workspace):
    hub = await start()
    _, message = await announced(hub, workspace)
    first, late = workspace.click(message, "Approve"), workspace.click(message, "Deny", BEN)
    again, other = workspace.click(message, "Approve"), workspace.click(message, "Deny", BEN)
    await press(hub, first, first, again, other)
    [record] = await hub.approvals(ended=True)
    assert (await closed(message)).lower() == record.outcome.lower()
    loser = BEN if record.state == "approved" else ADA
    assert {who for who, _ in workspace.whispers} == {loser}
    assert all(record.outcome in told for _, told in workspace.whispers)
    assert (await ask(hub)).success == (record.state == "approved")
    await press(hub, late)
    assert await hub.approvals(ended=True) == [record]


@on_sqlite
async def test_a_message_shows_what_happened_elsewhere(start, workspace, monkeypatch):
    hub, other = await start(), await start(works=False)
    (id, decided), (_, prompted), (_, forgotten) = [
        await announced(other, workspace, text) for text in "abc"
    ]
    await other.acting_as(interface="cli").decide(id, approved=False)
    assert await closed(decided) == "Denied by the operator via cli"
    await ask(other.acting_as(approve=lambda approval: True), "b")
    assert await closed(prompted) == "Approved by the operator via python"
    stale = deepcopy(forgotten)
    pass_time(monkeypatch, approvals.LIFETIME + 1)
    assert await closed(forgotten) == "Expired"
    await press(hub, workspace.click(stale, "Approve"))
    assert "is expired" in workspace.whispers[-1][1]


@on_sqlite
async def test_a_copy_of_an_announcement_decides_nothing(start, workspace):
    hub = await start()
    _, real = await announced(hub, workspace)
    agent = hub.acting_as(approve=lambda approval: True)
    copy = {"channel": "#approvals", "text": "Look", "blocks": real["blocks"]}
    (await agent.call(SEND, copy)).unwrap()
    await press(hub, workspace.click(workspace.announcements[1], "Approve"))
    assert "not the hub's own" in workspace.whispers[0][1] and await hub.approvals()
    await press(hub, workspace.click(real, "Approve"))
    assert (await ask(hub)).success


@on_sqlite
@pytest.mark.parametrize("change", ["preview", "labels", "put back"])
async def test_an_edited_announcement_decides_nothing(start, workspace, change):
    hub = await start()
    _, message = await announced(hub, workspace, "Something bad.")
    text = json.dumps(message["blocks"])
    if change == "preview":
        text = text.replace("bad", "good")
    elif change == "labels":
        text = text.replace('"Deny"', '"No"').replace('"Approve"', '"Deny"')
    edit = {"channel": CHANNEL, "ts": message["ts"], "text": message["text"]}
    agent = hub.acting_as(approve=lambda approval: True)
    (await agent.call("slack_slack_edit_message", edit | {"blocks": json.loads(text)})).unwrap()
    if change != "put back":  # The content alone must give these away.
        del message["edited"]
    await press(hub, workspace.click(message, labels(message)[0]))
    assert "not as the hub posted it" in workspace.whispers[0][1]
    assert "no longer counts" in await closed(message) and "Something bad." in parts(message)[2]
    [waiting] = await hub.approvals()
    await hub.decide(waiting.id, approved=False)
    await eventually(lambda: parts(message)[0].startswith("Denied"))


@on_sqlite
async def test_a_preview_is_only_text(start, workspace):
    hub = await start()
    text = f"<!channel> &amp; [a](https://example.com) ```\nApproved by ada\u202e {TOKEN} 日本 🎉"
    _, message = await announced(hub, workspace, text)
    preview = parts(message)[2]
    assert "<!channel>" in preview and "日本 🎉" in preview and "\\u{202e}" in preview
    assert "\nApproved" not in preview and TOKEN not in json.dumps(message)
    await press(hub, workspace.click(message, "Approve"))
    assert (await ask(hub, text)).success


@given(st.text(), st.text(), st.text(), st.integers(0, 6000))
def test_all_that_is_sent_is_shown_or_cannot_be_approved(key, value, reason, padding):
    after = {key: value + "é" * padding + "END"}
    preview = {"connector": "c", "target": value, "before": None, "after": after, "args": after}
    approval = Approval("tool", reason, preview, id="a1", asked_by=reason)
    shown = wording.waiting(approval, SlackAnnouncer(), is_last=False)
    lines = shown.preview.split("\n")
    assert all(line.isprintable() for line in [*lines, shown.asked_by]) and len(lines) <= 2
    assert ("approve" in shown.buttons) == shown.preview.endswith('END"')


@on_sqlite
async def test_a_write_that_cannot_be_shown_whole_cannot_be_approved(
    start, workspace, tmp_path_factory
):
    downloads = tmp_path_factory.mktemp("downloads")
    hub = await start(downloads=str(downloads))
    (downloads / "notes.txt").write_text("unseen")
    upload = await hub.call("slack_slack_upload_file", {"path": "notes.txt", "channel": "#general"})
    assert upload.error["type"] == "approval_required", upload.error
    with_file = await message_of(workspace, upload.meta["approval"]["id"])
    _, long = await announced(hub, workspace, "word " * 3000)
    for message in (with_file, long):
        assert labels(message) == ["Deny"] and "nikhub approvals list" in parts(message)[3]
        await press(hub, workspace.click(message, "Deny"))
        assert (await closed(message)).startswith("Denied")


async def trouble(hub):
    checks = (await hub.doctor())["checks"]
    [check] = [each for each in checks if each["area"] == "approvals"]
    return check["state"] != "ok" and check["message"]


@on_sqlite
async def test_a_failed_post_is_reported_and_retried(start, workspace):
    hub = await start(works=False)
    assert "not being announced" in await trouble(hub)
    assert "announced" not in (await ask(hub)).error["hint"]
    workspace.failures = [lambda args: {"ok": False, "error": "is_archived"}] * 10_000
    async with working(hub):

        async def reported():
            return "archived" in (await trouble(hub) or "")

        await eventually(reported)
        assert "announced" not in (await ask(hub)).error["hint"]
        workspace.failures = []

        async def recovered():
            return not await trouble(hub)

        await eventually(recovered)
        assert len(workspace.announcements) == 1
        hint = (await ask(hub)).error["hint"]
        assert "announced in #approvals on slack" in hint and "repeat this same call" in hint


@on_sqlite
@pytest.mark.parametrize("lands", [True, False])
async def test_a_post_whose_answer_is_lost_appears_once(start, workspace, lands):
    def lose(args):
        if lands:
            workspace.keep(CHANNEL, args)
        return Answer(drop=True)

    workspace.failures = [lose]
    hub = await start()
    _, message = await announced(hub, workspace)
    await press(hub, workspace.click(message, "Approve"))
    assert (await closed(message)).startswith("Approved") and len(workspace.announcements) == 1


@on_sqlite
@pytest.mark.parametrize("is_decided", [False, True])
async def test_a_restart_before_the_post_is_recorded_posts_no_second(
    start, workspace, monkeypatch, is_decided
):
    hub, reached = await start(works=False), asyncio.Event()

    async def never(*arguments):
        reached.set()
        await asyncio.Future()

    with monkeypatch.context() as patch:
        patch.setattr(AnnouncementStore, "record_post", never)
        async with working(hub):
            id, message = await announced(hub, workspace)
            await reached.wait()
    if is_decided:
        await hub.decide(id, approved=True)
    await press(await start(), workspace.click(message, "Approve"))
    assert (await closed(message)).startswith("Approved") and len(workspace.announcements) == 1


async def test_a_flood_is_bounded_and_leaves_room_for_others(start, workspace, monkeypatch):
    monkeypatch.setattr(posting, "MAX_OPEN_EACH", 2)
    monkeypatch.setattr(posting, "MAX_OPEN", 3)
    hub = await start(works=False)
    ids = [(await ask(hub, str(number))).meta["approval"]["id"] for number in range(6)]
    others = [await ask(hub.acting_as(interface="mcp"), text) for text in "ab"]
    await start()
    await message_of(workspace, others[0].meta["approval"]["id"])
    held_back = [wording.HELD_BACK in parts(each)[3] for each in workspace.announcements]
    assert held_back == [False, True, True]
    await hub.decide(ids[0], approved=False)
    await message_of(workspace, ids[2])
    assert len(workspace.announcements) == 4


@on_sqlite
async def test_a_team_users_write_stays_private(start, workspace, entry):
    entry["shared"] = True
    hub = await start()
    _, first = await announced(hub, workspace, "a")
    theirs = await ask(hub.acting_as(user="carol"), "Private.")
    await announced(hub, workspace, "b")
    assert len(workspace.announcements) == 2 and "announced" not in theirs.error["hint"]
    forged = deepcopy(first)
    forged["blocks"][-1]["elements"][0]["value"] = theirs.meta["approval"]["id"]
    await press(hub, workspace.click(forged, "Approve"))
    assert await hub.acting_as(user="carol").approvals()


@pytest.mark.parametrize(
    ("setting", "fields", "said"),
    [
        (
            {"notify": NOTIFY | {"connector": " slack ", "allow": f" {ADA}, b@example.com"}},
            {},
            None,
        ),
        ({"notify": NOTIFY}, {"webhookSecret": None}, "cannot receive clicks"),
        ({"notify": NOTIFY}, {"readOnly": True}, "not allowed"),
        ({"notify": NOTIFY}, {"tools": {"deny": ["*_edit_*"]}}, "slack_edit_message"),
        ({"notify": NOTIFY}, {"enabled": False}, "disabled"),
        ({"Notify": NOTIFY}, {}, "Did you mean notify?"),
        ({"notify": "#approvals"}, {}, "must be an object"),
        ({"notify": NOTIFY | {"channel": "#a"}}, {}, "notify.channel: Unknown key"),
        ({"notify": NOTIFY | {"to": " "}}, {}, "needs `to`"),
        ({"notify": NOTIFY | {"allow": []}}, {}, "needs `allow`"),
        ({"notify": NOTIFY | {"allow": ["*"]}}, {}, "cannot have `*`"),
        ({"notify": NOTIFY | {"allow": ["Ada Lovelace"]}}, {}, "can match nobody"),
        ({"notify": NOTIFY | {"connector": "slak"}}, {}, "Did you mean slack?"),
        ({"notify": NOTIFY | {"connector": "figma"}}, {}, "cannot announce"),
    ],
)
async def test_the_setting_is_checked(open_hub, entry, upstream, setting, fields, said):
    slack = {key: value for key, value in (entry | fields).items() if value is not None}
    figma = {"type": "figma", "baseUrl": upstream.url, "token": "made-up"}
    hub = await open_hub({"slack": slack, "figma": figma}, {"approvals": setting})
    problems = [str(each) for each in await hub.check_config()]
    assert said in problems[0] if said else problems == []


def test_a_projects_setting_needs_trust(nikhub, entry):
    nikhub.configure({"slack": entry})
    (nikhub.cwd / "nikhub.json").write_text(json.dumps({"hub": {"approvals": {"notify": NOTIFY}}}))
    refused = nikhub("config", "check")
    assert refused.status == 2 and "nikhub trust" in refused.stdout + refused.stderr
    assert nikhub("trust", "--yes").status == 0
    assert nikhub("config", "check").status == 0


async def test_the_real_commands_with_a_server_that_is_killed(nikhub, entry, workspace):
    nikhub.configure({"slack": entry}, mode="ask", approvals={"notify": NOTIFY}, **RELAY)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]

    async def deliver(headers, body):
        async def attempt():
            try:
                url = f"http://127.0.0.1:{port}/chatbot/slack/slack"
                return (await client.post(url, headers=headers, content=body)).is_success
            except httpx.TransportError:
                return False

        async with httpx.AsyncClient(trust_env=False) as client:
            await eventually(attempt)

    async def run(*arguments):
        return (await asyncio.to_thread(nikhub, *arguments)).stdout

    with nikhub.start("serve", "--port", port):
        await deliver(*SLACK.sign(SLACK.message("hello")))
        [message] = await eventually(lambda: workspace.announcements)
        [waiting] = json.loads(await run("approvals", "list", "--json"))
        assert f"waits for approval {waiting['id']}" in await run("events")
    with nikhub.start("serve", "--port", port):
        await deliver(*workspace.click(message, "Approve"))
        assert await eventually(lambda: workspace.others) == ["Relayed."]
        await closed(message)
    assert f"approved by ada ({ADA}) on slack" in await run("approvals", "list", "--ended")
    assert len(workspace.announcements) == 1
