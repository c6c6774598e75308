"""Prepares and times one workload, in a process of its own."""

import contextlib
import fcntl
import functools
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tilefit
import torch
from triton.compiler import CompiledKernel

from . import autotuning, builds
from .summary import Build, Row
from .workloads import WORKLOADS

SAMPLES = 21
# A launcher takes the grid and the stream, five of Triton's, and the kernel's own.
PLACE, OWN = slice(4), slice(9, None)

Launch = Callable[[], object]
Watcher = Callable[[Any, tuple[Any, ...]], object]

_watchers: list[Watcher] = []
_rebuilt: dict[str, Any] = {}


def _intercept_launches() -> None:
    get_launcher = CompiledKernel.run.fget

    def launch(kernel: Any, launcher: Callable[..., object], *arguments: Any) -> object:
        # The watcher's own launches go unwatched.
        if _watchers:
            watcher = _watchers.pop()
            watcher(kernel, arguments)
            _watchers.append(watcher)
        return launcher(*arguments)

    CompiledKernel.run = property(
        lambda kernel: functools.partial(launch, kernel, get_launcher(kernel))
    )


def _run(name: str, *watchers: Watcher) -> None:
    """Shows each launch to the watcher, just before it happens."""
    _watchers[:] = watchers
    WORKLOADS[name]()
    _watchers.clear()
    torch.cuda.synchronize()
    torch.cuda.empty_cache()


@contextlib.contextmanager
def _tuning(lock: Path) -> Iterator[None]:
    """One autotuner at a time has the GPU, and its trials go unwatched."""
    watchers, _watchers[:] = _watchers[:], []
    with lock.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
    _watchers[:] = watchers


def _settle(name: str, profile: Path, lock: Path) -> int:
    """Lets tilefit tune the workload, and gives the steps that it took."""
    tilefit.triton.enable(tune=True, profile=profile)
    _run(name)
    steps = 1
    while tilefit.triton.tuning():
        time.sleep(0.5)  # The candidates compile meanwhile.
        with _tuning(lock):
            for _ in range(9):
                WORKLOADS[name]()
            _run(name)
        steps += 10
    tilefit.triton.disable()
    return steps


def prepare(name: str, choices: Path, profile: Path | None) -> int:
    """Tunes and compiles, which other workloads may do at the same time.

    With a profile to fill, it gives the steps that tilefit's tuning took.
    """
    lock = choices.with_name("lock")
    # Only once, or a fresh buffer could already hold the right result.
    torch.manual_seed(0)
    _intercept_launches()
    autotuning.take_over(choices, lambda: _tuning(lock))
    kernels: dict[str, Any] = {}
    _run(name, lambda kernel, _: kernels.setdefault(kernel.hash, kernel))
    steps = _settle(name, profile, lock) if profile else 0
    _rebuilt.update(builds.rebuild(list(kernels.values()), profile))
    # Switching tilefit on and off empties the caches in memory. Inductor then
    # chooses anew among its block sizes, all of which it has launched above.
    _run(name)
    return steps


def _get_memory(arguments: tuple[Any, ...]) -> list[Any]:
    """All the bytes of the tensors among them, and of those behind descriptors."""
    tensors = filter(torch.is_tensor, (getattr(a, "base", a) for a in arguments))
    unique = {tensor.untyped_storage().data_ptr(): tensor for tensor in tensors}
    return [
        t.new_empty(0, dtype=torch.uint8).set_(t.untyped_storage())
        for t in unique.values()
    ]


def _time(launches: list[Launch], restore: Launch) -> list[float]:
    """The median microseconds of each. They take turns, on a cold L2."""
    evictor = torch.empty(256 << 20, dtype=torch.uint8, device="cuda")
    spans: list[list[Any]] = [[] for _ in launches]
    torch.cuda._sleep(30_000_000)  # So that the GPU never waits for Python.
    for _ in range(SAMPLES):
        for launch, own in zip(launches, spans, strict=True):
            restore()
            evictor.zero_()
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            launch()
            end.record()
            own.append((start, end))
    torch.cuda.synchronize()
    return [statistics.median(a.elapsed_time(b) for a, b in s) * 1e3 for s in spans]


def _bind(kernel: Any, arguments: tuple[Any, ...]) -> Launch:
    launcher = kernel.run  # That loads it.
    handles = kernel.function, kernel.packed_metadata, None, None, None
    return functools.partial(launcher, *arguments[PLACE], *handles, *arguments[OWN])


def _compare(name: str, kernels: list[Any], arguments: tuple[Any, ...]) -> Row:
    launches = [_bind(kernel, arguments) for kernel in kernels]
    memory = _get_memory(arguments[OWN])
    before = [part.clone() for part in memory]
    launches[0]()
    expected = [part.clone() for part in memory]
    written = [p for p in zip(memory, before, strict=True) if not torch.equal(*p)]

    def restore(pairs: Any = written) -> None:
        for part, old in pairs:
            part.copy_(old)

    def repeats(launch: Launch) -> bool:
        restore(zip(memory, before, strict=True))
        launch()
        return all(map(torch.equal, memory, expected))

    # The order of floating-point atomics varies from one stock launch to the next.
    is_stable = all(repeats(launches[0]) for _ in range(2))
    is_same = all(repeats(launches[1]) for _ in range(2))
    stock, ours = (
        Build(
            microseconds=round(taken, 1),
            registers=kernel.n_regs,
            stack_bytes=kernel.n_spills * 4,
            shared_bytes=kernel.metadata.shared,
        )
        for kernel, taken in zip(kernels, _time(launches, restore), strict=True)
    )
    restore(zip(memory, before, strict=True))
    bits = "same" if is_same else "different" if is_stable else "unstable"
    return Row(
        workload=name, kernel=kernels[0].name, bits=bits, stock=stock, tilefit=ours
    )


def measure(name: str) -> list[Row]:
    """Compares the two builds of each kernel on the arguments of its first launch."""
    rows: dict[str, Row] = {}

    def watch(kernel: Any, arguments: tuple[Any, ...]) -> None:
        if kernel.hash not in rows:
            with torch.no_grad():
                pair = [kernel, _rebuilt[kernel.hash]]
                rows[kernel.hash] = _compare(name, pair, arguments)

    _run(name, watch)
    return list(rows.values())


def describe_machine() -> dict[str, str]:
    from importlib.metadata import version

    packages = ["torch", "triton", "fla-core", "liger-kernel", "sageattention"]
    return {"gpu": torch.cuda.get_device_name()} | {p: version(p) for p in packages}
