"""Prints a kernel with one 64-register drain for each tcgen05.ld shape, packed and not."""

import itertools
import sys

REPEATS = {"16x64b": 64, "16x128b": 32, "16x256b": 16, "32x32b": 64, "16x32bx2": 64}
STRUCT = "{" + ", ".join(["i32"] * 64) + "}"


def intrinsic_load(n, shape, packed):
    split = "i64 128, " * (shape == "16x32bx2")
    yield (
        f"%raw{n} = call <64 x i32> @llvm.nvvm.tcgen05.ld.{shape}.x{REPEATS[shape]}"
        f"(ptr addrspace(6) %at, {split}i1 {int(packed)})"
    )
    yield "call void @llvm.nvvm.tcgen05.wait.ld()"


def asm_load(n, shape, packed):
    results = ", ".join(f"${i}" for i in range(64))
    text = (
        f"tcgen05.ld.sync.aligned.{shape}.x{REPEATS[shape]}{'.pack::16b' * packed}.b32 "
        f"{{{results}}}, [$64 + 8]{', $65' * (shape == '16x32bx2')};"
    )
    yield (
        f'%all{n} = call {STRUCT} asm sideeffect "{text}", "{"=r," * 64}r,n"'
        "(i32 %address, i32 128)"
    )
    yield 'call void asm sideeffect "tcgen05.wait::ld.sync.aligned;", ""()'
    vector = "poison"
    for i in range(64):
        name = f"%raw{n}" if i == 63 else f"%part{n}.{i}"
        yield f"%one{n}.{i} = extractvalue {STRUCT} %all{n}, {i}"
        yield f"{name} = insertelement <64 x i32> {vector}, i32 %one{n}.{i}, i32 {i}"
        vector = name


def body(load):
    yield "%tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()"
    yield "%lane = and i32 %tid, -32"
    yield "%address = shl i32 %lane, 16"
    yield "%at = inttoptr i32 %address to ptr addrspace(6)"
    for n, (shape, packed) in enumerate(itertools.product(REPEATS, [False, True])):
        yield from load(n, shape, packed)
        yield f"%wide{n} = bitcast <64 x i32> %raw{n} to <64 x float>"
        yield f"%half{n} = fptrunc <64 x float> %wide{n} to <64 x bfloat>"
        yield (
            f"%to{n} = getelementptr [10 x <64 x bfloat>], ptr addrspace(1) %out, "
            f"i32 %tid, i32 {n}"
        )
        yield f"store <64 x bfloat> %half{n}, ptr addrspace(1) %to{n}, align 16"
        yield "call void @llvm.nvvm.tcgen05.fence.before.thread.sync()"
    yield "ret void"


print('target triple = "nvptx64-nvidia-cuda"')
print('define ptx_kernel void @shapes(ptr addrspace(1) %out) "nvvm.maxnreg"="48" {')
print(*body({"intrinsic": intrinsic_load, "asm": asm_load}[sys.argv[1]]), sep="\n")
print("}")
