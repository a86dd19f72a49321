"""The Slack connector, and its health check."""

import asyncio
from urllib.parse import urlsplit

from hub.sdk import Auth, Connector, Context, Identity, Reply
from hub_slack import errors, links, places
from hub_slack.api import USER_TOKEN, SlackSettings, has_user_token, request


async def health(ctx: Context) -> Identity:
    async def check_user_token() -> Reply | None:
        if not has_user_token(ctx):
            return None
        return await ctx.optional(USER_TOKEN, ctx.send(request(ctx, "auth.test", as_person=True)))

    reply, persons = await asyncio.gather(ctx.send(request(ctx, "auth.test")), check_user_token())
    me = reply.json
    if not isinstance(me, dict):
        raise errors.not_slack()
    if not has_user_token(ctx) and not me.get("bot_id"):
        persons = reply
    persons_scopes = _scopes(persons) if persons else None
    return Identity(
        account=me.get("user"),
        workspace=urlsplit(me.get("url") or "").hostname or me.get("team"),
        scopes=_scopes(reply),
        secret_scopes=None if persons_scopes is None else {USER_TOKEN: persons_scopes},
    )


def _scopes(reply: Reply) -> list[str] | None:
    granted = reply.headers.get("x-oauth-scopes", "").replace(",", " ").split()
    # A classic app's scopes stand for whole families of today's, and Slack does not say which.
    return None if not granted or {"bot", "client", "read", "post"} & set(granted) else granted


slack = Connector(
    "slack",
    title="Slack",
    base_url="https://slack.com/api",
    auth=Auth(
        field="botToken",
        token_page="https://api.slack.com/apps",
        flows="hub_slack.flows:flows",
        kinds={
            "xoxb-": "bot token",
            "xoxp-": "user token",
            "xoxe.xoxb-": "bot token",
            "xoxe.xoxp-": "user token",
            "xapp-": "app-level token",
        },
    ),
    settings=SlackSettings,
    origins=["https://files.slack.com"],
    interpret=errors.interpret,
    health=health,
    resources=places.resources,
    unpack=links.unpack,
    nikcli_fields=["botToken", "teamId"],
    sandbox="hub_slack.sandbox:sandbox",
    webhook="hub_slack.webhook:SlackReceiver",
)
