"""Parameter types that several operations share."""

import re
from datetime import date, datetime, timedelta
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field

from hub.sdk import Json

NONE = "none"
"""Clears a field, since null means that an argument was not given."""
PRIORITIES = (NONE, "urgent", "high", "medium", "low")
"""In the order of Linear's numbers."""

_AGO = re.compile(r"([0-9]{1,5}) ?([hdw])", re.IGNORECASE)


def is_none(value: Json) -> bool:
    return isinstance(value, str) and value.strip().lower() == NONE


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it must not be blank")
    return text


def _priority(value: Json) -> Json:
    word = str(value).strip().lower()
    numbered = {str(number): name for number, name in enumerate(PRIORITIES)}
    return (numbered | {"no priority": NONE}).get(word, word)


def _day(text: str) -> str:
    try:
        return NONE if is_none(text) else date.fromisoformat(text.strip()).isoformat()
    except ValueError:
        raise ValueError("give a date as YYYY-MM-DD, or none") from None


def _moment(text: str) -> str:
    return NONE if is_none(text) else _instant(text)


def _instant(text: str) -> str:
    """An ISO time in the form that Linear gives them back; without a zone it is UTC."""
    moment = datetime.fromisoformat(text.strip())
    try:
        utc = (moment - (moment.utcoffset() or timedelta())).replace(tzinfo=None)
    except OverflowError:
        raise ValueError("that time is out of range") from None
    return utc.isoformat(timespec="milliseconds") + "Z"


def _since(text: str) -> str:
    """A time, or a span back from now as the ISO duration that Linear's filters take."""
    text = text.strip()
    if ago := _AGO.fullmatch(text):
        return f"-P{'T' if ago[2] in 'hH' else ''}{ago[1]}{ago[2].upper()}"
    try:
        return text if text.startswith("-P") else _instant(text)
    except ValueError:
        raise ValueError("give an ISO date or time, or a span such as 24h, 7d or 2w") from None


Limit: TypeAlias = Annotated[int, Field(ge=1)]
Text: TypeAlias = Annotated[str, AfterValidator(_not_blank)]
Priority: TypeAlias = Annotated[
    Literal["urgent", "high", "medium", "low", "none"], BeforeValidator(_priority)
]
Cycle: TypeAlias = Annotated[str, Field(coerce_numbers_to_str=True)]
Day: TypeAlias = Annotated[str, AfterValidator(_day)]
Moment: TypeAlias = Annotated[str, AfterValidator(_moment), "ISO date or time"]
Since: TypeAlias = Annotated[str, AfterValidator(_since), "ISO date or 7d"]
Markdown: TypeAlias = Annotated[str, "Markdown; replaces"]
Replacing: TypeAlias = Annotated[list[str], "Replaces"]
Existing: TypeAlias = Annotated[str, "The one to edit; leave out to create"]
