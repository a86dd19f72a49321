import asyncio

import pytest

from hub import BlockingHub, HubError
from hub.base.errors import Conflict, InvalidInput, NotFound
from hub.store import sessions
from hub.testing import Answer
from tests.agent.scripted import KEY, Broken, Call, github
from tests.support.clock import YEAR, pass_time, wrong_date
from tests.support.waiting import eventually

RETITLE = github("update_issue", number=1, title="New")


async def title(hub):
    return (
        await hub.call(RETITLE.tool.replace("update", "get"), RETITLE.args | {"title": None})
    ).data["title"]


async def test_an_answer_streams_with_its_tool_calls(model, hub, session):
    heard = []
    hub.on("*", lambda event: heard.append((event["event"], event["session"])))
    model.says(["Looking.", github("get_issue", number=2)], "Checkout blocks it.")
    events = [event async for event in session.stream("What blocks the release?")]
    assert [event["event"] for event in events] == [
        *(
            "status",
            "delta",
            "tool_call",
            "tool_result",
            "delta",
            "delta",
            "delta",
            "status",
            "done",
        )
    ]
    assert (
        "".join(e["text"] for e in events if e["event"] == "delta")
        == "Looking.\n\nCheckout blocks it."
    )
    assert "charges twice" in events[3]["text"] == model.heard[-1][1]
    [turn], [logged] = await session.turns(), await hub.log(session=session.id)
    assert (turn.text, turn.steps, turn.tokens) == ("Checkout blocks it.", 2, 200)
    assert (logged["id"], logged["interface"]) == (turn.calls[0]["id"], "agent")
    names = [
        "processing:started",
        "tool:execution:started",
        "tool:execution:completed",
        "processing:completed",
    ]
    assert heard == [(name, session.id) for name in names]


async def test_a_session_goes_on_in_another_hub_but_not_for_another_user(model, open_hub, session):
    model.says("One.", "Two.")
    await session.ask("First")
    other = await open_hub()
    assert (await (await other.agents.session(session.id)).ask("Second")).number == 2
    assert model.heard == [("user", "First"), ("assistant", "One."), ("user", "Second")]
    stranger = other.acting_as(user="stranger").agents
    assert await stranger.sessions() == []
    with pytest.raises(NotFound):
        await stranger.session(session.id)


async def test_tasks_run_together_and_fail_alone(model, hub):
    def reply(messages):
        prompt = messages[-1]["content"]
        return model.after_gate(Broken("") if prompt == "b" else prompt.upper())(messages)

    model.says(reply)
    asking = asyncio.create_task(hub.agents.get().ask_all("abc"))
    await eventually(lambda: len(model.requests) == 3)
    model.gate.set()
    assert [(t.text, t.status) for t in await asking] == [
        ("A", "completed"),
        ("", "error"),
        ("C", "completed"),
    ]


async def test_the_model_is_told_its_mistakes_and_may_mend_them(model, session):
    wrong = [Call("no_such_tool"), github("get_issue", numbr=2)] * 2
    model.says(*wrong, github("get_issue", number=2), "Found.")
    events = [event async for event in session.stream("Go")]
    results = [event for event in events if event["event"] == "tool_result"]
    assert [result["success"] for result in results] == [False] * 4 + [True]
    assert "validation_error" in results[1]["text"]
    assert events[-1]["text"] == "Found."


async def test_a_failure_keeps_the_text_so_far(model, hub, session):
    failures = []
    hub.on("processing:error", failures.append)
    model.says(Broken("The first half"), "The rest.")
    turn = await session.ask("Go")
    assert (turn.status, turn.text, turn.error["type"]) == (
        "error",
        "The first half",
        "network_error",
    )
    assert failures[0]["error"] == turn.error
    assert await session.turns() == [turn]
    await session.ask("Go on")
    assert ("assistant", "The first half") in model.heard


@pytest.mark.parametrize("ending", ['"length"', "null"])
async def test_an_answer_that_is_cut_off_is_no_success(model, session, ending):
    def cut(messages):
        whole = model.after_gate("Half")(messages)
        return Answer(
            text=whole.text.replace('"stop"', ending).replace("data: [DONE]", ""),
            headers=whole.headers,
        )

    model.says(cut)
    turn = await session.ask("Go")
    assert (turn.status, turn.text) == ("error", "Half")


@pytest.mark.parametrize("limit", [{"maxSteps": 2}, {"maxTokens": 150}])
async def test_a_limit_ends_a_loop_and_the_session_can_go_on(model, open_hub, limit):
    session = await (await open_hub(limit)).agents.get().session()
    model.says(github("get_repo"))
    turn = await session.ask("Go")
    assert len(model.requests) == 2
    assert f"hub.agents.default.{next(iter(limit))}" in turn.error["hint"]
    model.says("Enough.")
    assert (await session.ask("Sum up")).success


async def test_a_silent_model_runs_out_of_time(model, open_hub):
    model.says(model.after_gate("Late."))
    turn = await (await open_hub({"timeout": 0.2})).agents.get().ask("Go")
    assert turn.error["type"] == "execution_timeout"


async def test_the_time_that_a_person_takes_is_not_counted(model, open_hub, monkeypatch):
    def approve(approval):
        loop = asyncio.get_running_loop()
        monkeypatch.setattr(loop, "time", lambda now=loop.time: now() + 90)
        return asyncio.sleep(0.01, True)

    hub = await open_hub({"mode": "ask", "timeout": 60}, approve=approve)
    model.says(RETITLE, "Done.")
    assert (await hub.agents.get().ask("Go")).success
    assert await title(hub) == "New"


async def test_another_hub_finds_a_session_busy_and_can_abort_it(model, open_hub, hub, session):
    aborted = []
    hub.on("processing:aborted", aborted.append)
    model.says(["So far.", github("get_repo")], model.after_gate(RETITLE))
    asking = asyncio.create_task(session.ask("Go"))
    await eventually(lambda: len(model.requests) == 2)
    elsewhere = await (await open_hub()).agents.session(session.id)
    with pytest.raises(Conflict):
        await elsewhere.ask("Me too")
    aborting = asyncio.create_task(elsewhere.abort())
    turn = await asking
    assert await aborting
    assert (turn.status, turn.text, len(aborted)) == ("aborted", "So far.", 1)
    assert not await elsewhere.abort()
    model.says("Again.")
    assert (await elsewhere.ask("Go on")).success
    assert [role for role, _ in model.heard] == ["user", "assistant", "tool", "user"]


async def test_leaving_the_stream_aborts_the_answer(model, session):
    model.says(model.after_gate("Late."))
    events = session.stream("Go")
    await anext(events)
    await events.aclose()
    assert [turn.status for turn in await session.turns()] == ["aborted"]
    assert not (await session.info())["busy"]


async def test_a_dead_holders_lease_runs_out(model, hub, session, monkeypatch):
    model.says("Here.")
    await hub.agents._store.hold(session.id)
    pass_time(monkeypatch, sessions.LEASE_SECONDS + 1)
    assert (await session.ask("Go")).success


async def test_a_new_mode_holds_in_the_middle_of_an_answer(model, hub, session):
    model.says(model.after_gate(RETITLE), "Planned.")
    asking = asyncio.create_task(session.ask("Go"))
    await eventually(lambda: model.requests)
    await session.set_mode("plan")
    model.gate.set()
    await asking
    assert "nothing was sent" in model.heard[-1][1]
    assert await title(hub) != "New"


async def test_modes_only_narrow(open_hub):
    hub = await open_hub({"mode": "bypass"}, hub={"mode": "ask"})
    session = await hub.agents.get().session()
    assert (await session.call(RETITLE.tool, RETITLE.args)).error["type"] == "approval_required"
    for mode in ("edit", "fast"):
        with pytest.raises(InvalidInput, match="can be plan, ask;"):
            await session.set_mode(mode)


@pytest.mark.parametrize("rule", [{"tools": ["get_*"]}, {"readOnly": True}])
async def test_an_agent_has_only_its_tools_by_any_route(model, open_hub, rule):
    hub = await open_hub(rule)
    steps = [{"id": "a", "tool": RETITLE.tool, "args": RETITLE.args}]
    gateway = Call("hub_write", tool=RETITLE.tool, args=RETITLE.args)
    model.says(RETITLE, gateway, Call("hub_run", steps=steps), "Refused.")
    assert (await hub.agents.get().ask("Go")).success
    assert "github_github_get_issue" in model.offered and RETITLE.tool not in model.offered
    assert await title(hub) != "New"


async def test_a_rollback_undoes_later_writes_and_names_the_rest(model, open_hub):
    hub = await open_hub(hub={"mode": "auto"})
    session = await hub.agents.get().session()
    delete = github("delete_comment", commentId=1)
    deleting = Call("hub_write", tool=delete.tool, args=delete.args)
    model.says(RETITLE, "One.", [github("update_issue", number=1, title="Newer"), deleting], "Two.")
    await session.ask("First")
    await session.ask("Second")
    await session.call(RETITLE.tool, RETITLE.args | {"title": "Newest"})
    rollback = await session.roll_back(1)
    assert [write["target"] for write in rollback.undone] == ["acme/site#1"] * 2
    [kept] = rollback.kept
    assert kept["tool"] == delete.tool and "cannot be undone" in kept["reason"]
    assert await title(hub) == "New"
    assert (await session.ask("Third")).number == 2
    assert [text for role, text in model.heard if role == "user"] == ["First", "Third"]
    assert len((await session.roll_back(0)).undone) == 1
    assert await title(hub) == "Write the release notes for 2.0"
    with pytest.raises(InvalidInput):
        await session.roll_back(1)


async def test_a_wrong_date_does_not_widen_a_rollback(model, hub, session):
    model.says(RETITLE, "Done.", "Nothing.")
    with wrong_date(YEAR):
        await session.ask("First")
    renamed = await title(hub)
    with wrong_date(-YEAR):
        await session.ask("Second")
    assert (await session.roll_back(2)).undone == (await session.roll_back(1)).undone == []
    assert await title(hub) == renamed
    assert len((await session.roll_back(0)).undone) == 1


async def test_a_rollback_that_only_previews_undoes_nothing(hub, session):
    await session.call(RETITLE.tool, RETITLE.args)
    rollback = await (await hub.acting_as(mode="plan").agents.session(session.id)).roll_back(0)
    assert (rollback.undone, len(rollback.kept)) == ([], 1)
    assert len((await session.roll_back(0)).undone) == 1


@pytest.mark.parametrize(("first", "runs_again"), [(github("get_repo"), True), (RETITLE, False)])
async def test_a_keyed_message_runs_again_only_if_it_wrote_nothing(
    model, session, first, runs_again
):
    model.says(first, model.after_gate("Late."))
    asking = asyncio.create_task(session.ask("Go", key="k"))
    await eventually(lambda: len(model.requests) == 2)
    asking.cancel()
    await asyncio.wait([asking])
    model.says("Again.")
    assert [(await session.ask("Go", key="k")).success for _ in range(2)] == [runs_again] * 2
    assert len(model.requests) == 2 + runs_again


async def test_a_closed_or_long_unused_session_is_gone(model, hub, session, monkeypatch):
    model.says("Hello.")
    old = await hub.agents.get().ask("Hi")
    await session.close()
    with pytest.raises(NotFound):
        await session.ask("Hi")
    pass_time(monkeypatch, sessions.LIFETIME + 1)
    assert await (await hub.agents.get().session(id=old.session)).turns() == []


async def test_the_providers_key_is_sent_and_never_shown(model, hub, session, tmp_path):
    model.says(Answer({"error": {"message": f"Bad key {KEY}"}}, 401))
    turn = await session.ask(f"Is {KEY} right?")
    assert model.upstream.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert turn.error["type"] == "auth_error"
    assert KEY not in repr(turn)
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("nikhub.db*"))


@pytest.mark.parametrize(
    "prompt", [" \n", "x" * 1_000_001, "\udcff"], ids=["blank", "long", "bytes"]
)
async def test_a_bad_message_is_refused_before_it_is_sent(model, session, prompt):
    with pytest.raises(HubError, match="The message"):
        await session.ask(prompt)
    assert not model.requests


def test_scripts_need_no_event_loop(model):
    model.says("Hello there.")
    with BlockingHub.open({}) as hub:
        session = hub.agents.create("helper", **model.agent).session()
        assert list(session.stream("Hi"))[-1]["text"] == session.ask("Hi").text == "Hello there."


async def test_text_that_is_not_unicode_fails_cleanly(model, session):
    def garbled(messages):
        whole = model.after_gate("Fine so far")(messages)
        return Answer(text=whole.text.replace("far", "\\ud83d"), headers=whole.headers)

    model.says(garbled, "Better.")
    turn = await session.ask("Go")
    assert (turn.status, turn.text) == ("error", "Fine so ")
    assert (await session.ask("Again")).success


async def test_a_secret_reaches_neither_the_model_nor_the_store(model, open_hub, tmp_path):
    token = "20270102"
    hub = await open_hub(connectors={"off": {"type": "github", "token": token, "enabled": False}})
    session = await hub.agents.get().session()
    model.says(Call("hub_search_tools", query=int(token)), "One.", "Two.")
    await session.ask(f"Use {token}")
    assert (await session.ask("Go on")).success
    first = (await session.turns())[0]
    assert first.prompt == model.heard[0][1] == "Use [redacted]"
    assert first.calls[0]["args"] == {"query": int(token)}
    assert not any(b"Use 2027" in file.read_bytes() for file in tmp_path.glob("state/*.db*"))
