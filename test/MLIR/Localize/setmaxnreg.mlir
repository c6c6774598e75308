// ptxas drops setmaxnreg after MLIR's own pipeline, and keeps it after tilefit's.
// REQUIRES: ptxas
// RUN: %{to-ptx} sm_120a %s > %t.before.ptx
// RUN: ptxas -v -arch=sm_120a %t.before.ptx -o %t.cubin 2>&1 | grep C7506
// RUN: %{fit-to-ptx} sm_120a %s > %t.ptx
// RUN: ptxas -v -arch=sm_120a %t.ptx -o %t.cubin 2>&1 | FileCheck %s --implicit-check-not=C750
// CHECK: Used 168 registers

gpu.module @m {
  gpu.func @k(%map: !llvm.ptr, %tile: !llvm.ptr<3>, %bar: !llvm.ptr<3>, %x: i32) kernel
      attributes {nvvm.reqntid = array<i32: 384>, nvvm.maxnreg = 168 : i32} {
    nvvm.setmaxregister decrease 40
    %to = llvm.addrspacecast %tile : !llvm.ptr<3> to !llvm.ptr<7>
    nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %bar, box[%x] : !llvm.ptr<7>, !llvm.ptr
    gpu.return
  }
}
