"""Compiles the Numba kernels that are named. See in_process.py."""

from pathlib import Path
from types import SimpleNamespace

import in_process
from in_process import USE_GPU

# isort: split
import numba_cuda
import numpy
from numba import cuda, float32, int32, uint32
from numba.cuda import dispatcher
from numba.cuda.cudadrv import devices, runtime

# numba-cuda 0.30 needs this name, which NumPy 2.5 has dropped.
numpy.row_stack = numpy.vstack

THREADS, SUMS, MASK, STEPS = 1 << 18, 40, (1 << 20) - 1, 64
SIGNATURE = float32[::1], float32[::1], uint32, int32

HALVE_CU = """
extern "C" __device__ int halve(float *result, float x) { *result = x / 2; return 0; }
"""
HALVE_PTX = """
.version 8.0
.target sm_90
.address_size 64
.visible .func (.param .b32 status) halve(.param .b64 result, .param .b32 x) {
  .reg .b64 %p;
  .reg .f32 %x;
  ld.param.u64 %p, [result];
  ld.param.f32 %x, [x];
  mul.f32 %x, %x, 0f3F000000;
  st.f32 [%p], %x;
  st.param.b32 [status], 0;
  ret;
}
"""
WITH_VARIABLE = [
    cuda.PTXSource(HALVE_PTX.encode()),
    cuda.CUSource("__device__ long set_by_the_host;"),
]
halve = cuda.declare_device("halve", "float32(float32)")

CAP = {"max_registers": 64}
# What becomes of a sum, and the keywords of cuda.jit.
KERNELS = {
    "capped": ("sum / float32(steps)", {**CAP, "cache": True}),
    "bounded": ("sum", {"launch_bounds": (256, 4), "cache": True}),
    "roomy": ("sum", {"cache": True}),
    "plain": ("sum / float32(steps)", {**CAP, "lto": False, "cache": True}),
    "fast": ("sum / float32(steps)", {**CAP, "fastmath": True, "lineinfo": True}),
    "source": ("halve(sum)", {**CAP, "link": [cuda.CUSource(HALVE_CU)]}),
    "ptx": ("halve(sum)", {**CAP, "link": [cuda.PTXSource(HALVE_PTX.encode())]}),
    "variable": ("halve(sum)", {**CAP, "link": WITH_VARIABLE}),
    "cooperative": ("sum; cuda.cg.this_grid().sync()", CAP),
    "debug": ("sum", {**CAP, "debug": True, "opt": False}),
}


def define(name):
    """The offsets lie idle in registers, although each takes few instructions."""
    result, keywords = KERNELS[name]

    def repeat(indent, line):
        return [indent * " " + line.format(j=j) for j in range(SUMS)]

    lines = [
        f"def {name}(data, out, mask, steps):",
        "    t = uint32(cuda.grid(1))",
        *repeat(4, "sum{j} = float32(0)"),
        *repeat(
            4,
            "at{j} = uint32(cuda.libdevice.umulhi(int32((t + {j}) * mask), int32(t ^ mask)))",
        ),
        "    s = uint32(0)",
        "    while s < steps:",
        *repeat(
            8, "x = data[uint32(at{j} + s) & mask]; sum{j} = sum{j} * float32(0.75) + x"
        ),
        "        s = uint32(s + 1)",
        *repeat(4, f"sum = sum{{j}}; out[{{j}} * {THREADS} + t] = {result}"),
    ]
    # Numba's cache goes by the file and its time.
    file, text = Path(f"{name}.py").absolute(), "\n".join(lines)
    if not file.exists():
        file.write_text(text)
    exec(compile(text, file, "exec"), globals())
    return cuda.jit(**keywords)(globals()[name])


def stand_in_for_device():
    device = SimpleNamespace(compute_capability=(9, 0), id=0)
    devices.get_context = lambda *_: SimpleNamespace(device=device)
    runtime.runtime.get_version = lambda: (13, 0)
    dispatcher.get_current_device = lambda: device
    dispatcher._Kernel.bind = lambda kernel: kernel._codelibrary.get_cubin()


def make_launch(kernel, name):
    """A function that runs the kernel, and gives its result."""
    data = cuda.to_device(numpy.random.default_rng(0).random(MASK + 1, numpy.float32))
    out = cuda.to_device(numpy.zeros(SUMS * THREADS, numpy.float32))
    # The largest block that fits the stock kernel's registers.
    threads = 256 if name in ["bounded", "roomy", "debug"] else 1024
    launch = kernel[64 if name == "cooperative" else THREADS // threads, threads]
    return lambda: launch(data, out, numpy.uint32(MASK), numpy.int32(STEPS)) or out


def build(name):
    kernel = define(name)
    cubin = kernel.compile(SIGNATURE)._codelibrary.get_cubin()
    assert (name == "variable") == (b"set_by_the_host" in bytes(cubin.code))
    result = make_launch(kernel, name)().copy_to_host() if USE_GPU else None
    return bytes(cubin.code), result


if not USE_GPU:
    stand_in_for_device()
if __name__ == "__main__":
    in_process.main(build, numba_cuda)
