import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from hub.base.errors import InvalidInput
from hub.base.json import dumps
from hub.catalog.providers import (
    FORMATS,
    ToolCall,
    definitions,
    portable,
    problems,
    result_messages,
    tool_calls,
)
from tests.catalog import provider_rules

TEXT = {"type": "string"}


def tool(properties=None, name="notes_add_note", reads=False, **schema):
    return {
        "name": name,
        "description": "Add a note.",
        "inputSchema": {"type": "object", "properties": properties or {}, **schema},
        "annotations": {"readOnlyHint": reads},
    }


def exported(definition, format="openai", strict=False):
    listed = definitions([definition], format, strict=strict)
    provider_rules.check(format, listed)
    [(_, _, schema, is_strict)] = provider_rules.unpack(format, listed)
    return schema, is_strict


def accepts(schema, value):
    return Draft202012Validator(schema).is_valid(value)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("schema", [None, {}, {"type": "object"}])
def test_a_tool_without_arguments_still_has_properties(format, strict, schema):
    sent, _ = exported({"name": "ping", "inputSchema": schema}, format, strict)
    assert (sent["type"], sent["properties"]) == ("object", {})


def test_strict_keeps_optional_arguments_as_required_and_nullable():
    arguments = {
        "title": TEXT,
        "labels": {"type": "array", "items": TEXT},
        "state": {"enum": ["open", "closed"], "default": "open"},
        "id": {"anyOf": [TEXT, {"type": "integer"}]},
    }
    schema, strict = exported(tool(arguments, required=["title"]), strict=True)
    assert strict
    assert schema["required"] == ["title", "labels", "state", "id"]
    assert accepts(schema, {"title": "a", "labels": None, "state": None, "id": None})
    assert not accepts(schema, {"title": None, "labels": None, "state": None, "id": None})
    assert schema["properties"]["state"]["description"] == '(default: "open")'


@pytest.mark.parametrize("format", FORMATS)
def test_references_are_inlined(format):
    defs = {"State": {"enum": ["open"]}, "a/b": {"type": "object", "properties": {"x": TEXT}}}
    arguments = {
        "state": {"$ref": "#/$defs/State", "description": "Which."},
        "line": {"allOf": [{"$ref": "#/$defs/a~1b"}]},
        "lost": {"$ref": "https://example.com/elsewhere.json"},
    }
    schema, _ = exported(tool(arguments, **{"$defs": defs}), format)
    assert schema["properties"] == {
        "state": {"type": "string", "enum": ["open"], "description": "Which."},
        "line": {"type": "object", "properties": {"x": TEXT}},
        "lost": {},
    }


def test_a_schema_that_holds_itself_is_cut_where_it_repeats():
    tree = {"type": "object", "properties": {"children": {"items": {"$ref": "#/$defs/Tree"}}}}
    schema, _ = exported(tool({"tree": {"$ref": "#/$defs/Tree"}}, **{"$defs": {"Tree": tree}}))
    assert schema["properties"]["tree"]["properties"]["children"]["items"] == {"type": "object"}


def test_references_that_multiply_stay_small():
    defs = {
        f"L{n}": {"type": "object", "properties": {k: {"$ref": f"#/$defs/L{n + 1}"} for k in "abc"}}
        for n in range(40)
    }
    schema = portable({"$ref": "#/$defs/L0", "$defs": defs})
    assert len(dumps(schema)) < 100_000


def test_a_union_at_the_root_becomes_one_object():
    def branch(kind, field):
        return {"properties": {"kind": {"const": kind}, field: TEXT}, "required": ["kind", field]}

    schema = portable({"oneOf": [branch("id", "id"), branch("url", "url")]})
    assert schema["required"] == ["kind"]
    assert accepts(schema, {"kind": "id", "id": "1"})
    assert accepts(schema, {"kind": "url", "url": "u"})
    assert not accepts(schema, {"kind": "other"})


def test_arguments_named_like_keywords_survive():
    arguments = dict.fromkeys(["title", "type", "default", "properties", "required"], TEXT)
    assert exported(tool(arguments))[0]["properties"] == arguments


@pytest.mark.parametrize("format", ["openai", "anthropic"])
def test_strict_takes_a_free_form_object_as_text(format):
    step = {"type": "object", "properties": {"tool": TEXT, "args": {"type": "object"}}}
    arguments = {"args": {"type": "object"}, "steps": {"type": "array", "items": step}}
    schema, strict = exported(tool(arguments, required=["args", "steps"]), format, strict=True)
    assert strict
    assert accepts(schema, {"args": '{"a": 1}', "steps": "[]"})
    assert '"tool":{"type":"string"}' in schema["properties"]["steps"]["description"]


@pytest.mark.parametrize(
    ("definition", "reason"),
    [
        (tool({"value": {}}), "value has no type"),
        (tool({"body": {"anyOf": [TEXT, {"type": "object"}]}}), "body is a free-form object"),
        (tool(additionalProperties=TEXT), "arguments of any name"),
        (tool({"zone": {"enum": [f"z{n}" for n in range(1001)]}}), "the limit is 1000"),
    ],
)
def test_what_strict_cannot_say_is_sent_as_an_ordinary_tool(definition, reason):
    assert exported(definition, strict=True) == exported(definition)
    [problem] = problems(definition, "openai", strict=True)
    assert reason in problem


@pytest.mark.parametrize("format", ["anthropic", "bedrock"])
def test_the_caps_of_a_request_are_spent_on_writes_first(format):
    tools = [tool({"a": TEXT, "b": TEXT}, name=f"t{n}", reads=n < 25) for n in range(30)]
    listed = definitions(tools, format, strict=True)
    provider_rules.check(format, listed)
    flags = [strict for *_, strict in provider_rules.unpack(format, listed)]
    assert flags == [True] * 7 + [False] * 18 + [True] * 5


def test_problems_name_each_broken_rule():
    bad = {**tool({"X-Id": TEXT}, name="1st tool"), "description": " "}
    assert len(problems(bad, "gemini")) == 3
    assert problems(tool({"X-Id": TEXT}), "anthropic") == []
    wordy = {**tool(), "description": "word " * 300}
    assert problems(wordy, "openai") == ["The description is over 1024 characters."]
    assert definitions([wordy], "openai")[0]["function"]["description"].endswith("…")


NAMES = st.sampled_from(["a", "b", "type", "items"])
LEAVES = st.sampled_from(
    [
        *({"type": kind} for kind in ("string", "integer", "boolean", "object", "array")),
        *(True, {}, {"enum": [1, 2]}, {"const": "x"}, {"type": ["string", "null"]}),
        {"type": "number", "minimum": 1, "title": "N"},
        {"type": "string", "pattern": "^(?!y)", "maxLength": 3},
        {"$ref": "#/$defs/Tree"},
    ]
)
DEFS = {"Tree": {"type": "object", "properties": {"a": {"$ref": "#/$defs/Tree"}}}}
SCHEMAS = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.fixed_dictionaries({"type": st.just("array"), "items": inner}),
        st.fixed_dictionaries(
            {"type": st.just("object"), "properties": st.dictionaries(NAMES, inner)},
            optional={"required": st.lists(NAMES, unique=True), "additionalProperties": inner},
        ),
        *(
            st.fixed_dictionaries({word: st.lists(inner, min_size=1, max_size=3)})
            for word in ("anyOf", "oneOf", "allOf")
        ),
    ),
    max_leaves=8,
)
VALUES = st.recursive(
    st.sampled_from([None, True, 1, 2.5, "x", "y"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(SCHEMAS, st.booleans())
def test_any_schema_passes_every_providers_rules(schema, at_root):
    schema = schema if at_root and schema is not True else {"properties": {"a": schema}}
    definition = {**tool(), "inputSchema": {**schema, "$defs": DEFS}}
    untouched = copy.deepcopy(definition)
    for format, strict in [("gemini", False), ("openai", True), ("anthropic", True)]:
        exported(definition, format, strict)
    assert definition == untouched


@settings(derandomize=True, max_examples=150, deadline=None)
@given(SCHEMAS, st.lists(VALUES, min_size=3, max_size=6))
def test_the_portable_form_accepts_whatever_the_original_does(schema, values):
    original = {"type": "object", "properties": {"a": schema}, "$defs": DEFS}
    for value in values:
        assert accepts(portable(original), {"a": value}) or not accepts(original, {"a": value})


@pytest.mark.parametrize(
    ("text", "arguments"),
    [('{"a": 1}', {"a": 1}), ("", {}), ("null", {}), ('{"a": ', '{"a": '), ("[1]", "[1]")],
)
def test_arguments_that_are_no_object_come_back_as_text(text, arguments):
    call = {"id": "c1", "type": "function", "function": {"name": "t", "arguments": text}}
    assert tool_calls("openai", {"tool_calls": [call]}) == [ToolCall("c1", "t", arguments)]


def test_calls_are_found_at_every_level_of_a_response():
    part = {"functionCall": {"name": "t"}}
    content = {"role": "model", "parts": [{"text": "One moment."}, part]}
    response = {"candidates": [{"content": content}]}
    for output in (response, response["candidates"][0], content, content["parts"], part):
        assert tool_calls("gemini", output) == [ToolCall(None, "t", {})]
    assert tool_calls("gemini", {"candidates": []}) == []


def test_the_wrong_format_is_not_taken_for_a_finished_turn():
    message = {"content": [{"type": "tool_use", "id": "1", "name": "t", "input": {}}]}
    with pytest.raises(InvalidInput, match="Use 'anthropic'"):
        tool_calls("openai", message)
    with pytest.raises(InvalidInput, match="parsed JSON"):
        tool_calls("anthropic", dumps(message))
    with pytest.raises(InvalidInput, match="Pick: openai"):
        definitions([], "claude")


@pytest.mark.parametrize("format", FORMATS)
def test_nothing_in_gives_nothing_out(format):
    assert definitions([], format) == []
    assert tool_calls(format, {"role": "assistant", "content": "Done."}) == []
    assert result_messages(format, []) == []


@pytest.mark.parametrize("format", FORMATS)
def test_a_result_is_never_blank_and_a_failure_says_so(format):
    call = ToolCall("c1", "t", {})
    sent = dumps(result_messages(format, [(call, "", False), (call, "No such note.", True)]))
    assert "(empty)" in sent
    assert "Error: No such note." in sent
