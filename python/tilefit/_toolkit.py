"""Where CUDA's toolkits keep a program, and which release a ptxas is."""

import functools
import os
import re
from pathlib import Path

from ._files import Error, run


def list_places(program: str) -> list[str]:
    """The likeliest first. They need not exist."""
    roots = [os.environ.get(name) for name in ["CUDA_HOME", "CUDA_PATH"]]
    return [f"{root}/bin/{program}" for root in [*roots, "/usr/local/cuda"] if root]


@functools.cache
def get_ptxas_version(program: str | Path) -> str:
    """Such as "13.0.88". It is empty if the program does not say."""
    try:
        text, _ = run([program, "--version"])
    except Error:
        return ""
    found = re.search(r"\bV(\d+\.\d+\.\d+)\b", text)
    return found[1] if found else ""
