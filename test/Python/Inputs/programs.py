"""Runs small programs in a new Python, and is what they ask about Triton."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

PRELUDE = """\
import os, sys, tilefit
from tilefit.triton import disable, enable, is_enabled
from programs import *
"""


def run(code, **variables):
    """Gives what `code` and its descendants print, once all have ended."""
    path = os.pathsep.join([str(Path(__file__).parent), os.environ["PYTHONPATH"]])
    return subprocess.check_output(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(code)],
        env=os.environ
        | {"PYTHONPATH": path}
        | {k: str(v) for k, v in variables.items()},
        text=True,
    ).strip()


def get_version(sm=90):
    """What Triton's cache key holds of ptxas."""
    from triton.backends.nvidia.compiler import get_ptxas_version

    return get_ptxas_version(sm)


def count_layers():
    return [get_version(sm).count("tilefit") for sm in (90, 120)]


def may_park():
    from triton.backends.compiler import GPUTarget
    from triton.compiler import make_backend

    return make_backend(GPUTarget("cuda", 90, 32)).hash().endswith("-launches")


def get_release():
    from triton.backends.nvidia.compiler import get_ptxas

    return get_ptxas(90).version


def is_fixed():
    """Compiles a kernel that Triton 3.6 leaves with a syscall."""
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource
    from triton_kernels import softmax

    signature = {"x": "*fp16", "y": "*fp16", "height": "i32", "WIDTH": "constexpr"}
    source = ASTSource(softmax, signature, {"WIDTH": 64})
    kernel = triton.compile(source, target=GPUTarget("cuda", 120, 32))
    return b"__cuda_syscall" not in kernel.asm["cubin"]


def compile_sum(asm="", large=False, **options):
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource
    from triton_kernels import total

    signature = {"x": "*fp32", "ASM": "constexpr", "LARGE": "constexpr"}
    aligned = {(0,): [["tt.divisibility", 16]]}
    source = ASTSource(total, signature, {"ASM": asm, "LARGE": large}, aligned)
    options = {"num_warps": 16 if large else 4} | options
    return triton.compile(source, target=GPUTarget("cuda", 80, 32), options=options)
