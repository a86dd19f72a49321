"""`${...}` references: JMESPath over a scope. No code is run; no value is read as a template."""

import contextlib
import functools
import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import jmespath
from jmespath import functions
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult

from hub.base import json
from hub.base.errors import InvalidInput, did_you_mean
from hub.base.json import Json
from hub.workflows import lists

Quote: TypeAlias = Callable[[str, Sequence[str]], str]
"""Joins a text, given the key that it lands under and its parts.

Those are the template's own text and a reference's in turn, with the template's at both ends.
"""

EVERYTHING = "@"
"""Among an expression's names: it reads the whole scope."""
NOTES = "$notes"
"""A key of the scope that no expression sees. It has each step's notes, for `markdown`."""
MAX_LENGTH = 2000
MAX_WIDTH = 10_000
"""How many times over an expression, or all of a template's together, may copy their input."""

_OPENING = re.compile(r"\$?\$\{")
_TOKEN = re.compile(r"""[{}]|(['"`])(?:\\.|(?!\1)[^\\])*\1""", re.DOTALL)
_CHAINS = {"subexpression", "index_expression", "pipe", "flatten"} | {
    f"{kind}projection" for kind in ("", "value_", "filter_")
}
"""Nodes whose later children read what the first one gives."""
_FOREIGN = (
    (r"^\{\s*([^{}:]*?)\s*\}$", r"\1"),
    (r"^\$\.?", ""),
    (r"\?\.", "."),
    (r"([=!])==", r"\1="),
    (r"([=<>]\s*)(-?\d[\d.]*)", r"\1`\2`"),
    (r"(?<=[A-Za-z_\]])\.(\d+)", r"[\1]"),
    (r"^(.*,.*)$", r"[\1]"),
)
"""From GitHub Actions, JSONPath and JavaScript, and a list without its brackets."""


@dataclass(frozen=True)
class Expression:
    """One compiled reference."""

    source: str
    parsed: ParsedResult
    width: int
    names: frozenset[str]
    """Those that it reads from its scope."""
    calls_markdown: bool

    @property
    def is_markdown(self) -> bool:
        """Whether its last operation is `markdown`, so that it gives the hub's own markup."""
        node = self.parsed.parsed
        while node["type"] in ("pipe", "subexpression"):
            node = node["children"][-1]
        return _is_markdown(node)

    def value(self, scope: Mapping[str, Json]) -> Json:
        visible = {name: value for name, value in scope.items() if name != NOTES}
        notes = [n for id_, some in scope.get(NOTES, {}).items() if id_ in self.names for n in some]
        try:
            found = self.parsed.search(visible, jmespath.Options(None, _Functions(notes)))
            json.encode(found)  # An expression can make what JSON cannot hold, such as `&name`.
        except (JMESPathError, ArithmeticError, TypeError, ValueError) as error:
            reason = str(error)[:300].encode(errors="backslashreplace").decode()
            raise InvalidInput(f"${{{self.source}}} fails: {reason}") from None
        return found


class _Functions(functions.Functions):
    def __init__(self, notes: Sequence[str]) -> None:
        self._notes = list(dict.fromkeys(notes))

    @functions.signature({"types": [], "variadic": True})
    def _func_markdown(self, items: Json, *more: Json) -> str:
        empty = more[0] if more else None
        if more[1:] or not (isinstance(items, list | None) and isinstance(empty, str | None)):
            raise TypeError("markdown() takes a list, and perhaps a text for when that is empty.")
        return lists.as_markdown(items or (), empty, self._notes)


def fill(template: Json, scope: Mapping[str, Json], quote: Quote | None = None) -> Json:
    """A string that is one reference becomes its value; within a longer string it becomes text."""

    def filled(key: str, text: str) -> Json:
        parts = parts_of(text)
        if len(parts) == 1 and isinstance(parts[0], Expression) and not parts[0].is_markdown:
            value = parts[0].value(scope)
            return _map_texts(value, lambda k, v: quote(k, ["", v, ""]), key) if quote else value
        texts = [""]
        for part, following in zip(parts, [*parts[1:], None], strict=False):
            if isinstance(part, str):
                texts[-1] += part
            elif part.is_markdown:
                texts[-1] += _as_block(part.value(scope), "".join(texts), following)
            else:
                texts += [_as_text(part, scope), ""]
        return quote(key, texts) if quote and texts[1:] else "".join(texts)

    return _map_texts(template, filled)


def _as_block(markdown: str, before: str, following: str | Expression | None) -> str:
    """On lines of its own, and with a blank one after it, or the next words would join the list."""
    opening = "\n" if before.rpartition("\n")[2].strip() else ""
    breaks = len(following) - len(following.lstrip("\n")) if isinstance(following, str) else 0
    return opening + markdown + ("" if following is None else "\n" * (2 - breaks))


def _map_texts(value: Json, change: Callable[[str, str], Json], key: str = "") -> Json:
    if isinstance(value, dict):
        return {name: _map_texts(item, change, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_map_texts(item, change, key) for item in value]
    return change(key, value) if isinstance(value, str) else value


def holds(condition: Json, scope: Mapping[str, Json]) -> bool:
    """JMESPath's truth: all but null, false and what is empty. The `${}` is optional."""
    value = fill(as_template(condition), scope)
    return not (value is None or value is False or value in ("", [], {}))


def as_template(expression: Json) -> Json:
    """Where a plain string would be pointless, a bare expression stands for a reference."""
    bare = isinstance(expression, str) and "${" not in expression
    return f"${{{expression}}}" if bare else expression


def expressions(template: Json) -> Iterator[Expression]:
    """Every reference in a template. Raises where one is malformed."""
    if isinstance(template, str):
        yield from (part for part in parts_of(template) if isinstance(part, Expression))
    elif isinstance(template, dict | list):
        for value in template.values() if isinstance(template, dict) else template:
            yield from expressions(value)


def names(template: Json) -> set[str]:
    """The names that a template reads from its scope."""
    return {path[0] for path in paths(template)}


def paths(template: Json) -> set[tuple[str, ...]]:
    """Each name that a template reads, with the fields that it plainly goes on to."""
    found = list(expressions(template))
    if sum(each.width for each in found) > MAX_WIDTH:
        raise InvalidInput("The references together give too large a value.", hint="Select less.")
    return {path for each in found for path in _paths(each.parsed.parsed)}


def _as_text(expression: Expression, scope: Mapping[str, Json]) -> str:
    value = expression.value(scope)
    if value is None:
        raise InvalidInput(
            f"${{{expression.source}}} has no value to put in the text.",
            hint=f"Check the path, or give a default: ${{{expression.source} || ''}}",
        )
    return value if isinstance(value, str) else json.dumps(value)


def parts_of(text: str) -> list[str | Expression]:
    """A string's own text and its references, in order."""
    parts: list[str | Expression] = []
    at = 0
    while opening := _OPENING.search(text, at):
        parts.append(text[at : opening.start()])
        if opening[0] == "$${":
            parts.append("${")
            at = opening.end()
        else:
            at = _closing(text, opening.end())
            parts.append(_compile(text[opening.end() : at - 1].strip()))
    return [part for part in (*parts, text[at:]) if part != ""]


def _closing(text: str, start: int) -> int:
    depth = 1
    for token in _TOKEN.finditer(text, start, start + MAX_LENGTH):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return token.end()
    raise InvalidInput(
        f"{text[start - 2 : start + 30]!r} is not closed within {MAX_LENGTH} characters.",
        hint="For a literal ${ write $${.",
    )


@functools.lru_cache(maxsize=512)
def _compile(source: str) -> Expression:
    try:
        parsed = jmespath.compile(source)
        width, called = _width(parsed.parsed), _functions_in(parsed.parsed)
        read = frozenset(path[0] for path in _paths(parsed.parsed))
    except (JMESPathError, RecursionError) as error:
        raise InvalidInput(
            f"${{{source[:100]}}} is not JMESPath: {str(error).partition(chr(10))[0][:200]}",
            hint=_respelling(source)
            or "Quote text as 'text' and numbers as `1`. For a literal ${ write $${.",
        ) from None
    if width > MAX_WIDTH:
        raise InvalidInput(f"${{{source[:100]}}} gives too large a value.", hint="Select less.")
    for name in sorted(called - _Functions.FUNCTION_TABLE.keys()):
        raise InvalidInput(
            f"${{{source[:100]}}} calls {name[:100]}(), and there is no such function.",
            hint=did_you_mean(name[:100], _Functions.FUNCTION_TABLE)
            or f"There are: {', '.join(_Functions.FUNCTION_TABLE)}.",
        )
    return Expression(source, parsed, width, read, "markdown" in called)


def _respelling(source: str) -> str | None:
    """The hint for an expression that is in another language's syntax, if this makes it valid."""
    for pattern, replacement in _FOREIGN:
        source = re.sub(pattern, replacement, source)
        with contextlib.suppress(JMESPathError, RecursionError):
            jmespath.compile(source)
            return f"Write ${{{source[:200]}}}. For a literal ${{ write $${{."
    return None


def _children(node: Json) -> list[Json]:
    return [child for child in node["children"] if isinstance(child, dict)]


def _is_markdown(node: Json) -> bool:
    return bool(node["type"] == "function_expression" and node["value"] == "markdown")


def _functions_in(node: Json) -> set[str]:
    own = {node["value"]} if node["type"] == "function_expression" else set()
    return own.union(*map(_functions_in, _children(node)))


def _width(node: Json) -> int:
    widths = [_width(child) for child in _children(node)]
    if node["type"] == "function_expression" and node["value"] in ("to_string", "markdown"):
        return 2 * sum(widths)  # Escaping can double a text.
    return math.prod(widths) if node["type"] in _CHAINS else max(1, sum(widths))


def _paths(node: Json) -> set[tuple[str, ...]]:
    children = _children(node)
    match node["type"]:
        case "field":
            return {(node["value"],)}
        case "current" | "identity":
            return {(EVERYTHING,)}
        case "expref":
            return set()
        case "subexpression" if children[0]["type"] == "field":
            leading = list(itertools.takewhile(lambda child: child["type"] == "field", children))
            start, rest = tuple(child["value"] for child in leading), children[len(leading) :]
            return {start + more for child in rest[:1] for more in _paths(child)} or {start}
    children = children[:1] if node["type"] in _CHAINS else children
    return {path for child in children for path in _paths(child)}
