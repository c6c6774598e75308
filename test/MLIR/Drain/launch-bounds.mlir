// llc drops the launch bounds of a device function, so any CTA may run it. These
// two stores are disjoint only in one of 32 threads.
// DEFINE: %{drain} = tilefit-mlir-opt --tilefit-drain=budget=32
// RUN: %{drain} %s | FileCheck %s --check-prefix=BOUNDED
// RUN: sed 's/nvvm.kernel, //' %s | %{drain} | FileCheck %s --check-prefix=DEVICE
// RUN: sed 's/nvvm.kernel, nvvm.reqntid/nvvm.maxntid/' %s | %{drain} | FileCheck %s --check-prefix=DEVICE

// RUN: sed 's/nvvm.reqntid/gpu.known_block_size/' %s | %{drain} | FileCheck %s --check-prefix=BOUNDED

// BOUNDED:     llvm.store {{.*}}xf16>
// BOUNDED-NOT: nvvm.barrier
// BOUNDED:     llvm.store {{.*}}xbf16>
// DEVICE:      llvm.store {{.*}}xf16>
// DEVICE:      nvvm.barrier
// DEVICE:      llvm.store {{.*}}xbf16>

llvm.mlir.global external @tile() {addr_space = 3 : i32, alignment = 128 : i64} : !llvm.array<0 x i8>

llvm.func @k(%at: !llvm.ptr<6>) attributes {nvvm.kernel, nvvm.reqntid = array<i32: 32, 1, 1>} {
  %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
  %thread = nvvm.read.ptx.sreg.tid.x : i32
  %first = llvm.getelementptr %tile[%thread] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, vector<64xf16>
  %second = llvm.getelementptr %first[32] : (!llvm.ptr<3>) -> !llvm.ptr<3>, vector<64xf16>
  %raw = nvvm.tcgen05.ld %at {shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>} : vector<64xi32>
  nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
  %acc = llvm.bitcast %raw : vector<64xi32> to vector<64xf32>
  %half = llvm.fptrunc %acc : vector<64xf32> to vector<64xf16>
  %brain = llvm.fptrunc %acc : vector<64xf32> to vector<64xbf16>
  nvvm.barrier0
  llvm.store %half, %first : vector<64xf16>, !llvm.ptr<3>
  nvvm.barrier0
  llvm.store %brain, %second : vector<64xbf16>, !llvm.ptr<3>
  nvvm.barrier0
  llvm.return
}
