; Every generic intrinsic takes its shared form, with long and short pointers.
; REQUIRES: ptxas, numpy
; DEFINE: %{target} = -mtriple=nvptx64 -mcpu=sm_100a -mattr=+ptx88
; RUN: %tilefit-opt -passes=tilefit-localize %{target} -S < %s > %t.ll
; RUN: FileCheck %s --implicit-check-not=addrspacecast < %t.ll
; RUN: llc %{target} %s -o %t.before.ptx
; RUN: llc %{target} %t.ll -o %t.ptx
; RUN: ptxas -arch=sm_100a %t.ptx -o /dev/null
; RUN: %emulate compare %t.before.ptx %t.ptx
; RUN: %tilefit-opt -passes=tilefit-localize %{target} -nvptx-short-ptr %s | llc %{target} -nvptx-short-ptr -o %t.short.ptx
; RUN: %emulate compare %t.before.ptx %t.short.ptx
; RUN: opt -S < %t.ll > %t.again.ll
; RUN: %tilefit-opt -passes=tilefit-localize -S < %t.ll | diff %t.again.ll -

@tile = internal addrspace(3) global [4096 x i8] undef, align 1024
@barriers = internal addrspace(3) global [2 x i64] undef, align 8

; CHECK-LABEL: @accesses(
define ptx_kernel void @accesses() "nvvm.reqntid"="32" {
  %tile = addrspacecast ptr addrspace(3) @tile to ptr
  %bar = addrspacecast ptr addrspace(3) @barriers to ptr
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %row = getelementptr [16 x i8], ptr %tile, i32 %tid
  ; CHECK: @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16.p3(ptr addrspace(3) %row.shared)
  ; CHECK: @llvm.nvvm.stmatrix.sync.aligned.m8n8.x1.trans.b16.p3(ptr addrspace(3) %row.shared,
  %m = call i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16.p0(ptr nonnull %row)
  call void @llvm.nvvm.stmatrix.sync.aligned.m8n8.x1.trans.b16.p0(ptr %row, i32 %m)
  ; CHECK: @llvm.nvvm.wmma.m8n8k4.load.a.row.f64.p3(ptr addrspace(3) getelementptr
  ; CHECK: @llvm.nvvm.wmma.m8n8k4.store.d.col.stride.f64.p3(ptr addrspace(3) @tile,
  %f = call double @llvm.nvvm.wmma.m8n8k4.load.a.row.f64.p0(ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 1024))
  call void @llvm.nvvm.wmma.m8n8k4.store.d.col.stride.f64.p0(ptr %tile, double %f, double %f, i32 8)
  ; CHECK: @llvm.nvvm.tcgen05.alloc.shared.cg1(ptr addrspace(3) @tile, i32 32)
  call void @llvm.nvvm.tcgen05.alloc.cg1(ptr %tile, i32 32)
  %columns = load i32, ptr addrspace(3) @tile
  %tensor = inttoptr i32 %columns to ptr addrspace(6)
  call void @llvm.nvvm.tcgen05.dealloc.cg1(ptr addrspace(6) %tensor, i32 32)
  %first = icmp eq i32 %tid, 0
  br i1 %first, label %one, label %done
one:
  ; ptxas rejects a variable's name as this one's address.
  ; CHECK: [[COPY:%.*]] = call ptr addrspace(3) asm "mov.b64 $0, $1;", "=l,l"(ptr addrspace(3) @tile)
  ; CHECK: @llvm.nvvm.st.bulk.shared.cta(ptr addrspace(3) [[COPY]], i64 16, i64 0)
  call void @llvm.nvvm.st.bulk(ptr %tile, i64 16, i64 0)
  ; CHECK: @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @barriers, i32 16)
  ; CHECK: @llvm.nvvm.mbarrier.arrive.shared(
  ; CHECK: @llvm.nvvm.mbarrier.arrive.noComplete.shared(
  ; CHECK: @llvm.nvvm.mbarrier.arrive.drop.shared(
  ; CHECK: @llvm.nvvm.mbarrier.arrive.drop.noComplete.shared(
  ; CHECK: @llvm.nvvm.mbarrier.test.wait.shared(
  ; CHECK: @llvm.nvvm.cp.async.mbarrier.arrive.shared(
  ; CHECK: @llvm.nvvm.cp.async.mbarrier.arrive.noinc.shared(
  ; CHECK: @llvm.nvvm.tcgen05.commit.shared.cg1(
  ; CHECK: @llvm.nvvm.tcgen05.commit.mc.shared.cg1(
  ; CHECK: @llvm.nvvm.mbarrier.inval.shared(ptr addrspace(3) %second.shared)
  call void @llvm.nvvm.mbarrier.init(ptr %bar, i32 16)
  %state = call i64 @llvm.nvvm.mbarrier.arrive(ptr %bar)
  call i64 @llvm.nvvm.mbarrier.arrive.noComplete(ptr %bar, i32 1)
  call i64 @llvm.nvvm.mbarrier.arrive.drop(ptr %bar)
  call i64 @llvm.nvvm.mbarrier.arrive.drop.noComplete(ptr %bar, i32 1)
  call i1 @llvm.nvvm.mbarrier.test.wait(ptr %bar, i64 %state)
  call void @llvm.nvvm.cp.async.mbarrier.arrive(ptr %bar)
  call void @llvm.nvvm.cp.async.mbarrier.arrive.noinc(ptr %bar)
  call void @llvm.nvvm.tcgen05.commit.cg1(ptr %bar)
  call void @llvm.nvvm.tcgen05.commit.mc.cg1(ptr %bar, i16 1)
  %second = getelementptr i8, ptr %bar, i64 8
  call void @llvm.nvvm.mbarrier.init(ptr %second, i32 1)
  call void @llvm.nvvm.mbarrier.inval(ptr %second)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @pair(
; CHECK: @llvm.nvvm.tcgen05.alloc.shared.cg2(
; CHECK: @llvm.nvvm.tcgen05.commit.shared.cg2(
; CHECK: @llvm.nvvm.tcgen05.commit.mc.shared.cg2(
define void @pair(ptr addrspace(3) %typed) {
  %p = addrspacecast ptr addrspace(3) %typed to ptr
  call void @llvm.nvvm.tcgen05.alloc.cg2(ptr %p, i32 32)
  call void @llvm.nvvm.tcgen05.commit.cg2(ptr %p)
  call void @llvm.nvvm.tcgen05.commit.mc.cg2(ptr %p, i16 3)
  ret void
}
