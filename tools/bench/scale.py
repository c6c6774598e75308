"""How time and memory grow with the input."""

from collections.abc import Callable, Iterator

from . import synthetic
from .harness import Command, Setup, compare, print_table

GROWTHS: list[tuple[str, int, Callable[[int], str]]] = [
    ("kernels", 70, lambda n: synthetic.module(kernels=n)),
    ("blocks", 5000, lambda n: synthetic.module(blocks=n)),
    ("columns in a drain", 16384, lambda n: synthetic.module(columns=n)),
]


def _rows(setup: Setup) -> Iterator[list[object]]:
    for what, count, make in GROWTHS:
        paths = [setup.scratch / "small.ptx", setup.scratch / "large.ptx"]
        commands: list[Command] = []
        for path, size in zip(paths, [count, 10 * count], strict=True):
            path.write_text(make(size))
            output = setup.scratch / "out.ptx"
            commands.append([setup.tilefit, "opt", "--no-measure", path, "-o", output])
        small, large = compare(setup.runs, *commands)
        yield [
            f"{count:,} to {10 * count:,} {what}",
            f"{paths[1].stat().st_size / 1e6:.1f} MB",
            f"{large}, {large.megabytes:.0f} MB",
            f"{large.seconds / small.seconds:.1f}x",
            f"{large.megabytes / small.megabytes:.1f}x",
        ]


def main(setup: Setup) -> None:
    head = ["Growth", "Larger input", "Its cost", "Time", "Memory"]
    print_table("Scale, with --no-measure", head, _rows(setup))
