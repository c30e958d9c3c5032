"""Ratios as an SVG bar chart."""

import math
from html import escape
from statistics import geometric_mean

# The background is the page's own, so these are dark enough for white and light enough for black.
INK, BAR = "#757d87", "#3b82f6"
WIDTH, LEFT, RIGHT, TOP, PITCH = 820, 310, 680, 64, 26


def text(x, y, words, more=""):
    return f'<text x="{x:.0f}" y="{y}" {more}>{escape(words)}</text>'


def bar_chart(title, bars):
    """Each of `bars` is a label, its peer, and the ratios of its cases."""
    top = math.ceil(2 * max([1.25, *(geometric_mean(ratios) for *_, ratios in bars)])) / 2
    bottom = TOP + PITCH * len(bars)

    def x_of(ratio):
        return LEFT + (RIGHT - LEFT) * ratio / top

    shapes = [
        text(0, 18, title, 'font-size="15" font-weight="600"'),
        text(0, 38, "The peer's time over tilec's: geometric mean, and the range over the cases"),
    ]
    for row, (label, peer, ratios) in enumerate(bars):
        y, mean = TOP + PITCH * row, geometric_mean(ratios)
        shapes += [
            text(0, y + 14, label, 'font-weight="600"'),
            text(LEFT - 10, y + 14, peer, 'text-anchor="end"'),
            f'<rect x="{LEFT}" y="{y}" width="{x_of(mean) - LEFT:.1f}" height="19" fill="{BAR}"/>',
            text(max(x_of(mean), x_of(1)) + 8, y + 14, f"{mean:.2f}", 'font-weight="600"'),
        ]
        if len(ratios) > 1:
            span = f"{min(ratios):.2f} to {max(ratios):.2f}"
            shapes.append(text(max(x_of(mean), x_of(1)) + 46, y + 14, span, 'font-size="11"'))
    shapes += [
        f'<path d="M{x_of(1):.1f} {TOP - 6}V{bottom}" stroke="{INK}" stroke-dasharray="3 3"/>',
        text(x_of(1), bottom + 15, "1 = as fast", 'text-anchor="middle"'),
    ]
    size = f'width="{WIDTH}" height="{bottom + 24}" viewBox="0 0 {WIDTH} {bottom + 24}"'
    style = f'font-family="system-ui, sans-serif" font-size="13" fill="{INK}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} {style}>'
    return "\n".join([head, f"<title>{escape(title)}</title>", *shapes, "</svg>\n"])
