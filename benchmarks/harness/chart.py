"""A bar for each ratio, as SVG."""

from html import escape

LEFT, UNIT, ROW, TOP = 350, 200, 22, 52
LONGEST = 2.0
"""A longer bar is cut here; its label has the figure."""
MET, MISSED, UNJUDGED, INK = "#1a7f64", "#c2410c", "#8c959f", "#24292f"


def draw(bars):
    """From labels, shares of the peers' cost, and the shares that are the targets."""
    width, bottom = LEFT + UNIT * LONGEST + 60, TOP + ROW * len(bars)
    parts = [
        '<rect width="100%" height="100%" fill="#fff"/>',
        _text(12, 22, "nikhub's cost as a share of the peers'. Shorter is better.", weight="bold"),
        _text(LEFT + UNIT, TOP - 8, "the peers", anchor="middle"),
        _line(LEFT + UNIT, TOP - 4, bottom, UNJUDGED, 1),
    ]
    for place, (label, share, target) in enumerate(bars):
        y, length = TOP + ROW * place, UNIT * min(share, LONGEST)
        colour = UNJUDGED if target is None else MET if share <= target else MISSED
        parts += [
            _text(LEFT - 8, y + 14, label, anchor="end"),
            f'<rect x="{LEFT}" y="{y + 3}" width="{length:.0f}" height="14" fill="{colour}"/>',
            _text(LEFT + max(length, UNIT * (target or 0)) + 6, y + 14, f"{share:.2f}"),
            *([_line(LEFT + UNIT * target, y, y + 20, INK, 2)] if target else []),
        ]
    legend = "A black tick is the target. Green is within it, orange is over it, grey has none."
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{bottom + 34}"'
        f' font-family="sans-serif" font-size="12" fill="{INK}">'
    )
    return "\n".join([head, *parts, _text(12, bottom + 22, legend), "</svg>\n"])


def _text(x, y, text, anchor="start", weight="normal"):
    style = f'text-anchor="{anchor}" font-weight="{weight}"'
    return f'<text x="{x:.0f}" y="{y}" {style}>{escape(text)}</text>'


def _line(x, top, bottom, colour, width):
    return f'<path d="M{x:.0f} {top}V{bottom}" stroke="{colour}" stroke-width="{width}"/>'
