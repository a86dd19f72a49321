"""What a connector's last health check learnt. It is stored, so every process has it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TypedDict

from hub.base.errors import ErrorJson
from hub.base.json import Json
from hub.store.log_entry import Account


class QuotaJson(TypedDict):
    """The fields of the SDK's `Quota`."""

    remaining: int
    limit: int
    resets_at: float


@dataclass(frozen=True, kw_only=True)
class CheckedIdentity:
    """The SDK's `Identity` with what the host adds, or else why the service `refused`."""

    at: float
    refused: ErrorJson | None = None
    checked: bool = False
    """False if the plugin did not ask the service, so that the credential is untried."""
    limited: bool = False
    anonymous: bool = False
    account: str | None = None
    workspace: str | None = None
    token_kind: str | None = None
    expires_at: float | None = None
    scopes: Sequence[str] | None = None
    secret_scopes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    quota: QuotaJson | None = None
    latency_ms: int | None = None
    notes: Sequence[str] = ()
    locked: Mapping[str, ErrorJson] = field(default_factory=dict)
    """By operation, the refusal that a deep check met, where the scopes are not known."""

    @property
    def signed_in_as(self) -> Account:
        """The account and the workspace, each only if the service names it."""
        names = Account()
        if self.account:
            names["account"] = self.account
        if self.workspace:
            names["workspace"] = self.workspace
        return names

    def to_json(self) -> dict[str, Json]:
        """The stored form. Its keys are keywords of this class."""
        if self.refused:
            return {"refused": self.refused, "at": self.at}
        unset = ("refused",) if self.locked else ("refused", "locked")
        return {name: value for name, value in asdict(self).items() if name not in unset}
