"""What Gitea's answers carry from elsewhere, and what they leave out."""

import json

import pytest

from hub.sdk import dig
from tests.support.gitea import Repo
from tests.support.waiting import wait_for


def attach(repo, path, name="log.txt"):
    repo.gitea.client.post(
        f"/repos/{repo.full_name}{path}/assets",
        files={"attachment": (name, b"x")},
        headers={"Authorization": f"Bearer {repo.gitea.ada.token}"},
    ).raise_for_status()


async def test_nothing_embedded_from_outside_resources_is_shown(open_hub, server):
    outside = server.repo({"a.txt": "a"})
    inside = Repo(server, "ada", outside("post", "/forks", name=f"f{outside.name[5:]}")["name"])
    tracker = {"enable_issue_dependencies": True}
    inside("patch", "", has_issues=True, internal_tracker=tracker)
    inside.issue(), inside.issue(body="Ours, see #1")
    mention = f"HUSH {inside.full_name}#1"
    outside.comment(outside.issue("HUSH", body=mention), mention)
    outside.comment(outside.issue("HUSH"), mention)
    outside.commit({"b.txt": "b"}, message=mention, new_branch="next")
    outside.commit({"c.txt": "c"}, message=mention)
    inside.commit({"d.txt": "d"}, message="Our commit, see #1")
    for kind, index in (("dependencies", 1), ("blocks", 2)):
        inside("post", f"/issues/1/{kind}", **outside.place, index=index)
    wait_for(lambda: dig(inside("get", "/issues/1/timeline"), "type").count("commit_ref") > 1)
    pull = outside("post", "/pulls", title="A fix", head="ada:main", base="main")["number"]

    async def check(hub, hidden, operation, args):
        for raw in (False, True):
            result = await hub.call(f"gitea_gitea_{operation}", args, raw=raw)
            text = json.dumps(result.unwrap())
            assert not [word for word in hidden if word in text], (operation, args, raw)
        return text

    hub, hidden = await open_hub(resources=["ada/*"]), ["HUSH", outside.name]
    kept = await check(hub, hidden, "list_timeline", inside.place | {"number": 1})
    assert "Our commit" in kept and "Ours, see" in kept
    await check(hub, hidden, "get_repo", inside.place)
    for operation in ("list_repos", "list_activity", "list_notifications", "search_issues"):
        await check(hub, hidden, operation, {})
    for path in ("", "/activities/feeds", "/notifications"):
        await check(hub, hidden, "read_api", {"path": f"/repos/{inside.full_name}{path}"})
    for path in ("timeline", "dependencies", "blocks"):
        await check(hub, hidden, "read_api", {"path": f"/repos/{inside.full_name}/issues/1/{path}"})

    hub, hidden = await open_hub(resources=[outside.full_name]), [f'"{inside.full_name}"']
    await check(hub, hidden, "get_pull_request", outside.place | {"number": pull})
    await check(hub, hidden, "list_pull_requests", outside.place)
    for path in ("pulls", "forks"):
        await check(hub, hidden, "read_api", {"path": f"/repos/{outside.full_name}/{path}"})


async def test_a_new_release_has_no_files(hub, code, repo):
    attach(repo, f"/issues/{repo.issue()}", "HUSH.txt")
    body = {"tag_name": "draft-c", "draft": True, "target_commitish": "main"}
    path = f"/repos/{code.full_name}/releases"
    for operation, args, raw in [
        ("create_release", code.place | {"tag": "draft-a", "draft": True}, False),
        ("create_release", code.place | {"tag": "draft-b", "draft": True}, True),
        ("write_api", {"method": "POST", "path": path, "body": body}, False),
        ("update_release", code.place | {"tag": "draft-a", "name": "A"}, True),
        ("get_release", code.place | {"tag": "draft-a"}, True),
        ("list_releases", code.place, True),
    ]:
        result = await hub.call(f"gitea_gitea_{operation}", args, raw=raw)
        assert "HUSH" not in json.dumps(result.unwrap()), (operation, raw)


@pytest.mark.parametrize("kind", ["comment", "release", "review", "line comment"])
async def test_an_undo_leaves_what_has_gained_a_file(hub, code, kind):
    if kind == "comment":
        made = await hub.do("add_comment", code, number=code.issue(), body="See the log")
        path = f"/issues/comments/{made.data['id']}"
    elif kind == "release":
        made = await hub.do("create_release", code, tag="gains")
        path = f"/releases/{code('get', '/releases/tags/gains')['id']}"
    else:
        number, branch = code.pull(user="grace")
        lines = [{"path": f"{branch}.txt", "line": 1, "body": "Here"}]
        made = await hub.do(
            "create_review", code, number=number, event="comment", body="See", comments=lines
        )
        [line] = code("get", f"/pulls/{number}/reviews/{made.data['id']}/comments")
        id = made.data["url"].rpartition("-")[2] if kind == "review" else line["id"]
        path = f"/issues/comments/{id}"
    attach(code, path)
    assert "has since gained 1 " in (await hub.undo(made.meta["id"])).text
    assert code("get", f"{path}/assets")


async def test_links_to_a_branch_with_a_slash(hub, code, repo):
    sha = code.commit({"n.txt": "1"}, new_branch="slash/x")
    link, write = f"{code.url}/src/branch/slash/x", {"content": "2", "message": "Work"}
    assert "n.txt" in dig((await hub.do("list_files", repo=link)).unwrap(), "path")
    assert (await hub.do("create_branch", repo=link, branch="from-slash")).unwrap()["sha"] == sha
    (await hub.do("write_file", repo=link, path="q.txt", **write)).unwrap()
    (await hub.do("write_file", repo=f"{link}/n.txt", branch="slash/x", **write)).unwrap()
    assert code.read("q.txt", "slash/x") == code.read("n.txt", "slash/x") == "2"
    for args in ({"repo": f"{link}/n.txt"}, code.place | {"path": "n.txt", "branch": "nope"}):
        preview = await hub.call("gitea_gitea_write_file", args | write, dry_run=True)
        assert "There is no branch" in preview.text
    (await hub.do("write_file", repo, path="first.txt", branch="main", **write)).unwrap()
