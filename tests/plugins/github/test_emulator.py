"""Whole errands on a stateful fake of GitHub that somebody else wrote."""

import pytest

from hub.sdk import dig


@pytest.fixture
async def call(connect, emulator):
    return await connect(**emulator.entry("github"))


async def test_an_issue_from_filing_to_closing(call):
    await call.data("save_label", name="errand", color="#00FF00")
    made = await call("create_issue", title="An errand", labels=["ERRAND"], assignees=["me"])
    assert (made.data["labels"], made.data["assignees"]) == (["errand"], ["ada"])
    one = {"number": made.data["number"]}
    comment = await call.data("add_comment", body="Frist", **one)
    await call.data("update_comment", commentId=comment["id"], body="First")
    edit = {"addLabels": ["chore"], "removeLabels": ["errand"], "removeAssignees": ["ada"]}
    closed = await call("update_issue", reason="completed", comment="Done", **edit, **one)
    issue = await call.data("get_issue", **one)
    assert (issue["state"], issue["labels"], issue["assignees"]) == ("closed", ["chore"], [])
    assert dig(issue, "comments.body") == ["First", "Done"]
    assert (await call.hub.undo(closed.meta["id"])).data["labels"] == ["errand"]
    assert one["number"] in dig(await call.data("search_issues", query="errand"), "number")
    assert one["number"] in dig(await call.data("list_issues", labels=["errand"]), "number")


async def test_a_change_from_branch_to_merge(call, connect, emulator):
    await call.data("create_branch", branch="errand/one")
    on_branch = {"branch": "errand/one", "message": "m"}
    await call.data("write_file", path="errand/a.txt", content="é\n", **on_branch)
    files = [{"path": f"errand/{name}.txt", "content": name} for name in "bc"]
    made = await call.data("commit_files", files=files, **on_branch)
    tree = await call.data("get_tree", ref=made["commit"], path="errand")
    assert tree == ["errand/a.txt", "errand/b.txt", "errand/c.txt"]
    assert (await call.data("compare_refs", base="main", head="errand/one"))["ahead_by"] == 2
    one = {
        "number": (await call.data("create_pull_request", title="t", head="errand/one"))["number"]
    }
    grace = await connect(**emulator.entry("github", "grace"))
    await grace.data("submit_review", event="APPROVE", body="Good", **one)
    assert dig(await call.data("get_pull_request", **one), "reviews.state") == ["APPROVED"]
    assert (await call.data("merge_pull_request", **one))["merged"]
    assert await call.data("get_file", path="errand/a.txt") == "é\n"


async def test_undo_takes_back_files_branches_labels_and_releases(call):
    file = {"path": "undone.txt", "message": "m", "branch": "undone"}
    branch = await call("create_branch", branch="undone-at-once")
    await call.data("create_branch", branch="undone")
    made = [
        branch,
        await call("save_label", name="undone", color="ffffff"),
        await call("save_label", name="undone", newName="redone", color="000000"),
        await call("create_release", tag="undone", body="b"),
        await call("write_file", content="one", **file),
        await call("write_file", content="two", **file),
        await call("delete_file", **file),
    ]
    for result in reversed(made):
        undone = await call.hub.undo(result.meta["id"])
        assert undone.success, (result.to_json(), undone.error)
    assert not (await call("get_file", path="undone.txt", ref="undone")).success
    assert "undone-at-once" not in dig(await call.data("list_branches"), "name")
    assert not {"undone", "redone"} & set(dig(await call.data("list_labels"), "name"))
    assert "undone" not in dig(await call.data("list_releases"), "tag")
