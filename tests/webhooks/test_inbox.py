"""Jobs: at least once, each on its own, with backoff, leases and replays."""

import asyncio
import time

import pytest

from hub.base.errors import NetworkError, NotFound, RateLimited
from hub.store import inbox as inbox_store
from hub.webhooks import Handler, failures, worker
from tests.support.clock import pass_time
from tests.support.waiting import eventually
from tests.webhooks.fixtures import handle, settled
from tests.webhooks.senders import github, slack


@pytest.fixture
async def hub(hub_of):
    return await hub_of(github)


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr(failures, "BACKOFF", (0, 0, 0, 0))


def recording(runs, *errors):
    """A handler's `run` that raises each error in turn, and then succeeds."""

    async def run(hub, job):
        runs.append(job)
        if len(runs) <= len(errors):
            raise errors[len(runs) - 1]

    return run


async def test_a_failing_handler_is_retried_alone_under_one_key(hub, no_waiting):
    steady, shaky = [], []
    handle(hub, recording(steady), "steady")
    handle(hub, recording(shaky, NetworkError("Down."), KeyError("x")), "shaky")
    event = await settled(hub, await github.send(hub, github.comment("hi")))
    assert [job.attempt for job in steady] == [1] and [job.attempt for job in shaky] == [1, 2, 3]
    assert len({job.key for job in shaky}) == 1 and shaky[0].key != steady[0].key
    assert (await hub.inbox.event(event.id))["state"] == "done"


async def test_a_retry_waits_at_least_as_long_as_the_service_asks(hub):
    runs = []
    handle(hub, recording(runs, RateLimited("Slow down.", retry_after=500)))
    await settled(hub, await github.send(hub, github.comment("hi")))
    [event] = await hub.inbox.events(state="pending")
    assert len(runs) == 1 and event["jobs"][0]["retry_at"] > time.time() + 400


@pytest.mark.parametrize(("error", "attempts"), [(NetworkError("Down."), 5), (NotFound("No."), 1)])
async def test_a_dead_job_keeps_its_error_and_a_replay_resumes_it(hub, no_waiting, error, attempts):
    fine, failing = [], []
    handle(hub, recording(fine), "fine")
    handle(hub, recording(failing, *[error] * attempts), "failing")
    await settled(hub, await github.send(hub, github.comment("hi")))
    [dead] = await hub.inbox.events(state="dead")
    assert dead["jobs"][1]["error"]["message"] == error.message and len(failing) == attempts
    assert (await hub.inbox.replay(dead["id"]))["state"] == "done"
    assert len(fine) == 1 and failing[-1].key == failing[0].key


async def test_a_replay_applies_new_handlers_and_again_gives_new_keys(hub):
    event, runs = await settled(hub, await github.send(hub, github.comment("hi"))), []
    handle(hub, recording(runs))
    await hub.inbox.replay(event.id)
    await hub.inbox.replay(event.id)
    replayed = await hub.inbox.replay(event.id, again=True)
    assert len(runs) == 2 and runs[0].key != runs[1].key and replayed["seq"] == event.seq
    with pytest.raises(NotFound):
        await hub.inbox.replay("nothing")


async def test_a_handler_that_cannot_choose_holds_up_no_other(hub):
    async def broken(hub, event):
        raise KeyError("x")

    runs = []
    hub.inbox.handlers["broken"] = Handler(tasks=broken, run=recording([]))
    handle(hub, recording(runs))
    event = await settled(hub, await github.send(hub, github.comment("hi")))
    assert len(runs) == 1 and (await hub.inbox.event(event.id))["state"] == "pending"


async def test_a_threads_jobs_run_in_order_across_replicas(hub_of, tmp_path):
    hubs = [await hub_of(github, state_dir=tmp_path) for _ in "12"]
    begun, busy = [], set()

    async def run(hub, job):
        assert job.event.thread not in busy and job.attempt == 1
        busy.add(job.event.thread)
        begun.append((job.event.thread, int(job.event.text)))
        await asyncio.sleep(0.005)
        busy.remove(job.event.thread)

    for hub in hubs:
        handle(hub, run, in_order=True)
    for n in range(30):
        await github.send(hubs[n % 2], github.comment(str(n), id=n, number=n % 3 + 1))
    await asyncio.gather(*(hub.inbox.drain() for hub in hubs))
    by_thread = sorted(begun, key=lambda each: each[0])
    assert by_thread == sorted(begun) and len(begun) == 30


async def test_a_live_workers_job_is_left_alone_and_a_stopped_ones_is_taken(
    hub_of, tmp_path, monkeypatch
):
    monkeypatch.setattr(inbox_store, "LEASE_SECONDS", 0.6)
    first, second = [await hub_of(github, state_dir=tmp_path) for _ in "12"]
    stuck, taken = [], []

    async def hang(hub, job):
        stuck.append(job)
        await asyncio.Event().wait()

    handle(first, hang)
    handle(second, recording(taken))
    working = asyncio.create_task(first.inbox.work())
    await github.send(first, github.comment("hi"))
    await eventually(lambda: stuck)
    await asyncio.sleep(1)
    await second.inbox.drain()
    assert not taken
    working.cancel()
    await asyncio.wait([working])
    await second.inbox.drain()
    assert [(job.key, job.attempt) for job in taken] == [(stuck[0].key, 1)]


async def test_a_job_that_keeps_killing_its_process_ends_dead(hub, monkeypatch):
    handle(hub, recording(runs := []))
    await github.send(hub, github.comment("hi"))
    with monkeypatch.context() as patch:
        patch.setattr(worker, "MAX_AT_ONCE", 0)
        await hub.inbox.drain()
        patch.setattr(inbox_store, "LEASE_SECONDS", 0)
        store = inbox_store.InboxStore(hub._services.store.database)
        for _ in range(len(failures.BACKOFF) + 1):
            assert await store.claim("test", 1, None)
    await hub.inbox.drain()
    assert not runs and len(await hub.inbox.events(state="dead")) == 1


async def test_a_mention_survives_a_failed_look_up(hub_of, upstream):
    hub = await hub_of(github, botName=None)
    upstream.get("/user").answers(status=503)
    answer = await github.send(hub, github.mention("hello"))
    await hub.inbox.drain()
    assert (await hub.inbox.event(answer.event))["seq"] is None
    upstream.get("/user").answers({"login": "acme-bot"})
    assert (await hub.inbox.replay(answer.event))["addressed"] == "mention"


async def test_an_event_goes_on_when_the_service_stays_down(hub_of, upstream, no_waiting):
    hub = await hub_of(github, botName=None)
    upstream.get("/user").answers(status=503)
    assert (await settled(hub, await github.send(hub, github.mention("hi")))).addressed is None


async def test_events_are_the_operators_alone(hub):
    event = await settled(hub, await github.send(hub, github.comment("hi")))
    other = hub.acting_as(user="other")
    assert await other.inbox.events() == []
    with pytest.raises(NotFound):
        await other.inbox.replay(event.id)


async def test_old_events_are_swept_with_their_jobs(hub, monkeypatch):
    handle(hub, recording([]))
    event = await settled(hub, await github.send(hub, github.comment("hi")))

    async def jobs_after_a_sweep():
        store = inbox_store.InboxStore(hub._services.store.database)
        hub._services.store.sweeper.sweep()
        return (await store.jobs([event.id]))[event.id]

    assert await jobs_after_a_sweep()
    pass_time(monkeypatch, inbox_store.LIFETIME + 1)
    assert not await jobs_after_a_sweep() and not await hub.inbox.events()


async def test_an_event_outdates_results_in_another_process(hub_of, upstream, tmp_path):
    reader, receiver = [await hub_of(github, state_dir=tmp_path) for _ in "12"]
    route = upstream.get("/repos/acme/site").answers({"full_name": "acme/site"})

    async def read():
        result = await reader.call("github_github_get_repo", {"owner": "acme", "repo": "site"})
        return result.meta["cache"]

    assert [await read(), await read()] == ["miss", "hit"]
    await github.send(receiver, github.about("edited"), event="repository")
    assert await read() == "miss" and len(route.requests) == 2


async def test_only_an_event_about_names_outdates_the_tables_of_names(hub_of):
    hub = await hub_of(slack)
    connection = (await hub._dispatcher.catalog.registry.current()).connections["slack"]
    before = connection.generation()
    await slack.send(hub, slack.message("hello"))
    assert connection.generation() == before
    renamed = {"type": "channel_rename", "channel": {"id": "C1", "name": "new"}}
    await slack.send(hub, slack.callback(renamed, id=2))
    assert connection.generation() != before
