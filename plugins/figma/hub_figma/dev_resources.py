"""Dev resources: links from a layer to a ticket, a pull request or docs, shown in Dev Mode."""

from hub.sdk import (
    Change,
    Conflict,
    Context,
    Json,
    NotFound,
    Page,
    Record,
    Undo,
    View,
    deletion,
    dig_required,
    given,
    require_changes,
)
from hub_figma.connector import confirmed, figma
from hub_figma.failures import MAIN_FILE_ONLY
from hub_figma.links import FileKey, require_ids

WRITE = ("file_dev_resources:write",)
NO_LINKS = f"There are no links. {MAIN_FILE_ONLY}"
_KEYWORDS = "link dev mode ticket PR storybook handoff"

LINK = View("id name url node_id")


@figma.read(scopes=["file_dev_resources:read"], keywords=_KEYWORDS)
async def figma_list_dev_resources(
    ctx: Context, file_key: FileKey, ids: list[str] | None = None
) -> Page:
    """List the links attached to a file's layers, or to those with these ids."""
    links = [LINK(link) for link in await _links(ctx, ",".join(require_ids(ids or ())))]
    if not links:
        none_there = f"Those layers have no links, but layers inside them may. {MAIN_FILE_ONLY}"
        ctx.note(none_there if ids else NO_LINKS)
    for link in links:
        ctx.saw(_name(file_key, link), {"name": link["name"], "url": link["url"]})
    return Page(links)


async def _links(ctx: Context, node_ids: str = "") -> list[Json]:
    answer = await ctx.get("/v1/files/{file_key}/dev_resources", {"node_ids": node_ids or None})
    return list(dig_required(answer, "dev_resources"))


async def _link(ctx: Context, id: str) -> Record:
    """Figma edits a link by its id alone, so this is also what holds an edit to `resources`."""
    for link in await _links(ctx):
        if link["id"] == id:
            return LINK(link)
    raise NotFound(
        f"The file has no dev resource {id}.", hint="figma_list_dev_resources lists them."
    )


def _name(file_key: str, link: Json) -> str:
    return f"{file_key} {link['node_id']} link {link['id']}"


@figma.write(scopes=WRITE, keywords=f"attach {_KEYWORDS}")
async def figma_add_dev_resource(
    ctx: Context, file_key: FileKey, node_id: str, name: str, url: str
) -> Change:
    """Attach a link to a layer."""
    after = {"name": name, "url": url, "node_id": node_id}

    async def same_url() -> Json:
        return next((link for link in await _links(ctx, node_id) if link["url"] == url), None)

    async def apply() -> Json:
        # Links carry no date, so only a look beforehand keeps an older one from passing for ours.
        if twin := await ctx.optional("the layer's links", same_url()):
            raise Conflict(
                f"The layer already has that link, as {twin['id']}.",
                hint="figma_update_dev_resource renames it.",
            )
        body = {"dev_resources": [{**after, "file_key": file_key}]}
        return dig_required(await ctx.post("/v1/dev_resources", body), "links_created")[0]

    async def landed() -> Json:
        link = None if ctx.degraded else await same_url()  # Or that look has failed.
        return link if link and link["name"] == name else None

    return Change(
        target=f"{file_key} {node_id}",
        apply=apply,
        after=after,
        view=LINK,
        landed=landed,
        undo=lambda made: Undo(
            "figma_delete_dev_resource", {"fileKey": file_key, "id": made["id"]}
        ),
    )


@figma.write(idempotent=True, scopes=WRITE, keywords=f"rename edit {_KEYWORDS}")
async def figma_update_dev_resource(
    ctx: Context, file_key: FileKey, id: str, name: str | None = None, url: str | None = None
) -> Change:
    """Replace the name or URL of a layer's link."""
    after = given(name=name, url=url)
    require_changes(after, "Give name or url.")
    before = await _link(ctx, id)

    async def apply() -> Json:
        body = {"dev_resources": [{"id": id, **after}]}
        link = dig_required(await ctx.put("/v1/dev_resources", body), "links_updated")[0]
        return {**before.raw, **after} if link == id else link  # The spec allows for either.

    inverse = {"fileKey": file_key, "id": id} | {field: before[field] for field in after}
    return Change(
        target=_name(file_key, before),
        apply=apply,
        before=before,
        after=after,
        view=LINK,
        verify=list(after),
        # A blank counts as not given, so it could not be put back.
        undo=lambda _: (
            Undo("figma_update_dev_resource", inverse) if all(inverse.values()) else None
        ),
    )


@figma.write(destructive=True, scopes=WRITE, keywords=f"remove detach {_KEYWORDS}")
async def figma_delete_dev_resource(ctx: Context, file_key: FileKey, id: str) -> Change:
    """Take a link off a layer."""
    before = await _link(ctx, id)

    async def apply() -> Json:
        answer = await ctx.delete("/v1/files/{file_key}/dev_resources/{id}")
        return answer and confirmed(answer)

    inverse = {"fileKey": file_key, "nodeId": before["node_id"]}
    inverse |= {"name": before["name"], "url": before["url"]}
    return deletion(
        _name(file_key, before),
        apply,
        before,
        result={"id": id, "deleted": True},
        exists=lambda: _link(ctx, id),
        undo=Undo("figma_add_dev_resource", inverse, leaves="The link has a new id."),
    )
