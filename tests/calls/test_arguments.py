import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.base.errors import InvalidInput
from hub.sdk.http import expand


async def test_a_schema_has_no_titles_null_unions_or_references(hub):
    assert (await hub.tool("n_notes_create_note"))["inputSchema"] == {
        "type": "object",
        "properties": {
            "book": {"type": "string", "description": "A notebook's name"},
            "text": {"type": "string"},
            "tags": {"type": "array", "items": {"type": "string"}},
            "dedupe": {"type": "boolean"},
        },
        "required": ["book", "text"],
    }


@pytest.mark.parametrize(
    ("tags", "sent"),
    [
        (["a", "b"], ["a", "b"]),
        ('["a", "b,c"]', ["a", "b,c"]),
        ("a, b", ["a", "b"]),
        ("[draft]", ["[draft]"]),
        (7, ["7"]),
        (None, []),
    ],
)
async def test_a_list_is_accepted_as_models_send_it(hub, tags, sent):
    result = await hub.call("n_notes_create_note", {"book": "work", "text": "x", "tags": tags})
    assert result.data["tags"] == sent


@pytest.mark.parametrize("spelling", ["sortBy", "sort_by", "SortBy"])
async def test_names_and_choices_may_be_spelt_loosely(hub, spelling):
    result = await hub.call("n_notes_list_notes", {"book": "work", spelling: "ID", "limit": "2"})
    assert [note["id"] for note in result.data] == [1, 2]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ({"book": "work", "id": 1, "boook": 1}, "Did you mean book?"),
        ({"book": "work"}, "Missing: id"),
        ({"book": "work", "id": "one"}, "id: This must be a whole number"),
        ({"book": 1.5, "id": 1}, "book: This must be text"),
        ({"book": "work", "id": 1, "ID": 2}, "given twice"),
        ({"book": "..", "id": 1}, "cannot be '..'"),
        ("{nope", "not valid JSON"),
        ("[1]", "must be a JSON object"),
        ('{"book":' + "[" * 100 + "]" * 100 + "}", "nest deeper"),
        ({"book": "x" * (17 << 20), "id": 1}, "exceed 16 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
async def test_bad_arguments_are_explained_and_send_nothing(hub, upstream, args, words):
    result = await hub.call("n_notes_get_note", args)
    assert result.error["type"] == "validation_error"
    assert words in result.text
    assert upstream.requests == []


@pytest.mark.parametrize("name", ["n_notes_get_not", "notes_get_note"])
async def test_a_mistyped_tool_gets_a_suggestion(hub, name):
    assert "Did you mean n_notes_get_note" in (await hub.call(name)).error["hint"]


@given(st.text())
def test_no_value_changes_the_shape_of_a_path(value):
    try:
        path = expand("/books/{book}/notes", {"book": value})
    except InvalidInput:
        assert not value or {".", ".."} & set(value.split("/"))
    else:
        assert path.count("/") == 3
        assert not set(path) & set("?#\\ \r\n")
