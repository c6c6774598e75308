"""Numba: improves the cubins that numba-cuda gets from nvJitLink."""

import copy
import functools
import sys
from typing import Any

from .. import _run
from .assembler import improve
from .cubin import Cubin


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
    else:
        ptx, *others = [bytes(code.code) for code in inputs]
    return improve(ptx, stock, [*flags, "-c"], name="Numba", linked_with=others)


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
    get_key = functools.cache(_run.get_key)

    @functools.wraps(complete)
    def complete_and_improve(linker: Any) -> Any:
        result = complete(linker)
        with _run.staying_stock("a kernel of Numba"):
            stock = bytes(result.code)
            if (cubin := _improve(linker, stock)) is not stock:
                return result.from_cubin(cubin, name=result.name)
        return result

    @functools.wraps(rebuild)
    def rebuild_and_count(*arguments: Any) -> Any:
        kernel = rebuild(*arguments)
        for cubin in kernel._codelibrary._cubin_cache.values():
            _run.note_cached(bytes(cubin.code))
        return kernel

    linker_class.complete = complete_and_improve
    dispatcher.CUDACacheImpl.rebuild = rebuild_and_count
    # The key, unlike the file's name, also counts for functions that exist already.
    dispatcher.CUDACache._index_key = lambda *given: (*get_index_key(*given), get_key())
