"""What pydantic finds wrong with a value, in ordinary words."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError
    from pydantic_core import ErrorDetails

_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string": "text",
    "list": "a list",
    "dict": "an object",
    "model": "an object",
}
_WRONG_KIND = re.compile(r"([a-z]+)_(type|parsing|from_float)")
_SHOULD = re.compile(r"^(Input|String|List|Dictionary|Value) should\b")


def first_fault(error: "ValidationError") -> "ErrorDetails":
    """An unknown key comes first, since it may be a missing one, mistyped."""
    faults = error.errors(include_input=False)
    return min(faults, key=lambda fault: fault["type"] != "extra_forbidden")


def reason(fault: "ErrorDetails") -> str:
    """A sentence to follow the name of the key at fault. It never quotes the value."""
    if fault["type"] == "missing":
        return "This is required."
    if fault["type"] == "extra_forbidden":
        return "This key is not known."
    if (wrong := _WRONG_KIND.fullmatch(fault["type"])) and wrong[1] in _KINDS:
        return f"This must be {_KINDS[wrong[1]]}."
    return _SHOULD.sub("This must", fault["msg"].removeprefix("Value error, ")).rstrip(".") + "."
