"""Finds each fact of Framelink's output in ours."""

import json
import re

import pytest

from tests.plugins.figma.reader import read

TYPES = {"CANVAS": "page", "RECTANGLE": "rect", "COMPONENT_SET": "set", "IMAGE-SVG": "svg"}


def assert_nothing_lost(description, theirs):
    layers = read(description)
    assert json.dumps(theirs["name"], ensure_ascii=False) in description
    for node in theirs["nodes"]:
        layer = layers[node.pop("id")]
        for key, value in node.items():  # A key with no check fails.
            assert CHECKS[key](layer, value, theirs), (key, value, layer)
    used = {node.get("componentId") for node in theirs["nodes"]}
    for entry in [*theirs["components"].values(), *theirs["componentSets"].values()]:
        if entry["id"] in used or entry["id"] in layers or f" {entry['id']} " in description:
            for fact in (entry["key"], entry["name"], entry.get("description") or ""):
                assert json.dumps(fact, ensure_ascii=False)[1:-1] in description, entry
        for name, definition in entry.get("propertyDefinitions", {}).items():
            assert has_properties(layers[entry["id"]], {name: definition["defaultValue"]})


def numbers(text):
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", str(text or ""))]


def near(ours, theirs):
    return ours == pytest.approx(theirs, abs=0.011)


def four(text):
    """CSS's shorthand, written out."""
    values = numbers(text) or [0]
    return [values[int(i)] for i in ("0000", "0101", "0121", "0123")[len(values) - 1]]


def colours(text):
    """Every colour in either spelling, as red, green, blue and alpha."""
    found = []
    for digits, share, rgba in re.findall(r"#(\w+)(?:/(\d+)%)?|rgba\((.*?)\)", text):
        digits = digits if len(digits) == 6 else "".join(digit * 2 for digit in digits)
        found += numbers(rgba) or [*bytes.fromhex(digits), int(share or 100) / 100]
    return found


def flattened(layers):
    """Framelink merges a stack of solid colours into one."""
    *colour, alpha = layers[:4]
    if len(layers) == 4:
        return layers
    *under, rest = flattened(layers[4:])
    whole = alpha + rest * (1 - alpha)
    mixed = zip(colour, under, strict=True)
    return [(a * alpha + b * rest * (1 - alpha)) / whole for a, b in mixed] + [whole]


def same_paints(words, name, paints):
    if not paints:
        return True
    ours = re.search(
        rf"\b{name}=(\S+)((?: over \S+)*)", " ".join(w.replace(" ", "~") for w in words)
    )
    ours = ours[0].partition("=")[2].split(" over ")
    if len(paints) == 1 < len(ours):
        *colour, alpha = flattened(colours(" ".join(ours)))
        *merged, cover = colours(paints[0])
        return colour == pytest.approx(merged, abs=1) and near(alpha, cover)
    return all(same_paint(*pair) for pair in zip(ours, paints, strict=True))


def same_paint(ours, theirs):
    if isinstance(theirs, str):
        return near(colours(ours), colours(theirs))
    if theirs["type"] == "IMAGE":
        mode = {"FILL": "cover", "FIT": "contain"}.get(theirs["scaleMode"], theirs["scaleMode"])
        return ours.startswith(f"image({theirs['imageRef']}~{mode.lower()}")

    def places(gradient):
        stops = re.findall(r"[ ~](-?\d+)%[,)]", re.sub(r"at[ ~]\S+?%[ ~]\S+?%", "", gradient))
        return [int(n) % 360 for n in re.findall(r"(-?\d+)deg", gradient)], stops

    css = theirs["gradient"]
    return near(colours(ours), colours(css)) and places(ours) == places(css)


def size(layer):
    whole = next((w for w in layer.words if re.fullmatch(r"[\d.]+x[\d.]+", w)), None)
    sides = numbers(whole) or [next(iter(numbers(layer.value(axis))), None) for axis in "wh"]
    return dict(zip(("width", "height"), sides, strict=True))


def same_sizing(layer, sizing):
    for (axis, name), length in zip(
        (("horizontal", "w"), ("vertical", "h")), size(layer).values(), strict=True
    ):
        said = layer.value(name)
        ours = said if said in ("fill", "hug") else "hug" if length is None else "fixed"
        if ours != sizing.get(axis, ours).replace("contextual", "fixed"):
            return False
    return True


def same_gap(layer, gap):
    along, across = (numbers(layer.value(name)) or [0] for name in ("gap", "line-gap"))
    if "wrap" in layer.words:
        along = across + along if "row" in layer.words else along + across
    return near(four(along), four(gap))


def same_cell(ours, theirs):
    return ours.replace("/", "").endswith(theirs.replace(" ", "").replace("/", ""))


LAYOUT = {
    "mode": lambda layer, v: v == "none" or v in layer.words or layer.type == "svg",
    "padding": lambda layer, v: near(four(layer.value("pad")), four(v)),
    "gap": same_gap,
    "wrap": lambda layer, v: "wrap" in layer.words,
    "justifyContent": lambda layer, v: layer.value("justify") == v.removeprefix("flex-"),
    # Stretching is said on each child, and checked there by `sizing` or `alignSelf`.
    "alignItems": lambda layer, v: (
        v == "stretch" or layer.value("align") == v.removeprefix("flex-")
    ),
    "alignSelf": lambda layer, v: (
        "fill" in (layer.value("w"), layer.value("h"))
        if v == "stretch"
        else layer.value("self") == v.removeprefix("flex-")
    ),
    "sizing": same_sizing,
    "dimensions": lambda layer, v: all(
        near(size(layer)[side], length) for side, length in v.items() if side != "aspectRatio"
    ),
    "designedWidth": lambda layer, v: near([size(layer)["width"]], numbers(v)),
    "designedHeight": lambda layer, v: near([size(layer)["height"]], numbers(v)),
    "position": lambda layer, v: v in layer.words,
    "locationRelativeToParent": lambda layer, v: near(
        numbers([word for word in layer.words if word[0] == "@"]), [v["x"], v["y"]]
    ),
    "overflowScroll": lambda layer, v: layer.value("scroll") == "".join(v),
    "gridTemplateColumns": lambda layer, v: f"cols=[{v}]" in " ".join(layer.words),
    "gridTemplateRows": lambda layer, v: f"rows=[{v}]" in " ".join(layer.words),
    "gridColumn": lambda layer, v: same_cell(layer.value("col"), v),
    "gridRow": lambda layer, v: same_cell(layer.value("row"), v),
}


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


def same_font(words, style):
    sizes = numbers(next((w for w in reversed(words) if re.fullmatch(r"[\d./]+px", w)), "0"))
    pairs = dict(word.split("=", 1) for word in words if re.match(r"[\w-]+=", word))

    def length(value):
        return numbers(value)[0] * (sizes[0] if value.endswith("em") else 1)

    def constant(value):
        plain = value in ("LEFT", "TOP", "ORIGINAL")
        return plain or value.lower().replace("_", "-") in words

    checks = {
        "fontFamily": lambda v: quoted(v) in words,
        # A plain face, such as Bold Italic, is said by weight and slant.
        "fontStyle": lambda v: pairs.get("face", quoted(v)) == quoted(v),
        "fontWeight": lambda v: str(v) in words,
        "fontSize": lambda v: near(sizes[0], v),
        "lineHeight": lambda v: sizes[1] == pytest.approx(length(v), rel=0.01),
        "letterSpacing": lambda v: near(float(pairs["spacing"]), length(v)),
        "textCase": constant,
        "textDecoration": constant,
        "textAlignHorizontal": constant,
        "textAlignVertical": lambda v: constant(v.replace("CENTER", "MIDDLE")),
        "italic": lambda v: "italic" in words,
        "hyperlink": lambda v: pairs["link"] == quoted(v.get("url") or v["nodeID"]),
        "opentypeFlags": lambda v: pairs["features"] == ",".join(v),
        "paragraphSpacing": lambda v: near(float(pairs["paragraph-gap"]), v),
        "paragraphIndent": lambda v: near(float(pairs["indent"]), v),
        "listSpacing": lambda v: near(float(pairs["list-gap"]), v),
        "fills": lambda v: same_paints(words, "fill", v),
    }
    return all(checks[key](value) for key, value in style.items())


def same_text(layer, marked, design):
    """Walk Framelink's Markdown, and compare the style of each character with ours."""
    active, place = set(), 0
    if kinds := layer.value("list"):
        lines = zip(marked.split("\\n"), kinds.split(","), strict=True)
        bullet = {"-": r" *- ", "1": r" *\d+\. ", "_": ""}
        marked = "\\n".join(line[re.match(bullet[k[-1]], line).end() :] for line, k in lines)
    for piece in re.findall(r"\\.|\{/?ts\d+\}|\*\*|~~|\]\(.*?\)|.", marked, re.DOTALL):
        if piece.startswith("]("):
            assert any(f"link={quoted(piece[2:-1])}" in words for _, words in layer.runs)
        elif piece in ("**", "*", "~~") or piece.startswith("{"):
            active ^= {piece.strip("{/}")}
        elif piece != "[":
            assert layer.text[place].replace("\u2029", "\n") == piece.replace("\\n", "\n")[-1]
            run = next((w for span, w in layer.runs if span.start <= place < span.stop), [])
            for mark in active if piece != "\\n" else ():
                if mark == "**":
                    assert any(word.isdigit() for word in run)
                elif mark in ("*", "~~"):
                    assert {"*": "italic", "~~": "strikethrough"}[mark] in run
                else:
                    style = design["globalVars"]["styles"][mark]
                    words = run + layer.words if "fills" in style else layer.words + run
                    assert same_font([*words, *(w for w in run if w.endswith("px"))], style), run
            place += 1
    return place == len(layer.text)


def same_effects(layer, effects):
    ours = [w for w in layer.words if w.startswith("shadow=")]
    ours += [w for w in layer.words if w.startswith("inset-shadow=")]
    shadows = effects.get("boxShadow") or effects.get("textShadow") or ""
    return (
        len(ours) == shadows.count("rgba")
        and sum(word.startswith("inset") for word in ours) == shadows.count("inset")
        and near(colours(" ".join(ours)), colours(shadows))
        and near(
            numbers(re.sub(r"#\S+", "", " ".join(ours))),
            numbers(re.sub(r"rgba\(.*?\)", "", shadows)),
        )
        and near(numbers(layer.value("blur")), numbers(effects.get("filter")))
        and near(numbers(layer.value("backdrop-blur")), numbers(effects.get("backdropFilter")))
    )


def has_properties(layer, properties):
    ours = next(word for word in layer.words if word.startswith("props("))
    return all(f"{name}={quoted(value)}" in ours for name, value in properties.items())


def stroke_weight(layer):
    return next(word for word in layer.after("stroke") if word.endswith("px"))


def same_name(layer, name):
    """Like Framelink's own text, ours drops a text layer's name and those that Figma made up."""
    automatic = r"(Frame|Group|Rectangle|Ellipse|Vector|Line|Star)( \d+)?"
    return quoted(name) in layer.words or layer.text or re.fullmatch(automatic, name)


SHAPES = {"boolean_operation", "frame", "group", "instance"}
_SIMPLE = {
    "parent": lambda layer, v: layer.parent == v,
    "name": same_name,
    "type": lambda layer, v: (
        layer.type == TYPES.get(v, v.lower()) or (v == "IMAGE-SVG" and layer.type in SHAPES)
    ),
    "layout": lambda layer, v: all(LAYOUT[key](layer, value) for key, value in v.items()),
    "fills": lambda layer, v: same_paints(layer.words, "fill", v),
    "strokes": lambda layer, v: same_paints(layer.words, "stroke", v),
    "strokeWeight": lambda layer, v: near(four(stroke_weight(layer)), four(v)),
    "strokeAlign": lambda layer, v: v.lower() in layer.after("stroke"),
    "strokeDashes": lambda layer, v: near(numbers(layer.value("dash")), v),
    "effects": same_effects,
    "opacity": lambda layer, v: near(float(layer.value("opacity")), v),
    "borderRadius": lambda layer, v: near(four(layer.value("radius")), four(v)),
    "textStyle": lambda layer, v: same_font(layer.words, v),
    "boldWeight": lambda layer, v: any(str(v) in words for _, words in layer.runs),
    "styleNames": lambda layer, v: all(
        f"style={quoted(re.sub(r' [(][0-9:]+[)]$', '', name))}" in layer.words for name in v
    ),
    "componentId": lambda layer, v: layer.value("of") == v,
    "componentProperties": has_properties,
    "componentPropertyReferences": lambda layer, v: all(
        layer.value(field) == f"{{{name}}}" for field, name in v.items()
    ),
}
CHECKS = {key: lambda layer, v, _, check=check: check(layer, v) for key, check in _SIMPLE.items()}
CHECKS["text"] = same_text
