"""Pasted links and shorthands (`acme/site#7`), turned into plain arguments."""

import re
from collections.abc import Collection
from urllib.parse import urlsplit

from hub.sdk import Arguments, ForeignLink, InvalidInput, fill_arguments, match_parts, parse_link
from hub_github import link_filters

PUBLIC_HOST = "github.com"
SANDBOX_HOST = "github.example"
"""Stands for github.com in the sandbox's links. No real site can have this reserved name."""

_IDENTIFYING = ("owner", "repo", "number")
_NUMBERS = ("number", "project", "runId", "jobId", "commentId", "reviewId", "startLine", "endLine")
_TAKE_LINKS = dict.fromkeys(
    (
        "url",
        *_IDENTIFYING,
        *_NUMBERS,
        "path",
        "ref",
        "tag",
        "base",
        "workflow",
        "gistId",
        "ghsaId",
        "commit",
        "login",
    )
)
_REPO = r"(?P<owner>[\w.-]+)/(?P<repo>[\w.-]+?)(?:\.git)?"
_SHORTHAND = rf"{_REPO}(?:#(?P<number>\d+))?"
HOSTS = r"(?:www\.)?github\.(?:com|example)"
_WHOLE_REPO = (
    r"[^/]+|(?:settings|graphs|network)/.*|\w+/new(?:/choose)?|releases/latest|branches/all"
    r"|security/(?:advisories|policy)|actions/workflows"
)
"""Pages that select nothing within their repository."""
_PAGES = (
    rf"(?:{_REPO}/security/)?advisories/(?P<ghsaId>GHSA-[\w-]+)",
    r"(?:orgs|users)/(?P<owner>[\w.-]+)/projects/(?P<project>\d+)(?:/views/(?P<view>\d+)|/.*)?",
    r"orgs/(?P<owner>[\w.-]+)/teams/(?P<team>[^/]+)(?:/members)?",
    r"(?:orgs|users)/(?P<owner>(?P<login>[\w.-]+))(?:/[^/]+|/(?P<rest>.+))?",
    rf"{_REPO}/pull/(?P<number>\d+)/(?:commits|files|changes)/(?:(?P<ref>\w+)|(?P<range>.+))",
    rf"{_REPO}/(?:issues|pulls?|discussions)/(?P<number>\d+)(?:[/.].*)?",
    rf"{_REPO}/(?:blob|tree|blame|raw)/(?:refs/\w+/)?(?P<ref>[^/]+)(?:/(?P<path>.+))?",
    rf"{_REPO}/commit/(?P<ref>\w+)\.(?:diff|patch)",
    rf"{_REPO}/commit/(?P<ref>.+)",
    rf"{_REPO}/(?P<list>commits)(?:/(?P<ref>.+))?",
    rf"{_REPO}/compare/(?P<base>.+?)(?:\.\.\.|(?P<direct>\.\.))(?P<head>.+)",
    rf"{_REPO}/(?:compare|pull/new)/(?P<head>.+)",
    rf"{_REPO}/actions/runs/(?P<runId>\d+)/attempts/(?P<attempt>\d+)(?:/.*)?",
    rf"{_REPO}/actions/runs/(?P<runId>\d+)(?:/job/(?P<jobId>\d+)|/.*)?",
    rf"{_REPO}/(?P<list>actions)(?:/runs|/workflows/(?P<workflow>[^/]+))?",
    rf"{_REPO}/(?P<list>issues|pulls)",
    rf"{_REPO}/labels/(?P<label>.+)",
    rf"{_REPO}/milestones?/(?P<milestone>.+)",
    rf"{_REPO}/discussions/categories/(?P<category>[^/]+)",
    rf"{_REPO}/releases/download/(?P<tag>.+)/[^/]+",
    rf"{_REPO}/releases/tag/(?P<tag>.+)",
    rf"{_REPO}/security/(?P<kind>[\w-]+)/(?P<number>\d+)",
    rf"{_REPO}/security/(?P<kind>dependabot|code-scanning|secret-scanning)",
    rf"{_REPO}/(?:{_WHOLE_REPO})",
    rf"{_REPO}(?:/(?P<rest>.+))?",
    r"(?P<owner>(?P<login>[\w.-]+))",
)
_GIST = r"(?:[\w.-]+/)?(?P<gistId>[0-9a-f]+)"
_FRAGMENTS = (
    r"pullrequestreview-(?P<reviewId>\d+)",
    r"(?:issuecomment-|discussion_r|r)(?P<commentId>\d+)",
    r"L(?P<startLine>\d+)(?:C\d+)?-L(?P<endLine>\d+)(?:C\d+)?",
    r"L(?P<startLine>(?P<endLine>\d+))",
)


def web_host(base_url: str) -> str:
    """The host of the site whose API this is. A proxy is taken to stand for github.com."""
    api = urlsplit(base_url)
    host = api.hostname or ""
    if api.path.rstrip("/").endswith("/api/v3"):
        return host
    return host.removeprefix("api.") if re.fullmatch(r"api\..+\.ghe\.com", host) else PUBLIC_HOST


def unpack(args: Arguments, parameters: Collection[str], base_url: str) -> Arguments:
    """Replace each link or shorthand by the arguments that it stands for."""
    if "method" in parameters or "params" in parameters:  # A raw request's path is its own.
        return args
    plain = dict(args)
    link_parts: list[Arguments] = []
    for name in _TAKE_LINKS:
        text = args.get(name)
        if isinstance(text, str) and (parts := _read(name, text.strip(), parameters, base_url)):
            del plain[name]
            link_parts.append(_meant(name, parts, parameters))
        elif isinstance(text, str) and name in _IDENTIFYING:
            plain[name] = text.strip().lstrip("#@")
    for parts in link_parts:
        plain = fill_arguments(plain, parts, parameters, must_agree=_IDENTIFYING)
    return plain


def _meant(name: str, parts: Arguments, parameters: Collection[str]) -> Arguments:
    """A link's parts, as the argument that it was pasted into means them."""
    if "ref" in parts:
        parts[name if name in ("base", "commit") else "branch"] = parts["ref"]
    if "number" in parts and ("kind" in parts) != ("kind" in parameters):
        del parts["number"]  # Alerts are counted apart from issues.
    if name != "reviewId":  # A link to a review does not ask to submit that one.
        parts.pop("reviewId", None)
    particular = (parts.keys() - {"owner", "repo"}) & set(parameters)
    if name not in ("url", "owner", "repo") and not particular:
        raise InvalidInput(
            f"What was given as {name} reads as a repository or a link, and names no {name}.",
            hint=f"Give the {name} itself.",
        )
    return parts


def _read(name: str, text: str, parameters: Collection[str], base_url: str) -> Arguments:
    if link := parse_link(text, HOSTS):
        return link_filters.applied(read_link(text, base_url), link.query, parameters)
    return _first([_SHORTHAND], text) if name in _IDENTIFYING and "/" in text else {}


def read_link(text: str, base_url: str) -> Arguments:
    """All that a link's path and fragment say, mostly under the names of the arguments."""
    link = parse_link(text, HOSTS)
    if not (link and link.host):
        raise InvalidInput(f"{text} is not a well-formed link.")
    host, home, path = link.host.removeprefix("www."), web_host(base_url), link.path.lstrip("/")
    if host in (SANDBOX_HOST, f"gist.{SANDBOX_HOST}"):
        host = host.replace(SANDBOX_HOST, PUBLIC_HOST)
    if host == f"gist.{home}" or (host == home != PUBLIC_HOST and path.startswith("gist/")):
        parts = _first([_GIST], path.removeprefix("gist/"))
    elif host == "raw.githubusercontent.com" and home == PUBLIC_HOST:
        parts = _first(_PAGES, re.sub(r"^([^/]+/[^/]+)", r"\1/raw", path))
    elif text.startswith(f"{base_url.rstrip('/')}/repos/"):
        parts = _first(_PAGES, path.partition("repos/")[2])
    elif host in (home, urlsplit(base_url).hostname):
        parts = _first(_PAGES, path)
    else:
        raise ForeignLink(
            f"The link is to {host}, and this connector serves {home}.",
            hint=f"Use a GitHub connector whose baseUrl is that of {host}.",
            workspace=host,
        )
    if not parts:
        raise InvalidInput(f"{text} names nothing on GitHub.", hint="Give owner and repo.")
    in_review = {"review": True} if re.match(r"(discussion_)?r\d", link.fragment) else {}
    return parts | _first(_FRAGMENTS, link.fragment) | in_review


def _first(patterns: Collection[str], text: str) -> Arguments:
    parts = match_parts(patterns, text).items()
    # Validation refuses a longer number more clearly than `int` would.
    return {
        name: int(part) if name in (*_NUMBERS, "attempt") and len(part) < 20 else part
        for name, part in parts
    }
