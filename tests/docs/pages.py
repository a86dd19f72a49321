"""The manual's pages, read as Markdown."""

import re
import shlex
from collections import Counter
from functools import cache

import pytest
from markdown_it import MarkdownIt

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: p.relative_to(ROOT).as_posix())


@cache
def tokens(page):
    """Blocks, each followed by its inline parts."""
    blocks = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def fences(page, *languages):
    return [t.content for t in tokens(page) if t.type == "fence" and t.info in languages]


def spans(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def links(page):
    found = (token.attrGet("href") or token.attrGet("src") for token in tokens(page))
    return [link for link in found if link]


def anchors(page):
    """As GitHub makes them."""
    seen, all_ = Counter(), tokens(page)
    for at, token in enumerate(all_):
        if token.type == "heading_open":
            title = "".join(part.content for part in all_[at + 1].children)
            slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def shell_lines(page):
    """The lines after a prompt, or all those of a shell block that has no prompts."""
    for token in tokens(page):
        if token.type == "fence":
            text = token.content.replace("\\\n", " ")
            prompted = re.findall(r"^\$ (.*)", text, re.MULTILINE)
            if prompted or token.info not in ("sh", "bash", "shell"):
                text = "\n".join(prompted)
            yield from re.findall(r"""(?:'[^']*'|"[^"]*"|\s#.*|[^\n])+""", text)


def nikhub_commands(line):
    """The arguments of each `nikhub` that a line of shell runs."""
    line = re.sub(r"""('[^']*'|"[^"]*")|(?:^|\s)#.*""", lambda match: match[1] or "", line)
    if "nikhub" not in line:
        return
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    words = []
    for word in [*lexer, ";"]:
        if word and set(word) <= set(lexer.punctuation_chars):
            while words and re.fullmatch(r"\$|\w+=.*|uv|run|uvx|--from|\.|git\+.*", words[0]):
                words.pop(0)
            if words and words[0].rpartition("/")[2] == "nikhub":
                yield words[1:]
            words = []
        else:
            words.append(word)
