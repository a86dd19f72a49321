"""GitHub's and Figma's OpenAPI documents: strict about requests, lenient about replies.

    spec = openapi.github()                        # or openapi.figma()
    upstream.checks.append(spec.check)             # a request that breaks the spec fails the test
    upstream.otherwise.handles(spec.answer)        # checks, then gives the spec's own example
    upstream.otherwise.handles(spec.generate)      # checks, then makes up every field
    spec.check_reply(request, 200, body)
    spec.find(request).template                    # also .definition, for scopes and the like
    spec.shape("issue"), spec.reply_shape("GET", "/search/code").at("items")   # for check_view

Send `/graphql` to `tests.support.graphql` by a route of its own; `check` lets it pass.
"""

import re
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from urllib.parse import unquote

import yaml

from hub.base import json
from hub.testing import Answer
from hub.testing.upstream import path_pattern
from tests.support import SpecViolation, downloads
from tests.support.schemas import Shape, resolve

METHODS = ("get", "post", "put", "patch", "delete", "head")


@cache
def github():
    source = downloads.package("@octokit/openapi") / "generated/api.github.com.json"
    return OpenApi(json.loads(source.read_bytes()), elsewhere={"/graphql"})


@cache
def figma():
    source = downloads.package("@figma/rest-api-spec") / "openapi/openapi.yaml"
    return OpenApi(downloads.parsed(source, _yaml_as_json))


def _yaml_as_json(text):
    return json.loads(json.encode(yaml.safe_load(text)))


@dataclass(frozen=True, repr=False)
class Endpoint:
    method: str
    template: str
    definition: dict
    parameters: list

    def values(self, path):
        """The path's parameters; None if the path is another endpoint's."""
        if not path.startswith(self.template.partition("{")[0]):
            return None
        template = self.template
        for parameter in self.parameters:
            if parameter.get("x-multi-segment"):
                template = template.replace(f"{{{parameter['name']}}}", f"{{+{parameter['name']}}}")
        match = _pattern(template).fullmatch(path)
        names = re.findall(r"\{(.+?)\}", self.template)
        return match and dict(zip(names, map(unquote, match.groups()), strict=True))


_pattern = cache(path_pattern)


class OpenApi:
    def __init__(self, document, elsewhere=()):
        self.document = document
        self._elsewhere = elsewhere
        self._endpoints = [
            Endpoint(method.upper(), template, item[method], self._parameters(item, item[method]))
            for template, item in document["paths"].items()
            for method in METHODS
            if method in item
        ]
        # The most literal template wins: /issues/comments before /issues/{number}.
        self._endpoints.sort(key=lambda endpoint: -len(re.sub(r"\{.+?\}", "", endpoint.template)))

    def find(self, request):
        for endpoint in self._endpoints:
            if endpoint.method == request.method and endpoint.values(request.path) is not None:
                return endpoint
        raise SpecViolation(f"The spec has no {request.method} {request.path}.")

    def check(self, request):
        if request.path not in self._elsewhere:
            endpoint = self.find(request)
            faults = [*self._parameter_faults(endpoint, request), *self._body(endpoint, request)]
            _object_to(endpoint, faults)

    def check_reply(self, request, status, body):
        endpoint = self.find(request)
        responses = endpoint.definition["responses"]
        if str(status) not in responses:
            _object_to(endpoint, [f"answers {', '.join(responses)}, never {status}"])
        if media := self._media(responses[str(status)]):
            _object_to(endpoint, self._shape(media).faults(body, strict=False))

    def answer(self, request):
        return self.generate(request, prefer_example=True)

    def generate(self, request, *, prefer_example=False):
        self.check(request)
        status, media = self._success(self.find(request))
        if not media:
            return Answer(status=status)
        if prefer_example and media.get("examples"):
            example = resolve(next(iter(media["examples"].values())), self.document)["value"]
            if not self._shape(media).faults(example, strict=False):
                return Answer(deepcopy(example), status)
        return Answer(self._shape(media).sample(), status)

    def shape(self, name):
        return Shape(self.document["components"]["schemas"][name], self.document)

    def reply_shape(self, method, template):
        [endpoint] = [e for e in self._endpoints if (e.method, e.template) == (method, template)]
        return self._shape(self._success(endpoint)[1])

    def _success(self, endpoint):
        status, response = min(endpoint.definition["responses"].items())
        return int(status), self._media(response)

    def _media(self, holder):
        return resolve(holder, self.document).get("content", {}).get("application/json")

    def _shape(self, holder):
        return Shape(holder.get("schema", {}), self.document)

    def _parameters(self, *holders):
        return [resolve(p, self.document) for h in holders for p in h.get("parameters", ())]

    def _parameter_faults(self, endpoint, request):
        given = {("path", name): [text] for name, text in endpoint.values(request.path).items()}
        for name, text in request.query_pairs:
            given.setdefault(("query", name), []).append(text)
        for parameter in endpoint.parameters:
            place, name = parameter["in"], parameter["name"]
            if texts := given.pop((place, name), None):
                faults = text_faults(self._shape(parameter), texts)
                yield from (f"{place} parameter {name}: {fault}" for fault in faults)
            elif place == "query" and parameter.get("required"):
                yield f"query parameter {name} is required"
        yield from (f"unknown {place} parameter {name!r}" for place, name in given)

    def _body(self, endpoint, request):
        declared = resolve(endpoint.definition.get("requestBody", {}), self.document)
        kind = request.headers.get("content-type", "").partition(";")[0]
        if not request.content:
            return ["a body is required"] if declared.get("required") else []
        if kind not in declared.get("content", ()):
            return [f"takes no body of type {kind!r}"]
        if kind != "application/json":
            return []
        return self._shape(declared["content"][kind]).faults(request.json, strict=True)


def text_faults(shape, texts):
    """The faults of a value that was sent as text, unless some reading of it fits."""
    readings = [texts, [_typed(text) for text in texts]]
    if len(texts) == 1:
        readings = [texts[0], _typed(texts[0]), texts[0].split(","), readings[1]]
    faults = [shape.faults(reading, strict=True) for reading in readings]
    return faults[0] if all(faults) else []


def _typed(text):
    try:
        value = json.loads(text)
    except ValueError:
        return text
    return text if value is None else value


def _object_to(endpoint, faults):
    if faults:
        raise SpecViolation(f"{endpoint.method} {endpoint.template}: {'; '.join(faults)}")
