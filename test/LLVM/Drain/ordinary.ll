; A drain out of ordinary memory, whose loads sink only past stores that are
; proved to go elsewhere.
; REQUIRES: numpy

; RUN: %tilefit-opt -passes='tilefit-drain<budget=64>' %s -S -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: %{llc} %s -o %t.ptx
; RUN: %{llc} %t.ll -o %t.new.ptx
; RUN: %emulate compare %t.ptx %t.new.ptx --kernel distinct
; RUN: %emulate compare %t.ptx %t.new.ptx --kernel may_overlap --threads 32 --arg 0=@1+256

target triple = "nvptx64-nvidia-cuda"

@tile = addrspace(3) global [4096 x float] undef, align 16
@dynamic = external addrspace(3) global [0 x i8], align 16
@also_dynamic = external addrspace(3) global [0 x i8], align 16

; CHECK-LABEL: @distinct(
; CHECK:       load <8 x float>
; CHECK:       store <8 x half>
; CHECK:       load <8 x float>
; CHECK:       ret void
define ptx_kernel void @distinct(ptr addrspace(1) %out) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %lane = and i32 %tid, 31
  %from = getelementptr <128 x float>, ptr addrspace(3) @tile, i32 %lane
  %to = getelementptr <128 x half>, ptr addrspace(1) %out, i32 %tid
  %wide = load <128 x float>, ptr addrspace(3) %from, align 16
  %narrow = fptrunc <128 x float> %wide to <128 x half>
  store <128 x half> %narrow, ptr addrspace(1) %to, align 16
  ret void
}

; Kernels are called in place despite `noalias`.
; CHECK-LABEL: @may_overlap(
; CHECK:       store
; CHECK-NOT:   load
; CHECK:       ret void
define ptx_kernel void @may_overlap(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr <128 x float>, ptr addrspace(1) %in, i32 %tid
  %to = getelementptr <128 x half>, ptr addrspace(1) %out, i32 %tid
  %wide = load <128 x float>, ptr addrspace(1) %from, align 16
  %narrow = fptrunc <128 x float> %wide to <128 x half>
  store <128 x half> %narrow, ptr addrspace(1) %to, align 16
  ret void
}

; Two names, but one array.
; CHECK-LABEL: @dynamic_shared(
; CHECK:       store
; CHECK-NOT:   load
; CHECK:       ret void
define ptx_kernel void @dynamic_shared() {
  %wide = load <128 x float>, ptr addrspace(3) @dynamic, align 16
  %narrow = fptrunc <128 x float> %wide to <128 x half>
  store <128 x half> %narrow, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @also_dynamic, i32 256), align 16
  ret void
}
