"""The providers' published rules for tool definitions, written apart from the code under test."""

import re

from jsonschema import Draft202012Validator

NEVER = {"$ref", "$defs", "definitions", "$schema", "oneOf", "allOf", "not", "if", "then", "else"}
NOT_IN_ANTHROPIC_STRICT = {"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"}


def unpack(format, definitions):
    """Each definition as (name, description, schema, strict)."""
    match format:
        case "openai":
            assert all(d["type"] == "function" for d in definitions)
            pairs = [(d["function"], d["function"]["parameters"]) for d in definitions]
        case "openai-responses":
            assert all(d["type"] == "function" and "strict" in d for d in definitions)
            pairs = [(d, d["parameters"]) for d in definitions]
        case "anthropic":
            pairs = [(d, d["input_schema"]) for d in definitions]
        case "gemini":
            [group] = definitions
            pairs = [(d, d["parametersJsonSchema"]) for d in group["functionDeclarations"]]
        case "bedrock":
            pairs = [(d["toolSpec"], d["toolSpec"]["inputSchema"]["json"]) for d in definitions]
    return [(d["name"], d["description"], schema, d.get("strict", False)) for d, schema in pairs]


def nodes(schema, depth=1):
    yield schema, depth
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    children += [schema[k] for k in ("items", "additionalProperties") if k in schema]
    for child in children:
        if isinstance(child, dict):
            yield from nodes(child, depth + 1)


def is_a(kind, node):
    return node.get("type") == kind or (isinstance(node.get("type"), list) and kind in node["type"])


def check(format, definitions):
    tools = unpack(format, definitions)
    for name, description, schema, strict in tools:
        assert re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name)
        assert description.strip(), name
        assert len(description) <= 1024 or not format.startswith("openai"), name
        Draft202012Validator.check_schema(schema)
        assert schema["type"] == "object" and "anyOf" not in schema, name
        assert all(re.fullmatch(r"[A-Za-z_]\w{0,63}", key) for key in schema["properties"]), name
        for node, depth in nodes(schema):
            assert not NEVER & node.keys(), name
            assert "items" in node or not is_a("array", node), name
            assert all(isinstance(choice, str | None) for choice in node.get("enum", [])), name
            if strict:
                check_strict(format, node, depth)
    if format in ("anthropic", "bedrock"):
        strict_schemas = [schema for _, _, schema, strict in tools if strict]
        everything = [node for schema in strict_schemas for node, _ in nodes(schema)]
        optional = [set(n.get("properties", [])) - set(n.get("required", [])) for n in everything]
        assert len(strict_schemas) <= 20
        assert sum(map(len, optional)) <= 24
        assert sum("anyOf" in n or isinstance(n.get("type"), list) for n in everything) <= 16


def check_strict(format, node, depth):
    assert format != "gemini"
    assert "type" in node or "anyOf" in node
    assert depth <= 10 or node == {"type": "null"}
    if is_a("object", node):
        assert node["additionalProperties"] is False
        if format.startswith("openai"):
            assert set(node["required"]) == set(node["properties"])
    if "enum" in node and is_a("null", node):
        assert None in node["enum"]
    if not format.startswith("openai"):
        assert not NOT_IN_ANTHROPIC_STRICT & node.keys()
        assert node.get("minItems", 0) <= 1
