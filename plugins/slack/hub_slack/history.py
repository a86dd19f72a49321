"""Reading channels and threads."""

import asyncio
from typing import Annotated

from hub.sdk import Context, InvalidInput, Json, Page
from hub_slack import places, times, views
from hub_slack.api import CURSOR, LARGEST_PAGE, Limit, any_conversation, call, request
from hub_slack.connector import slack
from hub_slack.names import names_of
from hub_slack.places import Channel, Ts

HISTORY = any_conversation("history")


@slack.read(
    core=True,
    scopes=HISTORY,
    keywords="recent latest catch up conversation dm chat messages last today "
    "yesterday happened said discussed summary recap",
)
async def slack_get_history(
    ctx: Context,
    channel: Channel,
    since: Annotated[str | None, "2h, 7d, ISO date or time, or ts"] = None,
    until: str | None = None,
    limit: Limit = 30,
) -> Page:
    """Read a channel, newest first, without thread replies."""
    oldest = times.moment(since, ctx.started) if since else None
    latest = times.moment(until, ctx.started, end_of_day=True) if until else None
    if oldest and latest and float(oldest) > float(latest):
        raise InvalidInput("since is later than until.", hint="Swap them.")
    if oldest and not latest:
        # Given only a start, Slack pages forward from it, and the newest would come last.
        latest = f"{ctx.started + times.DAY:.6f}"
    where = await places.place(ctx, channel)

    def messages(body: Json) -> Json:
        if body.get("is_limited") and not body.get("has_more"):
            ctx.note("The workspace's plan hides older messages.")
        return body.get("messages")

    window = {"channel": where.id, "oldest": oldest, "latest": latest}
    return await views.listed(
        ctx, "conversations.history", messages, views.messages, limit, **window
    )


@slack.read(
    core=True,
    scopes=HISTORY,
    keywords="replies discussion permalink link archives summary conversation responses answered",
)
async def slack_get_thread(
    ctx: Context, channel: Channel, thread_ts: Ts, limit: Limit = 100
) -> Page:
    """Read a thread, oldest first."""
    where = await places.place(ctx, channel)

    async def read(parent: str) -> Page:
        has_parent = ctx.position is not None

        def fresh(body: Json) -> list[Json]:
            """Slack repeats the parent at the top of every page."""
            nonlocal has_parent
            found = [
                m for m in body.get("messages") or () if not has_parent or m.get("ts") != parent
            ]
            has_parent = True
            return found

        size = min(limit, LARGEST_PAGE)
        first = request(ctx, "conversations.replies", channel=where.id, ts=parent, limit=size)
        return await ctx.page(first, CURSOR, views.as_is, items=fresh, limit=limit)

    ts = await places.message_ts(ctx, where, thread_ts, thread=True)
    if ctx.position is not None:
        ts = (await places.message_at(ctx, where, ts)).get("thread_ts") or ts
    page = await read(ts)
    # Asked about a reply, Slack gives that reply alone.
    if len(page.items) == 1 and (parent := page.items[0].get("thread_ts") or ts) != ts:
        page = await read(parent)
    page = await views.of_page(ctx, page, views.messages)
    for message in page.items:
        message["thread_ts"] = None  # It would only repeat the first message's ts.
    return page


@slack.read(scopes=HISTORY, keywords="link url list reactions emoji")
async def slack_get_message(ctx: Context, channel: Channel, ts: Ts) -> Json:
    """Get one message with its permalink, and who reacted with what."""
    where = await places.place(ctx, channel)
    ts = await places.message_ts(ctx, where, ts)
    raw, link = await asyncio.gather(
        places.message_at(ctx, where, ts),
        ctx.optional(
            "the permalink", call(ctx, "chat.getPermalink", channel=where.id, message_ts=ts)
        ),
    )
    reactors = {
        reaction["name"]: reaction.get("users") or () for reaction in raw.get("reactions") or ()
    }
    [message], names = await asyncio.gather(
        views.messages(ctx, [raw]), names_of(ctx, (id for ids in reactors.values() for id in ids))
    )
    message["channel"] = where.id
    message["permalink"] = (link or {}).get("permalink")
    message["reacted"] = {
        emoji: [names.get(id, id) for id in ids] for emoji, ids in reactors.items()
    }
    return message
