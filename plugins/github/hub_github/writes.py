"""What the writes share: finding one whose answer was lost, and naming its inverse."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from datetime import UTC, datetime
from functools import partial

from hub.sdk import Change, Context, InvalidInput, Json, Undo, dig
from hub_github.api import Query, given, list_request


def start_time(ctx: Context) -> str:
    """When the call began, written as GitHub writes times, so that the two compare as text."""
    return datetime.fromtimestamp(int(ctx.started), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


async def ours(
    ctx: Context,
    rows: Iterable[Json],
    sent: Mapping[str, Json],
    *,
    time: str = "created_at",
    author: str | None = "user.login",
) -> Json:
    """The row that this account made during this call, with the values that were sent."""
    account = (await ctx.identity()).get("account")
    for row in rows:
        if (
            (dig(row, time) or "") >= start_time(ctx)
            and (not author or account in (None, dig(row, author)))
            and all(_same(dig(row, path), value) for path, value in sent.items())
        ):
            return row
    return None


def _same(stored: Json, sent: Json) -> bool:
    """GitHub trims the ends of some texts, and stores an empty one as null."""
    return str(stored or "").strip() == str(sent or "").strip()


def listed(
    ctx: Context, path: str, query: Query, sent: Mapping[str, Json], **paths: str
) -> Callable[[], Awaitable[Json]]:
    """A `landed` that looks for a creation on the first page of a list."""

    async def landed() -> Json:
        return await ours(ctx, await ctx.json(list_request(path, query)), sent, **paths)

    return landed


def inverse(
    ctx: Context, operation: str, expect: Mapping[str, Json] | None = None, /, **args: Json
) -> Undo:
    """An undo in the place that this call acts in."""
    place = {name: ctx.args.get(name) for name in ("owner", "repo")}
    return Undo(operation, given(**place | args), expect)


def deletion(
    ctx: Context,
    target: str,
    path: str,
    before: Mapping[str, Json],
    *,
    undo: Undo | None = None,
    **values: object,
) -> Change:
    return Change(
        target=target,
        before=before,
        apply=partial(ctx.delete, path, None, **values),
        view=lambda _: {"deleted": target},
        undo=(lambda _: undo) if undo else None,
    )


def require_some(changes: object) -> None:
    if not changes:
        raise InvalidInput("Nothing to change.", hint="Give at least one field to set.")
