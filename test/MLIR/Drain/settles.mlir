// Splitting the first drain's vectors leaves more registers live across the second, which then needs
// a fence. It gets one at once, and not in a second run.
// RUN: tilefit-mlir-opt --tilefit-drain=budget=32 %s -o %t.once
// RUN: tilefit-mlir-opt --tilefit-drain=budget=32 %t.once | diff %t.once -
// RUN: tilefit-mlir-opt --tilefit-drain=budget=32 %s %{remarks} | FileCheck %s --implicit-check-not=remark:

// CHECK: remark: [Passed] drain-held {{.*}}drain of 32 registers
// CHECK: remark: [Analysis] drain-fits {{.*}}drain of 8 registers
// CHECK: remark: [Passed] drain-held {{.*}}drain of 8 registers
#shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>
gpu.module @m {
  gpu.func @k(%out: !llvm.ptr<1>, %rows: memref<?x64xf16>, %tmem: !llvm.ptr<6>, %i: index) kernel
      attributes {nvvm.maxnreg = 32 : i32} {
    %tid = nvvm.read.ptx.sreg.tid.x : i32
    %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, vector<8xi32>
    %raw = nvvm.tcgen05.ld %tmem {shape = #shape} : vector<32xi32>
    nvvm.tcgen05.wait <load>
    %acc = llvm.bitcast %raw : vector<32xi32> to vector<32xf32>
    %half = arith.truncf %acc : vector<32xf32> to vector<32xf16>
    %square = vector.shape_cast %half : vector<32xf16> to vector<4x8xf16>
    %line = vector.extract %square[1] : vector<8xf16> from vector<4x8xf16>
    %mixed = vector.shuffle %half, %line [0, 39, 31, 1] : vector<32xf16>, vector<8xf16>
    %read = llvm.inline_asm "unknown.op $0, [$1];", "=r,l" %out : (!llvm.ptr<1>) -> i32
    %few = nvvm.tcgen05.ld %tmem {shape = #shape} : vector<8xi32>
    vector.store %mixed, %rows[%i, %i] : memref<?x64xf16>, vector<4xf16>
    vector.store %mixed, %rows[%i, %i] : memref<?x64xf16>, vector<4xf16>
    llvm.store volatile %read, %row : i32, !llvm.ptr<1>
    gpu.return
  }
}
