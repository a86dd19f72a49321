import asyncio
import subprocess
import threading
import time

import pytest

from hub.testing.exchange import Answer

NEW = {"book": "work", "text": "new"}
CREATE = ("n_notes_create_note", NEW)
UPDATE = ("n_notes_update_note", {"book": "work", "id": 1, "text": "edited"})
DELETE = ("n_notes_delete_note", {"book": "work", "id": 1})
NOTES, NOTE = "/books/work/notes", "/books/work/notes/1"


def texts(service):
    return [note["text"] for note in service.notes.values()]


async def test_a_write_names_its_account_and_what_was_dropped(hub):
    result = await hub.call(CREATE[0], {**NEW, "tags": ["a", "restricted"]}, for_agent=True)
    assert (result.meta["account"], result.meta["workspace"]) == ("ada", "acme")
    assert result.data["acted_as"] == "ada in acme"
    assert 'Not applied: tags should be ["a","restricted"] but is ["a"]' in result.text


@pytest.mark.parametrize("how", ["dry run", "plan mode"])
async def test_a_preview_shows_before_and_after_and_sends_no_write(open_hub, service, how):
    hub = await open_hub(hub={"mode": "plan" if how == "plan mode" else "edit"})
    preview = (await hub.call(*UPDATE, dry_run=how == "dry run")).data
    assert preview["target"] == "work/1"
    assert (preview["before"], preview["after"]) == ({"text": "note 1"}, {"text": "edited"})
    plain = await hub.call("n_notes_write_raw", {"paths": ["x"]}, dry_run=how == "dry run")
    assert plain.data["after"] == {"paths": ["x"]}
    assert service.writes == []


@pytest.mark.parametrize("failure", [Answer(drop=True), Answer(status=502), Answer(text="<html>")])
async def test_a_write_that_may_have_landed_is_never_sent_again(hub, service, upstream, failure):
    upstream.post(NOTES).handles(lambda request: failure)
    error = (await hub.call(*CREATE)).error
    assert (error["type"], len(service.writes)) == ("outcome_unknown", 1)
    assert "Check work" in error["hint"]


async def test_a_write_that_times_out_is_looked_for_within_the_deadline(
    open_hub, service, upstream
):
    upstream.post(NOTES).handles(lambda request: Answer(service.create(request), delay=5))
    result = await (await open_hub(timeout=2)).call(*CREATE)
    assert (result.data["text"], len(service.writes)) == ("new", 1)


async def test_a_write_that_was_turned_away_is_sent_again(hub, service, upstream):
    upstream.post(NOTES).answers(status=429).handles(service.create)
    assert (await hub.call(*CREATE)).success
    assert texts(service).count("new") == 1


async def test_a_lost_answer_is_confirmed_by_a_look_up(open_hub, service, upstream):
    upstream.post(NOTES).handles(service.create, drop=True)
    upstream.patch(NOTE).handles(service.update, drop=True)
    upstream.delete(NOTE).handles(service.delete, drop=True)
    hub = await open_hub(hub={"mode": "auto"})
    for call in (CREATE, UPDATE, DELETE):
        result = await hub.call(*call)
        assert result.success
        assert "a check shows that the write succeeded" in result.text
    assert len(service.writes) == 3


async def test_an_edit_that_did_not_land_is_not_confirmed(hub, upstream):
    upstream.patch(NOTE).drops()
    assert (await hub.call(*UPDATE)).error["type"] == "outcome_unknown"


async def test_an_earlier_identical_write_is_not_mistaken_for_this_one(hub, service, upstream):
    first = (await hub.call(*CREATE, raw=True)).data
    upstream.post(NOTES).drops()
    upstream.get(NOTES).answers([first])
    assert (await hub.call(*CREATE)).error["type"] == "outcome_unknown"


async def test_a_service_that_dedupes_is_asked_again(hub, service, upstream):
    upstream.post(NOTES).handles(service.create, drop=True).handles(service.create)
    assert (await hub.call(CREATE[0], {**NEW, "dedupe": True})).success
    assert (len(service.writes), texts(service).count("new")) == (2, 1)


async def test_a_refused_repeat_leaves_the_first_unknown(hub, service, upstream):
    upstream.post(NOTES).handles(service.create, drop=True).answers(status=403)
    assert (await hub.call(CREATE[0], {**NEW, "dedupe": True})).error["type"] == "outcome_unknown"


async def test_a_half_done_write_says_so_and_binds_its_key(open_hub, service, upstream):
    upstream.post("/first").answers({})
    hub = await open_hub(hub={"mode": "auto"})
    for _ in range(2):
        result = await hub.call("n_notes_write_raw", {"paths": ["first", "x"]}, idempotency_key="k")
        assert result.error["message"].startswith("Partly applied")
    assert len(service.writes) == 2


async def test_a_key_gives_the_first_result_in_any_process(open_hub, service):
    first = await (await open_hub()).call(*CREATE, idempotency_key="k")
    other = await open_hub()
    again = await other.call(*CREATE, idempotency_key="k")
    assert (again.data, again.meta["id"]) == (first.data, first.meta["id"])
    assert again.meta["replayed"] and "replayed" not in first.meta
    changed = await other.call(CREATE[0], {**NEW, "text": "other"}, idempotency_key="k")
    assert changed.error["type"] == "conflict"
    assert len(service.writes) == 1
    assert (await other.acting_as(user="eve").call(*CREATE, idempotency_key="k")).data != first.data


async def test_concurrent_duplicates_wait_for_the_first(open_hub, service, upstream):
    upstream.post(NOTES).handles(lambda request: Answer(service.create(request), delay=0.2))
    hubs = [await open_hub() for _ in range(3)] * 3
    results = await asyncio.gather(*(hub.call(*CREATE, idempotency_key="k") for hub in hubs))
    assert {result.data["id"] for result in results} == {10}
    assert len(service.writes) == 1


async def test_a_refusal_does_not_bind_a_key(hub, service, upstream):
    upstream.post(NOTES).answers(status=422).handles(service.create)
    assert not (await hub.call(*CREATE, idempotency_key="k")).success
    assert (await hub.call(CREATE[0], {**NEW, "text": "mended"}, idempotency_key="k")).success


async def test_an_unknown_outcome_binds_a_key_and_is_looked_for_again(hub, service, upstream):
    upstream.post(NOTES).handles(service.create, drop=True)
    upstream.get(NOTES).answers([]).answers([]).handles(service.list)
    results = [await hub.call(*CREATE, idempotency_key="k") for _ in range(3)]
    assert [r.error and r.error["type"] for r in results] == ["outcome_unknown"] * 2 + [None]
    assert len(service.writes) == 1
    assert [entry["outcome"] for entry in await hub.log(writes=True)] == ["ok"]


def test_a_key_survives_a_kill_in_mid_write(command, service, upstream):
    never = threading.Event()
    upstream.post(NOTES).handles(lambda request: Answer(service.create(request), until=never))
    call = ("call", CREATE[0], "book=work", "text=new", "--idempotency-key", "k", "--json")
    with command.start(*call, stdout=subprocess.DEVNULL) as process:
        while not service.writes and process.poll() is None:
            time.sleep(0.02)
    never.set()
    assert [entry["outcome"] for entry in command("log", "--json").json] == ["unknown"]
    assert command(*call).json["data"]["text"] == "new"
    assert len(service.writes) == 1


async def test_a_write_on_its_way_outlives_its_caller_and_is_logged(hub, service, upstream):
    upstream.post(NOTES).handles(lambda request: Answer(service.create(request), delay=0.2))
    call = asyncio.create_task(hub.call(*CREATE))
    while not service.writes:
        await asyncio.sleep(0.01)
    call.cancel()
    await hub._services.writes.finish()
    assert [entry["outcome"] for entry in await hub.log()] == ["ok"]


async def test_without_a_store_reads_work_and_writes_stay_unsent(open_hub, service, tmp_path):
    (tmp_path / "file").touch()
    hub = await open_hub(state_dir=tmp_path / "file" / "state")
    listed = await hub.call("n_notes_list_notes", {"book": "work"})
    assert (await hub.more(listed.next)).data[0]["id"] == 4
    for key in (None, "k"):
        assert "NIKHUB_STATE_DIR" in (await hub.call(*CREATE, idempotency_key=key)).error["hint"]
    assert service.writes == []


async def test_a_full_disk_stops_writes_unsent(hub, service):
    await hub.call(*CREATE)
    with hub._services.store.database.transaction() as execute:
        execute("PRAGMA max_page_count = 1")
    result = await hub.call(CREATE[0], {**NEW, "text": "x" * 100_000})
    assert "disk is full" in result.error["message"]
    assert "not sent" in result.error["message"]
    assert len(service.writes) == 1
    assert (await hub.call("n_notes_get_note", DELETE[1])).success


async def test_undo_applies_the_inverse_once(hub, service):
    done = await hub.call(*UPDATE)
    assert (await hub.undo(done.meta["id"], dry_run=True)).data["after"] == {"text": "note 1"}
    assert (await hub.undo(done.meta["id"])).success
    assert service.notes[1]["text"] == "note 1"
    assert "already undone" in (await hub.undo(done.meta["id"])).error["message"]


async def test_undo_leaves_alone_what_someone_has_changed_since(open_hub, service):
    hub = await open_hub(hub={"mode": "auto"})
    edit, creation = await hub.call(*UPDATE), await hub.call(*CREATE)
    service.notes[1]["text"] = service.notes[10]["text"] = "theirs"
    for done in (edit, creation):
        assert (await hub.undo(done.meta["id"])).error["type"] == "conflict"
    assert texts(service).count("theirs") == 2


async def test_undo_passes_the_rules(open_hub):
    hub = await open_hub()
    call_id = (await hub.call(*CREATE)).meta["id"]
    assert (await hub.undo(call_id)).error["type"] == "approval_required"
    assert (await (await open_hub(readOnly=True)).undo(call_id)).error[
        "type"
    ] == "permission_denied"
    assert (await hub.acting_as(user="eve").undo(call_id)).error["type"] == "resource_not_found"


async def test_undo_never_acts_on_another_server_under_the_same_name(open_hub, upstream):
    call_id = (await (await open_hub()).call(*UPDATE)).meta["id"]
    moved = await open_hub(baseUrl=upstream.url.replace("127.0.0.1", "localhost"))
    assert (await moved.undo(call_id)).error["type"] == "conflict"


async def test_undo_says_plainly_what_it_cannot_do(open_hub):
    hub = await open_hub(hub={"mode": "auto"})
    read, deletion = await hub.call("n_notes_get_note", DELETE[1]), await hub.call(*DELETE)
    assert "changed nothing" in (await hub.undo(read.meta["id"])).text
    assert "cannot be undone: it has no inverse" in (await hub.undo(deletion.meta["id"])).text
