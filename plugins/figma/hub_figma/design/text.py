"""Type: a text's font, and the stretches of it that differ."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, groupby

from hub.sdk import Json, dumps, loads
from hub_figma.copies import Node
from hub_figma.design.paint import number, paints, word

_DEFAULTS = {
    "textCase": "ORIGINAL",
    "textDecoration": "NONE",
    "textAlignHorizontal": "LEFT",
    "fontVariantPosition": "NORMAL",
}
_SPACINGS = {
    "letterSpacing": "spacing",
    "paragraphSpacing": "paragraph-gap",
    "paragraphIndent": "indent",
    "listSpacing": "list-gap",
    "maxLines": "max-lines",
}
_RESETS = {
    "italic": "upright",
    "textDecoration": "undecorated",
    "textCase": "original",
    "letterSpacing": "spacing=0",
}
_PLAIN_FACES = {"regular", "medium", "bold", "semibold", "light", "thin", "black", "italic"}
_EXCERPT = 20


def font(style: Json) -> str:
    """Family, weight, size/line height, then whatever is not the default."""
    return _font(dumps(style))


@lru_cache(maxsize=256)
def _font(style: str) -> str:
    """Texts share a few styles, and encoding one to look it up is quicker than describing it."""
    return " ".join(_features(loads(style)))


def _features(style: Json) -> list[str]:
    get = style.get
    words = []
    if family := get("fontFamily"):
        words.append(dumps(family))
    if (face := get("fontStyle")) and not _PLAIN_FACES.issuperset(face.lower().split()):
        words.append(f"face={dumps(face)}")
    if weight := get("fontWeight"):
        words.append(number(weight))
    if size := get("fontSize"):
        height = get("lineHeightUnit") != "INTRINSIC_%" and get("lineHeightPx")
        words.append(f"{number(size)}/{number(height)}px" if height else f"{number(size)}px")
    if get("italic"):
        words.append("italic")
    for key, default in _DEFAULTS.items():
        if (value := get(key, default)) != default:
            words.append(word(value))
    if (vertical := get("textAlignVertical", "TOP")) != "TOP":
        words.append("middle" if vertical == "CENTER" else word(vertical))
    for key, name in _SPACINGS.items():
        if value := get(key):
            words.append(f"{name}={number(value)}")
    if get("textTruncation") == "ENDING":
        words.append("ellipsis")
    if (flags := get("opentypeFlags")) and (on := [flag for flag in flags if flags[flag]]):
        words.append(f"features={','.join(on)}")
    if link := get("hyperlink"):
        words.append(f"link={dumps(link.get('url') or link.get('nodeID'))}")
    return words


def runs(node: Node) -> Iterator[tuple[str, str]]:
    """Each stretch of a text whose style differs: where it is, and what differs."""
    base, table = node.get("style") or {}, node.get("styleOverrideTable") or {}
    text = node["characters"]
    marks = node["characterStyleOverrides"]
    if len(marks) > len(text):  # Then they count UTF-16 units, of which an emoji has two.
        marks = [marks[unit] for unit in _units(text) if unit < len(marks)]
    changes: dict[int, str] = {0: ""}
    spans: list[tuple[int, int, str]] = []
    start = 0
    for index, group in groupby(marks):
        end = start + len(list(group))
        if index not in changes:
            changes[index] = _change(dumps([base, table.get(number(index)) or {}]))
        if spans and spans[-1][1:] == (start, changes[index]):
            start = spans.pop()[0]
        spans.append((start, end, changes[index]))
        start = end
    for start, end, change in spans:
        if change and (stretch := text[start:end]):
            yield _locate(stretch, start, text), change


def _units(text: str) -> Iterator[int]:
    return accumulate((1 + (letter > "\uffff") for letter in text[:-1]), initial=0)


@lru_cache(maxsize=256)
def _change(styles: str) -> str:
    base, override = loads(styles)
    merged = base | override
    before = _features(base)
    words = [item for item in _features(merged) if item not in before]
    for key, reset in _RESETS.items():
        default = _DEFAULTS.get(key, False)
        if merged.get(key, default) == default != base.get(key, default):
            words.append(reset)
    if fill := paints(override.get("fills") or ()):
        words.append(f"fill={fill}")
    return " ".join(words)


def _locate(stretch: str, start: int, text: str) -> str:
    """Quote a stretch, a long one by its two ends; by offsets too where a quote could mislead."""
    parts = stretch.split(" ")
    ends = [stretch]
    if len(stretch) > _EXCERPT and len(parts) > 4:
        ends = [" ".join(parts[:2]), " ".join(parts[-2:])]
    quoted = "..".join(map(dumps, ends))
    end = start + len(stretch)
    if text.find(ends[0]) == start and text.find(ends[-1], start) == end - len(ends[-1]):
        return quoted
    return f"{quoted}[{start}:{end}]"


def list_marks(node: Node) -> str:
    """For each line of a list: `-` or `1`, after a `>` for each further indent; `_` for prose."""
    kinds = node.get("lineTypes") or ()
    if "ORDERED" not in kinds and "UNORDERED" not in kinds:
        return ""
    indents = [*(node.get("lineIndentations") or ()), *[0] * len(kinds)]
    marks = (
        ">" * (int(indent) - 1) + {"ORDERED": "1", "UNORDERED": "-"}.get(kind, "_")
        for kind, indent in zip(kinds, indents, strict=False)
    )
    return f"list={','.join(marks)}"
