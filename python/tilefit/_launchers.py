"""Sends a kernel's launches to another build, in Triton's launcher and Inductor's.

The kernel's cubin and size stay as they were compiled, since programs read, cache
and pickle them. So its handle is replaced only by one that takes the same size.
For any other, a function in front of the launcher swaps handle and size together.
"""

import json
import operator
import zlib
from collections.abc import Callable
from typing import Any

from ._builds import Source
from ._launches import KEEPS_L1, PTX, RECORD
from ._loader import Kernel, Loaded
from ._summary import warn
from ._tuner import get_tuner


def _read_default(kernel: Any, shared: int, when: str | None) -> Loaded:
    stack = kernel.n_spills * 4
    keeps_l1 = when == "always" or bool(when and stack)
    return Loaded("default", kernel.function, shared, kernel.n_regs, stack, keeps_l1)


def _attach_compiled(kernel: Any) -> None:
    metadata, launcher = kernel.metadata, kernel._run
    record = json.loads(getattr(metadata, RECORD))
    source = Source(kernel.name, kernel.hash, kernel.asm["ptx"], **record)
    default = _read_default(kernel, metadata.shared, getattr(metadata, KEEPS_L1, None))
    own = kernel.packed_metadata
    settled: tuple[int, tuple[int, ...]] | None = None

    def pack(build: Loaded) -> tuple[int, tuple[int, ...]]:
        return build.function, (*own[:2], build.shared, *own[3:])

    def run(
        x: int, y: int, z: int, stream: int, function: int, packed: Any, *rest: Any
    ) -> None:
        if function != default.function or packed != own:
            launcher(x, y, z, stream, function, packed, *rest)
        elif settled or not trial:
            function, packed = settled or (function, packed)
            launcher(x, y, z, stream, function, packed, *rest)
        else:
            # Triton's hooks come before the kernel's arguments.
            trial.launch(
                (x, y, z, *rest[3:]),
                stream,
                lambda build: launcher(x, y, z, stream, *pack(build), *rest),
            )

    def adopt(build: Loaded) -> None:
        nonlocal settled
        settled = pack(build)
        if build.shared == default.shared:
            kernel.function, kernel._run = build.function, launcher
        else:
            kernel._run = run

    # Some programs read the launcher's fields.
    vars(run).update(vars(launcher))
    if trial := get_tuner().add(Kernel(source, default, own[0] * 32, adopt)):
        kernel._run = run


def _attach_static(kernel: Any) -> None:
    native = kernel.C_impl
    ptx = zlib.decompress(getattr(kernel, PTX)).decode()
    record = json.loads(getattr(kernel, RECORD))
    source = Source(kernel.name, kernel.hash, ptx, **record)
    default = _read_default(kernel, kernel.shared, getattr(kernel, KEEPS_L1, None))
    launch = native._launch_kernel
    settled: Loaded | None = None

    def run(
        function: int, x: int, y: int, z: int, warps: int, shared: int, *rest: Any
    ) -> None:
        if function != default.function or shared != default.shared:
            launch(function, x, y, z, warps, shared, *rest)
        elif settled or not trial:
            build = settled or default
            launch(build.function, x, y, z, warps, build.shared, *rest)
        else:
            arguments, stream = rest[1:3]
            trial.launch(
                (x, y, z, *arguments),
                stream,
                lambda b: launch(b.function, x, y, z, warps, b.shared, *rest),
            )

    def adopt(build: Loaded) -> None:
        nonlocal settled
        settled = build
        if build.shared == default.shared:
            kernel.function, kernel.C_impl = build.function, native
            while front.when_removed:
                front.when_removed.pop()()
        else:
            kernel.C_impl = front

    front = _Front(native, run)
    if trial := get_tuner().add(Kernel(source, default, kernel.num_warps * 32, adopt)):
        kernel.C_impl = front


class _Front:
    """Stands in for the native half of Inductor's static launcher."""

    def __init__(self, native: Any, launch: Callable[..., None]) -> None:
        self._native, self._launch_kernel = native, launch
        self.when_removed: list[Callable[[], None]] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._native, name)

    def __reduce__(self) -> tuple[Any, ...]:
        """Inductor caches loaded kernels. Their copies get the native half."""
        return operator.getitem, ([self._native], 0)

    def __deepcopy__(self, _: object) -> Any:
        return self._native


def attach(kernel: Any) -> None:
    """Takes a kernel of either kind, right after it was loaded."""
    try:
        if get_tuner().may_change(kernel.name):
            (_attach_static if hasattr(kernel, PTX) else _attach_compiled)(kernel)
    except Exception as error:
        warn(f"{kernel.name} keeps its default build: {error}")
