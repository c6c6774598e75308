; DEFINE: %{opt} = %tilefit-opt -pass-remarks=tilefit -pass-remarks-missed=tilefit -disable-output %s
; RUN: %{opt} -passes=tilefit -mtriple=nvptx64 -mcpu=sm_90a -mattr=+ptx88 2>&1 | FileCheck %s
; CHECK: takes the CTA form
; CHECK: its destination may come from mapa (at `%far = call {{.*}}` in 'mapped'); if the copy

; RUN: %{opt} -passes='tilefit-localize<strict>' -mtriple=nvptx64 -mcpu=sm_90a -mattr=+ptx88 2>&1 | FileCheck %s --check-prefix=STRICT
; RUN: %{opt} -passes='tilefit<strict>' -mtriple=nvptx64 -mcpu=sm_90a -mattr=+ptx88 2>&1 | FileCheck %s --check-prefix=STRICT
; STRICT: no proved range, {{.*}} (at `%near = getelementptr

; RUN: %{opt} -passes=tilefit -mtriple=nvptx64 -mcpu=sm_90a -mattr=+ptx85 2>&1 | FileCheck %s --check-prefix=OLD
; OLD: needs PTX 8.6, and this is PTX 8.5
; RUN: %{opt} -passes=tilefit -mtriple=nvptx64 -mcpu=sm_90a 2>&1 | FileCheck %s --check-prefix=UNSTATED
; UNSTATED: needs PTX 8.6, and no version is stated
; RUN: %{opt} -passes=tilefit -mtriple=nvptx64 2>&1 | FileCheck %s --check-prefix=NO-CPU
; NO-CPU: the target is not known
; RUN: %{opt} -passes=tilefit -mtriple=x86_64 2>&1 | count 0

@tiles = internal addrspace(3) global [16384 x i8] undef, align 1024
@ready = internal addrspace(3) global i64 undef, align 8
@source = addrspace(1) global [64 x i8] zeroinitializer, align 16

define ptx_kernel void @k(i64 %n) {
  %near = getelementptr i8, ptr addrspacecast (ptr addrspace(3) @tiles to ptr), i64 %n
  %to0 = addrspacecast ptr %near to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to0, ptr addrspace(3) @ready, ptr addrspace(1) @source, i32 16, i16 0, i64 0, i1 false, i1 false)
  ret void
}

define ptx_kernel void @mapped() {
  %far = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @tiles to ptr), i32 1)
  %to1 = addrspacecast ptr %far to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to1, ptr addrspace(3) @ready, ptr addrspace(1) @source, i32 16, i16 0, i64 0, i1 false, i1 false)
  ret void
}
