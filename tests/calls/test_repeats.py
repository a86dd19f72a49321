"""Writes that meet their own repeats, or each other."""

import asyncio
import signal
import subprocess
import sys
import threading
import time

import pytest

from hub import Hub
from hub.sdk import Change, Connector, Record
from hub.testing import Upstream
from hub.testing.exchange import Answer
from tests.calls.notes import Service
from tests.calls.test_writes import CREATE, NEW, NOTE, NOTES, UPDATE, texts
from tests.support.waiting import eventually

ROTATED = "notes-token-rotated-0123"


async def test_a_key_is_not_replayed_for_another_server(hub, open_hub):
    await hub.call(*CREATE, idempotency_key="k")
    with Upstream() as elsewhere:
        other = Service(elsewhere)
        result = await (await open_hub(baseUrl=elsewhere.url)).call(*CREATE, idempotency_key="k")
    assert (result.error["type"], other.writes) == ("conflict", [])


async def test_a_key_outlives_its_token_but_not_its_account(hub, open_hub, service, upstream):
    await hub.call(*CREATE, idempotency_key="k")
    renewed = await open_hub(token=ROTATED, timeout=20)
    assert (await renewed.call(*CREATE, idempotency_key="k")).meta["replayed"]
    upstream.get("/me").answers({"login": "ada", "team": "globex"})
    error = (await (await open_hub(token=ROTATED + "4")).call(*CREATE, idempotency_key="k")).error
    assert (error["type"], len(service.writes)) == ("conflict", 1)
    assert "ada in acme" in error["message"]


async def test_a_lost_write_is_not_resent_into_another_workspace(hub, open_hub, service, upstream):
    call = CREATE[0], {**NEW, "dedupe": True}
    upstream.post(NOTES).drops()
    await hub.call(*call, idempotency_key="k")
    sent = len(service.writes)
    upstream.get("/me").answers({"login": "eve", "team": "globex"})
    result = await (await open_hub(token=ROTATED)).call(*call, idempotency_key="k")
    assert (result.error["type"], len(service.writes)) == ("conflict", sent)


def plugin(answer):
    connector = Connector("made", base_url="https://made.example")

    @connector.write()
    async def made_make_things() -> Change:
        """Make some."""

        async def apply():
            return answer

        return Change(target="things", apply=apply)

    config = {"connectors": {"m": {"type": "made", "token": "made-up-token"}}}
    return Hub.open(config, plugins=[connector])


THING = Record({"id": 1, "empty": None, "part": Record({"blank": ""})}, {"id": 1, "more": True})


@pytest.mark.parametrize("answer", [THING, [THING, THING], {"fields": [THING]}, "text", None])
@pytest.mark.parametrize("options", [{}, {"raw": True}, {"for_agent": True}])
async def test_a_replay_is_shaped_as_a_first_result_would_be(answer, options):
    async with plugin(answer) as hub:
        await hub.call("m_made_make_things", idempotency_key="k")
        again = await hub.call("m_made_make_things", idempotency_key="k", **options)
        fresh = await hub.call("m_made_make_things", **options)
    assert again.success and again.meta["replayed"]
    assert again.data == fresh.data


async def test_a_landed_write_whose_answer_is_not_json_is_a_success():
    async with plugin({1, 2}) as hub:
        for _ in range(2):
            assert (await hub.call("m_made_make_things", idempotency_key="k")).data == "{1, 2}"
        assert [entry["outcome"] for entry in await hub.log()] == ["ok", "ok"]


async def test_a_twin_sent_during_the_look_up_is_not_taken_for_this_write(hub, service, upstream):
    twin_landed = threading.Event()
    upstream.post(NOTES).drops().handles(service.create)
    look_up = upstream.get(NOTES).handles(lambda r: twin_landed.wait(30) and service.list(r))
    lost = asyncio.create_task(hub.call(*CREATE))
    await eventually(lambda: look_up.requests)
    assert (await hub.call(*CREATE)).success
    twin_landed.set()
    assert (await lost).error["type"] == "outcome_unknown"


async def test_of_two_lost_twins_neither_claims_the_one_that_landed(hub, service, upstream):
    both = threading.Barrier(2, timeout=30)
    upstream.post(NOTES).handles(lambda r: both.wait() and service.create(r), drop=True)
    results = await asyncio.gather(hub.call(*CREATE), hub.call(CREATE[0], {**NEW, "tags": ["a"]}))
    assert [result.error["type"] for result in results] == ["outcome_unknown"] * 2
    assert texts(service).count("new") == 1


async def test_a_twin_is_known_by_its_words_whatever_its_other_arguments(hub, upstream):
    first = await hub.call(CREATE[0], {**NEW, "tags": ["a"]}, raw=True)
    upstream.post(NOTES).drops()
    upstream.get(NOTES).answers([first.data])
    assert (await hub.call(*CREATE)).error["type"] == "outcome_unknown"


async def test_a_twin_that_made_another_thing_is_no_obstacle(hub, service, upstream):
    first = await hub.call(*CREATE)
    upstream.post(NOTES).handles(service.create, drop=True)
    assert (await hub.call(*CREATE)).data["id"] == first.data["id"] + 1


async def test_what_was_made_while_an_approval_waited_is_not_this_write(
    open_hub, service, upstream
):
    async def ponder(approval):
        service._add("work", {"text": "new", "tags": []})
        await asyncio.sleep(0.5)
        return True

    upstream.post(NOTES).drops()
    hub = await open_hub(hub={"mode": "ask"}, approve=ponder)
    assert (await hub.call(*CREATE)).error["type"] == "outcome_unknown"


async def test_a_deduped_write_stays_unknown_while_it_cannot_be_planned(
    hub, open_hub, service, upstream
):
    call = CREATE[0], {**NEW, "dedupe": True}
    upstream.post(NOTES).handles(service.create, drop=True)
    await hub.call(*call, idempotency_key="k")
    upstream.post(NOTES).handles(service.create)
    fenced = await open_hub(resources=["diary"])
    assert (await fenced.call(*call, idempotency_key="k")).error["type"] == "outcome_unknown"
    assert (await hub.call(*call, idempotency_key="k")).data["id"] == 10
    assert texts(service).count("new") == 1


async def test_a_missing_place_does_not_confirm_a_lost_edit(hub, upstream):
    upstream.patch(NOTE).drops()
    await hub.call(*UPDATE, idempotency_key="k")
    upstream.get(NOTE).answers(status=404)
    assert (await hub.call(*UPDATE, idempotency_key="k")).error["type"] == "outcome_unknown"


async def test_a_recovery_keeps_the_first_record_and_names_the_account(open_hub, service, upstream):
    upstream.post(NOTES).handles(service.create, drop=True)
    upstream.get(NOTES).answers([]).handles(service.list)
    hub = await open_hub(hub={"mode": "ask"}, approve=lambda approval: True)
    await hub.acting_as(session="first").call(*CREATE, idempotency_key="k")
    ids = []
    hub.on("tool:execution:*", lambda event: ids.append(event["id"]))
    result = await hub.call(*CREATE, idempotency_key="k", for_agent=True)
    assert result.data["text"] == "new"
    [entry] = await hub.log(writes=True)
    assert (entry["decision"], entry["session"], entry["outcome"]) == ("approved", "first", "ok")
    assert (result.meta["id"], result.meta["account"]) == (entry["id"], "ada")
    assert ids[0] == ids[1]


async def test_a_key_is_not_spent_when_the_intent_cannot_be_stored(hub, service):
    await hub.call(*CREATE, idempotency_key="earlier")
    database = hub._services.store.database
    with database.transaction() as execute:
        execute("CREATE TRIGGER no BEFORE INSERT ON calls BEGIN SELECT RAISE(FAIL, 'no'); END")
    assert "not sent" in (await hub.call(*UPDATE, idempotency_key="k")).error["message"]
    with database.transaction() as execute:
        execute("DROP TRIGGER no")
    assert "replayed" not in (await hub.call(*UPDATE, idempotency_key="k")).meta
    assert service.notes[1]["text"] == "edited"


async def test_of_two_undos_at_once_one_is_sent(hub, open_hub, service, upstream):
    call_id = (await hub.call(*UPDATE)).meta["id"]
    upstream.patch(NOTE).handles(lambda request: time.sleep(0.3) or service.update(request))
    results = await asyncio.gather(hub.undo(call_id), (await open_hub()).undo(call_id))
    assert sorted(str(r.error and r.error["type"]) for r in results) == ["None", "conflict"]
    assert len(service.writes) == 2


async def test_an_undo_whose_answer_was_lost_is_not_sent_again(hub, service, upstream):
    call_id = (await hub.call(*UPDATE)).meta["id"]
    upstream.patch(NOTE).drops()
    for _ in range(2):
        assert (await hub.undo(call_id)).error["type"] == "outcome_unknown"
    service.notes[1]["text"] = "note 1"  # It lands late.
    assert (await hub.undo(call_id)).success
    assert len(service.writes) == 2


async def test_an_undo_repeated_under_its_key_is_a_replay(hub):
    call_id = (await hub.call(*UPDATE)).meta["id"]
    first, again = [await hub.undo(call_id, idempotency_key="k") for _ in range(2)]
    assert (again.data, again.meta["replayed"]) == (first.data, True)
    assert "already undone" in (await hub.undo(call_id, dry_run=True)).error["message"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot signal one process.")
def test_ctrl_c_in_mid_write_says_so_and_sees_the_write_through(command, service, upstream):
    release = threading.Event()
    upstream.post(NOTES).handles(lambda request: Answer(service.create(request), until=release))
    call = ("call", CREATE[0], "book=work", "text=new")
    with command.start(*call, stderr=subprocess.PIPE, encoding="utf-8") as process:
        while not service.writes and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        said = process.stderr.readline()
        release.set()
        assert process.wait(30) == 130
    [entry] = command("log", "--json").json
    assert entry["outcome"] == "ok"
    assert "Too late to stop" in said and f"nikhub log {entry['id']}" in said
