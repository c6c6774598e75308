// An op means what its definition says, whatever its name or a stray attribute
// suggests.
// RUN: tilefit-mlir-opt --tilefit-localize='%{sm_120a}' %s %{remarks} | FileCheck %s

!own = !llvm.ptr<3>
!any = !llvm.ptr<7>
llvm.func @k(%own: !own, %from: !llvm.ptr<1>, %n: i32) attributes {nvvm.kernel} {
  %bits = llvm.ptrtoint %own : !own to i32
  %zero = llvm.mlir.constant(0 : i32) : i32
  %nothing = "llvm.addi"() : () -> i32
  %few = llvm.mlir.zero : vector<2xi32>
  %many = llvm.bitcast %few : vector<2xi32> to vector<4xi32>
  %neither = "llvm.intr.select"() : () -> i32

  // `llvm` accepts an op that it does not define.
  %sum = "llvm.addi"(%bits, %zero) : (i32, i32) -> i32
  %a = llvm.inttoptr %sum : i32 to !own
  %to_a = llvm.addrspacecast %a : !own to !any
  // CHECK: :[[@LINE+1]]:3: remark: [Missed] copy-unproved
  nvvm.cp.async.bulk.shared.cluster.global %to_a, %from, %own, %n : !any, !llvm.ptr<1>

  %float = llvm.bitcast %bits : i32 to f32
  %rounded = llvm.intr.trunc(%float) : (f32) -> f32
  %changed = llvm.bitcast %rounded : f32 to i32
  %b = llvm.inttoptr %changed : i32 to !own
  %to_b = llvm.addrspacecast %b : !own to !any
  // CHECK: :[[@LINE+1]]:3: remark: [Missed] copy-unproved
  nvvm.cp.async.bulk.shared.cluster.global %to_b, %from, %own, %n : !any, !llvm.ptr<1>

  %pair = vector.from_elements %n, %bits : vector<2xi32>
  %second = vector.extract %pair[1] {position = array<i64: 0>} : i32 from vector<2xi32>
  %same = llvm.add %second, %zero {callee = @llvm.nvvm.mapa} : i32
  %c = llvm.inttoptr %same : i32 to !own
  %to_c = llvm.addrspacecast %c : !own to !any
  // CHECK: :[[@LINE+1]]:3: remark: [Passed] copy-localized
  nvvm.cp.async.bulk.shared.cluster.global %to_c, %from, %own, %n : !any, !llvm.ptr<1>
  llvm.return
}
