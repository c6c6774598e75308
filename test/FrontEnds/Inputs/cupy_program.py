"""Compiles the CuPy kernels that are named. See in_process.py."""

import contextlib
import sys

import in_process
from in_process import USE_GPU

# isort: split
import cupy
import numpy
from cupy.cuda import compiler

THREADS, SUMS, MASK, STEPS = 1 << 18, 48, (1 << 20) - 1, 64

# The offsets lie idle in registers, although each takes few instructions.
BODY = """
  float sum[SUMS];
  unsigned at[SUMS];
#pragma unroll
  for (int j = 0; j < SUMS; ++j) {
    sum[j] = 0;
    at[j] = __umulhi((t + j) * mask, t ^ mask);
  }
#pragma unroll 1
  for (int s = 0; s < steps; ++s)
#pragma unroll
    for (int j = 0; j < SUMS; ++j)
      sum[j] = sum[j] * 0.75f + data[(at[j] + s) & mask];
#pragma unroll
  for (int j = 0; j < SUMS; ++j)
    out[j * (1 << 18) + t] = sum[j] / steps;
"""
CAP = ("--maxrregcount=80",)


def make_source(head='extern "C" __global__ void', first="", sums=SUMS):
    return (
        f"{head} gather(const float *data, float *out, unsigned mask, int steps) {{"
        f"unsigned t = blockIdx.x * blockDim.x + threadIdx.x; {first}"
        f"{BODY.replace('SUMS', str(sums))} }}"
    )


# The source, and the keywords of RawModule.
RAW = {
    "capped": (make_source(), {"options": CAP}),
    "bounded": (
        make_source('extern "C" __global__ void __launch_bounds__(256, 3)'),
        {},
    ),
    "unbounded": (make_source(sums=160), {}),
    "roomy": (make_source(sums=8), {}),
    "template": (
        make_source("template <int> __global__ void"),
        {"options": CAP, "name_expressions": ["gather<1>"]},
    ),
    "flags": (
        make_source(),
        {"options": (*CAP, "--fmad=false", "-lineinfo", "-Xptxas=-O2")},
    ),
    "nvcc": (make_source(), {"options": CAP, "backend": "nvcc"}),
    "debug": (make_source(), {"options": (*CAP, "-G")}),
    "relocatable": (make_source(), {"options": (*CAP, "-rdc=true")}),
    "cooperative": (
        "#include <cooperative_groups.h>\n"
        + make_source(first="cooperative_groups::this_grid().sync();"),
        {"options": CAP, "enable_cooperative_groups": True},
    ),
}


def spy_on_loads():
    loaded = []

    class Module(compiler.function.Module):
        def load(self, code):
            loaded.append(code)
            with contextlib.suppress(*[] if USE_GPU else [RuntimeError]):
                super().load(code)

    compiler.function.Module = Module
    return loaded


def make_launch(name):
    """A function that runs the kernel, and gives its result."""
    data = cupy.asarray(numpy.random.default_rng(0).random(MASK + 1, numpy.float32))
    out = cupy.zeros(160 * THREADS, numpy.float32)
    scalars = numpy.uint32(MASK), numpy.int32(STEPS)
    if name == "elementwise":
        kernel = cupy.ElementwiseKernel(
            "raw float32 data, uint32 mask, int32 steps",
            "raw float32 out",
            "unsigned t = i;" + BODY.replace("SUMS", str(SUMS)),
            options=CAP,
        )
        return lambda: kernel(data, *scalars, out, size=THREADS)
    if name == "reduction":
        return lambda: cupy.ReductionKernel(
            "T x", "T y", "x * x", "a + b", "y = a", "0"
        )(data)
    source, keywords = RAW[name]
    if "name_expressions" in keywords:
        kernel = cupy.RawModule(code=source, **keywords).get_function("gather<1>")
    else:
        kernel = cupy.RawKernel(source, "gather", **keywords)
    # The largest block that fits the stock kernel's registers.
    threads = {"bounded": 256, "unbounded": 256}.get(name, 768)
    blocks = 64 if name == "cooperative" else THREADS // threads
    return lambda: kernel((blocks,), (threads,), (data, out, *scalars)) or out


def build(name):
    loaded = spy_on_loads()
    result = None
    if USE_GPU:
        result = make_launch(name)().get()
    else:
        source, keywords = RAW[name]
        compiler._compile_module_with_cache(source, arch="90", **keywords)
    # CuPy drops a cubin's last byte.
    return loaded[-1] + b"\0" * (len(loaded[-1]) % 2), result


if not USE_GPU:
    choose = compiler._get_arch_for_options_for_nvrtc
    compiler._get_arch_for_options_for_nvrtc = choose.__wrapped__
if __name__ == "__main__":
    in_process.main(build, sys.modules["cupy._version"])
