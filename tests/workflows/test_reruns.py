"""A rerun neither doubles nor skips."""

import asyncio
import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from hub.store import clock, idempotency, runs
from hub.testing import Answer
from hub.workflows import attempts
from tests.support.waiting import eventually
from tests.team.conftest import _cluster, database, postgres  # noqa: F401
from tests.workflows.steps import NOTE, NOTES, created, refuse_once, statuses, step

A, B, C = (step(text, "create_note", text=text) for text in "abc")
MISSING = step("look", "get_note", id=99)
YEAR = 365 * 86400

either_key = pytest.mark.parametrize("key", ["k", None])


def hold_back(service, text):
    """The note with this text is made, but its answer waits for the event."""
    release = threading.Event()
    route = service.upstream.post(NOTES, when=lambda sent: sent.json["text"] == text)
    route.handles(lambda sent: Answer(service.create(sent), until=release))
    return release


def rows(hub):
    return hub._services.store.database.run_blocking(runs.SQL("SELECT * FROM runs"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot signal one process.")
@pytest.mark.parametrize(
    ("sign", "at", "key"), [("SIGTERM", "a", []), ("SIGKILL", "c", []), ("SIGKILL", "b", ["k"])]
)
def test_a_killed_run_resumes(command, service, sign, at, key):
    (command.cwd / "run.json").write_text(json.dumps({"steps": [A, B, C]}))
    release, run = (
        hold_back(service, at),
        ["run", "run.json", *(f"--idempotency-key={k}" for k in key)],
    )
    with command.start(*run) as process:
        while at not in created(service) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(getattr(signal, sign))
        process.wait(30)
    release.set()
    assert (command(*run).status, created(service)) == (0, ["a", "b", "c"])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs a full disk.")
def test_a_run_whose_result_cannot_be_printed_has_not_failed(command, service):
    (command.cwd / "run.json").write_text(json.dumps({"steps": [A]}))
    with (
        Path("/dev/full").open("w") as full,
        command.start("run", "run.json", stdout=full, stderr=subprocess.PIPE) as process,
    ):
        assert b"Every step ran" in process.stderr.read() and process.wait(30) == 0


@either_key
async def test_a_later_step_can_be_corrected(hub, service, key):
    assert not (await hub.workflows.run([A, MISSING, B], idempotency_key=key)).success
    fixed = [step("new", "get_note", id=2), A | {"id": "renamed"}, B, C]
    result = await hub.workflows.run(fixed, idempotency_key=key)
    assert created(service) == ["a", "b", "c"] and "writes in: renamed" in result.text
    assert (await hub.workflows.run(fixed, idempotency_key=key)).success
    assert created(service) == ["a", "b", "c"] * (1 if key else 2)


@either_key
async def test_so_can_an_input_that_is_used_later_or_an_item(hub, service, key):
    first = step("a", "create_note", text="${inputs.job.text}")
    loop = step("edit", "update_note", id="${item}", text="x", forEach="inputs.job.ids")
    for ids in ([1, 99, 3], [1, 2, 3]):
        job = {"job": {"text": "a", "ids": ids}}
        result = await hub.workflows.run([first, loop], job, idempotency_key=key)
    assert [note["id"] for note in result.data] == [1, 2, 3] and len(service.writes) == 4


async def test_a_run_with_other_inputs_takes_nothing_from_a_stopped_one(hub, service):
    steps = [step("loop", "create_note", text="${item}", forEach="inputs.texts"), B, C]
    refuse_once(service, "c")
    for texts in (["x"], ["y"], ["x"]):
        await hub.workflows.run(steps, {"texts": texts})
    assert created(service) == ["x", "b", "y", "b", "c", "c"]


async def test_a_stopped_run_outlives_one_that_shares_its_start(hub, service):
    steps = [A, step("own", "create_note", text="${inputs.text}"), C]
    refuse_once(service, "c")
    for text in "xyzx":
        await hub.workflows.run(steps, {"text": text})
    assert created(service) == [*"ax", *"yc", *"azc", "c"]


async def test_under_a_key_a_written_step_changes_only_once_it_is_undone(open_hub, service):
    hub = await open_hub(hub={"mode": "auto"})
    stopped = await hub.workflows.run([A, MISSING], idempotency_key="k")
    [call_id] = stopped.meta["steps"][0]["calls"]
    refused = await hub.workflows.run([B], idempotency_key="k")
    assert refused.error["type"] == "conflict" and f"nikhub undo {call_id}" in refused.text
    await hub.undo(call_id)
    assert (await hub.workflows.run([B], idempotency_key="k")).success
    assert (await hub.workflows.run([B], idempotency_key="k")).meta["replayed"]
    assert created(service) == ["b"]


@either_key
@pytest.mark.parametrize("how", ["undo", "inverse"])
async def test_an_undone_step_is_run_again(open_hub, service, key, how):
    hub = await open_hub(hub={"mode": "auto"})
    refuse_once(service, "c")
    steps = [A, step("plain", "update_note", id=1, text="${a.text}")]
    steps += [step("link", "update_note", id=2, text="see ${a.id}"), C]
    [call_id] = (await hub.workflows.run(steps, idempotency_key=key)).meta["steps"][0]["calls"]
    service.notes[20] = service.notes[1] | {"id": 20, "text": "Bob's"}
    if how == "undo":
        (await hub.undo(call_id)).unwrap()
    else:
        (await hub.call("n_notes_delete_note", {"book": "work", "id": 10})).unwrap()
    before = len(service.writes)
    assert (await hub.workflows.run(steps, idempotency_key=key)).success
    assert [sent.json["text"] for sent in service.writes[before:]] == ["a", "see 21", "c"]


async def test_a_write_whose_undo_was_undone_is_not_made_again(hub, service):
    steps = [step("edit", "update_note", id=1, text="x"), C]
    refuse_once(service, "c")
    [call_id] = (await hub.workflows.run(steps)).meta["steps"][0]["calls"]
    (await hub.undo((await hub.undo(call_id)).meta["id"])).unwrap()
    assert (await hub.workflows.run(steps)).success
    assert [sent.method for sent in service.writes].count("PATCH") == 3


async def test_a_rollback_leaves_an_undo_alone_and_covers_earlier_attempts(hub, service):
    edits = [step(f"e{id_}", "update_note", id=id_, text="x") for id_ in (1, 2)]
    await hub.workflows.run([*edits, MISSING])

    async def undo_the_second(message):
        if message.startswith("look"):
            (await hub.undo((await hub.log(writes=True, outcome="ok"))[1]["id"])).unwrap()

    result = await hub.acting_as(progress=undo_the_second).workflows.run(
        [*edits, MISSING], rollback=True
    )
    assert statuses(result) == ["undone", "undone", "failed"] and result.notes == []
    assert [sent.json["text"] for sent in service.writes] == ["x", "x", "note 2", "note 1"]


async def test_a_finished_run_is_not_rolled_back_by_a_failed_repeat(open_hub, service, upstream):
    hub = (await open_hub(hub={"mode": "auto"})).acting_as(session="s")
    run = {"steps": [step("look", "get_note", id=1), A], "rollback": True}
    await hub.workflows.run(run, idempotency_key="k")
    upstream.get(NOTE).answers(status=403)
    assert not (await hub.workflows.run(run, idempotency_key="k")).success
    assert created(service) == ["a"]


@pytest.mark.parametrize("at", ["a", "b"])
@pytest.mark.parametrize("how", ["cancels", "repeats", "repeats elsewhere", "tires"])
async def test_an_agent_that_gives_up_gets_one_run(hub, open_hub, service, monkeypatch, how, at):
    def run(hub):
        return asyncio.create_task(hub.call("hub_run", {"steps": [A, B]}, for_agent=True))

    other = await open_hub() if "elsewhere" in how else hub
    release, calls = hold_back(service, at), [run(hub)]
    await eventually(lambda: at in created(service))
    if how == "cancels":
        calls.pop().cancel()
    elif how == "tires":
        monkeypatch.setattr(attempts, "PATIENCE_SECONDS", 0)
    else:
        calls += [run(other), run(other)]
        await eventually(lambda: rows(hub)[0]["waiters"] == 2)
    release.set()
    results = await asyncio.gather(*calls)
    monkeypatch.setattr(attempts, "PATIENCE_SECONDS", 30)
    if how in ("cancels", "tires"):
        results.append(await run(hub))
    assert created(service) == ["a", "b"] and {result.data["b"]["id"] for result in results} == {11}
    await other.log()  # Its answers have reached the agent by then.
    assert (await run(hub)).success and created(service) == ["a", "b"] * 2


async def test_programs_that_run_side_by_side_each_get_a_run(hub, service):
    results = await asyncio.gather(*(hub.workflows.run([A]) for _ in range(3)))
    assert len({result.data["id"] for result in results}) == 3 and rows(hub) == []


async def test_replicas_share_one_keyed_run(open_hub, service, database):  # noqa: F811
    settings = {"server": {"database": database}} if database else {}
    hubs = [await open_hub(hub=settings) for _ in "12"]
    refuse_once(service, "b")
    await hubs[0].workflows.run([A, B, MISSING])
    results = await asyncio.gather(*(each.workflows.run([C], idempotency_key="k") for each in hubs))
    assert (await hubs[1].workflows.run([A, B])).success
    assert created(service) == ["a", "c", "b"] and results[0].data == results[1].data
    assert len(rows(hubs[1])) == 1


@pytest.mark.parametrize(("off", "later"), [(YEAR, 0), (-YEAR, 0), (7200, 7200)])
async def test_only_time_that_passes_ends_the_hour(open_hub, service, monkeypatch, off, later):
    hub, date, uptime = await open_hub(), time.time, clock.uptime
    await hub.workflows.run([A, MISSING])
    assert rows(hub)
    monkeypatch.setattr(time, "time", lambda: date() + off)
    monkeypatch.setattr(clock, "uptime", lambda: uptime() + later)
    assert (await (await open_hub()).workflows.run([A])).success
    assert created(service) == ["a"] * (2 if later else 1)


async def test_evicted_content_doubles_nothing_and_is_not_guessed_at(hub, service):
    steps = [step("old", "get_note", id=1), A, C, step("b", "create_note", text="${a.text || 'x'}")]
    refuse_once(service, "c")
    await hub.workflows.run(steps)
    evictions = (
        schema(f"UPDATE {schema.retention.table} SET {schema.retention.evictions[0].emptied}")
        for schema in (runs.SQL, idempotency.SQL)
    )
    await hub._services.store.database.run(*evictions)
    assert "result is lost" in (await hub.workflows.run(steps)).text
    assert (await hub.workflows.run([*steps[:3], B])).success
    assert created(service) == ["a", "c", "b"]


@either_key
async def test_a_damaged_part_doubles_nothing(hub, service, key):
    await hub.workflows.run(steps := [A, B, MISSING], idempotency_key=key)
    await hub._services.store.database.run(runs.SQL("UPDATE run_parts SET value = '{'"))
    service.notes[99] = service.notes[1]
    assert "is damaged" in (await hub.workflows.run(steps, idempotency_key=key)).text
    assert len(service.writes) == 2
