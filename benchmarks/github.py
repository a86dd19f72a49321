"""The GitHub connector's tokens on real recordings, and its memory on very large answers.

python -m benchmarks.github      (Linux)
"""

import asyncio
import time

from benchmarks.harness.bench import entry, print_listed
from benchmarks.harness.system import apart, megabytes
from hub.core import Hub
from hub.testing import Answer, Upstream
from tests.support.recordings import recording
from tests.support.tokens import counts

SITE = {"owner": "acme", "repo": "site"}
REPO = "/repos/acme/site"
LISTS = {
    "issues_list_page1": ("list_issues", SITE),
    "pulls_list": ("list_pull_requests", SITE),
    "search_issues": ("search_issues", {"query": "a"}),
    "search_code": ("search_code", {"query": "a", "limit": 29}),
    "user_repos_page1": ("list_repos", {}),
    "issue_comments": ("list_comments", SITE | {"number": 1}),
    "commits_list_page1": ("list_commits", SITE),
    "workflow_runs": ("list_runs", SITE),
    "notifications_page1": ("list_notifications", {"limit": 50}),
}
LARGE = {
    "a 20 MB log, diagnosed": ("diagnose_run", {"runId": 1}),
    "a 20 MB log, searched": ("get_job_log", {"jobId": 1, "search": "error"}),
    "3,000 files, the pull request": ("get_pull_request", {"number": 1}),
    "3,000 files, the whole diff": ("get_pull_request_diff", {"number": 1}),
    "3,000 files, one file's diff": ("get_pull_request_diff", {"number": 1, "path": "2999.py"}),
}


def open_hub(url):
    return Hub.open(config={"connectors": {"github": entry("github", url)}})


async def tokens(upstream):
    async with open_hub(upstream.url) as hub:
        await print_listed(hub, "github")
        for name, (operation, args) in LISTS.items():
            payload = recording(f"github/{name}").body
            if operation == "list_issues":  # Leaving out pull requests would flatter the figure.
                payload = [issue for issue in payload if "pull_request" not in issue]
            upstream.otherwise.answers(payload)
            result = await hub.call(f"github_github_{operation}", args)
            assert result.success, result.error
            raw, ours = counts(payload, result.text)
            print(f"{name}: {raw} -> {ours} tokens ({ours / raw:.0%})")


def serve_large_answers(upstream):
    line = (
        "2026-01-01T00:00:00.0000000Z compiling one more module of the shop, which takes a while\n"
    )
    log = line * (20_000_000 // len(line)) + "##[error]Process completed with exit code 1.\n"
    job = {"id": 1, "name": "build", "conclusion": "failure"}
    upstream.get(f"{REPO}/actions/runs/1").answers({"id": 1})
    upstream.get(f"{REPO}/actions/runs/1/jobs").answers({"jobs": [job]})
    upstream.get(f"{REPO}/actions/jobs/1/logs").answers(text=log)

    def files(request):
        page = int(request.query.get("page", 1))
        patch = "@@ -0,0 +1,50 @@" + "\n+total = price * quantity + shipping" * 50
        link = f'<{upstream.url}{request.path}?per_page=100&page=%d>; rel="%s"'
        links = {"link": f"{link % (page + 1, 'next')}, {link % (30, 'last')}"} if page < 30 else {}
        names = range(page * 100 - 100, page * 100)
        return Answer([{"filename": f"{n}.py", "patch": patch} for n in names], headers=links)

    pull = f"{REPO}/pulls/1"
    upstream.otherwise.answers([])
    upstream.get(pull).answers({"number": 1, "comments": 0, "review_comments": 0})
    upstream.get(pull, when=lambda request: "diff" in request.headers["accept"]).answers(status=406)
    upstream.get(f"{pull}/files").handles(files)


async def measure(url, case):
    operation, args = LARGE[case]
    async with open_hub(url) as hub:
        await hub.call("github_github_list_labels", SITE)
        before, start, stall = megabytes(peak=True), time.perf_counter(), 0.0
        call = asyncio.create_task(hub.call(f"github_github_{operation}", SITE | args))
        while not call.done():
            tick = time.perf_counter()
            await asyncio.sleep(0.001)
            stall = max(stall, time.perf_counter() - tick)
        assert call.result().success, call.result().error
        took, grew = time.perf_counter() - start, megabytes(peak=True) - before
    size = len(call.result().text)
    print(f"{case}: {size:,} characters in {took:.2f} s,", end=" ")
    print(f"peak +{grew:.0f} MB, longest stall {stall * 1000:.0f} ms")


def main():
    with Upstream() as upstream:
        asyncio.run(tokens(upstream))
        serve_large_answers(upstream)
        for case in LARGE:
            apart(measure, upstream.url, case)


if __name__ == "__main__":
    main()
