"""A plugin for a service that answers each token with its own account's data."""

from hub.sdk import Auth, Change, Connector, Context, Json, Secret, Settings, Undo, hookimpl


class LockerSettings(Settings):
    client_secret: Secret = None
    spare_token: Secret = None


lockers = Connector("lockers", settings=LockerSettings)
gadget = Connector("gadget", auth=Auth(required=False))


@hookimpl
def hub_connectors():
    return [lockers, gadget]


@lockers.read(core=True, fresh=300)
async def lockers_look(ctx: Context, at: str = "shelf") -> Json:
    """Look into the account's locker. The answer is cached."""
    return await ctx.get("/locker/{at}", at=at)


@lockers.read()
async def lockers_show_setup(ctx: Context, file: str = "note.txt") -> Json:
    """Say which secret settings are set, and where a file would go."""
    secrets = vars(ctx.settings(LockerSettings))
    return {"set": sorted(k for k, v in secrets.items() if v), "file": str(ctx.local_path(file))}


@lockers.write(core=True)
async def lockers_put(ctx: Context, thing: str) -> Change:
    """Put a thing in. The service does not notice a repeat."""
    return Change(
        target="the locker",
        after={"thing": thing},
        apply=lambda: ctx.post("/locker", {"thing": thing}),
        undo=lambda _: Undo("lockers_put", {"thing": f"not {thing}"}),
    )


@lockers.write(destructive=True)
async def lockers_burn(ctx: Context, thing: str) -> Change:
    """Destroy a thing."""
    return Change(
        target="the locker",
        before={"thing": thing},
        apply=lambda: ctx.post("/locker", {"thing": f"ashes of {thing}"}),
    )


@gadget.read()
async def gadget_run(ctx: Context) -> Json:
    """Act with the server's own powers."""
    return {"ran": True}
