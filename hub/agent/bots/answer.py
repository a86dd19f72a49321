"""One message to a bot, from the check of its sender to the last word of the answer.

Each attempt goes the whole way, and passes over what an earlier one has done.
"""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Sequence

from hub.agent.agents import Agents
from hub.agent.bots import context, notices, prompts
from hub.agent.bots.session import BotSession
from hub.agent.bots.state import BotState, CallOutcome
from hub.agent.bots.streaming import LiveAnswer
from hub.agent.bots.voice import Voice
from hub.agent.parts import AgentParts
from hub.agent.settings import Bot, allowed_by, bot_of
from hub.base import errors
from hub.base.errors import ApprovalRequired, Conflict, HubError, OutcomeUnknown, RateLimited
from hub.base.tasks import abandon
from hub.calls.dispatcher import Dispatcher
from hub.calls.policy import guard
from hub.config import MODES
from hub.connections.connection import Connection
from hub.store.session_reads import SessionRead
from hub.store.sessions import LEASE_SECONDS, Turn, TurnCall
from hub.webhooks import failures
from hub.webhooks.allow import is_allowed
from hub.webhooks.events import IGNORED, Job, describe_actor
from hub.webhooks.receivers import conversations_of
from hub.webhooks.replies import Replies

BUSY = "session_busy"
BUSY_ATTEMPTS = 3
"""A killed process holds its session a little longer than its job, which is no failure."""
APPROVED_ATTEMPTS = 5
"""How often an approved write is tried through an outage, before the model is told of that."""
_TRANSIENT = (errors.NetworkError, RateLimited, errors.DeadlineExceeded)


class BotAnswer:
    """One attempt at a bot's job."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        parts: AgentParts,
        connection: Connection,
        job: Job,
        state: BotState,
        voice: Voice,
    ) -> None:
        self._dispatcher = dispatcher
        self._parts = parts
        self._connection = connection
        self._job = job
        self._event = job.event
        self._state = state
        self._voice = voice
        self._plain = dispatcher.acting_as(interface="bot", mode="edit")
        """Says the notices. They draw on nothing that was read, so the guard has no part."""

    @classmethod
    async def resuming(
        cls, dispatcher: Dispatcher, parts: AgentParts, replies: Replies, job: Job
    ) -> "BotAnswer":
        """With whatever earlier attempts have stored."""
        connection = (await dispatcher.catalog.registry.current()).connections[job.event.connector]
        state = BotState(parts.store.expiring, dispatcher.caller.user, job)
        await state.load()
        voice = Voice(replies, connection, job.event, state)
        return cls(dispatcher, parts, connection, job, state, voice)

    async def give(self, step_aside: Callable[[], Awaitable[None]]) -> None:
        """Answer, or else say why not. After a failure, the thread's later messages go first."""
        is_heard = False
        try:
            if self._event.stops:  # Anyone may stop it.
                await self._voice.say(self._plain, notices.STOPPED, self._job.key)
            elif is_heard := await self._is_allowed(allowed_by(self._connection.entry)):
                await self._answer()
        except Exception as cause:
            error = cause if isinstance(cause, HubError) else errors.ToolError(repr(cause))
            is_waiting = error.code == BUSY and self._job.attempt <= BUSY_ATTEMPTS
            if isinstance(error, ApprovalRequired) or is_waiting:
                raise
            await step_aside()
            if is_heard and self._is_worth_telling(error):
                is_lost = isinstance(error, OutcomeUnknown)  # It may be in the streamed message.
                await self._notify(notices.failure(error), error.type, fills=not is_lost)
            raise
        if not (is_heard or self._event.stops):
            key = f"connectors.{self._connection.name}.bot.allow"
            raise errors.PermissionDenied(
                f"Ignored, since {describe_actor(self._event)} is not in {key}.",
                hint="To have the bot answer them, add their id there.",
                code=IGNORED,
            )

    @property
    def _is_early(self) -> bool:
        return self._job.attempt == 1

    def _is_worth_telling(self, error: HubError) -> bool:
        """The first retry comes within a second, and may well do."""
        return not (self._is_early and isinstance(error, (*_TRANSIENT, OutcomeUnknown)))

    async def _is_allowed(self, allow: Sequence[str]) -> bool:
        try:
            return await is_allowed(self._connection, self._event.actor, allow)
        except HubError as error:
            # In public, any stranger could make the bot speak that way.
            if self._event.audience != "public" and self._is_worth_telling(error):
                await self._notify(notices.UNCHECKED, "unchecked")
            raise

    async def _notify(self, text: str, name: str, *, fills: bool = True) -> None:
        """Raises only if another attempt could post it. It is not worth a person's approval."""
        if self._parts.config.current().settings.mode == "ask":
            return
        try:
            await self._voice.say(self._plain, text, f"{self._job.key}:{name}", fills=fills)
        except HubError as error:
            if failures.may_pass(error) and not isinstance(error, OutcomeUnknown):
                raise

    async def _answer(self) -> None:
        event, key, state = self._event, self._job.key, self._state
        question = conversations_of(self._connection.connector).question(event)
        if prompts.asks_to_start_afresh(question):
            await state.start_afresh(event.time or event.received_at)
            await self._voice.say(self._plain, notices.AFRESH, key)
            return
        if self._is_early and not state.job.said:
            await self._voice.show_life(self._plain, notices.INTERIM, f"{key}:interim")
        await state.save()
        session = await self._session(bot := bot_of(self._connection.entry))
        # An agent that only plans or asks may still speak, but one that is guarded stays guarded.
        mode = max((await session.info())["mode"] or "edit", "edit", key=MODES.index)
        speaker = self._plain.acting_as(session=session.id, mode=mode)
        text = await self._converse(session, speaker, bot)
        try:
            await self._voice.say(speaker, text, key)
        except ApprovalRequired:
            await self._notify(notices.HELD, "held")
            raise

    async def _converse(self, session: BotSession, speaker: Dispatcher, bot: Bot) -> str:
        """The reply. It takes one turn, and a further one after each wait for approval."""
        key, state, number = self._job.key, self._state.job, 0
        outcomes: list[CallOutcome] = []
        while state.stopped_at is None:
            turn = earlier = await session.answered(key)
            if turn is None and outcomes:
                turn = await self._ask(session, speaker, prompts.outcomes(outcomes), key)
            elif turn is None:
                turn = await self._ask_first(session, speaker, bot)
            if state.stopped_at is not None:
                break
            if not (calls := [call for call in turn.calls if "waits" in call]):
                return notices.answer(turn, outcomes)
            try:
                if not earlier:
                    raise ApprovalRequired(f"{calls[0]['tool']} needs approval.")
                outcomes = await self._settle(session, calls, key)
            except ApprovalRequired:
                await self._notify(notices.waiting(outcomes), f"waiting{number}")
                raise
            number += 1
            key = f"{self._job.key}:turn{number}"
        return f"{state.stopped_at}\n\n{notices.STOPPED}".strip()

    async def _session(self, bot: Bot) -> BotSession:
        caller, connectors = self._dispatcher.caller, bot.connectors
        here = None
        if self._connection.name not in connectors:
            here = await context.confinement(self._connection, self._event)
        confined = self._dispatcher.acting_as(
            connectors=[*connectors, here.connector] if here else connectors,
            confinement=here,
            mode=min(filter(None, (caller.mode, bot.mode)), key=MODES.index, default=None),
            read_only=bot.read_only or caller.read_only,
            approve=None,
        )
        agents = Agents(confined, self._parts)
        id = (await agents.start_session(bot.agent, id=self._state.job.session)).id
        return BotSession(confined, self._parts, id, functools.partial(agents.profile, bot.agent))

    async def _ask_first(self, session: BotSession, speaker: Dispatcher, bot: Bot) -> Turn:
        event, user = self._event, self._dispatcher.caller.user
        assert event.reply
        # The message is the first thing that the session reads, and the guard must know from where.
        place = guard.thread_of(event.connector, event.audience)
        read = SessionRead(place, event.connector, event.audience, event.reply.args)
        await self._parts.store.session_reads.add(user, session.id, [read])
        known = await self._state.thread()
        if not await session.turns():  # It may have been closed or rolled back.
            known.seen = []
        tokens = Agents(self._dispatcher, self._parts).profile(bot.agent).context_tokens
        room = min(prompts.MAX_THREAD_LENGTH, tokens or prompts.MAX_THREAD_LENGTH)
        prompt, ids = await context.prompt(speaker, self._connection, event, known, room)
        turn = await self._ask(session, speaker, prompt, self._job.key)
        await self._state.note_seen(ids)
        return turn

    async def _ask(self, session: BotSession, speaker: Dispatcher, prompt: str, key: str) -> Turn:
        live = LiveAnswer(self._voice, speaker, self._state)

        async def stream() -> None:
            if not await live.run():
                await session.abort()

        streaming = asyncio.create_task(stream())
        try:
            turn = await session.follow(prompt, key, live.listen)
            await streaming
        except Conflict as busy:  # Perhaps by a process that died. The inbox gives a conflict up.
            raise RateLimited(busy.message, retry_after=LEASE_SECONDS, code=BUSY) from None
        finally:
            abandon(streaming)
        return turn

    async def _settle(
        self, session: BotSession, calls: Sequence[TurnCall], turn_key: str
    ) -> list[CallOutcome]:
        """Make each waiting call again, and give what came of it. Raises while any still waits."""
        outcomes, waiting = self._state.job.outcomes, None
        keyed = {f"{turn_key}:call{number}": call for number, call in enumerate(calls)}
        for key, call in keyed.items():
            if key in outcomes:
                continue
            result = await session.repeat(call, key)
            try:
                result.unwrap()
            except ApprovalRequired as error:
                waiting = error
                continue
            except HubError as error:
                if isinstance(error, _TRANSIENT) and self._job.attempt < APPROVED_ATTEMPTS:
                    raise
            failure = notices.not_made(result.error, result.meta.get("code"))
            outcomes[key] = CallOutcome(tool=call["tool"], result=result.text, failure=failure)
            await self._state.save()
        if waiting:
            raise waiting
        return [outcomes[key] for key in keyed]
