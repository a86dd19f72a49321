"""The dashboard's files, and the reports that it draws."""

from importlib.resources import files
from pathlib import PurePath
from typing import Annotated

from pydantic import Field
from starlette.responses import Response

from hub.base.errors import NotFound
from hub.base.json import Json
from hub.server.access import Access
from hub.server.replies import PRIVATE
from hub.server.routing import Area, Visit
from hub.store import activity

area = Area("dashboard")

_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
    " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'; trusted-types 'none'"
)
"""Trusted Types with no policy make the browser refuse every way of turning text into markup."""
_HEADERS = PRIVATE | {"content-security-policy": _POLICY, "referrer-policy": "no-referrer"}


@area.get("/", Access.OPEN, documented=False)
async def page(visit: Visit) -> Response:
    """The dashboard. It holds no data, and asks for all of it with the visitor's key."""
    public = visit.site.settings.team.public
    prefix = f"{public.prefix}/" if public and public.prefix else ""
    # Its address may lack the last slash, and a proxy that strips the prefix hides that.
    html = (files("hub.server") / "dashboard/index.html").read_text("utf-8")
    html = html.replace('="dashboard/', f'="{prefix}dashboard/')
    return Response(html, headers=_HEADERS, media_type="text/html")


@area.get("/dashboard/{name}", Access.OPEN, documented=False)
async def asset(visit: Visit, name: str) -> Response:
    """One of the dashboard's files."""
    shipped = {file.name: file for file in (files("hub.server") / "dashboard").iterdir()}
    if name not in shipped or not (kind := _TYPES.get(PurePath(name).suffix)):
        raise NotFound("The dashboard has no such file.")
    return Response(shipped[name].read_bytes(), headers=_HEADERS, media_type=kind)


@area.get("/doctor", Access.PERSON)
async def diagnosis(
    visit: Visit,
    name: str | None = None,
    fresh: bool = False,
    deep: bool = False,
    scarce: bool = False,
    bug_report: bool = False,
) -> Json:
    """What `nikhub doctor` reports. `fresh` asks the services even if they answered lately."""
    return await visit.hub.doctor(
        name, fresh=fresh, deep=deep, scarce=scarce, bug_report=bug_report
    )


@area.get("/stats", Access.PERSON)
async def statistics(
    visit: Visit, hours: Annotated[int, Field(ge=1, le=activity.MAX_HOURS)] = 24
) -> Json:
    """Calls, errors and latency over the last hours: in all, over time, and by tool."""
    return await visit.hub.activity(hours)


@area.get("/tools/{name}/form", Access.CALLER)
async def tool_form(visit: Visit, name: str) -> Json:
    """A tool's definition, with its arguments explained for a person."""
    return await visit.hub.tool_form(name)


@area.get("/connector-types", Access.OPERATOR)
async def connector_types(visit: Visit) -> Json:
    """The types that can be added, each with the schemas of its settings and its form."""
    return visit.hub.accounts.describe_types()
