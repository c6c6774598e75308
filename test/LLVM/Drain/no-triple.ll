; Without a triple, only code that is plainly for a GPU gets a GPU's fences.

; RUN: %tilefit-opt -passes='tilefit-drain<budget=48>' %s -S | FileCheck %s

; CHECK-LABEL: @host(
; CHECK-NEXT:  load <128 x float>
define void @host(ptr addrspace(1) %out, ptr addrspace(3) %in) {
  %wide = load <128 x float>, ptr addrspace(3) %in
  %narrow = fptrunc <128 x float> %wide to <128 x half>
  store <128 x half> %narrow, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: @kernel(
; CHECK:       @llvm.nvvm.pm.event.mask
define ptx_kernel void @kernel(ptr addrspace(1) %out, ptr addrspace(3) %in) {
  %wide = load <128 x float>, ptr addrspace(3) %in
  %narrow = fptrunc <128 x float> %wide to <128 x half>
  store <128 x half> %narrow, ptr addrspace(1) %out
  ret void
}
