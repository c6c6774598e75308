; Proofs cross calls, and callers that disagree get a clone each.
; RUN: %tilefit-opt -passes=tilefit-localize -mtriple=nvptx64 -mcpu=sm_120a -mattr=+ptx88 -S %s -o %t.ll
; RUN: FileCheck %s --input-file=%t.ll
; RUN: llc -mtriple=nvptx64 -mcpu=sm_120a -mattr=+ptx88 %t.ll -o %t.ptx

@tiles = internal addrspace(3) global [16384 x i8] undef, align 1024
@ready = internal addrspace(3) global i64 undef, align 8
@source = addrspace(1) global [64 x i8] zeroinitializer, align 16

; The only caller moves to a clone, which leaves nothing to keep this for.
; CHECK-NOT: define {{.*}} @inline_function(
define linkonce_odr void @inline_function(ptr %p) {
  %to0 = addrspacecast ptr %p to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to0, ptr addrspace(3) @ready, ptr addrspace(1) @source, i32 16, i16 0, i64 0, i1 false, i1 false)
  ret void
}

; CHECK-LABEL: define void @exported(
define void @exported(ptr %p) {
  ; CHECK: call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
  %to1 = addrspacecast ptr %p to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to1, ptr addrspace(3) @ready, ptr addrspace(1) @source, i32 16, i16 0, i64 0, i1 false, i1 false)
  ret void
}

; CHECK-LABEL: define internal void @recursive(
define internal void @recursive({ i32, ptr } %view) {
  %p = extractvalue { i32, ptr } %view, 1
  ; CHECK: call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(
  %to2 = addrspacecast ptr %p to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to2, ptr addrspace(3) @ready, ptr addrspace(1) @source, i32 16, i16 0, i64 0, i1 false, i1 false)
  %next = call ptr @llvm.ptrmask(ptr %p, i64 -64)
  %again = insertvalue { i32, ptr } %view, ptr %next, 1
  call void @recursive({ i32, ptr } %again)
  ret void
}

define internal ptr @advance(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 256
  ret ptr %next
}

define weak ptr @replaceable() {
  ret ptr addrspacecast (ptr addrspace(3) @tiles to ptr)
}

; CHECK-LABEL: define ptx_kernel void @caller(
define ptx_kernel void @caller(i32 %rank) {
  %peer = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @tiles to ptr), i32 %rank)
  %near = call ptr @advance(ptr addrspacecast (ptr addrspace(3) @tiles to ptr))
  %far = call ptr @advance(ptr %peer)
  %any = call ptr @replaceable()
  ; CHECK: call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(
  %to3 = addrspacecast ptr %near to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to3, ptr addrspace(3) @ready, ptr addrspace(1) @source, i32 16, i16 0, i64 0, i1 false, i1 false)
  ; CHECK: call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
  %to4 = addrspacecast ptr %far to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to4, ptr addrspace(3) @ready, ptr addrspace(1) @source, i32 16, i16 0, i64 0, i1 false, i1 false)
  ; CHECK: call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
  %to5 = addrspacecast ptr %any to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to5, ptr addrspace(3) @ready, ptr addrspace(1) @source, i32 16, i16 0, i64 0, i1 false, i1 false)
  ; CHECK: call void @exported_clone_1(ptr %near)
  ; CHECK: call void @exported(ptr %far)
  ; CHECK: call void @inline_function_clone_1(ptr %near)
  call void @exported(ptr %near)
  call void @exported(ptr %far)
  call void @inline_function(ptr %near)
  %view = insertvalue { i32, ptr } poison, ptr %near, 1
  call void @recursive({ i32, ptr } %view)
  ret void
}

; CHECK-LABEL: define internal void @inline_function_clone_1(
; CHECK: call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(
; CHECK-LABEL: define internal void @exported_clone_1(
; CHECK: call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(
