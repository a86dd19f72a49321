"""A small plugin with one operation for each thing that a server must carry."""

import os

from hub.sdk import Change, Connector, Context, Image, Json, Undo, hookimpl

desk = Connector("desk")

PIXEL = b"\x89PNG\r\n\x1a\n\x00\xff"

if os.environ.get("DESK_IS_NOISY"):
    print("noise at import")


@hookimpl
def hub_connectors():
    return [desk]


@desk.read(core=True)
async def desk_get_card(ctx: Context, id: int) -> Json:
    """Get a card."""
    return await ctx.get("/cards/{id}", id=id)


@desk.read(core=True)
async def desk_draw_card(ctx: Context) -> Json:
    """Draw a picture, slowly."""
    for stage in ("sketching", "inking"):
        await ctx.progress(stage)
    ctx.show(Image(PIXEL, "image/png"))
    return {"drawn": True}


@desk.read()
async def desk_make_noise(ctx: Context) -> Json:
    """Print in every way."""
    print("noise from print")
    os.write(1, b"noise from the descriptor\n")
    return {"stdin": os.read(0, 1).decode()}


@desk.write(core=True)
async def desk_set_title(ctx: Context, id: int, title: str) -> Change:
    """Retitle a card."""
    card = await ctx.get("/cards/{id}", id=id)
    return Change(
        target=f"card {id}",
        before=card,
        after={"title": title},
        apply=lambda: ctx.patch("/cards/{id}", {"title": title}, id=id),
        undo=lambda _: Undo("desk_set_title", {"id": id, "title": card["title"]}),
    )


@desk.write(destructive=True)
async def desk_delete_card(ctx: Context, id: int) -> Change:
    """Delete a card."""
    card = await ctx.get("/cards/{id}", id=id)
    return Change(target=f"card {id}", before=card, apply=lambda: ctx.delete("/cards/{id}", id=id))
