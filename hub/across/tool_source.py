"""The source of an entry that names its own search tool, whose answers can have any shape."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from hub.across.context import ConnectorCalls
from hub.base import json
from hub.base.errors import ConfigurationError, ToolError, did_you_mean
from hub.base.json import Json
from hub.catalog.tools import tool_name
from hub.connections import discovery
from hub.connections.reads import names_of
from hub.plugins.manifest import Spec
from hub.sdk import Lookups, Row, Search, Source

MAX_DEPTH = 5

# The usual names, the likeliest first, in lower case and without underscores.
_QUERY = "query q search searchquery searchterm term text keyword keywords"
_HITS = "results hits items matches data value values entries records documents pages issues"
_NO_HITS = "errors warnings facets suggestions aggregations tags"
_TITLE = "title summary subject name displayname plaintext filename path"
_URL = "htmlurl weburl permalink permalinkurl url link href uri self"
_TEXT = "highlight snippet excerpt description text body content"
_TIME = "updatedat updated lasteditedtime modifiedat lastmodified timestamp createdat created"
_WHO = "author creator reporter owner user"


class ToolSource(Source):
    """Only finds."""

    ctx: ConnectorCalls

    def find(self, search: Search) -> Lookups:
        words = " ".join(f'"{term}"' if " " in term else term for term in search.terms)
        return {"its search": self._search(words)}

    async def _search(self, words: str) -> list[Row]:
        connection = self.ctx.connection
        if discovery.is_pending(connection):
            await discovery.discover(connection)
        stated = connection.stated("search")
        spec = self._spec(stated["tool"])
        argument = stated.get("argument") or self._argument(spec)
        data = await self.ctx.call(spec.name, {**stated.get("args", {}), argument: words})
        if isinstance(data, str):
            data = _parsed(data)
        tool = tool_name(connection.name, spec.name)
        if isinstance(data, str):
            self.ctx.note(f"Its search gives text and no list. To read it, call {tool}.")
            return [Row(kind="result", title=data, url="", text=data)] if data.strip() else []
        if (records := _records(data)) is None:
            raise ToolError(
                f"Its answer holds no list of hits: {json.dumps(data)[:200]}",
                hint=f"For the whole answer, call {tool}.",
            )
        return [_row(record) for record in records]

    def _spec(self, name: str) -> Spec:
        connection = self.ctx.connection
        for spec in connection.specs:
            if name in names_of(connection, spec):
                return spec
        raise ConfigurationError(
            f"{connection.entry.where('search')}: search names {name}, which is not a tool there.",
            hint=did_you_mean(name, [spec.name for spec in connection.specs])
            or "See: nikhub tools list --all",
        )

    def _argument(self, spec: Spec) -> str:
        properties = spec.schema.get("properties", {})
        usual = {_folded(name): name for name in properties}
        required = spec.schema.get("required", ())
        texts = [name for name in required if properties.get(name, {}).get("type") == "string"]
        candidates = [usual[name] for name in _QUERY.split() if name in usual]
        if not candidates and len(texts) != 1:
            raise ConfigurationError(
                f"It is not clear which argument of {spec.name} takes the words.",
                hint='Write the entry\'s search as {"tool": "NAME", "argument": "NAME"}.',
            )
        return str((candidates or texts)[0])


def _parsed(text: str) -> Json:
    """The data, if a text is JSON or has JSON on each line."""
    for document in (text, f"[{','.join(filter(str.strip, text.splitlines()))}]"):
        with contextlib.suppress(ValueError):
            if isinstance(data := json.loads(document), dict | list):
                return data
    return text


def _records(data: Json) -> Sequence[Json] | None:
    """The hits, or None if they cannot be told from the rest of the answer."""
    if isinstance(data, list):
        return data
    if not isinstance(data, dict) or data.get("errors") or data.get("error"):
        return None
    lists = [
        (_folded(key), value)
        for level in _levels(data, into_lists=False)
        for key, value in level
        if isinstance(value, list) and _folded(key) not in _NO_HITS.split()
    ]
    if usual := [items for name in _HITS.split() for key, items in lists if key == name]:
        return max(usual, key=bool)
    if _text_under(data, _TITLE, depth=1) and _text_under(data, _URL, depth=1):
        return [data]
    things = [items for _, items in lists if items and isinstance(items[0], dict)]
    if len(things) > 1:
        return None
    return things[0] if things else lists[0][1] if len(lists) == 1 else None


def _row(record: Json) -> Row:
    if not isinstance(record, dict):
        return Row(kind="result", title=str(record), url="")
    url, text = _text_under(record, _URL, r"\w+://.*"), _text_under(record, _TEXT)
    title = _text_under(record, _TITLE) or text or url
    if not url and "id" in record:  # The way to ask for more of it.
        title = f"{record['id']} {title}"
    person = next((record[key] for key in record if _folded(key) in _WHO.split()), None)
    return Row(
        kind="result",
        title=title,
        url=url,
        who=_text_under({"name": person}, "name displayname login username") or None,
        time=_text_under(record, _TIME) or None,
        text=text,
    )


def _text_under(record: Json, names: str, form: str = r".*\S.*", depth: int = MAX_DEPTH) -> str:
    """The text nearest to the top that stands under one of these names."""
    for level in islice(_levels(record, into_lists=True), depth + 1):
        texts = {_folded(key): value for key, value in reversed(level) if isinstance(value, str)}
        for name in names.split():
            if re.fullmatch(form, texts.get(name, ""), re.DOTALL):
                return texts[name]
    return ""


def _levels(data: Json, *, into_lists: bool) -> Iterator[list[tuple[str, Json]]]:
    """Each level's keys and values, from the top down. A person's fields are not the thing's."""
    level: list[tuple[str, Json]] = [("", data)]
    for _ in range(MAX_DEPTH + 1):
        yield level
        below: list[tuple[str, Json]] = []
        for key, value in level:
            if isinstance(value, dict) and _folded(key) not in _WHO.split():
                below += value.items()
            elif isinstance(value, list) and into_lists:
                below += [(key, item) for item in value[:1]]
        level = below


def _folded(name: str) -> str:
    return name.replace("_", "").casefold()
