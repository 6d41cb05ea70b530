#!/usr/bin/env python3
"""Draws the table of speeds in docs/performance.md, and prints the picture as SVG."""

import re
from html import escape
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
WIDTH, LEFT, UNIT, ROW, TOP = 760, 250, 80, 26, 62  # pixels; UNIT is the length of a ratio of 1


class Result(NamedTuple):
    system: str
    device: str
    ours: str
    theirs: str
    ratio: str


def results() -> list[Result]:
    table = PAGE.read_text().split("| System | Device | Sundog | GROMACS | Ratio |\n")[1]
    lines = table.split("\n\n")[0].splitlines()[1:]
    return [Result(*re.split(r" \| ", line.strip("| "))) for line in lines]


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def bar(result: Result, y: int) -> list[str]:
    length = UNIT * float(result.ratio)
    colour = "#2563a8" if "cores" not in result.device else "#8fb0d4"
    return [
        text(LEFT - 8, y + 14, f"{result.system}, {result.device}", 'text-anchor="end"'),
        f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="18" fill="{colour}"/>',
        text(LEFT + length + 6, y + 14, f"{result.ratio}×", 'font-weight="bold"'),
        text(WIDTH - 12, y + 14, f"{result.ours} ns/day", 'text-anchor="end" fill="#556"'),
    ]


def main() -> None:
    rows = results()
    height = TOP + ROW * len(rows) + 8
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="13" fill="#1c2430">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 24, "Sundog's speed over GROMACS 2026 at its best", 'font-size="16"'),
        *(part for n, result in enumerate(rows) for part in bar(result, TOP + ROW * n)),
        f'<path d="M{LEFT + UNIT} {TOP - 8}V{height - 8}" stroke="#c2410c" stroke-width="2"/>',
        text(LEFT + UNIT, TOP - 13, "GROMACS", 'text-anchor="middle" fill="#c2410c"'),
        "</svg>",
        sep="\n",
    )


if __name__ == "__main__":
    main()
