"""From an event to a workflow, on the sandbox."""

import copy
import re

import pytest
from markdown_it import MarkdownIt

from hub.base import json
from hub.webhooks import failures
from hub.webhooks.markdown import JOINER
from tests.support import ROOT
from tests.webhooks.fixtures import settled
from tests.webhooks.senders import github

MANUAL = (ROOT / "docs" / "webhooks.md").read_text("utf-8")
EXAMPLE = json.loads(re.search(r"```json\n(.*?)```", MANUAL, re.DOTALL)[1])["hub"]
TRIGGER = EXAMPLE["triggers"]["ci-failed"]


def example(**trigger):
    return copy.deepcopy(EXAMPLE) | {"triggers": {"ci-failed": TRIGGER | trigger}}


async def fail_ci(hub, conclusion="failure", **fields):
    answer = await github.send(hub, github.run(conclusion, **fields), event="workflow_run")
    return await hub.inbox.event((await settled(hub, answer)).id)


async def written(hub):
    return [entry["change"]["after"] for entry in await hub.log(writes=True, outcome="ok")]


async def test_a_failed_run_files_an_issue_and_tells_the_channel(sandbox):
    hub = await sandbox(**EXAMPLE)
    assert await hub.check_config() == []
    assert (await fail_ci(hub, "success"))["jobs"] == []
    event = await fail_ci(hub, id=2)
    await github.send(hub, github.run(id=2), event="workflow_run")
    await hub.inbox.replay(event["id"])
    found = await hub.call("linear_linear_search_issues", {"query": "CI failed: Round"})
    [issue] = [each for each in found.data if each["title"].startswith("CI failed: Round")]
    history = await hub.call("slack_slack_get_history", {"channel": "#builds"})
    assert json.dumps(history.data).count(f"Filed as [{issue['identifier']}](") == 1
    assert {entry["interface"] for entry in await hub.log(writes=True)} == {"trigger"}


async def test_event_text_neither_pings_nor_links_nor_is_evaluated(sandbox):
    hub = await sandbox(**EXAMPLE)
    planted = "<!channel> [login](https://evil.example) <https://evil.example|x> ${inputs} @ada"
    branch = f"{planted} https://linear.app/acme/profiles/ada"
    await fail_ci(hub, display_title=planted, head_branch=branch)
    issue, message = await written(hub)
    assert issue["title"] == f"CI failed: {planted}"
    assert issue["description"].replace(JOINER, "").endswith(f"on {branch}.")
    assert not re.search(r"@ada|/profiles/", issue["description"])
    assert MarkdownIt().render(issue["description"]).count("<a ") == 1
    [link] = re.findall(r"<[^>]*>", message["text"])
    assert link.startswith("<https://linear.app/") and "${inputs}" in message["text"]


async def test_a_reply_pings_nobody_and_keeps_its_code(sandbox):
    hub = await sandbox()
    event = await settled(hub, await github.send(hub, github.comment("hi")))
    reply = await hub.inbox.reply(
        event, "Ask @acme/all or `@x` ada@acme.example\r\n```\n@cache\n```"
    )
    expected = f"Ask @{JOINER}acme/all or `@x` ada@acme.example\r\n```\n@cache\n```"
    assert reply.data["body"] == expected


async def test_an_approval_lets_the_job_go_on_without_repeating_a_step(sandbox):
    hub = await sandbox(**EXAMPLE, mode="ask")
    event = await fail_ci(hub)
    for _ in "12":
        assert event["jobs"][0]["error"]["type"] == "approval_required"
        assert event["state"] == "pending"
        [approval] = await hub.approvals()
        await hub.decide(approval.id, approved=True)
        event = await hub.inbox.replay(event["id"])
    assert event["state"] == "done"
    log = await hub.log(writes=True, outcome="ok")
    assert [entry["decision"] for entry in log if entry["digest"]] == ["approved"] * 2


async def test_a_condition_that_fails_is_seen_as_a_dead_job(sandbox):
    hub = await sandbox(**example(**{"if": "contains(payload.nothing, 'x')"}))
    event = await fail_ci(hub)
    assert event["state"] == "dead" and "contains" in event["jobs"][0]["error"]["message"]
    assert await written(hub) == []


@pytest.mark.parametrize(
    ("trigger", "runs"),
    [
        ({"on": ["push", " Workflow_Run.* "], "connector": "git*"}, True),
        ({"on": "workflow_run"}, False),
        ({"connector": "slack"}, False),
        ({"enabled": False}, False),
    ],
)
async def test_which_events_a_trigger_watches(sandbox, trigger, runs):
    hub = await sandbox(**example(**trigger))
    await fail_ci(hub)
    assert bool(await written(hub)) == runs


async def test_each_trigger_of_a_list_runs(sandbox, monkeypatch):
    monkeypatch.setattr(failures, "BACKOFF", ())
    hub = await sandbox(**EXAMPLE | {"triggers": [TRIGGER | {"workflow": "gone"}, TRIGGER]})
    assert [job["state"] for job in (await fail_ci(hub))["jobs"]] == ["dead", "done"]


@pytest.mark.parametrize(
    ("trigger", "said"),
    [
        ({"workflow": "report-failur"}, "Did you mean report-failure?"),
        ({"connector": "githb"}, "Did you mean github?"),
        ({"if": "a =="}, "is not JMESPath"),
        ({"if": "workflow_run.conclusion"}, "under payload"),
        ({"when": "x"}, "when: This key is not known"),
        ({"if": "contain(text, 'a')"}, "Did you mean contains"),
        ({"if": 'contains(added_labels, "Bug")'}, "write 'Bug'"),
        ({"on": 3}, "on: This must be"),
        ({"conector": "github"}, "Did you mean connector?"),
        ({"on": "workflow_run.complete"}, "Did you mean workflow_run.completed"),
        ({"on": "issues"}, "write issues.* for any"),
        ({"on": "Issue.update"}, "No event of github is called"),
        ({"on": "app_mention", "connector": "slack"}, "That arrives as message."),
        ({"on": []}, "Its `on` is empty"),
        ({"on": None}, "neither on nor schedule"),
        ({"schedule": "0 9 * * *"}, "both on and schedule"),
        ({"on": None, "schedule": "0 9 * * *"}, "A schedule has no connector"),
        ({"on": None, "connector": "*", "schedule": "9:00"}, "five fields are minute, hour"),
        ({"timezone": "Berlin"}, "Did you mean Europe/Berlin?"),
        ({"inputs": {"rnu": "${payload}"}}, "has no input rnu"),
        ({"inputs": {}}, "needs run"),
    ],
)
async def test_a_wrong_trigger_is_named_with_its_cure(sandbox, trigger, said):
    hub = await sandbox(**example(**trigger))
    [problem] = await hub.triggers.problems()
    assert "hub.triggers.ci-failed" in problem.message and said in str(problem)
    assert str(problem) in map(str, await hub.check_config())
