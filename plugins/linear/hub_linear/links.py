"""Pasted linear.app links."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from hub.sdk import Context, InvalidInput, dig
from hub_linear.api import query

_LINK = re.compile(
    r"<?(?:https?://)?(?:www\.)?linear\.app/(?P<workspace>[^/?#]+)/(?P<section>[^/?#]+)"
    r"/(?P<name>[^/?#>|]+)(?P<rest>.*)",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"#comment-([0-9a-f]{8})|[?&]commentId=([0-9a-f-]{36})")
_CYCLE = re.compile(r"/cycle/(\w+)")
_NOUNS = {"profiles": "user"}
_NAMED_IN_FULL = ("issue", "team", "user")
"""Other links end in `title-slug`, of which only the slug lasts."""


@dataclass(frozen=True)
class Link:
    workspace: str
    noun: str
    """What the page shows, such as `issue` or `project`."""
    ids: dict[str, str]
    """What it names, by noun: a comment's link names the issue too, and a cycle's the team."""


def parse(text: str) -> Link | None:
    match = _LINK.match(text.strip())
    if not match:
        return None
    section, name = match["section"].lower(), unquote(match["name"])
    noun = _NOUNS.get(section, section)
    ids = {noun: name if noun in _NAMED_IN_FULL else name.rpartition("-")[2]}
    if comment := _COMMENT.search(match["rest"]):
        ids["comment"] = comment[1] or comment[2]
    if noun == "team" and (cycle := _CYCLE.match(match["rest"])):
        ids["cycle"] = cycle[1]
    return Link(match["workspace"].lower(), noun, ids)


async def unlink(ctx: Context, noun: str, text: str) -> str:
    """The id in a link to this workspace; any other text comes back trimmed."""
    link = parse(text)
    if link is None:
        return text.strip()
    if noun not in link.ids:
        raise InvalidInput(f"That link names no {noun}.", hint=f"It leads to a {link.noun} page.")
    await _require_workspace(ctx, link.workspace)
    return link.ids[noun]


async def _require_workspace(ctx: Context, workspace: str) -> None:
    """Every workspace has its own ENG-1, so a foreign link would reach the wrong one."""
    if workspace == (await ctx.identity()).get("workspace"):
        return
    data = await query(ctx, "organization { urlKey previousUrlKeys }")
    ours = dig(data, "organization.urlKey")
    if workspace in (ours, *(dig(data, "organization.previousUrlKeys") or ())):
        return
    other = await ctx.sibling(workspace)
    raise InvalidInput(
        f"That link is into the workspace {workspace}, and {ctx.name} is signed in to {ours}.",
        hint=f"Use the connector {other}." if other else "Add a connector for that workspace.",
    )
