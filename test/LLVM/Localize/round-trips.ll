; Accesses in inline asm, and addresses that go to generic and back. PTX 7.0 and
; sm_80 are the oldest that have an mbarrier at all.
; REQUIRES: ptxas, numpy
; DEFINE: %{target} = -mtriple=nvptx64 -mcpu=sm_80 -mattr=+ptx70
; RUN: %tilefit-opt -passes=tilefit-localize %{target} -S < %s > %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: llc %{target} %s -o %t.before.ptx
; RUN: llc %{target} %t.ll -o %t.ptx
; RUN: ptxas -arch=sm_80 %t.ptx -o /dev/null
; RUN: %emulate compare %t.before.ptx %t.ptx
; RUN: opt -S < %t.ll > %t.again.ll
; RUN: %tilefit-opt -passes=tilefit-localize -S < %t.ll | diff %t.again.ll -

@pool = internal addrspace(3) global [8192 x i8] undef, align 16

; CHECK-LABEL: define void @initialize(
; CHECK-NEXT: @llvm.nvvm.mbarrier.init(ptr %bar,
define void @initialize(ptr %bar) noinline {
  call void @llvm.nvvm.mbarrier.init(ptr %bar, i32 8)
  ret void
}

; CHECK-LABEL: @trips(
define ptx_kernel void @trips(ptr addrspace(1) %out) "nvvm.reqntid"="1" {
entry:
  ; CHECK: %tile.shared = inttoptr i64 %aligned.shared to ptr addrspace(3)
  %aligned = and i64 add (i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @pool to ptr) to i64), i64 1023), -1024
  %tile = inttoptr i64 %aligned to ptr
  ; CHECK: @initialize_clone_1(ptr %tile)
  call void @initialize(ptr %tile)

  ; The access alone uses the operand, which then arrives converted.
  ; CHECK: "mbarrier.arrive.shared.b64 $0, [$1+$2];", "=l,l,n"(ptr addrspace(3) %tile.shared, i32 0)
  call i64 asm sideeffect "mbarrier.arrive.b64 $0, [$1+$2];", "=l,l,n"(ptr %tile, i32 0)
  ; The rest of this asm, and any other, must still see the generic address.
  ; CHECK: "{ .reg .b64 %shared; cvta.to.shared.u64 %shared, $0; mbarrier.inval.shared.b64 [%shared]; } st.u64 [$0+8], $0;", "l"(i64 %aligned)
  ; CHECK: "st.u64 [$0+16], $0;", "l"(ptr %tile)
  call void asm sideeffect "mbarrier.inval.b64 [$0]; st.u64 [$0+8], $0;", "l"(i64 %aligned)
  call void asm sideeffect "st.u64 [$0+16], $0;", "l"(ptr %tile)
  br label %loop

loop:
  ; CHECK: %walk.shared = phi ptr addrspace(3) [ %tile.shared, %entry ], [ %next.shared, %loop ]
  ; CHECK-NOT: phi ptr [
  %walk = phi ptr [ %tile, %entry ], [ %next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %count, %loop ]
  %next = getelementptr inbounds i8, ptr %walk, i64 64

  ; CHECK: @llvm.nvvm.cp.async.ca.shared.global.8(ptr addrspace(3) %next.shared,
  %to = addrspacecast ptr %next to ptr addrspace(3)
  call void @llvm.nvvm.cp.async.ca.shared.global.8(ptr addrspace(3) %to, ptr addrspace(1) %out)
  call void @llvm.nvvm.cp.async.wait.all()

  ; The address field of a wgmma or tcgen05 descriptor.
  ; CHECK: "{ .reg .u64 a; mov.u64 a, $1; cvt.u32.u64 $0, a; }", "=r,l"(ptr addrspace(3) %next.shared)
  %address = call i32 asm "{ .reg .u64 a; cvta.to.shared.u64 a, $1; cvt.u32.u64 $0, a; }", "=r,l"(ptr %next)
  %field = lshr i32 %address, 4
  %slot = getelementptr i64, ptr addrspace(1) %out, i32 %i
  store i32 %field, ptr addrspace(1) %slot
  %count = add i32 %i, 1
  %more = icmp ult i32 %count, 3
  br i1 %more, label %loop, label %done

done:
  ret void
}

; CHECK-LABEL: define internal void @initialize_clone_1(
; CHECK-NEXT: [[BAR:%.*]] = addrspacecast ptr %bar to ptr addrspace(3)
; CHECK-NEXT: @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) [[BAR]],
