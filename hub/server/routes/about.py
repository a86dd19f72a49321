"""The server itself."""

from hub.base.json import Json
from hub.server import openapi
from hub.server.access import Access
from hub.server.routing import Area, Visit

area = Area("about")


@area.get("/healthz", Access.OPEN)
async def health(visit: Visit) -> Json:
    """Whether the server is up. It asks no service."""
    return {"status": "ok"}


@area.get("/openapi.json", Access.LOCAL)
async def description(visit: Visit) -> Json:
    """This description."""
    return openapi.describe(visit.request.app.state.areas)


@area.get("/whoami", Access.CALLER)
async def whoami(visit: Visit) -> Json:
    """Whose key this is, and what it may do."""
    caller = visit.hub.caller
    return {
        "name": visit.visitor.name,
        "role": visit.visitor.role.name.lower(),
        "user": caller.user,
        "email": await visit.hub.team.email_of(caller.user),
        "mode": caller.mode,
        "read_only": caller.read_only,
        "sandbox": visit.hub.is_sandbox,
    }
