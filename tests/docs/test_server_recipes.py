"""The recipes that start a server: a Slack bot, a Linear label and a team."""

from urllib.parse import parse_qs

import pytest

from hub.base import json
from hub.testing import Upstream
from tests.agent import planted
from tests.agent.scripted import Model, github
from tests.agent.slack_threads import Threads
from tests.docs.pages import fences, nikhub_commands, shell_lines
from tests.docs.test_daily_briefing import has_begun
from tests.server.harness import PATIENCE, serving
from tests.support import ROOT
from tests.support.changing import ChangingLinear
from tests.support.slack_socket import APP_TOKEN, SlackSocket
from tests.support.waiting import wait_for
from tests.webhooks import senders
from tests.webhooks.announcing import ADA, BEN

RECIPES = ROOT / "docs" / "recipes"


@pytest.fixture
def other():
    with Upstream() as upstream:
        yield upstream


def steps(name):
    """A recipe's config, and its commands."""
    [config] = fences(page := RECIPES / name, "json")
    return json.loads(config), [w for line in shell_lines(page) for w in nikhub_commands(line)]


def entry(sender, upstream):
    return {k: v for k, v in sender.entry(upstream).items() if k != "webhookSecret"}


@pytest.fixture
def model():
    with Upstream() as upstream:
        yield Model(upstream)


def test_the_slack_bot(nikhub, upstream, other, model):
    slack, site = Threads(upstream), planted.serve(other)
    config, (auth, check, serve, install) = steps("slack-bot.md")
    config["hub"]["agents"]["default"] |= model.agent
    (nikhub.cwd / "bot.json").write_bytes(json.encode(config))
    nikhub.configure(
        {"slack": entry(senders.slack, upstream), "github": entry(senders.github, other)}
    )
    model.says(github("create_issue", title="Checkout fails"), "I have filed it.")

    def filed():
        return [each for each in site["issues"] if each["title"] == "Checkout fails"]

    with SlackSocket(upstream) as socket:
        assert nikhub(*auth, "--token-stdin", stdin=APP_TOKEN).status == 0
        assert nikhub(*check).status == 0
        assert "bot.json" in nikhub(*install, "--dry-run").stdout
        with serving(nikhub, before=serve[:-1]):
            slack.say(BEN, "Checkout fails on a retry.")
            assert socket.send(slack.mention("file an issue from this thread")).result(PATIENCE)
            [announcement] = wait_for(lambda: slack.announcements)
            assert "on a retry" in model.heard[0][1] and not filed()
            [click] = parse_qs(slack.click(announcement, "Approve", ADA)[1].decode())["payload"]
            assert socket.send(json.loads(click)).result(PATIENCE)
            wait_for(lambda: "I have filed it." in slack.answers)
    assert len(filed()) == 1


def test_the_linear_label(nikhub, upstream, other):
    slack, linear = Threads(upstream), ChangingLinear(other)
    config, (check, preview, serve, install) = steps("linear-label-to-slack.md")
    (nikhub.cwd / "labels.json").write_bytes(json.encode(config))
    quick = entry(senders.linear, other) | {"pollSeconds": 0.2}
    nikhub.configure({"slack": entry(senders.slack, upstream), "linear": quick})
    linear.create("Labelled long ago", labels=["Bug"], ago=3600)
    issue = linear.create("Checkout fails", ago=3600)

    assert nikhub(*check).status == 0
    assert "labels.json" in nikhub(*install, "--dry-run").stdout
    shown = nikhub(*preview)
    assert shown.status == 0 and "New bug: [" in shown.stdout, shown.stdout
    with serving(nikhub, before=serve[:-1]):
        wait_for(lambda: has_begun(nikhub))
        linear.update(issue, labels=["Bug"])
        [message] = wait_for(lambda: slack.others)
    assert message.startswith("New bug: <") and message.endswith("Checkout fails")


def test_the_team_server(nikhub):
    config, (check, serve) = steps("team.md")
    (nikhub.cwd / "team.json").write_bytes(json.encode(config))
    env = {
        "OIDC_SECRET": "made-up-secret",
        "NIKHUB_API_KEY": "made-up-key-of-the-operator-0123456789",
    }
    assert nikhub(*check, env=env).status == 0
    with serving(nikhub, before=serve[:-1], env=env) as server:
        assert "login.example.com" in server.client.get("/sign-in").text
        refused = server.client.post("/mcp", json={}, headers={"authorization": ""})
    assert "https://hub.example.com/.well-known" in refused.headers["www-authenticate"]
