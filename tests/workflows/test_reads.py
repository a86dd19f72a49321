"""A resumed run writes from what is there now, less what it has changed itself."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hub.testing import Answer
from hub.workflows import progress
from tests.calls.notes import TOKEN
from tests.workflows.steps import NOTE, NOTES, created, refuse_once, statuses, step

READ = step("old", "get_note", id=1)
HELLO = step("hello", "create_note", text="hello")
GATE = step("gate", "create_note", text="gate")
MOVE = [READ, step("clear", "update_note", id=1, text="moved"), GATE]
MOVE += [step("copy", "create_note", text="${old.text}")]

either_key = pytest.mark.parametrize("key", ["k", None])


@pytest.fixture
def stop(service):
    """Runs a workflow as far as its `gate` step."""

    async def run(hub, steps, key=None):
        refuse_once(service, "gate")
        result = await hub.workflows.run(steps, idempotency_key=key)
        assert "Step gate" in result.text
        await hub.log()  # Its progress is on disk by then.

    return run


def stored(hub):
    with hub._services.store.database.transaction(writes=False) as execute:
        return str(execute("SELECT * FROM run_parts") + execute("SELECT * FROM runs"))


@either_key
async def test_a_colleagues_edit_is_not_overwritten(hub, service, stop, key):
    steps = [READ, HELLO, GATE, step("tag", "update_note", id=1, text="${old.text}!")]
    await stop(hub, steps, key)
    service.notes[1]["text"] = "Bob's"
    assert (await hub.workflows.run(steps, idempotency_key=key)).success
    assert (service.notes[1]["text"], created(service)) == ("Bob's!", ["hello", "gate"])


@either_key
async def test_what_the_run_itself_changed_is_read_as_it_was(hub, service, stop, key):
    steps = [*MOVE[:1], step("tag", "update_note", id=1, text="${old.text}!"), *MOVE[2:]]
    await stop(hub, steps, key)
    assert (await hub.workflows.run(steps, idempotency_key=key)).success
    assert (service.notes[1]["text"], created(service)) == ("note 1!", ["gate", "note 1"])


async def test_what_the_run_itself_deleted_is_still_known(open_hub, service, stop):
    hub = await open_hub(hub={"mode": "auto"})
    await stop(hub, steps := [READ, step("drop", "delete_note", id=1), *MOVE[2:]])
    assert (await hub.workflows.run(steps)).success
    assert created(service) == ["gate", "note 1"]


async def test_what_somebody_else_deleted_is_not_written_from(hub, service, stop):
    await stop(hub, steps := [READ, HELLO, *MOVE[2:]])
    del service.notes[1]
    assert (await hub.workflows.run(steps)).error["type"] == "resource_not_found"
    assert created(service) == ["hello"]


async def test_a_field_that_both_changed_is_a_conflict_once(hub, service, stop):
    await stop(hub, MOVE)
    service.notes[1]["text"] = "Bob's"
    assert (await hub.workflows.run(MOVE)).error["type"] == "conflict"
    assert created(service) == ["gate"]
    assert (await hub.workflows.run(MOVE)).success
    assert (service.notes[1]["text"], created(service)) == ("Bob's", ["gate", "Bob's"])


async def test_a_condition_is_decided_anew(hub, service, stop):
    guarded = step("drop", "update_note", id=1, text="", **{"if": "old.text == 'note 1'"})
    await stop(hub, steps := [READ, HELLO, GATE, guarded])
    service.notes[1]["text"] = "Bob's"
    assert statuses(await hub.workflows.run(steps))[-1] == "skipped"


@pytest.mark.parametrize(
    ("each", "id_"),
    [("open", "item.id"), ("open[].id", "item"), ("open[].{n: id, t: text}", "item.n")],
)
@settings(max_examples=6)
@given(st.integers(2, 5), st.booleans(), st.permutations(range(1, 8)))
async def test_a_loop_does_each_item_once(open_hub, service, upstream, each, id_, at, shrinks, mix):
    """Its own writes may take items off the list, and others reorder it and add to it."""
    hub, order, edits = await open_hub(state_dir=":memory:"), [*range(1, 8)], []
    service.notes = {n: {"id": n, "book": "work", "text": "open", "tags": []} for n in range(1, 9)}

    def listing(request):
        notes = (service.notes[n] for n in order)
        return [note for note in notes if note["text"] == "open" or not shrinks]

    def edit(request):
        if len(edits) == at and 8 not in order:
            return Answer(status=403)
        edits.append(service.update(request)["id"])
        return service.notes[edits[-1]]

    upstream.get(NOTES).handles(listing)
    upstream.patch(NOTE).handles(edit)
    loop = step("close", "update_note", id=f"${{{id_}}}", text="closed", forEach=each)
    run = {
        "steps": [step("open", "list_notes", all=True), loop],
        "output": "[open[].id, close[].id]",
    }
    assert not (await hub.workflows.run(run)).success
    order[:] = [8, *mix]
    result = await hub.workflows.run(run)
    assert edits == [*range(1, 8)] and result.data == [edits, edits]
    assert "1 of its items are new" in result.text


async def test_a_loop_goes_by_its_items_as_they_are_now(hub, service, upstream):
    upstream.patch("/books/work/notes/2").answers(status=403).handles(service.update)
    loop = step("tag", "update_note", id="${item.id}", text="${item.text}!", forEach="notes[:3]")
    steps = [step("notes", "list_notes", limit=50), loop]
    await hub.workflows.run(steps)
    service.notes[1]["text"], service.notes[3]["text"] = "Bob's 1", "Bob's 3"
    assert (await hub.workflows.run(steps)).success
    texts = [service.notes[n]["text"] for n in range(1, 5)]
    assert texts == ["Bob's 1", "note 2!", "Bob's 3!", "note 4"]


async def test_an_item_is_dropped_if_it_is_gone_but_not_if_it_is_on_the_next_page(hub, service):
    refuse_once(service, "note 2")
    loop = step("copy", "create_note", text="${item.text}", forEach="notes")
    steps = [step("notes", "list_notes"), loop]
    await hub.workflows.run(steps)
    del service.notes[2]
    newer = {n: service.notes[1] | {"id": n, "text": "new"} for n in (-1, -2)}
    service.notes = newer | service.notes
    assert "1 of its items are gone" in (await hub.workflows.run(steps)).text
    assert created(service) == ["note 1", "note 3"]


async def test_items_that_cannot_be_told_apart_are_not_guessed_at(hub, service):
    refuse_once(service, "note 2")
    loop = step("copy", "create_note", text="${item}", forEach="notes[].text")
    steps = [step("notes", "list_notes"), loop]
    await hub.workflows.run(steps)
    service.notes[1]["text"], service.notes[2]["text"] = "one", "two"
    assert (await hub.workflows.run(steps)).error["type"] == "conflict"
    service.notes[2]["text"] = "note 2"
    assert "1 items are new or already done" in (await hub.workflows.run(steps)).text
    assert created(service) == ["note 1", "note 2", "note 3"]


async def test_no_secret_is_stored_and_no_mask_is_written(hub, service, stop):
    service.notes[1]["text"] = f"key: {TOKEN}"
    await stop(hub, MOVE, key=f"k-{TOKEN}")
    assert "key: [redacted]" in stored(hub) and TOKEN not in stored(hub)
    result = await hub.workflows.run(MOVE, idempotency_key=f"k-{TOKEN}")
    assert "held a secret" in result.text and created(service) == ["gate"]


async def test_a_write_that_was_given_a_secret_is_still_not_repeated(hub, service, stop):
    await stop(hub, steps := [step("a", "create_note", text=TOKEN), GATE])
    assert TOKEN not in stored(hub)
    assert (await hub.workflows.run(steps)).success and len(created(service)) == 2


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize(
    "first",
    [
        step("old", "get_note", book="diary", id=9),
        step("old", "create_note", book="diary", text="note 9"),
    ],
)
async def test_what_was_stored_passes_todays_rules(hub, open_hub, stop, first, finished):
    await stop(hub, steps := [first, HELLO, *MOVE[2:]], "k")
    if finished:
        assert (await hub.workflows.run(steps, idempotency_key="k")).success
    for narrowed in (
        await open_hub(resources=["work"]),
        await open_hub(tools={"deny": [first["tool"]]}),
        hub.acting_as(connectors=[]),
    ):
        result = await narrowed.workflows.run(
            {"steps": steps, "output": "old"}, idempotency_key="k"
        )
        assert result.error["type"] == "permission_denied" and "note 9" not in result.text


async def test_a_stored_list_loses_what_is_now_outside(hub, open_hub, stop):
    steps = [{"id": "all", "tool": "n_notes_search_notes"}, HELLO, GATE]
    await stop(hub, steps)
    fenced = await open_hub(resources=["work"])
    result = await fenced.workflows.run({"steps": steps, "output": "all[].book"})
    assert set(result.data) == {"work"}


async def test_the_guard_sees_the_reads_in_a_new_session(hub, service, stop):
    leak = step("leak", "create_note", book="open", text="${old.text}")
    steps = [READ, step("planted", "get_note", book="open", id=8), HELLO, GATE, leak]
    await stop(hub.acting_as(session="first"), steps)
    result = await hub.acting_as(session="second").workflows.run(steps)
    assert result.error["type"] == "approval_required" and "outsiders" in result.text


async def test_a_read_too_large_to_store_is_still_checked(hub, service, stop, monkeypatch):
    monkeypatch.setattr(progress, "MAX_CONTENT_BYTES", 2000)
    service.notes[1]["text"] = "long " * 1000
    await stop(hub, MOVE)
    assert "long" not in stored(hub)
    assert (await hub.workflows.run(MOVE)).error["type"] == "conflict"
    assert created(service) == ["gate"]
