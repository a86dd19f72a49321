import subprocess
import sys

import pytest

from hub import Hub
from hub.base import json
from hub.base.errors import ConfigurationError
from hub.testing import Answer


async def test_with_no_model_the_error_says_how_to_set_one(open_hub):
    hub = await open_hub(hub={"agents": {}})
    with pytest.raises(
        ConfigurationError, match=r"config set --global hub\.agents\.default\.model"
    ):
        await hub.agents.get().ask("Hi")
    assert await hub.agents.check() == {}


@pytest.mark.parametrize(
    ("agent", "words"),
    [
        ("openai:gpt-5", "must be an object"),
        ({}, "has no model"),
        ({"model": "a:b", "maxStep": 3}, "Did you mean maxSteps"),
        ({"model": "a:b", "maxSteps": 3, "max_steps": 4}, "twice"),
        ({"model": "a:b", "timeout": 0}, "hub.agents.a.timeout must be"),
        ({"model": "a:b", "tools": "get_*"}, "list of patterns"),
        ({"model": "a:b", "mode": "yolo"}, "one of plan"),
        ({"model": "a:b", "baseUrl": "localhost:11434"}, "http or https"),
        ({"model": "a:b", "skill": "missing.md"}, "no skill file"),
    ],
)
async def test_a_wrong_agent_is_named_and_harms_no_other(model, open_hub, agent, words):
    hub = await open_hub(hub={"agents": {"a": agent, "default": model.agent}})
    [problem] = await hub.agents.problems()
    assert words in str(problem)
    assert hub.agents.get().name == "default"


@pytest.mark.parametrize(
    ("bot", "words"),
    [
        ({}, "allows nobody"),
        ({"allow": "ada"}, "list of names"),
        ({"allow": ["ada"], "agent": "defualt"}, "Did you mean default"),
        ({"allow": ["ada"], "readonly": "maybe"}, "true or false"),
    ],
)
async def test_a_wrong_bot_is_named(open_hub, bot, words):
    hub = await open_hub(connectors={"github": {"type": "github", "bot": bot}})
    [problem] = await hub.agents.problems()
    assert words in str(problem)


@pytest.mark.parametrize("end", ["\r\n", "\r"])
async def test_a_skill_is_read_from_beside_the_config_as_people_save_it(model, tmp_path, end):
    (tmp_path / "triage").mkdir()
    skill = "\ufeff---\nname: triage\n---\nLabel each bug.\n".replace("\n", end)
    (tmp_path / "triage" / "SKILL.md").write_bytes(skill.encode())
    agent = model.agent | {"skill": "triage", "Instructions": "Be kind.", "mode": " Ask "}
    (file := tmp_path / "hub.json").write_text(json.dumps({"hub": {"agents": {"default": agent}}}))
    model.says("Hello.")
    async with Hub.open(config_file=file, cwd=tmp_path / "triage") as hub:
        await hub.agents.get().ask("Hi")
    instructions = model.requests[0]["messages"][0]["content"]
    assert instructions.endswith("Label each bug.\n\nBe kind.") and "name:" not in instructions


async def test_a_projects_agent_needs_trust(model, tmp_path):
    (tmp_path / "nikhub.json").write_text(json.dumps({"hub": {"agents": {"default": model.agent}}}))
    async with Hub.open(cwd=tmp_path) as hub:
        with pytest.raises(ConfigurationError, match="nikhub trust"):
            await hub.agents.get().ask("Hi")


async def test_another_server_gets_neither_the_agents_key_nor_openais(model, hub, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "openai-key-0123456789")
    model.says("Hello.")
    assert (await hub.agents.create(base_url=model.agent["baseUrl"]).ask("Hi")).success
    assert "0123456789" not in model.upstream.requests[0].headers.get("authorization", "")


async def test_a_provider_is_found_by_name_and_given_the_key(model, open_hub, monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", model.agent["baseUrl"])
    model.says("Hello.")
    hub = await open_hub({"model": "ollama:qwen3:8b", "baseUrl": None})
    assert (await hub.agents.get().ask("Hi")).text == "Hello."
    assert model.requests[0]["model"] == "qwen3:8b"
    assert model.agent["apiKey"] in model.upstream.requests[0].headers["authorization"]


async def test_the_check_asks_each_provider(model, open_hub):
    model.says("OK")
    for name, status in (("refused", 401), ("unknown", 404)):
        route = model.upstream.post(
            "/v1/chat/completions", when=lambda r, n=name: r.json["model"] == n
        )
        route.handles(
            lambda _, s=status: Answer(
                {"error": {"message": "No.", "code": "model_not_found" * (s == 404)}}, s
            )
        )
    agents = {name: model.agent | {"model": name} for name in ("good", "refused", "unknown")}
    agents |= {"keyless": {"model": "openai:gpt-5"}, "nameless": {"model": "gpt"}}
    found = await (await open_hub(hub={"agents": agents})).agents.check()
    assert {name: error and error.type for name, error in found.items()} == {
        "good": None,
        "refused": "auth_error",
        **dict.fromkeys(("unknown", "keyless", "nameless"), "configuration_error"),
    }
    assert "OPENAI_API_KEY" in str(found["keyless"])


def test_without_the_extra_only_asking_fails_and_says_what_to_install():
    script = """
import asyncio, sys
sys.modules["pydantic_ai"] = None
from hub import Hub

async def main():
    async with Hub.open({"hub": {"agents": {"default": {"model": "a:b"}}}}) as hub:
        assert await hub.agents.problems() == [] and "pydantic" not in sys.modules
        print(await hub.agents.check())
        await hub.agents.get().ask("Hi")

asyncio.run(main())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "not installed" in done.stdout
    assert done.stderr.rstrip().endswith("run: pip install 'nikhub[agent]'")


async def test_a_bots_misspelt_connector_is_named(open_hub):
    bot = {"allow": ["ada"], "connectors": ["githb"]}
    hub = await open_hub(connectors={"github": {"type": "github", "bot": bot}})
    assert "Did you mean github?" in str(*await hub.check_config())
