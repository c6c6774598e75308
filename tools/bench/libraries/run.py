"""Gives each workload a process, and gathers what they measure."""

import contextlib
import json
import multiprocessing
import os
import sys
import time
import traceback
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from . import summary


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
    def __init__(
        self, scratch: Path, output: Path, choices: dict[str, Any], tune: bool = False
    ) -> None:
        self.scratch, self.output, self.choices = scratch, output, choices
        self.profile = output.absolute() / "profile.json" if tune else None
        self.results = summary.Results(machine={}, kernels=[], failed=[])
        self.start = time.monotonic()

    def _say(self, text: str) -> None:
        print(f"[{time.monotonic() - self.start:4.0f} s] {text}", file=sys.stderr)

    def _save(self, names: list[str]) -> None:
        for name in names:
            # A worker may be writing it just now.
            with contextlib.suppress(ValueError):
                if own := json.loads((self.scratch / f"{name}.json").read_text()):
                    self.choices[name] = own
        for file, value in [("choices", self.choices), ("results", self.results)]:
            (self.output / f"{file}.json").write_text(
                json.dumps(value, indent=1) + "\n"
            )

    def _start_worker(self, name: str) -> tuple[ProcessPoolExecutor, Future[Any]]:
        choices = self.scratch / f"{name}.json"
        choices.write_text(json.dumps(self.choices.get(name, {})))
        spawn = multiprocessing.get_context("spawn")
        worker = ProcessPoolExecutor(1, spawn, _start, (self.scratch, name))
        prepared = worker.submit(_call, "prepare", name, choices, self.profile)
        prepared.add_done_callback(lambda _: self._say(f"{name}: done compiling"))
        return worker, prepared

    def measure(self, names: list[str]) -> None:
        """They compile side by side, and then have the GPU one at a time."""
        workers = {name: self._start_worker(name) for name in names}
        while wait([prepared for _, prepared in workers.values()], 5).not_done:
            self._save(names)
        for name, (worker, prepared) in workers.items():
            try:
                if steps := prepared.result():
                    self._say(f"{name}: settled in {steps} steps")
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
        # Each takes seconds to end.
        with ThreadPoolExecutor(len(workers)) as pool:
            for worker, _ in workers.values():
                pool.submit(worker.shutdown)
