"""Prints one drain for each instruction below, which stands between its load and its store.

The tile only fits if the load follows the store past that instruction.
"""

import sys

SHARED = "ptr addrspace(3) %flag"
TENSOR = "ptr addrspace(6) %at"


def asm(text, constraints="", args=""):
    return f'call void asm sideeffect "{text}", "{constraints}"({args})'


STOPS = {
    "arrive": f"call i64 @llvm.nvvm.mbarrier.arrive.shared({SHARED})",
    "arrive_asm": asm("mbarrier.arrive.shared.b64 _, [$0];", "r", SHARED),
    "arrive_later": f"call void @llvm.nvvm.cp.async.mbarrier.arrive.shared({SHARED})",
    "atomic": f"atomicrmw add {SHARED}, i32 1 monotonic",
    "bulk_reduction": (
        "call void @llvm.nvvm.cp.async.bulk.tensor.reduce.add.tile.1d"
        f"({SHARED}, ptr null, i32 0, i64 0, i1 false)"
    ),
    "call": "call void @unseen()",
    "cluster_barrier": "call void @llvm.nvvm.barrier.cluster.arrive()",
    "commit": f"call void @llvm.nvvm.tcgen05.commit.shared.cg1({SHARED})",
    "complete": (
        f"call void @llvm.nvvm.mbarrier.complete.tx.scope.cta.space.cta({SHARED}, i32 4)"
    ),
    "counted_barrier": "call void @llvm.nvvm.barrier.cta.sync.aligned.count(i32 1, i32 128)",
    "dealloc": f"call void @llvm.nvvm.tcgen05.dealloc.cg1({TENSOR}, i32 64)",
    "exit_asm": asm("@$0 exit;", "b", "i1 %condition"),
    "foreign_register": asm("mov.b32 declared_elsewhere, 0;"),
    "guarded_store": asm(
        "@$0 st.shared.b32 [$1], 1;", "b,r", f"i1 %condition, {SHARED}"
    ),
    "overwrite": f"call void @llvm.nvvm.tcgen05.st.32x32b.x1({TENSOR}, i32 0, i1 false)",
    "reducing_barrier": (
        "call i1 @llvm.nvvm.barrier.cta.red.or.aligned.all(i32 0, i1 %condition)"
    ),
    "release_store": f"store atomic i32 1, {SHARED} release, align 4",
    "second_statement": asm(
        "{ .reg .b32 t; mov.b32 t, 1; st.volatile.shared.b32 [$0], t; }", "r", SHARED
    ),
    "signalling_copy": (
        "call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta"
        f"({SHARED}, {SHARED}, ptr addrspace(1) %out, i32 16, i64 0, i1 false)"
    ),
    "skipped_barrier": asm("{ @$0 bra over; bar.sync 0; over: }", "b", "i1 %condition"),
    "unaligned_barrier": "call void @llvm.nvvm.barrier.cta.sync.all(i32 0)",
    "unknown_asm": asm("frobnicate;"),
    "unreadable_asm": asm("}"),
    "volatile_store": f"store volatile i32 1, {SHARED}",
}

PASSES = {
    "assume": "call void @llvm.assume(i1 %condition)",
    "clock": "call i32 @llvm.nvvm.read.ptx.sreg.clock()",
    "compiler_barrier": asm("", "~{memory}"),
    "fence": "fence acquire",
    "lifetime": "call void @llvm.lifetime.start.p0(ptr %local)",
    "pending_count": "call i32 @llvm.nvvm.mbarrier.pending.count(i64 0)",
    "shuffle": "call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 0, i32 0, i32 31)",
    "volatile_load": f"load volatile i32, {SHARED}",
}

print('target triple = "nvptx64-nvidia-cuda"\ndeclare void @unseen()')
for name, between in {"stops": STOPS, "passes": PASSES}[sys.argv[1]].items():
    print(f"""
define ptx_kernel void @{name}(ptr addrspace(1) %out, {TENSOR}, {SHARED}, i1 %condition) {{
  %local = alloca i32
  %raw = call <128 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x128({TENSOR}, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  call void asm sideeffect "fence.acq_rel.cta;", ""()
  {between}
  call void asm sideeffect "fence.acq_rel.gpu;", ""()
  %acc = bitcast <128 x i32> %raw to <128 x float>
  %narrow = fptrunc <128 x float> %acc to <128 x bfloat>
  store <128 x bfloat> %narrow, ptr addrspace(1) %out
  ret void
}}""")
