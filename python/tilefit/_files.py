"""Finds and runs the package's binaries."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from subprocess import PIPE
from typing import Literal


class Error(Exception):
    """Bad input, a bad option, or a missing tool."""


def _find(name: str, advice: str) -> Path:
    root = Path(os.environ.get("TILEFIT_ROOT") or Path(__file__).parent).absolute()
    for folder in ["bin", "lib", "lib64"]:
        if (path := root / folder / name).is_file():
            return path
    raise Error(f"{root} has no {name}: {advice}")


_NOT_BUILT = "install tilefit with pip, or set TILEFIT_ROOT to a build of it"


def library_path() -> Path:
    return _find("libtilefit.so.0", _NOT_BUILT)


def tool_path(name: Literal["tilefit", "tilefit-ptxas"]) -> Path:
    """One of the command-line tools."""
    return _find(name, _NOT_BUILT)


def llvm_plugin_path() -> Path:
    """The plugin for LLVM 22's opt and clang."""
    return _find("TileFitLLVM.so", "tilefit was built without its LLVM plugin")


def mlir_plugin_path() -> Path:
    """The plugin for MLIR 22's mlir-opt."""
    return _find("TileFitMLIR.so", "MLIR 22 was not there when tilefit was built")


# Comments and paths in a module need not be UTF-8, and must survive.
def encode(text: str | bytes) -> bytes:
    if isinstance(text, str):
        return text.encode(errors="surrogateescape")
    if not isinstance(text, bytes):
        raise TypeError(f"expected the code as str or bytes, not {type(text).__name__}")
    return text


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def run(command: Sequence[str | Path], text: str | bytes = "") -> tuple[str, str]:
    """Feeds a program `text`, and gives its output and its diagnostics."""
    data = encode(text)
    try:
        process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except OSError as error:
        raise Error(f"cannot run {command[0]}: {error.strerror}") from error
    with process:
        try:
            output, errors = process.communicate(data)
        except BaseException:
            # subprocess.run would kill it, and leave its ptxas and files behind.
            process.terminate()
            process.wait()
            raise
    log = errors.decode(errors="replace")
    if process.returncode != 0:
        raise Error(log.strip() or f"{command[0]} ended with {process.returncode}")
    return decode(output), log
