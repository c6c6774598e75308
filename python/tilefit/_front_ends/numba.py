"""Numba: improves the cubins that numba-cuda gets from nvJitLink."""

import copy
import functools
import re
import sys
from typing import Any

from .. import _run
from .assembler import falling_back, has_failed, improve
from .cubin import Cubin


def _restore_environments(ptx: bytes, stock: bytes) -> bytes:
    """LTO without the other inputs drops these variables, which no code uses."""
    names = sorted(set(re.findall(rb"\0(_ZN08NumbaEnv\w+)", stock)))
    lines = [b"\n.visible .global .u64 %s;\n" % n for n in names if n not in ptx]
    return ptx.rstrip(b"\0") + b"".join(lines)


def _improve(linker: Any, stock: bytes) -> bytes:
    inputs = linker._object_codes
    optimized = [code for code in inputs if code.code_type == "ltoir"]
    # Asking for the PTX runs LTO again, and Numba's own code has no other chance.
    cubin = Cubin(stock)
    if not (cubin.has_stack or cubin.states_block_size or len(inputs) > 1):
        _run.note_unchanged(stock)
        return stock

    flags = [f"-arch={linker.arch}"]
    if linker.max_registers:
        flags.append(f"-maxrregcount={linker.max_registers}")
    if optimized:
        again = copy.copy(linker)
        again._object_codes = optimized
        ptx = bytes(again.get_linked_ptx())
        others = [bytes(code.code) for code in inputs if code.code_type != "ltoir"]
        if not others:
            return improve(ptx, stock, flags, name="Numba")
        ptx = _restore_environments(ptx, stock)
    else:
        ptx, *others = [bytes(code.code) for code in inputs]
    return improve(ptx, stock, [*flags, "-c"], name="Numba", linked_with=others)


def _get_cubins(kernel: Any) -> list[bytes]:
    return [bytes(cubin.code) for cubin in kernel._codelibrary._cubin_cache.values()]


def attach(dispatcher: Any) -> None:
    """Gets numba.cuda.dispatcher."""
    if "numba_cuda" not in sys.modules:
        raise RuntimeError("tilefit knows only the package numba-cuda")
    version = sys.modules["numba_cuda"].__version__
    _run.check_version("numba-cuda", version, "0.27", "0.30")
    linker_class = sys.modules["numba.cuda.cudadrv.driver"]._Linker
    complete = linker_class.complete
    get_index_key = dispatcher.CUDACache._index_key
    rebuild = dispatcher.CUDACacheImpl.rebuild
    save = dispatcher.CUDACache.save_overload
    get_key = functools.cache(_run.get_key)

    @functools.wraps(complete)
    def complete_and_improve(linker: Any) -> Any:
        result = complete(linker)
        with falling_back(stock := bytes(result.code), "Numba"):
            if (cubin := _improve(linker, stock)) is not stock:
                return result.from_cubin(cubin, name=result.name)
        return result

    @functools.wraps(rebuild)
    def rebuild_and_count(*arguments: Any) -> Any:
        kernel = rebuild(*arguments)
        for cubin in _get_cubins(kernel):
            _run.note_cached(cubin)
        return kernel

    @functools.wraps(save)
    def save_unless_failed(cache: Any, signature: Any, kernel: Any) -> None:
        if not any(map(has_failed, _get_cubins(kernel))):
            save(cache, signature, kernel)

    linker_class.complete = complete_and_improve
    dispatcher.CUDACache.save_overload = save_unless_failed
    dispatcher.CUDACacheImpl.rebuild = rebuild_and_count
    # The key, unlike the file's name, also counts for functions that exist already.
    dispatcher.CUDACache._index_key = lambda *given: (*get_index_key(*given), get_key())
