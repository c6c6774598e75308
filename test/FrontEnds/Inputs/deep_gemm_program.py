"""Calls DeepGEMM's FP8 kernel for weight gradients, which spills on an H100.

With no GPU, idle_gpu.cpp has to be preloaded.
"""

import ctypes
import hashlib
import importlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

if os.environ.get("ENABLE") == "first":
    __import__("tilefit").enable()

import torch  # noqa: E402
from harness import measure_spills  # noqa: E402

deep_gemm = importlib.import_module(os.environ.get("DEEP_GEMM", "deep_gemm"))
deep_gemm.__version__ = os.environ.get("PRETEND_VERSION", deep_gemm.__version__)
if os.environ.get("ENABLE") == "late":
    __import__("tilefit").enable()
if os.environ.pop("IN_CHILD", None):
    sys.exit(subprocess.run([sys.executable, __file__]).returncode)
os.environ.update(json.loads(os.environ.get("SET_AFTER_IMPORT", "{}")))
os.environ["DG_JIT_PRINT_LOAD_TIME"] = "1"

SIZE = 4096
is_real = "idle_gpu" not in os.environ.get("LD_PRELOAD", "")
torch.manual_seed(0)


def make(rows, kind):
    if is_real:
        return torch.randn(rows, SIZE, device="cuda").to(kind)
    return torch.empty(rows, SIZE, dtype=kind, device="cuda")


a, b = [
    (make(SIZE, torch.float8_e4m3fn), make(SIZE // 128, torch.float).T) for _ in "ab"
]
sums = make(SIZE, torch.float)


def launch():
    deep_gemm.fp8_gemm_nt(a, b, sums, sums, recipe=(1, 1, 128), compiled_dims="n")


# Only DeepGEMM's own output says which file it loads.
output = os.dup(1)
with open("loads", "w") as file:
    os.dup2(file.fileno(), 1)
    launch()
    ctypes.CDLL(None).fflush(None)
    os.dup2(output, 1)
[folder] = re.findall(r"Load time \((.*)\)", Path("loads").read_text())
cubin = Path(folder, "kernel.cubin")
said = {"spills": measure_spills(cubin), "built": cubin.stat().st_mtime_ns}
said |= {"cubin": str(cubin), "setting": os.environ.get("DG_JIT_CACHE_DIR")}
if is_real:
    said["bits"] = hashlib.sha256(sums.cpu().numpy()).hexdigest()
print(json.dumps(said), flush=True)
if "EXIT_ABRUPTLY" in os.environ:
    os._exit(0)
