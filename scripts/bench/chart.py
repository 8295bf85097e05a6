"""Draws each comparison's ratio as a bar on a logarithmic scale, with a mark at its target."""

import math
from html import escape

from results import Comparison

WIDTH, MARGIN = 840, 24
BARS_LEFT, BARS_RIGHT = 440, 756
TOP, ROW_HEIGHT, BAR_HEIGHT, BOTTOM = 68, 42, 16, 44
LEAST_RATIO = 0.5

STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2933 }
.paper { fill: #fff; stroke: #e1e5ea }
.title { font-size: 16px; font-weight: 600 }
.note { font-size: 12px; fill: #66727f }
.ratio { font-size: 14px; font-weight: 600; text-anchor: end }
.tick { text-anchor: middle }
.grid { stroke: #e1e5ea }
.target { stroke: #1f2933; stroke-width: 2; stroke-linecap: round }
.met { fill: #4aa3a2 }
.missed { fill: #e9a24b }
@media (prefers-color-scheme: dark) {
  text { fill: #e6eaee }
  .paper { fill: #14181d; stroke: #2f363e }
  .note { fill: #9aa5b1 }
  .grid { stroke: #2f363e }
  .target { stroke: #e6eaee }
}
"""


def times(ratio: float) -> str:
    return f"{ratio:.0f}×" if ratio >= 100 else f"{ratio:.1f}×"


def text(x: float, y: float, style: str, content: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{style}">{escape(content)}</text>'


def upright(x: float, top: float, bottom: float, style: str) -> str:
    return f'<path d="M{x:.1f} {top:.0f}V{bottom:.0f}" class="{style}"/>'


def box(x: float, y: float, width: float, height: float, style: str) -> str:
    size = f'width="{width:.1f}" height="{height:g}"'
    return f'<rect x="{x:g}" y="{y:g}" {size} rx="3" class="{style}"/>'


def place(ratio: float, greatest: float) -> float:
    share = math.log(max(ratio, LEAST_RATIO) / LEAST_RATIO, greatest / LEAST_RATIO)
    return BARS_LEFT + share * (BARS_RIGHT - BARS_LEFT)


def legend() -> list[str]:
    return [
        box(620, 26, 12, 12, "met"),
        text(638, 36, "note", "met"),
        box(682, 26, 12, 12, "missed"),
        text(700, 36, "note", "missed"),
        upright(768, 25, 39, "target"),
        text(777, 36, "note", "target"),
    ]


def bar(row: Comparison, middle: float, greatest: float) -> list[str]:
    length = place(row.ratio, greatest) - BARS_LEFT
    top = middle - BAR_HEIGHT / 2
    return [
        text(MARGIN, middle - 3, "work", row.work),
        text(MARGIN, middle + 13, "note", f"beside {row.peer_name}"),
        box(BARS_LEFT, top, length, BAR_HEIGHT, "met" if row.met else "missed"),
        upright(place(row.target, greatest), top - 4, top + BAR_HEIGHT + 4, "target"),
        text(WIDTH - MARGIN, middle + 5, "ratio", times(row.ratio)),
    ]


def draw(rows: list[Comparison]) -> str:
    greatest = max([10, *(max(row.ratio, row.target) for row in rows)])
    bottom = TOP + len(rows) * ROW_HEIGHT
    height = bottom + BOTTOM
    title = "How many times faster than the peer, by wall time"

    parts = [box(0.5, 0.5, WIDTH - 1, height - 1, "paper"), text(MARGIN, 37, "title", title)]
    parts += legend()
    for tick in (10**power for power in range(int(math.log10(greatest)) + 1)):
        parts.append(upright(place(tick, greatest), TOP - 4, bottom + 4, "grid"))
        parts.append(text(place(tick, greatest), bottom + 22, "note tick", f"{tick}×"))
    for index, row in enumerate(rows):
        parts += bar(row, TOP + (index + 0.5) * ROW_HEIGHT, greatest)

    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">\n<title>{title}</title>'
    return "\n".join([head, f"<style>{STYLE}</style>", *parts, "</svg>\n"])
