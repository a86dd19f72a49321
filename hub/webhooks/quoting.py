"""Keeps text that came with an event from pinging anyone, or from becoming a link or a tag.

An invisible word joiner breaks the syntax. Unlike an escape it works in every dialect of markup,
and no neighbouring backslash or backtick can undo it.
"""

import re

from hub.catalog.tools import Tool
from hub.sdk.webhooks import Receiver
from hub.webhooks.intake import receiver_of

JOINER = "\u2060"
_LINKS_AND_TAGS = r"\](?=[(\[:]|$)|<(?=[A-Za-z/!?@#]|$)"


def quote(tool: Tool, argument: str, text: str) -> str:
    """What a triggered workflow puts into an argument. Titles, names and ids stay exact."""
    platform = (tool.connection and receiver_of(tool.connection.connector)) or Receiver
    if not tool.spec.writes or argument not in platform.prose:
        return text
    return _broken(_LINKS_AND_TAGS, _broken(platform.pings, text))


def silence(receiver: Receiver, markdown: str) -> str:
    """A whole message that pings nobody. Its code blocks, which never do, stay exact."""
    if not (receiver.pings and re.search(receiver.pings, markdown)):
        return markdown
    from markdown_it import MarkdownIt

    fences = [t.map for t in MarkdownIt().parse(markdown) if t.type == "fence" and t.map]
    code = {number for start, end in fences for number in range(start, end)}
    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", markdown)
    return "".join(
        line if number in code else _broken(receiver.pings, line)
        for number, line in enumerate(lines)
    )


def _broken(pattern: str | None, text: str) -> str:
    return re.sub(pattern, rf"\g<0>{JOINER}", text) if pattern else text
