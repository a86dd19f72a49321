"""Slack's Web API reference: method names, arguments, scopes and sample replies.

spec = slack.methods()
upstream.checks.append(spec.check)             # paths outside /api/, such as uploads, pass
upstream.otherwise.handles(spec.answer)        # checks, then gives the reference's sample
spec["chat.postMessage"]["scopes"]["bot"], spec.example("conversations.replies")
slack.arguments(request)                       # from the query, the form or the JSON
"""

from copy import deepcopy
from functools import cache

from hub.base import json
from tests.support import SpecViolation
from tests.support.openapi import text_faults
from tests.support.recordings import shared
from tests.support.schemas import Shape


@cache
def methods():
    reference = json.loads(shared("specs/slack-methods.json").read_bytes())
    examples = json.loads(shared("specs/slack-doc-examples.json").read_bytes())
    return Methods(reference["methods"], examples)


def arguments(request):
    return request.query | (request.form or request.json or {})


class Methods:
    def __init__(self, definitions, examples):
        self._definitions = definitions
        self._examples = examples

    def __getitem__(self, name):
        if name not in self._definitions:
            raise SpecViolation(f"Slack has no method {name}.")
        return self._definitions[name]

    def check(self, request):
        if request.path.startswith("/api/"):
            name = request.path.removeprefix("/api/")
            if faults := list(_faults(self[name], request)):
                raise SpecViolation(f"{name}: {'; '.join(faults)}")

    def example(self, name):
        return deepcopy(self._examples.get(name, {}).get("success") or {"ok": True})

    def answer(self, request):
        self.check(request)
        return self.example(request.path.removeprefix("/api/"))


def _faults(method, request):
    if request.method not in ("POST", method["http_method"]):
        yield f"is not called by {request.method}"
    if request.json is not None and not method["accepts_json"]:
        yield "does not accept JSON"
    if request.content and request.json is None and request.form is None:
        yield "the body is neither JSON nor a form"
    given = arguments(request)
    yield from (f"{name} is required" for name in method["required"] if name not in given)
    for name, value in given.items():
        if name not in method["args"]:
            yield f"unknown argument {name!r}"
            continue
        # The reference types arguments as a form carries them, so JSON is checked as its text.
        text = value if isinstance(value, str) else json.dumps(value)
        schema = {key: rule for key, rule in method["args"][name].items() if key != "required"}
        yield from (f"{name}: {fault}" for fault in text_faults(Shape(schema, {}), [text]))
