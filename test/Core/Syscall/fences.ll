; RUN: %tilefit-opt -passes=tilefit-localize -mcpu=sm_120a -mattr=+ptx88 -S %s -pass-remarks-missed=tilefit 2>%t.log \
; RUN:   | FileCheck %s --implicit-check-not='call void @llvm.nvvm.pm'
; RUN: FileCheck %s --check-prefix=FOUND < %t.log
; RUN: %tilefit-opt -passes=tilefit-localize -mcpu=sm_90a -mattr=+ptx88 -S %s | not grep -E 'pm.?event'
target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [16 x i8] undef, align 128
@full = internal addrspace(3) global i64 undef, align 8

; CHECK-LABEL: @across(
; CHECK: call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta
; CHECK-NEXT: call void @llvm.nvvm.pm.event.mask(i16 0)
; CHECK-NEXT: cp.async.bulk.shared::cta{{.*}}[$2]; pmevent.mask 0;"
define ptx_kernel void @across(ptr addrspace(1) %data, float %x) {
  %product = fmul contract float %x, %x
  %generic = addrspacecast ptr addrspace(3) @tile to ptr
  %to = addrspacecast ptr %generic to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to, ptr addrspace(3) @full, ptr addrspace(1) %data, i32 16, i16 0, i64 0, i1 false, i1 false)
  call void asm sideeffect "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$1], 16, [$2];", "l,l,l"(ptr addrspace(3) @tile, ptr addrspace(1) %data, ptr addrspace(3) @full)
  %sum = fadd contract float %product, %x
  store float %sum, ptr addrspace(1) %data
  ret void
}

; A setmaxnreg that cannot be read cannot be removed, so the syscall stays.
; FOUND: keeps its cluster form: without it setmaxnreg would take effect
; CHECK-LABEL: @hidden(
; CHECK: cp.async.bulk.shared::cluster
define ptx_kernel void @hidden(ptr addrspace(1) %data) "nvvm.reqntid"="384" "nvvm.maxnreg"="168" {
  call void asm sideeffect "{ setmaxnreg.inc.sync.aligned.u32 232;", ""()
  call void asm sideeffect "}", ""()
  call void asm sideeffect "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$1], 16, [$2];", "l,l,l"(ptr addrspace(3) @tile, ptr addrspace(1) %data, ptr addrspace(3) @full)
  ret void
}
