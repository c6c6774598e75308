"""Turns the benchmark's results into the tables and the plot of the manual."""

import argparse
import json
import statistics
import sys
from html import escape
from pathlib import Path
from typing import TypedDict

# Briefer kernels are mostly launch overhead, and repeat too badly to be judged.
SHORTEST = 30
# A kernel that does not spill gets a row only if its time moves by more.
NOISE = 0.03


class Build(TypedDict):
    microseconds: float
    registers: int
    stack_bytes: int
    shared_bytes: int


class Row(TypedDict):
    workload: str
    kernel: str
    bits: str  # "same", "different", or "unstable" if stock's own vary.
    stock: Build
    tilefit: Build


class Results(TypedDict):
    machine: dict[str, str]
    kernels: list[Row]
    failed: list[str]


def _speedup(*rows: Row) -> float:
    before = sum(row["stock"]["microseconds"] for row in rows)
    return before / sum(row["tilefit"]["microseconds"] for row in rows)


def _label(row: Row) -> str:
    name = row["kernel"].strip("_")
    return f"{row['workload']}: {name if len(name) <= 48 else name[:47] + '…'}"


def _spills(row: Row) -> bool:
    return row["stock"]["stack_bytes"] > 0


def _judged(results: Results) -> list[Row]:
    rows = [r for r in results["kernels"] if r["stock"]["microseconds"] >= SHORTEST]
    return sorted(rows, key=_speedup, reverse=True)


def is_clean(results: Results) -> bool:
    bits = {row["bits"] for row in results["kernels"]}
    return bool(bits) and "different" not in bits and not results["failed"]


def _describe_group(title: str, rows: list[Row]) -> str:
    gains = [_speedup(row) for row in rows]
    figures = [
        statistics.geometric_mean(gains),
        _speedup(*rows),
        max(gains),
        min(gains),
    ]
    return f"| {title} | {len(rows)} | {' | '.join(f'{x:.2f}x' for x in figures)} |"


def _describe_kernel(row: Row) -> str:
    a, b = row["stock"], row["tilefit"]
    changes = [
        (a["microseconds"], b["microseconds"]),
        (a["registers"], b["registers"]),
        (a["stack_bytes"], b["stack_bytes"]),
        (a["shared_bytes"], b["shared_bytes"]),
    ]
    cells = [f"{x:,.0f}" if x == y else f"{x:,.0f} → {y:,.0f}" for x, y in changes]
    return f"| {_label(row)} | {_speedup(row):.2f}x | {' | '.join(cells)} |"


def describe(results: Results) -> str:
    rows = _judged(results)
    groups = {
        "That spill": [row for row in rows if _spills(row)],
        "That do not": [row for row in rows if not _spills(row)],
        "All": rows,
    }
    lines = [
        ", ".join(f"{name} {value}" for name, value in results["machine"].items()),
        "\n| Kernels | Count | Geometric mean | Total time | Best | Worst |",
        "|---|--:|--:|--:|--:|--:|",
        *(_describe_group(title, group) for title, group in groups.items() if group),
        "\n| Kernel | Speed-up | µs | Registers | Stack bytes | Shared bytes |",
        "|---|--:|--:|--:|--:|--:|",
        *(
            _describe_kernel(r)
            for r in rows
            if _spills(r) or abs(_speedup(r) - 1) > NOISE
        ),
    ]
    every = results["kernels"]
    same = sum(row["bits"] == "same" for row in every)
    lines.append(f"\n{same} of {len(every)} kernels give the same bits.")
    lines += [f"{_label(r)}: {r['bits']} bits" for r in every if r["bits"] != "same"]
    lines += [f"{name}: failed" for name in results["failed"]]
    return "\n".join(lines)


def plot(results: Results) -> str:
    """A bar for each kernel, from 1x, which lies between the names and the gains."""
    rows = _judged(results)
    gains = [_speedup(row) for row in rows]
    names, bars, step, top = 360, 380, 13, 48
    low, high = min([0.9, *gains]), max([1.5, *gains])

    def place(gain: float) -> float:
        return round(names + bars * (gain - low) / (high - low), 1)

    colors = {True: "#0969da", False: "#8c959f"}
    gpu = escape(results["machine"].get("gpu", ""))
    parts = [f'<text x="10" y="20" font-size="13">Speed-up over stock, {gpu}</text>']
    for x, spills, title in [(480, True, "stock spills"), (580, False, "it does not")]:
        parts.append(
            f'<rect x="{x}" y="11" width="10" height="10" fill="{colors[spills]}"/>'
            f'<text x="{x + 14}" y="20">{title}</text>'
        )
    for index, (row, gain) in enumerate(zip(rows, gains, strict=True)):
        y, (left, right) = top + index * step, sorted([place(1), place(gain)])
        name, width = escape(_label(row)), max(right - left, 2)
        parts.append(
            f'<text x="{names - 6}" y="{y}" text-anchor="end">{name}</text>'
            f'<rect class="bar" x="{left}" y="{y - 9}" width="{width:.1f}"'
            f' height="{step - 2}" fill="{colors[_spills(row)]}"/>'
            f'<text x="{right + 5:.1f}" y="{y}">{gain:.2f}x</text>'
        )
    size = f'width="{names + bars + 50}" height="{top + len(rows) * step}"'
    font = 'font-family="sans-serif" font-size="10"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON that a run wrote")
    parser.add_argument("--svg", type=Path, help="write the plot here")
    args = parser.parse_args()
    try:
        results = json.loads(args.results.read_text())
        print(describe(results))
        if args.svg:
            args.svg.write_text(plot(results))
    except OSError as error:
        parser.error(str(error))
    except (ValueError, KeyError, TypeError) as error:
        parser.error(f"{args.results}: not the results of a run: {error!r}")
    return 0 if is_clean(results) else 1


if __name__ == "__main__":
    sys.exit(main())
