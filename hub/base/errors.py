"""Every failure that a caller can see. Each names its cause, and its fix in `hint`."""

from collections.abc import Iterable
from typing import ClassVar, TypedDict

from hub.base.secrets import redact, redact_json


class ErrorJson(TypedDict):
    """An error as results, events and the log show it."""

    type: str
    message: str
    hint: str | None
    retry_after: float | None


class HubError(Exception):
    """A failure to report to the caller, never with a traceback. It prints with secrets masked."""

    type: ClassVar[str] = "tool_error"

    def __init__(
        self,
        message: str,
        *,
        hint: str | None = None,
        retry_after: float | None = None,
        code: str | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.retry_after = retry_after
        self.code = code
        """A finer cause for programs: the service's own code, or one such as `dns` or `sso`."""
        self.status = status
        """The HTTP status, if a service answered."""

    def __str__(self) -> str:
        return redact(sentences(self.message, self.hint))

    def to_json(self) -> ErrorJson:
        return {
            "type": self.type,
            "message": redact_json(self.message),
            "hint": redact_json(self.hint),
            "retry_after": self.retry_after,
        }

    @staticmethod
    def from_json(error: ErrorJson, *, code: str | None = None) -> "HubError":
        """An error of the class that `type` names."""
        kind = next((k for k in HubError.__subclasses__() if k.type == error["type"]), HubError)
        return kind(
            error["message"], hint=error["hint"], retry_after=error["retry_after"], code=code
        )


class ToolError(HubError):
    """A failure of no other kind."""


class InvalidInput(HubError):
    """The arguments are wrong, by our check or the service's."""

    type = "validation_error"


class ForeignLink(InvalidInput):
    """A pasted link leads to another workspace. The host names a connector that is there."""

    CODE: ClassVar[str] = "foreign_link"

    def __init__(self, message: str, *, workspace: str, hint: str | None = None) -> None:
        super().__init__(message, hint=hint, code=self.CODE)
        self.workspace = workspace


class AuthError(HubError):
    """The credential is missing, expired or refused."""

    type = "auth_error"


class PermissionDenied(HubError):
    """A rule or the service forbids the call."""

    type = "permission_denied"


class ApprovalRequired(HubError):
    """A person must approve the call first."""

    type = "approval_required"


class NotFound(HubError):
    """The thing does not exist, or is hidden from this account."""

    type = "resource_not_found"


class Conflict(HubError):
    """The thing has changed, or already exists."""

    type = "conflict"


class RateLimited(HubError):
    """The service turned the request away unprocessed. Retried if the wait fits the deadline."""

    type = "rate_limited"


class DeadlineExceeded(HubError):
    """The call ran out of time."""

    type = "execution_timeout"


class NetworkError(HubError):
    """The service could not be reached."""

    type = "network_error"


class Unavailable(NetworkError):
    """The service failed after taking the request: a read is retried, a write may have landed."""


class OutcomeUnknown(HubError):
    """A write may or may not have been applied."""

    type = "outcome_unknown"


class ConfigurationError(HubError):
    """The set-up is wrong."""

    type = "configuration_error"


class StoreError(ConfigurationError):
    """The store cannot be read or written."""


class StoreUnreachable(StoreError):
    """The database's server is away, perhaps only for a moment."""


class ServerOnly(ConfigurationError, AttributeError):
    """A remote hub was asked for something that works only on the server's machine."""


def sentences(first: str, second: str | None) -> str:
    """Join two, though a service's own message may lack its full stop."""
    if not second:
        return first
    return f"{first}{'' if first.endswith(tuple('.?!:')) else '.'} {second}"


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    """A hint that names the choices nearest to a mistyped one."""
    import difflib

    by_folded = {name.casefold(): name for name in choices}
    near = difflib.get_close_matches(word.casefold(), by_folded, n=3, cutoff=0.7)
    return f"Did you mean {' or '.join(by_folded[name] for name in near)}?" if near else None
