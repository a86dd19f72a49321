import pytest
from typing_extensions import TypedDict

from hub import Hub
from hub.sdk import Auth, Connector, Context, NotFound


class Reminder(TypedDict, total=False):
    day: str
    hour: int


class Notebook:
    """A small connector, and the notes that reached it."""

    def __init__(self):
        self.notes = []
        self.connector = Connector("notes", auth=Auth(required=False))

        @self.connector.write(core=True)
        async def notes_add_note(
            ctx: Context,
            text: str,
            labels: list[str] | None = None,
            reminder: Reminder | None = None,
            config: dict[str, str] | None = None,
        ):
            """Add a note."""
            given = {"text": text, "labels": labels, "reminder": reminder, "config": config}
            self.notes.append({name: value for name, value in given.items() if value is not None})
            return f"Added note {len(self.notes)}."

        @self.connector.read(core=True)
        async def notes_get_note(ctx: Context, number: int):
            """Read a note."""
            if not 0 < number <= len(self.notes):
                raise NotFound(f"There is no note {number}.")
            return self.notes[number - 1]["text"]

    @property
    def options(self):
        return {"config": {"connectors": {"my": {"type": "notes"}}}, "plugins": [self.connector]}


@pytest.fixture
def notebook():
    return Notebook()


@pytest.fixture
async def hub(notebook):
    async with Hub.open(**notebook.options) as hub:
        yield hub
