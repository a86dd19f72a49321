"""The store and its rows have caps in bytes, and what gives way never doubles a write."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.base import json
from hub.base.cache import MIB
from hub.base.errors import StoreError
from hub.store import cutting, idempotency, sessions, sweeper
from hub.store.inbox import FAN_OUT, InboxStore
from hub.store.sessions import Sessions, Turn
from tests.calls.notes import TOKEN
from tests.calls.test_writes import CREATE, NEW, NOTES, UPDATE
from tests.store.conftest import store_check, store_of
from tests.team.schemas import every_schema, tables_of

CAP = 16 * MIB
SMALL = {sweeper.VARIABLE: "16"}
TEXT = random.Random(0).randbytes(200_000).hex()  # PostgreSQL cannot compress it.
EVENT = json.dumps({"id": "e", "actor": {}, "reply": None, "text": TEXT})

texts = st.builds(lambda s, n: s * n, st.text('a"\n\0é😀', max_size=4), st.integers(0, 400))
values = st.recursive(
    texts | st.integers(-(2**63), 2**63) | st.none(),
    lambda inner: (
        st.builds(lambda some, n: some * n, st.lists(inner, max_size=3), st.integers(1, 20))
        | st.dictionaries(texts, inner, max_size=8)
    ),
    max_leaves=8,
)


@given(values, st.integers(200, 5000))
def test_a_cut_value_fits_and_says_so(value, limit):
    short = cutting.cut(value, limit)
    assert len(json.encode(short)) <= limit and type(short) is type(value)
    assert (short != value) == cutting.is_cut(short) == (len(json.encode(value)) > limit)


def test_every_table_is_bounded():
    schemas = every_schema()
    assert {schema for schema in schemas if schema.retention} == set(sweeper.bounded_schemas())
    shares = [
        eviction.share
        for each in sweeper.bounded_schemas()
        for eviction in each.retention.evictions
    ]
    assert sum(shares) < sweeper.NEARLY_FULL - 0.1
    others = {table for each in schemas if not each.retention for table, _ in tables_of(each)}
    # These have a limit for each user, or a fixed number of rows, or delete as they add.
    assert others == {"api_keys", "logins", "people", "generations", "sweeps", "tickets"}


async def test_long_arguments_and_errors_are_cut_after_masking(start, upstream):
    hub = await start()
    await hub.acting_as(read_only=True).call(CREATE[0], NEW | {"text": TOKEN * 50_000})
    upstream.post(NOTES).answers({"message": TEXT}, status=422)
    await hub.call(*CREATE)
    refused, failed = await hub.log()
    assert refused["args"]["book"] == "work" and refused["args"]["text"].endswith(" bytes]")
    assert "notes-" not in refused["args"]["text"]
    assert max(len(json.encode(entry)) for entry in (refused, failed)) < 2 * cutting.SHORT


@pytest.mark.parametrize(("length", "is_kept"), [(900_000, True), (1_100_000, False)])
async def test_an_inverse_is_kept_whole_or_not_at_all(start, service, length, is_kept):
    old = service.notes[1]["text"] = "o" * length
    done = await (hub := await start()).call(*UPDATE)
    assert ("cannot be undone" in str(done.meta.get("notes"))) != is_kept
    [entry] = await hub.log()
    assert cutting.is_cut(entry["change"]["before"]) and len(json.encode(entry)) < 2 * MIB
    assert (await hub.undo(done.meta["id"])).success == is_kept
    assert service.notes[1]["text"] == (old if is_kept else "edited")


async def test_a_waiting_approval_is_cut_but_holds_for_the_whole(start, service):
    service.notes[1]["text"] = TEXT + "a"
    hub, call = await start(), ("n_notes_delete_note", {"book": "work", "id": 1})
    await hub.call(*call)
    [waiting] = await hub.approvals()
    assert len(waiting.preview["before"]["text"]) < cutting.LONG and "[cut" in waiting.describe()
    await hub.decide(waiting.id, approved=True)
    service.notes[1]["text"] = TEXT + "b"
    assert (await hub.call(*call)).error["type"] == "approval_required"


async def test_a_result_too_long_to_keep_still_binds_its_key(start, service):
    hub, call = await start(), (CREATE[0], NEW | {"text": "x" * idempotency.MAX_RESULT_BYTES})
    assert (await hub.call(*call, idempotency_key="k")).data["id"]
    again = await hub.call(*call, idempotency_key="k")
    assert again.success and again.meta["replayed"] and "no longer kept" in str(again.meta["notes"])
    assert len(service.writes) == 1


async def test_a_twin_whose_preview_was_cut_is_not_taken_for_this_write(start, upstream):
    hub = await start()
    first = await hub.call(CREATE[0], NEW | {"text": TEXT, "tags": ["a"]}, raw=True)
    upstream.post(NOTES).drops()
    upstream.get(NOTES).answers([first.data])
    lost = await hub.call(CREATE[0], NEW | {"text": TEXT})
    assert lost.error["type"] == "outcome_unknown"


async def test_a_flood_stays_within_the_cap_and_doubles_nothing(
    start, database, service, upstream, file
):
    hub = await start(database, **SMALL)
    store, calls = store_of(hub), [(CREATE[0], NEW | {"text": f"{n}{TEXT}"}) for n in range(12)]
    inbox, talks = InboxStore(store.database), Sessions(store.database, "u")
    upstream.post(NOTES).drops().handles(service.create)
    assert not (await hub.call(*CREATE, idempotency_key="unknown")).success
    store.expiring.put("u", "run:key:k", "progress", seconds=3600)
    for n, call in enumerate(calls):
        assert (await hub.call(*call, idempotency_key=str(n))).success
        store.expiring.put("u", f"cursor:{n}", TEXT, seconds=3600)
        await store.database.run(*inbox.adding(str(n), None, "n", "x", EVENT))
        await store.database.run(*(job.dropping() for job in await inbox.claim(FAN_OUT, 1, None)))
        await store.database.run(*inbox.publishing(str(n), EVENT))
        await talks.create(str(n), "agent", None)
        held = await talks.hold(str(n))
        await held.save(Turn(session=str(n), number=1, prompt=TEXT), "[]")
        await store.database.run(sessions.SQL("UPDATE sessions SET stamp = stamp - 90000"))
    assert database or CAP / 2 < file.stat().st_size <= CAP
    assert store.sweeper.sweep() <= sweeper.NEARLY_FULL * CAP

    unknown, oldest, *_, newest = await hub.log(writes=True)
    assert "lack of room" in oldest["change"]["target"] and oldest["outcome"] == "ok"
    assert "only part" in (await hub.undo(oldest["id"])).error["message"]
    assert newest["undo"] and unknown["change"]["after"]["text"] == "new"
    assert store.expiring.get("u", "run:key:k", fresh=True) == "progress"
    assert store.expiring.get("u", "cursor:0", fresh=True) is None
    assert not await talks.turns("0") and await talks.turns("11")
    await store.database.run(*inbox.adding("0", None, "n", "x", EVENT))
    assert not await inbox.claim(FAN_OUT, 1, None) and not await inbox.find(1, id="0")
    sent = len(service.writes)
    assert (await hub.call(*calls[0], idempotency_key="0")).success
    assert (await hub.call(*CREATE, idempotency_key="unknown")).error["type"] == "outcome_unknown"
    assert len(service.writes) == sent


async def test_what_is_still_needed_is_refused_room_rather_than_evicted(start, database, service):
    store = store_of(hub := await start(database, **SMALL))
    inbox = InboxStore(store.database)
    with pytest.raises(StoreError, match=sweeper.VARIABLE):
        for stored in range(50):
            await store.database.run(*inbox.adding(str(stored), None, "n", "x", EVENT))
    assert len(await inbox.claim(FAN_OUT, 100, None)) == stored
    assert (await hub.call(*CREATE)).success

    with pytest.raises(StoreError, match=sweeper.VARIABLE):
        for n in range(200):
            sql = "INSERT INTO idempotency (owner, key, started) VALUES ('u', ?, {now})"
            await store.database.run(
                *(idempotency.SQL(sql, f"{n} {m} {TEXT[:200]}") for m in range(200))
            )
    refused = await hub.call(CREATE[0], NEW | {"text": TEXT})
    assert "not sent" in refused.error["message"] and len(service.writes) == 1
    assert (await hub.call("n_notes_get_note", {"book": "work", "id": 1})).success
    assert sweeper.VARIABLE in (await store_check(hub))["cure"]
    assert (await (await start(database, **{sweeper.VARIABLE: "32"})).call(*CREATE)).success


@pytest.mark.parametrize("cap", ["1", "1GB", "-20"])
async def test_a_wrong_cap_is_explained(start, service, cap):
    hub = await start(**{sweeper.VARIABLE: cap})
    assert "whole number" in (await hub.call(*CREATE)).error["message"] and not service.writes
    assert "whole number" in (await store_check(hub))["message"]
