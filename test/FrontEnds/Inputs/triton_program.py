"""Compiles a Triton kernel that spills. It needs no GPU."""

import json
import os
import sys
from pathlib import Path

if os.environ.get("ENABLE") == "first":
    __import__("tilefit").enable()

import triton  # noqa: E402
from harness import measure_spills  # noqa: E402
from triton.backends.compiler import GPUTarget  # noqa: E402
from triton.compiler import ASTSource  # noqa: E402

sys.path.append(str(Path(__file__).parents[2] / "Python" / "Inputs"))
from triton_kernels import moments  # noqa: E402

triton.__version__ = os.environ.get("PRETEND_VERSION", triton.__version__)


def compile_moments():
    signature = dict.fromkeys(["x", "y", "scales"], "*bf16")
    signature |= {"sums": "*fp32", "rows": "i32", "WIDTH": "constexpr"}
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(4)}
    source = ASTSource(moments, signature, {"WIDTH": 16384}, aligned)
    target = GPUTarget("cuda", 90, 32)
    return triton.compile(source, target=target, options={"num_warps": 32})


if os.environ.get("ENABLE") == "late":
    compile_moments()
    __import__("tilefit").enable()
if "DISABLE" in os.environ:
    __import__("tilefit").triton.disable()
if "LATE_PTXAS" in os.environ:
    os.environ["TRITON_PTXAS_PATH"] = os.environ["LATE_PTXAS"]
kernel = compile_moments()
spills = measure_spills(kernel.asm["cubin"])
print(json.dumps({"spills": spills, "shared": kernel.metadata.shared}))
