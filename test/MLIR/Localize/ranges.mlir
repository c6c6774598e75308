// In a kernel that may reach a peer, an offset needs a range. A stage is 4 MiB
// here, so the fifth is the next CTA's.
// RUN: tilefit-mlir-opt --tilefit-localize='%{sm_120a}' %s %{remarks} | FileCheck %s
// RUN: tilefit-mlir-opt --convert-scf-to-cf --tilefit-localize='%{sm_120a}' %s %{remarks} | FileCheck %s

llvm.mlir.global internal @tiles() {addr_space = 3 : i32} : !llvm.array<16384 x i8>
!stage = !llvm.array<4194304 x i8>

llvm.func @counters(%from: !llvm.ptr<1>, %n: i32) attributes {nvvm.kernel} {
  nvvm.cluster.wait
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %c5 = arith.constant 5 : i32
  %base = llvm.mlir.addressof @tiles : !llvm.ptr<3>
  %tiles = llvm.addrspacecast %base : !llvm.ptr<3> to !llvm.ptr<7>
  scf.for %i = %c0 to %c4 step %c1 : i32 {
    %to = llvm.getelementptr %tiles[%i] : (!llvm.ptr<7>, i32) -> !llvm.ptr<7>, !stage
    // CHECK: :[[@LINE+1]]:5: remark: [Passed]
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %base, %n : !llvm.ptr<7>, !llvm.ptr<1>
  }
  scf.for %i = %c0 to %c5 step %c1 : i32 {
    %to = llvm.getelementptr %tiles[%i] : (!llvm.ptr<7>, i32) -> !llvm.ptr<7>, !stage
    // CHECK: :[[@LINE+1]]:5: remark: [Missed]
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %base, %n : !llvm.ptr<7>, !llvm.ptr<1>
  }
  scf.for %i = %c0 to %n step %c1 iter_args(%stage = %c0) -> i32 : i32 {
    %to = llvm.getelementptr %tiles[%stage] : (!llvm.ptr<7>, i32) -> !llvm.ptr<7>, !stage
    // CHECK: :[[@LINE+1]]:5: remark: [Passed]
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %base, %n : !llvm.ptr<7>, !llvm.ptr<1>
    %after = arith.addi %stage, %c1 : i32
    %wraps = arith.cmpi eq, %after, %c4 : i32
    %next = scf.if %wraps -> i32 {
      scf.yield %c0 : i32
    } else {
      scf.yield %after : i32
    }
    scf.yield %next : i32
  }
  scf.while (%i = %c0) : (i32) -> i32 {
    %to = llvm.getelementptr %tiles[%i] : (!llvm.ptr<7>, i32) -> !llvm.ptr<7>, !stage
    // CHECK: :[[@LINE+1]]:5: remark: [Missed]
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %base, %n : !llvm.ptr<7>, !llvm.ptr<1>
    %more = arith.cmpi ne, %i, %c4 : i32
    scf.condition(%more) %i : i32
  } do {
  ^body(%i: i32):
    %to = llvm.getelementptr %tiles[%i] : (!llvm.ptr<7>, i32) -> !llvm.ptr<7>, !stage
    // CHECK: :[[@LINE+1]]:5: remark: [Passed]
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %base, %n : !llvm.ptr<7>, !llvm.ptr<1>
    %after = arith.addi %i, %c1 : i32
    scf.yield %after : i32
  }
  %to = llvm.getelementptr %tiles[%n] : (!llvm.ptr<7>, i32) -> !llvm.ptr<7>, !stage
  %within = arith.cmpi ult, %n, %c4 : i32
  scf.if %within {
    // CHECK: :[[@LINE+1]]:5: remark: [Passed]
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %base, %n : !llvm.ptr<7>, !llvm.ptr<1>
  } else {
    // CHECK: :[[@LINE+1]]:5: remark: [Missed]
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %base, %n : !llvm.ptr<7>, !llvm.ptr<1>
  }
  llvm.return
}
