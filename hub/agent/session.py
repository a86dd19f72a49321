"""A stored conversation with an agent. It can be used from any process that shares the store."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NotRequired, TypedDict

from hub.agent import answering
from hub.agent.parts import AgentParts
from hub.agent.settings import Profile
from hub.base.errors import Conflict, HubError, InvalidInput
from hub.base.events import Event
from hub.base.json import Json
from hub.base.secrets import redact, redact_json
from hub.calls.dispatcher import Dispatcher
from hub.calls.options import CallOptions
from hub.calls.result import ToolResult
from hub.config import MODES, ConfigSource
from hub.store.log_entry import LogEntry
from hub.store.sessions import HeldSession, SessionInfo, Sessions, Turn

MAX_PROMPT_LENGTH = 1_000_000
MAX_WRITES = 100_000


class SessionWrite(TypedDict):
    """A write that a rollback came to. Its `id` is its entry's in the log."""

    id: str
    tool: str
    target: str
    reason: NotRequired[str]


@dataclass
class Rollback:
    """What became of each write, newest first."""

    undone: list[SessionWrite] = field(default_factory=list)
    kept: list[SessionWrite] = field(default_factory=list)
    """Those that still stand, each with the `reason`."""


class Session:
    """One conversation. It takes one message at a time."""

    _pauses = False

    def __init__(
        self, dispatcher: Dispatcher, parts: AgentParts, id: str, profile: Callable[[], Profile]
    ) -> None:
        self.id = id
        self._dispatcher = dispatcher
        self._caller = dispatcher.caller
        self._parts = parts
        self._profile = profile
        self._store = Sessions(parts.store.database, self._caller.user)

    async def ask(self, prompt: str, *, key: str | None = None) -> Turn:
        """Send a message and wait. Once it is under way, a failure is in the turn, not raised.

        A repeat with the same `key` gives the first answer. It runs again only if the first
        attempt was cut short before it wrote anything.
        """
        if key and (earlier := await self._answered(key)):
            return earlier
        return Turn.from_json([event async for event in self.stream(prompt, key=key)][-1])

    async def stream(
        self, prompt: str, *, key: str | None = None, wait_for_approvals: bool = False
    ) -> AsyncGenerator[Event]:
        """Send a message and follow the answer, from `status` to `done`. Leaving aborts it.

        With `wait_for_approvals`, the agent pauses at `ask_user` until `Hub.decide` is called.
        """
        events: asyncio.Queue[Event | None] = asyncio.Queue()
        parts, caller, stop = self._parts, self._caller, asyncio.Event()

        def tell(name: str, /, **details: Json) -> None:
            events.put_nowait(redact_json({"event": name, **details}))

        if wait_for_approvals:
            approve = functools.partial(answering.await_decision, parts, tell)
            caller = replace(caller, approve=approve)

        async def answer() -> None:
            profile = self._profile()
            model, briefing = await answering.connect(profile), profile.briefing()
            await self._dispatcher.catalog.current()  # It learns which secrets to mask.
            # A model that is never given a secret cannot spread one over several deltas.
            asked = redact(prompt)
            async with self._held() as held:
                earlier = await self._store.histories(self.id)
                turn = Turn(session=self.id, number=len(earlier) + 1, prompt=asked, key=key)
                work = answering.Answering(
                    caller,
                    parts.events,
                    self._acting,
                    profile,
                    held,
                    turn,
                    tell,
                    pauses=self._pauses,
                )
                await work.run(model, briefing, earlier, stop)

        check_prompt(prompt)
        task = parts.background.start(answer())
        task.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
        finally:
            stop.set()
            await asyncio.wait([task])
        task.result()

    async def call(self, tool: str, args: Mapping[str, Json] | None = None) -> ToolResult:
        """Call a tool without the model, under the same rules, log, guard and rollback."""
        return await (await self._acting()).call(tool, args, CallOptions(for_agent=True))

    async def info(self) -> SessionInfo:
        """The session, with the `mode` that is in force."""
        row = await self._store.get(self.id)
        return row | {"mode": self._mode(row["mode"])}

    async def turns(self) -> list[Turn]:
        """Each message and its answer, oldest first."""
        return await self._store.turns(self.id)

    async def set_mode(self, mode: str) -> None:
        """It holds from the next tool call on, even in the middle of an answer."""
        check_mode(mode, self._mode(None))
        await self._store.set_mode(self.id, mode)

    async def abort(self) -> bool:
        """Stop the answer under way in any process, and wait for that. Gives whether one was."""
        running = await self._store.abort(self.id)
        while running and await self._store.abort(self.id):
            await asyncio.sleep(answering.POLL_SECONDS / 5)
        return running

    async def close(self) -> None:
        """Forget the conversation. Its calls stay in the log."""
        await self.abort()
        await self._store.delete(self.id)

    async def roll_back(self, to: int) -> Rollback:
        """Forget the turns after number `to`, and undo the writes made since. 0 is the start."""
        async with self._held() as held:
            spans = await self._store.spans(self.id)
            if not 0 <= to < len(spans):
                raise InvalidInput(f"There is no turn {to}.", hint=f"Give 0 to {len(spans) - 1}.")
            following = spans[to + 1].start if spans[to + 1 :] else float("inf")
            since = spans[to].end or following  # A turn whose process died has no end.
            done = await answering.while_held(held, self._undo(since), asyncio.Event())
            if done is None:
                raise Conflict("The rollback was aborted part of the way.", hint="Repeat it.")
            await held.truncate(to)
            return done

    async def _undo(self, since: float) -> Rollback:
        """As the person, not the agent, whose tools need not include the inverses."""
        rollback, log = Rollback(), self._parts.store.log
        for entry in reversed(await self._writes(since)):
            if entry.write is None or entry.undoes or await log.undo_of(entry.user, entry.id):
                continue
            write = SessionWrite(id=entry.id, tool=entry.tool, target=entry.write.preview["target"])
            result = await self._dispatcher.undo(entry.id)
            if await log.undo_of(entry.user, entry.id):
                rollback.undone.append(write)
            else:
                write["reason"] = result.text if result.error else "In plan mode nothing is sent."
                rollback.kept.append(write)
        return rollback

    async def _writes(self, since: float) -> list[LogEntry]:
        """Those that landed, or may have, since a time of the store's."""
        log, user = self._parts.store.log, self._caller.user
        return await log.writes_since(user, since, session=self.id, limit=MAX_WRITES)

    async def _answered(self, key: str) -> Turn | None:
        turn = next((each for each in reversed(await self.turns()) if each.key == key), None)
        if turn is None or turn.status in ("completed", "error"):
            return turn
        spans = (await self._store.spans(self.id))[turn.number :]
        return turn if spans and await self._writes(spans[0].start) else None

    @contextlib.asynccontextmanager
    async def _held(self) -> AsyncIterator[HeldSession]:
        await self._store.get(self.id)
        held = await self._store.hold(self.id)
        try:
            yield held
        finally:
            with contextlib.suppress(HubError):  # It then runs out by itself.
                await held.release()

    async def _acting(self) -> Dispatcher:
        profile, caller = self._profile(), self._caller
        return self._dispatcher.acting_as(
            interface="agent",
            session=self.id,
            mode=(await self.info())["mode"],
            read_only=caller.read_only or profile.read_only,
            tools=(*caller.tools, profile.tools),
        )

    def _mode(self, own: str | None) -> str:
        return strictest_mode(self._parts.config, self._caller.mode, self._profile().mode, own)


def strictest_mode(config: ConfigSource, *others: str | None) -> str:
    """Of the config's mode and these others."""
    return min(filter(None, (config.current().settings.mode, *others)), key=MODES.index)


def check_mode(mode: str, loosest: str) -> None:
    """Refuse a mode that is unknown, or looser than `loosest`."""
    allowed = MODES[: MODES.index(loosest) + 1]
    if mode not in allowed:
        raise InvalidInput(
            f"This session's mode can be {', '.join(allowed)}; not {mode[:100]!r}.",
            hint="It cannot be looser than its agent's mode, or than hub.mode.",
        )


def check_prompt(prompt: str) -> None:
    """Refuse a message that is empty, too long or not text."""
    if not prompt.strip():
        raise InvalidInput("The message is empty.", hint="Ask something.")
    if len(prompt) > MAX_PROMPT_LENGTH:
        raise InvalidInput(
            f"The message exceeds {MAX_PROMPT_LENGTH:,} characters.", hint="Send less."
        )
    try:
        prompt.encode()
    except UnicodeError:
        raise InvalidInput("The message is not valid Unicode.", hint="Send UTF-8.") from None
