"""From a typed function to its JSON Schema and its validator."""

import functools
import inspect
from collections.abc import Callable, Mapping
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.alias_generators import to_camel

from hub.base import validation
from hub.base.errors import InvalidInput
from hub.base.json import Json
from hub.sdk import Context
from hub.sdk.arguments import CLEARS
from hub.sdk.declarations import check_annotation, check_body, is_change

_CONFIG = ConfigDict(extra="forbid", allow_inf_nan=False)
_SUBSCHEMAS = ("items", "additionalProperties", "anyOf", "oneOf", "allOf", "prefixItems")
_PLAIN = (None, Union, UnionType)
_UNSAID = ("title", "$defs", "default", "discriminator")


class FunctionSignature:
    """What a function takes and returns. Refuses one whose `Change` would never be sent."""

    def __init__(self, function: Callable[..., Any]) -> None:
        hints = get_type_hints(function, include_extras=True)
        given = inspect.signature(function).parameters.values()
        parameters = [p for p in given if hints.get(p.name) is not Context]
        self.takes_context = len(parameters) < len(given)
        returned = hints.get("return")
        self.returns_change = is_change(returned)
        check_annotation(function, returned, applied=True)
        if not self.returns_change:
            check_body(function)
        self.returns_text = (
            str in (returned, *get_args(returned)[:1]) and get_origin(returned) in _PLAIN
        )
        self.description = " ".join((inspect.getdoc(function) or "").split())
        optional = [p for p in parameters if p.default is not p.empty]
        self._optional = {_alias(p) for p in optional}
        self.clearable = {_alias(p) for p in optional if _clears(hints.get(p.name))}
        # Numbered fields leave a parameter free to be called `json`, `copy` or `schema`.
        self._names = {f"p{place}": p.name for place, p in enumerate(parameters)}
        fields: dict[str, Any] = {
            key: _field(p, hints.get(p.name, Any))
            for key, p in zip(self._names, parameters, strict=True)
        }
        self._model: type[BaseModel] = create_model("Arguments", __config__=_CONFIG, **fields)

    def schema(self) -> dict[str, Json]:
        """The JSON Schema of the arguments, under their camelCase names."""
        schema: dict[str, Json] = lean(self._model.model_json_schema())
        schema.pop("additionalProperties", None)  # We say so in the error, for fewer tokens.
        return {"type": "object", "properties": {}} | schema

    def not_given(self, arguments: Mapping[str, Json]) -> set[str]:
        """The optional arguments that are blank without meaning "clear it".

        One blank that cannot clear shows a caller who fills in everything, so then none does.
        """
        blank = {name for name in self._optional & arguments.keys() if _is_blank(arguments[name])}
        clearing = {
            name
            for name in blank & self.clearable
            if name not in self._lists or arguments[name] == []
        }
        return blank if blank - clearing else set()

    @functools.cached_property
    def _lists(self) -> set[str]:
        properties = self.schema()["properties"]
        return {name for name, about in properties.items() if about.get("type") == "array"}

    def bind(self, arguments: Mapping[str, Json]) -> dict[str, Any]:
        """Validate wire arguments, and give them under the function's own names."""
        try:
            values = self._model.model_validate(arguments).__dict__
        except ValidationError as error:
            faults = error.errors(include_input=False)[:5]
            said = (f"{'.'.join(map(str, f['loc']))}: {validation.reason(f)}" for f in faults)
            raise InvalidInput(" ".join(said)) from None
        return {name: values[key] for key, name in self._names.items()}


@functools.lru_cache(maxsize=4096)
def signature_of(function: Callable[..., Any]) -> FunctionSignature:
    """A function's signature, built once."""
    return FunctionSignature(function)


def _field(parameter: inspect.Parameter, hint: Any) -> tuple[Any, Any]:
    options: dict[str, Any] = {"alias": _alias(parameter)}
    if description := _description(hint):
        options["description"] = description
    default = ... if parameter.default is parameter.empty else parameter.default
    return hint, Field(default, **options)


def _alias(parameter: inspect.Parameter) -> str:
    return to_camel(parameter.name.rstrip("_"))


def _clears(hint: Any) -> bool:
    return hint is CLEARS or any(map(_clears, get_args(hint)))


def _is_blank(value: Json) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, str) and not item.strip() for item in value)
    return not value.strip() if isinstance(value, str) else value == {}


def _description(hint: Any) -> str | None:
    """The plain string in `Annotated[T, "like this"]`, also within `... | None`."""
    if get_origin(hint) is Annotated:
        texts = [note for note in hint.__metadata__ if isinstance(note, str)]
        return texts[-1] if texts else None
    members = get_args(hint)
    return _description(members[0]) if type(None) in members else None


def lean(schema: Json, definitions: Json = None, within: tuple[str, ...] = ()) -> Json:
    """A pydantic schema with references inlined, and no titles, null unions or empty defaults."""
    if isinstance(schema, list):
        return [lean(member, definitions, within) for member in schema]
    if not isinstance(schema, dict):
        return schema
    definitions = definitions or schema.get("$defs")
    if reference := schema.get("$ref"):
        name = reference.rpartition("/")[2]
        target = {"type": "object"} if name in within else definitions[name]
        siblings = {key: value for key, value in schema.items() if key != "$ref"}
        return lean(target | siblings, definitions, (*within, name))
    result = {key: value for key, value in schema.items() if key not in _UNSAID}
    if schema.get("default"):
        result["default"] = schema["default"]
    for key in result.keys() & _SUBSCHEMAS:
        result[key] = lean(result[key], definitions, within)
    if "properties" in result:
        members = result["properties"].items()
        result["properties"] = {key: lean(value, definitions, within) for key, value in members}
    if "const" in result:
        result["enum"] = [result.pop("const")]
    if "anyOf" in result:
        options = [option for option in result.pop("anyOf") if option != {"type": "null"}]
        result = options[0] | result if len(options) == 1 else {"anyOf": options} | result
    return result
