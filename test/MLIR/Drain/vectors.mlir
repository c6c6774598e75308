// A whole-vector drain is lowered to fenced chunks, which ptxas holds without a
// spill, and which give the same bits.
// REQUIRES: numpy, ptxas
// RUN: tilefit-mlir-opt --tilefit-drain %s -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: %{to-ptx} sm_100a %s > %t.before.ptx
// RUN: %{to-ptx} sm_100a %t.mlir > %t.ptx
// RUN: FileCheck %s --check-prefix=PTX < %t.ptx
// RUN: %emulate compare --schedules 1 --threads 32 %t.before.ptx %t.ptx
// RUN: ptxas -v -arch=sm_100a %t.ptx -o %t.cubin 2>&1 | FileCheck %s --check-prefix=FITS
// FITS: {{ }}0 bytes spill stores

// A second run changes nothing.
// RUN: tilefit-mlir-opt --tilefit %t.mlir | diff %t.mlir -

// RUN: tilefit-mlir-opt --tilefit-drain='chunk=8 no-fence' %s \
// RUN:   | FileCheck %s --check-prefix=OPTIONS --implicit-check-not=pmevent
// OPTIONS-COUNT-32: nvvm.tcgen05.ld {{.*}} vector<8xi32>
// RUN: not tilefit-mlir-opt --tilefit-drain=chunk=12 %s 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: error: tilefit-drain: {{.*}}chunk

// RUN: tilefit-mlir-opt --tilefit %s %{remarks} | FileCheck %s --check-prefix=REMARK

!tmem = !llvm.ptr<6>
#shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>
gpu.module @m {
  gpu.func @drain(%out: !llvm.ptr<1>, %scale: f32) kernel attributes {nvvm.maxnreg = 96 : i32} {
    %zero = arith.constant 0 : i32
    %low = llvm.inttoptr %zero : i32 to !tmem
    %high = llvm.getelementptr %low[128] : (!tmem) -> !tmem, i8
    // REMARK: vectors.mlir:[[@LINE+1]]:{{.*}} remark: [Passed] drain-
    %a = nvvm.tcgen05.ld %low {shape = #shape} : vector<128xi32>
    %b = nvvm.tcgen05.ld %high {shape = #shape} : vector<128xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %factor = vector.broadcast %scale : f32 to vector<128xf32>
    %a1 = vector.bitcast %a : vector<128xi32> to vector<128xf32>
    %b1 = llvm.bitcast %b : vector<128xi32> to vector<128xf32>
    %a2 = math.fma %a1, %factor, %a1 : vector<128xf32>
    %b2 = llvm.fmul %b1, %factor : vector<128xf32>
    %a3 = arith.truncf %a2 : vector<128xf32> to vector<128xf16>
    %b3 = llvm.fptrunc %b2 : vector<128xf32> to vector<128xf16>
    %tid = nvvm.read.ptx.sreg.tid.x : i32
    %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !llvm.array<256 x f16>
    %rest = llvm.getelementptr %row[128] : (!llvm.ptr<1>) -> !llvm.ptr<1>, f16
    llvm.store %a3, %row {alignment = 16} : vector<128xf16>, !llvm.ptr<1>
    llvm.store %b3, %rest {alignment = 16} : vector<128xf16>, !llvm.ptr<1>
    gpu.return
  }
}

// CHECK-NOT: vector<128x
// CHECK: nvvm.tcgen05.ld
// CHECK: nvvm.tcgen05.wait <load>
// CHECK: math.fma {{.*}} : vector<8xf32>
// CHECK: llvm.store {{.*}} : vector<8xf16>
// CHECK: nvvm.pmevent mask = 0
// CHECK: nvvm.tcgen05.ld
// CHECK-NOT: vector<128x

// PTX: tcgen05.ld
// PTX: st.global.v4
// PTX: pmevent.mask
// PTX: tcgen05.ld
