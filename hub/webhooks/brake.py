"""Stops a trigger that keeps setting itself off by way of others, such as CI or a second bot.

No rate tells a loop from a burst, so this looks for cause and effect, in two ways.

A chain: each event names something that the run before it made, or comes from where that run
answered. A chain that grows too long is stopped. Other events of the trigger go on.

A streak: nothing links the events, but each comes only after the run before it. That may be chance,
so one run is held back. If another event comes meanwhile, they do not depend on the runs.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from hub.base import json
from hub.base.errors import Conflict, RateLimited
from hub.base.json import Json
from hub.catalog.tools import Tool
from hub.store.rounds import ChainLink, Rounds, Streak
from hub.webhooks.events import Job, ReceivedEvent

MAX_ROUNDS = 20
"""Of a chain."""
FREE_ROUNDS = 5
MAX_RUNS = 500
"""Of a chain that branches, not counting its first `FREE_ROUNDS`."""
MAX_STREAK = 50
PATIENCE = 5
"""Both limits of rounds are so many times higher for a person's words, which may be a long talk."""
HOLDS = 3
"""So many runs in a row must be held back with no event coming, before a streak is stopped."""
HOLD_SECONDS = 5.0
"""Besides twice the streak's longest gap."""
MAX_GAP_SECONDS = 300
MAX_VALUES = 900
"""Of an event or a result, so many are looked at."""

STOPPED = "Stopped as a loop"
RESUME = "Fix the trigger, or leave it if this is not a loop. Then run: nikhub events replay --dead"

_IDS = re.compile(r"id|identifier|ts|sha|url|permalink|\w+Id")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_DISTINCTIVE = re.compile(r"\S{5,300}")


class Brake:
    """Its counts are in the store, and so hold across replicas and restarts."""

    def __init__(self, rounds: Rounds) -> None:
        self._rounds = rounds

    async def admit(self, job: Job) -> ChainLink:
        """Let a job begin, or raise the error that holds it back or stops it."""
        rounds, event = self._rounds, job.event
        id_, name = json.digest(event.id, job.task), json.digest(job.task, *_actor(event))
        if (known := await rounds.link_of(id_)) is None:
            marks = {*_places(event), *map(json.digest, _values(event.payload))}
            link = await rounds.next_link(id_, event.id, marks)
        elif not known.stopped:
            return known
        elif job.attempt > 1:  # Its process died before the inbox had the verdict.
            raise Conflict(f"{STOPPED}.", hint=RESUME)
        else:  # A person has replayed it.
            await rounds.forget(known, name)
            link = ChainLink(id_, 1, id_)
        streak, was_held = await self._streak(name, id_, event)
        patience = PATIENCE if event.text and not event.actor.is_bot else 1
        if reason := await self._verdict(link, streak, patience):
            await rounds.save(name, streak, replace(link, stopped=True))
            raise Conflict(f"{STOPPED}: {reason}.", hint=RESUME)
        if streak.round > MAX_STREAK * patience and not was_held:
            await rounds.save(name, replace(streak, held=True))
            raise RateLimited(
                "Delayed for a moment, to check whether it is in a loop.",
                retry_after=HOLD_SECONDS + 2 * streak.gap,
            )
        await rounds.save(name, streak, link)
        return link

    async def mark(self, event: ReceivedEvent, link: ChainLink, tool: Tool, result: Json) -> None:
        """Remember by what the consequences of a write will be known."""
        made = set(_made(result)) - set(_values(event.payload))
        is_here = tool.connection and tool.connection.entry.type == event.platform
        await self._rounds.mark(
            link, [*map(json.digest, made), *(_places(event) if is_here else ())]
        )

    async def _streak(self, name: str, job: str, event: ReceivedEvent) -> tuple[Streak, bool]:
        """The streak with this job in it, and whether the job has been held back already."""
        if (found := await self._rounds.streak(name, event.id)) is None:
            return Streak(1, job), False
        last, waited = found
        if last.job == job:
            return replace(last, held=False), True
        if last.held or not 0 <= waited <= MAX_GAP_SECONDS:
            return Streak(1, job), False
        return Streak(last.round + 1, job, gap=max(last.gap, waited)), False

    async def _verdict(self, link: ChainLink, streak: Streak, patience: int) -> str | None:
        if link.round > MAX_ROUNDS * patience:
            return f"{link.round - 1} runs in a row have each led to the next"
        if link.round > FREE_ROUNDS and (
            await self._rounds.count(link.root, after=FREE_ROUNDS) >= MAX_RUNS
        ):
            return f"one event has led to over {MAX_RUNS} runs"
        if streak.round > MAX_STREAK * patience + HOLDS:
            return f"an event has followed each of {streak.round - 1} runs, and none came between"
        return None


def _actor(event: ReceivedEvent) -> tuple[str, str | None]:
    return event.connector, event.actor.id or event.actor.handle or event.actor.name


def _places(event: ReceivedEvent) -> list[str]:
    """The marks of the same actor in the same thread, or at the same address."""
    return [json.digest(*_actor(event), place) for place in (event.thread, event.url) if place]


def _made(result: Json) -> Iterator[str]:
    """The names of what a write has made. Nested ones name what was there before, but commits."""
    for record in result if isinstance(result, list) else [result]:
        if isinstance(record, dict):
            yield from _values([value for key, value in record.items() if _IDS.fullmatch(key)])
    yield from filter(_COMMIT.fullmatch, _values(result))


def _values(value: Json) -> Iterator[str]:
    """The texts and numbers in it that could name something, the outermost first."""

    def every() -> Iterator[str]:
        queue = [value]
        for each in queue:
            if isinstance(each, dict | list):
                queue += each.values() if isinstance(each, dict) else each
            elif type(each) in (str, int) and _DISTINCTIVE.fullmatch(str(each)):
                yield str(each)

    return itertools.islice(every(), MAX_VALUES)
