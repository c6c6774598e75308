; Given a ptxas, a kernel gets all of Localize, its copies alone, or nothing.
; REQUIRES: ptxas, numpy
; DEFINE: %{target} = -mtriple=nvptx64 -mcpu=sm_120a -mattr=+ptx88
; DEFINE: %{opt} = %tilefit-opt %{target} -passes='tilefit<ptxas=%{inputs}/biased-ptxas>' -pass-remarks-missed=tilefit %s -S -o %t.ll
; RUN: llc %{target} %s -o %t.stock.ptx

; RUN: env TILEFIT_CACHE=off VICTIM=none DISLIKED=none %{opt}
; RUN: FileCheck %s --check-prefixes=CHECK,COPY,SHARED < %t.ll

; RUN: env TILEFIT_CACHE=off VICTIM=victim DISLIKED=mbarrier.init.shared %{opt} 2>&1 | FileCheck %s --check-prefix=ACCESS-LOSS
; RUN: FileCheck %s --check-prefixes=CHECK,COPY,GENERIC < %t.ll
; RUN: llc %{target} %t.ll -o %t.ptx
; RUN: %emulate compare %t.stock.ptx %t.ptx --kernel victim --threads 1
; ACCESS-LOSS: address stays generic: otherwise ptxas would spill 9000 bytes instead of 0

; RUN: env TILEFIT_CACHE=off VICTIM=victim DISLIKED=shared::cta.global %{opt} 2>&1 | FileCheck %s --check-prefix=COPY-LOSS
; RUN: FileCheck %s --check-prefixes=CHECK,CLUSTER,GENERIC < %t.ll
; COPY-LOSS: cluster form: otherwise ptxas would spill 9000 bytes instead of 0

@tile = internal addrspace(3) global [16 x i8] undef, align 128
@ready = internal addrspace(3) global i64 undef, align 8

; CHECK-LABEL: @victim(
; SHARED: mbarrier.init.shared
; GENERIC: mbarrier.init.b64
; COPY: global.to.shared.cta
; CLUSTER: global.to.shared.cluster
define ptx_kernel void @victim(ptr addrspace(1) %from) {
  call void asm sideeffect "mbarrier.init.b64 [$0], 1;", "l"(ptr addrspacecast (ptr addrspace(3) @ready to ptr))
  call void asm sideeffect "mbarrier.arrive.expect_tx.shared.b64 _, [$0], 16;", "l"(ptr addrspace(3) @ready)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) addrspacecast (ptr addrspacecast (ptr addrspace(3) @tile to ptr) to ptr addrspace(7)), ptr addrspace(3) @ready, ptr addrspace(1) %from, i32 16, i16 0, i64 0, i1 false, i1 false)
  call void asm sideeffect "{ .reg .pred p; wait: mbarrier.try_wait.parity.shared.b64 p, [$0], 0; @!p bra wait; }", "l"(ptr addrspace(3) @ready)
  ret void
}

; CHECK-LABEL: @bystander(
; CHECK: mbarrier.init.shared
define ptx_kernel void @bystander() {
  call void asm sideeffect "mbarrier.init.b64 [$0], 1;", "l"(ptr addrspacecast (ptr addrspace(3) @ready to ptr))
  ret void
}
