"""Signing in to Slack as a person. A redirect to this machine may not ask for bot scopes."""

from hub.sdk import Flows, OAuth, Revocation

_CONVERSATIONS = ("channels", "groups", "im", "mpim")

flows = Flows(
    oauth=OAuth(
        authorize_url="{site}/oauth/v2/authorize",
        token_url="{api}/oauth.v2.access",
        scope_parameter="user_scope",
        scope_separator=",",
        scopes=[
            *(f"{kind}:{right}" for kind in _CONVERSATIONS for right in ("read", "history")),
            "chat:write",
            "files:read",
            "files:write",
            "im:write",
            "reactions:write",
            "search:read",
            "users:read",
            "users:read.email",
        ],
        basic=True,
        grant_in="authed_user",
        revocations=[Revocation("{api}/auth.revoke", client="none")],
        app_page="https://api.slack.com/apps",
    )
)
