"""Properties of the parser and of edits, on generated files whose value and comments are known."""

import copy
import json
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hub.base.errors import ConfigurationError
from hub.config.document import Document
from hub.config.rewrite import put, remove

quick = settings(
    max_examples=150, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
names = st.sampled_from(["a", "b", "c", "", "é", '"', "//"])
scalars = st.none() | st.booleans() | st.integers(-9, 9) | st.text('a"\\/*,}\n😀', max_size=4)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner), max_leaves=6
)
objects = st.dictionaries(names, values, min_size=1, max_size=4)
GAPS = ["", "", " ", "\n", "\n  ", "\r\n\t", ' // <#> ",} \n', "/* <#>, \n} */"]


def saved(value, random):
    """`value` as JSON in some untidy layout, with a number in each comment."""

    def gap():
        return random.choice(GAPS).replace("#", str(random.randrange(10**9)))

    def write(value):
        if isinstance(value, dict):
            items = [f"{json.dumps(k)}{gap()}:{gap()}{write(v)}" for k, v in value.items()]
        elif isinstance(value, list):
            items = [write(item) for item in value]
        else:
            return json.dumps(value, ensure_ascii=random.random() < 0.5)
        opener, closer = "{}" if isinstance(value, dict) else "[]"
        trailing = random.choice(["", ","]) if items else ""
        return opener + ",".join(gap() + i + gap() for i in items) + trailing + gap() + closer

    return gap() + write(value) + gap()


def keys_of(value, key=()):
    for name, item in value.items() if isinstance(value, dict) else ():
        yield (*key, name)
        yield from keys_of(item, (*key, name))


def at(value, key):
    return at(value[key[0]], key[1:]) if key else value


def comments(text):
    return re.findall(r"<\d+>", text)


def read(text):
    return Document(text, "test")


@quick
@given(objects, values, st.randoms(use_true_random=True))
def test_adding_a_key_only_inserts_text(value, new, random):
    text = saved(value, random)
    parent = random.choice([(), *(k for k in keys_of(value) if isinstance(at(value, k), dict))])
    edited = put(read(text), (*parent, "new", "inner"), new)
    expected = copy.deepcopy(value)
    at(expected, parent)["new"] = {"inner": new}
    assert read(edited).value == expected
    remaining = iter(edited)
    assert all(character in remaining for character in text)


@quick
@given(objects, values, st.randoms(use_true_random=True))
def test_replacing_a_value_touches_nothing_around_it(value, new, random):
    text = saved(value, random)
    key = random.choice(list(keys_of(value)))
    member = read(text).trail(key)[-1]
    edited = put(read(text), key, new)
    expected = copy.deepcopy(value)
    at(expected, key[:-1])[key[-1]] = new
    assert read(edited).value == expected
    assert edited.startswith(text[: member.value_start]) and edited.endswith(text[member.end :])


@quick
@given(objects, st.randoms(use_true_random=True))
def test_removing_a_key_keeps_every_comment_outside_it(value, random):
    text = saved(value, random)
    key = random.choice(list(keys_of(value)))
    member = read(text).trail(key)[-1]
    edited = remove(read(text), key)
    expected = copy.deepcopy(value)
    del at(expected, key[:-1])[key[-1]]
    assert read(edited).value == expected
    assert comments(edited) == comments(text[: member.start] + text[member.end :])


@quick
@given(objects, values, st.sampled_from([2, 4, "\t"]), st.sampled_from(["\n", "\r\n"]))
def test_adding_then_removing_restores_a_tidy_file(value, new, indent, newline):
    text = json.dumps(value, indent=indent).replace("\n", newline)
    edited = put(read(text), ("new",), new)
    assert json.loads(edited) == value | {"new": new}
    assert set(re.findall(r"\r?\n", edited)) == {newline}
    assert remove(read(edited), ("new",)) == text


@quick
@given(objects, st.randoms(use_true_random=True))
def test_damaged_json_is_refused_or_read_as_the_standard_library_reads_it(value, random):
    text = json.dumps(value)
    cut = random.randrange(len(text))
    text = text[:cut] + random.choice(["", *'{}[]:"\\ 1e-']) + text[cut + 1 :]
    with suppress(ConfigurationError):
        ours = read(text).value
        without_trailing_commas = re.sub(r'("(?:\\.|[^"\\])*")|,\s*(?=[]}])', r"\1", text)
        assert ours == json.loads(without_trailing_commas)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", '{\n  "a": {\n    "b": 1\n  }\n}\n'),
        ("// Mine", '// Mine\n{\n  "a": {\n    "b": 1\n  }\n}\n'),
        ('{\n\t"a": {}\n}', '{\n\t"a": {\n\t\t"b": 1\n\t}\n}'),
        ('{ "a": { "x": 0 } }', '{ "a": { "x": 0, "b": 1 } }'),
        ('{"a": {\n  "x": 0 // Why\n}}', '{"a": {\n  "x": 0, // Why\n  "b": 1\n}}'),
        ('{"a": {\n  "x": 0,\n}}', '{"a": {\n  "x": 0,\n  "b": 1,\n}}'),
    ],
)
def test_new_text_follows_the_files_style(before, after):
    assert put(read(before), ("a", "b"), 1) == after


@pytest.mark.parametrize(
    ("text", "words"), [('{"a": [1]}', "not an object"), ('{"a": {}, "a": {}}', "twice")]
)
def test_an_edit_that_could_lose_a_value_is_refused(text, words):
    with pytest.raises(ConfigurationError, match=words):
        put(read(text), ("a", "b"), 1)
