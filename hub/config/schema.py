"""A JSON Schema of nikcli.json and nikhub.json, for editors."""

from collections.abc import Mapping

from hub.base.json import Json
from hub.config.fields import ENTRY_FIELDS, HUB_FIELDS, NAME, TEXT, Field

_REFERENCE = {"type": "string", "pattern": r"\{(env|file):.+\}"}


def json_schema(types: Mapping[str, Mapping[str, Json]]) -> dict[str, Json]:
    """`types` maps each connector type to the JSON Schema of its plugin's settings.

    No key is required, since one file may hold only a part of an entry.
    """
    common = {name: _property(field) for name, field in ENTRY_FIELDS.items()}
    common["tools"] = _closed({name: common.pop(f"tools.{name}") for name in ("allow", "deny")})
    if types:
        common["type"] |= {"enum": sorted(types)}
    by_type = [
        {
            "if": {"properties": {"type": {"const": type}}, "required": ["type"]},
            "then": {"$ref": f"#/$defs/{type}"},
        }
        for type in types
    ]
    entry = {"type": "object", "properties": common, **({"allOf": by_type} if types else {})}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "nikhub config",
        "type": "object",
        "allowComments": True,  # These two are read by VS Code.
        "allowTrailingCommas": True,
        "properties": {
            "connectors": {
                "description": "Connectors, by name.",
                "type": "object",
                "propertyNames": {"pattern": f"^{NAME.pattern}$"},
                "additionalProperties": entry,
            },
            "hub": _closed({name: _property(field) for name, field in HUB_FIELDS.items()}),
        },
        "$defs": {type: _entry_of(type, settings, common) for type, settings in types.items()},
    }


def public_settings(schema: Mapping[str, Json], type: str) -> set[str]:
    """The keys that `json_schema` gave a type and that hold no secret."""
    properties = schema["$defs"].get(type, {}).get("properties", {})
    return {name for name, declared in properties.items() if not _holds_secret(declared)}


def _holds_secret(schema: Json) -> bool:
    if isinstance(schema, dict):
        return schema.get("writeOnly") is True or any(map(_holds_secret, schema.values()))
    return isinstance(schema, list) and any(map(_holds_secret, schema))


def _property(field: Field) -> dict[str, Json]:
    is_text = field.kind.schema == TEXT.schema
    allowed = field.kind.schema if is_text else {"anyOf": [field.kind.schema, _REFERENCE]}
    return {"description": field.description, **allowed}


def _closed(properties: Mapping[str, Json]) -> dict[str, Json]:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _entry_of(type: str, settings: Mapping[str, Json], common: Mapping[str, Json]) -> Json:
    moved = _rebased(settings, f"#/$defs/{type}")
    entry = _closed(dict.fromkeys(common, True) | moved.get("properties", {}))
    return entry | {key: moved[key] for key in ("$defs", "additionalProperties") if key in moved}


def _rebased(schema: Json, base: str) -> Json:
    """The schema with its own references pointing to where it now stands."""
    if isinstance(schema, list):
        return [_rebased(item, base) for item in schema]
    if not isinstance(schema, Mapping):
        return schema
    moved = {key: _rebased(value, base) for key, value in schema.items()}
    if isinstance(target := moved.get("$ref"), str) and target.startswith("#"):
        moved["$ref"] = base + target[1:]
    return moved
