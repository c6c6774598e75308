"""Switches tilefit on for Triton 3.6 and later.

Triton has one ptxas for old GPUs and one for new. Each gets a script that runs
tilefit-ptxas in front of it. Triton's cache key holds what `ptxas --version`
prints, and the stand-in's extra line keeps its kernels apart from plain ones.
"""

import atexit
import gc
import os
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import Unpack

from ._files import Error, run, tool_path
from ._options import Options, spell

__all__ = ["disable", "enable", "is_enabled"]

_KNOBS = {
    "ptxas": "TRITON_PTXAS_PATH",
    "ptxas_blackwell": "TRITON_PTXAS_BLACKWELL_PATH",
}

# While enabled: each knob's value from Python and from the environment.
_saved: dict[str, tuple[str | None, str | None]] = {}
# Kernels stay loaded, since a CUDA graph may still launch them.
_retired: list[object] = []


def _make_folder() -> Path:
    folder, owner = tempfile.mkdtemp(prefix="tilefit-triton-"), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # A forked worker inherits this hook.
            shutil.rmtree(folder, ignore_errors=True)

    return Path(folder)


def _write_script(path: Path, words: list[str]) -> None:
    command = [str(tool_path("tilefit-ptxas"))]
    command += [f"--tilefit-{word}" for word in words]
    path.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    path.chmod(0o700)
    # Triton would pass over a script that fails, without a word.
    run([path, "--version"])


def _forget_kernels() -> None:
    """Drops what this process remembers of the other ptxas and its kernels."""
    from triton.backends.nvidia.compiler import CUDABackend, get_ptxas_version
    from triton.runtime.jit import JITFunction

    for function in [get_ptxas_version, CUDABackend.hash]:
        if hasattr(function, "cache_clear"):
            function.cache_clear()
    # Triton keeps no list of them. isinstance would wake lazy proxies.
    for thing in gc.get_objects():
        if issubclass(type(thing), JITFunction):
            caches = getattr(thing, "device_caches", {})
            _retired.extend(caches.values())
            caches.clear()


def enable(**options: Unpack[Options]) -> None:
    """Takes every kernel that Triton compiles from now on through tilefit.

    That includes the processes started later. Another call replaces the options.
    """
    words = spell(options, Options)
    try:
        from triton import knobs
    except ImportError as error:
        raise Error(f"this needs Triton 3.6 or later: {error}") from error
    if not _KNOBS.keys() <= vars(type(knobs.nvidia)).keys():
        raise Error("this needs Triton 3.6 or later")

    disable()
    folder = _make_folder()
    for knob in _KNOBS:
        real = getattr(knobs.nvidia, knob).path
        _write_script(folder / knob, [f"ptxas={real}", *words])
    for knob, variable in _KNOBS.items():
        _saved[knob] = vars(knobs.nvidia).get(knob), os.environ.get(variable)
        setattr(knobs.nvidia, knob, str(folder / knob))
        os.environ[variable] = str(folder / knob)
    _forget_kernels()


def disable() -> None:
    """Undoes `enable`."""
    if not _saved:
        return
    from triton import knobs

    for knob, (value, from_environment) in _saved.items():
        setattr(knobs.nvidia, knob, knobs.env if value is None else value)
        if from_environment is None:
            os.environ.pop(_KNOBS[knob], None)
        else:
            os.environ[_KNOBS[knob]] = from_environment
    _saved.clear()
    _forget_kernels()


def is_enabled() -> bool:
    return bool(_saved)
