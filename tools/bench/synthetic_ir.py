"""LLVM IR of any size, shaped like the PTX of `synthetic`."""

from collections.abc import Iterator

HEADER = """target triple = "nvptx64-nvidia-cuda"
@tile = internal addrspace(3) global [2048 x i8] undef, align 1024
attributes #0 = { "target-cpu"="sm_100a" "target-features"="+ptx88"
                  "nvvm.reqntid"="128" }
"""
SHARED, GLOBAL = "ptr addrspace(3)", "ptr addrspace(1)"


def _stages(blocks: int) -> Iterator[str]:
    yield f"%at0 = getelementptr i8, {SHARED} @tile, i32 512"
    yield "br label %stage0\nstage0:"
    for i in range(blocks):
        yield f"%skip{i} = icmp eq i32 %tid, {i}"
        yield f"br i1 %skip{i}, label %stage{i + 1}, label %step{i}\nstep{i}:"
        yield f"%next{i} = getelementptr i8, {SHARED} %at0, i32 512"
        yield f"br label %stage{i + 1}\nstage{i + 1}:"
        yield f"%at{i + 1} = phi {SHARED} [%at{i}, %stage{i}], [%next{i}, %step{i}]"
        yield f"%far{i} = addrspacecast {SHARED} %at{i + 1} to ptr addrspace(7)"
        yield (
            "call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster("
            f"ptr addrspace(7) %far{i}, {SHARED} @tile, {GLOBAL} %out,"
            " i32 512, i16 0, i64 0, i1 0, i1 0)"
        )


def _drain(columns: int) -> Iterator[str]:
    chunks = range(0, columns, 64)
    for c in chunks:
        yield f"%from{c} = getelementptr i8, ptr addrspace(6) %tmem, i32 {c}"
        yield (
            f"%raw{c} = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64("
            f"ptr addrspace(6) %from{c}, i1 0)"
        )
    yield "call void @llvm.nvvm.tcgen05.wait.ld()"
    for c in chunks:
        yield f"%wide{c} = bitcast <64 x i32> %raw{c} to <64 x float>"
        yield f"%half{c} = fptrunc <64 x float> %wide{c} to <64 x bfloat>"
    for c in chunks:
        yield f"%to{c} = getelementptr bfloat, {GLOBAL} %row, i64 {c}"
        yield f"store <64 x bfloat> %half{c}, {GLOBAL} %to{c}, align 16"


def module(kernels: int = 1, blocks: int = 4, columns: int = 512) -> str:
    body = "\n  ".join(
        [
            "%tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()",
            f"%row = getelementptr [{columns} x bfloat], {GLOBAL} %out, i32 %tid",
            *_stages(blocks),
            *_drain(columns),
            "ret void",
        ]
    )
    return HEADER + "".join(
        f"define ptx_kernel void @k{i}({GLOBAL} %out, ptr addrspace(6) %tmem) #0"
        f" {{\n  {body}\n}}\n"
        for i in range(kernels)
    )
