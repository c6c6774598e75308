"""TileLang, with nvcc or NVRTC. It has no setting for either, so both are wrapped."""

import ctypes
import functools
import hashlib
import importlib.util
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .. import _run
from . import assembler
from .nvcc import get_launcher


class _Subprocess:
    """For the modules that compile. `get_nvcc_compiler` stays true to its name."""

    def __init__(self) -> None:
        self._launcher = get_launcher()

    def __getattr__(self, name: str) -> Any:
        return getattr(subprocess, name)

    def _redirect(self, command: Sequence[str]) -> Sequence[str]:
        is_nvcc = Path(command[0]).name == "nvcc" and "--version" not in command
        return [*self._launcher, *command] if is_nvcc else command

    def Popen(self, command: Sequence[str], **named: Any) -> Any:
        return subprocess.Popen(self._redirect(command), **named)

    def run(self, command: Sequence[str], **named: Any) -> Any:
        return subprocess.run(self._redirect(command), **named)


class _Nvrtc:
    """NVRTC's bindings, whose cubin is tilefit's. TileLang asks for its size first."""

    def __init__(self, stock: Any) -> None:
        self._stock = stock
        self._flags: dict[int, list[str]] = {}
        self._cubins: dict[int, bytes] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stock, name)

    def _read(self, kind: str, program: Any) -> bytes:
        _, size = getattr(self._stock, f"nvrtcGet{kind}Size")(program)
        code = bytes(size or 0)
        getattr(self._stock, f"nvrtcGet{kind}")(program, code)
        return code

    def nvrtcCompileProgram(self, program: Any, count: int, flags: list[bytes]) -> Any:
        target = re.findall(r"-architecture=(\w+)", b" ".join(flags).decode())
        self._flags[int(program)] = [f"-arch={name}" for name in target[-1:]]
        self._flags[int(program)] += ["-lineinfo"] * (b"-lineinfo" in flags)
        return self._stock.nvrtcCompileProgram(program, count, flags)

    def nvrtcGetCUBINSize(self, program: Any) -> Any:
        status, _ = self._stock.nvrtcGetCUBINSize(program)
        ptx, stock = self._read("PTX", program), self._read("CUBIN", program)
        flags = self._flags.pop(int(program), [])
        cubin = assembler.improve(ptx, stock, flags, name="TileLang")
        self._cubins[int(program)] = cubin
        return status, len(cubin)

    def nvrtcGetCUBIN(self, program: Any, buffer: bytes) -> Any:
        cubin = self._cubins.pop(int(program))
        ctypes.memmove(ctypes.c_char_p(buffer), cubin, min(len(cubin), len(buffer)))
        return (self._stock.nvrtcResult.NVRTC_SUCCESS,)


def _wrap_key(stock: Callable[..., str | None]) -> Callable[..., str | None]:
    @functools.wraps(stock)
    def get_key(*arguments: Any, **named: Any) -> str | None:
        key = stock(*arguments, **named)
        return key and hashlib.sha256((key + _run.get_key()).encode()).hexdigest()

    return get_key


def _wrap_kernel_loader(stock: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(stock)
    def load(*arguments: Any, **named: Any) -> Any:
        if path := named.get("kernel_lib_path"):
            _run.note_cached(Path(path))
        return stock(*arguments, **named)

    return load


def _wrap_binary_loader(stock: Callable[..., bytes | None]) -> Callable[..., Any]:
    @functools.wraps(stock)
    def load(*arguments: Any, **named: Any) -> bytes | None:
        if code := stock(*arguments, **named):
            _run.note_cached(code)
        return code

    return load


def attach(tilelang: Any) -> None:
    _run.check_version("TileLang", tilelang.__version__, "0.1.8", "0.1.16")
    if "tilelang.jit" not in sys.modules:
        return  # Its light import has no compiler.

    def load(name: str) -> Any:
        return importlib.import_module(f"tilelang.{name}")

    changes: list[tuple[Any, str, Any]] = [
        (load("contrib.nvcc"), "subprocess", _Subprocess()),
        (load("jit.adapter.libgen"), "subprocess", _Subprocess()),
    ]

    def wrap(owner: Any, name: str, wrapper: Callable[[Any], Any]) -> None:
        changes.append((owner, name, wrapper(getattr(owner, name))))

    wrap(load("cache.kernel_cache").KernelCache, "_generate_key", _wrap_key)
    wrap(load("autotuner.tuner").AutoTuner, "generate_cache_key", _wrap_key)
    wrap(tilelang.JITKernel, "_create_adapter_from_database", _wrap_kernel_loader)
    if importlib.util.find_spec("tilelang.cache.cuda_binary_cache"):
        binaries = load("cache.cuda_binary_cache").CUDABinaryCache
        wrap(binaries, "make_key", _wrap_key)
        wrap(binaries, "load", _wrap_binary_loader)
    if load("jit.adapter.nvrtc").is_nvrtc_available:
        wrap(load("contrib.nvrtc"), "nvrtc", _Nvrtc)
    for change in changes:
        setattr(*change)
