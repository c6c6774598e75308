// A bulk reduction is a release, so no load sinks past it. A bulk store in the
// same place is not.
// RUN: tilefit-mlir-opt --tilefit-drain=budget=40 %s | FileCheck %s

#shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>
gpu.module @m {
  // CHECK-LABEL: @reduction(
  // CHECK: nvvm.tcgen05.ld
  // CHECK: nvvm.cp.async.bulk.tensor.reduce
  // CHECK-NOT: nvvm.tcgen05.ld
  gpu.func @reduction(%out: !llvm.ptr<1>, %tmem: !llvm.ptr<6>, %map: !llvm.ptr, %tile: !llvm.ptr<3>, %x: i32) kernel {
    %raw = nvvm.tcgen05.ld %tmem {shape = #shape} : vector<64xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    nvvm.cp.async.bulk.tensor.reduce %map, %tile, box[%x] {redKind = #nvvm.tma_redux_kind<add>} : !llvm.ptr, !llvm.ptr<3>
    llvm.store %raw, %out : vector<64xi32>, !llvm.ptr<1>
    gpu.return
  }

  // CHECK-LABEL: @store(
  // CHECK: nvvm.cp.async.bulk.tensor.global.shared.cta
  // CHECK: nvvm.tcgen05.ld
  gpu.func @store(%out: !llvm.ptr<1>, %tmem: !llvm.ptr<6>, %map: !llvm.ptr, %tile: !llvm.ptr<3>, %x: i32) kernel {
    %raw = nvvm.tcgen05.ld %tmem {shape = #shape} : vector<64xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    nvvm.cp.async.bulk.tensor.global.shared.cta %map, %tile, box[%x] : !llvm.ptr, !llvm.ptr<3>
    llvm.store %raw, %out : vector<64xi32>, !llvm.ptr<1>
    gpu.return
  }
}
