"""An agent that gives up on a write and repeats it makes one write."""

import asyncio
import subprocess
import threading
from pathlib import Path

import pytest

from hub.store import idempotency
from hub.testing import Answer
from tests.calls.test_writes import CREATE, NOTES, texts
from tests.support.waiting import eventually


@pytest.fixture
def answer(service, upstream):
    """Creations land at once, and are answered when this is set."""
    event = threading.Event()
    upstream.post(NOTES).handles(lambda request: Answer(service.create(request), until=event))
    return event


def create(hub, session="s"):
    return asyncio.create_task(hub.acting_as(session=session).call(*CREATE, for_agent=True))


@pytest.mark.parametrize(
    ("first", "second", "expected"), [("s", "s", 1), ("stdio:1", "stdio:2", 1), ("a", "b", 2)]
)
async def test_the_repeat_of_a_cancelled_write_gets_its_result(
    hub, open_hub, service, answer, first, second, expected
):
    attempt = create(hub, first)
    await eventually(lambda: service.writes)
    attempt.cancel()
    answer.set()
    other = await open_hub()
    assert (await create(other, second)).success
    assert texts(service).count("new") == expected
    await create(other, second)
    assert texts(service).count("new") == expected + 1


async def test_a_repeat_while_the_first_is_slow_is_a_retry(hub, service, answer, monkeypatch):
    monkeypatch.setattr(idempotency, "TOGETHER_SECONDS", 0)
    retrying, noted = idempotency.IdempotencyKeys.retrying, asyncio.Event()

    async def noting(*args):
        await retrying(*args)
        noted.set()

    monkeypatch.setattr(idempotency.IdempotencyKeys, "retrying", noting)
    first = create(hub)
    await eventually(lambda: service.writes)
    second = create(hub)
    await noted.wait()
    answer.set()
    assert (await first).data["id"] == (await second).data["id"]
    assert "was not sent again" in second.result().text


async def test_writes_that_are_sent_together_or_in_turn_all_go_out(hub, service, monkeypatch):
    monkeypatch.setattr(idempotency, "TOGETHER_SECONDS", 60)
    await asyncio.gather(create(hub), create(hub))
    await create(hub)
    assert texts(service).count("new") == 3


async def test_a_cancelled_write_that_was_undone_is_made_anew(open_hub, service, answer):
    hub = await open_hub(hub={"mode": "bypass"})
    attempt = create(hub)
    await eventually(lambda: service.writes)
    attempt.cancel()
    answer.set()
    while not (landed := await hub.log(writes=True, outcome="ok")):
        await asyncio.sleep(0.01)
    assert (await hub.undo(landed[0]["id"])).success
    assert "replayed" not in (await create(hub)).meta
    assert texts(service).count("new") == 1


def test_a_landed_write_is_no_failure_when_it_cannot_be_printed(command, service, full_disk):
    streams = {"stdout": full_disk, "stderr": subprocess.PIPE}
    with command.start("call", CREATE[0], "book=work", "text=new", **streams) as child:
        _, said = child.communicate()
    assert (child.returncode, len(service.writes)) == (0, 1)
    assert "The write landed as call" in str(said)


@pytest.fixture
def full_disk():
    if not Path("/dev/full").exists():
        pytest.skip("This system has no device that is always full.")
    with Path("/dev/full").open("w") as device:
        yield device
