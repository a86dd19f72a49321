"""Reads a workflow written in YAML as the JSON that it stands for.

Only what JSON spells the same way is a boolean or a number. So `on`, `no`, `2024-05-01`, `007`
and `1.10` stay text, which a tool's schema converts where it wants something else.
"""

import re

import yaml

from hub.base.errors import InvalidInput
from hub.base.json import Json
from hub.calls.arguments import MAX_DEPTH

MAX_LENGTH = 1 << 20
"""Of the file, and of what its aliases make of it."""

_QUOTE = "Put the value in quotes."
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?(?=[0-9.]{3,15}$)[0-9]+\.[0-9]+")
"""A longer one is more likely an id, such as a message's timestamp."""
_CUT_SHORT = re.compile(r"[ \t]+#[^\s#]")
_UNTAGGED = {f"tag:yaml.org,2002:{kind}" for kind in ("str", "seq", "map")}


def read_yaml(text: str, name: str) -> Json:
    """The one document in a file's text."""
    if len(text) > MAX_LENGTH:
        raise InvalidInput(f"{name} exceeds {MAX_LENGTH >> 20} MiB.", hint="Write it as JSON.")
    try:
        node = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        raise _malformed(error, text, name) from None
    except (yaml.YAMLError, ValueError, OverflowError):
        message = f"{name} has a control character, or an escape that stands for no character."
        raise InvalidInput(message, hint="Remove it.") from None
    except RecursionError:
        raise InvalidInput(f"{name} nests deeper than {MAX_DEPTH} levels.") from None
    if node is None:
        raise InvalidInput(f"{name} is empty.", hint="A workflow needs a list called steps.")
    return _Builder(text, name).build(node, 0)


class _Builder:
    def __init__(self, text: str, name: str) -> None:
        self._text = text
        self._name = name
        self._room = MAX_LENGTH

    def build(self, node: yaml.Node, depth: int) -> Json:
        self._room -= 1 + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
        if self._room < 0 or depth > MAX_DEPTH:
            raise self._wrong(node, "It grows too large or too deep.", "Use fewer aliases.")
        if node.tag not in _UNTAGGED:
            raise self._wrong(node, "YAML reads a leading ! as a tag.", _QUOTE)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        return self._scalar(node)

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Json]:
        merged: dict[str, Json] = {}
        own: dict[str, Json] = {}
        for key, given in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._wrong(key, "A key must be text.", _QUOTE)
            if (name := self._unicode(key)) in own:
                raise self._wrong(key, f"{name[:100]!r} is given twice.", "Keep one.")
            self._room -= len(name)
            value = self.build(given, depth + 1)
            if name != "<<" or key.style:
                own[name] = value
                continue
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise self._wrong(key, "<< takes a mapping.", "Give it an alias of one.")
                merged = source | merged
        return merged | own

    def _scalar(self, node: yaml.Node) -> Json:
        text = self._unicode(node)
        if getattr(node, "style", None) or self._text.startswith("!", node.start_mark.index):
            return text
        if _CUT_SHORT.match(self._text, node.end_mark.index):
            hint = f"{_QUOTE} If it is a comment, put a space after the #."
            raise self._wrong(node, "YAML drops everything from the # on.", hint)
        if text.lower() in _WORDS:
            return _WORDS[text.lower()]
        if _INTEGER.fullmatch(text):
            return int(text)
        return float(text) if _DECIMAL.fullmatch(text) and str(float(text)) == text else text

    def _unicode(self, node: yaml.Node) -> str:
        """Escapes may spell a character as two halves, as in JSON."""
        try:
            return str(node.value.encode("utf-16", "surrogatepass").decode("utf-16"))
        except UnicodeError:
            raise self._wrong(node, "An escape is half a character.", "Remove it.") from None

    def _wrong(self, node: yaml.Node, what: str, hint: str) -> InvalidInput:
        return InvalidInput(f"{self._name}:{node.start_mark.line + 1}: {what}", hint=hint)


def _malformed(error: yaml.MarkedYAMLError, text: str, name: str) -> InvalidInput:
    mark = error.problem_mark or error.context_mark
    where = f"{name}:{mark.line + 1}" if mark else name
    if mark and text.startswith("\t", mark.index):
        return InvalidInput(f"{where}: YAML allows no tab here.", hint="Use spaces.")
    if "another document" in (error.problem or ""):
        return InvalidInput(f"{where}: A second document begins.", hint="Keep one in each file.")
    return InvalidInput(
        f"{where}: This is not valid YAML ({(error.problem or '')[:200]}).",
        hint="Check the indentation. Put a value in quotes if it has a colon and a space in it,"
        " begins with a sign such as @ or *, or has ${...} within { } or [ ].",
    )
