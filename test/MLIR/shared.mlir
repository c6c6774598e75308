// RUN: tilefit-mlir-opt --tilefit-check=chip=sm_120 %s %{remarks} | FileCheck %s --implicit-check-not=remark:
// RUN: tilefit-mlir-opt --tilefit-check="chip=sm_120 dynamic-smem=0" %s %{remarks} | count 0

!bytes = memref<?xi8, #gpu.address_space<workgroup>>

gpu.module @m {
  // CHECK: remark: [Analysis] smem-unknown {{.*}}Function=near
  gpu.func @near(%byte: i8) kernel {
    %pool = gpu.dynamic_shared_memory : !bytes
    %last = arith.constant 101375 : index
    memref.store %byte, %pool[%last] : !bytes
    gpu.return
  }

  // CHECK: remark: [Missed] smem-exceeded {{.*}}Function=far{{.*}}at least 101377 bytes
  gpu.func @far(%byte: i8) kernel {
    %pool = gpu.dynamic_shared_memory : !bytes
    %end = arith.constant 101376 : index
    %thread = gpu.thread_id x
    %at = arith.addi %end, %thread : index
    memref.store %byte, %pool[%at] : !bytes
    gpu.return
  }

  llvm.mlir.global external @pool() {addr_space = 3 : i32} : !llvm.array<0 x i8>

  // CHECK: remark: [Missed] smem-exceeded {{.*}}Function=lowered{{.*}}at least 101380 bytes
  llvm.func @lowered(%word: i32) attributes {nvvm.kernel} {
    %pool = llvm.mlir.addressof @pool : !llvm.ptr<3>
    %at = llvm.getelementptr %pool[101376] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
    llvm.store %word, %at : i32, !llvm.ptr<3>
    llvm.return
  }

  gpu.func @none() kernel {
    gpu.return
  }
}

// A launch states the size itself.
// CHECK: remark: [Missed] smem-exceeded {{.*}}Function=host{{.*}}131072 dynamic
func.func @host(%one: index) {
  %size = arith.constant 131072 : i32
  gpu.launch blocks(%a, %b, %c) in (%d = %one, %e = %one, %f = %one)
             threads(%x, %y, %z) in (%u = %one, %v = %one, %w = %one)
             dynamic_shared_memory_size %size {
    gpu.terminator
  }
  return
}
