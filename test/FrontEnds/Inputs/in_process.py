"""The part that the programs of CuPy and Numba share. They import it first.

Their arguments name kernels. With $USE_GPU they run them too, and without it they
stand in for a Hopper GPU.
"""

import hashlib
import json
import os
import sys

from harness import measure_spills

USE_GPU = bool(os.environ.get("USE_GPU"))

if os.environ.get("ENABLE") == "first":
    __import__("tilefit").enable()


def main(build, version_module):
    """`build` gives a kernel's code, and its result if it has run."""
    if os.environ.get("ENABLE") == "late":
        if "PRETEND_VERSION" in os.environ:
            version_module.__version__ = os.environ["PRETEND_VERSION"]
        __import__("tilefit").enable()
    each, bits = {}, hashlib.sha256()
    for name in sys.argv[1:]:
        code, result = build(name)
        if result is not None:
            assert result.any()
            bits.update(result.tobytes())
        each[name] = measure_spills(code) if code.startswith(b"\x7fELF") else 0
    said = {"spills": sum(each.values()), "each": each}
    print(json.dumps(said | ({"bits": bits.hexdigest()} if USE_GPU else {})))
