"""`Hub.team`: the people and programs that use one server."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from hub.base.caller import OPERATOR_USER, Caller
from hub.base.errors import StoreError
from hub.connections.sharing import OwnConnection
from hub.credentials import AuthStore, named
from hub.store import Store
from hub.store.log import UserActivity
from hub.team import logins, roster
from hub.team.active_users import ActiveUsers
from hub.team.encryption import Encryption
from hub.team.keys import ApiKey, ApiKeys
from hub.transport.pools import Pools

if TYPE_CHECKING:
    from hub.team.oauth.authority import AuthorizationServer
    from hub.team.oauth.offer import AccessOffer
    from hub.team.oauth.provider_tokens import ProviderTokens
    from hub.team.openid import OpenIdSignIn
    from hub.team.public_url import PublicUrl
    from hub.team.settings import TeamSettings

SWEEP_SECONDS = 60


class Team:
    """Their keys, their saved credentials, and who is active. It checks nobody's rights."""

    def __init__(
        self,
        store: Store,
        encryption: Encryption,
        active_users: ActiveUsers,
        pools: Pools,
        auth_store_of: Callable[[Caller], AuthStore],
    ) -> None:
        self.keys = ApiKeys(store)
        self._store = store
        self._encryption = encryption
        self._active_users = active_users
        self._pools = pools
        self._auth_store_of = auth_store_of
        self._people: roster.Roster | None = None

    def provider_tokens(self, settings: "TeamSettings") -> "ProviderTokens | None":
        """What says who holds a token of the team's identity provider, if `jwt` names one."""
        if not settings.jwt:
            return None
        from hub.team.oauth.provider_tokens import ProviderTokens

        resource = settings.public.mcp if settings.public else None
        transport = self._pools.of("#issuer")
        return ProviderTokens(settings.jwt, resource, transport, self._roster(settings))

    def openid(self, settings: "TeamSettings") -> "OpenIdSignIn | None":
        """What signs people in to the dashboard, if `oidc` names a provider."""
        if not settings.oidc:
            return None
        from hub.accounts.pending import PendingSignIns
        from hub.team.openid import OpenIdSignIn

        pending = PendingSignIns(self._store.database, self._encryption)
        transport, people = self._pools.of("#issuer"), self._roster(settings)
        return OpenIdSignIn(settings.oidc, settings.jwt, transport, pending, self.keys, people)

    def _roster(self, settings: "TeamSettings") -> roster.Roster:
        if self._people is None:
            self._people = roster.Roster(self._store.database, settings)
        return self._people

    async def emails(self) -> dict[str, str]:
        """The addresses of the users who have come through the identity provider."""
        return await roster.emails(self._store.database)

    async def email_of(self, user: str) -> str | None:
        """One user's address, if it is known and the store answers."""
        with contextlib.suppress(StoreError):
            return (await roster.emails(self._store.database, user)).get(user)
        return None

    async def list_keys(self, user: str | None) -> list[ApiKey]:
        """Everyone's keys, or those of the user with this name or e-mail address."""
        emails = await self.emails()
        keys = [replace(key, email=emails.get(key.user)) for key in await self.keys.of(None)]
        wanted = (user or "").strip().casefold()
        return [k for k in keys if user in (None, k.user) or (k.email or " ").casefold() == wanted]

    async def revoke_keys(self, user: str) -> list[ApiKey]:
        """End every key of the user with this name or e-mail address."""
        emails = {key.user: key.email for key in await self.list_keys(user)} or {user: None}
        ended = [key for owner in sorted(emails) for key in await self.keys.revoke_all(owner)]
        return [replace(key, email=emails[key.user]) for key in ended]

    async def accounts_for_key(self, user: str, picked: Mapping[str, str]) -> dict[str, str]:
        """The credentials that an agent's new key stays with.

        Where the user's own login hides a shared one, the key must not fall back on that later.
        """
        if user == OPERATOR_USER:
            return dict(picked)
        snapshot = await self._active_users.catalog(Caller(user=user)).registry.current()
        return {
            name: named.USUAL
            for name, connection in snapshot.connections.items()
            if connection.entry.shared and isinstance(connection, OwnConnection)
        } | dict(picked)

    def authorization_server(self, url: "PublicUrl") -> "AuthorizationServer":
        """What gives remote MCP clients their tokens."""
        from hub.team.oauth.authority import AuthorizationServer

        return AuthorizationServer(self._store.database, self.keys, url)

    async def offer(self, caller: Caller) -> "AccessOffer":
        """What this caller can give a remote client. No service is asked."""
        from hub.team.oauth.offer import AccessOffer

        catalog = await self._active_users.catalog(caller).current()
        return AccessOffer.of(caller, catalog, await self.saved_credentials(caller))

    async def users(self) -> list[UserActivity]:
        """Everyone who has a logged call."""
        return await self._store.log.users()

    @property
    def active_users(self) -> int:
        """How many have their connections in memory."""
        return len(self._active_users)

    async def release_idle_users(self) -> None:
        """Until cancelled, let go of those who have stopped calling."""
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            self._active_users.sweep()

    async def saved_credentials(
        self, caller: Caller, *, only_in_use: bool = False
    ) -> list[named.SavedCredential]:
        """The connector and id of each credential that this caller has saved and may use."""
        saved = await asyncio.to_thread(named.saved_in, self._auth_store_of(caller))
        if only_in_use:
            ids = caller.credentials
            saved = [s for s in saved if s["id"] == (ids.get(s["connector"]) or None)]
        allowed = caller.connectors
        return [each for each in saved if allowed is None or each["connector"] in allowed]

    def check_encryption_keys(self) -> None:
        """Refuse keys that are malformed, or missing where replicas must share them."""
        self._encryption.check()

    async def rotate_encryption_keys(self) -> logins.Rotation:
        """Encrypt every saved credential again, with the newest key."""
        return await asyncio.to_thread(logins.rotate_keys, self._store, self._encryption)
