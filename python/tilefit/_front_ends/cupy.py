"""CuPy: improves the cubins of NVRTC, and puts `tilefit nvcc` in front of nvcc."""

import contextlib
import functools
import sys
import threading
import types
from collections.abc import Sequence
from typing import Any

from .. import _run
from .._files import tool_path
from .assembler import improve

# Whether tilefit has counted the module that this thread is about to load.
_state = threading.local()


def _get_ptxas_flags(options: Sequence[str]) -> list[str]:
    """Those that NVRTC gives its ptxas."""
    flags = []
    for option in options:
        name, _, value = option.strip().lstrip("-").replace(" ", "=", 1).partition("=")
        if name in ["arch", "gpu-architecture"]:
            flags.append(f"-arch={value}")
        elif name in ["maxrregcount", "fmad"]:
            flags.append(f"-{name}={value}")
        elif name in ["Xptxas", "ptxas-options"]:
            flags += value.replace(",", " ").split()
        elif name in ["lineinfo", "generate-line-info"]:
            flags.append("-lineinfo")
        elif name in ["dc", "device-c"] or (
            name in ["rdc", "relocatable-device-code"] and value == "true"
        ):
            flags.append("-c")
    return flags


def _complete(cubin: bytes) -> bytes:
    """CuPy drops the last byte of NVRTC's, as if it ended a string."""
    return cubin + b"\0" * (len(cubin) % 2)


def attach(compiler: Any) -> None:
    """Gets cupy.cuda.compiler."""
    version = sys.modules["cupy._version"].__version__
    _run.check_version("CuPy", version, "13.6", "14.3")
    if compiler.runtime.is_hip:
        return
    compile_program, run_compiler = compiler._NVRTCProgram.compile, compiler._run_cc
    compile_module, function = compiler._compile_with_cache_cuda, compiler.function
    identify, identities = compiler._preprocess, compiler._empty_file_preprocess_cache

    @functools.wraps(compile_program)
    def compile_and_improve(
        program: Any, options: Sequence[str] = (), log_stream: Any = None
    ) -> Any:
        code, names = compile_program(program, options, log_stream)
        if program.method == "cubin" and code:
            _state.is_counted = True
            with _run.staying_stock("a kernel of CuPy"):
                ptx = compiler.nvrtc.getPTX(program.ptr)
                flags = _get_ptxas_flags(options)
                code = improve(ptx, _complete(code), flags, name="CuPy")
        return code, names

    @functools.wraps(run_compiler)
    def run_tilefit(command: list[str], *arguments: Any, **keywords: Any) -> Any:
        if "--ptx" not in command:
            # If it is the source that fails, the error comes from a plain nvcc.
            with contextlib.suppress(Exception):
                through = [str(tool_path("tilefit")), "nvcc", *command]
                log = run_compiler(through, *arguments, **keywords)
                _state.is_counted = True
                return log
        return run_compiler(command, *arguments, **keywords)

    @functools.wraps(compile_module)
    def compile_and_count(*arguments: Any, **keywords: Any) -> Any:
        _state.is_counted = False
        return compile_module(*arguments, **keywords)

    class Module(function.Module):  # type: ignore[name-defined,misc]
        def load(self, code: bytes) -> None:
            if b"\x7fELF" not in code[:4]:
                _run.warn("CuPy leaves its PTX to the driver, so that runs as stock")
            elif not getattr(_state, "is_counted", False):
                _run.note_cached(_complete(code))
            super().load(code)

    compiler.function = types.SimpleNamespace(**vars(function) | {"Module": Module})
    compiler._NVRTCProgram.compile = compile_and_improve
    compiler._run_cc = run_tilefit
    compiler._compile_with_cache_cuda = compile_and_count
    # The compiler's identity is part of each entry's name, wherever that is kept.
    get_key = functools.cache(_run.get_key)
    compiler._preprocess = lambda *given: f"{identify(*given)}\n// {get_key()}"
    identities.clear()
