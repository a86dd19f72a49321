"""The reference's examples: its calls run on the sandbox, its configs pass, and its code runs."""

import ast
import asyncio
import contextlib
import inspect
import itertools
import re
from functools import partial

import pytest
from pydantic_ai.models.test import TestModel

from hub import Hub
from hub.sdk import dumps, loads_jsonc
from hub.team import encryption
from tests.agent.scripted import Model
from tests.docs.pages import PAGES, ROOT, fences, nikhub_commands, shell_lines
from tests.support.waiting import eventually
from tests.team.conftest import _cluster, postgres  # noqa: F401
from tests.webhooks.senders import SENDERS

DOCS = ROOT / "docs"
REFERENCE = [p for p in PAGES if p.parent.name in ("docs", "connectors") and p.stem != "tutorial"]
RUNNABLE = re.compile(r"call (github|slack|figma|linear)_|briefing|find |open |tools (list|show)")
SIGNED_IN = {
    "github": {"type": "github", "token": "made-up"},
    "linear": {"type": "linear", "token": "made-up"},
    "slack": {"type": "slack", "token": "made-up", "appToken": "xapp-made-up"},
    "builds": {"type": "slack"},
}
AROUND = {
    "webhooks.md": {"workflows": {"briefing": {"steps": [{"tool": "hub_briefing"}]}}},
}
"""What a page's configs refer to, and show elsewhere."""


def named(page):
    return page.relative_to(DOCS).as_posix()


def calls(page):
    commands = [words for line in shell_lines(page) for words in nikhub_commands(line)]
    plain = [[word for word in words if word != "--sandbox"] for words in commands]
    return [words for words in plain if RUNNABLE.match(" ".join(words))]


def configs(page):
    blocks = [text for text in fences(page, "json", "jsonc") if not text.startswith('"')]
    return [each for each in map(loads_jsonc, blocks) if each.keys() <= {"connectors", "hub"}]


async def run(page, number=0, **names):
    """Run one of a page's Python blocks, and give the names that it has set."""
    code = fences(DOCS / page, "python")[number].replace('"openai:gpt-5"', "model")
    done = eval(compile(code, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.isawaitable(done):
        await done
    return names


@pytest.mark.parametrize("page", [*filter(calls, REFERENCE)], ids=named)
def test_the_calls_work(nikhub, page):
    for words in calls(page):
        done = nikhub("--sandbox", *(word.replace("KEY", "AcmeSiteDesign") for word in words))
        assert done.status == 0, (words, done.stderr)


@pytest.mark.parametrize("page", [*filter(configs, REFERENCE)], ids=named)
def test_the_configs_pass_the_check(nikhub, page, request):
    (nikhub.cwd / "shop.yaml").write_text("{openapi: 3.0.0, paths: {}}")
    variables = re.findall(r"\{env:(\w+)\}", "".join(fences(page, "json", "jsonc")))
    nikhub.environ |= dict.fromkeys(variables, "made-up")
    if "DATABASE_URL" in variables:
        database = request.getfixturevalue("postgres").new_database()
        nikhub.environ |= {"DATABASE_URL": database, encryption.VARIABLE: encryption.new_key()}
    for config in configs(page):
        given = config.get("connectors", {})
        entries = {
            name: SIGNED_IN.get(name, {}) | given.get(name, {}) for name in SIGNED_IN | given
        }
        settings = AROUND.get(page.name, {}) | config.get("hub", {})
        (nikhub.cwd / "example.json").write_text(dumps({"connectors": entries, "hub": settings}))
        done = nikhub("--config", "example.json", "config", "check")
        assert done.status == 0, done.stdout + done.stderr


@pytest.fixture
def on_the_sandbox(monkeypatch):
    """Has the examples' `Hub.open()` open the sandbox, with this config."""
    opening = Hub.open
    return lambda config: monkeypatch.setattr(Hub, "open", partial(opening, config, sandbox=True))


async def test_the_anthropic_loop(on_the_sandbox, upstream, monkeypatch):
    on_the_sandbox({})
    monkeypatch.setenv("ANTHROPIC_BASE_URL", upstream.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    use = {"type": "tool_use", "id": "1", "name": "hub_open", "input": {"link": "ENG-2"}}
    route = upstream.post("/v1/messages").answers({"role": "assistant", "content": [use]})
    route.answers({"role": "assistant", "content": [{"type": "text", "text": "A bug."}]})
    assert await (await run("providers.md"))["ask"]("scripted", "What is ENG-2?") == "A bug."
    assert "Checkout charges twice" in str(route.requests[-1].json["messages"][-1])


async def test_the_pydantic_ai_agent(on_the_sandbox):
    on_the_sandbox({})
    ask = (await run("providers.md", 1))["ask"]
    assert "Checkout charges twice" in await ask(TestModel(call_tools=["hub_briefing"]), "Hi")


async def test_the_built_in_agent(on_the_sandbox, upstream, capsys):
    model = Model(upstream)
    model.says("Done.")
    on_the_sandbox({"hub": {"agents": {"default": model.agent}}})
    names = await run("agent.md", Hub=Hub, model=TestModel(call_tools=[]))
    assert [turn.status for turn in names["turns"]] == ["completed"] * 2
    assert capsys.readouterr().out == "Done."


async def test_answering_events(upstream, monkeypatch):
    sender = SENDERS["github"]
    posted = upstream.post("/repos/{owner}/{repo}/issues/{number}/comments")
    posted.answers({"id": 1, "body": "On it."}, status=201)
    async with Hub.open({"connectors": {"github": sender.entry(upstream)}}) as hub:
        monkeypatch.setattr(Hub, "open", lambda: contextlib.nullcontext(hub))
        async with asyncio.TaskGroup() as group:
            tasks = [*map(group.create_task, (hub.inbox.work(), run("webhooks.md", Hub=Hub)))]

            async def is_answered():
                await sender.send(hub, sender.mention("help", id=next(ids)))
                return posted.requests

            ids = itertools.count(1)
            await eventually(is_answered)
            for task in tasks:
                task.cancel()
    assert posted.requests[0].json == {"body": "On it."}
