"""Compiles a warp-specialised kernel of CuTe DSL, in the way that argv[1] names.

Its launch states no blocks per SM, so ptxas ignores setmaxnreg and the consumers
spill. With `launch`, it needs a GPU.
"""

import hashlib
import io
import json
import os
import re
import sys
from pathlib import Path

if os.environ.get("ENABLE") == "first":
    __import__("tilefit").enable()

import cutlass  # noqa: E402
from cutlass import cute  # noqa: E402
from cutlass.base_dsl.jit_executor import JitCompiledFunction  # noqa: E402
from cutlass.cute.runtime import make_ptr  # noqa: E402
from harness import measure_spills  # noqa: E402

THREADS, STEPS = 384, 5
WIDTH = int(os.environ.get("WIDTH", 176))
OPTIONS = os.environ.get("OPTIONS", "")


@cute.kernel
def mix(x: cute.Tensor, y: cute.Tensor, steps: cutlass.Int32):
    thread, _, _ = cute.arch.thread_idx()
    if thread < 128:
        cute.arch.setmaxregister_decrease(40)
        y[thread] = x[thread]
    else:
        cute.arch.setmaxregister_increase(232)
        sums = cute.make_rmem_tensor(WIDTH, cutlass.Float32)
        for i in cutlass.range_constexpr(WIDTH):
            sums[i] = x[i * THREADS + thread]
        for step in cutlass.range(steps, unroll=1):
            scale = x[step]
            for i in cutlass.range_constexpr(WIDTH):
                sums[i] = sums[i] * scale + sums[(i + 1) % WIDTH]
        for i in cutlass.range_constexpr(WIDTH):
            y[i * THREADS + thread] = sums[i]


@cute.jit
def host(x: cute.Pointer, y: cute.Pointer, steps: cutlass.Int32):
    layout = cute.make_layout(WIDTH * THREADS)
    kernel = mix(cute.make_tensor(x, layout), cute.make_tensor(y, layout), steps)
    kernel.launch(grid=(1, 1, 1), block=(THREADS, 1, 1))


def make_arguments(x=0, y=0):
    space = cute.AddressSpace.gmem
    pointers = [make_ptr(cutlass.Float32, p, space, assumed_align=16) for p in (x, y)]
    return *pointers, STEPS


def compile_host(options=OPTIONS):
    return cute.compile(host, *make_arguments(), options=options)


def compile_for_ffi():
    return compile_host("--enable-tvm-ffi")


def describe(data):
    """`data` holds one cubin somewhere, and goes on after it."""
    [start] = [m.start() for m in re.finditer(rb"(?s)\x7fELF.{14}\xbe\0", data)]
    return {"spills": measure_spills(data[start:])}


def describe_module(function):
    file = io.BytesIO()
    function.ir_module.operation.write_bytecode(file)
    return describe(file.getvalue())


def call(*arguments):
    """Only a direct call uses the DSL's caches."""
    called = []
    stock = JitCompiledFunction.run_compiled_program

    def watch(function, values):
        called.append(function)
        return stock(function, values) if arguments else None

    JitCompiledFunction.run_compiled_program = watch
    host(*make_arguments(*arguments))
    JitCompiledFunction.run_compiled_program = stock
    return describe_module(*called)


def launch():
    import numpy
    from cuda.bindings import runtime

    def check(error, *results):
        assert not error, error
        return results

    data = numpy.random.default_rng(0).normal(size=WIDTH * THREADS).astype("float32")
    [x], [y] = (check(*runtime.cudaMalloc(data.nbytes)) for _ in range(2))
    kind = runtime.cudaMemcpyKind.cudaMemcpyDefault
    check(*runtime.cudaMemcpy(x, data.ctypes.data, data.nbytes, kind))
    check(*runtime.cudaMemset(y, 0, data.nbytes))
    said = call(x, y)
    check(*runtime.cudaMemcpy(data.ctypes.data, y, data.nbytes, kind))
    assert numpy.count_nonzero(data) == 128 + 256 * WIDTH
    return said | {"bits": hashlib.sha256(data).hexdigest()}


def export():
    data = compile_host().dump_to_object("exported")
    return describe(data) | {"object": hashlib.sha256(data).hexdigest()}


def keep():
    function = compile_host("--keep-ptx --keep-cubin")
    [ptx], [cubin] = Path().glob("*.ptx"), Path().glob("*.cubin")
    said = describe(cubin.read_bytes())
    assert said == describe_module(function)
    return said | {"ptx": hashlib.sha256(ptx.read_bytes()).hexdigest()}


def ffi():
    compile_for_ffi().export_to_c("ffi.o", function_name="exported")
    return describe(Path("ffi.o").read_bytes())


def use_library(get):
    """Describes the object that `get` takes from a library's cache."""
    loaded, stock = [], cute.runtime.load_module

    def watch(path, **named):
        loaded.append(path)
        return stock(path, **named)

    cute.runtime.load_module = watch
    # The first may compile, and each starts with nothing in memory.
    get()
    get()
    return describe(Path(loaded[-1]).read_bytes())


def quack():
    from quack.cache import jit_cache

    return use_library(lambda: jit_cache(compile_for_ffi)())


def flash_attention():
    from flash_attn.cute.cache_utils import get_jit_cache

    def get():
        if ("mix",) not in (cache := get_jit_cache("test")):
            cache["mix",] = compile_for_ffi()

    return use_library(get)


def flashinfer():
    from flashinfer.jit.cute_dsl_core import build_and_load_cute_dsl_kernel as build

    return use_library(lambda: build("test", "mix", compile_for_ffi, [__file__]))


way = globals()[sys.argv[1]]
if os.environ.get("ENABLE") == "late":
    way()
    __import__("tilefit").enable()
print(json.dumps(way()))
