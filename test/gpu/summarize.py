"""Turns the output of `run --bench` into the table and the plot of the manual."""

import argparse
import re
from html import escape
from pathlib import Path
from typing import NamedTuple

ROW = re.compile(
    r"^\| (.+) \| (\w+) \| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \| us \|$", re.M
)
COLORS = {"stock": "#8c959f", "tilefit": "#0969da", "tuned": "#bf8700"}
LEFT, WIDTH, BAR, GAP, TOP = 290, 400, 12, 12, 40


class Time(NamedTuple):
    median: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.median:,.1f} ± {(self.high - self.low) / 2:.1f}"


Results = dict[str, dict[str, Time]]


def speedup(builds: dict[str, Time], flavor: str) -> float:
    return builds["stock"].median / builds[flavor].median


def plot(results: Results, device: str) -> str:
    scale = WIDTH / max(speedup(b, f) for b in results.values() for f in COLORS)
    parts = [f'<text x="10" y="22">Speed relative to stock, {escape(device)}</text>']
    for index, (flavor, color) in enumerate(COLORS.items()):
        x = LEFT + 150 + 80 * index
        parts.append(f'<rect x="{x}" y="12" width="12" height="12" fill="{color}"/>')
        parts.append(f'<text x="{x + 16}" y="22">{flavor}</text>')
    y = TOP
    for work, builds in results.items():
        parts.append(
            f'<text x="{LEFT - 8}" y="{y + 22}" text-anchor="end">{escape(work)}</text>'
        )
        for flavor, color in COLORS.items():
            ratio = speedup(builds, flavor)
            width = round(ratio * scale)
            parts.append(
                f'<rect x="{LEFT}" y="{y}" width="{width}" height="{BAR - 1}" fill="{color}"/>'
                f'<text x="{LEFT + width + 4}" y="{y + 10}" font-size="10">{ratio:.2f}</text>'
            )
            y += BAR
        y += GAP
    size = f'width="{LEFT + WIDTH + 50}" height="{y}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
            f'<rect {size} fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "log", type=argparse.FileType(), help="what run --bench printed"
    )
    parser.add_argument("--svg", type=Path, help="write the plot here")
    args = parser.parse_args()

    text = args.log.read()
    results: Results = {}
    for work, flavor, *figures in ROW.findall(text):
        results.setdefault(work, {})[flavor] = Time(*map(float, figures))
    tuned = {work: builds for work, builds in results.items() if "tuned" in builds}
    if not tuned:
        parser.error("the log has no row for a tuned build")

    print("| Work | Stock | tilefit | Tuned | Speed-up |\n|---|--:|--:|--:|--:|")
    for work, builds in tuned.items():
        times = " | ".join(str(builds[flavor]) for flavor in COLORS)
        print(f"| {work} | {times} | {speedup(builds, 'tilefit'):.2f}x |")
    others = [speedup(b, "tilefit") for work, b in results.items() if work not in tuned]
    if others:
        print(f"\n{len(others)} others: {min(others):.3f}x to {max(others):.3f}x")
    if args.svg:
        args.svg.write_text(plot(tuned, text.partition(",")[0]))


if __name__ == "__main__":
    main()
