"""All that is known about each connector: who it is, how it signs in, and which tools work."""

import asyncio
import contextlib
import time
from collections.abc import Collection, Iterator, Mapping, Sequence

from hub.base.caller import Caller
from hub.base.errors import ConfigurationError, HubError, did_you_mean
from hub.base.proxies import proxy_for
from hub.catalog.catalog import Catalog
from hub.catalog.live import LiveCatalog
from hub.catalog.rules import refusal
from hub.catalog.tools import LEARNT
from hub.connections import challenges
from hub.connections.connection import Connection
from hub.connections.identity import CheckedIdentity
from hub.connections.registry import ConnectionRegistry
from hub.connections.sharing import LentConnection
from hub.connections.signing import flows_of
from hub.credentials import Credential
from hub.doctor.causes import Verdict
from hub.doctor.records import (
    ConnectorReport,
    CredentialReport,
    LockedTools,
    OAuthState,
    Scopes,
    ToolsReport,
)
from hub.doctor.status import status, verdict
from hub.transport.origins import origin_of

EXPIRY_WARNING_SECONDS = 7 * 86400
LOW_QUOTA = 0.1


async def examine(
    live: LiveCatalog, caller: Caller, name: str | None, *, fresh: bool
) -> dict[str, ConnectorReport]:
    """Every connector that the caller may use, or the one of this name."""
    catalog = await live.checked()
    chosen = _chosen(catalog, caller, name)
    verdicts, credentials, saved = await asyncio.gather(
        asyncio.gather(*(verdict(each, catalog, fresh=fresh) for each in chosen)),
        asyncio.to_thread(lambda: [_credential(each) for each in chosen]),
        asyncio.to_thread(_saved, live.registry),
    )
    discovering = [each for each in chosen if each.manifest.discovers]
    asked = await asyncio.to_thread(lambda: {c.name: challenges.last(c) for c in discovering})
    catalog = await live.current()  # A check may have discovered tools.
    return {
        connection.name: _described(
            connection,
            judged,
            credential,
            saved=connection.name in saved,
            asked=asked.get(connection.name),
            tools=tools_of(connection, catalog, caller) if judged.identity else None,
        )
        for connection, judged, credential in zip(chosen, verdicts, credentials, strict=True)
    }


def visible(catalog: Catalog, caller: Caller) -> dict[str, Connection]:
    """The connections that a caller may be told about."""
    return {
        name: connection
        for name, connection in catalog.snapshot.connections.items()
        if caller.connectors is None or name in caller.connectors
    }


def _chosen(catalog: Catalog, caller: Caller, name: str | None) -> list[Connection]:
    connections = visible(catalog, caller)
    if name is None:
        return list(connections.values())
    if name not in connections:
        hint = did_you_mean(name[:200], connections) or "See: nikhub connectors list"
        raise ConfigurationError(f"There is no connector {name[:200]!r}.", hint=hint)
    return [connections[name]]


def _saved(registry: ConnectionRegistry) -> Collection[str]:
    try:
        return registry.credentials.store.names()
    except HubError:  # Each connector that needs the store says what is wrong with it.
        return ()


def _described(
    connection: Connection,
    judged: Verdict,
    credential: CredentialReport | None,
    *,
    saved: bool,
    asked: Mapping[str, str] | None,
    tools: ToolsReport | None,
) -> ConnectorReport:
    checked = judged.identity
    identity = checked or CheckedIdentity(at=0)
    if credential:
        credential["kind"] = credential["kind"] or identity.token_kind
        credential["expires_at"] = credential["expires_at"] or identity.expires_at
    return {
        **status(connection, judged),  # type: ignore[typeddict-item]  # Only a deep check adds keys.
        "cause": judged.cause,
        "problem": judged.problem,
        "cure": judged.fix_hint,
        "retry_at": judged.retry_at,
        "account": identity.account,
        "workspace": identity.workspace,
        "quota": identity.quota,
        "title": connection.manifest.title or connection.entry.type,
        "address": origin_of(connection.base_url) or None,
        "proxy": None if connection.services.sandboxed else proxy_for(connection.base_url),
        "credential": credential,
        "scopes": _scopes(identity.scopes),
        "secrets": {
            name: {
                "place": _place(connection, held),
                "scopes": _scopes(identity.secret_scopes.get(name)),
            }
            for name, held in connection.secrets.items()
            if name
        },
        "secret_settings": list(connection.manifest.secrets),
        "oauth": _oauth(connection),
        "latency_ms": identity.latency_ms,
        "checked_at": judged.checked_at,
        "warnings": [
            *(connection.attempt.warnings if connection.attempt else ()),
            *(_warnings(connection, checked, credential, asked) if checked else ()),
        ],
        "saved": saved,
        "tools": tools,
    }


def _scopes(granted: Sequence[str] | None) -> Scopes:
    return "unknown" if granted is None else granted


def _oauth(connection: Connection) -> OAuthState | None:
    if not connection.wanted or connection.services.sandboxed:
        return None
    with contextlib.suppress(HubError):  # Its plugin may be broken.
        flows = flows_of(connection)
        if flows.discovered and connection.base_url:
            return "ready"
        if flows.oauth and flows.oauth.authorize_url:
            return "ready" if connection.has_app else "needs_app"
    return None


def _place(connection: Connection, held: Credential) -> str:
    """Where the operator keeps a secret is no user's business."""
    return "the operator" if isinstance(connection, LentConnection) else held.place


def _credential(connection: Connection) -> CredentialReport | None:
    """This never wakes the keyring."""
    held = connection.credential
    if held is None:
        return None
    with contextlib.suppress(HubError):
        held = connection.credentials.peek(connection.wanted[None], thorough=True) or held
    return {
        "place": _place(connection, held),
        "hides": [] if isinstance(connection, LentConnection) else list(held.hidden),
        "kind": connection.manifest.token_kind(held.value),
        "expires_at": held.expires_at,
        "renews": held.renewable,
    }


def _warnings(
    connection: Connection,
    identity: CheckedIdentity,
    credential: CredentialReport | None,
    asked: Mapping[str, str] | None,
) -> Iterator[str]:
    if not identity.checked:
        yield "Its plugin has no check that tries the credential."
    if asked is not None and (credential is None or asked.get("error") == "insufficient_scope"):
        scope = f" with the scope {asked['scope'][:300]}" if asked.get("scope") else ""
        yield f"It refused a call without a sign-in{scope}. {connection.oauth_hint()}"
    for note in identity.notes:
        fixes = [connection.fix_hint(name) for name in connection.secrets if name and name in note]
        yield " ".join([note, *fixes])
    if credential and credential["expires_at"] and not credential["renews"]:
        left = credential["expires_at"] - time.time()
        if left < EXPIRY_WARNING_SECONDS:
            hours, by_oauth = round(left / 3600), (held := connection.credential) and held.oauth
            when = f"in {hours} hours" if hours > 1 else "within about an hour"
            fix = connection.oauth_hint() if by_oauth else connection.fix_hint()
            yield f"The token expires {when}. {fix}"
    if (quota := identity.quota) and quota["remaining"] < quota["limit"] * LOW_QUOTA:
        yield f"Only {quota['remaining']} of {quota['limit']} requests are left until the reset."


def tools_of(connection: Connection, catalog: Catalog, caller: Caller) -> ToolsReport:
    """Which of a connector's tools this caller can use."""
    usable, forbidden = [], []
    locked: dict[str, LockedTools] = {}
    for tool in catalog.tools.values():
        if tool.connection is None or tool.connection.name != connection.name:
            continue
        if refusal(tool, caller):
            forbidden.append(tool.spec.name)
        elif (obstacle := tool.obstacle) is None:
            usable.append(tool.spec.name)
        else:
            by_scope = obstacle.code == "missing_scope"
            needs = tuple(tool.spec.scopes) if by_scope else (tool.spec.needs or "credential",)
            needs = ("a permission",) if obstacle.code == LEARNT else needs
            lock = LockedTools(needs=needs, problem=obstacle.message, cure=obstacle.hint, tools=[])
            locked.setdefault(str(obstacle), lock)["tools"].append(tool.spec.name)
    most_first = sorted(locked.values(), key=lambda lock: -len(lock["tools"]))
    return {"usable": usable, "locked": most_first, "forbidden": forbidden}
