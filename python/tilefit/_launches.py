"""Tells tilefit-ptxas the size of each Triton launch, and raises it as asked.

ptxas never learns a launch's size, so this has to run inside the process that
compiles. The new size goes into the kernel's metadata, which is cached with the
cubin and is where every launcher, Inductor's too, reads it.

Each child Python loads this file as it starts, and may lack tilefit. So it stands
alone, imports little, and waits for the program to import Triton. The hooks stay
for good, and act only while Triton's ptxas is one of the scripts in _ptxas/.
"""

import functools
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_SCRIPTS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_ptxas")
# Above this many bytes, a loader opts in and prefers shared memory to L1.
_OPT_IN = 48 * 1024
# In a kernel's metadata: when to undo that, "always" or "if it spills".
_KEEPS_L1 = "tilefit_keeps_l1"


def _is_active(compiler: Any, backend: Any) -> bool:
    folder = os.path.dirname(compiler.get_ptxas(backend.target.arch).path)
    options = os.environ.get("TILEFIT_TRITON_OPTIONS", "").split()
    return os.path.abspath(folder) == _SCRIPTS and "--no-park" not in options


def _may_grow(ptx: str, metadata: dict[str, Any], options: Any) -> bool:
    import re

    return (
        # A kernel that is compiled from PTX or LLVM IR has no size.
        isinstance(metadata.get("shared"), int)
        # Such a launch fails unless all its blocks are resident at once.
        and not options.launch_cooperative_grid
        # Static bytes count against the opt-in limit, but loaders ignore them.
        and not re.search(r"(?<![\w.])(?<!\.extern )\.shared\s", ptx)
    )


def _may_wait(ptx: str) -> bool:
    """For another kernel, which may need the SM's other shared memory to start."""
    import re

    signs = r"\.(acquire|acq_rel|relaxed|volatile|cv)\b|\batom\.|\.extern\s+\.func"
    return re.search(signs, ptx) is not None


def _make_cubin(
    make: Callable[[Any], bytes], ptx: str, metadata: dict[str, Any], options: Any
) -> bytes:
    import dataclasses
    import tempfile

    given = metadata["shared"]
    # Triton splits the flags at spaces.
    folder = "/tmp" if " " in tempfile.gettempdir() else None
    with tempfile.TemporaryDirectory(prefix="tilefit-", dir=folder) as scratch:
        path = os.path.join(scratch, "sizes")
        flags = f"--tilefit-dynamic-smem={given} --tilefit-launch-sizes={path}"
        flags = " ".join(filter(None, [options.ptx_options, flags]))
        cubin = make(dataclasses.replace(options, ptx_options=flags))
        with open(path) as sizes:
            asked = max((int(line.split()[-1]) for line in sizes), default=given)

    metadata["shared"] = asked
    if asked > _OPT_IN and (given <= _OPT_IN or not _may_wait(ptx)):
        metadata[_KEEPS_L1] = "always" if asked > given else "if it spills"
    return cubin


def _keep_l1(function: int, when: str | None) -> None:
    """Lets the driver give shared memory only what the resident blocks need."""
    if when is None:
        return
    import ctypes

    local_size_bytes, prefer_none = 3, 0
    cuda = ctypes.CDLL("libcuda.so.1")
    handle, stack = ctypes.c_void_p(function), ctypes.c_int()
    # It is a hint, so a failure costs only speed.
    cuda.cuFuncGetAttribute(ctypes.byref(stack), local_size_bytes, handle)
    if when == "always" or stack.value:
        cuda.cuFuncSetCacheConfig(handle, prefer_none)


def _after_load(
    module: int, function: int, name: str, files: dict[str, str], *_: object
) -> None:
    import contextlib
    import json

    for path in files.values():
        if path.endswith(".json"):
            # Inductor keeps kernels that outlive their folder.
            with contextlib.suppress(OSError), open(path) as metadata:
                _keep_l1(function, json.load(metadata).get(_KEEPS_L1))


def _hook_triton(compiler: Any) -> None:
    nvidia = getattr(getattr(compiler, "knobs", None), "nvidia", None)
    if "ptxas_blackwell" not in vars(type(nvidia)):
        return  # A child has a Triton before 3.6.
    backend = compiler.CUDABackend
    stock_make, stock_hash = backend.make_cubin, backend.hash

    @functools.wraps(stock_make)
    def make_cubin(
        self: Any, ptx: str, metadata: dict[str, Any], options: Any, *rest: Any
    ) -> Any:
        def make(options: Any) -> Any:
            return stock_make(self, ptx, metadata, options, *rest)

        if _is_active(compiler, self) and _may_grow(ptx, metadata, options):
            return _make_cubin(make, ptx, metadata, options)
        return make(options)

    # A child that never loads this file must not fill the cache for those that do.
    @functools.lru_cache
    def get_hash(self: Any) -> str:
        own = "-tilefit-launches" if _is_active(compiler, self) else ""
        return f"{getattr(stock_hash, '__wrapped__', stock_hash)(self)}{own}"

    backend.make_cubin, backend.hash = make_cubin, get_hash
    if add := getattr(compiler.knobs.runtime.kernel_load_end_hook, "add", None):
        add(_after_load)


def _hook_static_launcher(module: Any) -> None:
    """Inductor's own loader, whose objects come pickled from workers and caches."""
    launcher: Any = getattr(module, "StaticallyLaunchedTritonKernel", None)
    if not hasattr(launcher, "load_kernel"):
        return
    stock_init, stock_load = launcher.__init__, launcher.load_kernel

    @functools.wraps(stock_init)
    def init(self: Any, kernel: Any, *rest: Any, **named: Any) -> None:
        stock_init(self, kernel, *rest, **named)
        if when := getattr(kernel.metadata, _KEEPS_L1, None):
            setattr(self, _KEEPS_L1, when)

    @functools.wraps(stock_load)
    def load_kernel(self: Any, *rest: Any, **named: Any) -> None:
        stock_load(self, *rest, **named)
        if isinstance(function := getattr(self, "function", None), int):
            _keep_l1(function, getattr(self, _KEEPS_L1, None))

    launcher.__init__, launcher.load_kernel = init, load_kernel


_HOOKS = {
    "triton.backends.nvidia.compiler": _hook_triton,
    "torch._inductor.runtime.static_triton_launcher": _hook_static_launcher,
}


class _TileFitFinder:
    """Runs each of the hooks right after its module's own code."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name in _HOOKS else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def exec_module(module: ModuleType) -> None:
                execute(module)
                _HOOKS[name](module)

            vars(spec.loader)["exec_module"] = exec_module
        return spec


def install() -> None:
    # A child that calls `enable` has a second copy of this file, so go by name.
    if any(type(f).__name__ == _TileFitFinder.__name__ for f in sys.meta_path):
        return
    sys.meta_path.insert(0, _TileFitFinder())
    for name, hook in _HOOKS.items():
        if name in sys.modules:
            hook(sys.modules[name])
