; Accesses with no proof are left as they are.
; RUN: opt -S < %s > %t.ll
; RUN: %tilefit-opt -passes=tilefit-localize -pass-remarks-missed=tilefit -pass-remarks-analysis=tilefit \
; RUN:   -S < %s 2> %t.remarks | diff %t.ll -
; RUN: FileCheck %s < %t.remarks

target triple = "nvptx64-nvidia-cuda"

@ready = internal addrspace(3) global i64 undef, align 8

; A cluster of one says nothing of where a generic pointer points.
define ptx_kernel void @alone(ptr %pointer, i1 %choice) "nvvm.cluster_dim"="1,1,1" {
  ; CHECK: mbarrier operation keeps its generic form: its address is a kernel parameter
  call void @llvm.nvvm.mbarrier.inval(ptr %pointer)
  %either = select i1 %choice, ptr %pointer, ptr addrspacecast (ptr addrspace(3) @ready to ptr)
  ; CHECK-NEXT: wmma.load keeps its generic form
  call double @llvm.nvvm.wmma.m8n8k4.load.a.row.f64.p0(ptr %either)
  ret void
}

define ptx_kernel void @remote() {
  %far = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @ready to ptr), i32 1)
  ; CHECK-NEXT: may come from mapa
  call void asm sideeffect "mbarrier.arrive.release.cluster.b64 _, [$0];", "l"(ptr %far)
  ; CHECK-NEXT: may come from mapa
  call void asm sideeffect "{ .reg .b64 a; mapa.u64 a, $0, 1; mbarrier.arrive.release.cluster.b64 _, [a]; }", "l"(ptr addrspacecast (ptr addrspace(3) @ready to ptr))
  ; A change of rank is no round trip either.
  %flipped = xor i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @ready to ptr) to i64), 16777216
  call i64 asm "cvta.to.shared.u64 $0, $1;", "=l,l"(i64 %flipped)
  ret void
}

; Triton gives the generic commit an address in the shared window.
define ptx_kernel void @window(i1 %elected) {
  ; CHECK-NEXT: tcgen05.commit keeps its generic form: its address is not a shared variable's generic address
  call void asm sideeffect "@$0 tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [$1];", "b,l"(i1 %elected, ptr addrspace(3) @ready)
  ret void
}
