"""Refuses a write that would do more than it was told to, or nothing, for what it leaves out."""

from collections.abc import Collection, Mapping
from typing import cast

from hub.sdk import Context, InvalidInput, Json
from hub_openapi.encoding import OF_BODY, Encoded, encode
from hub_openapi.routes import EDITS, OperationRoute


def check_write(ctx: Context, stored: Mapping[str, Json], emptied: Collection[str]) -> None:
    """`emptied` has the arguments that were null, or held one, which is not sent."""
    route = cast(OperationRoute, stored)
    _check_nulls(route, ctx.args, emptied)
    encoded = encode(route, {**route["defaults"], **ctx.args}, lambda _: b"")
    for place, value in encoded.unsent:
        # An empty object among a form's fields selects nothing, and some forms require one.
        is_harmless = value == {} and place.where == "field" and encoded.request.content
        if value in ([], {}) and not is_harmless:
            raise InvalidInput(
                f"{place.name} is empty, and this request cannot send an empty value.",
                hint='Give it a value. To clear a field, many services take "".'
                if place.where == "field"
                else "If there is nothing to act on, skip the call. Without it, the write may"
                " apply to everything.",
            )
    note_unsent(ctx, encoded)


def note_unsent(ctx: Context, encoded: Encoded) -> None:
    """Name what the request does not carry."""
    if names := ", ".join(place.name for place, _ in encoded.unsent):
        ctx.note(f"Not sent, since the description has no way to write it: {names}.")


def _check_nulls(route: OperationRoute, args: Mapping[str, Json], emptied: Collection[str]) -> None:
    method, where = route["method"], {name: place[0] for name, place in route["places"].items()}
    is_strict = where.keys() <= {*args, *emptied} and len(where) > 1  # It names every argument.
    has_content = any(_says_something(v) for k, v in args.items() if where[k] in OF_BODY) or any(
        value for name, value in args.items() if where[name] == "null"
    )
    lost = ", ".join(name for name in emptied if where.get(name) in OF_BODY)
    # Strict mode has no other way to call an action that needs none of its fields.
    if lost and not has_content and (method in EDITS or not is_strict):
        clear = "name it in setNull" if "null" in where.values() else 'many services take ""'
        raise InvalidInput(
            f'The body would be empty, since null means "not given" here: {lost}.',
            hint=f"To clear a field, {clear}. To send no fields, leave them out.",
        )
    is_aimed = route["path"].rstrip("/").endswith("}") or (method == "POST" and has_content)
    filters = ", ".join(name for name in emptied if where.get(name) == "query")
    if filters and not (is_strict or is_aimed):
        raise InvalidInput(
            f"A query cannot carry a null: {filters}.",
            hint="Give a value. If it is left out, the write may apply to everything.",
        )


def _says_something(value: Json) -> bool:
    return any(map(_says_something, value.values())) if isinstance(value, dict) else True
