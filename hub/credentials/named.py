"""Further saved credentials of one connector, each under an id that a call can name."""

import re
from collections.abc import Collection, Hashable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import TypedDict

from hub.base.errors import InvalidInput
from hub.credentials.logins import Login
from hub.credentials.store import AuthStore, Removed, Saved, StoreReport

CREDENTIAL_HEADER = "Nikhub-Credential"
"""`CONNECTOR=ID`: the request is about that one of the visitor's saved credentials."""
MAX_NAMED = 20
USUAL = ""
"""As an id in a key: the user's own usual credential, and never a shared one."""
_MARK = "@"
_PAIR = re.compile(r"\s*([\w-]{1,100})\s*=\s*([\w.-]{1,64})\s*", re.ASCII)


class SavedCredential(TypedDict):
    """Names a saved credential. A connector's usual one has no id."""

    connector: str
    id: str | None


def parse_credential_header(text: str) -> dict[str, str]:
    """Credentials' ids by connector, from `github=work, slack=acme`."""
    return _checked(text.split(",", MAX_NAMED - 1))


def format_credential_header(ids: Mapping[str, str]) -> str:
    """The header's value for credentials' ids by connector."""
    checked = _checked([f"{name}={id_}" for name, id_ in ids.items() if id_ != USUAL])
    return ",".join(map("=".join, checked.items()))


def _checked(parts: list[str]) -> dict[str, str]:
    matches = [*map(_PAIR.fullmatch, parts)]
    ids = {match[1]: match[2] for match in matches if match}
    if len(ids) < len(matches):
        raise InvalidInput(
            f"Credentials are picked as CONNECTOR=ID, once each and at most {MAX_NAMED}.",
            hint="An id has up to 64 letters, digits, dots, - and _.",
        )
    return ids


def saved_in(store: AuthStore) -> list[SavedCredential]:
    """Every credential in a store."""
    parts = (name.partition(_MARK) for name in store.names())
    return [{"connector": connector, "id": id_ or None} for connector, _, id_ in parts]


class NamedAuthStore:
    """A store in which some connectors' names stand for one of their further credentials."""

    def __init__(self, store: AuthStore, ids: Mapping[str, str]) -> None:
        self._store = store
        self._names = {name: f"{name}{_MARK}{id_}" for name, id_ in ids.items() if id_}

    def stored_name(self, name: str) -> str:
        return self._names.get(name, name)

    def get(self, name: str, field: str, *, reveal: bool = True) -> Login | None:
        return self._store.get(self.stored_name(name), field, reveal=reveal)

    def logins(self, name: str) -> Collection[Login]:
        return self._store.logins(self.stored_name(name))

    def save(
        self, name: str, record: Mapping[str, str | Login], *, type: str | None, origin: str | None
    ) -> Saved:
        return self._store.save(self.stored_name(name), record, type=type, origin=origin)

    def rotate(self, name: str, field: str, login: Login) -> bool:
        return self._store.rotate(self.stored_name(name), field, login)

    def delete(self, name: str) -> Removed:
        return self._store.delete(self.stored_name(name))

    def names(self) -> Collection[str]:
        return self._store.names()

    def version(self) -> Hashable:
        return self._store.version()

    def lock(self, name: str) -> AbstractAsyncContextManager[object]:
        return self._store.lock(self.stored_name(name))

    def report(self) -> StoreReport:
        return self._store.report()
