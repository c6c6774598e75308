; llc adds wide integers with add.cc, so such a sum must not come between two
; pieces of asm that hand on the carry flag.
; RUN: %tilefit-opt -passes='tilefit-drain<budget=48>' %s -S | %{llc} | FileCheck %s

; CHECK:     add.cc.s64
; CHECK:     add.cc.u32
; CHECK-NOT: .cc.
; CHECK:     addc.u32

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @k(ptr addrspace(1) %out, ptr addrspace(6) %at, i128 %a, i32 %n) {
  %raw = call <64 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x64(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.wait.ld()
  %acc = bitcast <64 x i32> %raw to <64 x float>
  %narrow = fptrunc <64 x float> %acc to <64 x half>
  %last = extractelement <64 x i32> %raw, i32 63
  %term = zext i32 %last to i128
  %wide = add i128 %a, %term
  %shifted = lshr i128 %wide, 64
  %upper = trunc i128 %shifted to i32
  %low = call i32 asm sideeffect "add.cc.u32 $0, $1, $1;", "=r,r"(i32 %n)
  %high = call i32 asm sideeffect "addc.u32 $0, $1, $2;", "=r,r,r"(i32 %upper, i32 %low)
  store <64 x half> %narrow, ptr addrspace(1) %out
  store volatile i32 %high, ptr addrspace(1) %out
  ret void
}
