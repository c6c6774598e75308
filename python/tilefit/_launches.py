"""Tells tilefit-ptxas the size of each Triton launch, and raises it as asked.

ptxas never learns a launch's size, so this has to run inside the process that
compiles. The new size goes into the kernel's metadata, which is cached with the
cubin and is where every launcher, Inductor's too, reads it. So does a record of
how the kernel was assembled, from which tuning makes its other builds.

Each child Python loads this file as it starts, so it imports little, and waits for
the program to import Triton. The hooks stay for good, and act only while Triton's
ptxas is one of the scripts in _ptxas/.
"""

import functools
import os
import sys
from _thread import _local
from collections.abc import Callable
from typing import Any

from ._imports import after_import

_SCRIPTS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_ptxas")
# Above this many bytes, a loader opts in and prefers shared memory to L1.
OPT_IN = 48 * 1024
# In a kernel's metadata: when to undo that, "always" or "if it spills".
KEEPS_L1 = "tilefit_keeps_l1"
# There too, as JSON: the fields of _builds.Source that only the compiler knows.
RECORD = "tilefit_record"
# On Inductor's static launcher, which has no PTX of its own.
PTX = "tilefit_ptx"
# In the environment.
PROFILE, TUNE = "TILEFIT_TRITON_PROFILE", "TILEFIT_TRITON_TUNE"
KEY = "TILEFIT_TRITON_KEY"

# Its `depth` is above zero while this thread's autotuner times a configuration.
autotuning = _local()


def _is_active(compiler: Any, backend: Any) -> bool:
    folder: str = os.path.dirname(compiler.get_ptxas(backend.target.arch).path)
    return os.path.abspath(folder) == _SCRIPTS


def _may_park() -> bool:
    return "--no-park" not in os.environ.get("TILEFIT_TRITON_OPTIONS", "").split()


def _may_grow(ptx: str, options: Any) -> bool:
    import re

    return (
        _may_park()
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
    import json
    import tempfile

    from ._toolkit import get_ptxas_version

    given = asked = metadata["shared"]
    may_grow, may_wait = _may_grow(ptx, options), _may_wait(ptx)
    # Triton splits the flags at spaces.
    folder = "/tmp" if " " in tempfile.gettempdir() else None
    with tempfile.TemporaryDirectory(prefix="tilefit-", dir=folder) as scratch:
        path, log = os.path.join(scratch, "sizes"), os.path.join(scratch, "command")
        flags = [options.ptx_options, f"--tilefit-record={log}"]
        if may_grow:
            flags += [f"--tilefit-dynamic-smem={given} --tilefit-launch-sizes={path}"]
        words = " ".join(filter(None, flags))
        cubin = make(dataclasses.replace(options, ptx_options=words))
        if may_grow:
            with open(path) as sizes:
                asked = max((int(line.split()[-1]) for line in sizes), default=given)
        with open(log, errors="surrogateescape") as command:
            # Triton ends with the input, -o and the output.
            ptxas, *flags = command.read().split("\0")[:-4]

    metadata["shared"] = asked
    may_keep_l1 = may_grow and (given <= OPT_IN or not may_wait)
    if asked > OPT_IN and may_keep_l1:
        metadata[KEEPS_L1] = "always" if asked > given else "if it spills"
    # Not every GPU has room for a cluster of more than eight blocks.
    is_rigid = may_wait or options.launch_cooperative_grid or options.num_ctas > 8
    metadata[RECORD] = json.dumps(
        {
            "ptxas": get_ptxas_version(ptxas),
            "flags": [flag for flag in flags if not flag.startswith("--tilefit-")],
            "shared": given,
            "may_grow": may_grow,
            "is_rigid": is_rigid,
            "may_keep_l1": may_keep_l1,
        }
    )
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
                _keep_l1(function, json.load(metadata).get(KEEPS_L1))


def _choose_build(kernel: Any) -> None:
    """Hands a loaded kernel to the rest of the package, if that has a say."""
    if TUNE not in os.environ and not os.path.exists(os.environ.get(PROFILE, "")):
        return
    try:
        from . import _launchers
    except Exception as error:
        print(f"tilefit: warning: this process cannot tune: {error}", file=sys.stderr)
        for name in (TUNE, PROFILE):
            os.environ.pop(name, None)
    else:
        _launchers.attach(kernel)


def _note_cached(cubin: str | None) -> None:
    if cubin and os.environ.get("TILEFIT_RUN"):
        from pathlib import Path

        from . import _run

        _run.note_cached(Path(cubin))


def _hook_compiled_kernel(compiler: Any) -> None:
    stock_init = compiler.CompiledKernel.__init__
    stock_load = compiler.CompiledKernel._init_handles

    @functools.wraps(stock_init)
    def init(self: Any, *rest: Any, **named: Any) -> None:
        stock_init(self, *rest, **named)
        if hasattr(self.metadata, RECORD):
            files = self.metadata_group.values()
            _note_cached(next((f for f in files if f.endswith(".cubin")), None))

    # Triton calls this for each launch too, so that case makes no further call.
    @functools.wraps(stock_load)
    def load(self: Any) -> None:
        if self.module is None:
            stock_load(self)
            if hasattr(self.metadata, RECORD) and "ptx" in self.asm:
                _choose_build(self)

    compiler.CompiledKernel.__init__ = init
    compiler.CompiledKernel._init_handles = load


def hook_autotuner(owner: str, method: str, module: Any) -> None:
    """Its launches compare configurations, and most are of kernels it discards."""
    if not (stock := getattr(getattr(module, owner, None), method, None)):
        return

    @functools.wraps(stock)
    def bench(*arguments: Any, **named: Any) -> Any:
        autotuning.depth = getattr(autotuning, "depth", 0) + 1
        try:
            return stock(*arguments, **named)
        finally:
            autotuning.depth -= 1

    setattr(getattr(module, owner), method, bench)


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

        # A kernel that is compiled from PTX or LLVM IR has no size.
        if _is_active(compiler, self) and isinstance(metadata.get("shared"), int):
            return _make_cubin(make, ptx, metadata, options)
        return make(options)

    # A child that never loads this file must not fill the cache for those that do.
    @functools.lru_cache
    def get_hash(self: Any) -> str:
        own = "-tilefit-records" + "-launches" * _may_park()
        own *= _is_active(compiler, self)
        return f"{getattr(stock_hash, '__wrapped__', stock_hash)(self)}{own}"

    backend.make_cubin, backend.hash = make_cubin, get_hash
    if add := getattr(compiler.knobs.runtime.kernel_load_end_hook, "add", None):
        add(_after_load)


def _hook_graph_cache(module: Any) -> None:
    """A program may replace Inductor's cache tag, and tilefit's part with it."""
    details: Any = getattr(module, "FxGraphHashDetails", None)
    if not details:
        return
    stock = details.__init__

    @functools.wraps(stock)
    def init(self: Any, *rest: Any, **named: Any) -> None:
        stock(self, *rest, **named)
        if KEY in os.environ:
            self.tilefit = os.environ[KEY]  # Every attribute is hashed.

    details.__init__ = init


def _hook_inductor_autotuner(module: Any) -> None:
    hook_autotuner("CachingAutotuner", "bench", module)
    owner: Any = getattr(module, "CachingAutotuner", None)
    if not (stock := getattr(owner, "_build_fast_launcher", None)):
        return

    # That launcher keeps one build for good, and would pass by _launchers.py.
    @functools.wraps(stock)
    def build(self: Any, launcher: Any) -> Any:
        kernel = getattr(launcher.__globals__.get("runner"), "__self__", None)
        front: Any = getattr(kernel, "__dict__", {}).get("C_impl")
        if not hasattr(front, "when_removed"):
            return stock(self, launcher)
        front.when_removed.append(lambda: setattr(self, "_cached_launcher", None))
        return None

    owner._build_fast_launcher = build


def _hook_static_launcher(
    module: Any, name: str = "StaticallyLaunchedTritonKernel"
) -> None:
    """Inductor's own loader, whose objects come pickled from workers and caches."""
    launcher: Any = getattr(module, name, None)
    if not hasattr(launcher, "load_kernel"):
        return
    stock_init, stock_load = launcher.__init__, launcher.load_kernel

    @functools.wraps(stock_init)
    def init(self: Any, kernel: Any, *rest: Any, **named: Any) -> None:
        stock_init(self, kernel, *rest, **named)
        if when := getattr(kernel.metadata, KEEPS_L1, None):
            setattr(self, KEEPS_L1, when)
        if hasattr(kernel.metadata, RECORD) and "ptx" in kernel.asm:
            import zlib

            setattr(self, RECORD, getattr(kernel.metadata, RECORD))
            setattr(self, PTX, zlib.compress(kernel.asm["ptx"].encode(), 1))

    @functools.wraps(stock_load)
    def load_kernel(self: Any, *rest: Any, **named: Any) -> None:
        is_new = getattr(self, "function", None) is None
        if is_new and hasattr(self, RECORD):
            _note_cached(getattr(self, "cubin_path", None))
        stock_load(self, *rest, **named)
        if is_new and isinstance(function := getattr(self, "function", None), int):
            _keep_l1(function, getattr(self, KEEPS_L1, None))
            if hasattr(self, PTX) and hasattr(self, "C_impl"):
                _choose_build(self)

    launcher.__init__, launcher.load_kernel = init, load_kernel


_HOOKS: dict[str, Callable[[Any], None]] = {
    "triton.compiler.compiler": _hook_compiled_kernel,
    "triton.runtime.autotuner": functools.partial(
        hook_autotuner, "Autotuner", "_bench"
    ),
    "torch._inductor.codecache": _hook_graph_cache,
    "torch._inductor.runtime.triton_heuristics": _hook_inductor_autotuner,
    "torch._inductor.select_algorithm": functools.partial(
        hook_autotuner, "TritonTemplateCaller", "benchmark"
    ),
    "triton.backends.nvidia.compiler": _hook_triton,
    "torch._inductor.runtime.static_triton_launcher": _hook_static_launcher,
    # PyTorch 2.10 has it here.
    "torch._inductor.runtime.static_cuda_launcher": functools.partial(
        _hook_static_launcher, name="StaticallyLaunchedCudaKernel"
    ),
}


def install() -> None:
    for name, hook in _HOOKS.items():
        after_import(name, hook)
