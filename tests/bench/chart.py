"""Draws a benchmark's speed-ups as an SVG bar chart."""

from html import escape
from pathlib import Path

COLORS = ("#1f6fb2", "#e08a1e")
WIDTH, LEFT, RIGHT, TOP = 740, 230, 50, 56
BAR, GAP = 13, 9


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, color: str) -> str:
    return f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="{height}" fill="{color}"/>'


def write_chart(path: Path, title: str, speedups: dict[str, dict[str, float]]) -> None:
    """`speedups` has, for each network, the peer's time over ours in each series."""
    series = list(dict.fromkeys(name for row in speedups.values() for name in row))
    colors = {name: COLORS[i % len(COLORS)] for i, name in enumerate(series)}
    scale = (WIDTH - LEFT - RIGHT) / max(1, *(v for row in speedups.values() for v in row.values()))
    parts = [text(8, 20, title, 'font-weight="bold"')]
    for i, name in enumerate(series):
        parts += [
            box(LEFT + 110 * i, 31, 11, 11, colors[name]),
            text(LEFT + 110 * i + 16, 41, name),
        ]
    y = TOP
    for network, row in speedups.items():
        parts.append(text(LEFT - 8, y + BAR * len(row) / 2 + 4, network, 'text-anchor="end"'))
        for name, speedup in row.items():
            parts.append(box(LEFT, y, speedup * scale, BAR - 1, colors[name]))
            parts.append(text(LEFT + speedup * scale + 4, y + BAR - 3, f"{speedup:.2f}"))
            y += BAR
        y += GAP
    parts.append(box(LEFT + scale, TOP - 4, 1, y - TOP + 2, "black"))
    parts.append(text(LEFT + scale, y + 12, "the peer", 'text-anchor="middle"'))
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 20}" '
        'font-family="sans-serif" font-size="12">',
        box(0, 0, WIDTH, y + 20, "white"),
        *parts,
        "</svg>\n",
    ]
    path.write_text("\n".join(lines))
