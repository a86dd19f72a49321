"""Times as people give them, and as they are shown. Without an offset, a time is UTC."""

import re
import time
from datetime import UTC, datetime

from hub.sdk import InvalidInput, Json

DAY = 86400
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
_SPAN = re.compile(
    r"(?:in )?(\d{1,6}) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?)"
    r"(?: ago)?"
)


def moment(text: str, now: float, *, ahead: bool = False, end_of_day: bool = False) -> str:
    """The ts of a date, an ISO time, or a span such as `2h` before `now` (or `ahead` of it)."""
    text = text.strip()
    word = text.lower()
    if re.fullmatch(r"0|[0-9]{9,10}(\.[0-9]{1,6})?", text):
        return text
    if span := _SPAN.fullmatch(word):
        seconds = int(span[1]) * _UNITS[span[2][0]]
        return f"{max(0, now + seconds if ahead else now - seconds):.6f}"
    if word in ("today", "yesterday"):
        text = day(now if word == "today" else now - DAY)
    try:
        given = datetime.fromisoformat(text.upper())
    except ValueError:
        raise InvalidInput(
            f"{text!r} is not a time.",
            hint="Give it like 2h, 7d, 2026-03-01 or 2026-03-01T09:00+01:00.",
        ) from None
    whole_day = DAY if end_of_day and len(text) <= len("2026-03-01") else 0
    return f"{max(0, given.replace(tzinfo=given.tzinfo or UTC).timestamp() + whole_day):.6f}"


def seconds(ts: str) -> int:
    return int(ts.partition(".")[0])


def day(epoch: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(epoch))


def shown(value: Json) -> str | None:
    """A ts or a count of seconds, to the minute."""
    try:
        return time.strftime("%Y-%m-%dT%H:%MZ", time.gmtime(float(value))) if value else None
    except (ValueError, OverflowError, OSError):
        return None
