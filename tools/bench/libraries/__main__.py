"""Times the Triton kernels of real libraries, stock and with tilefit.

It writes results.json, and in choices.json what the autotuners chose. It fails if
a workload does, or if a kernel gives other bits.
"""

import argparse
import importlib.util
import json
import multiprocessing
import os
import sys
import tempfile
import time
import traceback
from concurrent.futures import Future, ProcessPoolExecutor, wait
from pathlib import Path
from typing import Any

from . import summary
from .workloads import WORKLOADS

CHOICES = Path(__file__).with_name("choices.json")


def _start(scratch: Path, name: str) -> None:
    os.environ.update(
        TRITON_CACHE_DIR=str(scratch / "triton"),
        TORCHINDUCTOR_CACHE_DIR=str(scratch / name),
        # Inductor's kernels must be compiled here, and launched by Triton.
        TORCHINDUCTOR_COMPILE_THREADS="1",
        TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER="0",
        FLA_CACHE_RESULTS="0",
        OMP_NUM_THREADS="1",
    )


def _call(function: str, *arguments: object) -> Any:
    """Only workers import PyTorch."""
    from . import worker

    return getattr(worker, function)(*arguments)


class Run:
    def __init__(self, scratch: Path, output: Path, choices: dict[str, Any]) -> None:
        self.scratch, self.output, self.choices = scratch, output, choices
        self.results = summary.Results(machine={}, kernels=[], failed=[])
        self.start = time.monotonic()

    def _say(self, text: str) -> None:
        print(f"[{time.monotonic() - self.start:4.0f} s] {text}", file=sys.stderr)

    def _save(self, names: list[str]) -> None:
        for name in names:
            if text := (self.scratch / f"{name}.json").read_text():
                self.choices[name] = json.loads(text)
        for file, value in [("choices", self.choices), ("results", self.results)]:
            (self.output / f"{file}.json").write_text(
                json.dumps(value, indent=1) + "\n"
            )

    def _start_worker(self, name: str) -> tuple[ProcessPoolExecutor, Future[Any]]:
        choices = self.scratch / f"{name}.json"
        choices.write_text(json.dumps(self.choices.get(name, {})))
        spawn = multiprocessing.get_context("spawn")
        worker = ProcessPoolExecutor(1, spawn, _start, (self.scratch, name))
        prepared = worker.submit(_call, "prepare", name, choices)
        prepared.add_done_callback(lambda _: self._say(f"{name}: done compiling"))
        return worker, prepared

    def measure(self, names: list[str]) -> None:
        """They compile side by side, and then have the GPU one at a time."""
        workers = {name: self._start_worker(name) for name in names}
        while wait([prepared for _, prepared in workers.values()], 5).not_done:
            self._save(names)
        for name, (worker, prepared) in workers.items():
            try:
                prepared.result()
                self.results["kernels"] += worker.submit(
                    _call, "measure", name
                ).result()
                machine = worker.submit(_call, "describe_machine")
                self.results["machine"] = machine.result()
                self._say(f"{name}: timed")
            except Exception:
                self.results["failed"].append(name)
                self._say(f"{name}: failed\n{traceback.format_exc()}")
            self._save(names)
        for worker, _ in workers.values():
            worker.shutdown()


def main() -> int:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("output", type=Path, help="the folder for both files")
    parser.add_argument(
        "--only", choices=WORKLOADS, action="append", help="run just this workload"
    )
    parser.add_argument(
        "--retune", action="store_true", help="ignore the choices made on an H100"
    )
    parser.add_argument(
        "--jobs", type=int, default=os.cpu_count(), help="workloads to compile at once"
    )
    args = parser.parse_args()
    if args.jobs < 1:
        parser.error("--jobs must be at least 1")
    if not all(map(importlib.util.find_spec, ["torch", "triton", "einops"])):
        parser.error("this needs PyTorch with Triton, and einops")
    try:
        args.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(str(error))

    names = list(dict.fromkeys(args.only or WORKLOADS))
    choices = {} if args.retune else json.loads(CHOICES.read_text())
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(Path(scratch), args.output, choices)
        for first in range(0, len(names), args.jobs):
            run.measure(names[first : first + args.jobs])
    print(summary.describe(run.results))
    return 0 if summary.is_clean(run.results) else 1


if __name__ == "__main__":
    sys.exit(main())
