"""Finds the disassembler that NVIDIA's wheel brings, or a newer one."""

import os
import re
import shutil
import sys
from collections.abc import Iterable

from ._files import Error, run


def find_installed() -> str | None:
    """The one that this package depends on."""
    for folder in sys.path:
        if path := shutil.which(os.path.join(folder, "nvidia/cu13/bin/nvdisasm")):
            return os.path.abspath(path)
    return None


def _get_release(program: str) -> list[int]:
    try:
        version, _ = run([program, "--version"])
    except Error:
        return []
    found = re.search(r"release (\d+)\.(\d+)", version)
    return [int(part) for part in found.groups()] if found else []


def find_newest(others: Iterable[str]) -> str | None:
    """One release reads the cubins of older ones, but not always those of newer."""
    toolkits = [os.environ.get(name) for name in ["CUDA_HOME", "CUDA_PATH"]]
    programs = [find_installed(), *others, shutil.which("nvdisasm")]
    programs += [f"{t}/bin/nvdisasm" for t in [*toolkits, "/usr/local/cuda"] if t]
    releases = {os.path.abspath(p): _get_release(p) for p in programs if p}
    return max(filter(releases.get, releases), key=releases.__getitem__, default=None)
