// An approximate division ends in a product, which ptxas fuses into a sum that
// it finds in the same block. A new order must not bring the two together.
// RUN: tilefit-mlir-opt --tilefit-drain=budget=56 %s %{remarks} | FileCheck %s --check-prefix=APART
// RUN: sed '/^ *cf.assert/d' %s | tilefit-mlir-opt --tilefit-drain=budget=56 %{remarks} \
// RUN:   | FileCheck %s --check-prefix=TOGETHER

// An exact division parts them too, since ptxas expands it into branches.
// RUN: sed '/^ *cf.assert/d; s/%one = .*/%one = arith.divf %divisor, %acc : !wide/' %s \
// RUN:   | tilefit-mlir-opt --tilefit-drain=budget=56 %{remarks} | FileCheck %s --check-prefix=APART

// APART:    [Missed] drain-would-round
// TOGETHER: [Passed] drain-held

!wide = vector<64xf32>
gpu.module @m {
  gpu.func @k(%out: !llvm.ptr<1>, %at: !llvm.ptr<6>, %ok: i1) kernel {
    %raw = nvvm.tcgen05.ld %at {shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>} : vector<64xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %acc = vector.bitcast %raw : vector<64xi32> to !wide
    %divisor = math.absf %acc : !wide
    %quotient = arith.divf %acc, %divisor fastmath<contract, afn> : !wide
    cf.assert %ok, "no columns"
    %one = arith.constant dense<1.0> : !wide
    %sum = arith.addf %quotient, %one fastmath<contract> : !wide
    nvvm.tcgen05.fence #nvvm.tcgen05_fence<before>
    %half = arith.truncf %sum : !wide to vector<64xf16>
    llvm.store %half, %out : vector<64xf16>, !llvm.ptr<1>
    gpu.return
  }
}
