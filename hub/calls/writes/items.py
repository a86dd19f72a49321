"""What the log keeps of each item of a bulk edit, so that a later call can do only the rest."""

from collections.abc import Mapping
from dataclasses import replace

from hub.base import json
from hub.base.errors import Conflict, HubError
from hub.calls.connector_call import ConnectorCall
from hub.calls.writes.outcomes import Outcomes
from hub.sdk import Change
from hub.sdk.bulk_edits import Bulk
from hub.store.log_entry import ItemRecord
from hub.store.sightings import thing_named

Records = Mapping[str, ItemRecord]


def records(call: ConnectorCall, change: Change) -> Records | None:
    """For a plan, by each item's name. None unless it is a bulk edit."""
    if not isinstance(change, Bulk):
        return None
    sent, made = {**call.options.sent_before}, {}
    if undoing := call.options.undoing:
        sent |= dict.fromkeys(undoing.restored, "earlier")
    for name, edit in change.edits.items():
        thing = thing_named(call.connection.base_url, edit.target)
        asked = json.digest(thing, change.asked.get(name, call.args))
        state = sent.get(thing) or sent.get(asked) or ("untouched" if edit.unchanged else "unsure")
        made[name] = ItemRecord(thing=thing, asked=asked, state=state)
    return made


def remaining(change: Change, known: Records | None) -> Change:
    """A bulk edit less the items that an earlier call has sent."""
    states = {name: record["state"] for name, record in (known or {}).items()}
    sent = {name for name, state in states.items() if state in ("earlier", "held")}
    if not (sent and isinstance(change, Bulk)):
        return change
    items: dict[str, Change | HubError] = {
        name: _held(name) if name in sent else item
        for name, item in change.items.items()
        if states.get(name) != "earlier"
    }
    rest = replace(change, items=items).edits
    return replace(
        change,
        items=items,
        target=", ".join(edit.target for edit in rest.values()) or change.target,
        before={name: edit.before for name, edit in rest.items()},
        after={name: edit.after for name, edit in rest.items()},
        also_deletes=[each for edit in rest.values() for each in edit.also_deletes],
        batches=[batch for batch in change.batches if sent.isdisjoint(batch.names)],
    )


def settle(known: Records | None, outcomes: Outcomes, *, by_look_up: bool) -> None:
    """Note what became of the items. A look-up can show that one landed, never that it did not."""
    for name, outcome in outcomes.items():
        if (record := (known or {}).get(name)) and record["state"] == "unsure":
            if outcome.state == "applied":
                record["state"] = "applied"
            elif not (outcome.touched or by_look_up):
                record["state"] = "untouched"


def changed_nothing(known: Records | None) -> bool:
    """Whether these are a bulk edit's items, and it has surely changed none of them."""
    states = {record["state"] for record in (known or {}).values()}
    return bool(states) and states.isdisjoint(("applied", "unsure"))


def _held(name: str) -> Conflict:
    return Conflict(
        f"An earlier attempt may have changed {name}, wholly or in part, so it is not sent again.",
        hint="Look at it, and take it out of the list to go on.",
    )
