"""Compiles a TileLang kernel that spills, with the back end that it is told.

It runs the kernel if there is a GPU.
"""

import hashlib
import json
import os
import re
import sys
from pathlib import Path
from unittest import mock

if os.environ.get("ENABLE") == "first":
    __import__("tilefit").enable()

import tilelang  # noqa: E402
import tilelang.language as T  # noqa: E402
import torch  # noqa: E402
from harness import measure_spills  # noqa: E402
from tilelang.autotuner import AutoTuner  # noqa: E402

tilelang.__version__ = os.environ.get("PRETEND_VERSION", tilelang.__version__)
if os.environ.get("ENABLE") == "late":
    __import__("tilefit").enable()


def make_mix(terms=72):
    @T.prim_func
    def mix(
        words: T.Tensor((256, 1024), "uint32"),
        sums: T.Tensor((132, 1024), "uint32"),
        trips: T.int32,
        step: T.int32,
    ):
        with T.Kernel(132, threads=1024) as block:
            thread = T.get_thread_binding()
            total = T.alloc_local((1,), "uint32")
            factors = T.alloc_local((terms,), "uint32")
            total[0] = block
            for i in T.unroll(terms):
                factors[i] = ((thread + i) * step) ^ (thread >> 1)
                total[0] = total[0] * factors[i] + words[0, thread]
            for trip in T.serial(trips):
                total[0] = total[0] * 33 + words[trip & 255, thread]
            for i in T.unroll(terms):
                total[0] = total[0] * factors[i] + i
            sums[block, thread] = total[0]

    return mix


def read_cubin(kernel):
    library = getattr(kernel.adapter, "libpath", None)
    if back_end != "tvm_ffi":
        return Path(library)
    if not library:
        kernel.export_library(library := os.path.abspath("exported.so"))
    data = Path(library).read_bytes()
    return data[re.search(rb"(?s)\x7fELF.{14}\xbe\0", data).start() :]


back_end, *compiler = sys.argv[1:]
if back_end == "nvrtc" and not torch.cuda.is_available():
    from cuda.bindings import driver

    for name in [
        "CtxGetCurrent",
        "CtxGetApiVersion",
        "LibraryLoadFromFile",
        "LibraryGetKernel",
    ]:
        setattr(driver, f"cu{name}", mock.Mock(return_value=(0, None)))

target = tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_90a"})
configs = {"tl.cuda_compiler": compiler[0]} if compiler else {}
# This is in the key of a kernel, but not in that of its cubin.
outputs = json.loads(os.environ.get("OUTPUTS", "null"))
with target:
    if "AUTOTUNE" in os.environ:
        # Only the timing needs inputs and a GPU.
        tuner = AutoTuner(make_mix, [{"terms": 72}])
        tuner._validate_input_supply_requirements = mock.Mock()
        profiler = mock.MagicMock(**{"do_bench.return_value": 1.0})
        tilelang.JITKernel.get_profiler = mock.Mock(return_value=profiler)
        tuner.set_compile_args(target=target, execution_backend=back_end)
        kernel = tuner.run().kernel
    else:
        kernel = tilelang.compile(
            make_mix(), outputs, back_end, target=target, pass_configs=configs
        )
said = {"spills": measure_spills(read_cubin(kernel))}
if "AUTOTUNE" in os.environ:
    said["was_timed"] = profiler.do_bench.called

if torch.cuda.is_available() and not outputs:
    torch.manual_seed(0)
    words = torch.randint(2**31, [256, 1024], device="cuda").to(torch.uint32)
    sums = torch.zeros(132, 1024, device="cuda").to(torch.uint32)

    def launch():
        kernel(words, sums, 256, 12345)

    launch()
    assert len(set(sums[0].tolist())) > 100
    said["bits"] = hashlib.sha256(sums.cpu().numpy()).hexdigest()
print(json.dumps(said))
