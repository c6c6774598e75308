// REQUIRES: mlir-plugin
// RUN: %tilefit-mlir-opt %s --pass-pipeline='builtin.module(tilefit-localize{chip=sm_120a features=+ptx88})' \
// RUN:   | FileCheck %s --implicit-check-not=nvvm.pmevent --implicit-check-not=nvvm.setmaxregister

gpu.module @m {
  llvm.mlir.global internal @tile() {addr_space = 3 : i32, alignment = 128 : i64} : !llvm.array<64 x i8>

  // The arithmetic is in the other role, so the copy needs no fence.
  // CHECK-LABEL: @fits
  // CHECK: nvvm.setmaxregister decrease 40
  // CHECK: nvvm.setmaxregister increase 232
  gpu.func @fits(%map: !llvm.ptr, %x: i32, %f: f32) kernel
      attributes {nvvm.reqntid = array<i32: 384>, nvvm.maxnreg = 168 : i32} {
    %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
    %to = llvm.addrspacecast %tile : !llvm.ptr<3> to !llvm.ptr<7>
    %tid = gpu.thread_id x
    %c128 = arith.constant 128 : index
    %feeds = arith.cmpi ult, %tid, %c128 : index
    gpu.barrier
    scf.if %feeds {
      nvvm.setmaxregister decrease 40
      nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %tile, box[%x] : !llvm.ptr<7>, !llvm.ptr
    } else {
      nvvm.setmaxregister increase 232
      %product = arith.mulf %f, %f : f32
      %sum = arith.addf %product, %f : f32
      llvm.store %sum, %map : f32, !llvm.ptr
    }
    gpu.return
  }

  // CHECK-LABEL: @exceeds
  // CHECK: case 0
  // CHECK-NEXT: nvvm.pmevent mask = 0
  // CHECK: nvvm.cp.async.bulk.tensor{{.*}}isCTAOnly
  // CHECK-NEXT: nvvm.pmevent mask = 0
  // CHECK: default
  // CHECK-NEXT: nvvm.pmevent mask = 0
  gpu.func @exceeds(%map: !llvm.ptr, %x: i32, %f: f32) kernel
      attributes {nvvm.reqntid = array<i32: 384>, nvvm.maxnreg = 168 : i32} {
    %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
    %to = llvm.addrspacecast %tile : !llvm.ptr<3> to !llvm.ptr<7>
    %tid = gpu.thread_id x
    %c128 = arith.constant 128 : index
    %role = arith.divui %tid, %c128 : index
    %product = arith.mulf %f, %f : f32
    scf.index_switch %role
    case 0 {
      nvvm.setmaxregister decrease 40
      nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %tile, box[%x] : !llvm.ptr<7>, !llvm.ptr
      scf.yield
    }
    default {
      nvvm.setmaxregister increase 240
    }
    %sum = arith.addf %product, %f : f32
    llvm.store %sum, %map : f32, !llvm.ptr
    gpu.return
  }
}
