"""Where Gitea would lose or hide something, and the host's promises on a real server."""

import pytest

from hub.sdk import dig
from hub.testing import Answer
from tests.support.waiting import wait_for


@pytest.mark.parametrize(
    "wrong", [{"assignees": ["linus"]}, {"addLabels": ["nope"]}, {"title": "é" * 128}]
)
async def test_an_edit_that_gitea_would_half_apply_is_not_sent(hub, repo, wrong):
    result = await hub.do("update_issue", repo, number=repo.issue(body="Old"), body="New", **wrong)
    assert result.error["type"] in ("validation_error", "resource_not_found")
    assert repo("get", "/issues/1")["body"] == "Old"


async def test_a_refused_closing_tells_that_the_rest_landed(hub, repo):
    blocked, blocker = repo.issue(), repo.issue()
    repo("post", f"/issues/{blocked}/dependencies", **repo.place, index=blocker)
    result = await hub.do("update_issue", repo, number=blocked, title="New", state="closed")
    assert result.meta["partial"] and result.error["type"] == "conflict"
    assert repo("get", "/issues/1")["title"] == "New"


async def test_an_exclusive_label_that_was_displaced_comes_back(hub, repo):
    low, _ = (repo.label(f"priority/{name}", exclusive=True) for name in ("low", "high"))
    result = await hub.do(
        "update_issue", repo, number=repo.issue(labels=[low]), addLabels=["priority/high"]
    )
    assert result.data["labels"] == ["priority/high"] and "Not applied" not in result.text
    (await hub.undo(result.meta["id"])).unwrap()
    assert dig(repo("get", "/issues/1"), "labels.name") == ["priority/low"]


async def test_what_gitea_drops_for_an_outsider_is_named(open_hub, server):
    public = server.repo(private=False)
    public.label("bug")
    result = await (await open_hub("linus")).do("create_issue", public, title="A", labels=["bug"])
    assert result.success and "Not applied: labels" in result.text


async def test_an_agent_cannot_write_over_what_it_has_not_read(hub, code):
    async def agent(operation, **args):
        return await hub.do(operation, code, for_agent=True, **args)

    number, branch = code.pull(body="Old")
    path = f"{branch}.txt"
    await agent("get_pull_request", number=number)
    await agent("get_file", path=path, ref=branch)
    code("patch", f"/issues/{number}", "grace", body="Hers")
    sha = code.commit({path: "Hers"}, "grace", branch=branch)
    wait_for(lambda: code("get", f"/pulls/{number}")["head"]["sha"] == sha)
    for operation, args in {
        "update_issue": {"number": number, "body": "Mine"},
        "write_file": {"path": path, "branch": branch, "content": "Mine", "message": "Mine"},
        "merge_pull_request": {"number": number},
        "create_review": {"number": number, "event": "comment", "body": "Fine"},
    }.items():
        assert "since you read it" in (await agent(operation, **args)).text, operation


async def test_a_draft_review_is_not_published_with_another(hub, code):
    number, _ = code.pull(user="grace")
    code("post", f"/pulls/{number}/reviews", event="PENDING", body="Unfinished")
    assert (
        "draft review" in (await hub.do("create_review", code, number=number, event="approve")).text
    )


async def test_the_guard_holds_private_text_back_from_a_public_repository(open_hub, server, repo):
    public, hub = server.repo(private=False), await open_hub(mode="edit")
    agent = hub.acting_as(session="one")

    async def call(operation, where, **args):
        return await agent.call(f"gitea_gitea_{operation}", where.place | args, for_agent=True)

    assert (await call("get_issue", public, number=public.issue(user="linus"))).success
    assert (await call("get_issue", repo, number=repo.issue())).success
    leak = await call("add_comment", public, number=1, body="What I found")
    assert leak.error["type"] == "approval_required" and not public("get", "/issues/1/comments")


async def test_a_raw_write(hub, repo):
    path = f"/repos/{repo.full_name}/topics/python"
    assert (await hub.do("write_api", method="PUT", path=path)).data == {"status": 204}
    assert repo("get", "/topics")["topics"] == ["python"]


@pytest.fixture
async def proxied(open_hub, server, upstream):
    upstream.relay = upstream.relays(server.site)
    return await open_hub(baseUrl=upstream.url)


async def test_an_edit_is_not_planned_from_a_gateways_answer(proxied, upstream, repo):
    """Its undo would blank the issue's text."""
    upstream.get("/{+repo}/issues/1").answers({"gateway": "ready"})
    result = await proxied.do("update_issue", repo, number=repo.issue(body="Old"), body="New")
    assert not result.success and repo("get", "/issues/1")["body"] == "Old"


async def test_an_edit_that_landed_whole_succeeds_though_reading_it_back_fails(
    proxied, upstream, repo
):
    repo.label("bug"), repo.issue()
    failures = []

    def add_labels(request):
        failures.extend([Answer(status=429, headers={"retry-after": "0"})] * 4)
        return upstream.relay(request)

    upstream.post("/{+repo}/issues/1/labels").handles(add_labels)
    upstream.get("/{+repo}/issues/1").handles(
        lambda request: failures.pop() if failures else upstream.relay(request)
    )
    result = await proxied.do("update_issue", repo, number=1, addLabels=["bug"])
    assert result.unwrap()["labels"] == ["bug"]
    assert (await proxied.undo(result.meta["id"])).success


async def test_a_label_that_a_colleague_adds_during_a_write_outlasts_its_undo(
    proxied, upstream, repo
):
    repo.label("bug"), repo.label("hers"), repo.issue()

    def after_hers(request):
        repo("post", "/issues/1/labels", "grace", labels=["hers"])
        return upstream.relay(request)

    upstream.post("/{+repo}/issues/1/labels").handles(after_hers)
    result = await proxied.do("update_issue", repo, number=1, addLabels=["bug"])
    assert result.success and "Not applied" not in result.text
    (await proxied.undo(result.meta["id"])).unwrap()
    assert dig(repo("get", "/issues/1"), "labels.name") == ["hers"]
