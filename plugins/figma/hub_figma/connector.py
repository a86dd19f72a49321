"""How to reach Figma."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, Field, TypeAdapter

from hub.sdk import (
    Auth,
    Connector,
    Context,
    Identity,
    Json,
    OAuthSettings,
    OutcomeUnknown,
    PermissionDenied,
    PollSettings,
    Resource,
    Token,
    WebhookSettings,
    dig,
    dig_required,
)
from hub_figma.failures import TOKEN_PAGE, MissingScope, interpret
from hub_figma.glossary import GLOSSARY
from hub_figma.links import key_of, unpack
from hub_figma.quotas import quota_of
from hub_figma.sharing import audience

_PLAN_TOKEN = "figp_"


def _file_key(text: str) -> str:
    if not (key := key_of(text)):
        raise ValueError("give a file's key, or its link on figma.com")
    return key


class FigmaSettings(OAuthSettings, WebhookSettings, PollSettings):
    """`webhookSecret` is what Figma calls a webhook's passcode."""

    files: list[Annotated[str, AfterValidator(_file_key)]] = Field(
        [], description="The keys or links of files for hub_find, hub_briefing and hub_open."
    )
    # A question makes up to two requests a file, and a Dev or Full seat has at least 25 a minute.
    max_files: int = Field(10, ge=1, le=100, description="How many files one question asks about.")


def scope(name: str) -> tuple[str, str]:
    """A narrow read scope, and the deprecated one that includes it."""
    return name, "files:read"


def unlisted(**bounds: Any) -> AfterValidator:
    """Bounds too obvious to be worth their tokens in a core tool's schema."""
    adapter = cache(lambda: TypeAdapter(Annotated[Any, Field(**bounds)]))
    return AfterValidator(
        lambda value: value if value is None else adapter().validate_python(value)
    )


def sign(token: Token) -> Mapping[str, str]:
    """An OAuth token goes as a bearer token, and a personal one in Figma's own header."""
    if token.oauth or token.value.startswith("figu_"):
        return {"Authorization": f"Bearer {token.value}"}
    return {"X-Figma-Token": token.value}


def confirmed(answer: Json) -> Json:
    """The answer to a write of which Figma says only that there was no error."""
    if dig(answer, "error") is not False:
        raise OutcomeUnknown("The answer is not what Figma sends.")
    return answer


async def _has_plan_token(ctx: Context) -> bool:
    return (await ctx.token() or "").startswith(_PLAN_TOKEN)


async def require_user(ctx: Context, action: str) -> None:
    """Refuse what Figma allows only to a token that has a person behind it."""
    if await _has_plan_token(ctx):
        raise PermissionDenied(
            f"A plan access token belongs to no account, so it cannot {action}.",
            hint="Use a personal access token or OAuth for this.",
        )


async def health(ctx: Context) -> Identity:
    """Ask who the token is. A file read would spend the scarce quota."""
    if await _has_plan_token(ctx):  # Every endpoint that is open to it needs a key or an id.
        ctx.note("Figma cannot check a plan access token, so the first call will test it.")
        return Identity(checked=False)
    try:
        me = await ctx.get("/v1/me")
    except MissingScope as refusal:
        return Identity(scopes=refusal.held or None, limited=True)
    return Identity(account=dig_required(me, "handle"))


async def own_id(ctx: Context) -> str:
    """The id of the account that the connector acts as."""

    async def load() -> str:
        return str(dig_required(await ctx.get("/v1/me"), "id"))

    return await ctx.memo("me", load)


async def file_key(ctx: Context) -> Iterable[Resource] | None:
    """The file that a call touches, if it names one."""
    return [ctx.args["file_key"]] if "file_key" in ctx.args else None


def file_of(ctx: Context, thing: Mapping[str, Json]) -> Resource | None:
    """A branch has a key of its own, and a library's item or a dev resource names its file."""
    if "last_modified" in thing and isinstance(key := thing.get("key"), str):
        return key
    return thing.get("file_key") if "node_id" in thing else None


figma = Connector(
    "figma",
    title="Figma",
    base_url="https://api.figma.com",
    auth=Auth(
        sign=sign,
        token_page=TOKEN_PAGE,
        kinds={
            "figd_": "personal access token",
            "figu_": "OAuth token",
            _PLAN_TOKEN: "plan access token",
        },
        flows="hub_figma.flows:flows",
    ),
    settings=FigmaSettings,
    nikcli_fields=["token"],
    interpret=interpret,
    quota_of=quota_of,
    health=health,
    resources=file_key,
    glossary=GLOSSARY,
    incidental=["created_at"],
    audience=audience,
    resource_of=file_of,
    unpack=unpack,
    source="hub_figma.source:FigmaSource",
    sandbox="hub_figma.sandbox:sandbox",
    probes="hub_figma.probes:probes",
    events="hub_figma.event_types:EVENTS",
    webhook="hub_figma.webhook:FigmaReceiver",
    poller="hub_figma.polling:FigmaPoller",
)
