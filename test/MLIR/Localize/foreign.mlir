// An op of an unknown dialect proves nothing, whatever its type says.
// RUN: tilefit-mlir-opt --allow-unregistered-dialect --tilefit='%{sm_120a}' %s %{remarks} | FileCheck %s
// RUN: tilefit-mlir-opt --allow-unregistered-dialect --tilefit %s %{remarks} | FileCheck %s --check-prefix=NO-TARGET

func.func @f(%own: !llvm.ptr<3>, %from: !llvm.ptr<1>, %n: i32) {
  %to = llvm.addrspacecast %own : !llvm.ptr<3> to !llvm.ptr<7>
  %theirs = "dsl.remote"(%own) : (!llvm.ptr<3>) -> !llvm.ptr<3>
  // CHECK: :[[@LINE+1]]:3: remark: [Missed]
  nvvm.cp.async.bulk.shared.cluster.global %to, %from, %theirs, %n : !llvm.ptr<7>, !llvm.ptr<1>
  "dsl.region"() ({
  ^entry(%inner: !llvm.ptr<3>):
    // CHECK: :[[@LINE+1]]:5: remark: [Missed]
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %inner, %n : !llvm.ptr<7>, !llvm.ptr<1>
    // CHECK: :[[@LINE+2]]:5: remark: [Passed]
    // NO-TARGET: :[[@LINE+1]]:5: remark: [Missed] copy-target
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %own, %n : !llvm.ptr<7>, !llvm.ptr<1>
    "dsl.end"() : () -> ()
  }) : () -> ()
  return
}

func.func @kept_slot(%own: !llvm.ptr<3>, %from: !llvm.ptr<1>, %n: i32) {
  %slot = llvm.alloca %n x !llvm.ptr<7> : (i32) -> !llvm.ptr
  "dsl.keep"(%slot) : (!llvm.ptr) -> ()
  %mine = llvm.addrspacecast %own : !llvm.ptr<3> to !llvm.ptr<7>
  llvm.store %mine, %slot : !llvm.ptr<7>, !llvm.ptr
  "dsl.overwrite_kept"() : () -> ()
  %to = llvm.load %slot : !llvm.ptr -> !llvm.ptr<7>
  // CHECK: :[[@LINE+1]]:3: remark: [Missed]
  nvvm.cp.async.bulk.shared.cluster.global %to, %from, %own, %n : !llvm.ptr<7>, !llvm.ptr<1>
  return
}
