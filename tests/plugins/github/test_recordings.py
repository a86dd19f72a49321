"""Real answers from GitHub, through the whole hub."""

import base64
import re
from pathlib import Path

import pytest

from hub.sdk import HubError, dig
from hub.testing import Upstream
from hub_github.failures import interpret
from tests.support.recordings import names, recording
from tests.support.tokens import counts

REPO = "/repos/acme/site"
ONE = {"number": 1}
FILE = {"path": "a", "content": "a", "message": "m"}

# Recording: the call, its arguments, where the answer is served, and a field that must come
# through, as a path in our result and in GitHub's payload.
READ_BY = {
    "branches_list": ("list_branches", {}, "/branches", "name", "name"),
    "commit_get": ("get_commit", {"ref": "a"}, "/commits/a", "files.patch", "files.patch"),
    "commits_list_page1": ("list_commits", {}, "/commits", "message", "commit.message"),
    "compare_small": (
        "compare_refs",
        {"base": "a", "head": "b"},
        "/compare/a...b",
        "commits.message",
        "commits.commit.message",
    ),
    "contents_directory": ("get_file", {"path": "a"}, "/contents/a", "path", "path"),
    "contents_symlink": ("get_file", {"path": "a"}, "/contents/a", "target", "target"),
    "issue_comments": ("list_comments", ONE, "/issues/1/comments", "body", "body"),
    "issue_events": ("list_timeline", ONE, "/issues/1/timeline", "actor", "actor.login"),
    "issue_get": ("get_issue", ONE, "/issues/1", "body", "body"),
    "issue_timeline": ("list_timeline", ONE, "/issues/1/timeline", "", ""),
    "labels_list": ("list_labels", {}, "/labels", "name", "name"),
    "milestones_list": ("list_milestones", {}, "/milestones", "title", "title"),
    "notifications_page1": (
        "list_notifications",
        {"limit": 50},
        "//notifications",
        "title",
        "subject.title",
    ),
    "org_members": ("list_members", {}, "//orgs/acme/members", "login", "login"),
    "pull_commits": ("list_commits", ONE, "/pulls/1/commits", "message", "commit.message"),
    "pull_files": ("list_pull_request_files", ONE, "/pulls/1/files", "filename", "filename"),
    "pull_get": ("get_pull_request", ONE, "/pulls/1", "head_sha", "head.sha"),
    "pull_reviews": ("list_reviews", ONE, "/pulls/1/reviews", "body", "body"),
    "pulls_list": ("list_pull_requests", {}, "/pulls", "title", "title"),
    "release_latest": ("get_release", {}, "/releases/latest", "tag", "tag_name"),
    "repo": ("get_repo", {}, "", "default_branch", "default_branch"),
    "search_code": (
        "search_code",
        {"query": "a", "limit": 29},
        "//search/code",
        "repo",
        "items.repository.full_name",
    ),
    "search_issues": ("search_issues", {"query": "a"}, "//search/issues", "title", "items.title"),
    "search_repositories": (
        "search_repos",
        {"query": "a"},
        "//search/repositories",
        "full_name",
        "items.full_name",
    ),
    "search_users": ("search_users", {"query": "a"}, "//search/users", "login", "items.login"),
    "tags_page1": ("list_tags", {"limit": 33}, "/tags", "name", "name"),
    "user": ("get_user", {}, "//user", "login", "login"),
    "user_orgs": ("read_api", {"path": "/user/orgs"}, "//user/orgs", "login", "login"),
    "user_repos_page1": ("list_repos", {}, "//user/repos", "description", "description"),
    "users_get": ("get_user", {"login": "a"}, "//users/a", "login", "login"),
    "workflow_run": ("get_run", {"runId": 1}, "/actions/runs/1", "conclusion", "conclusion"),
    "workflow_runs": ("list_runs", {}, "/actions/runs", "run_id", "workflow_runs.id"),
    "workflows_list": ("list_workflows", {}, "/actions/workflows", "path", "workflows.path"),
    "contents_create_201": ("write_file", FILE, "/contents/a", "commit", "commit.sha"),
    "contents_update": ("write_file", FILE, "/contents/a", "sha", "content.sha"),
    "issue_comment_create_201": (
        "add_comment",
        ONE | {"body": "b"},
        "/issues/1/comments",
        "id",
        "id",
    ),
    "issue_create_201": ("create_issue", {"title": "t"}, "/issues", "url", "html_url"),
    "issue_labels_add": (
        "update_issue",
        ONE | {"addLabels": ["a"]},
        "/issues/1/labels",
        "labels",
        "name",
    ),
    "issue_reaction_201": (
        "add_reaction",
        ONE | {"content": "+1"},
        "/issues/1/reactions",
        "id",
        "id",
    ),
    "issue_update": ("update_issue", ONE | {"title": "t"}, "/issues/1", "state", "state"),
    "pull_create_201": (
        "create_pull_request",
        {"title": "t", "head": "a"},
        "/pulls",
        "head",
        "head.ref",
    ),
    "pull_merge": ("merge_pull_request", ONE, "/pulls/1/merge", "sha", "sha"),
    "pull_request_reviewers_201": (
        "update_pull_request",
        ONE | {"addReviewers": ["a"]},
        "/pulls/1/requested_reviewers",
        "number",
        "number",
    ),
    "pull_review_comment_reply_201": (
        "reply_to_review_thread",
        ONE | {"commentId": 1, "body": "b"},
        "/pulls/1/comments/{id}/replies",
        "body",
        "body",
    ),
    "pull_review_create": (
        "submit_review",
        ONE | {"event": "PENDING"},
        "/pulls/1/reviews",
        "state",
        "state",
    ),
    "pull_update_branch_202": (
        "update_pull_branch",
        ONE,
        "/pulls/1/update-branch",
        "message",
        "message",
    ),
    "ref_create_201": (
        "create_branch",
        {"branch": "b", "base": "a"},
        "/git/refs",
        "sha",
        "object.sha",
    ),
    "release_create_201": ("create_release", {"tag": "v1"}, "/releases", "url", "html_url"),
}
FAILURES = {
    "app_401_bad_jwt": ("auth_error", "could not be decoded"),
    "app_401_jwt_clock_skew": ("auth_error", "Issued at"),
    "check_run_create_422": ("validation_error", "wasn't supplied"),
    "contents_404": ("resource_not_found", "may not see"),
    "graphql_error_on_200": ("validation_error", "verified email"),
    "issue_label_remove_404": ("resource_not_found", "Label does not exist"),
    "notifications_422": ("validation_error", "If-Modified-Since"),
    "permission_403": ("permission_denied", "push access"),
    "pull_create_422": ("conflict", "already exists for"),
    "pull_update_422": ("validation_error", "'non-existing' was not found"),
    "pull_update_branch_422": ("conflict", "head sha"),
    "rate_limit_primary_403": ("rate_limited", "in 60 seconds"),
    "rate_limit_secondary_403": ("rate_limited", "in 60 seconds"),
    "rate_limit_secondary_403_body_only": ("rate_limited", "in 60 seconds"),
    "rate_limit_secondary_429": ("rate_limited", "in 8 seconds"),
    "rate_limit_secondary_429_no_retry_after": ("rate_limited", "in 60 seconds"),
    "release_create_422_exists": ("conflict", "tag_name already_exists"),
    "repo_404": ("resource_not_found", "may not see"),
    "service_down_503_html": ("network_error", "githubstatus.com"),
    "user_401": ("auth_error", "Bad credentials"),
}
# Signing in as an App is the host's part; the rest are endpoints that only raw requests reach.
AS_THEY_ARE = [
    "app",
    "app_installations",
    "repo_installation",
    "installation_token_201",
    "rate_limit",
    "check_run_annotations",
    "commit_statuses",
]


def serve(upstream, name, path):
    """At a path in acme/site; or, after two slashes, at the root."""
    found = recording(f"github/{name}")
    found.serve(upstream, path[1:] if path.startswith("//") else REPO + path)
    return found


@pytest.fixture(autouse=True)
def _what_writes_read_first(upstream):
    serve(upstream, "repo", "")
    serve(upstream, "issue_get", "/issues/1")
    serve(upstream, "pull_get", "/pulls/1")
    serve(upstream, "commit_get", "/commits/a")
    serve(upstream, "workflow_run", "/actions/runs/1")
    upstream.get(f"{REPO}/pulls/comments/1").answers(
        recording("github/pull_review_comment_201").body
    )


def test_no_recording_is_left_out():
    source = Path(__file__).read_text("utf-8")
    assert not [n for n in names("github/*") if not re.search(rf"\b{n.split('/')[1]}\b", source)]


@pytest.mark.parametrize("name", READ_BY)
async def test_what_matters_comes_through_unchanged(upstream, call, name):
    operation, args, path, ours, theirs = READ_BY[name]
    payload = serve(upstream, name, path).body
    shown, sent = dig(await call.data(operation, **args), ours), dig(payload, theirs)
    assert shown == sent and sent is not None


@pytest.mark.parametrize("name", FAILURES)
def test_failures_get_their_kind_and_cause(name):
    with pytest.raises(HubError) as raised:
        interpret(recording(f"github/{name}").reply)
    kind, words = FAILURES[name]
    assert raised.value.type == kind
    assert words in str(raised.value) and "<html" not in str(raised.value)


@pytest.mark.parametrize("name", AS_THEY_ARE)
def test_other_successes_are_no_failure(name):
    assert interpret(recording(f"github/{name}").reply) is None


async def test_lists_cost_at_most_a_quarter_of_their_payload(upstream, call):
    lists = [n for n in READ_BY if READ_BY[n][0].startswith(("list_", "search_"))]
    lists.remove("issue_timeline")  # It is empty.
    texts = []
    for name in lists:
        operation, args, path, *_ = READ_BY[name]
        texts += [serve(upstream, name, path).body, (await call(operation, **args)).text]
    tokens = counts(*texts)
    ratios = {name: tokens[2 * n + 1] / tokens[2 * n] for n, name in enumerate(lists)}
    assert max(ratios.values()) <= 0.25, ratios


async def test_an_issue_list_leaves_out_pull_requests_and_follows_the_link(upstream, call):
    first = serve(upstream, "issues_list_page1", "/issues")
    upstream.checks.clear()  # The link leads to /repositories/ID, which the spec leaves out.
    rest = upstream.get("/repositories/{id}/issues").answers([{"number": 1, "title": "Last"}])
    issues = [issue["title"] for issue in first.body if "pull_request" not in issue]
    assert dig(await call.data("list_issues"), "title") == [*issues, "Last"]
    assert len(issues) == 6 and rest.requests[0].query["page"] == "2"


@pytest.mark.parametrize("name", ["contents_file", "readme"])
async def test_a_file_is_its_text(upstream, call, name):
    content = serve(upstream, name, "/contents/a").body["content"]
    assert await call.data("get_file", path="a") == base64.b64decode(content).decode()


async def test_a_tree_lists_files(upstream, call):
    tree = serve(upstream, "tree_recursive", "/git/trees/HEAD").body["tree"]
    assert await call.data("get_tree") == [item["path"] for item in tree if item["type"] == "blob"]


async def test_a_commit_gathers_its_pages_of_files(upstream, call):
    files = serve(upstream, "commit_get_large_paged_files", "/commits/a").body["files"]
    upstream.checks.clear()
    upstream.get("/repositories/{+rest}").answers({"files": [{"filename": "last"}]})
    found = await call.data("get_commit", ref="a", diff=False)
    assert dig(found, "files.filename") == [*dig(files, "filename"), "last"]


async def test_checks_join_check_runs_and_statuses(upstream, call):
    runs = serve(upstream, "check_runs_for_ref", "/commits/{ref}/check-runs").body["check_runs"]
    statuses = serve(upstream, "combined_status", "/commits/{ref}/status").body["statuses"]
    checks = await call.data("get_checks", number=1)
    assert checks["state"] == "success"
    assert checks["passed"] == dig(runs, "name") + dig(statuses, "context")


async def test_line_comments_form_threads(upstream, call):
    comments = serve(upstream, "pull_review_comments", "/pulls/1/comments").body
    threads = await call.data("list_review_threads", number=1)
    assert dig(threads, "comment_id") == [c["id"] for c in comments if "in_reply_to_id" not in c]
    bodies = [comment["body"] for thread in threads for comment in thread["comments"]]
    assert sorted(bodies) == sorted(dig(comments, "body"))


async def test_a_run_shows_its_jobs(upstream, call):
    jobs = serve(upstream, "workflow_run_jobs", "/actions/runs/1/jobs").body["jobs"]
    assert dig(await call.data("get_run", runId=1), "jobs.job_id") == dig(jobs, "id")


async def test_a_log_is_fetched_from_its_own_host_without_the_token(upstream, call):
    with Upstream() as storage:
        recording("github/job_logs_download_text").serve(storage, "/log")
        moved = recording("github/job_logs_302")
        moved.headers["location"] = f"{storage.url}/log"
        moved.serve(upstream, f"{REPO}/actions/jobs/1/logs")
        text = await call.data("get_job_log", jobId=1, search="hello")
    assert text.endswith("echo Hello from job2!\n[line 38]\nHello from job2!")
    assert "authorization" not in storage.requests[0].headers


async def test_runs_start_and_stop(upstream, call):
    serve(upstream, "workflow_dispatch_204", "/actions/workflows/1/dispatches")
    serve(upstream, "workflow_run_cancel_202", "/actions/runs/1/cancel")
    assert (await call.data("run_workflow", workflow="1"))["started"]
    assert (await call.data("cancel_run", runId=1))["cancelling"]


async def test_a_draft_is_marked_ready(upstream, call):
    upstream.get(f"{REPO}/pulls/1").answers(recording("github/pull_get").body | {"draft": True})
    serve(upstream, "graphql_mark_ready", "//graphql")
    assert (await call.data("update_pull_request", number=1, draft=False))["draft"] is False


async def test_a_renamed_repository_is_followed_except_under_a_fence(upstream, connect):
    serve(upstream, "repo_301_moved", "")
    upstream.checks.clear()
    found = serve(upstream, "repo", "//repositories/{id}").body
    assert (await (await connect()).data("get_repo"))["full_name"] == found["full_name"]
    fenced = await connect(resources=["acme/*"])
    assert (await fenced.error("get_repo"))["type"] == "permission_denied"


async def test_an_unchanged_answer_is_reused(upstream, call):
    route = upstream.get(f"{REPO}/issues/1").handles(recording("github/issue_get"))
    route.handles(recording("github/repo_304"))
    assert await call.data("get_issue", number=1) == await call.data("get_issue", number=1)
    assert "if-none-match" in route.requests[1].headers


async def test_an_installation_token_is_healthy_and_lists_its_repositories(upstream, call):
    refusal = {"message": "Resource not accessible by integration"}
    upstream.get("/user{+any}").answers(refusal, status=403)
    found = serve(upstream, "installation_repositories", "//installation/repositories").body
    assert (await call.hub.status())["github"]["status"] == "connected"
    assert dig(await call.data("list_repos"), "full_name") == dig(found, "repositories.full_name")
