"""`nikhub events test`, and what `config check` says of triggers."""

import pytest

from hub import InvalidInput
from hub.base import json
from tests.webhooks.senders import SECRET, github
from tests.webhooks.test_triggers import EXAMPLE, example, fail_ci


def title_in(preview):
    return preview["result"]["meta"]["steps"][0]["previews"][0]["args"]["title"]


async def test_a_preview_sends_nothing_and_stores_no_event(sandbox):
    hub = await sandbox(**EXAMPLE)
    preview = await hub.triggers.test("ci-failed")
    assert title_in(preview).startswith("CI failed: ")
    assert await hub.inbox.events() == []
    found = await hub.call("linear_linear_list_issues", {"team": "ENG"})
    assert title_in(preview) not in [issue["title"] for issue in found.data]


async def test_it_takes_a_stored_event_a_body_or_some_fields(sandbox):
    hub = await sandbox(**EXAMPLE)
    stored, body = await fail_ci(hub, display_title="Stored"), github.run(display_title="Given")
    for given, title in [
        (stored["id"], "Stored"),
        (stored, "Stored"),
        (body, "Given"),
        ({"payload": body}, "Given"),
    ]:
        assert title_in(await hub.triggers.test("ci-failed", given)) == f"CI failed: {title}"


@pytest.mark.parametrize(
    ("given", "why"),
    [
        (github.run("success"), 'payload.workflow_run.conclusion is "success"'),
        ("issues.opened", "The event is issues.opened, and its `on` is workflow_run.completed."),
        ({"connector": "other"}, "The event is from other"),
        ({"actor": {"is_us": True}}, "itself caused the event"),
    ],
)
async def test_it_says_why_an_event_does_not_match(sandbox, given, why):
    preview = await (await sandbox(**EXAMPLE)).triggers.test("ci-failed", given)
    assert why in preview["mismatch"] and preview["result"] is None


@pytest.mark.parametrize(
    "given",
    [[1], 3, "no.such", {"name": 3}, {"actor": "ada"}, {"actor": {"x": 1}}, {"reply": 3}],
    ids=str,
)
async def test_what_is_no_event_is_refused(sandbox, given):
    with pytest.raises(InvalidInput) as raised:
        await (await sandbox(**EXAMPLE)).triggers.test("ci-failed", given)
    assert raised.value.hint


async def test_a_trigger_that_no_event_can_reach_gets_a_warning(open_hub):
    hub = await open_hub({"github": {}}, EXAMPLE, sandbox=True)
    [note] = await hub.triggers.notes()
    assert note["state"] == "warning" and "webhookSecret" in note["hint"]


def test_the_commands(nikhub):
    nikhub.configure({"github": {"type": "github", "webhookSecret": SECRET}}, **EXAMPLE)
    done = nikhub("--sandbox", "events", "test", "ci-failed")
    assert done.status == 0 and "title: CI failed: " in done.stdout
    assert "Nothing was sent." in done.stdout
    body = json.dumps(github.run("success"))
    done = nikhub("--sandbox", "events", "test", "ci-failed", "-", "--json", stdin=body)
    assert done.status == 1 and "is not true" in done.json["mismatch"]
    done = nikhub("--sandbox", "events", "test", "ci-faild")
    assert done.status == 2 and "Did you mean ci-failed?" in done.stderr
    nikhub.configure({}, **example(on="workflow_run.failed"))
    done = nikhub("--sandbox", "config", "check")
    assert done.status == 2 and "No event of github is called" in done.stdout
