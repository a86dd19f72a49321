"""The `openapi` type on Gitea's own description, doing everyday jobs with no plugin."""

from base64 import b64decode, b64encode
from pathlib import Path

from hub import Hub
from hub.sdk import dig
from tests.support.gitea import MAX_PAGE
from tests.support.waiting import wait_for


async def test_everyday_jobs(server, tmp_path):
    repo = server.repo({"docs/read me.md": "Old\n"})
    entry = {"type": "openapi", "spec": f"{server.site}/swagger.v1.json", **server.entry()}
    config = {"connectors": {"git": entry}, "hub": {"mode": "auto"}}
    async with Hub.open(config, environ={"HOME": str(tmp_path)}, cwd=tmp_path) as hub:

        async def call(operation, *, all=False, **args):
            result = await hub.call(f"git_openapi_{operation}", repo.place | args, all=all)
            assert result.success, f"{operation}: {result.text}"
            return result.data

        assert (await hub.status())["git"]["status"] == "connected"
        assert "left out" not in str(await hub.doctor())
        assert "git_openapi_issue_create_issue" in dig(await hub.search("create an issue"), "name")

        names = [f"label {number:02}" for number in range(MAX_PAGE + 3)]
        ids = [repo.label(name) for name in names]
        for paging in ({}, {"limit": 5}, {"page": 1}, {"page": 1, "limit": 100}):
            assert dig(await call("issue_list_labels", all=True, **paging), "name") == names, paging

        index = (await call("issue_create_issue", title="A bug", labels=ids[:1]))["number"]
        await call("issue_add_label", index=index, labels=names[1:3])
        comment = await call("issue_create_comment", index=index, body="Seen")
        await call("issue_delete_comment", id=comment["id"])
        await call("issue_edit_issue", index=index, state="closed", body="Why")
        [issue] = await call("issue_list_issues", state="closed")
        assert (issue["body"], dig(issue, "labels.name")) == ("Why", names[:3])
        for _ in range(3):
            repo.comment(index, "More")
        timeline = await call(
            "issue_get_comments_and_timeline", all=True, index=index, page=1, limit=2
        )
        assert len(timeline) == len(repo("get", f"/issues/{index}/timeline"))

        file = await call("repo_get_contents", filepath="docs/read me.md")
        assert b64decode(file["content"]) == b"Old\n"
        await call("repo_create_branch", new_branch_name="fix/typo")
        new = {"content": b64encode(b"New\n").decode(), "sha": file["sha"], "branch": "fix/typo"}
        await call("repo_update_file", filepath=file["path"], **new)
        raw = await call("repo_get_raw_file", filepath=file["path"], ref="fix/typo")
        assert (raw["name"], raw["text"]) == ("read me.md", "New\n")
        assert Path(raw["file"]).read_bytes() == b"New\n"
        index = (await call("repo_create_pull_request", title="Fix", head="fix/typo", base="main"))[
            "number"
        ]
        assert "+New" in await call(
            "repo_download_pull_diff_or_patch", index=index, diffType="diff"
        )
        await call("repo_create_pull_review", index=index, event="COMMENT", body="Fine")
        merge = "git_openapi_repo_merge_pull_request", repo.place | {"index": index, "Do": "squash"}
        while "try again later" in (merged := await hub.call(*merge)).text:
            wait_for(lambda: repo("get", f"/pulls/{index}")["mergeable"])
        assert merged.success, merged.text
        await call("repo_delete_branch", branch="fix/typo")
        await call("repo_create_release", tag_name="v1")
        assert repo.read("docs/read me.md", "v1") == "New\n"

        repo.issue(user="grace", body="@ada")
        id = wait_for(lambda: repo("get", "/notifications"))[0]["id"]
        assert (await hub.call("git_openapi_notify_read_thread", {"id": str(id)})).success
        found = await hub.call("git_openapi_repo_search", {"q": repo.name}, all=True)
        assert dig(found.data, "full_name") == [repo.full_name]
