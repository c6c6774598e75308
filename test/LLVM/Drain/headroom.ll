; The tile would fit, but ptxas takes no load this wide within the budget.
; REQUIRES: ptxas

; RUN: %{llc} %s -o %t.ptx
; RUN: not %{ptxas} %t.ptx 2>&1 | FileCheck %s --check-prefix=REJECTED
; RUN: %tilefit-opt -passes=tilefit-drain %s | %{llc} -o %t.new.ptx
; RUN: %{ptxas} %t.new.ptx 2>&1 | FileCheck %s --check-prefix=FITS

; REJECTED: Insufficient registers
; FITS: {{ }}0 bytes spill stores

define ptx_kernel void @kernel(ptr addrspace(1) %out, ptr addrspace(6) %at) "nvvm.maxnreg"="140" {
  %raw = call <128 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x128(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <128 x i32> %raw to <128 x float>
  %narrow = fptrunc <128 x float> %acc to <128 x bfloat>
  store <128 x bfloat> %narrow, ptr addrspace(1) %out
  ret void
}
