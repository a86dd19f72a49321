"""The same store code on both databases, and PostgreSQL's outages."""

import asyncio
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.base.approvals import Approval
from hub.base.errors import HubError, StoreError, StoreUnreachable
from hub.store import Store, log
from hub.store.database import Schema
from hub.store.log_entry import LogEntry
from hub.store.session_reads import SessionRead
from hub.store.sqlite import SQLite
from tests.support.clock import ageing
from tests.support.waiting import eventually
from tests.team.postgres import PASSWORD, free_port
from tests.team.schemas import every_schema

SCRAPS = Schema("scraps", [["CREATE TABLE scraps (seq {serial}, text TEXT, at DOUBLE PRECISION)"]])


@pytest.fixture
def connect(tmp_path):
    """Each call stands for another process on the same database."""
    opened = []

    def one(url):
        if url:
            from hub.store.postgres import PostgreSQL
        opened.append(PostgreSQL(url) if url else SQLite(tmp_path))
        return opened[-1]

    yield one
    for each in opened:
        each.close()


def entry(id_, **fields):
    usual = {"at": time.time(), "user": "u", "session": None, "interface": "test", "tool": "t"}
    return LogEntry(id=id_, **usual | fields)


async def test_every_schema_migrates_when_processes_start_at_once(connect, database):
    schemas = every_schema()
    assert len({schema.name for schema in schemas}) == len(schemas) >= 10
    processes = [connect(database) for _ in range(3)]
    await asyncio.gather(*(asyncio.to_thread(p.migrate, s) for s in schemas for p in processes))
    with processes[0].transaction(writes=False) as execute:
        versions = {row["name"]: row["version"] for row in execute("SELECT * FROM versions")}
    assert versions == {schema.name: len(schema.migrations) for schema in schemas}


def test_no_column_loses_precision_in_postgresql(connect, postgres):
    database = connect(url := postgres.new_database())
    for schema in every_schema():
        database.migrate(schema)
    kinds = "SELECT data_type FROM information_schema.columns WHERE table_schema = 'public'"
    found = {kind for (kind,) in postgres.ask(kinds, url)}
    assert found == {"text", "integer", "bigint", "double precision"}


def test_values_come_back_as_they_went_in(connect, database):
    store = connect(database)
    texts = st.text(st.sampled_from("'\\%?;-$sé😀 \n")) | st.text(
        st.characters(codec="utf-8", min_codepoint=1)
    )

    @given(texts, st.floats(-1e300, 1e300))
    def check(text, at):
        sql = "INSERT INTO scraps (text, at) VALUES (?, ?) RETURNING text, at"
        assert store.run_blocking(SCRAPS(sql, text, at)) == [{"text": text, "at": at}]

    check()


async def test_a_failed_statement_takes_its_transaction_back(connect, database):
    store = connect(database)
    with pytest.raises(StoreError) as raised:
        await store.run(SCRAPS("INSERT INTO scraps (text) VALUES ('a')"), SCRAPS("DELETE FROM no"))
    assert not isinstance(raised.value, StoreUnreachable)
    assert await store.run(SCRAPS("SELECT * FROM scraps")) == []


async def test_awkward_text_spoils_nobody_elses_rows(connect, database):
    store = Store(connect(database))
    store.log.add_later(entry("odd", tool="a\0b"))
    place = "".join(map(chr, range(0x4E00, 0x6E00)))
    await store.session_reads.add("u", "s", [SessionRead(place, "c", None, {})], wait=False)
    store.log.add_later(entry("plain", user="v"))
    assert [row.id for row in await store.log.find("v")] == ["plain"]
    assert len(await store.session_reads.of("u", "s")) == 1


async def test_a_place_that_is_noted_again_keeps_each_audience(connect, database):
    one, other = (Store(connect(database)).session_reads for _ in range(2))
    for audience, merged in ((None, None), ("public", "public"), ("private", "mixed")):
        await one.add("u", "s", [SessionRead("here", "c", audience, {"id": 1})])
        assert await other.of("u", "s") == [SessionRead("here", "c", merged, {"id": 1})]


async def test_a_follower_misses_no_row_of_concurrent_writers(connect, database):
    *writers, reader = [Store(connect(database)) for _ in range(3)]
    await reader.log.find("u")
    writing = asyncio.gather(
        *(writers[n % 2].database.run(*reader.log.replacing(entry(str(n)))) for n in range(150))
    )
    seen, after, is_over = [], 0, False
    while not is_over:
        is_over = writing.done()
        for row in await reader.log.find("u", after=after, limit=500):
            seen.append(int(row.id))
            after = row.seq
    assert sorted(seen) == list(range(150))


async def test_a_process_that_only_writes_still_trims_the_log(connect, database):
    earlier, later = Store(connect(database)), Store(connect(database))
    await earlier.database.run(*earlier.log.replacing(entry("old")))
    await earlier.database.run(*ageing((log.RETENTION_DAYS + 1) * 86400))
    await later.database.run(*later.log.replacing(entry("new")))
    assert [row.id for row in await later.log.find("u")] == ["new"]


async def test_one_process_gets_a_key_and_one_an_approval(connect, database):
    stores = [Store(connect(database)) for _ in range(4)]
    preview = {"connector": "c", "target": "x", "before": None, "after": None, "args": {}}
    waiting = await stores[0].approvals.request(Approval("t", "why", preview, user="u"), "digest")
    await stores[1].approvals.decide("u", waiting.id, approved=True)
    uses = await asyncio.gather(*(store.approvals.use("u", ["digest"]) for store in stores))
    assert uses.count(True) == 1
    claims = await asyncio.gather(
        *(store.idempotency_keys.claim("u", "k", "d", "id") for store in stores)
    )
    assert sum(claim is not None for claim in claims) == 1


async def test_a_lock_has_one_holder_among_processes(connect, database):
    inside, seen = [], []

    async def hold(process):
        async with process.lock("login"):
            inside.append(process)
            await asyncio.sleep(0.02)
            seen.append(len(inside))
            inside.pop()

    await asyncio.gather(*map(hold, [connect(database), connect(database)] * 3))
    assert seen == [1] * 6


async def test_a_user_invalidates_only_their_own_caches(connect, database):
    here, there = Store(connect(database)), Store(connect(database))
    before = {user: there.generations.of("type:x", user) for user in ("u", "v", "local")}
    await here.database.run(*here.generations.invalidating("u", ["type:x"]))

    async def changed():
        return [user for user in before if there.generations.of("type:x", user) != before[user]]

    assert await eventually(changed) == ["u"]


async def test_a_restart_heals_and_loses_nothing_that_was_waiting(connect, postgres):
    url = postgres.new_database()
    store, other = Store(connect(url)), Store(connect(url))
    await store.log.find("u")
    await store.database.run(store.generations.advancing("x"))
    before = store.generations.of("x")
    postgres.stop()
    with pytest.raises(StoreUnreachable):
        store.database.run_blocking(SCRAPS("SELECT 1"))
    store.log.add_later(entry("meanwhile"))
    store.database.flush()
    await asyncio.sleep(0.6)
    assert store.generations.of("x") == before
    await asyncio.to_thread(postgres.start)
    assert await eventually(lambda: other.log.find("u"))
    await other.database.run(other.generations.advancing("x"))

    async def has_noticed():
        return store.generations.of("x") != before

    await eventually(has_noticed)


def test_after_a_long_outage_nothing_remembered_is_relied_on(connect, postgres, monkeypatch):
    store = Store(connect(postgres.new_database()))
    before = store.generations.of("x")
    postgres.stop()
    monkeypatch.setattr("hub.store.postgres.GRACE_SECONDS", 0)
    assert store.generations.of("x") != before


@pytest.mark.parametrize("fault", ["port", "password"])
async def test_a_wrong_url_is_explained_without_its_password(connect, postgres, fault):
    old, new = (postgres.port, free_port()) if fault == "port" else (PASSWORD, f"{PASSWORD}x")
    with pytest.raises(HubError, match=r"cannot be reached.*hub\.server\.database") as raised:
        await connect(postgres.url().replace(str(old), str(new))).run(SCRAPS("SELECT 1"))
    assert PASSWORD not in str(raised.value)


async def test_the_commands_use_the_configured_database(team, postgres):
    team.configure({"l": {"type": "gadget"}}, database=(url := postgres.new_database()))
    await (hub := await team.open()).call("l_gadget_run")
    await hub.log()
    assert [row["tool"] for row in team.nikhub("log", "--json").json] == ["l_gadget_run"]
    assert postgres.ask("SELECT tool FROM calls", url) == [("l_gadget_run",)]
    assert not list(team.nikhub.home.rglob("nikhub.db"))


@pytest.mark.parametrize("wrong", ["{env:UNSET_URL}", "mysql://host/db", 5])
async def test_sqlite_never_stands_in_for_a_database_that_is_misconfigured(team, postgres, wrong):
    team.configure({"l": {"type": "gadget"}}, database=wrong)
    hub = await team.open()
    assert "server.database" in (await hub.call("l_gadget_run")).error["message"]
    team.configure({"l": {"type": "gadget"}}, database=(url := postgres.new_database()))
    assert (await hub.call("l_gadget_run")).success
    await hub.log()
    assert ("ok",) in postgres.ask("SELECT outcome FROM calls", url)
    assert not list(team.nikhub.home.rglob("nikhub.db"))
