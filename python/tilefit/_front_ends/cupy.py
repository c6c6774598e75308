"""CuPy: improves the cubins of NVRTC, and puts `tilefit nvcc` in front of nvcc."""

import contextlib
import functools
import sys
import threading
import types
from collections.abc import Sequence
from typing import Any

from .. import _run
from .assembler import falling_back, has_failed, improve
from .nvcc import get_launcher


class _State(threading.local):
    """Of the module that this thread is about to load."""

    is_counted = False
    # It is bound for a cache, under tilefit's key or else under the plain one.
    has_own_key = False
    has_plain_key = False


_state = _State()


class _StartOver(Exception):
    """Keeps stock code out of tilefit's cache, where it would hide a later gain."""


class _Forgetful(dict[object, str]):
    """Makes CuPy ask for the compiler's identity each time."""

    def __setitem__(self, key: object, value: str) -> None:
        pass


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
    identify = functools.cache(compiler._preprocess)
    get_key = functools.cache(_run.get_key)

    @functools.wraps(compile_program)
    def compile_and_improve(
        program: Any, options: Sequence[str] = (), log_stream: Any = None
    ) -> Any:
        code, names = compile_program(program, options, log_stream)
        if program.method == "cubin" and code and not _state.has_plain_key:
            _state.is_counted = True
            with falling_back(code := _complete(code), "CuPy"):
                ptx = compiler.nvrtc.getPTX(program.ptr)
                code = improve(ptx, code, _get_ptxas_flags(options), name="CuPy")
            if has_failed(code) and _state.has_own_key:
                raise _StartOver
        return code, names

    @functools.wraps(run_compiler)
    def run_tilefit(command: list[str], *arguments: Any, **keywords: Any) -> Any:
        if "--ptx" not in command and not _state.has_plain_key:
            try:
                through = [*get_launcher(), *command]
                log = run_compiler(through, *arguments, **keywords)
                _state.is_counted = True
                return log
            except Exception:
                # If it is the source that fails, the error comes from a plain nvcc.
                if _state.has_own_key:
                    raise _StartOver from None
        return run_compiler(command, *arguments, **keywords)

    def identify_with_key(*arguments: Any) -> str:
        """The compiler's identity is part of each entry's name, in every release."""
        identity: str = identify(*arguments)
        return f"{identity}\n// {get_key()}" if _state.has_own_key else identity

    @functools.wraps(compile_module)
    def compile_with_key(*arguments: Any, **keywords: Any) -> Any:
        try:
            _state.is_counted, _state.has_own_key = False, True
            with contextlib.suppress(_StartOver):
                return compile_module(*arguments, **keywords)
            _state.has_own_key, _state.has_plain_key = False, True
            return compile_module(*arguments, **keywords)
        finally:
            _state.has_own_key = _state.has_plain_key = False

    class Module(function.Module):  # type: ignore[name-defined,misc]
        def load(self, code: bytes) -> None:
            if b"\x7fELF" not in code[:4]:
                _run.warn("CuPy leaves its PTX to the driver, so that runs as stock")
            elif not _state.is_counted:
                _run.note_cached(_complete(code))
            super().load(code)

    compiler.function = types.SimpleNamespace(**vars(function) | {"Module": Module})
    compiler._NVRTCProgram.compile = compile_and_improve
    compiler._run_cc = run_tilefit
    compiler._compile_with_cache_cuda = compile_with_key
    compiler._preprocess = identify_with_key
    compiler._empty_file_preprocess_cache = _Forgetful()
