"""Prints the tables of docs/benchmarks.md that need no GPU.

Times are CPU time, unless headed "Elapsed": the median of the runs, with the least
and the most.
"""

import argparse
import os
import tempfile
from pathlib import Path

from . import assemblers, epilogues, scale, stand_in
from .harness import Setup

PARTS = {
    "assemblers": assemblers.main,
    "epilogues": epilogues.main,
    "scale": scale.main,
    "stand-in": stand_in.main,
}


def main() -> None:
    os.environ["TILEFIT_CACHE"] = "off"  # A repeat would time only the cache.
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, help="PTX files to use as epilogues"
    )
    parser.add_argument(
        "--only", choices=PARTS, action="append", help="run just this part"
    )
    parser.add_argument(
        "--runs", type=int, default=3, help="runs of each command (default: 3)"
    )
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    for file in args.files:
        if not file.is_file():
            parser.error(f"{file}: no such file")
    build = args.build.resolve()
    with tempfile.TemporaryDirectory(dir=build) as scratch:
        setup = Setup(build, Path(scratch), args.runs, args.files)
        for part in args.only or (["epilogues"] if args.files else PARTS):
            PARTS[part](setup)


if __name__ == "__main__":
    main()
