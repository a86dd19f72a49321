"""A description's bytes as JSON values, whether it was saved as JSON or as YAML."""

import contextlib
import json
import re
from collections.abc import Iterator

import yaml

from hub.sdk import Json, loads, loads_jsonc

MAX_DEPTH = 128
MAX_REPEATED = 2_000_000
"""Values that YAML aliases may repeat, since a few lines can stand for billions."""
VALUE_LENGTH = 32
"""A text counts as one more value for each so many characters."""

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?([eE][-+]?\d{1,2})?")
_OF_ANY_TYPE = ("default", "const", "enum")
"""Under these keys `1.10` stays text, until its schema's type says that it is a number."""
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}


class Parser:
    """Reads the files of one description, which share the limit on what aliases repeat."""

    def __init__(self) -> None:
        self._repeated = 0

    def parse(self, content: bytes) -> Json:
        """Raises ValueError with the reason."""
        text = content.decode(json.detect_encoding(content))
        if text.lstrip().startswith(("{", "//", "/*")):
            with contextlib.suppress(ValueError):
                return loads_jsonc(text)
        try:
            reader = _Yaml(text, self._repeated)
            document = reader.document()
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            if error.problem_mark and text.startswith("\t", error.problem_mark.index):
                raise ValueError(f"line {line}: YAML allows no tab here, so use spaces") from None
            raise ValueError(f"line {line}: {error.problem}") from None
        except yaml.YAMLError:
            raise ValueError("it is not text") from None
        self._repeated = reader.repeated
        return document


class _Yaml:
    """Reads as OpenAPI asks: keys are text, and `no`, `on` and dates stay as they are written."""

    def __init__(self, text: str, repeated: int) -> None:
        self._events: Iterator[yaml.Event] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self._anchors: dict[str | None, tuple[Json, int]] = {}
        self._count, self.repeated = 0, repeated

    def document(self) -> Json:
        first = next((event for event in self._events if isinstance(event, yaml.NodeEvent)), None)
        return first and self._value(first, 0)

    def _value(self, event: yaml.NodeEvent, depth: int, *, exact: bool = False) -> Json:
        if isinstance(event, yaml.AliasEvent):
            return self._repeat(event.anchor)
        if depth > MAX_DEPTH:
            raise ValueError(f"it nests deeper than {MAX_DEPTH} levels")
        before, self._count = self._count, self._count + 1
        value: Json
        if isinstance(event, yaml.ScalarEvent):
            self._count += len(event.value) // VALUE_LENGTH
            value = _plain(event.value) if event.implicit[0] else event.value
            if exact and isinstance(value, float) and repr(value) != event.value:
                value = event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(member, depth + 1, exact=exact) for member in self._members()]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _members(self) -> Iterator[yaml.NodeEvent]:
        while isinstance(event := next(self._events), yaml.NodeEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Json]:
        own, merged, members = {}, {}, self._members()
        for event in members:
            key = self._value(event, depth)
            name = event.value if isinstance(event, yaml.ScalarEvent) else str(key)
            own[name] = self._value(next(members), depth, exact=name in _OF_ANY_TYPE)
        sources = own.pop("<<", [])
        for source in reversed(sources if isinstance(sources, list) else [sources]):
            merged.update(source if isinstance(source, dict) else {})
        return merged | own

    def _repeat(self, anchor: str | None) -> Json:
        if anchor not in self._anchors:
            raise ValueError(f"the alias *{anchor} is used before its value is complete")
        value, size = self._anchors[anchor]
        self._count += size
        self.repeated += size
        if self.repeated > MAX_REPEATED:
            raise ValueError(f"its aliases repeat more than {MAX_REPEATED:,} values")
        return value


def _plain(text: str) -> Json:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    return loads(text) if _NUMBER.fullmatch(text) else text
