// Small seeds for Localize and Check, with ops that the other tests lack. They
// use the same names for the same types, so that a line of one fits the others.

!own = !llvm.ptr<3>
!any = !llvm.ptr<7>
!record = !llvm.struct<(i8, array<2 x ptr<3>>, vector<2xi32>)>
llvm.mlir.global internal @tile() {addr_space = 3 : i32, alignment = 128} : !llvm.array<64 x !record>
llvm.func @k(%from: !llvm.ptr<1>, %n: i32, %go: i1) attributes {nvvm.kernel} {
  %own = llvm.mlir.addressof @tile : !own
  %zero = llvm.mlir.constant(0 : i32) : i32
  %slot = llvm.alloca %n x !record : (i32) -> !llvm.ptr
  %none = llvm.mlir.zero : !record
  %whole = llvm.insertvalue %own, %none[1, 1] : !record
  llvm.store %whole, %slot : !record, !llvm.ptr
  %bytes = llvm.mlir.constant(32 : i64) : i64
  "llvm.intr.memcpy"(%from, %slot, %bytes) <{isVolatile = false}> : (!llvm.ptr<1>, !llvm.ptr, i64) -> ()
  %again = llvm.load %slot : !llvm.ptr -> !record
  %back = llvm.extractvalue %again[1, 1] : !record
  %lanes = llvm.mlir.constant(dense<[1, 2]> : vector<2xi32>) : vector<2xi32>
  %more = llvm.insertelement %n, %lanes[%zero : i32] : vector<2xi32>
  %swapped = llvm.shufflevector %more, %lanes [1, 2] : vector<2xi32>
  %wide = llvm.bitcast %swapped : vector<2xi32> to i64
  %lane = llvm.extractelement %swapped[%zero : i32] : vector<2xi32>
  %field = llvm.getelementptr %own[%lane, 2, 1] : (!own, i32) -> !own, !record
  %either = llvm.select %go, %back, %field : i1, !own
  %old = llvm.atomicrmw xchg %slot, %own monotonic : !llvm.ptr, !own
  %to = llvm.addrspacecast %field : !own to !any
  nvvm.cp.async.bulk.shared.cluster.global %to, %from, %own, %n : !any, !llvm.ptr<1>
  %other = llvm.addrspacecast %either : !own to !any
  nvvm.cp.async.bulk.shared.cluster.global %other, %from, %own, %n : !any, !llvm.ptr<1>
  llvm.return
}

// -----

!own = !llvm.ptr<3>
!any = !llvm.ptr<7>
llvm.mlir.global internal @tile() {addr_space = 3 : i32} : !llvm.array<4096 x i8>
llvm.func linkonce_odr @f(%to: !any, %from: !llvm.ptr<1>, %n: i32) -> !any {
  %own = llvm.mlir.addressof @tile : !own
  %mask = llvm.mlir.constant(0 : i16) : i16
  %hint = llvm.mlir.constant(0 : i64) : i64
  %no = llvm.mlir.constant(false) : i1
  llvm.call_intrinsic "llvm.nvvm.cp.async.bulk.global.to.shared.cluster"(%to, %own, %from, %n, %mask, %hint, %no, %no) : (!any, !own, !llvm.ptr<1>, i32, i16, i64, i1, i1) -> ()
  llvm.return %to : !any
}
llvm.func @k(%from: !llvm.ptr<1>, %n: i32, %go: i1) attributes {nvvm.kernel, nvvm.reqntid = array<i32: 256>} {
  %own = llvm.mlir.addressof @tile : !own
  %to = llvm.addrspacecast %own : !own to !any
  %peer = nvvm.mapa %own, %n : !own -> !any
  %same = llvm.call @f(%to, %from, %n) : (!any, !llvm.ptr<1>, i32) -> !any
  %far = llvm.call @f(%peer, %from, %n) : (!any, !llvm.ptr<1>, i32) -> !any
  %pointer = llvm.mlir.addressof @k : !llvm.ptr
  llvm.call %pointer(%n) : !llvm.ptr, (i32) -> ()
  %tid = nvvm.read.ptx.sreg.tid.x : i32
  %limit = llvm.mlir.constant(128 : i32) : i32
  %warp = nvvm.shfl.sync idx %limit, %tid, %limit, %limit : i32 -> i32
  %first = llvm.icmp "ult" %tid, %limit : i32
  llvm.cond_br %first, ^few(%same : !any), ^many
^few(%at: !any):
  nvvm.setmaxregister decrease 40
  nvvm.cp.async.bulk.shared.cluster.global %at, %from, %own, %n : !any, !llvm.ptr<1>
  llvm.switch %n : i32, ^many [0: ^few(%at : !any)]
^many:
  llvm.return
}

// -----

!own = !llvm.ptr<3>
!any = !llvm.ptr<7>
gpu.module @m [#nvvm.target<chip = "sm_120a", features = "+ptx88">] {
gpu.func @k(%from: !llvm.ptr<1>, %n: i32, %go: i1) workgroup(%tile: memref<16x32xf32, 3>) private(%stack: memref<4xindex>) kernel {
  %i = gpu.thread_id x
  %c1 = arith.constant 1 : index
  %row = affine.min affine_map<(d)[s] -> (d floordiv 32, s mod 4 + 1)>(%i)[%c1]
  memref.store %row, %stack[%c1] : memref<4xindex>
  %j = memref.load %stack[%c1] : memref<4xindex>
  %flat = memref.collapse_shape %tile [[0, 1]] : memref<16x32xf32, 3> into memref<512xf32, 3>
  %some = memref.cast %flat : memref<512xf32, 3> to memref<?xf32, 3>
  %any = memref.cast %some : memref<?xf32, 3> to memref<*xf32, 3>
  %generic = memref.memory_space_cast %some : memref<?xf32, 3> to memref<?xf32>
  %size = memref.dim %tile, %c1 : memref<16x32xf32, 3>
  %part = memref.subview %tile[%j, 0] [1, 32] [1, 1] : memref<16x32xf32, 3> to memref<32xf32, strided<[1], offset: ?>, 3>
  %base, %offset, %count, %step = memref.extract_strided_metadata %part : memref<32xf32, strided<[1], offset: ?>, 3> -> memref<f32, 3>, index, index, index
  %start = memref.extract_aligned_pointer_as_index %base : memref<f32, 3> -> index
  %sum = index.add %start, %offset
  %bits = index.casts %sum : index to i32
  %own = llvm.inttoptr %bits : i32 to !own
  %to = llvm.addrspacecast %own : !own to !any
  nvvm.cp.async.bulk.shared.cluster.global %to, %from, %own, %n : !any, !llvm.ptr<1>
  gpu.return
}
}

// -----

!own = !llvm.ptr<3>
!any = !llvm.ptr<7>
gpu.module @m {
gpu.func @k(%from: !llvm.ptr<1>, %n: i32, %go: i1, %own: !own) kernel attributes {nvvm.cluster_dim = array<i32: 2>} {
  %bits = llvm.ptrtoint %own : !own to i32
  %mask = arith.constant 112 : i32
  %low = "arith.andi"(%n, %mask) : (i32, i32) -> i32
  %high = "llvm.add"(%low, %low) : (i32, i32) -> i32
  %pair = vector.from_elements %low, %high : vector<2xi32>
  %lane = vector.extract %pair[1] : i32 from vector<2xi32>
  %moved, %valid = gpu.shuffle xor %lane, %mask, %mask : i32
  %last = scf.while (%x = %bits) : (i32) -> i32 {
    scf.condition(%go) %x : i32
  } do {
  ^body(%y: i32):
    %next = arith.addi %y, %low : i32
    scf.yield %next : i32
  }
  affine.for %i = 0 to 64 step 16 {
    %step = arith.index_cast %i : index to i32
    %at = llvm.inline_asm "add.u32 $0, $1, $2;", "=r,r,r" %bits, %step : (i32, i32) -> i32
    %made = nvvm.inline_ptx "mov.u32 {$w0}, {$r0};" ro(%at : i32) -> i32
    llvm.inline_asm has_side_effects "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$1], 16, [$2];", "r,l,r" %made, %from, %last : (i32, !llvm.ptr<1>, i32) -> ()
  }
  %to = llvm.addrspacecast %own : !own to !any
  %map = llvm.addrspacecast %from : !llvm.ptr<1> to !llvm.ptr
  nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %map, %own, box[%n] predicate = %go : !any, !llvm.ptr
  gpu.return
}
}
