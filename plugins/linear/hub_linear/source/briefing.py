"""What waits for someone in Linear, and what they have done there."""

import asyncio
import contextlib
from dataclasses import replace

from hub.sdk import (
    HubError,
    Json,
    NotFound,
    PermissionDenied,
    Person,
    Row,
    SourceContext,
    Urgency,
    dig,
    format_time,
    parse_time,
)
from hub_linear import kinds
from hub_linear.lists import PAGE_SIZE
from hub_linear.params import PRIORITIES
from hub_linear.source import rows
from hub_linear.source.calls import read

_FULL_PLATE = 10
"""Backlog issues that do not press only fill a list up to this length."""
_AN_APP = (
    'The token is an app\'s, so "me" is that app. Use a personal API key, or add yourself to'
    ' hub.people as "me".'
)


async def assigned(ctx: SourceContext, person: Person) -> list[Row]:
    """Open issues. A long backlog cannot crowd out those that press."""
    today = format_time(ctx.now)[:10]

    async def listing(*, more: bool = True, state: str = "open", **only: str) -> Json:
        args: Json = {"assignee": _user(person), "state": state, "limit": PAGE_SIZE, **only}
        return await read(ctx, "list_issues", more=more, **args)

    issues = await listing(more=False)
    if is_cut := len(issues) == PAGE_SIZE:
        states = [listing(state=type) for type in ("started", "unstarted", "triage")]
        lists = await asyncio.gather(listing(priority="urgent"), listing(dueBy=today), *states)
        issues = {each["id"]: each for some in (issues, *lists) for each in some}.values()
    found, backlog = list[Row](), list[Row]()
    for issue in issues:
        if _is_snoozed(ctx, issue):
            continue
        due, is_urgent = issue.get("dueDate"), issue.get("priority") == PRIORITIES.index("urgent")
        is_late = bool(due and due < today)
        reasons = {f"overdue since {due}": is_late, "due today": due == today, "urgent": is_urgent}
        pressing = [reason for reason, holds in reasons.items() if holds]
        row = replace(
            rows.issue(issue),
            why=", ".join(["assigned", *pressing]),
            urgency=Urgency.URGENT if is_late or is_urgent else Urgency.ASSIGNED,
        )
        (found if pressing or dig(issue, "state.type") != "backlog" else backlog).append(row)
    room = max(0, _FULL_PLATE - len(found))
    if is_cut or backlog[room:]:
        ctx.note("Backlog issues that are not urgent are left out; linear_list_issues gives them.")
    return found + backlog[:room]


async def inbox(ctx: SourceContext, person: Person, since: float) -> list[Row]:
    """Unread mentions and replies that are still open."""
    if person.account and person.account.lower() != (await read(ctx, "get_viewer"))["id"]:
        raise PermissionDenied("Another person's mentions and replies cannot be read.")
    args: Json = {"unread": True, "conversations": True, "since": format_time(since)}
    listing = read(ctx, "list_notifications", limit=PAGE_SIZE, **args)
    notifications, _ = await asyncio.gather(listing, _note_an_app(ctx, person))
    asking = [each for each in notifications if _asks(each) and not _is_snoozed(ctx, each)]
    return [row for row in await asyncio.gather(*(_notice(ctx, each) for each in asking)) if row]


def _asks(notification: Json) -> bool:
    """Whether it is a mention, or a reply in one's thread, that has not been dealt with."""
    comment = notification.get("comment") or {}
    if (
        dig(notification, "actor.isMe")
        or dig(notification, "issue.state.type") in kinds.CLOSED_TYPES
        or rows.first(comment, "resolvedAt", "parent.resolvedAt")
    ):
        return False
    thread = rows.first(comment, "parent.id", "id")
    mine = dig(notification, "issue.comments.nodes") or []
    asked = comment.get("createdAt") or notification["createdAt"]
    later = [each for each in mine if each["createdAt"] > asked]
    if any(not thread or dig(each, "parent.id") in (thread, None) for each in later):
        return False
    is_in_thread = dig(comment, "parent.user.isMe") or (thread and thread in dig(mine, "parent.id"))
    return bool(_is_mention(notification) or is_in_thread)


async def _notice(ctx: SourceContext, notification: Json) -> Row | None:
    """None for one that has no page here, such as a pull request's, which its own service has."""
    title, places = (
        rows.place_of(notification),
        ("comment", "projectUpdate", "issue", "project", "initiative"),
    )
    url = rows.first(notification, *(f"{place}.url" for place in places))
    text = rows.first(notification, "comment.body", "projectUpdate.body", "issue.description")
    kind = next((place for place in places if notification.get(place)), "document")
    if not url and (id := notification.get("documentId")):
        with contextlib.suppress(NotFound):
            document = await read(ctx, "get_document", id=id)
            title, url = document["title"], document["url"]
    if not url:
        return None
    who = rows.first(notification, "actor.name", "externalUserActor.name", "botActor.name")
    return Row(
        kind="comment" if kind == "projectUpdate" else kind,
        title=title,
        url=url,
        who=who,
        time=notification["createdAt"],
        state=dig(notification, "issue.state.name"),
        text=text or "",
        belongs_to=rows.pull_requests(notification.get("issue")),
        outsiders=bool(notification.get("externalUserActor")),
        why=("mentioned" if _is_mention(notification) else "reply") + (f" by {who}" if who else ""),
        urgency=Urgency.ASKED,
    )


async def activity(ctx: SourceContext, person: Person, since: float) -> list[Row]:
    """The issues that someone created or moved on, by Linear's record of who did it."""
    listing = read(ctx, "list_activity", user=_user(person), since=format_time(since))
    issues, _ = await asyncio.gather(listing, _note_an_app(ctx, person))
    return [
        replace(
            rows.issue(issue),
            who=issue["actions"][0]["by"],
            time=issue["actions"][0]["at"],
            why="; ".join(dict.fromkeys(dig(issue, "actions.action"))),
        )
        for issue in issues
    ]


async def comments(ctx: SourceContext, person: Person, since: float) -> list[Row]:
    """The comments that someone wrote."""
    found = await read(ctx, "search_comments", **_written(person, since))
    return [replace(rows.comment(each), why="commented") for each in found]


async def updates(ctx: SourceContext, person: Person, since: float) -> list[Row]:
    """The project updates that someone posted."""
    found = await read(ctx, "list_status_updates", **_written(person, since))
    return [
        replace(rows.comment(each), state=each.get("health"), why="posted a project update")
        for each in found
    ]


async def _note_an_app(ctx: SourceContext, person: Person) -> None:
    with contextlib.suppress(HubError):  # The request beside this one reports any failure.
        if not person.account and (await read(ctx, "get_viewer")).get("app"):
            ctx.note(_AN_APP, partial=True)


def _written(person: Person, since: float) -> Json:
    return {"author": _user(person), "since": format_time(since), "limit": PAGE_SIZE}


def _user(person: Person) -> str:
    return person.account or "me"


def _is_mention(notification: Json) -> bool:
    return "Mention" in notification["type"]


def _is_snoozed(ctx: SourceContext, thing: Json) -> bool:
    until = thing.get("snoozedUntilAt")
    return bool(until and parse_time(until, 0) > ctx.now)
