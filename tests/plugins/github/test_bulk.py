"""Several issues in one call, and with it the host's part in any bulk edit."""

import pytest

from hub.calls.writes import bulk
from hub.sdk import Visit, dig
from hub.testing import Answer
from hub_github import issue_edits
from hub_github.sandbox import batches, sandbox

REPO = "/repos/acme/site"
TOOL = "github_github_update_issue"
SITE = {"owner": "acme", "repo": "site"}


@pytest.fixture(autouse=True)
def node_ids(acme):
    for label in acme["labels"]:
        label["node_id"] = f"L_{label['id']}"


@pytest.fixture
def labels(acme):
    names = {label["id"]: label["name"] for label in acme["labels"]}
    return lambda number: {names[each["id"]] for each in acme["issues"][number - 1]["labels"]}


def give(acme, number, name):
    [id] = [label["id"] for label in acme["labels"] if label["name"] == name]
    acme["issues"][number - 1]["labels"].append({"id": id})


def outcomes(result):
    return [row["outcome"] for name, row in result.data.items() if name != "acted_as"]


def run_batch(acme, request):
    return batches.run(Visit(acme, {}, {}, request.json, {}))


async def test_after_a_list_an_agent_labels_in_one_request(call, upstream, labels):
    await call("list_issues", how={"for_agent": True})
    each = [{"number": 1, "addLabels": ["bug"]}, {"number": 3, "addLabels": ["Docs"]}]
    result = await call("update_issue", each=each, how={"for_agent": True})
    assert outcomes(result) == ["applied", "applied"] and result.meta["requests"] == 1
    assert (labels(1), labels(3)) == ({"docs", "bug"}, {"enhancement", "docs"})
    assert [r.path for r in upstream.requests].count(f"{REPO}/labels") == 1


async def test_a_programs_list_fetches_nothing_more(call, upstream):
    await call("list_issues")
    await call("get_issue", number=1)
    assert f"{REPO}/labels" not in [request.path for request in upstream.requests]


@pytest.mark.parametrize("graphql", [True, False])
async def test_a_stale_list_decides_neither_outcome_nor_undo(acme, call, upstream, labels, graphql):
    if not graphql:
        upstream.post("/graphql").answers({"message": "Not Found"}, status=404)
    await call("list_issues")
    give(acme, 1, "bug")
    acme["issues"][1]["labels"] = []
    result = await call("update_issue", numbers=[1, 2, 3], addLabels=["bug"])
    assert outcomes(result) == ["unchanged", "applied", "applied"]
    assert (await call.hub.undo(result.meta["id"])).success
    assert [labels(n) for n in (1, 2, 3)] == [{"docs", "bug"}, set(), {"enhancement"}]


async def test_without_the_answer_an_edit_from_a_list_is_not_undone(acme, call, upstream, labels):
    await call("list_issues")
    give(acme, 1, "bug")
    route = upstream.post("/graphql").handles(lambda r: run_batch(acme, r), drop=True)
    result = await call("update_issue", numbers=[1, 3], addLabels=["bug"])
    assert outcomes(result) == ["applied", "applied"] and len(route.requests) == 1
    assert not (await call.hub.undo(result.meta["id"])).success and "bug" in labels(1)


@pytest.mark.parametrize("mode", ["plan", "ask"])
async def test_a_person_is_shown_no_stale_list(acme, connect, writes, mode):
    call = await connect(mode=mode)
    await call("list_issues")
    give(acme, 1, "enhancement")
    result = await call("update_issue", numbers=[1, 3], addLabels=["bug"])
    preview = result.data or result.meta["approval"]["preview"]
    assert preview["before"]["#1"] == {"labels": ["docs", "enhancement"]} and not writes()


async def test_issues_close_in_one_request_and_a_rerun_sends_nothing(acme, call, writes):
    for expected in ("applied", "unchanged"):
        result = await call("update_issue", numbers=[2, 3], reason="not_planned", addLabels="docs")
        assert outcomes(result) == [expected] * 2 and writes() == ["POST /graphql"]
    assert dig(acme["issues"][1:3], "state_reason") == ["not_planned"] * 2


async def test_some_fail_the_rest_are_made_and_a_key_replays_it(acme, call, upstream, writes):
    upstream.patch(f"{REPO}/issues/2").answers({"message": "Locked"}, status=403)
    args = {"numbers": [1, 2, 99, 3], "title": "New", "how": {"idempotency_key": "k"}}
    first, again = await call("update_issue", **args), await call("update_issue", **args)
    assert outcomes(first) == ["applied", "failed", "failed", "applied"]
    assert "Locked" in first.data["#2"]["error"] and "#2, #99" in first.error["message"]
    assert (again.data, again.error, len(writes())) == (first.data, first.error, 3)
    assert first.meta["partial"] and again.meta["partial"]
    assert (await call.hub.undo(first.meta["id"])).success
    assert "New" not in dig(acme["issues"], "title")


async def test_a_lost_item_is_unknown_until_a_repeat_finds_it(acme, call, upstream):
    route = upstream.post(f"{REPO}/issues/1/comments").drops()
    args = {"numbers": [1, 3], "comment": "Ping", "how": {"idempotency_key": "k"}}
    first = await call("update_issue", **args)
    assert outcomes(first) == ["unknown", "applied"] and first.error["type"] == "outcome_unknown"
    handler, values = sandbox.find("POST", f"{REPO}/issues/1/comments")
    handler(Visit(acme, values, {}, {"body": "Ping"}, {}))
    assert outcomes(await call("update_issue", **args)) == ["applied", "applied"]
    assert len(route.requests) == 1 and dig(acme["comments"], "body").count("Ping") == 2


async def test_a_rate_limit_stops_the_rest(call, upstream, writes):
    upstream.patch(f"{REPO}/issues/2").answers({}, status=429, headers={"retry-after": "600"})
    result = await call("update_issue", numbers=[1, 2, 3], title="New")
    assert outcomes(result) == ["applied", "failed", "failed"] and len(writes()) == 2
    assert result.error["type"] == "rate_limited"


async def test_what_github_drops_is_a_failure(call):
    result = await call("update_issue", numbers=[1, 3], addAssignees=["nobody"])
    assert outcomes(result) == ["failed", "failed"] and "partial" not in result.meta


@pytest.mark.parametrize("status", [422, 502])
async def test_an_undo_that_partly_fails_is_finished_by_another(
    acme, call, upstream, writes, status
):
    def titles():
        return [issue["title"] for issue in acme["issues"][:3]]

    async def state():
        return next(each["state"] for each in await call.hub.log() if each["id"] == id)

    before, refusals = titles(), [True, True]
    id = (await call("update_issue", numbers=[1, 2, 3], title="New")).meta["id"]
    handler, values = sandbox.find("PATCH", f"{REPO}/issues/2")
    upstream.patch(f"{REPO}/issues/2").handles(
        lambda request: (
            Answer({"message": "No."}, status)
            if refusals and refusals.pop()
            else handler(Visit(acme, values, {}, request.json, {}))
        )
    )
    assert "Undo the same write again" in (await call.hub.undo(id)).error["hint"]
    assert (titles(), await state()) == ([before[0], "New", before[2]], "partly_undone")
    acme["issues"][0]["title"] = before[0] = "A colleague's, since"
    assert not (await call.hub.undo(id)).success
    assert (await call.hub.undo(id)).success
    assert (titles(), await state()) == (before, "undone")
    assert writes().count(f"PATCH {REPO}/issues/3") == 2
    assert "already undone" in (await call.hub.undo(id)).error["message"]


async def test_an_undo_whose_lost_item_arrives_late_sends_nothing_more(
    acme, call, upstream, writes
):
    before = acme["issues"][1]["title"]
    id = (await call("update_issue", numbers=[1, 2], title="New")).meta["id"]
    upstream.patch(f"{REPO}/issues/2").answers({}, status=502)
    assert (await call.hub.undo(id)).error["type"] == "outcome_unknown"
    acme["issues"][1]["title"], sent = before, len(writes())
    assert (await call.hub.undo(id)).success and len(writes()) == sent


async def test_items_whose_undo_was_undone_are_restored_again(acme, call, upstream):
    before = [issue["title"] for issue in acme["issues"]]
    id = (await call("update_issue", numbers=[1, 2], title="New")).meta["id"]
    handler, values = sandbox.find("PATCH", f"{REPO}/issues/2")
    route = upstream.patch(f"{REPO}/issues/2").answers({}, status=422)
    route.handles(lambda request: handler(Visit(acme, values, {}, request.json, {})))
    assert (await call.hub.undo((await call.hub.undo(id)).meta["id"])).success
    assert (await call.hub.undo(id)).success
    assert [issue["title"] for issue in acme["issues"]] == before


async def test_a_change_to_one_stops_the_undo_of_all(acme, call):
    result = await call("update_issue", numbers=[1, 3], title="Mine")
    acme["issues"][2]["title"] = "Theirs"
    assert "#3" in (await call.hub.undo(result.meta["id"])).error["message"]
    assert acme["issues"][0]["title"] == "Mine"


@pytest.mark.parametrize(
    "args", [{"numbers": [1, 3], "labels": ["bug"]}, {"each": [{"number": 3, "labels": ["bug"]}]}]
)
async def test_a_stale_read_of_any_issue_stops_all(acme, call, writes, args):
    agent = call.hub.acting_as(session="one")
    await agent.call("github_github_list_issues", SITE)
    give(acme, 3, "docs")
    assert (await agent.call(TOOL, SITE | args)).error["type"] == "conflict" and not writes()


@pytest.mark.parametrize(
    "args",
    [
        {"title": "New"},
        {"numbers": [1, 2]},
        {"numbers": [*range(1, 27)], "title": "New"},
        {"each": [{"number": 1, "comment": "Why"}]},
        {"each": [{"number": 1, "title": "A"}, {"number": 1, "title": "B"}]},
    ],
)
async def test_bad_input_is_refused(call, writes, args):
    assert (await call.error("update_issue", **args))["type"] == "validation_error"
    assert not writes()


async def test_what_the_deadline_leaves_no_time_for_is_not_sent(call, writes, monkeypatch):
    monkeypatch.setattr(bulk, "BURST", 2)
    monkeypatch.setattr(issue_edits, "PAUSE_SECONDS", 3600)
    result = await call("update_issue", numbers=[1, 2, 3], title="New")
    assert outcomes(result) == ["applied", "applied", "failed"] and len(writes()) == 2
    assert result.error["type"] == "execution_timeout"


@pytest.mark.parametrize("refused", ["i0_0", "i0_1"])
async def test_a_mutation_that_is_refused_among_others(acme, call, upstream, labels, refused):
    def answer(request):
        query = request.json["query"].replace(f"{refused}: add", "")
        body = batches.run(Visit(acme, {}, {}, request.json | {"query": query}, {}))
        error = {"type": "FORBIDDEN", "path": [refused], "message": "No"}
        return {"data": body["data"] | {refused: None}, "errors": [error]}

    await call("list_issues")
    upstream.post("/graphql").handles(answer).handles(lambda request: run_batch(acme, request))
    result = await call("update_issue", numbers=[1, 3], addLabels=["bug"])
    assert outcomes(result) == ["applied", "applied"]
    undone = await call.hub.undo(result.meta["id"])
    unchecked = refused == "i0_0"  # That one would have shown what #1 had before.
    assert ("bug" in labels(1), "#1 stays" in undone.text) == (unchecked, unchecked)
    assert "bug" not in labels(3)


async def test_an_agent_can_take_back_an_edit_of_which_a_part_failed(acme, call):
    agent, edit = call.hub.acting_as(session="one"), {"numbers": [1, 99], "title": "New"}
    result = await agent.call(TOOL, SITE | edit, for_agent=True)
    assert not result.success and result.meta["id"] in result.text
    assert (await agent.call("hub_undo", {}, for_agent=True)).success
    assert "New" not in dig(acme["issues"], "title")


async def test_an_issues_own_lists_join_the_shared_ones(acme, call, labels):
    each = [{"number": 1, "addLabels": ["enhancement"]}, {"number": 3, "removeLabels": ["Bug"]}]
    await call.data("update_issue", numbers=[1, 3, 4], addLabels=["bug"], each=each)
    assert labels(1) == {"docs", "bug", "enhancement"}
    assert "bug" not in labels(3) and "bug" in labels(4)


async def test_a_label_that_somebody_else_has_just_added_is_no_failure(acme, call, upstream):
    now = [{"name": name} for name in ("docs", "theirs", "bug")]
    upstream.post(f"{REPO}/issues/1/labels").answers(now)
    assert "Not applied" not in (await call("update_issue", number=1, addLabels=["bug"])).text


async def test_a_resumed_run_never_resends_an_item_that_may_have_landed(acme, call, upstream):
    lost = upstream.post(f"{REPO}/issues/3/comments").drops()

    def run(*numbers):
        args = SITE | {"numbers": [*numbers], "comment": "Ping"}
        return call.hub.workflows.run([{"tool": TOOL, "args": args}])

    assert (await run(1, 3)).error["type"] == "outcome_unknown"
    assert "may have changed #3" in (await run(1, 3)).text
    assert "may have changed #3" in (await run(1, 3, 2)).text
    assert (await run(1, 2)).success and len(lost.requests) == 1
    posts = [request.path for request in upstream.requests if request.method == "POST"]
    assert posts == [f"{REPO}/issues/{number}/comments" for number in (1, 3, 2)]
