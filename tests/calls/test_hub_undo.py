"""`hub_undo` takes back its own session's writes, one at a time and by the usual rules."""

import asyncio
import re
import threading

import pytest

from hub.store import idempotency
from tests.calls.test_writes import CREATE
from tests.support.waiting import eventually

AUTO = {"mode": "auto"}


def edit(id_, text):
    return "n_notes_update_note", {"book": "work", "id": id_, "text": text}


def as_agent(hub, session="s"):
    acting = hub.acting_as(session=session)
    return lambda tool, args=None: acting.call(tool, args, for_agent=True)


def undo_id(result):
    return re.fullmatch(r"\[undo id (\w+)\]", result.text.splitlines()[-1])[1]


def texts(service):
    return [service.notes[id_]["text"] for id_ in (1, 2)]


@pytest.mark.parametrize("session", ["s", None])
async def test_each_call_walks_back_one_write(hub, service, session):
    call = as_agent(hub, session)
    await hub.call(*edit(3, "a program's"))
    first = await call(*edit(1, "a"))
    await call(*edit(1, "b"))
    await as_agent(hub, "other")(*edit(2, "theirs"))
    assert (await call("hub_undo")).data["text"] == "a"
    assert f"Undid {undo_id(first)}." in (await call("hub_undo", {"id": ""})).text
    assert "no write left" in (await call("hub_undo")).text
    assert (texts(service), service.notes[3]["text"]) == (["note 1", "theirs"], "a program's")


async def test_it_is_logged_once_as_the_inverse(hub):
    call = as_agent(hub)
    id_ = undo_id(await call(*edit(1, "a")))
    await call("hub_write", {"tool": "hub_undo", "args": {"id": id_}})
    logged = [(entry["tool"], entry["undoes"]) for entry in await hub.log()]
    assert logged == [("n_notes_update_note", None), ("n_notes_update_note", id_)]
    assert (await call("hub_undo", {"id": id_})).error["type"] == "conflict"


async def test_a_write_that_was_brought_back_is_the_latest_again(hub, service):
    call = as_agent(hub)
    await call(*edit(1, "a"))
    await call(*edit(2, "b"))
    await call("hub_undo", {"id": (await call("hub_undo")).meta["id"]})
    assert texts(service) == ["a", "b"]
    await call("hub_undo")
    assert texts(service) == ["a", "note 2"]


async def test_the_write_of_another_session_or_user_is_refused(hub, service):
    mine = {"id": undo_id(await as_agent(hub)(*edit(1, "a")))}
    for session in ("other", None):
        assert "another session" in (await as_agent(hub, session)("hub_undo", mine)).text
    stranger = as_agent(hub.acting_as(user="eve"))
    assert (await stranger("hub_undo", mine)).error["type"] == "resource_not_found"
    assert len(service.writes) == 1


async def test_a_write_with_no_inverse_has_no_id_and_is_not_passed_over(open_hub, service):
    call = as_agent(await open_hub(hub=AUTO))
    await call(*edit(1, "a"))
    assert "undo id" not in (await call("n_notes_delete_note", {"book": "work", "id": 3})).text
    assert "it has no inverse" in (await call("hub_undo")).text
    assert texts(service)[0] == "a"


async def test_an_inverse_that_deletes_needs_approval(hub, service):
    call = as_agent(hub)
    await call(*CREATE)
    asked = await call("hub_undo")
    assert (asked.error["type"], 10 in service.notes) == ("approval_required", True)
    await hub.decide(asked.meta["approval"]["id"], approved=True)
    assert (await call("hub_undo")).success
    assert 10 not in service.notes


async def test_the_rules_hold(open_hub, service):
    hub = await open_hub(hub=AUTO, tools={"deny": ["*_delete_*"]})
    assert "undo id" not in (await as_agent(hub)(*CREATE)).text
    assert "tools.deny" in (await as_agent(hub)("hub_undo")).text
    await as_agent(hub)(*edit(1, "a"))
    assert "read-only" in (await as_agent(hub.acting_as(read_only=True))("hub_undo")).text
    assert "is a write" in (await as_agent(hub)("hub_read", {"tool": "hub_undo"})).text
    assert (await as_agent(hub.acting_as(mode="plan"))("hub_undo")).meta["preview"]
    assert len(service.writes) == 2


async def test_the_guard_holds(hub, service):
    call = as_agent(hub)
    await call("n_notes_update_note", {"book": "open", "id": 8, "text": "a"})
    await call("n_notes_get_note", {"book": "work", "id": 1})
    assert "outsiders can read this place" in (await call("hub_undo")).text
    assert service.notes[8]["text"] == "a"


async def test_it_is_listed_only_where_a_write_is_possible(hub, open_hub):
    narrowed = [hub.acting_as(read_only=True), hub.acting_as(mode="plan")]
    hubs = [hub, *narrowed, await open_hub(readOnly=True)]
    listed = [any(tool["name"] == "hub_undo" for tool in await h.tools()) for h in hubs]
    assert listed == [True, False, False, False]


@pytest.mark.parametrize("cancels", [True, False])
async def test_a_repeat_after_a_timeout_undoes_no_second_write(
    hub, service, upstream, monkeypatch, cancels
):
    monkeypatch.setattr(idempotency, "TOGETHER_SECONDS", -1)
    call, answer, waiting = as_agent(hub), threading.Event(), []
    retrying = idempotency.IdempotencyKeys.retrying

    async def noted(*args):
        waiting.append(await retrying(*args))

    monkeypatch.setattr(idempotency.IdempotencyKeys, "retrying", noted)
    await call(*edit(1, "a"))
    latest = undo_id(await call(*edit(2, "b")))
    route = upstream.patch("/books/work/notes/2")
    route.handles(lambda sent: answer.wait(30) and service.update(sent))
    first = asyncio.create_task(call("hub_undo"))
    await eventually(lambda: len(service.writes) == 3)
    if cancels:
        first.cancel()
        answer.set()
        await asyncio.wait([first])
        while not await hub.log(undoes=latest, outcome="ok"):
            await asyncio.sleep(0.01)
    repeat = asyncio.create_task(call("hub_undo"))
    await eventually(lambda: cancels or waiting)
    answer.set()
    assert "not sent again" in (await repeat).text
    await asyncio.wait([first])
    assert texts(service) == ["a", "note 2"]
    await call("hub_undo")
    assert texts(service) == ["note 1", "note 2"]


async def test_a_program_repeats_it_under_a_key(hub, service):
    await hub.call(*edit(1, "a"))
    await hub.call(*edit(2, "b"))
    for _ in range(2):
        assert (await hub.call("hub_undo", idempotency_key="k")).data["text"] == "note 2"
    assert texts(service) == ["a", "note 2"]


def run_of(*calls):
    return "hub_run", {"steps": [{"tool": tool, "args": args} for tool, args in calls]}


async def test_the_latest_write_of_a_run_is_undone_alone(hub, service):
    call = as_agent(hub)
    await call(*run_of(edit(1, "a"), edit(2, "b")))
    await call("hub_undo")
    assert texts(service) == ["a", "note 2"]


async def test_the_id_of_a_run_undoes_all_its_writes_across_an_approval(hub, service):
    call = as_agent(hub)
    run = {"id": undo_id(await call(*run_of(edit(1, "a"), CREATE, edit(1, "b"))))}
    assert "another session" in (await as_agent(hub, "other")("hub_undo", run)).text
    asked = await call("hub_undo", run)
    assert (asked.data, texts(service)[0]) == (None, "a")
    await hub.decide(asked.meta["approval"]["id"], approved=True)
    assert [each["target"] for each in (await call("hub_undo", run)).data] == ["work", "work/1"]
    assert (texts(service)[0], len(service.notes)) == ("note 1", 9)
    assert "no write left" in (await call("hub_undo", run)).text


async def test_undoing_a_run_names_what_still_stands(hub, service):
    call = as_agent(hub)
    run = {"id": undo_id(await call(*run_of(edit(1, "a"), edit(2, "b"))))}
    service.notes[2]["text"] = "theirs"
    result = await call("hub_undo", run)
    assert (result.error["type"], texts(service)) == ("conflict", ["note 1", "theirs"])
    assert "work/2 still stands" in result.text
