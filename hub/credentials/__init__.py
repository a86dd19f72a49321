"""Which credential a connector uses, and where logins are kept. See docs/credentials.md."""

from hub.credentials.local import LocalAuthStore
from hub.credentials.logins import Login, logins_in
from hub.credentials.resolution import Credential, Credentials, Wanted
from hub.credentials.store import AuthStore, MemoryAuthStore, Removed, Saved, StoreReport

__all__ = [
    "AuthStore",
    "Credential",
    "Credentials",
    "LocalAuthStore",
    "Login",
    "MemoryAuthStore",
    "Removed",
    "Saved",
    "StoreReport",
    "Wanted",
    "logins_in",
]
