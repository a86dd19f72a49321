import pytest
from pydantic import BaseModel, Field, ValidationError

from hub.base import validation


class Limits(BaseModel, extra="forbid"):
    name: str = Field(max_length=5)
    count: int = Field(1, ge=1)
    seconds: float = 1
    on: bool = False
    tags: list[str] = []
    more: "Limits | None" = None


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"count": "n/a"}, "This must be a whole number."),
        ({"count": 1.5}, "This must be a whole number."),
        ({"count": 0}, "This must be greater than or equal to 1."),
        ({"seconds": "n/a"}, "This must be a number."),
        ({"on": "n/a"}, "This must be true or false."),
        ({"name": 1}, "This must be text."),
        ({"name": "too long"}, "This must have at most 5 characters."),
        ({"tags": 1}, "This must be a list."),
        ({"more": 1}, "This must be an object."),
        ({"more": {}}, "This is required."),
        ({"more": {"nmae": "a"}}, "This key is not known."),
    ],
)
def test_a_slip_is_explained_in_ordinary_words(given, said):
    with pytest.raises(ValidationError) as raised:
        Limits.model_validate({"name": "a"} | given)
    assert validation.reason(validation.first_fault(raised.value)) == said
