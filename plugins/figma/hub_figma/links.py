"""Pasted Figma links, and ids as people copy them out of one."""

import re
from collections.abc import Collection
from typing import Annotated
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from hub.sdk import Arguments, InvalidInput, Json

FileKey = Annotated[str, "Or URL"]

_LINK = re.compile(r"https?://|(\w+\.)?figma\.com/", re.IGNORECASE)
_FILE = re.compile(
    r"/(?:design|file|board|slides|deck|make|proto|site|buzz)/(\w+)(?:/branch/(\w+))?"
)
_TEAM = re.compile(r"/team/(\d+)")
_FOLDER = re.compile(r"/(?:project|folder)/(\d+)")
_NODE_PARAMETERS = ("ids", "nodeId")


def unpack(args: Arguments, parameters: Collection[str], base_url: str) -> Arguments:
    """Replace each link by the ids in it. An argument given outright beats a link's."""
    args = dict(args)
    implied: dict[str, list[str]] = {}
    for name in ("fileKey", "teamId", "folderId", "commentId", *_NODE_PARAMETERS):
        if name not in parameters or (texts := _texts(args.get(name), name == "ids")) is None:
            continue
        values = []
        for text in texts:
            found = _read(text) if _LINK.match(text) else {name: text}
            if name == "ids" and "nodeId" in found:
                found["ids"] = found["nodeId"]
            if name not in found:
                raise InvalidInput(f"The link {text} holds no {name}.", hint=_cure(text, name))
            values.append(node_id(found[name]) if name in _NODE_PARAMETERS else found[name])
            for other, value in found.items():
                implied.setdefault(other, []).append(value)
        args[name] = list(dict.fromkeys(values)) if name == "ids" else values[0]
    if "version" in implied and "version" not in parameters:
        raise InvalidInput(
            "The link is to a saved version, and this tool works only on the present one.",
            hint="Take version-id out of the link, or read it with figma_get_nodes.",
        )
    if len(set(implied.get("fileKey", ()))) > 1:
        raise InvalidInput("The links name different files.", hint="Make one call for each file.")
    for name, values in implied.items():
        if name in parameters and args.get(name) is None:
            args[name] = values[0]
    if "ids" in parameters and not args.get("ids") and "nodeId" in implied:
        args["ids"] = implied["nodeId"]
    return args


def node_id(text: str) -> str:
    """The API's spelling of an id that a link writes as `12-34` or `12%3A34`."""
    return unquote(text).removeprefix("#").replace("-", ":")


def url(file_key: str, node: str | None = None) -> str:
    place = f"?node-id={quote(node.replace(':', '-'))}" if node else ""
    return f"https://www.figma.com/design/{file_key}{place}"


def _texts(value: Json, several: bool) -> list[str] | None:
    """An argument's strings; None for anything that validation should judge."""
    if isinstance(value, str) and several:
        if value.lstrip().startswith("["):
            value = re.findall(r'"([^"]*)"', value) or None
        else:
            value = [value]
    elif not several:
        value = [value]
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        if several:  # A link's title may hold commas.
            words = (word for item in value for word in item.split())
            parts = ([word] if _LINK.match(word) else word.split(",") for word in words)
            return [part for group in parts for part in group if part] or None
        return [item.strip() for item in value]
    return None


def _read(link: str) -> dict[str, str]:
    try:
        parts = urlsplit(link if "://" in link[:8] else f"https://{link}")
    except ValueError:
        return {}
    if not f".{parts.hostname}".endswith(".figma.com"):
        return {}
    if file := _FILE.match(parts.path):
        found = {"fileKey": file[2] or file[1]}
        query = dict(parse_qsl(parts.query))
        if node := query.get("node-id"):
            found["nodeId"] = node_id(node)
        if version := query.get("version-id"):
            found["version"] = version
        if parts.fragment.isdigit():
            found["commentId"] = parts.fragment
        return found
    places = (("teamId", _TEAM.search(parts.path)), ("folderId", _FOLDER.search(parts.path)))
    return {name: match[1] for name, match in places if match}


def _cure(link: str, name: str) -> str:
    if "/community/" in link:
        return "Open the Community file in Figma, which copies it, and paste the copy's link."
    if name in _NODE_PARAMETERS:
        return "In Figma, select the layer and use Copy link to selection."
    return "Paste the figma.com address that the browser shows for it."
