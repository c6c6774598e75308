; A clone would have a variable of its own, so a function whose asm declares one
; keeps a single body, even where that asm cannot be read.
; RUN: %tilefit-opt -passes=tilefit-localize -mcpu=sm_120a -mattr=+ptx88 -S %s \
; RUN:   | FileCheck %s --implicit-check-not=@counts_clone

target triple = "nvptx64-nvidia-cuda"

@tiles = internal addrspace(3) global [4096 x i8] undef, align 128
@full = internal addrspace(3) global i64 undef, align 8

; CHECK-LABEL: define void @counts(
; CHECK: call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
define void @counts(ptr addrspace(7) %to, ptr addrspace(1) %from) {
  call void asm sideeffect "{ .global .u32 calls;", ""()
  call void asm sideeffect "red.global.add.u32 [calls], 1; }", ""()
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to, ptr addrspace(3) @full, ptr addrspace(1) %from, i32 128, i16 0, i64 0, i1 false, i1 false)
  ret void
}

define void @stores(ptr addrspace(7) %to, ptr addrspace(1) %from) {
  call void asm sideeffect "{ .reg .b64 at; mov.b64 at, $0;", "l"(ptr addrspace(1) %from)
  call void asm sideeffect "red.global.add.u32 [at], 1; }", ""()
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to, ptr addrspace(3) @full, ptr addrspace(1) %from, i32 128, i16 0, i64 0, i1 false, i1 false)
  ret void
}

; CHECK-LABEL: define ptx_kernel void @kernel(
; CHECK: call void @counts(
; CHECK: call void @stores_clone_1(
define ptx_kernel void @kernel(ptr addrspace(1) %from) {
  %to = addrspacecast ptr addrspacecast (ptr addrspace(3) @tiles to ptr) to ptr addrspace(7)
  call void @counts(ptr addrspace(7) %to, ptr addrspace(1) %from)
  call void @stores(ptr addrspace(7) %to, ptr addrspace(1) %from)
  ret void
}
