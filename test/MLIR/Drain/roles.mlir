// Loads pass a barrier only if all threads provably meet at that very op, and no order
// changes that LLVM may round differently.
// RUN: %{variants} < %s | tilefit-mlir-opt --tilefit-drain=budget=56 %{remarks} | grep -o 'drain-[a-z-]*' \
// RUN:   | FileCheck %s

// VARIANT uniform_loop: scf.for %i = %zero to %blocks step %one { | }
// CHECK: drain-streamed
// VARIANT uniform_branch: %p = arith.cmpi eq, %blocks, %one : index ~ scf.if %p { | }
// CHECK-NEXT: drain-streamed
// VARIANT by_branch: scf.if %low { | } else { gpu.barrier }
// CHECK-NEXT: drain-{{held|cannot-fit}}
// VARIANT by_trips: scf.for %i = %zero to %tid step %one { | }
// CHECK-NEXT: drain-{{held|cannot-fit}}
// VARIANT by_result: %n = scf.for %j = %zero to %blocks step %one iter_args(%k = %one) -> index { scf.yield %tid : index } ~ scf.for %i = %zero to %n step %one { | }
// CHECK-NEXT: drain-{{held|cannot-fit}}
// VARIANT by_condition: scf.while : () -> () { | scf.condition(%low) } do { scf.yield }
// CHECK-NEXT: drain-{{held|cannot-fit}}
// VARIANT one_ahead: scf.if %low { gpu.barrier }
// CHECK-NEXT: drain-{{held|cannot-fit}}

// VARIANT reassoc: | | fastmath<reassoc>
// CHECK-NEXT: drain-would-round
// VARIANT far_product: %p = arith.mulf %given, %given : f32 ~ %far = vector.broadcast %p : f32 to vector<128xf32> ~ scf.for %i = %zero to %blocks step %one { | } | | %far //
// CHECK-NEXT: drain-would-round

// KERNEL
gpu.module @NAME {
  gpu.func @k(%out: !llvm.ptr<1>, %tmem: !llvm.ptr<6>, %given: f32) kernel {
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %tid = gpu.thread_id x
    %blocks = gpu.grid_dim x
    %low = arith.cmpi ult, %tid, %blocks : index
    <<1>>
    %raw = nvvm.tcgen05.ld %tmem {shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>} : vector<128xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %acc = vector.bitcast %raw : vector<128xi32> to vector<128xf32>
    %sum = arith.addf %acc, <<4>> %acc
      <<3>> : vector<128xf32>
    %half = arith.truncf %sum : vector<128xf32> to vector<128xbf16>
    gpu.barrier
    llvm.store %half, %out : vector<128xbf16>, !llvm.ptr<1>
    gpu.barrier
    <<2>>
    gpu.return
  }
}
