"""JAX: XLA's fusions, and Pallas kernels for Triton and for Mosaic GPU.

XLA runs the ptxas in `xla_gpu_cuda_data_dir`. JAX overrides what $XLA_FLAGS says of
that, and programs replace the variable, so it is set in the options of each compile
for a GPU. Mosaic GPU ignores those and searches $PATH, which has tilefit's folder
while such a compile lasts.

Whether XLA runs ptxas at all depends on how it was built, on its flags and on the
libraries that it finds. A tiny compile shows it. If it uses nvJitLink, as JAX 0.12
does, it is told to run a ptxas instead, and that is made of the same library.
"""

import contextlib
import copy
import functools
import hashlib
import importlib
import os
import re
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from .. import _run
from .._files import Error
from . import xla_toolkit

_DATA_DIR = "xla_gpu_cuda_data_dir"
_KERNEL_CACHE = "xla_gpu_kernel_cache_file"
_READ_ONLY = "AUTOTUNE_CACHE_MODE_READ"
_NO_NVJITLINK = {"xla_gpu_libnvjitlink_mode": "LIB_NV_JIT_LINK_MODE_DISABLED"}
# Parts of the names of the options by which XLA chooses an assembler.
_CHOOSERS = ["libnvjitlink", "libnvptxcompiler", "compilation_parallelism"]
_MOSAIC_DATA_DIR = "cuda_sdk_lib"
_PTXAS_FAILURE = re.compile(r"ptxas|\btemp(file)?\b")

_PROBE = """
module @tilefit_probe {
  func.func public @main(%x: tensor<2xi32>) -> tensor<2xi32> {
    %y = stablehlo.negate %x : tensor<2xi32>
    return %y : tensor<2xi32>
  }
}"""


def _get_option(options: Any, name: str) -> str:
    default = getattr(options.executable_build_options.debug_options, name)
    return str(dict(options.env_option_overrides).get(name, default))


def _override(options: Any, values: dict[str, object]) -> Any:
    result = copy.deepcopy(options)
    merged = dict(options.env_option_overrides) | values
    result.env_option_overrides = list(merged.items())
    return result


def _separate_caches(options: Any) -> dict[str, object]:
    """For XLA's own caches.

    The autotuner's holds only choices. Following them keeps a plain run's bits, but
    those made by timing tilefit's builds would not suit a plain run.
    """
    values: dict[str, object] = {"xla_gpu_experimental_autotune_cache_mode": _READ_ONLY}
    # This newer name wins if it is set.
    mode = "xla_autotune_cache_mode"
    if mode in os.getenv("XLA_FLAGS", "") or mode in dict(options.env_option_overrides):
        values[mode] = _READ_ONLY
    if file := _get_option(options, _KERNEL_CACHE):
        values[_KERNEL_CACHE] = f"{file}-{_run.get_key()}"
    return values


class _Request:
    """What decides how a module is assembled."""

    def __init__(self, backend: Any, module: Any, options: Any) -> None:
        self.backend, self.context = backend, module.context
        self.data_dir = _get_option(options, _DATA_DIR)
        self.choosers: dict[str, object] = {
            name: value
            for name, value in options.env_option_overrides
            if any(part in name for part in _CHOOSERS)
        }


def _is_gpu(backend: Any) -> bool:
    return backend.platform in ("gpu", "cuda")


class _SearchPath:
    """Changes $PATH for native code alone, while any thread compiles."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    @contextlib.contextmanager
    def prepend(self, folder: Path) -> Iterator[None]:
        with self._lock:
            self._users += 1
            os.putenv("PATH", f"{folder}:{os.environ.get('PATH', os.defpath)}")
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users and "PATH" in os.environ:
                    os.putenv("PATH", os.environ["PATH"])
                elif not self._users:
                    os.unsetenv("PATH")


class _Compiler:
    """Stands around three functions of JAX's."""

    def __init__(self, plugin: Path, is_late: bool) -> None:
        self._plugin, self._is_late = plugin, is_late
        self._jax = importlib.import_module("jax._src.compiler")
        self._path, self._thread = _SearchPath(), threading.local()
        self._plans: dict[str, xla_toolkit.Links] = {}

    def _runs_ptxas(
        self, request: _Request, links: xla_toolkit.Links, values: dict[str, object]
    ) -> bool:
        device = (request.backend.local_devices() or request.backend.devices())[0]
        options = self._jax.get_compile_options(1, 1, [[device.id]])
        with tempfile.TemporaryDirectory(prefix="tilefit-") as root:
            xla_toolkit.fill(Path(root), links)
            # It leaves nothing behind, and waits for no other host.
            options.executable_build_options.debug_options.xla_dump_to = root
            values = values | {
                _DATA_DIR: root,
                _KERNEL_CACHE: "",
                "xla_gpu_autotune_level": 0,
                "xla_gpu_dump_autotune_results_to": "",
                "xla_gpu_per_fusion_autotune_cache_dir": "",
                "xla_gpu_require_complete_aot_autotune_results": False,
                "xla_gpu_shard_autotuning": False,
                "xla_gpu_unsafe_fallback_to_driver_on_ptxas_not_found": False,
            }
            self._jax.backend_compile_and_load(
                request.backend,
                self._jax.ir.Module.parse(_PROBE, context=request.context),
                self._jax.xc.DeviceList((device,)),
                _override(options, request.choosers | values),
                [],
            )
            return Path(root, "assembled").exists()

    def _plan(self, request: _Request) -> xla_toolkit.Links:
        ptxas = xla_toolkit.find_ptxas(self._plugin, request.data_dir)
        links = xla_toolkit.plan_ptxas(ptxas, request.data_dir)
        if self._runs_ptxas(request, links, {}):
            return links
        links = xla_toolkit.plan_nvjitlink(self._plugin, request.data_dir)
        if self._runs_ptxas(request, links, dict(_NO_NVJITLINK)):
            return links
        raise Error("it assembles with a ptxas that is built into it")

    def _redirect(self, request: _Request) -> dict[str, object]:
        """The options that send XLA's kernels through tilefit, if any can."""
        with _run.staying_stock("XLA"):
            key = repr((request.data_dir, request.choosers))
            if key not in self._plans:
                try:
                    self._plans[key] = self._plan(request)
                except Exception:
                    self._plans[key] = {}
                    raise
            if links := self._plans[key]:
                values: dict[str, object] = {_DATA_DIR: str(xla_toolkit.make(links))}
                return values | (_NO_NVJITLINK if "nvjitlink" in links else {})
        return {}

    def _redirect_mosaic(self) -> contextlib.AbstractContextManager[None]:
        with _run.staying_stock("Mosaic GPU"):
            if ptxas := xla_toolkit.find_ptxas(self._plugin, _MOSAIC_DATA_DIR):
                links = xla_toolkit.plan_ptxas(ptxas, _MOSAIC_DATA_DIR)
                return self._path.prepend(xla_toolkit.make(links) / "bin")
        return contextlib.nullcontext()

    def compile(
        self,
        original: Callable[..., Any],
        backend: Any,
        module: Any,
        devices: Any,
        options: Any,
        *others: Any,
        **keywords: Any,
    ) -> Any:
        if not _is_gpu(backend):
            return original(backend, module, devices, options, *others, **keywords)

        def build(values: dict[str, object]) -> Any:
            own = _override(options, values | _separate_caches(options))
            self._thread.missed_key, mark = None, _run.mark_log()
            with self._redirect_mosaic():
                result = original(backend, module, devices, own, *others, **keywords)
            if values and self._thread.missed_key:
                _run.note_group(self._thread.missed_key, mark)
            return result

        values = self._redirect(_Request(backend, module, options))
        try:
            return build(values)
        except Exception as error:
            # A plain run with nvJitLink needs no child process and no file.
            if _NO_NVJITLINK.keys() - values or not _PTXAS_FAILURE.search(str(error)):
                raise
        result = build({})
        _run.warn("a module of XLA stays as stock: XLA has failed to run ptxas")
        return result

    def get_cache_key(
        self,
        original: Callable[..., str],
        module: Any,
        devices: Any,
        options: Any,
        backend: Any,
        *others: Any,
        **keywords: Any,
    ) -> str:
        """JAX's `custom_hook` is the program's to set, and would affect the CPU."""
        key = original(module, devices, options, backend, *others, **keywords)
        if not _is_gpu(backend):
            return key
        is_on = Path(_get_option(options, _DATA_DIR), "tilefit-ptxas").exists()
        text = ascii((key, _run.get_key(), is_on, self._is_late))
        return f"{key.rpartition('-')[0]}-{hashlib.sha256(text.encode()).hexdigest()}"

    def read_cache(
        self,
        original: Callable[..., tuple[Any, Any]],
        key: str,
        options: Any,
        backend: Any,
        *others: Any,
        **keywords: Any,
    ) -> tuple[Any, Any]:
        self._thread.missed_key = key
        executable, time = original(key, options, backend, *others, **keywords)
        if executable is not None and _is_gpu(backend):
            self._thread.missed_key = None
            _run.note_cached_group(key)
        return executable, time


def attach(plugin: ModuleType) -> None:
    """Gets JAX's CUDA plugin, so that JAX without one is never touched."""
    jax, compiler, cache, bridge = (
        importlib.import_module(f"jax{name}")
        for name in [
            "",
            "._src.compiler",
            "._src.compilation_cache",
            "._src.xla_bridge",
        ]
    )
    _run.check_version("JAX", jax.__version__, "0.9", "0.12")
    if hasattr(compiler.compile_or_get_cached, "tilefit"):
        return  # Plugins for two releases of CUDA are installed.
    has_started = bool(bridge._backends)
    # Mosaic GPU keeps the ptxas of its first kernel, which may have been stock.
    is_late = has_started and "jax.experimental.mosaic.gpu" in sys.modules
    own = _Compiler(Path(plugin.__path__[0]), is_late)
    methods: list[tuple[ModuleType, str, Callable[..., Any]]] = [
        (compiler, "compile_or_get_cached", own.compile),
        (cache, "get_cache_key", own.get_cache_key),
        (cache, "get_executable_and_time", own.read_cache),
    ]
    originals = [getattr(module, name) for module, name, _ in methods]
    for (module, name, method), original in zip(methods, originals, strict=True):
        setattr(module, name, functools.partial(method, original))
    compiler.compile_or_get_cached.tilefit = True
    if has_started:
        jax.clear_caches()
