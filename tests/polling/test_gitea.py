"""Polling a real Gitea, beside the webhooks that it really sends."""

import asyncio
from collections import Counter

import pytest

from hub.base import json
from hub.sdk import dig
from tests.polling.rig import Watching, gist, names
from tests.support import gitea as real
from tests.support.waiting import eventually, wait_for
from tests.webhooks.senders import SECRET, hex_hmac

HOOKS = ("push", "issues", "issue_comment", "pull_request", "release")
PATHS = (
    *("action", "number", "ref", "before", "after", "commits.id", "head_commit.id", "review"),
    *("sender.login", "repository.full_name", "comment.id", "release.tag_name", "changes.title"),
    *("issue.title", "issue.state", "issue.labels.name", "requested_reviewer.login", "is_pull"),
)


@pytest.fixture
def repo(gitea_server):
    made = gitea_server.repo({"README.md": "# Site\n"})
    has_listed(made, "refs/heads/main")
    return made


def has_listed(repo, ref):
    """Waits for a push to get through Gitea's queue, so that it is history to the first poll."""
    wait_for(
        lambda: any(r["ref_name"] == ref and r["content"] for r in repo("get", "/activities/feeds"))
    )


@pytest.fixture
def watching(open_hub, gitea_server, repo, rounds):
    async def opened(state_dir=None):
        entry = {"type": "gitea", **gitea_server.entry(), "webhookSecret": SECRET}
        entry |= {"watch": [repo.url], "pollSeconds": 3600}
        hub = await open_hub({"gitea": entry}, state_dir=state_dir)
        return Watching(hub, None, "gitea", rounds)

    return opened


class Hooks:
    """Keeps what Gitea delivers, so that a test can pass it to a hub before or after a poll."""

    def __init__(self, upstream, repo):
        self._route = upstream.post("/hook").answers({})
        config = {"url": f"{upstream.url}/hook", "content_type": "json", "secret": SECRET}
        repo("post", "/hooks", type="gitea", active=True, events=HOOKS, config=config)

    def wait_for(self, count):
        wait_for(lambda: len(self._route.requests) >= count)

    def count(self):
        return len(self._route.requests)

    def payloads(self, action):
        return [each.json for each in self._route.requests if each.json.get("action") == action]

    async def deliver(self, hub):
        for request in list(self._route.requests):
            answer = await hub.hub.inbox.receive("gitea", "gitea", request.headers, request.content)
            assert answer.status == 200, answer
        return await hub.news()


def a_days_work(repo, hooks):
    """Each act waits for its webhooks, since Gitea builds some of them later."""
    bug, ui = repo.label("bug"), repo.label("ui")
    milestone = repo("post", "/milestones", title="2.0")["id"]

    def act(count, do, *args, **fields):
        before = hooks.count()
        made = do(*args, **fields)
        hooks.wait_for(before + count)
        return made

    issue = f"/issues/{(number := act(1, repo.issue, 'A bug', 'grace', body='Look, @ada'))}"
    act(1, repo, "post", f"{issue}/labels", "grace", labels=[bug, ui])
    act(1, repo, "delete", f"{issue}/labels/{bug}")
    act(1, repo, "patch", issue, title="A crash")
    act(1, repo, "patch", issue, assignees=["grace"])
    act(1, repo, "patch", issue, assignees=[])
    act(1, repo, "patch", issue, milestone=milestone)
    for _ in range(2):
        act(1, repo.comment, number, "Again, @ada", "grace")
    act(1, repo, "patch", issue, state="closed")
    act(1, repo, "patch", issue, "grace", state="open")
    act(1, repo.commit, {"a.txt": "1"}, "grace", message="On main")
    act(1, repo.commit, {"b.txt": "1"}, "grace", new_branch="fix", message="On a branch")
    pull = act(1, repo, "post", "/pulls", "grace", title="A fix", head="fix", base="main")["number"]
    act(2, repo.commit, {"b.txt": "2"}, "grace", branch="fix", message="Again")
    act(1, repo, "post", f"/pulls/{pull}/requested_reviewers", "grace", reviewers=["ada"])
    act(1, repo, "post", f"/pulls/{pull}/reviews", event="APPROVED", body="Good")
    act(1, repo.comment, pull, "Thanks", "grace")
    act(1, repo, "patch", f"/pulls/{pull}", state="closed")
    act(2, repo, "post", "/releases", tag_name="v1", name="One", body="Notes")


def facts(event):
    """Less the two that polling cannot know, which docs/polling.md names."""
    unknown = {"issues.opened": "issue.labels.name"}.get(event["name"])
    if event["name"] == "push" and event["text"].strip() == "On a branch":
        unknown = "before"
    paths = [path for path in PATHS if path != unknown]
    return repr([event["name"], *(dig(event["payload"], path) or None for path in paths)])


async def poll_for(hub, count):
    """Gitea fills its lists from queues, so a change may show only at a later poll."""
    events = []

    async def has_all():
        events.extend(await hub.poll())
        return len(events) >= count

    await eventually(has_all)
    return events


async def test_polling_finds_what_the_webhooks_say_and_both_fire_once(watching, repo, upstream):
    repo.comment(repo.issue("Old"), "Old")
    polled_first, pushed_first = await watching(), await watching()
    assert await polled_first.poll() == [] == await pushed_first.poll()
    hooks = Hooks(upstream, repo)
    await asyncio.to_thread(a_days_work, repo, hooks)
    pushed = await hooks.deliver(pushed_first)
    polled = await poll_for(polled_first, len(pushed))
    assert gist(polled) == gist(pushed) and len(pushed) == 22
    assert sorted(map(facts, polled)) == sorted(map(facts, pushed))
    assert await hooks.deliver(polled_first) == [] == await pushed_first.poll()
    assert await polled_first.poll() == []
    for ours, theirs in zip(sorted(polled, key=facts), sorted(pushed, key=facts), strict=True):
        assert {key for key, value in theirs["payload"].items() if value} <= ours["payload"].keys()


async def test_a_webhook_with_the_time_of_an_earlier_change_is_still_one(watching, repo, upstream):
    """Gitea builds some payloads from what it had loaded before the change."""
    number, hub = repo.issue(), await watching()
    await hub.poll()
    hooks = Hooks(upstream, repo)
    repo("patch", f"/issues/{number}", state="closed")
    await asyncio.to_thread(hooks.wait_for, 1)
    assert names(await poll_for(hub, 1)) == ["issues.closed"]
    [closed] = hooks.payloads("closed")
    closed["issue"] |= dict.fromkeys(("created_at", "updated_at"), "2020-01-01T00:00:00Z")
    body = json.encode(closed)
    headers = {"X-Gitea-Event": "issues", "X-Gitea-Signature": hex_hmac(body)}
    assert (await hub.hub.inbox.receive("gitea", "gitea", headers, body)).status == 200
    assert await hub.news() == []


async def test_more_than_a_page_while_stopped_and_the_hubs_own_writes(watching, repo, tmp_path):
    pull, branch = await asyncio.to_thread(repo.pull, "A fix", "grace")
    has_listed(repo, f"refs/heads/{branch}")
    await (hub := await watching(state_dir=tmp_path / "state")).poll()
    count = real.MAX_PAGE + 2
    await asyncio.to_thread(lambda: [repo.issue(f"Bug {n}", "grace") for n in range(count)])
    file = {"path": "STAMP", "content": "1", "message": "Stamp", "branch": branch}
    (await hub.hub.call("gitea_gitea_write_file", repo.place | file)).unwrap()
    comment = {"number": pull, "body": "Done"}
    (await hub.hub.call("gitea_gitea_add_comment", repo.place | comment)).unwrap()
    repo.comment(pull, "Done", "grace")
    expected = Counter(
        {("issues.opened", False): count, ("issue_comment.created", False): 1}
        | {(n, True): 1 for n in ("push", "pull_request.synchronized", "issue_comment.created")}
    )
    events = await poll_for(await watching(state_dir=tmp_path / "state"), expected.total())
    assert Counter((event["name"], event["actor"]["is_us"]) for event in events) == expected
