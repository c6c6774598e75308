"""Finds the disassembler that NVIDIA's wheel brings, or a newer one."""

import os
import re
import shutil
import sys
from collections.abc import Iterable

from ._files import Error, run
from ._toolkit import list_places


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
    programs = [find_installed(), *others, shutil.which("nvdisasm")]
    programs += list_places("nvdisasm")
    releases = {os.path.abspath(p): _get_release(p) for p in programs if p}
    return max(filter(releases.get, releases), key=releases.__getitem__, default=None)
