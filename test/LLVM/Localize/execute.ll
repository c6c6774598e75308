; Each of two CTAs fills one tile of its own and one of its neighbour's.
; REQUIRES: numpy
; RUN: llc -mtriple=nvptx64 -mcpu=sm_120a -mattr=+ptx88 %s -o %t.before.ptx
; RUN: %tilefit-opt -passes=tilefit-localize -mtriple=nvptx64 -mcpu=sm_120a -mattr=+ptx88 %s | llc -mtriple=nvptx64 -mcpu=sm_120a -mattr=+ptx88 -o %t.ptx
; RUN: FileCheck %s --input-file=%t.ptx
; RUN: %emulate compare %t.before.ptx %t.ptx
; CHECK-DAG: bulk.shared::cta.global
; CHECK-DAG: bulk.shared::cluster.global

@tiles = internal addrspace(3) global [2048 x i8] undef, align 1024

define internal void @fetch(ptr %tile, ptr addrspace(1) %from) noinline {
  %to = addrspacecast ptr %tile to ptr addrspace(7)
  %address = ptrtoint ptr addrspace(7) %to to i64
  %end = add i64 %address, 1024
  %ready = inttoptr i64 %end to ptr addrspace(3)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(ptr addrspace(7) %to, ptr addrspace(3) %ready, ptr addrspace(1) %from, i32 16, i16 0, i64 0, i1 false, i1 false)
  ret void
}

define ptx_kernel void @exchange(ptr addrspace(1) %source) "nvvm.cluster_dim"="2" "nvvm.reqntid"="1" {
  call void asm sideeffect "mbarrier.init.shared.b64 [$0+1024], 1; mbarrier.init.shared.b64 [$0+1040], 1; mbarrier.arrive.expect_tx.shared.b64 _, [$0+1024], 16; mbarrier.arrive.expect_tx.shared.b64 _, [$0+1040], 16;", "l"(ptr addrspace(3) @tiles)
  call void @llvm.nvvm.barrier.cluster.arrive()
  call void @llvm.nvvm.barrier.cluster.wait()
  %rank = call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()
  %from = getelementptr [16 x i8], ptr addrspace(1) %source, i32 %rank
  %other = xor i32 %rank, 1
  %second = getelementptr i8, ptr addrspacecast (ptr addrspace(3) @tiles to ptr), i64 16
  %far = call ptr @llvm.nvvm.mapa(ptr %second, i32 %other)
  call void @fetch(ptr addrspacecast (ptr addrspace(3) @tiles to ptr), ptr addrspace(1) %from)
  call void @fetch(ptr %far, ptr addrspace(1) %from)
  call void asm sideeffect "{ .reg .pred p, q; wait: mbarrier.try_wait.parity.shared.b64 p, [$0+1024], 0; mbarrier.try_wait.parity.shared.b64 q, [$0+1040], 0; and.pred p, p, q; @!p bra wait; }", "l"(ptr addrspace(3) @tiles)
  call void @llvm.nvvm.barrier.cluster.arrive()
  call void @llvm.nvvm.barrier.cluster.wait()
  ret void
}

; A kernel that the judge leaves alone keeps calling the original.
; RUN: %if ptxas %{ env TILEFIT_CACHE=off VICTIM=exchange DISLIKED=_clone %tilefit-opt -passes='tilefit<ptxas=%{inputs}/biased-ptxas>' \
; RUN:   -mtriple=nvptx64 -mcpu=sm_120a -mattr=+ptx88 %s | llc -mtriple=nvptx64 -mcpu=sm_120a -mattr=+ptx88 | diff %t.before.ptx - %}
