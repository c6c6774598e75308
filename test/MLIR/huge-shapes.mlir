// MLIR takes shapes whose sizes overflow 64 bits. They count as huge, not as what is left over.
// RUN: tilefit-mlir-opt --tilefit %s %{remarks} | FileCheck %s

// CHECK-DAG: drain-cannot-fit {{.*}}Function=registers
// CHECK-DAG: smem-exceeded {{.*}}Function=shared
!huge = vector<576460752303423488xf32>
gpu.module @m [#nvvm.target<chip = "sm_100a", features = "+ptx88">] {
  gpu.func @registers(%out: !llvm.ptr<1>, %tmem: !llvm.ptr<6>) kernel {
    %held = llvm.load volatile %out : !llvm.ptr<1> -> !huge
    %raw = nvvm.tcgen05.ld %tmem {shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>} : vector<8xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    llvm.store volatile %raw, %out : vector<8xi32>, !llvm.ptr<1>
    llvm.store volatile %held, %out : !huge, !llvm.ptr<1>
    gpu.return
  }

  gpu.func @shared() workgroup(%a: memref<4294967296x4294967296xf32, 3>, %b: memref<1xi8, 3>) kernel {
    gpu.return
  }
}
