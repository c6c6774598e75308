"""Finds and runs the package's binaries, and writes files that others share."""

import contextlib
import fcntl
import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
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


@contextlib.contextmanager
def lock(path: Path, seconds: float) -> Iterator[None]:
    """Keeps other writers of `path` out. A kill gives the lock up."""
    path.parent.mkdir(parents=True, exist_ok=True)
    name, end = path.with_name(f".{path.name}.lock"), time.monotonic() + seconds
    while True:
        with open(name, "a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # The last holder removes the file, perhaps after it was opened here.
                is_held = os.path.samestat(os.fstat(file.fileno()), name.stat())
            except (BlockingIOError, FileNotFoundError):
                is_held = False
            if is_held:
                try:
                    yield
                finally:
                    name.unlink(missing_ok=True)
                return
        if time.monotonic() > end:
            raise TimeoutError(f"another process keeps {name} locked")
        time.sleep(0.01)


def replace_file(path: Path, text: str) -> None:
    """Whole or not at all. The caller holds the lock."""
    new = path.with_name(f".{path.name}.new")
    new.unlink(missing_ok=True)
    with open(new, "x") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    with contextlib.suppress(FileNotFoundError):
        shutil.copymode(path, new)
    new.replace(path)
