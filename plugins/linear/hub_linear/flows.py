"""Signing in to Linear by OAuth."""

from hub.sdk import Flows, OAuth, Revocation

flows = Flows(
    site=lambda api: "https://linear.app" if api == "https://api.linear.app" else api,
    oauth=OAuth(
        authorize_url="{site}/oauth/authorize",
        token_url="{api}/oauth/token",
        scopes=["read", "write"],
        scope_separator=",",
        revocations=[Revocation("{api}/oauth/revoke", client="none")],
        app_page="{site}/settings/api/applications/new",
    ),
)
