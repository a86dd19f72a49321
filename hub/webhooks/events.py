"""An event as the inbox holds it, and the work that it causes."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import asdict, dataclass, fields
from typing import Generic, Protocol, TypeVar

from hub.base import json
from hub.base.json import Json
from hub.sdk.webhooks import Actor, Event, ReplyTo

H = TypeVar("H")

IGNORED = "ignored"
"""The `code` of an error which says why a job does nothing, on purpose. The job counts as done."""


@dataclass(frozen=True, kw_only=True)
class ReceivedEvent(Event):
    """An event, with where and when it arrived."""

    id: str
    platform: str
    connector: str
    received_at: float
    seq: int | None = None
    """Its place in the stream, once it has been completed."""

    def delay(self, offset: float) -> float:
        """How long it took to arrive, given how far its service's clock is ahead of ours."""
        if self.time is None or self.time == self.received_at:  # The platform gave no time.
            return 0.0
        return max(0.0, self.received_at + offset - self.time)

    def to_json(self) -> dict[str, Json]:
        plain = {field.name: getattr(self, field.name) for field in fields(self)}
        return plain | {"actor": asdict(self.actor), "reply": self.reply and asdict(self.reply)}

    @classmethod
    def from_text(cls, text: str, seq: int | None = None) -> "ReceivedEvent":
        """Read the stored form."""
        plain = json.loads(text) | {"seq": seq}
        reply = plain["reply"] and ReplyTo(**plain["reply"])
        return cls(**plain | {"actor": Actor(**plain["actor"]), "reply": reply})


def describe_actor(event: ReceivedEvent) -> str:
    """For a person, as in `ada (U024BE7LH) on slack`. The id is there since anyone can be ada."""
    actor = event.actor
    name = "".join(filter(str.isprintable, str(actor.handle or actor.name or "")[:80]))
    return (
        f"{name} ({actor.id}) on {event.connector}" if name else f"{actor.id} on {event.connector}"
    )


@dataclass(frozen=True, kw_only=True)
class Job:
    """One handler's work on one event."""

    event: ReceivedEvent
    task: str
    key: str
    """The same on every attempt: build the idempotency key of each write on it."""
    attempt: int
    """Counts from 1."""


class JobHandler(Protocol):
    """Durable work on events. It is never given the hub's own messages."""

    @property
    def in_order(self) -> bool:
        """A thread's jobs run one at a time, oldest first, across replicas too."""

    async def tasks(self, event: ReceivedEvent) -> Iterable[str]:
        """Name the work that an event calls for, if any. Each task is retried on its own."""

    async def run(self, job: Job) -> object:
        """Do one task, at least once. What this raises decides whether it is tried again."""


@dataclass(frozen=True, kw_only=True)
class Handler(Generic[H]):
    """A program's own `JobHandler`, as two functions that are given its hub first."""

    tasks: Callable[[H, ReceivedEvent], Awaitable[Iterable[str]]]
    run: Callable[[H, Job], Awaitable[object]]
    in_order: bool = False


@dataclass(frozen=True)
class BoundHandler(Generic[H]):
    """A `Handler` with the hub to give it, which the inbox itself never uses."""

    handler: Handler[H]
    hub: H

    @property
    def in_order(self) -> bool:
        return self.handler.in_order

    async def tasks(self, event: ReceivedEvent) -> Iterable[str]:
        return await self.handler.tasks(self.hub, event)

    async def run(self, job: Job) -> object:
        return await self.handler.run(self.hub, job)
