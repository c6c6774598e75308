// Each copy but the first may go to another CTA, in a way that is easy to overlook.
// RUN: tilefit-mlir-opt --tilefit-localize='%{sm_120a}' %s %{remarks} | FileCheck %s

llvm.mlir.global internal @tiles() {addr_space = 3 : i32} : !llvm.array<16384 x i8>

llvm.func @own(%from: !llvm.ptr<1>, %n: i32) attributes {nvvm.kernel} {
  %tiles = llvm.mlir.addressof @tiles : !llvm.ptr<3>
  %delta = math.absi %n : i32
  %at = llvm.getelementptr %tiles[%delta] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
  %to = llvm.addrspacecast %at : !llvm.ptr<3> to !llvm.ptr<7>
  // CHECK: :[[@LINE+1]]:3: remark: [Passed] copy-localized
  nvvm.cp.async.bulk.shared.cluster.global %to, %from, %tiles, %n : !llvm.ptr<7>, !llvm.ptr<1>
  llvm.return
}

llvm.func @through_float(%from: !llvm.ptr<1>, %n: i32, %x: f32) attributes {nvvm.kernel} {
  %tiles = llvm.mlir.addressof @tiles : !llvm.ptr<3>
  %scale = arith.constant 16777216.0 : f32
  %scaled = arith.mulf %x, %scale : f32
  %delta = arith.fptoui %scaled : f32 to i32
  %at = llvm.getelementptr %tiles[%delta] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
  %to = llvm.addrspacecast %at : !llvm.ptr<3> to !llvm.ptr<7>
  // CHECK: :[[@LINE+1]]:3: remark: [Missed] copy-peer
  nvvm.cp.async.bulk.shared.cluster.global %to, %from, %tiles, %n : !llvm.ptr<7>, !llvm.ptr<1>
  llvm.return
}

llvm.func @power(%from: !llvm.ptr<1>, %n: i32) attributes {nvvm.kernel} {
  %tiles = llvm.mlir.addressof @tiles : !llvm.ptr<3>
  %two = arith.constant 2 : i32
  %exponent = arith.constant 24 : i32
  %delta = math.ipowi %two, %exponent : i32
  %at = llvm.getelementptr %tiles[%delta] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
  %to = llvm.addrspacecast %at : !llvm.ptr<3> to !llvm.ptr<7>
  // CHECK: :[[@LINE+1]]:3: remark: [Missed] copy-peer
  nvvm.cp.async.bulk.shared.cluster.global %to, %from, %tiles, %n : !llvm.ptr<7>, !llvm.ptr<1>
  llvm.return
}

llvm.func @unsigned_mask(%from: !llvm.ptr<1>, %n: i32) attributes {nvvm.kernel} {
  %tiles = llvm.mlir.addressof @tiles : !llvm.ptr<3>
  %mask = llvm.mlir.constant(128 : ui8) : i32
  %address = llvm.ptrtoint %tiles : !llvm.ptr<3> to i32
  %masked = llvm.and %address, %mask : i32
  %at = llvm.inttoptr %masked : i32 to !llvm.ptr<3>
  %to = llvm.addrspacecast %at : !llvm.ptr<3> to !llvm.ptr<7>
  // CHECK: :[[@LINE+1]]:3: remark: [Missed] copy-peer
  nvvm.cp.async.bulk.shared.cluster.global %to, %from, %tiles, %n : !llvm.ptr<7>, !llvm.ptr<1>
  llvm.return
}

llvm.func @exchanged_by_intrinsic(%from: !llvm.ptr<1>, %n: i32, %box: !llvm.ptr) attributes {nvvm.kernel} {
  %tiles = llvm.mlir.addressof @tiles : !llvm.ptr<3>
  %address = llvm.ptrtoint %tiles : !llvm.ptr<3> to i64
  %old = llvm.call_intrinsic "llvm.nvvm.atomic.exch.gen.i.sys"(%box, %address) : (!llvm.ptr, i64) -> i64
  %at = llvm.load volatile %box : !llvm.ptr -> !llvm.ptr<3>
  %to = llvm.addrspacecast %at : !llvm.ptr<3> to !llvm.ptr<7>
  // CHECK: :[[@LINE+1]]:3: remark: [Missed] copy-unproved
  nvvm.cp.async.bulk.shared.cluster.global %to, %from, %tiles, %n : !llvm.ptr<7>, !llvm.ptr<1>
  llvm.return
}

llvm.func @asm_that_jumps_out(%from: !llvm.ptr<1>, %n: i32, %other: !llvm.ptr) attributes {nvvm.kernel} {
  %tiles = llvm.mlir.addressof @tiles : !llvm.ptr<3>
  %slot = llvm.alloca %n x !llvm.ptr : (i32) -> !llvm.ptr
  %own = llvm.addrspacecast %tiles : !llvm.ptr<3> to !llvm.ptr
  llvm.store %own, %slot : !llvm.ptr, !llvm.ptr
  llvm.inline_asm has_side_effects "st.u64 [$0], $1; bra onwards;", "l,l,~{memory}" %slot, %other : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.inline_asm has_side_effects "onwards:", "" : () -> ()
  %at = llvm.load %slot : !llvm.ptr -> !llvm.ptr
  %to = llvm.addrspacecast %at : !llvm.ptr to !llvm.ptr<7>
  // CHECK: :[[@LINE+1]]:3: remark: [Missed] copy-unproved
  nvvm.cp.async.bulk.shared.cluster.global %to, %from, %tiles, %n : !llvm.ptr<7>, !llvm.ptr<1>
  llvm.return
}
