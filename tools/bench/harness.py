"""Timing commands and printing tables."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Setup:
    build: Path
    scratch: Path
    runs: int
    files: list[Path]

    @property
    def tilefit(self) -> Path:
        return self.build / "bin" / "tilefit"


@dataclass(frozen=True)
class Cost:
    """The seconds of several runs, and the most memory that one took."""

    samples: list[float]
    megabytes: float

    @property
    def seconds(self) -> float:
        return statistics.median(self.samples)

    def __str__(self) -> str:
        low, high = min(self.samples), max(self.samples)
        return f"{self.seconds * 1e3:,.0f} ms ({low * 1e3:,.0f} to {high * 1e3:,.0f})"


def run(*command: str | Path) -> str:
    """Returns all that the command prints, or exits if it fails."""
    result = subprocess.run(command, capture_output=True, text=True)
    output = result.stdout + result.stderr
    if result.returncode != 0:
        sys.exit(f"{output}error: this failed: {shlex.join(map(str, command))}")
    return output


def _run_once(command: Command, elapsed: bool) -> tuple[float, float]:
    start = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"error: this failed: {shlex.join(map(str, command))}")
    seconds = (
        time.perf_counter() - start if elapsed else usage.ru_utime + usage.ru_stime
    )
    return seconds, usage.ru_maxrss / 1024


def compare(runs: int, *commands: Command, elapsed: bool = False) -> list[Cost]:
    """Runs the commands in turns, so that a busy moment hits them all.

    Times are CPU time, unless `elapsed` asks for the clock's.
    """
    rounds = [
        [_run_once(command, elapsed) for command in commands] for _ in range(runs)
    ]
    return [
        Cost([seconds for seconds, _ in taken], max(size for _, size in taken))
        for taken in zip(*rounds, strict=True)
    ]


def print_table(title: str, head: list[str], rows: Iterable[list[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(head)} |\n|{'---|' * len(head)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def install(setup: Setup, requirement: str) -> Path:
    """Gives a PyPI package a folder of its own, since versions would clash."""
    folder = setup.build / "bench-packages" / requirement.replace("==", "-")
    if not folder.exists():
        print(f"installing {requirement} from PyPI into {folder}", file=sys.stderr)
        pip = [sys.executable, "-m", "pip", "install", "--no-deps"]
        run(*pip, "--target", folder, requirement)
    return folder
