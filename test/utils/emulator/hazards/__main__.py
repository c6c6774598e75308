"""Rewrites generated kernels with a given command, and compares each result with its input."""

import argparse
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..compare import compare, compare_traps
from ..errors import EmulatorError
from ..launch import Options
from ..parser import parse_file
from .generator import HAZARDS, generate
from .kernel import Kernel


def check(kernel: Kernel, before: Path, after: Path) -> None:
    pair = parse_file(before), parse_file(after)
    options = Options(arguments=kernel.arguments, seed=kernel.seed)
    compare(*pair, options, race_free=True)
    if kernel.trap_arguments:
        compare_traps(*pair, replace(options, arguments=kernel.trap_arguments))


def try_kernel(kernel: Kernel, command: str, folder: Path) -> tuple[str, str]:
    """Returns "unchanged", "equal", "wrong" or "failed", and the reason for the last two."""
    before = folder / f"{kernel.hazard}-{kernel.seed}.ptx"
    after = before.with_suffix(".out.ptx")
    before.write_text(kernel.text())
    after.unlink(missing_ok=True)
    words = [
        word.replace("{in}", str(before)).replace("{out}", str(after))
        for word in shlex.split(command)
    ]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    if result.returncode or not after.exists():
        return (
            "failed",
            f"exit status {result.returncode}, or no output: {result.stderr.strip()}",
        )
    if after.read_bytes() == before.read_bytes():
        return "unchanged", ""
    try:
        check(kernel, before, after)
    except EmulatorError as error:
        return "wrong", str(error)
    return "equal", ""


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="emulator.hazards", description=__doc__)
    add = parser.add_argument
    add("command", help="rewrites the PTX file {in} to {out}; it runs without a shell")
    add(
        "--hazard",
        action="append",
        choices=HAZARDS,
        metavar="NAME",
        help=", ".join(HAZARDS),
    )
    add("--seeds", type=int, default=2, help="kernels for each hazard (default: 2)")
    add("--first-seed", type=int, default=0)
    add(
        "--keep",
        type=Path,
        metavar="DIR",
        help="leave the kernels and their rewrites here",
    )
    add("--stop-early", action="store_true", help="stop at the first wrong rewrite")
    return parser


def kernels(flags: argparse.Namespace) -> Iterator[Kernel]:
    for seed in range(flags.first_seed, flags.first_seed + flags.seeds):
        for hazard in flags.hazard or HAZARDS:
            yield generate(hazard, seed)


def run_all(flags: argparse.Namespace, folder: Path) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    totals: Counter[str] = Counter()
    changed = set()
    for kernel in kernels(flags):
        verdict, reason = try_kernel(kernel, flags.command, folder)
        totals[verdict] += 1
        if verdict in ("equal", "wrong"):
            changed.add(kernel.hazard)
        if reason:
            print(
                f"{verdict}: {kernel.hazard} seed {kernel.seed}: {reason}", flush=True
            )
        if verdict == "wrong" and flags.stop_early:
            break
    else:
        if untouched := [
            name for name in flags.hazard or HAZARDS if name not in changed
        ]:
            print("never changed:", ", ".join(untouched))
    print(
        f"{totals.total()} kernels, {totals['equal'] + totals['wrong']} changed,",
        f"{totals['wrong']} wrong, {totals['failed']} failed",
    )
    return not totals["wrong"] and not totals["failed"]


def main() -> int:
    flags = command_line().parse_args()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return 0 if run_all(flags, flags.keep or Path(scratch)) else 1
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
