"""Sending GraphQL.

Fields are written with each variable's type beside it, as in `issue(id: $id<String!>) { title }`,
so that they can be joined into one request. What users give goes in variables, never in the text.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from hub.sdk import Context, HubError, Json, OutcomeUnknown, Request, ToolError, dig
from hub_linear.errors import IN_RESULT, describe
from hub_linear.fence import screen

_TYPED_VARIABLE = re.compile(r"(\$\w+)<([^>]+)>")


@lru_cache(maxsize=256)
def _document(operation: str, fields: str) -> str:
    types = dict(_TYPED_VARIABLE.findall(fields))
    declared = ", ".join(f"{name}: {kind}" for name, kind in types.items())
    body = _TYPED_VARIABLE.sub(r"\1", fields)
    return f"{operation}({declared}) {{ {body} }}" if types else f"{operation} {{ {body} }}"


def post(ctx: Context, document: str, variables: Mapping[str, Json], *, harmless: bool) -> Request:
    path = ctx.base_url if ctx.base_url.endswith("/graphql") else "/graphql"
    body = {"query": document, "variables": dict(variables)}
    return Request("POST", path, json=body, harmless=harmless)


def question(ctx: Context, fields: str, /, **variables: Json) -> Request:
    given = {name: value for name, value in variables.items() if value is not None}
    return post(ctx, _document("query", fields), given, harmless=True)


def data_of(ctx: Context, body: Json) -> dict[str, Json]:
    """An answer's data, held to the fence. Fields that failed by themselves are noted."""
    if not isinstance(dig(body, "data"), dict):
        raise ToolError("The answer is not from Linear's API.", hint="Check the baseUrl.")
    for error in body.get("errors") or ():
        ctx.note(f"Could not read {'.'.join(map(str, error['path']))}: {describe(error)}")
    data: dict[str, Json] = body["data"] if ctx.fence is None else screen(ctx, body["data"])
    return data


async def query(ctx: Context, fields: str, /, **variables: Json) -> dict[str, Json]:
    return data_of(ctx, await ctx.json(question(ctx, fields, **variables)))


async def write(ctx: Context, request: Request) -> dict[str, Json]:
    """Send a mutation, telling a refusal from a failure that came after the change."""
    try:
        body = await ctx.json(request)
    except HubError as error:
        if error.code == IN_RESULT:
            raise OutcomeUnknown(
                f"Linear could not read the change back: {error.message}"
            ) from error
        raise
    if not dig(body, "data"):
        raise OutcomeUnknown("Linear's answer to the change was empty.")
    return data_of(ctx, body)


async def mutate(ctx: Context, field: str, /, *, harmless: bool = False, **variables: Json) -> Json:
    """Run one mutation, and give its payload."""
    data = await write(ctx, post(ctx, _document("mutation", field), variables, harmless=harmless))
    return next(iter(data.values()))
