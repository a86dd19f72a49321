"""`hub.triggers`, for the person who writes them."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import TypedDict

from hub.base import json
from hub.base.caller import OPERATOR_USER
from hub.base.errors import ConfigurationError, HubError, PermissionDenied, did_you_mean
from hub.base.json import Json
from hub.calls.dispatcher import Dispatcher
from hub.calls.result import ToolResult
from hub.store.inbox import InboxStore
from hub.webhooks import brake, trigger_checks, trigger_previews, triggers
from hub.webhooks.events import ReceivedEvent
from hub.webhooks.inbox import Inbox
from hub.webhooks.trigger_checks import TriggerNote
from hub.webhooks.trigger_previews import TrialEvent
from hub.workflows import references
from hub.workflows.workflows import Workflows

_EVENT_ID = re.compile(r"[0-9a-f]{20}")


class TriggerPreview(TypedDict):
    """What a trigger would do with one event."""

    trigger: str
    enabled: bool
    event: dict[str, Json]
    source: str
    """Where the event comes from, in words."""
    mismatch: str | None
    """Why it would not set the trigger off."""
    result: dict[str, Json] | None
    """Otherwise, that of the workflow's dry run."""


class TriggerInspector:
    """Checks the triggers, and tries one out."""

    def __init__(self, dispatcher: Dispatcher, workflows: Workflows, inbox: Inbox) -> None:
        self._dispatcher = dispatcher
        self._registry = dispatcher.catalog.registry
        self._workflows = workflows
        self._inbox = inbox

    async def problems(self) -> list[ConfigurationError]:
        """What is wrong with them in the config."""
        snapshot = await self._registry.current()
        return trigger_checks.problems(snapshot.config.settings, snapshot.connections)

    async def notes(self) -> list[TriggerNote]:
        """Each schedule in words with its next time, and each trigger that no event can reach."""
        snapshot = await self._registry.current()
        return list(trigger_checks.notes(snapshot.config.settings, snapshot.connections))

    async def stopped(self) -> list[TriggerNote]:
        """A warning for each trigger with jobs that were stopped as a loop, and not replayed."""
        self._require_operator()
        store = InboxStore(self._registry.services.store.database)
        return [
            TriggerNote(
                trigger=name,
                state="warning",
                message=f"{brake.STOPPED}, for {count} event{'s' * (count > 1)}.",
                hint=f"See `nikhub events --state dead`. {brake.RESUME}",
            )
            for name, count in Counter(await store.dead_tasks(brake.STOPPED)).items()
        ]

    async def test(
        self, name: str, event: str | Mapping[str, Json] | None = None
    ) -> TriggerPreview:
        """Run a trigger as a preview. Reads are made; no write is sent, and no model is asked.

        `event` is a stored event's id, the name of a sample, an event's fields or a webhook's body.
        """
        self._require_operator()
        snapshot = await self._registry.current()
        settings = snapshot.config.settings
        if name not in (names := triggers.written(settings)):
            failed = settings.failed.get(f"triggers.{name}") or settings.failed.get("triggers")
            hint = did_you_mean(name[:100], names) or f"There are: {', '.join(names) or 'none'}."
            raise failed or ConfigurationError(f"There is no trigger {name[:100]!r}.", hint=hint)
        trigger = triggers.checked(settings, name)
        senders = trigger_checks.sources(trigger, snapshot.connections)
        if isinstance(event, str) and _EVENT_ID.fullmatch(event):
            trial = await self._stored(event)
        elif isinstance(event, str | None):
            trial = trigger_previews.sample(name, trigger, senders, event)
        else:
            trial = trigger_previews.from_document(name, trigger, senders, event)
        shown, mismatch, result = trial.event.to_json(), None, None
        try:
            if not (mismatch := trigger_previews.mismatch(name, trigger, trial.event)):
                inputs, context = (
                    references.fill(trigger.inputs, shown),
                    trigger.context(trial.event),
                )
                result = await self._workflows.run(
                    trigger.workflow, inputs, dry_run=True, context=context
                )
        except HubError as error:
            result = ToolResult.failure(error)
        return TriggerPreview(
            trigger=name,
            enabled=trigger.enabled,
            event=shown,
            source=trial.source,
            mismatch=mismatch,
            result=None if result is None else result.to_json(),
        )

    async def _stored(self, id: str) -> TrialEvent:
        listed = await self._inbox.event(id)
        fields = {key: value for key, value in listed.items() if key in triggers.EVENT_FIELDS}
        return TrialEvent(ReceivedEvent.from_text(json.dumps(fields), listed["seq"]), "the inbox")

    def _require_operator(self) -> None:
        if self._dispatcher.caller.user != OPERATOR_USER:
            raise PermissionDenied("Only the operator can use triggers.", hint="Ask the operator.")
