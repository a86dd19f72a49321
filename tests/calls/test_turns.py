"""Edits of one thing that are made at the same time."""

import asyncio
import threading
from contextlib import AsyncExitStack

import pytest

from hub import Hub
from hub.sdk import Change, Connector, Context, Overwrite
from hub.store import turns
from hub.store.sightings import thing_named
from tests.support.waiting import eventually

pads = Connector("pads", base_url="https://pads.example")
PATH = "/books/work/notes/{id}"


@pads.write()
async def pads_append(ctx: Context, id: int, text: str, alias: str = "") -> Change:
    """Add to a note's text."""
    before = {"text": (await ctx.get(PATH))["text"]}
    after = {"text": f"{before['text']} {text}"}
    return Change(
        target=alias or str(id),
        before=before,
        after=after,
        overwrites=[Overwrite(f"note {id}", before, after)] if alias else None,
        apply=lambda: ctx.patch(PATH, after),
    )


@pytest.fixture
async def open_pads(service, tmp_path):
    """Opens hubs that share one store, as processes would."""

    def open_one():
        config = {"connectors": {"p": service.entry(type="pads")}}
        return opened.enter_async_context(Hub.open(config, plugins=[pads], state_dir=tmp_path))

    async with AsyncExitStack() as opened:
        yield open_one


def append(hub, text, id=1, **more):
    return hub.call("p_pads_append", {"id": id, "text": text, **more})


@pytest.mark.parametrize("hubs", [1, 3])
@pytest.mark.parametrize("aliases", ["   ", "xyz"])
async def test_no_edit_is_lost(open_pads, service, hubs, aliases):
    opened = [await open_pads() for _ in range(hubs)] * 3
    calls = (append(opened[n], "abc"[n], alias=aliases[n].strip()) for n in range(3))
    assert all(result.success for result in await asyncio.gather(*calls))
    assert sorted(service.notes[1]["text"].split()[2:]) == ["a", "b", "c"]


async def test_an_edit_that_meets_no_other_reads_once(open_pads):
    one, other = await open_pads(), await open_pads()
    results = [await append(hub, "x") for hub in (one, one, other, one)]
    assert [result.meta["requests"] for result in results] == [2] * 4


async def test_another_thing_does_not_wait(open_pads, upstream):
    hub, release = await open_pads(), threading.Event()
    held = upstream.patch("/books/work/notes/1").answers({"text": "x"}, until=release)
    slow = asyncio.create_task(append(hub, "x"))
    await eventually(lambda: held.requests)
    assert (await append(hub, "y", id=2)).meta["requests"] == 2 and not slow.done()
    release.set()
    assert (await slow).success


async def test_nothing_is_held_while_a_person_is_asked(open_pads, service):
    hub = await open_pads()

    async def approve(approval):
        return (await append(hub, "meanwhile")).success

    result = await append(hub.acting_as(mode="ask", approve=approve), "approved")
    assert result.error["type"] == "conflict" and service.notes[1]["text"] == "note 1 meanwhile"


async def test_a_stored_approval_does_not_cover_a_new_plan(open_pads, service):
    hub = await open_pads()
    asking = hub.acting_as(mode="ask")
    for text in "ab":
        await hub.decide((await append(asking, text)).meta["approval"]["id"], approved=True)
    results = await asyncio.gather(*(append(asking, text) for text in "ab"))
    assert sorted(result.success for result in results) == [False, True]
    assert len(service.writes) == 1


async def test_a_dead_holders_turn_is_taken_over_and_planned_anew(open_pads, upstream, monkeypatch):
    hub = await open_pads()
    table = hub._services.store.turns
    with monkeypatch.context() as patch:
        patch.setattr(turns, "LEASE_SECONDS", 0.05)
        await table.take(table.new_lease(), [thing_named(upstream.url, "1")])
    assert (await append(hub, "x")).meta["requests"] == 3
