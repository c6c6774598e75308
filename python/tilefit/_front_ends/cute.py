"""CuTe DSL.

One MLIR pass makes PTX, assembles it with a built-in ptxas, and leaves the cubin
in a constant of the host module. No setting names another ptxas. So the pass is
asked to keep the PTX, and the constant is replaced. The JIT, its caches, TVM FFI
and the exported objects all take the cubin from there.
"""

import contextlib
import functools
import importlib
import importlib.metadata
import os
import re
import shlex
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, cast

from .. import _run
from .._files import Error
from . import assembler

_NAME = "CuTe DSL"
_PASS = "cute-to-nvvm{"
_OPTION = re.compile(r"""([\w-]+)=(?:'([^']*)'|"([^"]*)"|([^\s}]*))""")
_CUBIN_HEADER = re.compile(rb"\x7fELF\x02.{13}\xbe\0", re.DOTALL)


def _check_version() -> None:
    version = importlib.metadata.version("nvidia-cutlass-dsl")
    _run.check_version(_NAME, version, "4.5", "4.9")


@functools.cache
def _find_ptxas() -> dict[str, str]:
    """Each of the built-in one's series, whose code the driver is known to load.

    With none, the DSL stays stock and keeps its plain caches, so that tilefit's
    hold no stock code once the user has installed one.
    """
    with _run.staying_stock(_NAME):
        _check_version()
        cuda = importlib.import_module("cutlass").CUDA_VERSION
        series = f"{cuda.major}.{cuda.minor}"
        if found := assembler.find_series(series):
            return found
        package = "nvidia-cuda-nvcc" + ("-cu12" if cuda.major == 12 else "")
        raise Error(f"tilefit needs its ptxas: pip install '{package}=={series}.*'")
    return {}


def extend_key(key: str) -> str:
    """The key for a cache, given that of a plain run."""
    releases = sorted(set(_find_ptxas().values()))
    return "-".join([key, _run.get_key(), *releases]) if releases else key


def _find_constants(module: Any) -> Iterator[tuple[Any, bytes]]:
    """Each that holds a cubin, uncompressed, and its bytes from the cubin on."""
    ir = importlib.import_module("cutlass._mlir.ir")
    for operation in module.body.operations:
        attributes = operation.attributes
        if operation.operation.name == "llvm.mlir.global" and "value" in attributes:
            value = attributes["value"]
            data = value.value_bytes if isinstance(value, ir.StringAttr) else b""
            if found := _CUBIN_HEADER.search(data):
                yield operation, data[found.start() :]


def _replace(constant: Any, cubin: bytes) -> None:
    """cudaLibraryLoadData takes a cubin as it does a fat binary."""
    ir = importlib.import_module("cutlass._mlir.ir")
    with constant.context:
        kind = ir.TypeAttr.get(ir.Type.parse(f"!llvm.array<{len(cubin)} x i8>"))
        constant.attributes["value"] = ir.StringAttr.get(cubin)
        constant.attributes["global_type"] = kind


def _get_flags(options: dict[str, str]) -> list[str]:
    switches = {"preserve-line-info": "-lineinfo", "rdc": "-c"}
    return [
        f"-arch={options['cubin-chip']}",
        f"-O{options.get('opt-level', 3)}",
        *(flag for name, flag in switches.items() if options.get(name) == "true"),
        *shlex.split(options.get("ptx-options", "")),
    ]


def _parse_options(pipeline: str) -> dict[str, str]:
    found = _OPTION.findall(pipeline.partition(_PASS)[2])
    return {name: "".join(values) for name, *values in found}


def _keep_ptx(pipeline: str, cleanup: contextlib.ExitStack) -> str:
    options = _parse_options(pipeline)
    if _PASS not in pipeline or options.get("dump-ptx-path"):
        return pipeline
    folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tilefit-"))
    # The pass ends the process if it meets a full disk.
    memory = os.memfd_create("ptx")
    cleanup.callback(os.close, memory)
    os.symlink(f"/proc/self/fd/{memory}", f"{folder}/k.{options['cubin-chip']}.ptx")
    # MLIR has no escapes.
    quote = '"' if "'" in folder else "'"
    if quote in folder:
        raise Error("the temporary folder has both kinds of quotes in its name")
    return pipeline.replace(_PASS, f"{_PASS}dump-ptx-path={quote}{folder}/k{quote} ")


def _improve(module: Any, options: dict[str, str]) -> None:
    for constant, stock in _find_constants(module):
        if not (programs := list(_find_ptxas())):
            _run.note_unchanged(stock)
            continue
        with assembler.falling_back(stock, _NAME):
            if "dump-ptx-path" not in options:
                raise Error("its PTX was not kept")
            chip = options["cubin-chip"]
            ptx = Path(f"{options['dump-ptx-path']}.{chip}.ptx").read_bytes()
            flags = _get_flags(options)
            cubin = assembler.improve(ptx, stock, flags, name=_NAME, programs=programs)
            if cubin != stock:
                _replace(constant, cubin)
                if kept := options.get("dump-cubin-path"):
                    Path(f"{kept}.{chip}.cubin").write_bytes(cubin)


def _wrap_compile(stock: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(stock)
    def lower(self: Any, module: Any, pipeline: str, *rest: Any, **named: Any) -> Any:
        with contextlib.ExitStack() as cleanup:
            with _run.staying_stock(_NAME):
                if _find_ptxas():
                    pipeline = _keep_ptx(pipeline, cleanup)
            result = stock(self, module, pipeline, *rest, **named)
            with _run.staying_stock(_NAME):
                _improve(module, _parse_options(pipeline))
        return result

    return lower


def wrap_key(stock: Callable[..., str]) -> Callable[..., str]:
    @functools.wraps(stock)
    def get_key(*arguments: Any, **named: Any) -> str:
        return extend_key(stock(*arguments, **named))

    return get_key


def _wrap_load(stock: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(stock)
    def load(*arguments: Any, **named: Any) -> Any:
        name, module = stock(*arguments, **named)
        with _run.staying_stock(_NAME):
            for _, cubin in _find_constants(module):
                _run.note_cached(cubin)
        return name, module

    return load


def _wrap_save(stock: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(stock)
    def save(name: str, module: Any, *rest: Any, **named: Any) -> Any:
        if any(assembler.has_failed(cubin) for _, cubin in _find_constants(module)):
            return None
        return stock(name, module, *rest, **named)

    return save


def _wrap_load_exported(stock: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(stock)
    def load(self: Any, file_path: str, *rest: Any, **named: Any) -> None:
        stock(self, file_path, *rest, **named)
        _run.note_cached(Path(file_path))

    return load


def attach(_: Any) -> None:
    _check_version()
    dsl, compiler, cache, exported = (
        cast(Any, importlib.import_module(f"cutlass.base_dsl.{name}"))
        for name in ["dsl", "compiler", "cache_helpers", "export"]
    )
    # A lookup that fails comes before any change.
    lower = _wrap_compile(compiler.Compiler.compile)
    get_hash = wrap_key(dsl.BaseDSL.get_module_hash)
    load, save = _wrap_load(cache.load_ir), _wrap_save(cache.save_ir)
    load_exported = _wrap_load_exported(exported.ExternalBinaryModule.__init__)
    compiler.Compiler.compile = lower
    # It is the key in memory and on disk.
    dsl.BaseDSL.get_module_hash = get_hash
    cache.load_ir, cache.save_ir = load, save
    exported.ExternalBinaryModule.__init__ = load_exported
