"""Gitea's part in `hub_find`, `hub_briefing` and `hub_open`."""

import pytest

from hub.sdk import dig
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def site(server):
    repo = server.repo({"README.md": "# Site\n"}, private=False)
    repo.issue("Wombat total is wrong", "grace", assignees=["ada"])
    repo.issue("Asks", "grace", body="What do you think, @ada?")
    repo.comment(repo.issue("Answered", "grace", body="@ada, the wombat?"), "Done")
    repo("patch", f"/issues/{repo.issue('Closed', 'grace', assignees=['ada'])}", state="closed")
    repo.pull("Hers", "grace", reviewers=["ada"])
    number, _ = repo.pull("Round the total", body="Fixes #1")
    sha = repo("get", f"/pulls/{number}")["head"]["sha"]
    repo("post", f"/statuses/{sha}", context="test", state="failure")
    wait_for(lambda: len(repo("get", "/issues", q="wombat")) == 2)
    return repo


@pytest.fixture
async def ask(open_hub, site):
    hub = await open_hub(resources=[site.full_name])

    async def asked(tool, **args):
        result = await hub.call(tool, args)
        assert "ould not" not in str(result.meta.get("notes")), result.text
        return result.unwrap()

    return asked


def whys(rows):
    return {row["title"].partition("#")[2]: row["why"] for row in rows}


async def test_find_wants_every_word(ask, site):
    assert dig(await ask("hub_find", query="wrong wombat"), "url") == [f"{site.url}/issues/1"]


async def test_the_briefing_has_only_what_waits(ask):
    assert whys(await ask("hub_briefing")) == {
        "1 Wombat total is wrong": "assigned",
        "2 Asks": "mentioned",
        "5 Hers": "review requested",
        "6 Round the total": "checks failing",
    }


async def test_done_has_what_that_person_did(ask):
    assert whys(await ask("hub_briefing", show="done")) == {
        "3 Answered": "commented",
        "4 Closed": "closed",
        "6 Round the total": "opened",
    }
    hers = await ask("hub_briefing", show="done", who="grace@acme.example")
    assert set(whys(hers).values()) == {"opened"} and len(hers) == 5


async def test_open_follows_references(ask, site):
    opened = await ask("hub_open", link=f"{site.full_name}#1")
    assert dig(opened, "related.url") == [f"{site.url}/pulls/6"]
    assert "checks failing" in str(await ask("hub_open", link=f"{site.url}/pulls/6"))
    assert "# Site" in str(await ask("hub_open", link=f"{site.url}/src/branch/main/README.md"))
    assert "main" in str(await ask("hub_open", link=site.url))
