; Every intrinsic keeps its other arguments, and llc can select its CTA twin.
; RUN: %tilefit-opt -passes=tilefit-localize -mtriple=nvptx64 -mcpu=sm_100a -mattr=+ptx88 -S %s -o %t.ll
; RUN: FileCheck %s --input-file=%t.ll
; RUN: llc -mtriple=nvptx64 -mcpu=sm_100a -mattr=+ptx88 %t.ll -o - | FileCheck %s --check-prefix=PTX
; PTX-COUNT-16: .shared::cta.global
; PTX-COUNT-2: .shared::cluster.global

@tiles = internal addrspace(3) global [16384 x i8] undef, align 1024
@ready = internal addrspace(3) global i64 undef, align 8
@source = addrspace(1) global [64 x i8] zeroinitializer, align 16

define ptx_kernel void @forms(ptr %map, i64 %hint) {
  %to = addrspacecast ptr addrspace(3) @tiles to ptr addrspace(7)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.1d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.1d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.2d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.2d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.3d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.3d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.4d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.4d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.5d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i32 4, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.5d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i32 4, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.gather4.2d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i32 4, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.gather4.2d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i32 4, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.im2col.3d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i16 7, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.im2col.3d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i16 7, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.im2col.4d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i16 7, i16 8, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.im2col.4d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i16 7, i16 8, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.im2col.5d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i32 4, i16 7, i16 8, i16 9, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.im2col.5d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i32 4, i16 7, i16 8, i16 9, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.im2col.w.3d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i16 7, i16 8, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.im2col.w.3d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i16 7, i16 8, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.im2col.w.4d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i16 7, i16 8, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.im2col.w.4d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i16 7, i16 8, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.im2col.w.5d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i32 4, i16 7, i16 8, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.im2col.w.5d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i32 4, i16 7, i16 8, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.im2col.w.128.3d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i16 7, i16 8, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.im2col.w.128.3d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i16 7, i16 8, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.im2col.w.128.4d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i16 7, i16 8, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.im2col.w.128.4d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i16 7, i16 8, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.im2col.w.128.5d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i32 4, i16 7, i16 8, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.im2col.w.128.5d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i32 1, i32 2, i32 3, i32 4, i16 7, i16 8, i16 0, i64 0, i1 false, i1 false, i32 0)
  ; CHECK: @llvm.nvvm.cp.async.bulk.tensor.g2s.cta.tile.1d(ptr addrspace(3) @tiles, ptr addrspace(3) @ready, ptr %map, i32 0, i64 %hint, i1 true)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.1d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i16 0, i64 %hint, i1 false, i1 true, i32 1)

  ; A multicast, and a copy for a pair of CTAs.
  ; CHECK-COUNT-2: call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.1d(
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.1d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i16 1, i64 0, i1 true, i1 false, i32 0)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.1d(ptr addrspace(7) %to, ptr addrspace(3) @ready, ptr %map, i32 0, i16 0, i64 0, i1 false, i1 false, i32 2)
  ret void
}
