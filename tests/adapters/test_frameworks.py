"""Each framework's real agent loop, with a scripted model that errs twice and then succeeds."""

import agents
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic_ai.models.function import FunctionModel

from hub import BlockingHub
from hub.adapters import langchain, openai_agents
from hub.adapters import pydantic_ai as pydantic_ai_adapter

NOTE = {"text": "Buy café au lait", "config": {"colour": "red"}}
SCRIPT = [
    ("my_notes_get_note", {"number": 7}),
    ("my_notes_get_note", {"number": "seven"}),
    ("my_notes_add_note", NOTE),
    ("my_notes_get_note", {"number": 1}),
]


def check(notebook, seen):
    missing, malformed, added, read = seen
    assert "There is no note 7." in missing
    assert "number" in malformed
    assert "Added note 1." in added
    assert read == NOTE["text"]
    assert notebook.notes == [NOTE]


class ScriptedChat(GenericFakeChatModel):
    offered: list = []  # noqa: RUF012 - a pydantic field

    def bind_tools(self, tools, **options):
        self.offered = [convert_to_openai_tool(tool) for tool in tools]
        return self


def scripted_chat():
    calls = [{"id": f"c{n}", "name": name, "args": args} for n, (name, args) in enumerate(SCRIPT)]
    turns = [AIMessage("", tool_calls=[call]) for call in calls]
    return ScriptedChat(messages=iter([*turns, AIMessage("Done.")]))


def check_langchain(notebook, state):
    answers = [message for message in state["messages"] if isinstance(message, ToolMessage)]
    check(notebook, [answer.content for answer in answers])
    assert [answer.status for answer in answers] == ["error", "error", "success", "success"]


async def test_langchain(hub, notebook):
    model = scripted_chat()
    agent = create_agent(model, await langchain.tools(hub))
    check_langchain(notebook, await agent.ainvoke({"messages": "Take a note."}))
    offered = {tool["function"]["name"]: tool["function"]["parameters"] for tool in model.offered}
    assert offered == {tool["name"]: tool["inputSchema"] for tool in await hub.tools()}


def test_langchain_without_async(notebook):
    with BlockingHub.open(**notebook.options) as hub:
        agent = create_agent(scripted_chat(), langchain.blocking_tools(hub))
        check_langchain(notebook, agent.invoke({"messages": "Take a note."}))


async def test_pydantic_ai(hub, notebook):
    parts = iter([*(pydantic_ai.ToolCallPart(*c) for c in SCRIPT), pydantic_ai.TextPart("Done.")])
    offered = {}

    def model(messages, info):
        offered.update({tool.name: tool for tool in info.function_tools})
        return pydantic_ai.ModelResponse([next(parts)])

    agent = pydantic_ai.Agent(FunctionModel(model), tools=await pydantic_ai_adapter.tools(hub))
    run = await agent.run("Take a note.")
    sent = [part for message in run.all_messages() for part in message.parts]
    answers = [part for part in sent if isinstance(part, pydantic_ai.ToolReturnPart)]
    check(notebook, [answer.content for answer in answers])
    assert [answer.outcome for answer in answers] == ["failed", "failed", "success", "success"]
    assert offered["my_notes_add_note"].sequential
    assert not offered["my_notes_get_note"].sequential


@pytest.mark.parametrize("strict", [False, True])
async def test_openai_agents(hub, notebook, strict):
    agents.set_tracing_disabled(True)
    script = [("my_notes_get_note", '{"number": '), *SCRIPT]
    turns = [[function_call(*call, call_id=f"c{n}")] for n, call in enumerate(script)]
    model = ScriptedModel([*turns, [assistant_message("Done.")]])
    tools = await openai_agents.tools(hub, strict=strict)
    run = await agents.Runner.run(agents.Agent("Scribe", model=model, tools=tools), "Take a note.")
    cut_off, *seen = [item["output"] for item in model.last_call.input if "output" in item]
    assert run.final_output == "Done."
    assert "JSON" in cut_off
    check(notebook, seen)
    # The SDK rewrites a strict schema that breaks its rules.
    ours = await hub.tools(format="openai-responses", strict=strict)
    assert [tool.params_json_schema for tool in tools] == [tool["parameters"] for tool in ours]
