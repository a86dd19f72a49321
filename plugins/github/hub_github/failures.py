"""What GitHub's failures mean, and how to fix each."""

import re
from dataclasses import replace

from hub.sdk import (
    EVERYTHING,
    AuthError,
    Conflict,
    HubError,
    InvalidInput,
    Json,
    NotFound,
    PermissionDenied,
    RateLimited,
    Reply,
    Request,
    ToolError,
    Unavailable,
    dig,
)
from hub_github import hints

TOKEN_PAGE = "https://github.com/settings/tokens"
SECONDARY_WAIT = 60.0
AUTHORISE = "Authorise the token for the organisation's single sign-on at"

_HIDDEN = "Check the names. GitHub gives the same answer for what the token may not see."
_ASK_AN_OWNER = "The account lacks the right; ask an owner for it."
_PERMISSIONS = {
    "projectv2": "Projects on the organisation. A user's own projects need a classic token",
    "discussion": "Discussions on this repository",
    **dict.fromkeys(
        ("resolvereviewthread", "automerge", "todraft", "readyforreview"),
        "contents=write and pull_requests=write on this repository",
    ),
    "pullrequest": "pull_requests=read on this repository",
}
_NOT_THE_API = "That page is not from GitHub's API. Check baseUrl, and any proxy on the way."
_NOT_NOW = re.compile(r"already running|created over .* ago", re.IGNORECASE)
"""What GitHub refuses with 403, though no right would help."""
_CLASH = re.compile(r"already.exists|match current head|not a fast.forward", re.IGNORECASE)


def interpret(reply: Reply) -> None:
    """Raise the error that a reply means, if any."""
    if reply.status >= 300:
        raise _rate_limit(reply) or _with_fix(_refusal(reply))
    if reply.url.endswith("/graphql") and isinstance(reply.json, dict):
        errors = reply.json.get("errors") or []
        # A refused mutation may still have a payload, of nulls; its error's path tells.
        refused = dig(errors, "path")
        answered = (reply.json.get("data") or {}).items()
        if errors and not any(payload and [field] not in refused for field, payload in answered):
            if "secondary rate limit" in _message(reply):  # GraphQL may say so with status 200.
                raise _rate_limit(replace(reply, status=429)) or graphql_failure(errors)
            raise graphql_failure(errors, _until_reset(reply))


def graphql_failure(errors: Json, wait: float = SECONDARY_WAIT) -> HubError:
    """GraphQL fails with status 200 and a list of errors."""
    return _with_fix(_graphql_refusal(errors, wait))


def _with_fix(error: HubError) -> HubError:
    error.hint = hints.for_words(error.message) or error.hint
    return error


def _graphql_refusal(errors: Json, wait: float) -> HubError:
    message = " ".join(dict.fromkeys(map(_detail, errors)))
    match dig(errors[0], "type"):
        case "RATE_LIMITED" | "RATE_LIMIT":
            return RateLimited(message, retry_after=wait)
        case "NOT_FOUND":
            return NotFound(message, hint=_HIDDEN)
        case "INSUFFICIENT_SCOPES":
            return PermissionDenied(message, hint="Add that scope.", code="missing_scope")
        case "FORBIDDEN" if "SAML" in message:
            return PermissionDenied(message, hint=f"{AUTHORISE} {TOKEN_PAGE}", code="sso")
        case "FORBIDDEN" if "not accessible by" in message:
            hint = permission_hint(str(dig(errors, "path")))
            return PermissionDenied(message, hint=hint, code="missing_scope")
        case "FORBIDDEN":
            return PermissionDenied(message, hint=_ASK_AN_OWNER)
        case "UNPROCESSABLE":
            return InvalidInput(message)
    # A query that was cut off midway has no error type, and a mutation in it may have run.
    return Unavailable(message) if "Something went wrong" in message else ToolError(message)


def permission_hint(field: str) -> str:
    """GraphQL, unlike REST, does not say which permission it wants."""
    named = (need for part, need in _PERMISSIONS.items() if part in field.lower())
    return f"Grant the token {next(named, 'the permission for that kind of thing')}."


def quota_of(request: Request) -> str:
    """GitHub's name for the hourly or per-minute quota that a request counts against."""
    path = request.path.partition("?")[0]
    for name, value in request.values.items():  # A raw request's path is all placeholders.
        path = path.replace(f"{{{name}}}", str(value))
    if not re.search("/(repos|repositories|orgs|users)/", path):
        for end, quota in (("/graphql", "graphql"), ("/search/code", "code_search")):
            if path.endswith(end):
                return quota
        if "/search/" in path:
            return "search"
    return "core"


def _rate_limit(reply: Reply) -> RateLimited | None:
    if reply.status not in (403, 429):
        return None
    if reply.headers.get("x-ratelimit-remaining") == "0":
        quota = reply.headers.get("x-ratelimit-resource", "core")
        message = f"The token has used up its {quota} quota at GitHub."
        wait = _until_reset(reply)
        code = EVERYTHING if "secondary" in _message(reply) else None
    elif reply.status == 429 or reply.retry_after is not None or "rate limit" in _message(reply):
        message, wait = "GitHub asks for fewer requests at a time.", SECONDARY_WAIT
        code = EVERYTHING  # To go on with other requests risks a ban.
    else:
        return None
    wait = wait if reply.retry_after is None else reply.retry_after
    hint = f"Try again in {wait:.0f} seconds."
    return RateLimited(message, hint=hint, retry_after=wait, code=code, status=reply.status)


def _until_reset(reply: Reply) -> float:
    """By GitHub's own clock, since ours may be off."""
    reset = reply.headers.get("x-ratelimit-reset", "")
    if not reset.isdecimal() or reply.date is None:
        return SECONDARY_WAIT
    return max(1.0, int(reset) - reply.date)


def _refusal(reply: Reply) -> HubError:
    message, status = _message(reply), reply.status
    if status == 401:
        code = "expired" if "expired" in message.lower() else "revoked"
        hint = "The token is mistyped, expired or revoked. Make a new one in GitHub's settings."
        return AuthError(message, hint=hint, code=code, status=status)
    if status == 403 and _NOT_NOW.search(message):
        return Conflict(message, status=status)
    if status == 403:
        hint, cause = _missing_right(reply, message)
        return PermissionDenied(message, hint=hint, code=cause, status=status)
    if status == 404 and reply.content and reply.json is None:
        # A proxy's page, which must not pass for proof that a thing is gone.
        return ToolError(message, hint=_NOT_THE_API, code="not_json", status=status)
    if status == 404:
        causes = (hints.for_missing(reply.url), _missing_scope(reply) or _HIDDEN)
        return NotFound(message, hint=" ".join(filter(None, causes)), status=status)
    if status in (405, 409) or (status == 422 and _CLASH.search(message)):
        return Conflict(message, hint="Read its present state, and decide again.", status=status)
    if status >= 500:
        return reply.error(message, hint="Try again later; githubstatus.com lists outages.")
    return reply.error(message)


def _missing_right(reply: Reply, message: str) -> tuple[str, str | None]:
    """The hint for a 403, and its code."""
    sso = reply.headers.get("x-github-sso", "")
    if sso.startswith("required") or "SAML" in message:
        page = sso.partition("url=")[2] or TOKEN_PAGE
        return f"{AUTHORISE} {page}", "sso"
    if hint := _missing_scope(reply):
        return hint, "missing_scope"
    if "not accessible by" not in message:
        return _ASK_AN_OWNER, None
    accepted = reply.headers.get("x-accepted-github-permissions", "")
    if "=" in accepted and "allows_permissionless_access" not in accepted:
        needed = accepted.replace(",", " and ").replace(";", " or ")
        return f"Grant the token {' '.join(needed.split())} on this repository.", "missing_scope"
    return "This kind of token cannot do that; use a classic one.", "wrong_token_type"


def _missing_scope(reply: Reply) -> str | None:
    granted = scope_list(reply.headers.get("x-oauth-scopes", ""))
    accepted = scope_list(reply.headers.get("x-accepted-oauth-scopes", ""))
    if granted and accepted and not set(granted) & set(accepted):
        return f"The token may need the scope {' or '.join(accepted)}."
    return None


def scope_list(header: str) -> list[str]:
    """The scopes in one of GitHub's scope headers."""
    return header.replace(",", " ").split()


def _message(reply: Reply) -> str:
    body = reply.json if isinstance(reply.json, dict) else {}
    errors = body.get("errors") or []
    details = "; ".join(map(_detail, errors if isinstance(errors, list) else [errors]))
    parts = (
        f"GitHub answered {reply.status}",
        body.get("message"),
        dig(body, "details.message"),
        details,
    )
    return ": ".join(str(part) for part in parts if part).rstrip(". ") + "."


def _detail(error: Json) -> str:
    if not isinstance(error, dict):
        return str(error)
    parts = (error.get(key) for key in ("field", "value", "code"))
    return str(error.get("message") or " ".join(str(part) for part in parts if part))
