"""What the host does for any plugin that declares a poller."""

import asyncio
import random
import time
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from hub.base.errors import ConfigurationError
from hub.sdk import Connector, Happening, dig
from hub.store.feeds import SQL
from hub.store.happenings import came_already
from hub.webhooks import pacing
from tests.polling.rig import names, status_of, working
from tests.support.waiting import eventually
from tests.webhooks.fixtures import handle
from tests.webhooks.senders import SENDERS


def titles(events):
    return dig(events, "payload.issue.title")


async def test_the_first_poll_replays_nothing_and_a_restart_misses_nothing(
    watching, github, tmp_path
):
    github.open_issue("Old", ago=3600), github.open_issue("Just before")
    assert await (await watching(github, state_dir=tmp_path / "state")).poll() == []
    github.open_issue("In the same second")
    github.wait(86400)
    github.open_issue("Next day")
    expected = ["In the same second", "Next day"]
    for _ in range(2):
        assert (
            titles(await (await watching(github, state_dir=tmp_path / "state")).poll()) == expected
        )


async def test_a_place_that_is_watched_again_replays_nothing(watching, github, tmp_path):
    state = {"state_dir": tmp_path / "state"}
    await (await watching(github, **state)).poll()
    await (await watching(github, watch="acme/other", **state)).poll()
    github.open_issue("While another was watched")
    github.wait(60)
    assert await (await watching(github, **state)).poll() == []

    hub = (await watching(github, watch=None, **state)).hub
    database = hub._runtime.services.store.database

    async def is_forgotten():
        return await database.run(SQL("SELECT 1 FROM feeds WHERE position = 'null'"))

    async with working(hub):
        await eventually(is_forgotten)
    github.open_issue("While nothing was watched")
    github.wait(60)
    assert await (await watching(github, **state)).poll() == []


@pytest.mark.parametrize("off", [86400, -86400])
async def test_a_wrong_date_on_this_machine_neither_loses_nor_replays(watching, github, off):
    github.wait(off)
    github.open_issue("Old", ago=60)
    assert await (hub := await watching(github)).poll() == []
    github.open_issue("New")
    assert titles(await hub.poll()) == ["New"]


async def test_a_poll_that_fails_halfway_loses_nothing(watching, github, upstream):
    await (hub := await watching(github)).poll()
    github.comment(github.open_issue(), "Hello")
    is_down = [True]
    upstream.get("/repos/acme/site/issues/comments", when=lambda _: is_down).answers(status=502)
    assert await hub.poll() == [] and "acme/site: " in await hub.problem()
    is_down.clear()
    github.wait(7200)
    assert sorted(names(await hub.poll())) == ["issue_comment.created", "issues.opened"]
    assert await hub.problem() is None


async def test_a_missing_place_and_one_outside_resources_stop_no_other(watching, github, upstream):
    upstream.get("/repos/acme/gone/{+rest}").answers({"message": "Not Found"}, status=404)
    places = ["acme/gone", "evil/site", "../../user", "https://github.com/ACME/site/pulls"]
    await (hub := await watching(github, watch=places, resources=["acme/*"])).poll()
    github.open_issue()
    assert names(await hub.poll()) == ["issues.opened"]
    problem = await hub.problem()
    assert all(text in problem for text in ("acme/gone: ", "evil/site", "is not a repository"))
    asked = {"/".join(request.path.split("/")[:4]) for request in upstream.requests}
    assert asked <= {"/", "/user", "/repos/acme/gone", "/repos/acme/site"}


async def test_replicas_poll_as_one_and_run_a_trigger_once(hub_of, github, rounds, tmp_path):
    fields = {"watch": "acme/site", "pollSeconds": 0.05, "state_dir": tmp_path / "state"}
    hubs, ran = [await hub_of(SENDERS["github"], **fields) for _ in range(2)], []

    async def run(hub, job):
        ran.append(job.event.payload["issue"]["title"])

    async def after(more):
        wanted = rounds() + more
        await eventually(lambda: asyncio.sleep(0, rounds() >= wanted))

    for hub in hubs:
        handle(hub, run)
    async with working(hubs[0]):
        await after(1)
        async with working(hubs[1]):
            github.open_issue("One")
            await after(3)
    github.open_issue("Two")
    async with working(hubs[1]):
        await after(3)
        await eventually(lambda: asyncio.sleep(0, len(ran) >= 2))
    await hubs[1].inbox.drain()
    assert sorted(ran) == ["One", "Two"]


@pytest.mark.parametrize("is_spent", [False, True])
async def test_polling_leaves_the_last_of_a_quota_alone(hub_of, github, upstream, is_spent):
    hub = await hub_of(SENDERS["github"], watch="acme/site")
    reset, left = str(int(time.time()) + 1800), "0" if is_spent else "1000"
    quota = {"limit": "5000", "remaining": left, "reset": reset, "resource": "core"}
    github.headers = {f"x-ratelimit-{name}": value for name, value in quota.items()}
    if is_spent:
        refusal = github.answer({"message": "API rate limit exceeded"}, 403)
        upstream.get("/repos/{+path}").handles(lambda request: refusal)

    async def waits():
        return "It waits for" in (
            ((status := await status_of(hub, "github")) and status.problem) or ""
        )

    async with working(hub):
        await eventually(waits)
    assert len([each for each in upstream.requests if "/repos/" in each.path]) == 1


async def test_requests_keep_to_the_pollers_share_after_a_burst(monkeypatch):
    now = [0.0]

    async def sleep(seconds):
        now[0] += max(seconds, 0)

    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(pacing, "asyncio", SimpleNamespace(sleep=sleep))
    pace, times = pacing.Pace(12, report=None), []
    for _ in range(48):
        await pace.wait("comments")
        times.append(now[0])
    assert times == [0] * 12 + [5 * n for n in range(1, 37)]


@pytest.mark.parametrize("seed", range(5))
async def test_each_change_counts_once_whichever_way_and_in_whatever_order(open_hub, seed):
    database, chance = (await open_hub({}))._runtime.services.store.database, random.Random(seed)
    changes = [Happening(chance.choice("ab"), 1e6 + chance.uniform(0, 3000)) for _ in range(20)]
    arrivals = [(n, "poll") for n in range(20)]
    arrivals += [(n, "hook") for n in range(20) if chance.random() < 0.7]
    chance.shuffle(arrivals)
    fired = Counter()
    for n, way in arrivals:
        change = replace(changes[n], within=1)
        asked = (database, "github", f"{way} {n}", [change])
        delivered = change.time if way == "hook" else None
        came = await came_already(*asked, delivered=delivered)
        assert came == await came_already(*asked, delivered=delivered)
        fired[n] += not came
    assert fired == dict.fromkeys(range(20), 1)


@pytest.mark.parametrize(
    ("type", "fields", "said"),
    [
        ("github", {"watch": ["site"]}, "'site' is not a repository"),
        ("github", {"watch": ["acme/*"]}, "'acme/*' is not a repository"),
        ("github", {"watch": ["a/b"], "resources": ["acme/*"]}, "a/b"),
        ("github", {"watch": [f"a/b{n}" for n in range(501)]}, "at most 500 places"),
        ("github", {"watch": {"repo": "a/b"}}, "a list of texts"),
        ("github", {"watch": ["a/b"], "pollSeconds": 0}, "pollSeconds"),
        ("linear", {"watch": ["ENG-1"]}, "'ENG-1' is not a team"),
        ("figma", {"watch": ["?"]}, "'?' is not a file"),
        ("slack", {"watch": ["#general"]}, "A slack connector cannot poll"),
    ],
)
def test_config_check_names_a_mistake(nikhub, type, fields, said):
    nikhub.configure({"mine": {"type": type, "token": "made-up", **fields}})
    done = nikhub("config", "check")
    assert done.status == 2 and said in done.stdout + done.stderr


def test_a_poller_needs_a_receiver_and_the_settings():
    with pytest.raises(ConfigurationError, match="has a poller, but not"):
        Connector("notes", poller="notes:NotesPoller")
