// Every shape of load is cut at the right columns.
// REQUIRES: numpy
// RUN: %{to-ptx} sm_100a %s > %t.before.ptx
// RUN: %{fit-to-ptx} sm_100a %s no-llvm-passes budget=64 chunk=16 > %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: %emulate compare --schedules 1 %t.before.ptx %t.ptx

gpu.module @m {
  gpu.func @shapes(%out: !llvm.ptr<1>) kernel attributes {nvvm.reqntid = array<i32: 32>} {
    %tid = nvvm.read.ptx.sreg.tid.x : i32
    %zero = arith.constant 0 : i32
    %split = arith.constant 64 : i64
    %tmem = llvm.inttoptr %zero : i32 to !llvm.ptr<6>
    // CHECK-COUNT-4: tcgen05.ld.sync.aligned.16x64b.x16.b32
    %raw0 = nvvm.tcgen05.ld %tmem {shape = #nvvm.tcgen05_ldst_shape<shape_16x64b>} : vector<64xi32>
    // CHECK-COUNT-4: tcgen05.ld.sync.aligned.16x128b.x8.b32
    %raw1 = nvvm.tcgen05.ld %tmem {shape = #nvvm.tcgen05_ldst_shape<shape_16x128b>} : vector<64xi32>
    // CHECK-COUNT-4: tcgen05.ld.sync.aligned.16x256b.x4.b32
    %raw2 = nvvm.tcgen05.ld %tmem {shape = #nvvm.tcgen05_ldst_shape<shape_16x256b>} : vector<64xi32>
    // CHECK-COUNT-4: tcgen05.ld.sync.aligned.16x32bx2.x16.b32
    %raw3 = nvvm.tcgen05.ld %tmem, %split {shape = #nvvm.tcgen05_ldst_shape<shape_16x32bx2>} : vector<64xi32>
    // CHECK-COUNT-4: tcgen05.ld.sync.aligned.32x32b.x16.pack::16b.b32
    %raw4 = nvvm.tcgen05.ld %tmem pack {shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>} : vector<64xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %to0 = llvm.getelementptr %out[%tid, 0] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !llvm.array<320 x i32>
    llvm.store %raw0, %to0 : vector<64xi32>, !llvm.ptr<1>
    %to1 = llvm.getelementptr %out[%tid, 64] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !llvm.array<320 x i32>
    llvm.store %raw1, %to1 : vector<64xi32>, !llvm.ptr<1>
    %to2 = llvm.getelementptr %out[%tid, 128] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !llvm.array<320 x i32>
    llvm.store %raw2, %to2 : vector<64xi32>, !llvm.ptr<1>
    %to3 = llvm.getelementptr %out[%tid, 192] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !llvm.array<320 x i32>
    llvm.store %raw3, %to3 : vector<64xi32>, !llvm.ptr<1>
    %to4 = llvm.getelementptr %out[%tid, 256] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !llvm.array<320 x i32>
    llvm.store %raw4, %to4 : vector<64xi32>, !llvm.ptr<1>
    gpu.return
  }
}
