"""One message being answered: its limits, its approvals, its events and its record."""

import asyncio
import contextlib
import importlib
import secrets
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from hub.agent.parts import AgentParts
from hub.agent.settings import AT_ITS_LIMIT, Profile
from hub.base.approvals import Approval
from hub.base.caller import Caller
from hub.base.errors import ConfigurationError, DeadlineExceeded, HubError
from hub.base.events import EventBus
from hub.base.json import Json
from hub.base.tasks import settle
from hub.calls.dispatcher import Dispatcher
from hub.calls.options import CallOptions
from hub.calls.result import ToolResult
from hub.store.sessions import HeldSession, Turn

if TYPE_CHECKING:
    from pydantic_ai.models import Model

T = TypeVar("T")

POLL_SECONDS = 0.25
MANNER = (
    "You work in the user's services. You know nothing of them but what tools tell you, so call a"
    " tool first and never guess. Answer briefly. A write that was interrupted may have landed:"
    " look before you repeat it."
)


async def connect(profile: Profile) -> "Model":
    """The agent's model, ready to be asked."""
    profile.require_model()
    try:  # On a thread: it takes a second, for which a server must not stand still.
        module = await asyncio.to_thread(importlib.import_module, "hub.agent.model")
    except ImportError as error:
        raise ConfigurationError(
            f"The built-in agent is not installed ({error}).",
            hint="With pipx, run `pipx install --force '.[agent]'` in your clone. Otherwise, run:"
            " pip install 'nikhub[agent]'",
        ) from None
    model: Model = await asyncio.to_thread(module.connect, profile)
    return model


class Answering:
    """Runs the model on one turn, under the session's rules."""

    def __init__(
        self,
        caller: Caller,
        events: EventBus,
        acting: Callable[[], Awaitable[Dispatcher]],
        profile: Profile,
        held: HeldSession,
        turn: Turn,
        tell: Callable[..., None],
        *,
        pauses: bool,
    ) -> None:
        """`acting` gives the dispatcher under the session's rules, which may change at any time."""
        from hub.agent.model import Exchange

        self._caller = caller
        self._events = events
        self._acting = acting
        self._profile = profile
        self._held = held
        self._turn = turn
        self._tell = tell
        self._exchange = Exchange(profile, turn, self._call, tell, pauses=pauses)
        self._asking = asyncio.Lock()
        self._clock = asyncio.timeout(None)

    async def run(
        self, model: "Model", briefing: str, earlier: Sequence[str], stop: asyncio.Event
    ) -> None:
        """However it ends, the turn is stored and the listeners are told."""
        turn, held = self._turn, self._held
        await held.save(turn, self._exchange.history)
        self._announce("started")
        try:
            await while_held(held, self._answer(model, briefing, earlier), stop)
        except HubError as error:
            self._fail(error)
        finally:
            turn.ended = time.time()
            if turn.status == "unfinished":
                turn.status = "aborted"
            try:
                await held.save(turn, self._exchange.history)
                await held.release()  # Before `done`, upon which the next message may come.
            except HubError as error:
                self._fail(error)
            if turn.error:
                self._tell("error", **turn.error, text=turn.text)
            self._announce(turn.status)
            self._tell("done", **turn.to_json())

    async def _answer(self, model: "Model", briefing: str, earlier: Sequence[str]) -> None:
        profile = self._profile
        try:
            async with asyncio.timeout(profile.timeout) as self._clock:
                dispatcher = await self._acting()
                catalog, caller = dispatcher.catalog, dispatcher.caller
                exposed = (await catalog.listing(wait=True)).exposed(caller)
                tools = [tool.definition() for tool in exposed]
                usage = await catalog.instructions(caller)
                instructions = "\n\n".join([MANNER, usage, briefing]).strip()
                await self._exchange.run(model, instructions, tools, earlier)
        except TimeoutError:
            raise DeadlineExceeded(
                f"{AT_ITS_LIMIT} {profile.timeout:g} s.",
                hint=f"Ask it to go on, or raise hub.agents.{profile.name}.timeout.",
            ) from None
        self._turn.status = "completed"

    async def _call(self, tool: str, args: Json) -> ToolResult:
        if not await self._held.renew():  # Aborted, and about to be cancelled.
            await asyncio.Future()
        dispatcher = (await self._acting()).acting_as(approve=self._approve)
        result = await dispatcher.call(tool, args, CallOptions(for_agent=True))
        if pending := result.meta.get("approval"):
            self._tell("ask_user", **Approval(**pending).explained())
        return result

    async def _approve(self, approval: Approval) -> bool | None:
        """One question at a time. The time that a person takes is not the agent's."""
        if (approve := self._caller.approve) is None:
            return None
        async with self._asking:
            loop = asyncio.get_running_loop()
            left = (self._clock.when() or 0) - loop.time()
            self._clock.reschedule(None)
            try:
                return await settle(approve(approval))
            finally:
                with contextlib.suppress(RuntimeError):  # The turn has ended meanwhile.
                    self._clock.reschedule(loop.time() + left)

    def _fail(self, error: HubError) -> None:
        self._turn.status, self._turn.error = "error", ToolResult.failure(error).error

    def _announce(self, status: str) -> None:
        turn, who = self._turn, {"user": self._caller.user, "agent": self._profile.name}
        self._tell("status", status=status, session=turn.session, number=turn.number)
        self._events.emit(f"processing:{status}", **who, **turn.to_json())


async def while_held(
    held: HeldSession, work: Coroutine[Any, Any, T], stop: asyncio.Event
) -> T | None:
    """Do the work and keep renewing the lease. An abort from any process cancels it."""
    task = asyncio.create_task(work)
    task.add_done_callback(lambda _: stop.set())
    try:
        while not stop.is_set() and await held.renew():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stop.wait(), POLL_SECONDS)
    finally:
        task.cancel()
        await asyncio.wait([task])
    return None if task.cancelled() else task.result()


async def await_decision(parts: AgentParts, tell: Callable[..., None], approval: Approval) -> bool:
    """Leave an approval where any process can decide it. If none does, the answer is no."""
    approvals, ticket = parts.store.approvals, secrets.token_hex(16)
    approval = await approvals.request(approval, ticket)
    try:
        parts.events.emit("approval:requested", **approval.to_json())
        tell("ask_user", **approval.explained())
        while time.time() < approval.expires_at:
            if (decision := await approvals.use(approval.user, [ticket])) is not None:
                return decision
            await asyncio.sleep(POLL_SECONDS)
    except asyncio.CancelledError:
        with contextlib.suppress(HubError):
            await approvals.decide(approval.user, approval.id, approved=False)
        raise
    return False
