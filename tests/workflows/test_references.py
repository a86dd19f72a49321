import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.base.errors import InvalidInput
from hub.workflows.references import fill, holds, names

SCOPE = {"a": {"n": 7, "tags": ["x", "y"], "none": None}, "b": [{"id": 1}, {"id": 2}]}


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("${a.n}", 7),
        ("#${a.n}: ${a.tags}", '#7: ["x","y"]'),
        ("${b[].{number: id}}", [{"number": 1}, {"number": 2}]),
        ("${join('}', a.tags)}", "x}y"),
        ("$${HOME} costs $5 {x}", "${HOME} costs $5 {x}"),
        ({"k": ["${a.none}", "${a.none || 'd'}!"]}, {"k": [None, "d!"]}),
    ],
)
def test_a_reference_gives_its_value_or_its_text(template, value):
    assert fill(template, SCOPE) == value


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("see ${a.none}", "has no value"),
        ("${a.n", "not closed"),
        ("${a..n}", "not JMESPath"),
        ("${nope(a)}", "no such function"),
        ("${" + "(" * 900 + "a" + ")" * 900 + "}", "not JMESPath"),
        ("${a" + "|[@,@]" * 60 + "}", "gives too large a value"),
    ],
    ids=lambda value: value[:16],
)
def test_a_bad_reference_is_explained(template, words):
    with pytest.raises(InvalidInput, match=words):
        fill(template, SCOPE)


def test_the_names_that_a_template_reads():
    assert names(["${a.b[?c == d].e}", "${length(f) > `1` && sort_by(g, &h)}"]) == {"a", "f", "g"}


def test_truth_is_that_of_jmespath():
    assert [holds(c, {"zero": 0, "empty": []}) for c in ("zero", "${empty}", False)] == [
        *(True, False, False)
    ]


@given(st.text(alphabet="${}a.'`\"\\[]|@ ", max_size=20))
def test_a_value_is_never_read_as_a_template_and_no_template_crashes(text):
    assert fill("<${v}>", {"v": text}) == f"<{text}>"
    assert fill(text.replace("${", "$${"), {}) == text or "$${" in text
    try:
        fill(text, SCOPE)
    except InvalidInput as error:
        assert error.message
