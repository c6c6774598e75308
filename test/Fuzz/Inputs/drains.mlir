// Small seeds for Drain, with ops that the other tests lack. They begin alike,
// so that a line of one fits the others.

!raw = vector<32xi32>
!wide = vector<32xf32>
!narrow = vector<32xf16>
gpu.module @m {
gpu.func @k(%out: !llvm.ptr<1>, %rows: memref<?x64xf16>, %tmem: !llvm.ptr<6>, %n: i32, %i: index, %go: i1, %scale: f32) kernel attributes {nvvm.maxnreg = 32 : i32} {
  %tid = nvvm.read.ptx.sreg.tid.x : i32
  %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !wide
  %raw = nvvm.tcgen05.ld %tmem {shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>} : !raw
  nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
  %acc = llvm.bitcast %raw : !raw to !wide
  %bias = llvm.load %out {alignment = 16} : !llvm.ptr<1> -> !wide
  %table = llvm.mlir.constant(dense<2.0> : !wide) : !wide
  %product = llvm.fmul %acc, %table {fastmathFlags = #llvm.fastmath<contract>} : !wide
  %sum = llvm.fadd %product, %bias {fastmathFlags = #llvm.fastmath<contract>} : !wide
  %less = llvm.fcmp "olt" %sum, %table : !wide
  %least = llvm.select %less, %sum, %table : vector<32xi1>, !wide
  %half = llvm.fptrunc %least : !wide to !narrow
  llvm.store %half, %row : !narrow, !llvm.ptr<1>
  gpu.return
}
}

// -----

!raw = vector<32xi32>
!wide = vector<32xf32>
!narrow = vector<32xf16>
gpu.module @m {
gpu.func @k(%out: !llvm.ptr<1>, %rows: memref<?x64xf16>, %tmem: !llvm.ptr<6>, %n: i32, %i: index, %go: i1, %scale: f32) kernel attributes {nvvm.maxnreg = 32 : i32} {
  %tid = nvvm.read.ptx.sreg.tid.x : i32
  %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !wide
  %raw = nvvm.tcgen05.ld %tmem {shape = #nvvm.tcgen05_ldst_shape<shape_16x256b>} : !raw
  nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
  %acc = llvm.bitcast %raw : !raw to !wide
  %one = llvm.mlir.constant(1 : i32) : i32
  %lane = llvm.extractelement %acc[%one : i32] : !wide
  %root = llvm.intr.sqrt(%lane) : (f32) -> f32
  %mended = llvm.insertelement %root, %acc[%one : i32] : !wide
  %few = llvm.shufflevector %acc, %mended [0, 33, -1, 63] : !wide
  llvm.store %few, %out : vector<4xf32>, !llvm.ptr<1>
  nvvm.barrier0
  %bytes = llvm.fptosi %mended : !wide to vector<32xi8>
  %words = llvm.bitcast %bytes : vector<32xi8> to vector<4xi64>
  nvvm.tcgen05.fence #nvvm.tcgen05_fence<before>
  llvm.store %words, %row : vector<4xi64>, !llvm.ptr<1>
  gpu.return
}
}

// -----

!raw = vector<32xi32>
!wide = vector<32xf32>
!narrow = vector<32xf16>
gpu.module @m {
gpu.func @k(%out: !llvm.ptr<1>, %rows: memref<?x64xf16>, %tmem: !llvm.ptr<6>, %n: i32, %i: index, %go: i1, %scale: f32) kernel attributes {nvvm.maxnreg = 32 : i32} {
  %tid = nvvm.read.ptx.sreg.tid.x : i32
  %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !wide
  %raw = nvvm.tcgen05.ld %tmem {shape = #nvvm.tcgen05_ldst_shape<shape_16x64b>} : !raw
  nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
  %acc = llvm.bitcast %raw : !raw to !wide
  %factor = vector.broadcast %scale : f32 to !wide
  %ratio = arith.divf %acc, %factor fastmath<afn> : !wide
  %power = math.exp2 %ratio : !wide
  %half = arith.truncf %power : !wide to !narrow
  %front = vector.extract_strided_slice %half {offsets = [0], sizes = [16], strides = [1]} : !narrow to vector<16xf16>
  %twice = vector.insert_strided_slice %front, %half {offsets = [16], strides = [1]} : vector<16xf16> into !narrow
  %lanes:16 = vector.to_elements %front : vector<16xf16>
  %mended = vector.insert %lanes#3, %twice[5] : f16 into !narrow
  gpu.barrier
  vector.transfer_write %mended, %rows[%i, %i] {in_bounds = [true]} : !narrow, memref<?x64xf16>
  memref.store %lanes#0, %rows[%i, %i] : memref<?x64xf16>
  gpu.return
}
}

// -----

!raw = vector<32xi32>
!wide = vector<32xf32>
!narrow = vector<32xf16>
gpu.module @m {
gpu.func @k(%out: !llvm.ptr<1>, %rows: memref<?x64xf16>, %tmem: !llvm.ptr<6>, %n: i32, %i: index, %go: i1, %scale: f32) kernel attributes {nvvm.maxnreg = 32 : i32} {
  %tid = nvvm.read.ptx.sreg.tid.x : i32
  %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !wide
  %raw = nvvm.tcgen05.ld %tmem {shape = #nvvm.tcgen05_ldst_shape<shape_16x128b>} : !raw
  nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
  %acc = llvm.bitcast %raw : !raw to !wide
  cf.assert %go, "no rows"
  %small = arith.truncf %acc : !wide to vector<32xf8E4M3FN>
  %half = arith.truncf %acc : !wide to !narrow
  %last = scf.for %j = %i to %i step %i iter_args(%x = %scale) -> f32 {
    %lane = vector.extract %acc[0] : f32 from !wide
    %y = arith.maxnumf %x, %lane : f32
    scf.yield %y : f32
  }
  llvm.store %last, %out : f32, !llvm.ptr<1>
  scf.if %go {
    %bytes = arith.bitcast %small : vector<32xf8E4M3FN> to vector<32xi8>
    llvm.store %bytes, %row : vector<32xi8>, !llvm.ptr<1>
  }
  cf.br ^end(%n : i32)
^end(%m: i32):
  llvm.store %m, %out : i32, !llvm.ptr<1>
  gpu.return
}
}

// -----

!raw = vector<32xi32>
!wide = vector<32xf32>
!narrow = vector<32xf16>
gpu.module @m {
gpu.func @k(%out: !llvm.ptr<1>, %rows: memref<?x64xf16>, %tmem: !llvm.ptr<6>, %n: i32, %i: index, %go: i1, %scale: f32) kernel attributes {nvvm.maxnreg = 32 : i32} {
  %tid = nvvm.read.ptx.sreg.tid.x : i32
  %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !wide
  %raw = nvvm.tcgen05.ld %tmem {shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>} : !raw
  nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
  %acc = llvm.bitcast %raw : !raw to !wide
  %bias = vector.load %rows[%i, %i] {alignment = 16} : memref<?x64xf16>, !narrow
  %half = arith.truncf %acc : !wide to !narrow
  %sum = "arith.addf"(%half, %bias) : (!narrow, !narrow) -> !narrow
  %square = vector.shape_cast %sum : !narrow to vector<4x8xf16>
  %line = vector.extract %square[1] : vector<8xf16> from vector<4x8xf16>
  %mixed = vector.shuffle %sum, %line [0, 39, 31, -1] : !narrow, vector<8xf16>
  %rest = arith.remsi %tid, %n : i32
  %read = llvm.inline_asm "ld.global.u32 $0, [$1];", "=r,l" %out : (!llvm.ptr<1>) -> i32
  nvvm.tcgen05.st %tmem, %rest {shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>} : i32
  vector.store %mixed, %rows[%i, %i] : memref<?x64xf16>, vector<4xf16>
  llvm.store volatile %read, %row : i32, !llvm.ptr<1>
  gpu.return
}
}
