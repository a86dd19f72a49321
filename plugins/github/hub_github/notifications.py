"""The inbox, and what feeds it."""

from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from hub.sdk import (
    Change,
    Context,
    InvalidInput,
    Json,
    Limit,
    Page,
    Request,
    Time,
    View,
    dig,
    format_time,
    if_exists,
    iso_time,
)
from hub_github.answers import acknowledged, having, no_content
from hub_github.api import REPO, if_empty, listing
from hub_github.connector import github
from hub_github.places import EACH_REPO, full_name, resources

SCOPES = ("notifications", "repo")
THREAD = "/notifications/threads/{thread_id}"
LARGEST_PAGE = 50
ThreadId = Annotated[int, Field(gt=0)]


def _number(notification: Json) -> int | None:
    *_, kind, last = f"//{dig(notification, 'subject.url')}".split("/")
    return int(last) if kind in ("issues", "pulls", "discussions") and last.isdecimal() else None


notification = View(
    "reason unread updated_at",
    thread_id="id",
    repo="repository.full_name",
    type="subject.type",
    number=_number,
    title="subject.title",
)


async def _thread_or_repo(ctx: Context) -> Json:
    if ctx.args.get("thread_id"):
        return [(await ctx.get(THREAD))["repository"]["full_name"]]
    return await resources(ctx) if ctx.args["repo"] else None


def _in_repo(ctx: Context) -> bool:
    if bool(ctx.args["owner"]) != bool(ctx.args["repo"]):
        raise InvalidInput("owner and repo go together.", hint="Give both, or neither.")
    return bool(ctx.args["repo"])


@github.read(scopes=SCOPES, touches=EACH_REPO, keywords="inbox mentions unread review requests")
async def github_list_notifications(
    ctx: Context,
    owner: str | None = None,
    repo: str | None = None,
    include_read: bool = False,
    participating: bool = False,
    since: Time | None = None,
    limit: Limit = 30,
) -> Page:
    """List your notifications, newest first."""
    path = "/notifications"
    if _in_repo(ctx):
        ctx.require(full_name(ctx))
        path = REPO + path
    query = {
        "all": include_read or None,
        "participating": participating or None,
        "since": iso_time(ctx, since),
    }
    page = await listing(ctx, path, notification, min(limit, LARGEST_PAGE), query)
    if_empty(
        ctx, page, None if include_read else "Nothing is unread. Set includeRead to see the others."
    )
    return Page(page.items, page.next, limit)


@github.read(scopes=SCOPES, touches=_thread_or_repo, keywords="inbox thread")
async def github_get_notification(ctx: Context, thread_id: ThreadId) -> Json:
    """Get one notification."""
    return notification(await ctx.get(THREAD))


@github.write(
    scopes=SCOPES, idempotent=True, touches=_thread_or_repo, keywords="inbox dismiss clear all done"
)
async def github_mark_notifications(
    ctx: Context,
    thread_id: ThreadId | None = None,
    done: Annotated[bool, "Also take that one out of the inbox"] = False,
    owner: str | None = None,
    repo: str | None = None,
) -> Change:
    """Mark one notification as read; or all of them, or all of a repository's."""
    if done and not thread_id:
        raise InvalidInput("Only one notification at a time can be done.", hint="Give threadId.")
    if thread_id:
        place, newest = f"notification {thread_id}", await if_exists(ctx.get(THREAD))
        apply = partial(no_content, ctx, "DELETE" if done else "PATCH", THREAD)
    else:
        place = f"notifications of {full_name(ctx)}" if _in_repo(ctx) else "all notifications"
        path = f"{REPO}/notifications" if repo else "/notifications"
        newest = await if_exists(ctx.get(path, {"per_page": 1}))
        apply = partial(_mark_all, ctx, path)
    after = {"marked": "done" if done else "read"}
    return Change(
        target=place,
        # An approval does not cover what arrives after it was asked for.
        before={"newest": [dig(newest, key) for key in ("id", "updated_at", "unread")]},
        after=after,
        apply=apply,
        view=lambda _: after,
        deduped=True,
    )


async def _mark_all(ctx: Context, path: str) -> Json:
    body = {"last_read_at": format_time(ctx.started)}
    if (await acknowledged(ctx, Request("PUT", path, json=body))).status == 202:
        ctx.note("There are many, so GitHub finishes marking them shortly.")
    return {}


@github.write(
    scopes=SCOPES,
    idempotent=True,
    touches=_thread_or_repo,
    keywords="unwatch mute unsubscribe stop notifications follow",
)
async def github_set_subscription(
    ctx: Context,
    level: Annotated[Literal["watch", "ignore", "default"], "default: when you take part"],
    thread_id: ThreadId | None = None,
    owner: str | None = None,
    repo: str | None = None,
) -> Change:
    """Watch or ignore a repository or a notification's thread."""
    body = {"ignored": level == "ignore"}
    if thread_id:
        place, path = f"notification {thread_id}", f"{THREAD}/subscription"
    elif _in_repo(ctx):
        place, path = full_name(ctx), f"{REPO}/subscription"
        body["subscribed"] = level == "watch"
    else:
        raise InvalidInput("Nothing to subscribe to.", hint="Give threadId, or owner and repo.")

    async def apply() -> Json:
        if level == "default":
            return await no_content(ctx, "DELETE", path)
        return having("ignored", await ctx.put(path, body))

    now = await if_exists(ctx.get(path))
    was = "ignore" if dig(now, "ignored") else "watch" if dig(now, "subscribed") else "default"
    return Change(
        target=place,
        before={"level": was},
        after={"level": level},
        apply=apply,
        view=lambda _: {"level": level},
        deduped=True,
    )
