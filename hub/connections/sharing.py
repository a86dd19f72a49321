"""What the operator's connectors are to another user, or to a call that picks a credential."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from hub.base import secrets
from hub.base.errors import AuthError
from hub.config import Entry
from hub.connections.connection import Connection
from hub.credentials import Credential, Credentials

CLIENT_SECRET = "clientSecret"
"""The one secret of the operator's that serves a user's own login: to get it, and to renew it."""
_APP_FIELDS = ("appId", "installation")
_BY_NAME = "The user must sign in by {}, with their own key and naming the same credential."


@dataclass(frozen=True)
class Sources:
    """Where one caller's credentials may come from."""

    own: Credentials
    """Nothing but the caller's saved logins."""
    operators: Credentials
    picked: Mapping[str, str]
    """By connector, the id of the saved credential that the caller has chosen."""


def without_secrets(entry: Entry, names: Collection[str]) -> Entry:
    """The entry as a user who signs in for themselves may have it."""
    extras = {k: v for k, v in entry.extras.items() if k not in names and k not in _APP_FIELDS}
    return replace(entry, credential=None, extras=extras, unset={})


def without_secret_members(entry: Entry, *, but: str) -> Entry:
    """The entry less each header, or other member of a table, that holds an operator's secret."""
    with masked_for_all():
        tables = {
            key: {name: text for name, text in table.items() if secrets.redact_json(text) == text}
            for key, table in entry.extras.items()
            if isinstance(table, dict) and key != but
        }
    return replace(entry, extras={**entry.extras, **tables})


@contextlib.contextmanager
def masked_for_all() -> Iterator[None]:
    """Secrets that are read in here are the operator's, whoever is being served."""
    previous = secrets.owner.set(None)
    try:
        yield
    finally:
        secrets.owner.reset(previous)


class OwnConnection(Connection):
    """Signed by a saved login or not at all, so no variable or config can fix it."""

    def missing_secret(self, secret: str | None) -> AuthError:
        return AuthError(
            f"You have no such {secret or 'credential'} saved for {self.name}.",
            hint=self.fix_hint(secret),
            code="missing",
        )

    def fix_hint(self, secret: str | None = None) -> str:
        if secret is None and (self.has_app or self.manifest.login_setting in self.entry.extras):
            return self.oauth_hint()
        return f"Use {self.services.reader(self.user).place('Connectors', 'Sign in', secret)}."

    def oauth_hint(self) -> str:
        return f"Use {self.services.reader(self.user).place('Connectors', 'Connect')}."


class PickedConnection(OwnConnection):
    """Signed by a login that the request names, which only another such request can replace."""

    def fix_hint(self, secret: str | None = None) -> str:
        if secret is None and self.manifest.login_setting in self.entry.extras:
            return self.oauth_hint()
        return _BY_NAME.format(f"PUT /connectors/{self.name}/auth")

    def oauth_hint(self) -> str:
        return _BY_NAME.format(f"POST /connectors/{self.name}/auth/oauth")


class LentConnection(Connection):
    """Signed by the operator's credential, for another user."""

    def secret(self, name: str | None) -> Credential | None:
        with masked_for_all():
            return super().secret(name)

    missing_secret = OwnConnection.missing_secret
    oauth_hint = OwnConnection.oauth_hint

    def fix_hint(self, secret: str | None = None) -> str:
        own = self.services.reader(self.user).place("Connectors", "Sign in")
        return f"Ask the server's operator, or give a token of your own with {own}."
