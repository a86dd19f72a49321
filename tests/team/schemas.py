"""Every `Schema` in the package, whichever feature it belongs to."""

import importlib
import re
from pathlib import Path

import hub
from hub.store.database import Schema


def every_schema():
    root, schemas = Path(hub.__file__).parent, set()
    for file in root.rglob("*.py"):
        if re.search(r"\bSchema\(\s*\"", file.read_text("utf-8")):
            name = ".".join(file.relative_to(root.parent).with_suffix("").parts)
            found = {v for v in vars(importlib.import_module(name)).values() if type(v) is Schema}
            assert found, f"{name} must keep its Schema at the top level"
            schemas |= found
    return schemas


def tables_of(schema):
    """Each table's name, and whether its rows have an owner."""
    for sql in (sql for migration in schema.migrations for sql in migration):
        if made := re.match(r"CREATE TABLE (\w+)", sql):
            yield made[1], bool(re.search(r"\bowner\b", sql))
