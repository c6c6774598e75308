; The proofs hold for NVPTX's layouts, so a module with another is left alone.
; DEFINE: %{run} = %tilefit-opt -passes='tilefit<budget=32>' -S %s -data-layout
; RUN: %{run}=e-p3:32:32-p6:32:32 | FileCheck %s --check-prefix=CHANGED
; RUN: %{run}=E-p6:32:32 | FileCheck %s --check-prefix=SAME
; RUN: %{run}=e-p:128:128-p6:32:32 | FileCheck %s --check-prefix=SAME
; RUN: %{run}=e-p3:632:32-p6:32:32 | FileCheck %s --check-prefix=SAME

; CHANGED: call i64 @llvm.nvvm.mbarrier.arrive.shared(
; CHANGED: call void @llvm.nvvm.pm.event.mask
; SAME: call i64 @llvm.nvvm.mbarrier.arrive(
; SAME-NEXT: call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64
target triple = "nvptx64-nvidia-cuda"

@ready = internal addrspace(3) global i64 undef

define ptx_kernel void @k(ptr addrspace(6) %at, ptr addrspace(1) %out) {
  call i64 @llvm.nvvm.mbarrier.arrive(ptr addrspacecast (ptr addrspace(3) @ready to ptr))
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %wide = bitcast <64 x i32> %raw to <64 x float>
  %narrow = fptrunc <64 x float> %wide to <64 x half>
  store <64 x half> %narrow, ptr addrspace(1) %out, align 16
  ret void
}
