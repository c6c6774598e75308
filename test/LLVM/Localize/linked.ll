; The linker keeps one module's body of an inline function. That must not have
; the CTA form, since a caller in another module may pass a peer's offset.
; RUN: split-file %s %t
; DEFINE: %{localize} = %tilefit-opt -passes=tilefit-localize -mtriple=nvptx64 -mcpu=sm_120a -mattr=+ptx88
; RUN: %{localize} %t/near.ll -o %t/near.bc
; RUN: %{localize} %t/far.ll -o %t/far.bc
; RUN: llvm-link -S %t/near.bc %t/far.bc | FileCheck %s

; CHECK-LABEL: define ptx_kernel void @near(
; CHECK: call void @fetch_clone_1(
; CHECK-LABEL: define internal void @fetch_clone_1(
; CHECK: call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(
; CHECK-LABEL: define ptx_kernel void @far(
; CHECK: call void @fetch(
; CHECK-LABEL: define linkonce_odr void @fetch(
; CHECK: call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(

;--- near.ll
@tiles = external addrspace(3) global [0 x i8], align 1024

define ptx_kernel void @near(ptr addrspace(1) %from, i32 %n) {
  %offset = shl i32 %n, 12
  call void @fetch(ptr addrspace(1) %from, i32 %offset)
  ret void
}

define linkonce_odr void @fetch(ptr addrspace(1) %from, i32 %offset) {
  %at = getelementptr i8, ptr addrspace(3) @tiles, i32 %offset
  %to = addrspacecast ptr addrspace(3) %at to ptr addrspace(7)
  %ready = getelementptr i8, ptr addrspace(3) %at, i32 1024
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to, ptr addrspace(3) %ready, ptr addrspace(1) %from, i32 16, i16 0, i64 0, i1 false, i1 false)
  ret void
}

;--- far.ll
@tiles = external addrspace(3) global [0 x i8], align 1024

define ptx_kernel void @far(ptr addrspace(1) %from, i32 %n) {
  %offset = shl i32 %n, 24
  call void @fetch(ptr addrspace(1) %from, i32 %offset)
  ret void
}

define linkonce_odr void @fetch(ptr addrspace(1) %from, i32 %offset) {
  %at = getelementptr i8, ptr addrspace(3) @tiles, i32 %offset
  %to = addrspacecast ptr addrspace(3) %at to ptr addrspace(7)
  %ready = getelementptr i8, ptr addrspace(3) %at, i32 1024
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to, ptr addrspace(3) %ready, ptr addrspace(1) %from, i32 16, i16 0, i64 0, i1 false, i1 false)
  ret void
}
