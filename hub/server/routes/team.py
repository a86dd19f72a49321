"""Users, their API keys and their saved credentials."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import Field

from hub.base.caller import OPERATOR_USER, CallerChanges
from hub.base.errors import AuthError, PermissionDenied, StoreError
from hub.base.json import Json
from hub.server.access import Access, Role, Visitor
from hub.server.replies import Unauthorized
from hub.server.routes.oversight import Seq
from hub.server.routing import Area, Body, Visit
from hub.server.site import Site
from hub.team.keys import MAX_DAYS, USERS_DAYS, ApiKey, ApiKeys, Limits

Names = Annotated[list[Annotated[str, Field(min_length=1, max_length=200)]], Field(max_length=200)]


class NewKey(Body):
    name: str
    user: str | None = None
    role: Literal["agent", "user", "monitor"] = "agent"
    tools: Names | None = None
    connectors: Names | None = None
    credentials: dict[str, str] = {}  # noqa: RUF012
    mode: Literal["plan", "ask", "edit", "auto", "bypass"] | None = None
    read_only: bool = False
    days: Annotated[float, Field(gt=0, le=MAX_DAYS)] | None = None


def visitor_with(key: ApiKey, site: Site) -> Visitor:
    """Who comes with a key."""
    caller = key.caller_within(site.hub.caller)
    if key.role == "session":  # As with a JWT, what they make and grant outlives it.
        return Visitor(Role.USER, key.user, caller)
    return Visitor(Role[key.role.upper()], f"{key.name}#{key.id}", caller, key.expires_at, key.id)


@contextlib.asynccontextmanager
async def _admitting(site: Site) -> AsyncIterator[None]:
    hub, team = site.hub, site.settings.team
    keys = hub.team.keys

    async def by_key(token: str) -> Visitor | None:
        if (key := await keys.verify(token)) is None:
            return None
        site.gate.locked |= key.user != OPERATOR_USER
        return visitor_with(key, site)

    site.gate.verifiers.append(by_key)
    if tokens := hub.team.provider_tokens(team):

        async def by_jwt(token: str) -> Visitor | None:
            try:
                holder = await tokens.holder(token)
            except AuthError as error:
                raise Unauthorized(error.message, hint=error.hint) from None
            if holder is None:
                return None
            user = holder.user
            if holder.is_person:
                return Visitor(Role.USER, user, {"user": user}, is_remote=bool(team.public_url))
            name = f"{holder.client or 'client'}@{user}"
            caller = CallerChanges(user=user, agent=holder.client or "client", credentials={})
            return Visitor(Role.AGENT, name, caller, is_remote=True, only_mcp=holder.only_mcp)

        site.gate.verifiers.append(by_jwt)
    hub.team.check_encryption_keys()
    if team.database:
        await keys.of(OPERATOR_USER)  # A wrong URL stops the start.
    if team.jwt or team.database or await _has_users(keys):
        site.gate.locked = True  # Behind a proxy on this machine, everyone may look local.

    site.background.start(hub.team.release_idle_users())
    yield


async def _has_users(keys: ApiKeys) -> bool:
    with contextlib.suppress(StoreError):  # Then no key can be verified either.
        return any(key.user != OPERATOR_USER for key in await keys.of(None))
    return False


area = Area("team", _admitting)


@area.post("/keys", Access.PERSON, status=201)
async def create_key(visit: Visit, body: NewKey) -> Json:
    """Make an API key. Its `token` is given this once.

    A user makes keys for their own agents, within their own limits, for at most 90 days.
    An agent's key stays with the `credentials` that the body or the request's header names.
    """
    maker, days = visit.hub.caller, body.days
    user = maker.user if body.user is None else body.user
    if visit.visitor.role is not Role.OPERATOR:
        if (user, body.role) != (maker.user, "agent"):
            message = "A user makes keys only for their own agents."
            raise PermissionDenied(message, hint="Ask the server's operator.")
        days = min(days or USERS_DAYS, USERS_DAYS, visit.visitor.days_left)
    tools = [] if body.tools is None else [body.tools]
    limits = Limits(
        mode=body.mode, read_only=body.read_only, tools=tools, connectors=body.connectors
    )
    credentials = {**maker.credentials, **body.credentials}
    if body.role == "agent":
        credentials = await visit.hub.team.accounts_for_key(user, credentials)
    key, token = await visit.hub.team.keys.create(
        user, body.name, body.role, limits.within(maker), days, visit.visitor.key_id, credentials
    )
    if user != OPERATOR_USER:
        visit.site.gate.locked = True
    return asdict(key) | {"token": token}


@area.get("/keys", Access.PERSON)
async def list_keys(visit: Visit) -> Json:
    """The visitor's API keys; for the operator, everyone's."""
    team, user = visit.hub.team, _whose(visit)
    return await (team.keys.of(user) if user else team.list_keys(None))


@area.delete("/keys/{id}", Access.PERSON)
async def revoke_key(visit: Visit, id: str) -> Json:
    """End a key, on every replica within a second."""
    return await visit.hub.team.keys.revoke(id, _whose(visit))


@area.get("/credentials", Access.CALLER)
async def list_credentials(visit: Visit) -> Json:
    """The visitor's saved credentials, by connector and id. No secret is ever given back.

    An agent's key is told only of those that it was made for.
    """
    only_in_use = visit.visitor.has_fixed_accounts
    return await visit.hub.team.saved_credentials(visit.hub.caller, only_in_use=only_in_use)


@area.get("/users", Access.OPERATOR)
async def list_users(visit: Visit) -> Json:
    """Everyone who has a logged call."""
    emails = await visit.hub.team.emails()
    return [{**each, "email": emails.get(each["user"])} for each in await visit.hub.team.users()]


@area.get("/users/{user:path}/log", Access.OPERATOR)
async def users_log(
    visit: Visit,
    user: str,
    limit: Annotated[int, Field(ge=1, le=10_000)] = 50,
    writes: bool | None = None,
    after: Seq | None = None,
    before: Seq | None = None,
) -> Json:
    """One user's newest logged calls, oldest first."""
    theirs = visit.hub.acting_as(user=user)
    return await theirs.log(limit=limit, writes=writes, after=after, before=before)


def _whose(visit: Visit) -> str | None:
    return None if visit.visitor.role is Role.OPERATOR else visit.hub.caller.user
