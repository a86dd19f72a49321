"""Every read, pasted links, and the rules that hold a connector to its repositories."""

import pytest

from hub.sdk import dig
from nikhub_gitea import gitea
from tests.support.gitea import MAX_PAGE
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def site(server):
    """Issue 1, and pull request 2 with a review and a failing check."""
    repo = server.repo({"README.md": "# Site\n", "src/app.py": "a\nb\nc\n", "a b.bin": b"\0\xff"})
    bug, milestone = repo.label("bug"), repo("post", "/milestones", title="v1")["id"]
    repo.issue("Quokka fails", "grace", body="@ada", labels=[bug], milestone=milestone)
    repo.comment(1, "Seen it")
    _, repo.branch = repo.pull(body="Fixes #1", files={"src/app.py": "a\nB\nc\n", "new": "1\n"})
    remark = {"path": "src/app.py", "new_position": 2, "body": "Why?"}
    repo("post", "/pulls/2/reviews", "grace", event="REQUEST_CHANGES", body="No", comments=[remark])
    repo.sha = repo("get", "/pulls/2")["head"]["sha"]
    repo("post", f"/statuses/{repo.sha}", context="test", state="failure")
    repo("post", "/releases", tag_name="v/1", body="Notes")
    wait_for(lambda: repo("get", "/issues", q="quokka") and repo("get", "/notifications"))
    return repo


def reads(site):
    """By operation: the arguments, a path in the result, and what is there."""
    here, issue, pull = site.place, site.place | {"number": 1}, site.place | {"number": 2}
    return {
        "list_repos": ({"query": site.name}, "repo", [site.full_name]),
        "get_repo": (here, "default_branch", "main"),
        "get_file": (here | {"path": "src/app.py", "startLine": 2}, "content", "b\nc\n"),
        "list_files": (here | {"pattern": "*.py"}, "path", ["src/app.py"]),
        "list_commits": (here | {"ref": site.branch}, "author", ["ada", "ada"]),
        "get_commit": (here | {"ref": site.branch}, "files", ["new", "src/app.py"]),
        "compare_refs": (here | {"base": "main", "head": site.branch}, "sha", [site.sha]),
        "get_status": (here | {"ref": site.branch}, "statuses.state", ["failure"]),
        "list_branches": (here, "protected", [False, False]),
        "list_tags": (here, "name", ["v/1"]),
        "list_labels": (here, "name", ["bug"]),
        "list_milestones": (here, "open_issues", [1]),
        "list_issues": (here | {"labels": ["BUG"], "milestone": "v1"}, "author", ["grace"]),
        "search_issues": ({"query": "quokka"}, "repo", [site.full_name]),
        "get_issue": (issue, "comments.body", ["Seen it"]),
        "list_comments": (issue, "author", ["ada"]),
        "list_timeline": (issue, "type", ["milestone", "label", "comment", "pull_ref"]),
        "list_pull_requests": (here, "head", [site.branch]),
        "get_pull_request": (pull, "reviews", {"grace": "changes requested"}),
        "get_pull_request_diff": (pull | {"path": "src"}, "", None),
        "list_pull_request_files": (pull, "path", ["new", "src/app.py"]),
        "list_pull_request_commits": (pull, "sha", [site.sha]),
        "list_reviews": (pull, "comments.line", [[2]]),
        "list_releases": (here, "tag", ["v/1"]),
        "get_release": (here | {"tag": "v/1"}, "body", "Notes"),
        "search_users": ({"query": "grace"}, "login", ["grace"]),
        "list_activity": ({"since": "1h"}, "action", None),
        "list_notifications": ({"since": "1h"}, "repo", None),
        "read_api": ({"path": f"/repos/{site.full_name}/labels"}, "name", ["bug"]),
    }


async def test_every_read_within_resources(open_hub, site):
    hub, table = await open_hub(resources=[site.full_name]), reads(site)
    assert {f"gitea_{name}" for name in table} == {
        name for name, each in gitea.operations.items() if not each.writes
    }
    found = {}
    for operation, (args, path, expected) in table.items():
        found[operation] = value = dig((await hub.do(operation, all=True, **args)).unwrap(), path)
        if isinstance(expected, list):  # What was done within one second has no order.
            assert sorted(value) == sorted(expected), operation
        else:
            assert expected in (None, value), operation
    assert found["get_pull_request_diff"].count("diff --git") == 1
    assert "\n-b\n+B\n" in found["get_pull_request_diff"]
    assert {"create_pull_request", "comment_issue"} < set(found["list_activity"])
    assert set(found["list_notifications"]) == {site.full_name}


async def test_nothing_outside_resources_is_read(open_hub, site, repo):
    repo.issue("Quokka secret", body=f"See {site.full_name}#2")
    hub = await open_hub(resources=["acme/other"])
    for operation, (args, *_) in reads(site).items():
        result = await hub.do(operation, **args)
        if operation != "search_users":
            assert result.data == [] or result.error["type"] == "permission_denied", operation
    hub = await open_hub(resources=[site.full_name])
    for args in ({}, {"fields": ["ref_issue"]}):
        timeline = await hub.do("list_timeline", site, number=2, **args)
        assert timeline.success and repo.name not in timeline.text
    fork = await hub.do("compare_refs", site, base="main", head="linus:main")
    assert fork.error["type"] == "permission_denied"


async def test_pasted_links(hub, site, server):
    async def read(operation, link, path):
        return dig((await hub.do(operation, repo=link)).unwrap(), path)

    assert await read("get_issue", f"{site.full_name}#1", "title") == "Quokka fails"
    assert await read("get_pull_request", f"{site.url}/pulls/2/files", "checks.state") == "failure"
    assert (
        await read("get_file", f"{site.url}/src/branch/main/src/app.py#L1-L2", "content")
        == "a\nb\n"
    )
    assert await read("get_file", f"{site.url}/src/commit/{site.sha}/src", "path") == ["src/app.py"]
    assert (await read("get_commit", f"{site.url}/commit/{site.sha}", "diff")).startswith(
        "diff --git"
    )
    on_branch = f"{site.url}/src/branch/{site.branch}/src/app.py"
    assert await read("get_file", on_branch, "content") == "a\nB\nc\n"
    assert await read("get_release", f"{site.url}/releases/tag/v/1", "body") == "Notes"
    for other in (f"http://127.0.0.1:1/{site.full_name}", f"https://git.example/{site.full_name}"):
        assert "The link is not to" in (await hub.do("get_repo", repo=other)).text


async def test_a_binary_file_is_not_passed_off_as_text(hub, site):
    result = await hub.do("get_file", site, path="a b.bin")
    assert result.data["content"] is None and "not text" in result.text


async def test_a_list_without_links_is_read_to_its_end(hub, repo):
    names = [f"label {number:02}" for number in range(MAX_PAGE + 3)]
    for name in names:
        repo.label(name)
    assert dig((await hub.do("list_labels", repo)).data, "name") == names
    raw = {"path": f"/repos/{repo.full_name}/labels", "params": {"page": 1}}
    assert dig((await hub.do("read_api", all=True, **raw)).data, "name") == names


async def test_a_failure_on_a_later_page_of_statuses_counts(hub, code):
    sha = code.commit({"checked": "1"}, new_branch="checked")
    for number in range(MAX_PAGE + 1):
        code(
            "post", f"/statuses/{sha}", context=str(number), state="success" if number else "error"
        )
    assert code("get", f"/commits/{sha}/status")["state"] == "success"
    assert (await hub.do("get_status", code, ref=sha)).data["state"] == "failure"


async def test_a_filter_is_never_dropped(hub, repo, server):
    shared = server.ada.post("/orgs/acme/labels", name=repo.name, color="112233")["id"]
    repo.issue("Without"), repo.issue("With", labels=[shared])
    assert dig((await hub.do("list_issues", repo, labels=[repo.name])).data, "title") == ["With"]
    for wrong in ({"labels": ["nope"]}, {"milestone": "nope"}):
        assert (await hub.do("list_issues", repo, **wrong)).error["type"] == "resource_not_found"


async def test_refusals_name_their_cause(open_hub, server, repo):
    narrow = await open_hub(token=server.token("ada", "read:issue"))
    assert (await narrow.status())["gitea"]["status"] == "connected"
    assert "lacks the scope write:issue" in (await narrow.do("create_issue", repo, title="A")).text
    assert "may not see" in (await (await open_hub("linus")).do("get_repo", repo)).text
    revoked = await open_hub(token="0" * 40)
    assert (await revoked.do("get_repo", repo)).error["type"] == "auth_error"
    lost = await open_hub(baseUrl=f"{server.site}/elsewhere")
    assert "no Gitea at" in (await lost.status())["gitea"]["error"]
    tokenless = await open_hub(token=None, baseUrl=server.site)
    assert f"{server.site}/user/settings/applications" in (await tokenless.do("list_repos")).text
