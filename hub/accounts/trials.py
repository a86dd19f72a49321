"""Tries a new secret, and keeps an unproven one from taking the place of a token that works."""

import asyncio
from dataclasses import dataclass, replace
from functools import cached_property

from hub.accounts.records import Trial
from hub.base import secrets
from hub.base.errors import (
    AuthError,
    ConfigurationError,
    Conflict,
    HubError,
    PermissionDenied,
    sentences,
)
from hub.connections import health, standing
from hub.connections.connection import Connection
from hub.connections.sharing import LentConnection
from hub.credentials import AuthStore, Credential, Login

PROOF_SECONDS = 60
"""How long a trial that has passed spares the save that follows it another."""
_LIMITED = "The service knows this token, but it lacks the scope that the check needs."
_FORCE = "To replace it all the same, sign out first, or give --force (over HTTP, ?force)."


@dataclass(frozen=True)
class NewSecret:
    """A secret that is offered for a connection: as its credential, or as a secret `setting`."""

    connection: Connection
    store: AuthStore
    setting: str | None
    login: Login

    async def try_out(self) -> Trial:
        """What the service makes of it, and whether it would take `force` to save it."""
        trial = await self._ask()
        # Where no check can tell, it is enough that the service has just issued it to us.
        is_issued = trial.verdict == "unchecked" and self.login.client_id
        if trial.verdict == "accepted" or is_issued:
            return trial
        # Hiding a token destroys nothing, so only a check that has failed speaks against that.
        at_stake = await self._overwrites() or (trial.verdict != "unchecked" and self._hides)
        return replace(trial, needs_force=at_stake and not await self._old_is_refused())

    async def check_replacement(self) -> None:
        """Raise if saving it needs `force`. The service is asked only if a token is at stake."""
        if not (self._hides or await self._overwrites()):
            return
        values, user = self.connection.services.store.expiring, self.connection.user
        if self._signed and await asyncio.to_thread(values.get, user, _proof_key(self._signed)):
            return
        if (trial := await self.try_out()).needs_force:
            error = unproven(self.connection.name, trial)
            if self.login.client_id:  # It came by OAuth, so it was not mistyped.
                error.hint = "Try again, and check which account you choose at the service."
            raise error

    async def _ask(self) -> Trial:
        connection, signed = self.connection, self._signed
        if signed is None:
            why = None if connection.wanted else f"{connection.name} is disabled."
            return Trial("unchecked", error=why)
        try:
            identity = await health.check(signed)
        except HubError as error:
            trial = self._failed(error, signed)
        else:
            trial = Trial("accepted", identity.account, identity.workspace)
            trial = trial if identity.checked else replace(trial, verdict="unchecked")
            if identity.limited:
                trial = replace(trial, verdict="unchecked", error=_LIMITED)
        values, passed = connection.services.store.expiring, trial.verdict == "accepted"
        values.put(connection.user, _proof_key(signed), passed, seconds=PROOF_SECONDS)
        return trial

    def _failed(self, error: HubError, signed: Connection) -> Trial:
        """The usual fix, to sign in, is what the person is doing already."""
        message = secrets.redact(error.message)
        hint = secrets.redact(error.hint or "").replace(signed.fix_hint(), "").strip()
        if not isinstance(error, AuthError | PermissionDenied | ConfigurationError):
            return Trial("unreachable", error=message, hint=hint or "Try again shortly.")
        where = f" at {page}" if not self.setting and (page := signed.token_page) else "."
        usual = f"Check that you copied all of it, or make a new one{where}"
        return Trial("rejected", error=message, hint=hint or usual)

    @cached_property
    def _signed(self) -> Connection | None:
        """The connection as it would be with this secret, if a check would then use it."""
        connection, login, in_use = self.connection, self.login, self.connection.credential
        if not connection.wanted:
            return None
        given = replace(Credential.given(login.value, "store", "the trial"), oauth=login.oauth)
        is_app = in_use and in_use.account_key == connection.wanted[None].app
        if self._is_token:
            return _with(connection, {None: given})
        if in_use and is_app and self.setting == "privateKey":
            return _with(connection, {None: in_use, self.setting: given})
        return None

    @property
    def _is_token(self) -> bool:
        """A webhook's secret, say, is none: no service can be asked about it."""
        return not self.setting or any(spec.needs == self.setting for spec in self.connection.specs)

    @property
    def _field(self) -> str:
        return self.setting or self.connection.manifest.credential_field

    async def _overwrites(self) -> bool:
        return bool(self._is_token or self._signed) and await holds_another(
            self.store, self.connection.name, self._field, self.login
        )

    @property
    def _hides(self) -> bool:
        """Whether it would come before a token from elsewhere that is in use."""
        connection, in_use = self.connection, self.connection.credential
        if self.setting or in_use is None or in_use.value == self.login.value:
            return False
        if isinstance(connection, LentConnection):  # A user's own comes before the operator's.
            return True
        wanted = connection.wanted[None]
        return in_use.source != "store" and connection.credentials.yields_to_store(wanted, in_use)

    async def _old_is_refused(self) -> bool:
        """Whether the service refuses the token that is at stake. An outage shows nothing."""
        connection, in_use = self.connection, self.connection.credential
        if not connection.wanted:
            return False
        try:
            held = await asyncio.to_thread(self.store.get, connection.name, self._field)
            if held and not connection.wanted[self.setting].accepts(held):
                return False  # It is for another address, and must not be sent to this one.
            if held and self.setting:
                connection = replace(self, login=held)._signed or connection
            elif held and not (in_use and in_use.source == "store"):  # Something hides it.
                connection = _with(connection, {**connection.secrets, None: Credential.saved(held)})
            await standing.confirm(connection, await health.check(connection))
        except AuthError as error:
            return bool(error.status) or error.code in ("expired", "revoked", "malformed")
        except HubError:
            pass
        return False


async def holds_another(store: AuthStore, name: str, field: str, login: Login) -> bool:
    """Whether a different secret is saved there. One in a locked keyring may be."""
    try:
        held = await asyncio.to_thread(store.get, name, field)
    except AuthError as error:
        return error.code != "sealed"
    return held is not None and held.value != login.value


def unproven(name: str, trial: Trial) -> Conflict:
    """The error for a token that is not saved without `force`."""
    why = {"rejected": "was refused", "unreachable": "could not be tried"}
    kept = f"{name} keeps its token, since the new one {why.get(trial.verdict, 'cannot be tried')}."
    hint = f"{trial.hint}\n{_FORCE}" if trial.hint else _FORCE
    return Conflict(sentences(kept, trial.error), hint=hint, code="unproven")


def _with(connection: Connection, signing: dict[str | None, Credential]) -> Connection:
    return replace(connection, secrets=signing, problem=None, signer=None)


def _proof_key(signed: Connection) -> str:
    return f"trial:{signed.hash}"
