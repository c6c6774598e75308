// RUN: tilefit-mlir-opt --tilefit-check %s %{remarks} | FileCheck %s --implicit-check-not=remark:
// RUN: tilefit-mlir-opt --tilefit-check=dynamic-smem=90000 %s %{remarks} | FileCheck %s --check-prefix=DYNAMIC

// Once the copy has its CTA form, the kernel keeps its setmaxnreg.
// RUN: tilefit-mlir-opt --tilefit %s %{remarks} | FileCheck %s --check-prefix=FIXED --implicit-check-not=Function=copies
// FIXED: copy-localized {{.*}}Function=copies

gpu.module @m [#nvvm.target<chip = "sm_120a", features = "+ptx88">] {
  gpu.func @copies(%from: !llvm.ptr<1>, %tile: !llvm.ptr<3>, %n: i32) kernel
      attributes {nvvm.reqntid = array<i32: 384>, nvvm.maxnreg = 168 : i32} {
    nvvm.setmaxregister decrease 40
    %to = llvm.addrspacecast %tile : !llvm.ptr<3> to !llvm.ptr<7>
    // CHECK: check.mlir:[[@LINE+2]]:5: remark: [Missed] setmaxnreg-call
    // CHECK: check.mlir:[[@LINE+1]]:5: remark: [Missed] syscall
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %tile, %n : !llvm.ptr<7>, !llvm.ptr<1>
    gpu.return
  }

  // One warpgroup gives up 128 registers a thread, and two want 72 more each.
  gpu.func @split() kernel attributes {nvvm.reqntid = array<i32: 384>, nvvm.maxnreg = 168 : i32} {
    %tid = gpu.thread_id x
    %c128 = arith.constant 128 : index
    %producer = arith.cmpi ult, %tid, %c128 : index
    scf.if %producer {
      nvvm.setmaxregister decrease 40
    } else {
      // CHECK: check.mlir:[[@LINE+1]]:7: remark: [Missed] register-split {{.*}}40 + 240 + 240
      nvvm.setmaxregister increase 240
    }
    gpu.return
  }

  // DYNAMIC: smem-exceeded {{.*}}Function=tiles
  gpu.func @tiles() workgroup(%tile: memref<4096xf32, #gpu.address_space<workgroup>>) kernel {
    gpu.return
  }
}
