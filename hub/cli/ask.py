"""`nikhub ask`: the built-in agent at the terminal."""

import asyncio
import contextlib
import sys

import click

from hub.agent import Session, Turn
from hub.agent.session import MAX_PROMPT_LENGTH
from hub.base import json
from hub.base.errors import ConfigurationError, InvalidInput
from hub.cli.results import approver, read_line
from hub.cli.support import (
    FAILED,
    MISUSED,
    json_option,
    print_json,
    say,
    warn,
    with_local_hub,
)
from hub.config import MODES
from hub.core import Hub

MAX_CALL_LENGTH = 200


@click.command()
@click.argument("words", nargs=-1, metavar="[PROMPT]")
@click.option(
    "--agent", "name", metavar="NAME", help="An agent in hub.agents. The default is `default`."
)
@click.option("--mode", type=click.Choice(MODES, case_sensitive=False), help="A stricter mode.")
@click.option("--session", "session_id", metavar="ID", help="Continue a stored conversation.")
@click.option("--model", metavar="PROVIDER:MODEL", help="A model in place of the agent's.")
@click.option("--base-url", metavar="URL", help="An OpenAI-compatible server that has the model.")
@json_option
@with_local_hub
async def ask(
    hub: Hub,
    words: tuple[str, ...],
    name: str | None,
    mode: str | None,
    session_id: str | None,
    model: str | None,
    base_url: str | None,
    as_json: bool,
) -> int:
    """Ask the built-in agent. With no PROMPT, read one from a pipe or hold a conversation."""
    agents = hub.acting_as(approve=approver(yes=False)).agents
    if session_id:
        session = await agents.session(session_id)
        session_id, name = session.id, name or (await session.info())["agent"]
    agent = agents.get(name or "default")
    if model or base_url:
        agents.create(agent.name, model=model, base_url=base_url)
    prompt = " ".join(words) if words or sys.stdin.isatty() else _piped()
    converses = not words and sys.stdin.isatty()
    if converses and as_json:
        raise InvalidInput("--json prints one answer.", hint="Give a PROMPT.")
    session = await agent.session(mode=mode, id=session_id)
    if session_id and mode:
        await session.set_mode(mode)
    try:
        if converses:
            await _converse(session)
            return 0
        turn = await _answer(session, prompt, as_json=as_json)
    except asyncio.CancelledError:
        warn(f"\nStopped. To go on: nikhub ask --session {session.id}")
        raise
    if turn.success:
        return 0
    return MISUSED if turn.error and turn.error["type"] == ConfigurationError.type else FAILED


async def _converse(session: Session) -> None:
    warn(f"Session {session.id}. /mode MODE changes the mode, /undo takes a turn back, /quit ends.")
    while line := await read_line("> "):
        try:
            match line.split():
                case []:
                    pass
                case ["/quit" | "/exit"]:
                    return
                case ["/mode", mode]:
                    await session.set_mode(mode.lower())
                case ["/undo"]:
                    await _take_back(session)
                case ["/mode"]:
                    warn(str((await session.info())["mode"]))
                case _:
                    await _answer(session, line.strip(), as_json=False)
        except InvalidInput as error:
            warn(f"Error: {error}")


async def _take_back(session: Session) -> None:
    rollback = await session.roll_back(max(0, len(await session.turns()) - 1))
    for write in rollback.undone:
        warn(f"Undone: {write['tool']} on {write['target']}")
    for write in rollback.kept:
        warn(f"Not undone: {write['tool']} on {write['target']}. {write['reason']}")


async def _answer(session: Session, prompt: str, *, as_json: bool) -> Turn:
    """The answer goes to stdout, and all else to stderr."""
    mid_line = False
    async with contextlib.aclosing(session.stream(prompt)) as events:
        async for event in events:
            if event["event"] == "delta" and not as_json:
                say(event["text"] if mid_line else event["text"].lstrip("\n"), end="")
                mid_line = True
                continue
            if mid_line:
                say()
                mid_line = False
            match event:
                case {"event": "tool_call", "tool": tool, "args": args}:
                    call = f"{tool} {json.dumps(args)}"
                    warn(f"* {call[:MAX_CALL_LENGTH]}{'...' * (len(call) > MAX_CALL_LENGTH)}")
                case {"event": "tool_result", "success": False, "text": text}:
                    warn(f"  {text}")
                case {"event": "error", "message": message, "hint": hint}:
                    warn(f"Error: {message}\n{hint or ''}".rstrip())
                case {"event": "status", "status": "aborted"}:
                    warn("The answer was aborted.")
    turn = Turn.from_json(event)
    if as_json:
        print_json(turn.to_json())
    return turn


def _piped() -> str:
    return sys.stdin.buffer.read(4 * MAX_PROMPT_LENGTH + 4).decode("utf-8-sig", "surrogateescape")
