"""Made-up nodes and files, in Figma's shapes."""

from hub_figma.copies import Copy
from hub_figma.design.tree import Description


def solid(red, green, blue, **fields):
    return {"type": "SOLID", "color": {"r": red, "g": green, "b": blue, "a": 1}, **fields}


def node(id, type="FRAME", *children, box=(0, 0, 100, 50), **fields):
    bounds = dict(zip(("x", "y", "width", "height"), box, strict=True))
    made = {"id": id, "name": f"Layer {id}", "type": type, "absoluteBoundingBox": bounds}
    if type in ("FRAME", "COMPONENT", "COMPONENT_SET", "INSTANCE", "GROUP"):
        made |= {"clipsContent": False, "children": []}
    return made | ({"children": list(children)} if children else {}) | fields


def text(id, characters, size=16, **fields):
    style = {"fontFamily": "Inter", "fontWeight": 400, "fontSize": size} | fields.pop("style", {})
    return node(id, "TEXT", characters=characters, style=style, **fields)


def file(*frames, version="1", **fields):
    page = {"id": "0:1", "name": "Page", "type": "CANVAS", "children": list(frames)}
    return {
        "document": {"id": "0:0", "name": "Document", "type": "DOCUMENT", "children": [page]},
        "components": {},
        "componentSets": {},
        "styles": {},
        "name": "Made up",
        "lastModified": "2025-01-01T00:00:00Z",
        "version": version,
    } | fields


def describe(*nodes, **fields):
    return "\n".join(Description(Copy(file(*nodes, **fields))).of(nodes, 100))


def modern_file():
    """What the recordings lack: grids, wrapping, gradients, images, lists, styles and libraries."""
    white, red = {"r": 1, "g": 1, "b": 1, "a": 1}, {"r": 1, "g": 0, "b": 0, "a": 0.5}
    gradient = {
        "type": "GRADIENT_LINEAR",
        "gradientHandlePositions": [{"x": 0, "y": 0.5}, {"x": 1, "y": 0.5}, {"x": 0, "y": 1}],
        "gradientStops": [{"position": 0, "color": white}, {"position": 0.8, "color": red}],
    }
    shadow = {"type": "DROP_SHADOW", "visible": True, "offset": {"x": 0, "y": 2}, "radius": 4}
    grid = node(
        "1:1",
        "FRAME",
        node("1:2", fills=[gradient], gridColumnSpan=2, layoutSizingHorizontal="FILL"),
        node(
            "1:3",
            fills=[{"type": "IMAGE", "imageRef": "abc123", "scaleMode": "FIT"}],
            gridRowAnchorIndex=1,
            gridColumnAnchorIndex=1,
            gridChildVerticalAlign="CENTER",
        ),
        layoutMode="GRID",
        gridColumnsSizing="repeat(2,minmax(0,1fr))",
        gridRowsSizing="40px auto",
        gridRowGap=8,
        gridColumnGap=12,
    )
    row = node(
        "2:1",
        "FRAME",
        node("2:2", box=(5, 6, 7, 8), layoutPositioning="ABSOLUTE", opacity=0.4),
        node("2:3", "INSTANCE", componentId="7:7", layoutSizingVertical="FIXED"),
        text(
            "2:4",
            "Milk\nEggs, *fresh*",
            lineTypes=["UNORDERED", "UNORDERED"],
            lineIndentations=[1, 2],
            characterStyleOverrides=[0] * 5 + [1] * 4,
            styleOverrideTable={"1": {"fontWeight": 700, "italic": True}},
            styles={"text": "8:1"},
        ),
        layoutMode="HORIZONTAL",
        layoutWrap="WRAP",
        itemSpacing=4,
        counterAxisSpacing=6,
        overflowDirection="HORIZONTAL_SCROLLING",
        strokes=[solid(0, 0, 1)],
        individualStrokeWeights={"top": 0, "right": 0, "bottom": 2, "left": 0},
        rectangleCornerRadii=[1, 2, 3, 4],
        effects=[shadow | {"color": red}, {"type": "LAYER_BLUR", "visible": True, "radius": 8}],
    )
    return file(
        grid,
        row,
        components={"7:7": {"key": "c0ffee", "name": "Size=Small", "componentSetId": "7:1"}},
        componentSets={"7:1": {"key": "decade", "name": "Chip", "description": "A filter."}},
        styles={"8:1": {"name": "Body", "styleType": "TEXT"}},
    )
