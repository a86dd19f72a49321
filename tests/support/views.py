"""Proof that a view reads only fields that exist. A misspelt one would just give None for ever.

    check_view(ISSUE, openapi.github().shape("issue"))                 # against a schema,
    check_view(MESSAGE, *(m for r in recordings("slack/message_*") for m in r.body["messages"]))
    check_view(ISSUE, graphql.linear().run(QUERY, {"id": "ENG-1"})["issue"])   # or payloads
    check_view(lambda raw: message(raw, names), *payloads, allow=["edited.ts"])   # any function

A field exists if any source has it; `allow` lists those that are known from elsewhere. The view
runs on payloads that note each key that is asked for, so callables are covered. It runs again
with each field flipped in turn, a value to null and a null or empty list to an object, which
reaches the fallback in `raw["a"] or raw["b"]` and what lies under a null. A branch that depends
on a particular value is reached only if you give a payload with that value.
"""

from contextlib import suppress

from tests.support import SpecViolation
from tests.support.schemas import Shape


def check_view(view, *sources, allow=()):
    shapes = [source for source in sources if isinstance(source, Shape)]
    payloads = [source for source in sources if not isinstance(source, Shape)]
    known = {path for payload in payloads for path in _paths(payload, ())}
    known |= {tuple(path.split(".")) for path in allow}
    read = fields_read(view, *payloads, *(s for shape in shapes for s in shape.samples()))
    assert read, "The view read nothing, so nothing was checked."
    unknown = [path for path in read - known if not any(shape.has(path) for shape in shapes)]
    if unknown:
        listed = ", ".join(sorted(".".join(map(str, path)) for path in unknown))
        raise SpecViolation(f"The view reads fields that no source has: {listed}")


def fields_read(view, *payloads):
    """The key paths that the view asks for, ignoring list positions."""
    read = set()
    for payload in payloads:
        direct = set()
        view(_watched(payload, (), direct, None))
        read |= direct
        for flipped in direct:
            with suppress(Exception):  # The view may rightly count on that field.
                view(_watched(payload, (), read, flipped))
    return read


class _Watched(dict):
    def __init__(self, fields, path, read):
        super().__init__(fields)
        self._note = lambda key: read.add((*path, key))

    def get(self, key, default=None):
        self._note(key)
        return super().get(key, default)

    def __getitem__(self, key):
        self._note(key)
        return super().__getitem__(key)

    def __contains__(self, key):
        self._note(key)
        return super().__contains__(key)


class _Probe(_Watched):
    def __bool__(self):
        return True


def _watched(value, path, read, flipped):
    if path == flipped:
        probe = _Probe({}, path, read)
        return probe if value is None else [probe] if value == [] else None
    if isinstance(value, list):
        return [_watched(item, path, read, flipped) for item in value]
    if isinstance(value, dict):
        fields = {key: _watched(item, (*path, key), read, flipped) for key, item in value.items()}
        return _Watched(fields, path, read)
    return value


def _paths(value, path):
    yield path
    if isinstance(value, list):
        for item in value:
            yield from _paths(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _paths(item, (*path, key))
