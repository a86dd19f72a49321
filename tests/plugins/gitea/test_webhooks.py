"""Gitea's own deliveries, to a running `nikhub serve`."""

import subprocess

import httpx

from tests.support.gitea import free_port
from tests.support.waiting import wait_for

SECRET = "made-up-webhook-secret"
KEY = "made-up-key-for-the-server"
TRIGGER = {
    "on": "issue_comment.created",
    "if": "addressed == 'mention'",
    "workflow": "answer",
    "inputs": {"args": "${reply.args}", "who": "${actor.handle}"},
}
ANSWER = {
    "inputs": {"args": "object", "who": "string"},
    "steps": [
        {
            "tool": "gitea_gitea_add_comment",
            "args": {name: f"${{inputs.args.{name}}}" for name in ("owner", "repo", "number")}
            | {"body": "@ada has heard ${inputs.who}."},
        }
    ],
}


def test_a_mention_runs_a_trigger_and_the_hubs_own_writes_do_not(nikhub, server):
    repo, port = server.repo(), free_port()
    entry = {"type": "gitea", **server.entry(), "webhookSecret": SECRET}
    nikhub.configure({"gitea": entry}, triggers={"mention": TRIGGER}, workflows={"answer": ANSWER})
    url, headers = f"http://127.0.0.1:{port}", {"Authorization": f"Bearer {KEY}"}
    repo.label("bug")
    with (
        nikhub.start(
            "serve", "--port", port, env={"NIKHUB_API_KEY": KEY}, stdout=subprocess.PIPE
        ) as process,
        httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=120) as client,
    ):
        assert process.stdout.readline()

        def call(operation, **args):
            answer = client.post(f"/tools/gitea_gitea_{operation}", json=repo.place | args).json()
            assert answer["success"], answer

        def events():
            found = client.get("/inbox").json()
            settled = [each for each in found if each["state"] != "pending"]
            return sorted((e["name"], e["actor"]["handle"], e["actor"]["is_us"]) for e in settled)

        # Comments come by both hooks, and count once.
        for kind, names in [("json", ["issues", "push"]), ("form", ["issue_comment"])]:
            config = {"url": f"{url}/chatbot/gitea/gitea", "content_type": kind, "secret": SECRET}
            repo("post", "/hooks", type="gitea", active=True, events=names, config=config)
        call("create_issue", title="By the hub")
        call("update_issue", number=1, addLabels=["bug"])
        call("write_file", path="README.md", content="2", message="By the hub")
        repo("patch", "/issues/1", title="By hand")
        repo.comment(1, "Look, @ada", "grace")
        expected = [
            ("issue_comment.created", "ada", True),
            ("issue_comment.created", "grace", False),
            ("issues.edited", "ada", False),
            ("issues.label_updated", "ada", True),
            ("issues.opened", "ada", True),
            ("push", "ada", True),
        ]
        wait_for(lambda: len(events()) >= len(expected))
        assert events() == expected
        unsigned = client.post("/chatbot/gitea/gitea", json={}, headers={"X-Gitea-Event": "push"})
        assert unsigned.status_code == 401
    said = [comment["body"] for comment in repo("get", "/issues/1/comments")]
    assert said == ["Look, @ada", "@ada has heard grace."]
