"""Compiles a Triton kernel's candidates, at once or in the background.

Each job is a process of its own, so it can yield the CPU to the program, end with
it, and crash without it. Results go into Triton's cache, where other ranks wait
for them and later runs find them.
"""

import base64
import contextlib
import functools
import hashlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._files import Error, lock, replace_file
from ._options import parse_options
from ._toolkit import get_ptxas_version

_PTXAS_VARIABLES = [f"TILEFIT_TRITON_{n}PTXAS" for n in ("", "TORCH_", "BLACKWELL_")]
_LONGEST_JOB = 1800  # Seconds.

# Each running job's process, and its scratch folder.
_running: dict[subprocess.Popen[bytes], str] = {}
os.register_at_fork(after_in_child=_running.clear)


@dataclass(frozen=True)
class Source:
    """A kernel as Triton gave it to ptxas."""

    name: str
    hash: str
    ptx: str
    ptxas: str  # Its version.
    flags: list[str]
    shared: int
    may_grow: bool
    # Whether its blocks may depend on which others are resident.
    is_rigid: bool
    may_keep_l1: bool


@dataclass(frozen=True)
class Build:
    recipe: str
    cubin: bytes
    shared: int


def _serve() -> None:
    """The main function of a job."""
    from ._candidates import candidates

    request = json.load(sys.stdin)
    os.nice(request.pop("nice"))
    try:
        builds = candidates(**request)
    except Error as error:
        sys.exit(str(error))
    rows = [
        (b.recipe, base64.b64encode(b.cubin).decode(), b.dynamic_smem) for b in builds
    ]
    json.dump(rows, sys.stdout)


def _stop(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def _run_job(request: dict[str, Any]) -> str:
    code = "import sys; sys.path.append(sys.argv[1]); "
    code += f"from {__name__} import _serve; _serve()"
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="tilefit-", ignore_cleanup_errors=True)
        )
        # A pipe would stay open in any process that the program forks meanwhile.
        given, output, errors = (
            stack.enter_context(open(Path(folder, name), "w+", errors="replace"))
            for name in ("request", "output", "errors")
        )
        json.dump(request, given)
        given.seek(0)
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", code, Path(__file__).parents[1]],
            stdin=given,
            stdout=output,
            stderr=errors,
            env=os.environ | {"TMPDIR": folder, "TILEFIT_PROFILE": "off"},
            process_group=0,
        )
        _running[process] = folder
        try:
            status = process.wait(_LONGEST_JOB)
        finally:
            _stop(process)
            process.wait()
            del _running[process]
        output.seek(0)
        errors.seek(0)
        if status:
            raise Error(errors.read().strip() or f"the compiler ended with {status}")
        return output.read()


def _find_ptxas(version: str) -> str:
    # A cached kernel may come from another installation, so it has no path.
    for program in filter(None, map(os.environ.get, _PTXAS_VARIABLES)):
        if get_ptxas_version(program) == version:
            return program
    raise Error(f"ptxas {version} built it, and is not in use here")


def prepare(source: Source, recipe: str | None = None) -> Callable[[], list[Build]]:
    """A job for one recipe or for all, with the settings of this moment."""
    from triton import knobs

    options = parse_options(shlex.split(os.environ["TILEFIT_TRITON_OPTIONS"]))
    request = options | {
        "ptx": source.ptx,
        "ptxas": _find_ptxas(source.ptxas),
        "ptxas_options": source.flags,
        "nvdisasm": os.environ.get("TILEFIT_TRITON_NVDISASM") or None,
        "dynamic_smem": source.shared,
        "park": source.may_grow,
        "recipes": recipe and [recipe],
        # The program waits for a single recipe.
        "nice": 0 if recipe else 10,
    }
    # The kernel's hash holds tilefit's version and options.
    digest = hashlib.sha256(f"{source.hash} {source.ptx}".encode()).hexdigest()
    return functools.partial(
        _build, source, recipe, request, Path(knobs.cache.dir, f"tilefit-{digest}")
    )


def _read(path: Path, source: Source) -> list[Build] | None:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return _parse(path.read_text(), source)
    return None


def _parse(text: str, source: Source) -> list[Build]:
    return [
        Build(recipe, base64.b64decode(cubin), shared or source.shared)
        for recipe, cubin, shared in json.loads(text)
    ]


def _build(
    source: Source, recipe: str | None, request: dict[str, Any], folder: Path
) -> list[Build]:
    path = folder / "all.json"
    if recipe:
        if known := [b for b in _read(path, source) or () if b.recipe == recipe]:
            return known
        path = folder / f"{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.json"
    with contextlib.ExitStack() as stack:
        # The cache may be read-only.
        with contextlib.suppress(OSError):
            stack.enter_context(lock(path, _LONGEST_JOB))
        if (builds := _read(path, source)) is not None:
            return builds
        text = _run_job(request)
        with contextlib.suppress(OSError):
            replace_file(path, text)
        return _parse(text, source)


class Queue:
    """Starts the job that matters most at the time when a worker is free."""

    def __init__(self, workers: int | None = None) -> None:
        self._free = workers or max(1, min(8, len(os.sched_getaffinity(0)) // 2))
        self._lock = threading.Lock()
        self._waiting: list[
            tuple[Callable[[], float], Callable[[], list[Build]], Future[list[Build]]]
        ] = []

    def submit(
        self, job: Callable[[], list[Build]], get_priority: Callable[[], float]
    ) -> Future[list[Build]]:
        future: Future[list[Build]] = Future()
        with self._lock:
            self._waiting.append((get_priority, job, future))
            if self._free:
                self._free -= 1
                # An executor's threads would hold up the program's exit.
                threading.Thread(target=self._work, name="tilefit", daemon=True).start()
        return future

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._free += 1
                    return
                self._waiting.sort(key=lambda entry: entry[0]())
                _, job, future = self._waiting.pop()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:
                    future.set_exception(error)


def stop_jobs() -> None:
    for process, folder in list(_running.items()):
        _stop(process)
        shutil.rmtree(folder, ignore_errors=True)
