"""A store that is deleted, replaced, locked or damaged, and a cache that is."""

import asyncio
import shutil
import sqlite3
import sys
from contextlib import aclosing, closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.base.disk import DiskCache
from hub.store import sqlite_file
from hub.store.inbox import FAN_OUT, InboxStore
from hub.store.sessions import Sessions, Turn
from hub.store.sqlite import SQLite
from hub.team.keys import Limits
from tests.calls.test_writes import CREATE, NOTES, UPDATE
from tests.store.conftest import store_check, store_of
from tests.support.waiting import eventually

BOOK = ("n_notes_get_book", {"book": "work"})
unix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps an open file.")


def replace_file(file):
    other = SQLite(file.parent / "other")
    other.size()
    other.close()
    other.path.replace(file)


LOSSES = {
    "the folder is deleted": lambda file: shutil.rmtree(file.parent),
    "the folder is moved": lambda file: file.parent.rename(file.parent.with_name("old")),
    "the file is deleted": lambda file: file.unlink(),
    "the file is replaced": replace_file,
}


@unix_only
@pytest.mark.parametrize("loss", LOSSES)
async def test_a_running_hub_goes_on_in_the_new_store_and_says_so(start, file, loss):
    hub, other = await start(), await start()
    assert (await hub.call(*CREATE)).success and await other.log()
    LOSSES[loss](file)
    done = await hub.call(*UPDATE)
    assert "deleted or replaced" in done.meta["notes"][0]
    for each in (other, await start()):
        assert [entry["id"] for entry in await each.log()] == [done.meta["id"]]
    assert not (await hub.call(*CREATE)).meta.get("notes")
    check = await store_check(hub)
    assert check["state"] == "warning" and "idempotency keys" in check["message"]


@unix_only
def test_a_command_beside_a_server_whose_file_was_deleted(command):
    server = SQLite(command.folders.state)
    assert command("call", CREATE[0], "book=work", "text=a").status == 0
    server.size()
    assert command("call", CREATE[0], "book=work", "text=b").status == 0
    server.path.unlink()
    done = command("call", CREATE[0], "book=work", "text=c", "--json")
    assert "deleted or replaced" in done.stderr and "deleted or" in done.json["meta"]["notes"][0]
    server.close()
    listed = command("log", "--json")
    assert [entry["args"]["text"] for entry in listed.json] == ["c"] and not listed.stderr


@unix_only
async def test_a_file_that_is_moved_aside_keeps_its_last_entries(start, file):
    await (hub := await start()).call(*CREATE)
    aside = file.rename(file.with_name("aside.db"))
    assert await hub.log() == []
    with closing(sqlite3.connect(aside)) as connection:
        assert connection.execute("SELECT tool FROM calls").fetchall() == [(CREATE[0],)]


@unix_only
async def test_a_new_stores_counters_do_not_revive_old_cache_entries(start, file):
    hub = await start()
    await hub.call(*BOOK)
    await (await start()).call(*CREATE)
    shutil.rmtree(file.parent)
    await hub.log()
    assert (await hub.call(*BOOK)).meta["cache"] == "miss"


@unix_only
async def test_a_follower_goes_on_in_the_new_store(start, file):
    hub = await start()
    await hub.call(*CREATE), await hub.call(*BOOK)
    async with asyncio.timeout(30), aclosing(hub.follow_log(0)) as entries:
        assert [(await anext(entries))["tool"] for _ in range(2)] == [CREATE[0], BOOK[0]]
        shutil.rmtree(file.parent)
        await hub.call(*UPDATE)
        assert (await anext(entries))["tool"] == UPDATE[0]


async def test_a_database_that_is_emptied_is_made_again(start, postgres):
    hub = await start(url := postgres.new_database())
    await hub.call(*CREATE), await hub.call(*BOOK), await hub.log()
    postgres.ask("DROP SCHEMA public CASCADE; CREATE SCHEMA public", url)
    assert "deleted or replaced" in (await hub.call(*UPDATE)).meta["notes"][0]
    assert postgres.ask("SELECT tool FROM calls", url) == [(UPDATE[0],)]

    async def is_cached():
        return (await hub.call(*BOOK)).meta["cache"] == "hit"

    await eventually(is_cached)


async def test_a_missing_table_is_damage(start, database, service):
    await (hub := await start(database)).call(*CREATE)
    with store_of(hub).database.transaction() as execute:
        execute("DROP TABLE calls")
    error = (await hub.call(*UPDATE)).error
    assert "damaged" in error["message"] and "Restore a backup" in error["hint"]
    assert len(service.writes) == 1


@unix_only
@pytest.mark.parametrize("is_running", [False, True])
async def test_a_corrupt_store_stops_writes_until_it_is_moved_aside(
    start, file, service, is_running
):
    hub = await start()
    if is_running:
        await hub.call(*CREATE)
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(b"garbage" * 999)
    sent, error = len(service.writes), (await hub.call(*UPDATE)).error
    assert "move the file aside" in error["hint"] and "idempotency keys" in error["hint"]
    assert (await store_check(hub))["cure"] == error["hint"]
    assert len(service.writes) == sent and (await hub.call(*BOOK)).success
    file.rename(file.with_name("aside.db"))
    assert (await hub.call(*UPDATE)).success


async def test_the_doctor_finds_damage_that_no_call_has_met(start, file):
    await (hub := await start()).team.keys.create("u", "k", "agent", Limits(), None)
    with store_of(hub).database.transaction() as execute:
        [row] = execute("SELECT rootpage FROM sqlite_master WHERE name = 'api_keys'")
    store_of(hub).database.close()
    with file.open("r+b") as content:
        content.seek((row["rootpage"] - 1) * 4096)
        content.write(b"\xff" * 4096)
    assert "is damaged" in (await store_check(await start()))["message"]


async def test_a_locked_store_says_so_and_loses_nothing(start, file, service, monkeypatch):
    monkeypatch.setattr(sqlite_file, "BUSY_SECONDS", 0.05)
    monkeypatch.setattr("hub.store.sqlite.STUCK_SECONDS", 0.01)
    await (hub := await start()).call(*CREATE)
    await hub.log()
    with closing(sqlite3.connect(file, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert (await hub.call(*BOOK)).success
        error = (await hub.call(*UPDATE)).error
        assert "locked" in error["message"] and "do not delete" in error["hint"]
        assert (await store_check(hub))["cure"] == error["hint"] and len(service.writes) == 1
    assert (await hub.call(*UPDATE)).success
    assert [entry["outcome"] for entry in await hub.log()] == ["ok", "ok", "failed", "ok"]


GARBAGE = ["'{\"half'", "'{}'", "'5'", "x'ff00'", "CAST(x'ff' AS TEXT)", "NULL"]


@pytest.mark.parametrize("garbage", GARBAGE)
async def test_a_damaged_entry_is_listed_and_its_write_is_not_repeated(
    start, service, upstream, garbage
):
    hub = await start()
    first = await hub.call(*CREATE, idempotency_key="k", raw=True)
    await hub.call(*BOOK), await hub.log()
    columns = ("args", "error", "change", "undo", "at", "ms", "tool", "decision")
    with store_of(hub).database.transaction() as execute:
        execute(f"UPDATE calls SET {', '.join(f'{c} = {garbage}' for c in columns)} WHERE writes")
        execute(f"UPDATE idempotency SET result = COALESCE({garbage}, '')")
    damaged, sound = await hub.log()
    assert "damaged" in damaged["change"]["target"] and sound["args"] == BOOK[1]
    assert (await hub.call(*CREATE, idempotency_key="k")).success and len(service.writes) == 1
    assert "cannot be undone" in (await hub.undo(damaged["id"])).error["message"]
    upstream.post(NOTES).drops()
    upstream.get(NOTES).answers([first.data])
    assert (await hub.call(*CREATE)).error["type"] == "outcome_unknown"


@pytest.mark.parametrize("garbage", GARBAGE)
async def test_a_damaged_row_breaks_no_other_listing(start, garbage):
    store = store_of(hub := await start())
    inbox, talks = InboxStore(store.database), Sessions(store.database, "u")
    event = '{"id": "e", "actor": {}, "reply": null}'
    for n in (1, 2):
        await hub.call("n_notes_delete_note", {"book": "work", "id": n})
        await store.database.run(*inbox.adding(str(n), None, "n", "x", event))
        await hub.team.keys.create("u", str(n), "agent", Limits(), None)
    await talks.create("s", "agent", None)
    held = await talks.hold("s")
    for n in (1, 2):
        await held.save(Turn(session="s", number=n, prompt="Hi"), "[1]")
    store.expiring.put("u", "k", None, seconds=60)
    await hub.log()
    columns = ("approvals.preview", "events.event", "jobs.error", "api_keys.limits", "turns.turn")
    with store.database.transaction() as execute:
        for table, column in (each.split(".") for each in (*columns, "turns.history")):
            execute(f"UPDATE {table} SET {column} = {garbage} WHERE rowid = 1")
        execute(f"UPDATE shelf SET value = {garbage}")

    assert [each.preview["target"] for each in await hub.approvals()] == ["work/2"]
    await hub.call("n_notes_delete_note", {"book": "work", "id": 1})
    assert len(await hub.approvals()) == 2
    assert [each["seq"] for each in await hub.inbox.events()] == [None]
    assert [job.event for job in await inbox.claim(FAN_OUT, 5, None)] == [event]
    assert [key.limits.connectors for key in await hub.team.keys.of("u")] == [[], None]
    assert [turn.status for turn in await talks.turns("s")] == ["error", "unfinished"]
    assert await talks.histories("s") == ["[]", "[1]"]
    assert (await (await start()).call(*BOOK)).success


def test_any_damage_to_a_cache_file_is_a_miss(tmp_path):
    cache, value = DiskCache(tmp_path), {"specs": [{"name": "look", "writes": False}], "n": 12}
    cache.write("entry", "key", value)
    sound = (file := tmp_path / "entry.json").read_bytes()
    assert cache.read("entry", "key") == value and cache.read("entry", "other") is None

    @given(st.integers(0, len(sound) - 1), st.sampled_from([b"", b"7", b"x", b" "]), st.booleans())
    def check(at, put, keeps_the_rest):
        file.write_bytes(content := sound[:at] + put + sound[at + 1 :] * keeps_the_rest)
        assert cache.read("entry", "key") == (value if content == sound else None)

    check()


def test_the_command_rebuilds_a_damaged_cache(command):
    before = command("tools", "list", "--json").json
    files = list(command.folders.cache.rglob("*.json"))
    for file in files:
        file.write_bytes(file.read_bytes().replace(b'"specs"', b'"spec"').replace(b"notes", b"x"))
    assert files and command("tools", "list", "--json").json == before
