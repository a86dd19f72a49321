"""The hub's own doing triggers nothing, though it acts as a person whose own doing still does."""

import asyncio
import threading

import pytest

from hub_figma.sandbox.design import KEY
from hub_slack.company import BOT, GENERAL, GRACE
from tests.support.clock import YEAR, wrong_date
from tests.support.waiting import eventually
from tests.webhooks.fixtures import handle, settled
from tests.webhooks.senders import figma, github, linear, slack

SITE = {"owner": "acme", "repo": "site"}


@pytest.fixture
async def hub(sandbox):
    return await sandbox()


@pytest.fixture
def triggers(hub):
    """Whether a delivery reaches a handler."""
    handled = set()

    async def run(hub, job):
        handled.add(job.event.id)

    async def reaches(sender, payload, **options):
        event = await settled(hub, await sender.send(hub, payload, **options))
        assert event.actor.is_us != (event.id in handled)
        return event.id in handled

    handle(hub, run)
    return reaches


async def test_a_github_comment(hub, triggers):
    made = (await hub.call("github_github_add_comment", SITE | {"number": 1, "body": "+1\n"})).data
    assert not await triggers(github, github.comment("+1", made["id"]))
    assert await triggers(github, github.comment("+1", made["id"] + 1))
    assert await triggers(github, github.comment("Thanks", made["id"] + 2))
    assert await triggers(github, github.comment("+1", made["id"] + 3, number=2))


@pytest.mark.parametrize("off", [YEAR, -YEAR])
async def test_a_write_under_a_wrong_date_is_still_ours(hub, triggers, off):
    with wrong_date(off):
        made = await hub.call("github_github_add_comment", SITE | {"number": 1, "body": "+1"})
    assert not await triggers(github, github.comment("+1", made.data["id"]))


async def test_a_github_issue_and_its_edits(hub, triggers):
    asked = SITE | {"title": "New", "labels": ["bug"]}
    number = (await hub.call("github_github_create_issue", asked)).data["number"]

    def reaches(action, number=number, **parts):
        issue = {"number": number, "title": "New"}
        return triggers(github, github.about(action, issue=issue, **parts), event="issues")

    assert not await reaches("opened") and not await reaches("labeled", label={"name": "bug"})
    assert await reaches("opened", number + 1) and await reaches("labeled", label={"name": "ui"})
    assert await reaches("unlabeled", label={"name": "bug"})
    edit = {"number": number, "state": "closed", "comment": "Done."}
    (await hub.call("github_github_update_issue", SITE | edit)).unwrap()
    assert not await reaches("closed") and await reaches("reopened") and await reaches("edited")
    assert not await triggers(github, github.comment("Done.", number=number))
    assert await triggers(github, github.run(), event="workflow_run")


async def test_a_slack_message(hub, triggers):
    asked = {"channel": GENERAL, "text": "See https://acme.example/a?b&c"}
    ts = (await hub.call("slack_slack_send_message", asked)).data["ts"]
    linked = "See <https://acme.example/a?b&amp;c>"
    assert not await triggers(slack, slack.message(linked, ts=ts, user=BOT))
    assert await triggers(slack, slack.message(linked, id=2, user=BOT))


async def test_a_slack_message_of_blocks_alone(hub, triggers):
    blocks = [{"type": "header", "text": {"type": "plain_text", "text": "Green"}}]
    asked = {"channel": GENERAL, "blocks": blocks}
    ts = (await hub.call("slack_slack_send_message", asked)).data["ts"]
    assert not await triggers(slack, slack.message("", ts=ts, user=BOT, blocks=blocks))
    assert await triggers(slack, slack.message("", id=2, user=BOT, blocks=blocks))


async def test_another_persons_like_act_is_never_the_hubs(hub, triggers):
    ts = (await hub.call("slack_slack_send_message", {"channel": GENERAL, "text": "Hi"})).data["ts"]
    reaction = {"channel": GENERAL, "ts": ts, "emoji": "rocket"}
    (await hub.call("slack_slack_add_reaction", reaction)).unwrap()
    added = {"type": "reaction_added", "reaction": "rocket", "item": {"channel": GENERAL, "ts": ts}}
    assert await triggers(slack, slack.callback(added | {"user": GRACE}))
    assert not await triggers(slack, slack.callback(added | {"user": BOT}, 2))

    (await hub.call("github_github_update_issue", SITE | {"number": 1, "title": "New"})).unwrap()
    edit = github.about("edited", issue={"number": 1}, changes={"title": {"from": "Old"}})
    assert await triggers(github, edit | {"sender": {"id": 2, "login": "bob"}}, event="issues")
    assert await triggers(github, edit | {"changes": {"body": {"from": ""}}}, event="issues")
    assert not await triggers(github, edit, event="issues")

    (await hub.call("linear_linear_update_issue", {"id": "ENG-1", "title": "New"})).unwrap()
    edit = linear.change("Issue", "update", {"identifier": "ENG-1"}, updatedFrom={"title": "Old"})
    assert await triggers(linear, edit | {"actor": edit["actor"] | {"id": "another Ada"}})
    assert not await triggers(linear, edit)

    made = (await hub.call("figma_figma_add_comment", {"fileKey": KEY, "message": "Nice"})).data
    comment = figma.comment({"text": "Nice"}, id=made["id"], file=KEY)
    assert await triggers(figma, comment | {"triggered_by": {"id": "another", "handle": "ada"}})


async def test_a_reaction_through_one_slack_connector_is_known_at_another(open_hub, upstream):
    people = {"U0ADA00001": "ada", "U0GRACE001": "grace", slack.bot: "nikhub"}

    def whoami(request):
        id = "U0ADA00001" if "ada" in request.headers["authorization"] else slack.bot
        return {"ok": True, "user": people[id], "user_id": id}

    def person(request):
        return {"ok": True, "user": {"name": people[(request.form | request.query)["user"]]}}

    upstream.otherwise.answers({"ok": True, "channel": {"id": GENERAL, "name": "general"}})
    upstream.post("/api/auth.test").handles(whoami)
    for route in (upstream.get, upstream.post):
        route("/api/users.info").handles(person)
    entry = slack.entry(upstream)
    hub = await open_hub({"slack": entry, "mine": entry | {"token": "made-up-for-ada"}})
    item = {"channel": GENERAL, "ts": "1700000000.000001"}
    (await hub.call("mine_slack_add_reaction", item | {"emoji": "eyes"})).unwrap()
    for id, is_us in (("U0GRACE001", False), ("U0ADA00001", True)):
        added = {"type": "reaction_added", "reaction": "eyes", "item": item, "user": id}
        event = await settled(hub, await slack.send(hub, slack.callback(added, id)))
        assert event.actor.is_us == is_us


async def test_the_hubs_commit_to_a_pull_requests_branch(hub_of, upstream):
    hub = await hub_of(github)
    upstream.get("/user").answers({"login": "ada"})
    made = {"content": {"path": "STAMP", "sha": "b" * 40}, "commit": {"sha": "c" * 40}}
    upstream.put("/repos/acme/site/contents/STAMP").answers(made)
    file = {"path": "STAMP", "content": "1", "message": "Stamp", "branch": "fix"}
    (await hub.call("github_github_write_file", SITE | file)).unwrap()

    async def is_ours(login, branch, home="acme/site"):
        pull = {"number": 1, "head": {"ref": branch, "repo": {"full_name": home}}}
        pushed = github.about("synchronize", pull_request=pull, sender={"login": login})
        return (
            await settled(hub, await github.send(hub, pushed, event="pull_request"))
        ).actor.is_us

    assert await is_ours("ada", "fix") and not await is_ours("bob", "fix")
    assert not await is_ours("ada", "other") and not await is_ours("ada", "fix", "ada/site")


async def test_slack_names_its_own_bot_and_app(triggers):
    assert not await triggers(slack, slack.message("hi", user=slack.bot))
    assert not await triggers(slack, slack.message("hi", id=2, app_id="A0APP00001"))
    assert await triggers(slack, slack.message("hi", id=3, app_id="A0OTHER001", bot_id="B1"))


async def test_a_linear_comment_issue_and_edit(hub, triggers):
    made = (await hub.call("linear_linear_add_comment", {"id": "ENG-1", "body": "- Done"})).data
    assert not await triggers(linear, linear.comment("* Done", made["id"]))
    assert await triggers(linear, linear.comment("* Done", 2))
    issue = (await hub.call("linear_linear_create_issue", {"team": "ENG", "title": "New"})).data
    data = {name: issue[name] for name in ("id", "identifier", "title")}
    assert not await triggers(linear, linear.change("Issue", "create", data))
    assert await triggers(linear, linear.change("Issue", "create", data | {"id": "other"}))

    def update(field):
        changed = {field: None, "updatedAt": ""}
        return triggers(linear, linear.change("Issue", "update", data, updatedFrom=changed))

    assert await update("title")
    edit = {"id": issue["id"], "state": "Done", "comment": "Shipped."}
    (await hub.call("linear_linear_update_issue", edit)).unwrap()
    assert not await update("stateId") and await update("assigneeId")
    assert not await triggers(linear, linear.comment("Shipped.", 3, issue["id"]))
    assert await triggers(linear, linear.comment("Shipped.", 4, "another issue"))
    assert await triggers(linear, linear.change("Issue", "remove", data))


async def test_a_figma_comment(hub, triggers):
    made = (await hub.call("figma_figma_add_comment", {"fileKey": KEY, "message": "Nice"})).data
    assert not await triggers(figma, figma.comment({"text": "Nice"}, id=made["id"], file=KEY))
    assert await triggers(figma, figma.comment({"text": "Nice"}, id=2, file=KEY))


async def test_an_echo_that_outruns_the_answer_to_its_write(hub_of, upstream):
    hub, answered = await hub_of(github), threading.Event()
    route = upstream.post("/repos/acme/site/issues/1/comments").answers({"id": 5}, until=answered)
    args = SITE | {"number": 1, "body": "Done."}
    writing = asyncio.create_task(hub.call("github_github_add_comment", args))
    await eventually(lambda: route.requests)
    echo = await settled(hub, await github.send(hub, github.comment("Done.", 5)))
    other = await settled(hub, await github.send(hub, github.comment("Thanks", 6)))
    answered.set()
    await writing
    assert echo.actor.is_us and not other.actor.is_us
