"""No interface replaces a working token with an unproven one unasked."""

import pytest

from hub import BlockingHub, Conflict, Hub
from hub.testing import Answer
from tests.credentials.terminal import terminal
from tests.credentials.test_commands import HIDDEN, needs_pty, saved
from tests.server.harness import hosted
from tests.team.vendors import Vendor

GITEA_SCOPE = "token does not have at least one of required scope(s), required=[read:user]"
FIGMA_SCOPE = "Invalid scope(s): files:read. This endpoint requires the current_user:read scope"
FAILURES = {str(status): Answer({"message": "No"}, status) for status in (401, 403, 500)}
FAILURES["lost"] = Answer(drop=True)


@pytest.fixture
def github(upstream, nikhub):
    vendor = Vendor(upstream, "github")
    nikhub.configure({"work": vendor.entry(timeout=5)})
    return vendor


@pytest.fixture
async def hub(nikhub, github):
    async with Hub.open(environ=nikhub.environ, cwd=nikhub.cwd) as opened:
        yield opened


@pytest.fixture
async def working(hub, github):
    await hub.accounts.save("work", token := github.token("ada"))
    return token


def held(nikhub):
    return saved(nikhub)["work"]["token"]


@pytest.mark.parametrize("failure", FAILURES)
async def test_python_needs_force(hub, nikhub, github, working, failure):
    new = github.token(FAILURES[failure])
    with pytest.raises(Conflict, match="work keeps its token") as refusal:
        await hub.accounts.save("work", new)
    assert new not in str(refusal.value) and held(nikhub) == working
    await hub.accounts.save("work", new, force=True)
    assert held(nikhub) == new


@pytest.mark.parametrize(
    ("type", "path", "account", "refusal"),
    [
        ("gitea", "/api/v1/user", {"login": "ada"}, {"message": GITEA_SCOPE}),
        ("figma", "/v1/me", {"handle": "ada"}, {"status": 403, "err": FIGMA_SCOPE}),
    ],
)
async def test_a_valid_token_that_lacks_the_scope_for_its_check_needs_force(
    nikhub, upstream, type, path, account, refusal
):
    upstream.get(path).handles(
        lambda request: account if "working" in str(request.headers) else Answer(refusal, 403)
    )
    nikhub.configure({"c": {"type": type, "baseUrl": upstream.url}})
    async with Hub.open(environ=nikhub.environ, cwd=nikhub.cwd) as hub:
        await hub.accounts.save("c", "figd_the-working-token")
        with pytest.raises(Conflict, match="lacks the scope"):
            await hub.accounts.save("c", "figd_the-narrow-token")
        await hub.accounts.save("c", "figd_the-narrow-token", force=True)
        assert (await hub.status())["c"]["state"] == "healthy"


async def test_the_blocking_hub_does_too(nikhub, github, working):
    with BlockingHub.open(environ=nikhub.environ, cwd=nikhub.cwd) as hub, pytest.raises(Conflict):
        hub.accounts.save("work", github.token(FAILURES["403"]))
    assert held(nikhub) == working


@pytest.mark.parametrize(("method", "field"), [("PUT", "secret"), ("POST", "token")])
async def test_http_needs_force(hub, nikhub, github, working, method, field):
    new = github.token(FAILURES["403"])
    async with hosted(hub) as server:
        refused = await server.client.request(method, "/connectors/work/auth", json={field: new})
        assert (refused.status_code, held(nikhub)) == (409, working)
        assert "?force" in refused.json()["error"]["hint"]
        await server.client.request(method, "/connectors/work/auth?force", json={field: new})
    assert held(nikhub) == new


async def test_the_command_needs_force(nikhub, github, working):
    command, new = ["connectors", "auth", "work", "--token-stdin"], github.token(FAILURES["500"])
    refused = nikhub(*command, stdin=new)
    assert (refused.status, held(nikhub)) == (1, working) and "--force" in refused.stderr
    assert (nikhub(*command, "--force", stdin=new).status, held(nikhub)) == (0, new)


@needs_pty
async def test_a_terminal_asks_and_enter_means_no(nikhub, github, working):
    new = github.token(FAILURES["403"])
    with terminal(nikhub, "connectors", "auth", "work", env={"PATH": ""}) as person:
        for answer in ("\n", "y\n"):
            person.answer(HIDDEN, f"{new}\n")
            assert held(nikhub) == working
            person.answer("Replace the present token all the same?", answer)
        assert person.finish() == 0
    assert held(nikhub) == new


async def test_a_proven_token_replaces_it_and_is_tried_once(hub, nikhub, github, working, upstream):
    assert not upstream.requests, "A first token is saved untried."
    trial = await hub.accounts.try_out("work", new := github.token("grace"))
    assert (trial.verdict, trial.needs_force, held(nikhub)) == ("accepted", False, working)
    await hub.accounts.save("work", new)
    assert (held(nikhub), len(upstream.requests)) == (new, 1)
    with pytest.raises(Conflict):
        await hub.accounts.save("work", github.token(FAILURES["403"]))


@pytest.mark.parametrize(("old", "at_stake"), [("401", False), ("403", True), ("500", True)])
async def test_only_a_refusal_shows_that_the_old_token_is_dead(hub, github, working, old, at_stake):
    github.accounts[working] = FAILURES[old]
    trial = await hub.accounts.try_out("work", github.token(FAILURES["403"]))
    assert trial.needs_force is at_stake


async def test_a_users_bad_token_does_not_hide_a_shared_one(nikhub, github):
    nikhub.configure({"work": github.entry(shared=True, token=github.token("boss"))})
    async with Hub.open(environ=nikhub.environ, cwd=nikhub.cwd) as hub:
        with pytest.raises(Conflict):
            await hub.acting_as(user="ada").accounts.save("work", github.token(FAILURES["403"]))
        assert (await hub.acting_as(user="ada").status())["work"]["status"] == "connected"


async def test_a_token_that_nothing_can_try_is_kept_too(hub, nikhub, github, working):
    for connectors in ({"work": github.entry(enabled=False)}, {}):
        nikhub.configure(connectors)
        async with Hub.open(environ=nikhub.environ, cwd=nikhub.cwd) as other:
            with pytest.raises(Conflict, match="cannot be tried"):
                await other.accounts.save_record("work", {"token": github.token("grace")})
    assert held(nikhub) == working


async def test_a_secret_that_is_no_token_is_replaced_freely(hub, nikhub, working):
    for secret in ("first-secret", "second-secret"):
        await hub.accounts.save("work", secret, "webhookSecret")
    assert saved(nikhub)["work"]["webhookSecret"] == "second-secret"
