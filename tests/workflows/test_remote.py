"""A run on a server, with an approver on this side, goes as a local one does."""

import re

import pytest

from hub import Hub
from tests.server.harness import AGENT, hosted
from tests.workflows.steps import created, step

TWO = [step(text, "create_note", text=text) for text in "ab"]
BAD = [*TWO, step("look", "get_note", id=99)]
YES, NO, LATER, CRASH = True, False, None, "crash"
STORIES = {
    "approved": [(TWO, [YES, YES]), (TWO, [YES, YES])],
    "declined": [(TWO, [YES, NO, YES]), (TWO, [YES, YES])],
    "rolled back": [(BAD, [YES] * 4), (TWO, [YES, YES])],
    "undo declined": [(BAD, [YES, YES, NO, YES]), (TWO, [YES])],
    "left waiting": [(TWO, [YES, LATER]), (TWO, [YES])],
    "undo left waiting": [(BAD, [YES, YES, LATER, CRASH])],
}


async def tell(hub, service, story, way):
    """All that the approver and the caller see, with made-up ids masked."""
    seen, before = [], dict(service.notes)
    for steps, answers in story:
        left = list(answers)

        def approve(approval, left=left, seen=seen):
            seen.append((approval.tool, approval.preview, approval.reason))
            return 1 / 0 if (answer := left.pop(0)) == CRASH else answer

        attended, run = hub.acting_as(approve=approve), {"steps": steps, "rollback": True}
        if way == "hub_run":
            result = await attended.call("hub_write", {"tool": way, "args": run}, for_agent=True)
        else:
            result = await attended.workflows.run(run, idempotency_key=way)
        assert left == []
        seen += [result.text, result.meta["steps"], sorted(result.meta), created(service)]
        seen.append(len(await hub.approvals()))
    service.notes = before
    return re.sub(r"\b[0-9a-f]{10,12}\b", "ID", str(seen))


@pytest.mark.parametrize(
    ("story", "way"),
    [*((name, None) for name in STORIES), ("rolled back", "café"), ("undo declined", "hub_run")],
)
async def test_remote_results_equal_local_ones(open_hub, service, story, way):
    local, served = [await open_hub(hub={"mode": "ask"}, state_dir=":memory:") for _ in "12"]
    async with hosted(served) as server, Hub.connect(server.url, server.key) as remote:
        theirs = await tell(remote, service, STORIES[story], way)
    assert theirs == await tell(local, service, STORIES[story], way)
    assert "key was used before" not in theirs


async def test_an_agents_key_decides_nothing(open_hub, service):
    async with hosted(await open_hub(hub={"mode": "ask"})) as server:
        for path in ("/workflows/attended", f"/workflows/answers/{'0' * 32}"):
            assert (await server.client.post(path, headers=AGENT)).status_code == 403
        async with Hub.connect(server.url, "agent-key", approve=lambda approval: True) as remote:
            assert (await remote.workflows.run(TWO)).error["type"] == "approval_required"
    assert service.writes == []


async def test_a_broken_stream_is_not_taken_for_a_failure(upstream):
    upstream.get("/whoami").answers({"role": "user"})
    route = upstream.post("/workflows/attended").drops()
    async with Hub.connect(upstream.url, "key", approve=lambda approval: True) as remote:
        assert (await remote.workflows.run(TWO)).error["type"] == "outcome_unknown"
    assert len(route.requests) == 1
