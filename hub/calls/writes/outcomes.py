"""What became of each item of a bulk edit, and what that makes of the whole call."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from hub.base.comparison import differences
from hub.base.errors import ErrorJson, HubError, OutcomeUnknown, sentences
from hub.base.json import Json
from hub.calls.shape import MIN_ECHO_LENGTH
from hub.calls.writes import plans
from hub.sdk import PARTLY_APPLIED, Change, Record
from hub.store.log_entry import WriteState
from hub.store.sightings import Sighting

DONE_COUNT = re.compile(r"(Partly applied: )?\d+ of \d+ items are done\.")
"""How `Outcomes.error` begins."""


@dataclass(frozen=True)
class ItemOutcome:
    """One item's end. `change` and `result` are there if the service answered for it."""

    state: Literal["applied", "unchanged", "failed", "unknown"]
    change: Change | None = None
    result: Json = None
    error: HubError | None = None
    told: Sequence[Sighting] = ()
    """What its row shows that a later write could replace."""

    @classmethod
    def answered(cls, change: Change, result: Json) -> "ItemOutcome":
        """An item whose request succeeded has still failed if the service dropped a field."""
        if not (dropped := plans.dropped(change, result)):
            return cls("unchanged" if change.unchanged else "applied", change, result)
        before = {key: (change.before or {}).get(key) for key in change.after}
        code = PARTLY_APPLIED if differences(before, result) else None
        return cls("failed", change, result, HubError(" ".join(dropped), code=code))

    @property
    def touched(self) -> bool:
        """Whether the item was changed, or may have been."""
        partly = self.error is not None and self.error.code == PARTLY_APPLIED
        return partly or self.state in ("applied", "unknown")

    @property
    def row(self) -> dict[str, Json]:
        """The outcome and the edited fields, less any long text that is just as it was sent."""
        row: dict[str, Json] = {"outcome": self.state}
        if self.change and isinstance(self.result, Mapping):
            for key, sent in self.change.after.items():
                value = self.result.get(key)
                if not (isinstance(sent, str) and len(sent) >= MIN_ECHO_LENGTH and value == sent):
                    row[key] = value
        if error := self.error:
            partly = "Partly applied. " * (error.code == PARTLY_APPLIED)
            row["error"] = partly + sentences(error.message, error.hint)
        return row


class Outcomes(dict[str, ItemOutcome]):
    """By the item's name, in the order that the caller gave."""

    @property
    def data(self) -> Record:
        raws = {name: getattr(each.result, "raw", each.result) for name, each in self.items()}
        return Record({name: each.row for name, each in self.items()}, raws)

    @property
    def state(self) -> WriteState:
        if self._named("unknown"):
            return WriteState.UNKNOWN
        if not self._named("failed"):
            return WriteState.LANDED
        touched = any(each.touched for each in self.values())
        return WriteState.PARTIAL if touched else WriteState.REFUSED

    @property
    def error(self) -> ErrorJson | None:
        """The call succeeds only if every item is as it was asked to be."""
        failed, unknown = self._named("failed"), self._named("unknown")
        if not (failed or unknown):
            return None
        done = len(self) - len(failed) - len(unknown)
        said = [f"{'Partly applied: ' * bool(done)}{done} of {len(self)} items are done."]
        said += [f"Failed: {', '.join(failed)}."] * bool(failed)
        said += [f"May or may not have been applied: {', '.join(unknown)}."] * bool(unknown)
        hints = ["Check the unknown ones before sending them again."] * bool(unknown)
        hints += ["Repeat the call for the failed ones only."] * bool(failed)
        cause = OutcomeUnknown("") if unknown else self[failed[0]].error
        assert cause
        return cause.to_json() | {"message": " ".join(said), "hint": " ".join(hints)}

    def as_applied(self) -> "Outcomes":
        """For a look-up of an earlier attempt, which finds what that did as already so."""
        return Outcomes(
            (name, replace(each, state="applied") if each.state == "unchanged" else each)
            for name, each in self.items()
        )

    def _named(self, state: str) -> list[str]:
        return [name for name, each in self.items() if each.state == state]
