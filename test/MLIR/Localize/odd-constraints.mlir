// MLIR does not verify an asm's constraints, and LLVM's parser faults on these.
// RUN: %tilefit-mlir-opt --pass-pipeline='builtin.module(tilefit)' %s | FileCheck %s

// CHECK-COUNT-2: cp.async.bulk.shared::cluster
gpu.module @kernels [#nvvm.target<chip = "sm_120a", features = "+ptx88">] {
  llvm.func @k(%to: !llvm.ptr<3>) attributes {nvvm.kernel} {
    llvm.inline_asm has_side_effects
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [0], 16, [$0];",
      "@long" %to : (!llvm.ptr<3>) -> ()
    llvm.inline_asm has_side_effects
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [0], 16, [$0];",
      "=r,0|0" %to : (!llvm.ptr<3>) -> i32
    llvm.return
  }
}
