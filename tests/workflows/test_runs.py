import json
import re
import threading
from pathlib import Path

import pytest

from hub import Hub
from hub.testing.exchange import Answer
from tests.support.tokens import counts
from tests.workflows.steps import statuses, step

COPY = [
    step("source", "get_note", id=1),
    step("first", "create_note", text="copy of ${source.text}"),
    step("second", "update_note", id=2, text="see ${first.id}"),
]


async def test_steps_read_earlier_results_and_each_is_logged(hub, service):
    result = await hub.call("hub_run", {"steps": json.dumps(COPY), "output": "second.text"})
    assert (result.data, service.notes[10]["text"]) == ("see 10", "copy of note 1")
    assert [entry["tool"] for entry in await hub.log()] == [*(s["tool"] for s in COPY), "hub_run"]


async def test_a_loop_with_a_condition(hub):
    steps = [
        step("notes", "list_notes", all=True),
        step(
            "edit",
            "update_note",
            id="${item.id}",
            text="x",
            forEach="notes",
            **{"if": "item.id > `5`"},
        ),
        step("never", "create_note", text="x", **{"if": "!edit"}),
    ]
    result = await hub.workflows.run({"steps": steps, "output": {"ids": "${edit[].id}"}})
    assert (result.data, statuses(result)) == ({"ids": [6, 7]}, ["done", "done", "skipped"])


async def test_a_loop_is_bounded_and_a_partial_list_is_pointed_out(hub, service):
    loop = step("each", "create_note", text="${item}", forEach="inputs.texts")
    assert "at most 100" in (await hub.workflows.run([loop], {"texts": ["a"] * 101})).text
    assert service.writes == []
    assert "only its first part" in (await hub.workflows.run([step("a", "list_notes")])).text


async def test_independent_reads_run_together(hub, service, upstream):
    both = threading.Barrier(2, timeout=5)
    upstream.get("/books/work/notes/{id}").handles(lambda request: {"id": both.wait()})
    steps = [step("a", "get_note", id=1), step("b", "get_note", id=2)]
    assert (await hub.workflows.run({"steps": steps, "output": "sort([a.id, b.id])"})).data == [
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("last", "words"),
    [
        (step("z", "get_not", id=1), "Did you mean n_notes_get_note"),
        (step("z", "get_note", id="one"), "whole number"),
        (step("z", "get_note", id="${frist.id}"), "Did you mean first?"),
        (step("z", "get_note", id="${z.id}"), "not an earlier step"),
        (step("z", "update_note", id="${first.id}"), "Missing: text"),
        (step("z", "update_note", id="one", text="${first.id}"), "not of type 'integer'"),
        (step("z", "get_note", id="${first.id}", boook=1), "no argument 'boook'"),
        (step("first", "get_note", id=1), "id is taken"),
        ({"tool": "hub_run"}, "cannot be a step"),
        ({"tool": "n_notes_get_note", "foreach": "x"}, "steps.3.foreach"),
        (step("z", "delete_note", id=1), "tools.deny"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_the_whole_is_checked_before_the_first_step(open_hub, upstream, last, words):
    hub = await open_hub(tools={"deny": ["*_delete_*"]})
    assert words in (await hub.workflows.run([*COPY, last])).text
    assert upstream.requests == []


@pytest.mark.parametrize("key", ["k", None])
async def test_a_rerun_resumes_without_repeating_a_write(open_hub, service, upstream, key):
    upstream.patch("/books/work/notes/2").answers(status=403).handles(service.update)
    first = await open_hub()
    failed = await first.workflows.run(COPY, idempotency_key=key)
    assert [each["status"] for each in failed.data["steps"]] == ["done", "done", "failed"]
    await first.log()
    service.notes[1]["text"] = "changed meanwhile"
    other = await open_hub()
    told = await other.workflows.run(COPY, idempotency_key=key)
    assert "has changed since first used it" in told.error["message"]
    assert (await other.workflows.run(COPY, idempotency_key=key)).success
    assert [note["text"] for note in service.notes.values()][9:] == ["copy of note 1"]


async def test_a_finished_run_repeats_only_without_a_key(hub, service):
    for key in ("k", "k", None, None):
        assert (await hub.workflows.run(COPY[:2], idempotency_key=key)).success
    assert len(service.writes) == 3
    assert (await hub.workflows.run(COPY, idempotency_key="k")).error["type"] == "conflict"


async def test_a_run_pauses_for_approval_and_goes_on_from_there(hub, service):
    run = {"steps": [*COPY, step("drop", "delete_note", id=3)], "rollback": True}
    paused = await hub.call("hub_run", run)
    await hub.decide(paused.meta["approval"]["id"], approved=True)
    assert (await hub.call("hub_run", run)).success
    assert [request.method for request in service.writes] == ["POST", "PATCH", "DELETE"]


async def test_rollback_undoes_in_reverse_and_a_rerun_starts_over(open_hub, service, upstream):
    upstream.patch("/books/work/notes/3").answers(status=422).handles(service.update)
    hub, steps = (
        await open_hub(hub={"mode": "auto"}),
        [*COPY, step("z", "update_note", id=3, text="z")],
    )
    result = await hub.workflows.run(steps, rollback=True, idempotency_key="k")
    assert statuses(result) == ["done", "undone", "undone", "failed"]
    assert [request.method for request in service.writes[3:]] == ["PATCH", "DELETE"]
    assert (len(service.notes), service.notes[2]["text"]) == (9, "note 2")
    assert (await hub.workflows.run(steps, idempotency_key="k")).success
    assert (len(service.notes), service.notes[2]["text"]) == (10, "see 10")


async def test_rollback_names_what_it_could_not_undo(hub, upstream):
    upstream.patch("/books/work/notes/2").handles(lambda request: Answer(status=422))
    result = await hub.workflows.run(COPY, rollback=True)
    assert statuses(result) == ["done", "not undone", "failed"]
    assert "first still stands" in result.text


async def test_a_dry_run_previews_what_it_can(hub, service):
    result = await hub.workflows.run(COPY, dry_run=True)
    assert statuses(result) == ["done", "previewed", "not run"]
    assert result.data["steps"][1]["previews"][0]["after"]["text"] == "copy of note 1"
    assert service.writes == []


async def test_a_long_output_keeps_to_an_agents_budget(open_hub):
    hub = await open_hub(hub={"maxTokens": 100})
    result = await hub.call(
        "hub_run", {"steps": [step("a", "list_notes", all=True)]}, for_agent=True
    )
    rest = await hub.more(result.next, for_agent=True)
    assert [note["id"] for note in result.data + rest.data] == [*range(1, 8)]


SAVED = {
    "peek": {
        "description": "Read one note's words.",
        "inputs": {"id": "integer", "book": {"type": "string", "default": "work"}},
        "steps": [step("note", "get_note", id="${inputs.id}", book="${inputs.book}")],
        "output": "note.text",
    },
    "copy": {"steps": COPY},
    "broken": {"steps": [step("a", "get_note")]},
}


async def test_a_saved_workflow_is_a_tool_reached_by_search(open_hub):
    hub = await open_hub(hub={"workflows": SAVED})
    assert "workflow_peek" not in str(await hub.tools())
    found = (await hub.call("hub_search_tools", {"query": "peek"})).data[0]
    assert (found["via"], found["inputSchema"]["required"]) == ("hub_read", ["id"])
    assert (
        await hub.call("hub_read", {"tool": found["name"], "args": {"id": "2"}})
    ).data == "note 2"
    assert (await hub.call("hub_read", {"tool": "workflow_copy"})).error[
        "type"
    ] == "permission_denied"
    [problem] = await hub.check_config()
    assert "hub.workflows.broken: Step a: Missing: id" in problem.message


def test_the_command_runs_a_saved_workflow_or_a_file(command, service):
    command.configure({"n": service.entry()}, workflows=SAVED)
    assert command("run", "peek", "id=3").stdout == "note 3"
    file = command.cwd / "peek.json"
    file.write_text("\ufeff// Mine\r\n" + json.dumps(SAVED["peek"])[:-1] + ",}")
    assert command("run", file, "id=4", "--json").json["data"] == "note 4"
    assert command("run", "pek").status == 2


async def test_the_documented_task_costs_under_a_third_of_single_calls():
    page = (Path(__file__).parents[2] / "docs" / "workflows.md").read_text()
    run = json.loads(re.findall(r"```json\n(.*?)```", page, re.DOTALL)[0])
    async with Hub.open({}, sandbox=True) as hub:
        chained = await hub.call("hub_run", run, for_agent=True)
        assert chained.success, chained.text
        *steps, _ = await hub.log()
        calls = [{"name": entry["tool"], "arguments": entry["args"]} for entry in steps]
    async with Hub.open({}, sandbox=True) as hub:
        singly = [(await hub.call(*call.values(), for_agent=True)).text for call in calls]
    together, apart = counts(json.dumps(run) + chained.text, json.dumps(calls) + "".join(singly))
    assert {call["name"].partition("_")[0] for call in calls} == {"github", "linear", "slack"}
    assert together < apart / 3


async def test_the_documented_saved_workflow_runs():
    page = (Path(__file__).parents[2] / "docs" / "workflows.md").read_text()
    config = json.loads(re.findall(r"```json\n(.*?)```", page, re.DOTALL)[1])
    async with Hub.open(config, sandbox=True) as hub:
        assert (await hub.call("workflow_flag-stale", {"repo": "acme/site"})).unwrap() == 1
