// What stands between the loads and their stores decides what may move.
// REQUIRES: numpy
// RUN: tilefit-mlir-opt --tilefit-drain %s | FileCheck %s
// RUN: tilefit-mlir-opt --tilefit-drain %s %{remarks} | FileCheck %s --check-prefix=REMARK
// RUN: %{to-ptx} sm_100a %s > %t.before.ptx
// RUN: %{fit-to-ptx} sm_100a %s no-llvm-passes > %t.ptx
// RUN: FileCheck %s --check-prefix=PTX < %t.ptx
// RUN: %emulate compare --schedules 1 --kernel overwritten %t.before.ptx %t.ptx
// RUN: %emulate compare --schedules 1 --kernel guarded %t.before.ptx %t.ptx
// RUN: %emulate compare --schedules 1 --kernel fused %t.before.ptx %t.ptx

!tmem = !llvm.ptr<6>
!wide = vector<128xf32>
!narrow = vector<128xbf16>
#shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>
gpu.module @m {
  // A drain that fits is left alone.
  // CHECK-LABEL: @fits(
  // CHECK: nvvm.tcgen05.ld {{.*}} vector<128xi32>
  // CHECK-NOT: pmevent
  // PTX-LABEL: .entry fits(
  // PTX: .x128.b32
  // PTX-NOT: pmevent
  // REMARK: [Analysis] {{.*}}Function=fits
  gpu.func @fits(%out: !llvm.ptr<1>, %scale: f32) kernel
      attributes {nvvm.maxnreg = 255 : i32, nvvm.reqntid = array<i32: 32>} {
    %tid = nvvm.read.ptx.sreg.tid.x : i32
    %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !narrow
    %zero = arith.constant 0 : i32
    %tmem = llvm.inttoptr %zero : i32 to !tmem
    %raw = nvvm.tcgen05.ld %tmem {shape = #shape} : vector<128xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %acc = vector.bitcast %raw : vector<128xi32> to !wide
    %half = arith.truncf %acc : !wide to !narrow
    llvm.store %half, %row : !narrow, !llvm.ptr<1>
    gpu.return
  }

  // The budget is that of the setmaxnreg in force.
  // CHECK-LABEL: @raised(
  // CHECK: nvvm.tcgen05.ld {{.*}} vector<128xi32>
  // CHECK-NOT: pmevent
  // PTX-LABEL: .entry raised(
  // PTX: .x128.b32
  // PTX-NOT: pmevent
  // REMARK: [Analysis] {{.*}}Function=raised
  gpu.func @raised(%out: !llvm.ptr<1>, %scale: f32) kernel
      attributes {nvvm.maxnreg = 128 : i32, nvvm.reqntid = array<i32: 32>} {
    %tid = nvvm.read.ptx.sreg.tid.x : i32
    %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !narrow
    %zero = arith.constant 0 : i32
    %tmem = llvm.inttoptr %zero : i32 to !tmem
    nvvm.setmaxregister increase 232
    %raw = nvvm.tcgen05.ld %tmem {shape = #shape} : vector<128xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %acc = vector.bitcast %raw : vector<128xi32> to !wide
    %half = arith.truncf %acc : !wide to !narrow
    llvm.store %half, %row : !narrow, !llvm.ptr<1>
    gpu.return
  }

  // No load sinks past a write to tensor memory, but its conversion rises.
  // CHECK-LABEL: @overwritten(
  // CHECK: arith.truncf
  // CHECK: nvvm.pmevent
  // CHECK: nvvm.tcgen05.st
  // CHECK-NOT: nvvm.tcgen05.ld
  // PTX-LABEL: .entry overwritten(
  // PTX: pmevent
  // PTX: tcgen05.st
  // PTX-NOT: tcgen05.ld
  // REMARK: [Passed] {{.*}}Function=overwritten
  gpu.func @overwritten(%out: !llvm.ptr<1>, %scale: f32) kernel
      attributes {nvvm.maxnreg = 128 : i32, nvvm.reqntid = array<i32: 32>} {
    %tid = nvvm.read.ptx.sreg.tid.x : i32
    %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !narrow
    %zero = arith.constant 0 : i32
    %tmem = llvm.inttoptr %zero : i32 to !tmem
    %raw = nvvm.tcgen05.ld %tmem {shape = #shape} : vector<128xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %acc = vector.bitcast %raw : vector<128xi32> to !wide
    nvvm.tcgen05.st %tmem, %tid {shape = #shape} : i32
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<store>
    %half = arith.truncf %acc : !wide to !narrow
    llvm.store %half, %row : !narrow, !llvm.ptr<1>
    gpu.return
  }

  // Empty asm keeps LLVM from sinking the conversion into the branch.
  // CHECK-LABEL: @guarded(
  // CHECK: arith.truncf
  // CHECK: llvm.inline_asm has_side_effects ""
  // CHECK: nvvm.pmevent
  // CHECK: scf.if
  // CHECK-NOT: nvvm.tcgen05.ld
  // PTX-LABEL: .entry guarded(
  // PTX: cvt.rn.bf16
  // PTX: pmevent
  // PTX: tcgen05.ld
  // REMARK: [Passed] {{.*}}Function=guarded
  gpu.func @guarded(%out: !llvm.ptr<1>, %scale: f32) kernel
      attributes {nvvm.maxnreg = 128 : i32, nvvm.reqntid = array<i32: 32>} {
    %tid = nvvm.read.ptx.sreg.tid.x : i32
    %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !narrow
    %zero = arith.constant 0 : i32
    %tmem = llvm.inttoptr %zero : i32 to !tmem
    %raw = nvvm.tcgen05.ld %tmem {shape = #shape} : vector<128xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %acc = vector.bitcast %raw : vector<128xi32> to !wide
    %odd = arith.trunci %tid : i32 to i1
    %half = arith.truncf %acc : !wide to !narrow
    scf.if %odd {
      llvm.store %half, %row : !narrow, !llvm.ptr<1>
    }
    gpu.return
  }

  // A product stays with the sum that it is fused into.
  // CHECK-LABEL: @fused(
  // CHECK: nvvm.pmevent
  // PTX-LABEL: .entry fused(
  // PTX-NOT: mul.rn.f32
  // PTX: fma.rn.f32
  // PTX-NOT: mul.rn.f32
  // REMARK: [Passed] {{.*}}Function=fused
  gpu.func @fused(%out: !llvm.ptr<1>, %scale: f32) kernel
      attributes {nvvm.maxnreg = 128 : i32, nvvm.reqntid = array<i32: 32>} {
    %tid = nvvm.read.ptx.sreg.tid.x : i32
    %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !narrow
    %zero = arith.constant 0 : i32
    %tmem = llvm.inttoptr %zero : i32 to !tmem
    %raw = nvvm.tcgen05.ld %tmem {shape = #shape} : vector<128xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %acc = vector.bitcast %raw : vector<128xi32> to !wide
    %odd = arith.trunci %tid : i32 to i1
    %shift = scf.if %odd -> f32 {
      %own = llvm.load %row : !llvm.ptr<1> -> f32
      scf.yield %own : f32
    } else {
      scf.yield %scale : f32
    }
    %bias = vector.broadcast %shift : f32 to !wide
    %factor = vector.broadcast %scale : f32 to !wide
    %product = arith.mulf %acc, %factor fastmath<contract> : !wide
    %sum = arith.addf %product, %bias fastmath<contract> : !wide
    %half = arith.truncf %sum : !wide to !narrow
    llvm.store %half, %row : !narrow, !llvm.ptr<1>
    gpu.return
  }

  // Whether LLVM fuses this pair depends on what it sinks.
  // CHECK-LABEL: @apart(
  // CHECK: nvvm.tcgen05.ld {{.*}} vector<128xi32>
  // CHECK-NOT: pmevent
  // PTX-LABEL: .entry apart(
  // PTX: .x128.b32
  // PTX-NOT: pmevent
  // REMARK: [Missed] drain-would-round{{.*}}Function=apart
  gpu.func @apart(%out: !llvm.ptr<1>, %scale: f32) kernel
      attributes {nvvm.maxnreg = 128 : i32, nvvm.reqntid = array<i32: 32>} {
    %tid = nvvm.read.ptx.sreg.tid.x : i32
    %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !narrow
    %zero = arith.constant 0 : i32
    %tmem = llvm.inttoptr %zero : i32 to !tmem
    %raw = nvvm.tcgen05.ld %tmem {shape = #shape} : vector<128xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %acc = vector.bitcast %raw : vector<128xi32> to !wide
    %odd = arith.trunci %tid : i32 to i1
    %factor = vector.broadcast %scale : f32 to !wide
    %product = arith.mulf %acc, %factor fastmath<contract> : !wide
    scf.if %odd {
      llvm.store %scale, %row : f32, !llvm.ptr<1>
    }
    %sum = arith.addf %product, %acc fastmath<contract> : !wide
    %half = arith.truncf %sum : !wide to !narrow
    llvm.store %half, %row : !narrow, !llvm.ptr<1>
    gpu.return
  }

  // Nothing crosses an instruction that is not known.
  // CHECK-LABEL: @opaque(
  // CHECK: nvvm.tcgen05.ld {{.*}} vector<128xi32>
  // CHECK-NOT: pmevent
  // PTX-LABEL: .entry opaque(
  // PTX: .x128.b32
  // PTX-NOT: pmevent
  // REMARK: [Missed] {{.*}}Function=opaque
  gpu.func @opaque(%out: !llvm.ptr<1>, %scale: f32) kernel
      attributes {nvvm.maxnreg = 128 : i32, nvvm.reqntid = array<i32: 32>} {
    %tid = nvvm.read.ptx.sreg.tid.x : i32
    %row = llvm.getelementptr %out[%tid] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !narrow
    %zero = arith.constant 0 : i32
    %tmem = llvm.inttoptr %zero : i32 to !tmem
    %raw = nvvm.tcgen05.ld %tmem {shape = #shape} : vector<128xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %acc = vector.bitcast %raw : vector<128xi32> to !wide
    llvm.inline_asm has_side_effects "novel.op;", "" : () -> ()
    %half = arith.truncf %acc : !wide to !narrow
    llvm.store %half, %row : !narrow, !llvm.ptr<1>
    gpu.return
  }
}
