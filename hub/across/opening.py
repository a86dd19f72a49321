"""`hub_open`: a thing, what it links to, and what links to it."""

import asyncio
import re
from collections.abc import Awaitable, Sequence
from dataclasses import replace

from hub.across import related, rows
from hub.across.checks import as_hub_error, checked
from hub.across.context import reading_item
from hub.across.inquiry import Found, Inquiry
from hub.across.references import LinkReader, Mention
from hub.base.errors import HubError, InvalidInput, NotFound
from hub.base.json import Json
from hub.base.tasks import abandon
from hub.sdk import Lookups, Reference, Source

MAX_LINK_LENGTH = 4000
MAX_CANDIDATES = 12
_BRANCH = re.compile(r"[\w-]+/(?P<name>[\w.-]+)")


async def open_link(inquiry: Inquiry, link: str) -> Json:
    """`{item, related}`. Backlinks are searched for while the item is read."""
    references, link = LinkReader(inquiry), link.strip()[:MAX_LINK_LENGTH]
    whole = references.parse(link)
    if not (candidates := whole or references.within([link])):
        broken = [f"{name} could not be asked: {why}" for name, why in inquiry.unloaded.items()]
        raise InvalidInput(
            f"No connector knows {link[:200]!r} as a link or a short reference.",
            hint=" ".join(broken)
            or "Give a link to a connected service, or look for words with hub_find.",
        )
    try:
        return await _open(inquiry, references, candidates)
    except NotFound:  # A branch such as ada/eng-2-checkout looks like a repository.
        branch = whole and _BRANCH.fullmatch(link)
        if not (tickets := branch and references.within([branch["name"]])):
            raise
        return await _open(inquiry, references, tickets)


async def _open(inquiry: Inquiry, references: LinkReader, candidates: Sequence[Mention]) -> Json:
    names = inquiry.choose()

    async def backlinks(target: Mention) -> list[Found]:
        def ask(source: Source) -> Lookups:
            return source.backlinks(target.reference, ours=source.ctx.name == target.connector)

        return await inquiry.ask(names, ask)

    early = asyncio.create_task(backlinks(candidates[0])) if len(candidates) == 1 else None
    locating = asyncio.create_task(references.locate(names))
    try:
        asked, item = await _item(inquiry, references, candidates, locating)

        async def linking() -> list[Found]:
            searches = [early or backlinks(asked)]
            # The item may turn out to have further names, such as a commit's whole hash.
            own = references.of(item).reference
            if words := [w for w in own.words if w not in asked.reference.words]:
                searches.append(backlinks(asked._replace(reference=replace(own, words=words))))
            maybe = [found for some in await asyncio.gather(*searches) for found in some]
            return await related.verified(inquiry, references, maybe, item, asked)

        linked, back = await asyncio.gather(
            related.linked_from(inquiry, references, item, asked), linking()
        )
    finally:
        abandon(locating)
        if early:
            abandon(early)
    return {
        "item": {**item.row.details, **rows.shown(item), "title": item.row.title},
        "related": [
            rows.shown(found, around=_quoted_around(found, asked.reference))
            for found in rows.merged([*linked, *back], references)
        ],
    }


async def _item(
    inquiry: Inquiry,
    references: LinkReader,
    candidates: Sequence[Mention],
    locating: Awaitable[None],
) -> tuple[Mention, Found]:
    """Several connectors may know a reference's form. It must mean only one thing."""

    async def read(mention: Mention) -> Found | HubError:
        reading_item.set(True)
        try:
            if obstacle := inquiry.obstacle(mention.connector):
                return obstacle
            row = await inquiry.sources[mention.connector].open(mention.reference)
        except Exception as error:
            return as_hub_error(error)
        return (
            sound if isinstance(sound := checked(row), HubError) else Found(mention.connector, row)
        )

    answers = await asyncio.gather(*map(read, candidates[:MAX_CANDIDATES]))
    pairs = list(zip(candidates, answers, strict=False))
    things = {a.row.url: (mention, a) for mention, a in reversed(pairs) if isinstance(a, Found)}
    if len(things) > 1:
        raise InvalidInput(
            "That could mean several things.", hint=f"Give one of: {', '.join(things)}"
        )
    errors = [(mention, a) for mention, a in pairs if isinstance(a, HubError)]
    unsure = [(m, error) for m, error in errors if not related.is_elsewhere(error)]
    if not things:
        raise (unsure or errors)[0][1]
    asked, item = things.popitem()[1]
    await locating
    for mention, error in unsure:
        is_twin = references.share_a_home(mention.connector, asked.connector)
        if not (is_twin and mention.reference == asked.reference):
            inquiry.failed(mention.connector, mention.reference.key, error)
    return asked, item


def _quoted_around(found: Found, item: Reference) -> Sequence[str] | None:
    """A snippet is worth its tokens where it shows what was said, or how the item is named."""
    row = found.row
    text = row.all_text.casefold()
    if row.kind in rows.SAID or any(word.casefold() in text for word in item.words):
        return item.words
    # Close to home, a comment names `acme/site#4` by its number alone.
    number = re.search(r"#\d+$", item.key)
    if number and any(re.search(rf"{number[0]}\b", each.text) for each in row.comments):
        return [number[0]]
    return None
