"""How time and memory grow with the input, and what 13 MB of PTX costs."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from . import synthetic, synthetic_ir
from .epilogues import compile_triton
from .harness import Command, Setup, compare, print_table

LARGE = 13_000_000
GROWTHS: list[tuple[str, str, int, Callable[[int], str]]] = [
    ("ptx", "kernels", 70, lambda n: synthetic.module(kernels=n)),
    ("ptx", "blocks", 5000, lambda n: synthetic.module(blocks=n)),
    ("ptx", "early exits", 5000, lambda n: synthetic.module(blocks=n, exits=True)),
    ("ptx", "columns in a drain", 16384, lambda n: synthetic.module(columns=n)),
    ("ll", "kernels", 70, lambda n: synthetic_ir.module(kernels=n)),
    ("ll", "blocks", 2500, lambda n: synthetic_ir.module(blocks=n)),
    ("ll", "columns in a drain", 32768, lambda n: synthetic_ir.module(columns=n)),
]


def _optimize(setup: Setup, path: Path, text: str) -> Command:
    path.write_text(text)
    output = setup.scratch / "out"
    if path.suffix == ".ptx":
        return [setup.tilefit, "opt", "--no-measure", path, "-o", output]
    plugin = f"-load-pass-plugin={setup.build / 'lib' / 'TileFitLLVM.so'}"
    return ["opt", plugin, "-passes=tilefit", path, "-o", output]


def _growth_rows(setup: Setup) -> Iterator[list[object]]:
    for suffix, what, count, make in GROWTHS:
        paths = [setup.scratch / f"{name}.{suffix}" for name in ["small", "large"]]
        small, large = compare(
            setup.runs,
            _optimize(setup, paths[0], make(count)),
            _optimize(setup, paths[1], make(10 * count)),
        )
        yield [
            "PTX" if suffix == "ptx" else "LLVM IR",
            f"{count:,} to {10 * count:,} {what}",
            f"{paths[1].stat().st_size / 1e6:.1f} MB",
            f"{large}, {large.megabytes:.0f} MB",
            # Noise only ever adds, and a ratio would double it.
            f"{min(large.samples) / min(small.samples):.1f}x",
            f"{large.megabytes / small.megabytes:.1f}x",
        ]


def _repeat_kernel(ptx: str) -> tuple[str, int]:
    """Adds copies of Triton's one kernel until the text is LARGE."""
    match = re.search(
        r"^\.visible \.entry (\w+).*// -- End function\n}", ptx, re.M | re.S
    )
    assert match, "Triton marks the end of its kernel"
    count = -(-LARGE // len(match[0]))
    copies = (match[0].replace(match[1], f"{match[1]}{i}") for i in range(count))
    return ptx.replace(match[0], "\n".join(copies)), count


def _large_files(setup: Setup) -> Iterator[tuple[str, str]]:
    yield "700 generated", synthetic.module(kernels=700)
    for ptx in compile_triton(setup):
        text, count = _repeat_kernel(ptx.read_text())
        yield f"{count} of {ptx.stem}", text


def _large_rows(setup: Setup) -> Iterator[list[object]]:
    for name, text in _large_files(setup):
        command = _optimize(setup, setup.scratch / "large.ptx", text)
        [cost] = compare(setup.runs, command, elapsed=True)
        yield [name, f"{len(text) / 1e6:.1f} MB", cost, f"{cost.megabytes:.0f} MB"]


def main(setup: Setup) -> None:
    head = ["Input", "Growth", "Larger input", "Its cost", "Time", "Memory"]
    print_table("Tenfold growth", head, _growth_rows(setup))
    print_table(
        "Large files", ["Kernels", "PTX", "Elapsed", "Memory"], _large_rows(setup)
    )
