"""Holds a call to its connector's `resources`."""

from dataclasses import replace

from hub.base.errors import PermissionDenied
from hub.base.json import Json
from hub.base.patterns import describe_patterns
from hub.calls.call import Output
from hub.calls.connector_call import ConnectorCall
from hub.connections.call_context import CallContext
from hub.sdk import Each, Record, filter_embedded


async def check(call: ConnectorCall, ctx: CallContext) -> None:
    """Refuse a call that reaches outside `resources`, or whose target cannot be known."""
    if not ctx.fences:
        return
    touches = call.touches
    if isinstance(touches, Each) and not call.tool.spec.writes:
        return
    resources = await touches(ctx) if touches and not isinstance(touches, Each) else None
    if resources is None:
        raise PermissionDenied(
            f"What {call.tool.name} would touch cannot be known, and {ctx.name} has `resources`.",
            hint=f"Use a tool that names its target, within: {describe_patterns(ctx.fences)}.",
        )
    for resource in resources:
        ctx.require(resource)


def filter_items(call: ConnectorCall, ctx: CallContext, data: Json) -> Json:
    """Drop the items of a listing that lie outside `resources`."""
    if not ctx.fences or not isinstance(each := call.touches, Each):
        return data
    if not isinstance(data, list):
        raise TypeError("an operation that declares Each must return a list")
    inside = [item for item in data if (name := each.resource(item)) and ctx.allows(name)]
    if len(inside) < len(data):
        ctx.note("Items outside this connector's resources are left out.")
    return inside


def filter_output(call: ConnectorCall, output: Output) -> Output:
    """Leave out what a result embeds from outside `resources`, wherever its caller could see it."""
    resource_of = call.connection.connector.resource_of
    if not (call.connection.entry.resources and resource_of) or call.meta.get("preview"):
        return output
    ctx = call.context()
    if not (kept := filter_embedded(ctx, [output.data], resource_of)):
        raise PermissionDenied(
            f"The answer is from outside the resources of {ctx.name}.",
            hint=f"Its config allows: {describe_patterns(ctx.fences)}.",
        )
    data, named = kept[0], {path.partition(".")[0] for path in call.fields}
    whole = call.options.raw or call.options.with_raw
    for record in data if isinstance(data, list) else [data]:  # These are copies by now.
        if not isinstance(record, Record) or not (whole or named):
            continue
        if not whole and isinstance(record.raw, dict):  # Only what `fields` reaches needs a note.
            reached = {key: value for key, value in record.raw.items() if key in named}
            record.raw = record.raw | filter_embedded(ctx, reached, resource_of)
        else:
            record.raw = filter_embedded(ctx, record.raw, resource_of)
    return replace(output, data=data, notes=[*dict.fromkeys([*output.notes, *ctx.notes])])
