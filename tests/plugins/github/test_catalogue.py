"""Every operation, against GitHub's own descriptions of its REST and GraphQL APIs."""

import importlib
import re
from dataclasses import replace

import pytest

from hub.sdk import dig
from hub_github import github, security
from tests.support import graphql, openapi
from tests.support.views import check_view

SITE = {"owner": "acme", "repo": "site"}
ONE = {"number": 1}
TIME = "2026-01-01T00:00:00Z"
BOARD = {"project": 1}
LINE = {"path": "a.py", "line": 3, "startLine": 1, "body": "Why?"}
FILES = [{"path": "a.py", "content": "a"}, {"path": "b", "content": "AA==", "encoding": "base64"}]

CALLS = {
    "add_comment": [ONE | {"body": "b"}],
    "add_discussion_comment": [ONE | {"body": "b"}, ONE | {"body": "b", "replyTo": "DC_1"}],
    "add_project_field": [
        BOARD | {"name": "Size", "type": "SINGLE_SELECT", "options": ["S"]},
        BOARD
        | {"name": "Sprint", "type": "ITERATION", "options": ["1"], "startDate": "2026-01-05"},
    ],
    "add_project_item": [BOARD | {"issue": "acme/site#1"}, BOARD | {"title": "t", "body": "b"}],
    "add_project_view": [BOARD | {"name": "Board", "layout": "BOARD_LAYOUT"}],
    "add_reaction": [ONE | {"content": "+1"}, ONE | {"content": "eyes", "commentId": 2}],
    "add_review_comment": [ONE | LINE],
    "cancel_run": [{"runId": 1}],
    "commit_files": [{"message": "m", "files": FILES}],
    "compare_refs": [{"base": "main", "head": "fix", "diff": True}],
    "create_branch": [{"branch": "a/b"}],
    "create_discussion": [{"category": "name", "title": "t", "body": "b"}],
    "create_gist": [{"files": {"a.py": "a"}, "description": "d"}],
    "create_issue": [
        {"title": "t", "body": "b", "labels": ["x"], "assignees": ["me"], "milestone": "1"}
    ],
    "create_project": [{"title": "t"}],
    "create_pull_request": [{"title": "t", "head": "fix", "body": "b", "draft": True}],
    "create_release": [{"tag": "v1", "name": "n", "target": "main"}],
    "create_repo": [{"name": "new"}, {"name": "new", "owner": "acme", "description": "d"}],
    "delete_branch": [{"branch": "a/b"}],
    "delete_comment": [{"commentId": 1}, {"commentId": 1, "review": True}],
    "delete_file": [{"path": "a/b.py", "message": "m", "branch": "fix"}],
    "delete_gist": [{"gistId": "abc"}],
    "delete_label": [{"name": "good first issue"}],
    "delete_release": [{"id": 1}],
    "delete_repo": [{}],
    "delete_run_logs": [{"runId": 1}],
    "diagnose_run": [{"runId": 1}, ONE, {"branch": "main"}],
    "discard_review": [ONE, ONE | {"commentId": 1}],
    "edit_file": [{"path": "a/b.py", "edits": [{"find": "a", "replace": "b"}], "message": "m"}],
    "download_artifact": [{"artifactId": 1}],
    "fork_repo": [{}, {"organization": "other", "name": "copy"}],
    "get_advisory": [{"ghsaId": "GHSA-1"}, SITE | {"ghsaId": "GHSA-1"}],
    "get_blame": [{"path": "a.py"}],
    "get_checks": [ONE, {"ref": "main"}],
    "get_commit": [{"ref": "main"}],
    "get_discussion": [ONE],
    "get_file": [{"path": "a/b.py", "ref": "main"}],
    "get_gist": [{"gistId": "abc"}],
    "get_issue": [ONE],
    "get_issue_relations": [ONE],
    "get_job_log": [{"jobId": 1}],
    "get_notification": [{"threadId": 1}],
    "get_project": [BOARD],
    "get_pull_request": [ONE | {"diff": True}],
    "get_pull_request_diff": [ONE],
    "get_pull_states": [{"numbers": [1, 2]}],
    "get_release": [{}, {"tag": "v1"}, {"id": 1}],
    "get_repo": [{}],
    "get_run": [{"runId": 1}],
    "get_security_alert": [ONE | {"kind": kind} for kind in security.KINDS],
    "get_tree": [{}],
    "get_user": [{}, {"login": "@ada"}],
    "list_advisories": [{"affects": "x", "ecosystem": "pip"}, {"owner": "acme"}, SITE],
    "list_branches": [{}],
    "list_collaborators": [{}],
    "list_comments": [ONE | {"since": TIME}],
    "list_commits": [{"ref": "main", "path": "a", "author": "ada", "since": TIME}, ONE],
    "list_discussion_categories": [{}],
    "list_discussion_comments": [ONE],
    "list_discussions": [{}, {"category": "name"}],
    "list_gists": [{}, {"login": "ada"}],
    "list_issue_types": [{}],
    "list_issues": [{"state": "all", "labels": ["a", "b"], "assignee": "me", "since": TIME}],
    "list_labels": [{}],
    "list_members": [{}, {"team": "core"}],
    "list_milestones": [{}],
    "list_notifications": [{}, SITE | {"includeRead": True, "participating": True}],
    "list_project_items": [BOARD, BOARD | {"filter": "status:Todo"}],
    "list_projects": [{"search": "road"}],
    "list_pull_request_files": [ONE],
    "list_pull_requests": [{"head": "fix", "base": "main"}, {"state": "merged"}],
    "list_releases": [{}],
    "list_repos": [{"type": "all", "sort": "pushed"}, {"owner": "acme"}],
    "list_review_threads": [ONE],
    "list_reviews": [ONE],
    "list_runs": [{"status": "failure", "branch": "main"}, {"workflow": "ci.yml"}],
    "list_security_alerts": [{"kind": kind} for kind in security.KINDS],
    "list_stars": [{}, {"login": "ada"}],
    "list_tags": [{}],
    "list_teams": [{}, {"owner": "acme"}],
    "list_timeline": [ONE],
    "list_workflows": [{}],
    "mark_notifications": [{}, SITE, {"threadId": 1}, {"threadId": 1, "done": True}],
    "merge_pull_request": [ONE | {"mergeMethod": "squash", "title": "t"}, ONE | {"auto": True}],
    "post_project_status": [BOARD | {"status": "AT_RISK", "targetDate": "2026-02-01"}],
    "query_graphql": [{"document": "query { viewer { login } }"}],
    "read_api": [{"path": "/repos/acme/site/topics?page=1", "params": {"per_page": 5}}],
    "remove_project_item": [BOARD | {"itemId": "PVTI_1"}],
    "reply_to_review_thread": [ONE | {"commentId": 2, "body": "b"}],
    "rerun_jobs": [{"runId": 1}, {"runId": 1, "failedOnly": False}],
    "resolve_review_thread": [ONE | {"commentId": 1, "resolved": flag} for flag in (True, False)],
    "restore_files": [{"paths": ["path"], "commit": "abc", "message": "m"}],
    "run_workflow": [{"workflow": "ci.yml", "inputs": {"level": "high"}}],
    "save_label": [{"name": "bug", "color": "#FF0000", "description": "d", "newName": "fault"}],
    "search_code": [{"query": "pay", "order": "asc"}],
    "search_commits": [{"query": "fix"}],
    "search_issues": [{"query": "pay", "sort": "updated"}],
    "search_repos": [{"query": "shop", "sort": "stars"}],
    "search_users": [{"query": "ada"}],
    "set_issue_fields": [ONE | {"values": {"Priority": v}} for v in ("High", "none")],
    "set_issue_parent": [ONE | {"parent": 2}, ONE | {"parent": "none"}],
    "set_subscription": [
        place | {"level": level}
        for place in (SITE, {"threadId": 1})
        for level in ("watch", "default")
    ],
    "star_repo": [{}, {"starred": False}],
    "submit_review": [
        ONE | {"event": "REQUEST_CHANGES", "body": "b", "comments": [LINE], "sha": "abc"},
        ONE | {"event": "PENDING"},
        ONE | {"event": "APPROVE", "reviewId": 1},
    ],
    "update_comment": [{"commentId": 1, "body": "b", "review": flag} for flag in (True, False)],
    "update_gist": [{"gistId": "abc", "files": {"a.py": "a"}, "description": "d"}],
    "update_issue": [
        ONE | {"title": "t", "body": "b", "labels": [], "assignees": ["ada"], "type": "Bug"},
        ONE | {"reason": "duplicate", "comment": "c", "milestone": "none", "type": "none"},
        ONE | {"addLabels": ["x"], "removeLabels": ["name"], "addAssignees": ["grace"]},
        ONE | {"removeAssignees": ["login"]},
    ],
    "update_issue_blockers": [ONE | {"add": [2]}, ONE | {"remove": ["acme/site#3"]}],
    "update_project_item": [
        BOARD | {"itemId": "PVTI_1", "values": values}
        for values in ({"Status": "done", "Sprint": "One", "Size": 3}, {"Status": "none"})
    ],
    "update_pull_branch": [ONE],
    "update_pull_request": [
        ONE | {"title": "t", "base": "main", "addReviewers": ["ada", "acme/core"], "draft": True},
        ONE | {"state": "closed", "removeReviewers": ["ada"], "draft": False},
    ],
    "write_api": [{"method": "PUT", "path": "repos/acme/site/topics", "body": {"names": ["a"]}}],
    "write_file": [{"path": "a/b.py", "content": "a", "message": "m", "branch": "fix"}],
}
EVERY_CALL = [(name, args) for name, variants in CALLS.items() for args in variants]
EVERY_WRITE = [(n, args) for n, args in EVERY_CALL if github.operations[f"github_{n}"].writes]

REPO = "/repos/{owner}/{repo}"
ITERATIONS = {"iterations": [{"title": "One"}]}
MADE_UP = {
    "Query.node": lambda id: {
        "__typename": {"PVTI_1": "ProjectV2Item", "DC_1": "DiscussionComment"}.get(id, "Discussion")
    },
    "ProjectV2Item.content": {"__typename": "Issue"},
    "ProjectV2.fields": {
        "nodes": [
            {"__typename": "ProjectV2SingleSelectField", "name": "Status"}
            | {"dataType": "SINGLE_SELECT", "options": [{"name": "Done"}]},
            {"__typename": "ProjectV2IterationField", "name": "Sprint"}
            | {"dataType": "ITERATION", "configuration": ITERATIONS},
            {"__typename": "ProjectV2Field", "name": "Size", "dataType": "NUMBER"},
        ]
    },
    "Repository.issueOrPullRequest": {"__typename": "PullRequest"},
    "Repository.object": {"__typename": "Commit"},
    "PullRequestReviewComment.fullDatabaseId": "1",
}
MAY_BE_NULL = {
    # Set only for particular values, which made-up answers do not have.
    "get_checks": {"job_id"},
    "get_pull_request": {"job_id"},
    "get_notification": {"number"},
    "list_notifications": {"number"},
    "get_project": {"options"},
    # Each kind of event has its own fields.
    "list_timeline": {"assignee", "reviewer", "milestone", "rename", "state", "source", "body"},
}


@pytest.fixture
def made_up(upstream):
    """Answers with every field that the specs know."""
    spec = openapi.github()

    def with_fields(path, **fields):
        def answer(request):
            made = spec.generate(request)
            rows = isinstance(made.json, list)
            return replace(made, json=[made.json[0] | fields] if rows else made.json | fields)

        upstream.get(path).handles(answer)

    upstream.otherwise.handles(spec.generate)
    upstream.post("/graphql").handles(graphql.github().answering(MADE_UP))
    file = spec.shape("content-file").sample() | {"encoding": "base64", "content": "YQ=="}
    upstream.get(REPO + "/contents/{+path}").answers(file)
    upstream.get(REPO + "/actions/jobs/{id}/logs").answers(text="log")
    upstream.get(REPO + "/actions/artifacts/{id}/zip").answers(text=b"PK")
    upstream.get("/users/{login}/starred").answers([spec.shape("repository").sample()])
    home = "https://api.github.com/repos/acme/site"
    with_fields(REPO + "/issues/{number}", labels=["name"], assignees=[{"login": "login"}])
    with_fields(REPO + "/issues", pull_request=None)
    with_fields(REPO + "/issues/{number}/dependencies/blocked_by", repository_url=home, number=3)
    with_fields(REPO + "/issues/{number}/parent", repository_url=home)
    with_fields(REPO + "/issues/{number}/issue-field-values", issue_field_name="Priority")
    with_fields(REPO + "/pulls/{number}", merged_at=None, draft=False, stack=None)
    with_fields(REPO + "/pulls/{number}/reviews", state="PENDING")
    with_fields(REPO + "/pulls/{number}/files", filename="a.py", patch="@@ -1 +1,3 @@")
    failed = spec.shape("workflow-run").sample() | {"conclusion": "failure"}
    with_fields(REPO + "/actions/runs", workflow_runs=[failed])
    with_fields("/orgs/{org}/issue-fields", name="Priority")
    blob = {"path": "path", "type": "blob", "mode": "100644", "sha": "sha"}
    with_fields(REPO + "/git/trees/{+tree}", tree=[blob], truncated=False)
    upstream.put(REPO + "/pulls/{number}/merge").answers({"merged": True, "sha": "sha"})


def null_fields(data):
    if isinstance(data, dict):
        yield from (name for name, value in data.items() if value is None)
        data = list(data.values())
    for item in data if isinstance(data, list) else ():
        yield from null_fields(item)


def is_write(request):
    stores_object = re.search("/git/(blobs|trees|commits)$", request.path)
    return not stores_object and not (request.json or {}).get("query", "").startswith("query")


def test_every_operation_is_walked():
    assert {f"github_{name}" for name in CALLS} == set(github.operations)


async def test_requests_pass_the_specs_and_results_find_their_fields(made_up, call):
    for name, args in EVERY_CALL:
        result = await call(name, **args)
        assert result.success, (name, result.error)
        assert "Could not read" not in result.text and "expected shape" not in result.text, name
        from_pull = {"merged_at"} if "pull_request" in name else set()
        assert set(null_fields(result.data)) <= MAY_BE_NULL.get(name, set()) | from_pull, name


async def test_a_preview_sends_no_write(made_up, call, writes):
    for name, args in EVERY_WRITE:
        await call.data(name, how={"dry_run": True}, **args)
    assert writes() == []


async def test_a_write_whose_answer_is_lost_is_repeated_only_where_that_is_harmless(
    made_up, upstream, call
):
    for name, args in EVERY_WRITE:
        lost = [
            upstream.on(method, "/{+path}", when=is_write).drops()
            for method in ("POST", "PUT", "PATCH", "DELETE")
        ]
        result = await call(name, **args)
        assert result.success or result.error["type"] == "outcome_unknown", (name, result.error)
        repeatable = github.operations[f"github_{name}"].idempotent or "issue" in args
        assert repeatable or sum(len(route.requests) for route in lost) == 1, name


NOT_GITHUBS = [{"status": "ok", "message": "Sign in"}, {}]


@pytest.mark.parametrize("body", NOT_GITHUBS)
async def test_other_json_in_answer_to_a_write_proves_nothing(made_up, upstream, call, body):
    for method in ("POST", "PUT", "PATCH", "DELETE"):
        upstream.on(method, "/{+path}", when=is_write).answers(body)
    for name, args in EVERY_WRITE:
        if not github.operations[f"github_{name}"].open_ended:
            result = await call(name, **args)
            if "a check shows" not in result.text:
                assert dig(result.error, "type") == "outcome_unknown", (name, result.text)


@pytest.mark.parametrize("body", NOT_GITHUBS)
async def test_other_json_in_answer_to_a_read_is_an_error(upstream, call, body):
    upstream.otherwise.answers(body)
    for name, args in EVERY_CALL:
        operation = github.operations[f"github_{name}"]
        if not (operation.writes or operation.open_ended):
            result = await call(name, **args)
            assert dig(result.error, "type") == "tool_error", (name, result.text)


async def test_a_fence_keeps_every_call_out_of_other_repositories(made_up, upstream, connect):
    call = await connect(resources=["other/only"])
    for name, args in EVERY_CALL:
        result = await call(name, **args)
        if not result.success:
            assert result.error["type"] == "permission_denied", (name, result.error)
        elif name not in ("get_user", "search_users") and "advisor" not in name:
            assert result.data == [], name
    assert not [r for r in upstream.requests if "acme" in f"{r.target} {r.content}"]


def test_operations_are_fully_declared():
    for name, operation in github.operations.items():
        assert re.fullmatch(r"github(_[a-z]+){2,}", name) and len(name) < 35
        assert operation.scopes and operation.function.__doc__
        assert operation.destructive or not re.search("delete|merge|remove|discard", name)


SCHEMAS = {
    "checks.check_run": "check-run",
    "checks.status": "simple-commit-status",
    "checks.workflow_run": "workflow-run",
    "file_edits.written": "file-commit",
    "files.code_hit": "code-search-result-item",
    "files.special_file": "content-file content-symlink content-submodule",
    "history.branch_head": "git-ref",
    "history.commit_detail": "commit",
    "history.commit_hit": "commit-search-result-item",
    "issues.event": "timeline-issue-events",
    "notifications.notification": "thread",
    "runs.job": "job",
    "threads.thread": "pull-request-review-comment",
    "views.issue": "issue",
    "views.issue_hit": "issue-search-result-item",
    "views.pull": "pull-request",
    "views.pull_row": "pull-request-simple",
}


@pytest.mark.parametrize("name", SCHEMAS)
def test_views_with_fallbacks_read_only_fields_that_exist(name):
    module, view = name.split(".")
    shapes = [openapi.github().shape(schema) for schema in SCHEMAS[name].split()]
    # Issues and pull requests share a view, and each says in its own place that it was merged.
    allow = ["merged_at", "pull_request", "pull_request.merged_at"] if module == "views" else []
    check_view(getattr(importlib.import_module(f"hub_github.{module}"), view), *shapes, allow=allow)
