// MLIR does not check the operands of a call of an intrinsic.
// RUN: tilefit-mlir-opt --tilefit-localize="chip=sm_120a" %s %{remarks} | FileCheck %s
// RUN: tilefit-mlir-opt --tilefit-check="chip=sm_120a" %s %{remarks} | FileCheck %s --check-prefix=CHECKER

llvm.mlir.global internal @tile() {addr_space = 3 : i32} : !llvm.array<64 x i64>

llvm.func @copies(%from: !llvm.ptr<1>, %n: i32, %mask: i16, %hint: i64) attributes {nvvm.kernel} {
  %no = llvm.mlir.constant(false) : i1
  %yes = llvm.mlir.constant(true) : i1
  %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
  %to = llvm.addrspacecast %tile : !llvm.ptr<3> to !llvm.ptr<7>
  // CHECK: :[[@LINE+1]]:3: remark: [Passed] copy-localized
  llvm.call_intrinsic "llvm.nvvm.cp.async.bulk.global.to.shared.cluster"(%to, %tile, %from, %n, %mask, %hint, %no, %no)
    : (!llvm.ptr<7>, !llvm.ptr<3>, !llvm.ptr<1>, i32, i16, i64, i1, i1) -> ()
  // Counted from the end, this multicast would pass for a plain copy.
  // CHECKER: :[[@LINE+2]]:3: remark: [Missed] intrinsic-unknown
  // CHECK: :[[@LINE+1]]:3: remark: [Missed] copy-unknown-form
  llvm.call_intrinsic "llvm.nvvm.cp.async.bulk.global.to.shared.cluster"(%to, %tile, %from, %n, %mask, %hint, %yes, %no, %n)
    : (!llvm.ptr<7>, !llvm.ptr<3>, !llvm.ptr<1>, i32, i16, i64, i1, i1, i32) -> ()
  // CHECK: :[[@LINE+1]]:3: remark: [Missed] copy-unknown-form
  llvm.call_intrinsic "llvm.nvvm.cp.async.bulk.global.to.shared.cluster"() : () -> ()
  // CHECKER: :[[@LINE+1]]:3: remark: [Missed] intrinsic-unknown
  llvm.call_intrinsic "llvm.nvvm.setmaxnreg.inc.sync.aligned.u32"() : () -> ()
  llvm.return
}
