"""JSON schemas as vendors write them: validating against one, and making up data that fits."""

from dataclasses import dataclass
from functools import reduce

from jsonschema import Draft202012Validator, validators
from jsonschema.exceptions import best_match

MOMENT = "2026-01-15T09:30:00Z"
_KEYWORDS = Draft202012Validator.VALIDATORS
_STRINGS = {"date-time": MOMENT, "date": MOMENT[:10], "uri": "https://example.com/made-up"}


@dataclass(frozen=True, repr=False)
class Shape:
    """A schema, with the document that its references point into."""

    schema: dict
    document: dict

    def at(self, path):
        """The shape under a dotted path, looking through lists; `at("")` is a list's item."""
        found = self._forms_at(path.split(".") if path else ())
        assert found, f"The schema has nothing at {path}."
        return Shape({"anyOf": found}, self.document)

    def has(self, keys):
        return bool(self._forms_at(keys))

    def faults(self, value, *, strict):
        """Strict refuses unknown keys. Lenient lets fields be missing, null, extra or new."""
        errors = self._validator(strict).iter_errors(value)
        worst = [best_match([error]) for error in errors]
        found = [f"{error.json_path}: {error.message[:300]}" for error in worst]
        return found + (list(self._unknown([self.schema], value, "$")) if strict else [])

    def sample(self):
        """A made-up value with every field, and one item in each list."""
        return self._sample(self.schema, ())

    def samples(self):
        """A sample of each alternative."""
        return [self._sample(s, ()) for s in _alternatives(self.schema) or [self.schema]]

    def forms(self, *schemas):
        """The schemas and all that they are composed of."""
        for schema in schemas:
            if isinstance(schema := resolve(schema, self.document), dict):
                yield schema
                yield from self.forms(*schema.get("allOf", ()), *_alternatives(schema))

    def _items(self, schemas):
        for form in self.forms(*schemas):
            yield from self._items([form["items"]]) if "items" in form else [form]

    def _forms_at(self, keys):
        forms = list(self._items([self.schema]))
        for key in keys:
            forms = list(self._items(_fields(forms, key)))
        return forms

    def _unknown(self, schemas, value, where):
        forms = list(self.forms(*schemas))
        if isinstance(value, list):
            for item in value:
                yield from self._unknown([f["items"] for f in forms if "items" in f], item, where)
        elif isinstance(value, dict):
            closed = any(form.get("properties") for form in forms)
            for key, item in value.items():
                if fields := _fields(forms, key):
                    yield from self._unknown(fields, item, f"{where}.{key}")
                elif closed:
                    yield f"{where}: unknown key {key!r}"

    def _validator(self, strict):
        def reference(validator, pointer, value, schema):
            yield from validator.descend(value, resolve({"$ref": pointer}, self.document))

        def or_null(keyword):
            def check(validator, expected, value, schema):
                if value is not None or (strict and not schema.get("nullable")):
                    yield from _KEYWORDS[keyword](validator, expected, value, schema)

            return check

        # Vendors' alternatives overlap, so oneOf can only mean "at least one".
        keywords = {"$ref": reference, "oneOf": or_null("anyOf")}
        keywords |= {name: or_null(name) for name in ("type", "enum", "allOf", "anyOf")}
        if not strict:
            waived = ("required", "enum", "additionalProperties")
            keywords |= dict.fromkeys(waived, lambda *_: ())
        return validators.extend(Draft202012Validator, keywords)(self.schema)

    def _sample(self, schema, within):
        if not isinstance(schema, dict):
            return None
        if pointer := schema.get("$ref"):
            if pointer in within:
                return None
            return self._sample(resolve(schema, self.document), (*within, pointer))
        # Where a name or an object may stand, as for a label, the object shows more.
        options = sorted(_alternatives(schema), key=lambda option: option.get("type") == "string")
        parts = [*schema.get("allOf", ()), *options[:1]]
        made = [*(self._sample(part, within) for part in parts), self._plain(schema, within)]
        if objects := [value for value in made if isinstance(value, dict)]:
            return reduce(dict.__or__, objects)
        return next((value for value in made if value is not None), None)

    def _plain(self, schema, within):
        if "const" in schema or "enum" in schema:
            return schema.get("enum", [schema.get("const")])[0]
        kind = schema.get("type", "object" if "properties" in schema else None)
        match kind[0] if isinstance(kind, list) else kind:
            case "object":
                fields = schema.get("properties") or {"1:2": schema.get("additionalProperties")}
                made = {name: self._sample(field, within) for name, field in fields.items()}
                return {name: value for name, value in made.items() if value is not None}
            case "array":
                item = self._sample(schema.get("items"), within)
                return [] if item is None else [item] * max(1, schema.get("minItems", 1))
            case "string" if isinstance(schema.get("example"), str):
                return schema["example"]
            case "string":
                return _STRINGS.get(schema.get("format"), "made-up")
            case "integer" | "number":
                return min(max(1, schema.get("minimum", 1)), schema.get("maximum", 10**9))
            case "boolean":
                return False
        return None


def resolve(node, document):
    while isinstance(node, dict) and "$ref" in node:
        node = reduce(dict.__getitem__, node["$ref"].split("/")[1:], document)
    return node


def _alternatives(schema):
    return [*schema.get("oneOf", ()), *schema.get("anyOf", ())]


def _fields(forms, key):
    """The schemas that the forms give to a key."""
    named = [form["properties"][key] for form in forms if key in form.get("properties", ())]
    others = (form.get("additionalProperties", False) for form in forms)
    return named or [{} if other is True else other for other in others if other is not False]
