"""A browser's way back to the dashboard from a service's sign-in page."""

from urllib.parse import quote, urlsplit

from starlette.responses import RedirectResponse, Response

from hub.base.errors import ConfigurationError
from hub.server.replies import PRIVATE
from hub.server.routing import Visit

_HERE = ("localhost", "127.0.0.1", "::1")


def address_of(visit: Visit, path: str) -> str:
    """Where browsers reach a path. A request has a say only if it names this machine."""
    if public := visit.site.settings.team.public:
        return f"{public.base}{path}"
    _, port = visit.site.address
    asked = urlsplit(str(visit.request.base_url))
    if asked.hostname in _HERE and asked.netloc.endswith(f":{port}"):
        return f"http://{asked.netloc}{path}"
    raise ConfigurationError(
        "The hub does not know the address to which the service must send you back.",
        hint="The server's operator must set hub.server.publicUrl.",
    )


def to_dashboard(visit: Visit) -> Response:
    """Hand the service's answer to the page, which alone can show that it began the sign-in.

    The address is relative, since a proxy may serve the hub under a prefix.
    """
    scope = visit.request.scope
    path, query = scope["path"].removeprefix(scope.get("root_path", "")), scope["query_string"]
    answer = quote(quote(path.lstrip("/")).encode() + b"?" + query, safe="")
    headers = PRIVATE | {"referrer-policy": "no-referrer"}
    return RedirectResponse(f"{'../' * (path.count('/') - 1)}#returned={answer}", 303, headers)
