"""The connector: how it signs in, who it then is, and what Gitea's refusals mean."""

import re

from hub.sdk import (
    Auth,
    Conflict,
    Connector,
    Context,
    Flows,
    HubError,
    Identity,
    OAuth,
    OAuthSettings,
    PermissionDenied,
    PollSettings,
    Reply,
    ToolError,
    WebhookSettings,
    dig_required,
)
from nikhub_gitea import links, places

_OUTDATED = re.compile("sha does not match|already exists")

flows = Flows(
    oauth=OAuth(
        authorize_url="{site}/login/oauth/authorize",
        token_url="{site}/login/oauth/access_token",
        app_page="{site}/user/settings/applications",
        scopes=[
            "read:user",
            "read:organization",
            "write:repository",
            "write:issue",
            "write:notification",
        ],
    )
)


class GiteaSettings(OAuthSettings, WebhookSettings, PollSettings):
    """An entry may name an OAuth application, and the secret of its webhooks."""


def missing_scope(scope: str, status: int | None = None) -> PermissionDenied:
    return PermissionDenied(
        f"The token lacks the scope {scope}.",
        hint=f"Make a token with {scope}, or add that to oauthScopes and sign in again.",
        code="missing_scope",
        status=status,
    )


def interpret(reply: Reply) -> None:
    """Gitea's `message` is at times only the name of a function, with the reason in `errors`."""
    if reply.status < 300:
        return
    if not isinstance(reply.json, dict):
        raise reply.error()
    said = "; ".join(map(str, reply.json.get("errors") or ())) or str(
        reply.json.get("message") or ""
    )
    message = f"Gitea answered {reply.status}: {said[:500] or 'no reason given'}"
    if scope := re.search(r"required=\[([^]]+)\]", said):
        raise missing_scope(scope[1], reply.status)
    if reply.status in (405, 423) or (reply.status == 422 and _OUTDATED.search(said)):
        raise Conflict(message, hint="Read it again, to see its present state.")
    hidden = "Check the names. Gitea gives the same answer for what the account may not see."
    raise reply.error(message, hint=hidden if reply.status == 404 else None)


async def health(ctx: Context) -> Identity:
    """Gitea does not tell a token's scopes, and has no rate limit."""
    try:
        login = dig_required(await ctx.get("/user"), "login")
    except HubError as error:
        if error.status == 404:
            hint = "Set baseUrl to the address of its home page."
            raise ToolError(f"There is no Gitea at {ctx.base_url}.", hint=hint) from None
        if "read:user" not in error.message:
            raise
        ctx.note("The token lacks the scope read:user, so its account is not known.")
        login = None  # The token is valid, and may have other scopes.
    return Identity(account=login, workspace=links.workspace(ctx.base_url), limited=not login)


gitea = Connector(
    "gitea",
    title="Gitea",
    api_path=links.API_PATH,  # With no `base_url`, so that a token never goes to another's server.
    auth=Auth(token_page="{site}/user/settings/applications", flows="nikhub_gitea.connector:flows"),
    settings=GiteaSettings,
    interpret=interpret,
    health=health,
    probes="nikhub_gitea.probes:probes",
    resources=places.resources,
    resource_of=places.resource_of,
    audience=places.audience,
    unpack=links.unpack,
    incidental=("updated_at", "mergeable"),
    source="nikhub_gitea.source:GiteaSource",
    events="nikhub_gitea.event_types:EVENTS",
    webhook="nikhub_gitea.webhook:GiteaReceiver",
    poller="nikhub_gitea.polling:GiteaPoller",
    api_version=1,
)
