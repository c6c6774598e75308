// Given a ptxas, the pipeline keeps only the rewrites that the judge accepts.
// REQUIRES: ptxas, numpy
// DEFINE: %{opt} = tilefit-mlir-opt --remarks-filter=tilefit
// RUN: %{opt} --tilefit=ptxas=ptxas %s -o %t.mlir 2>&1 | FileCheck %s
// CHECK: copy-localized
// CHECK: drain-held{{.*}}Function=tight{{.*}}; ptxas reports 0 spill bytes, down from
// RUN: %{fit-to-ptx} attached %s --module=1 no-llvm-passes budget=255 > %t.before.ptx
// RUN: %{fit-to-ptx} attached %t.mlir --module=1 no-llvm-passes budget=255 > %t.ptx
// RUN: not grep pmevent %t.before.ptx && grep pmevent %t.ptx
// RUN: %emulate compare %t.before.ptx %t.ptx --kernel tight --arg 1=0 --threads 32 --schedules 1

// DEFINE: %{biased} = TILEFIT_CACHE=off TILEFIT_NVDISASM=false TILEFIT_PTXAS=%{inputs}/biased-ptxas %{opt} --tilefit %s
// RUN: env VICTIM=tight DISLIKED=pmevent %{biased} 2>&1 | FileCheck %s --check-prefix=DRAIN --implicit-check-not=nvvm.pmevent
// DRAIN: drain-no-gain
// RUN: env VICTIM=fetch DISLIKED=shared::cta.global %{biased} 2>&1 | FileCheck %s --check-prefix=COPY --implicit-check-not=copy-localized
// COPY: copy-passed-over{{.*}}otherwise ptxas would spill 9000 bytes

// The LLVM passes of tilefit-lower-to-nvvm do not bring back what it passes over.
// RUN: env VICTIM=tight DISLIKED=pmevent TILEFIT_CACHE=off TILEFIT_NVDISASM=false \
// RUN:   %{fit-to-ptx} --whole attached %s ptxas=%{inputs}/biased-ptxas --module=1 | diff %t.before.ptx -

// With nothing to compile for, the model decides.
// RUN: sed 's/ \[#nvvm.target.*\]//' %s | %{opt} --tilefit=ptxas=ptxas 2>&1 | FileCheck %s --check-prefix=NO-TARGET
// NO-TARGET: not-measured{{.*}}the gpu.module has no target
// NO-TARGET: nvvm.pmevent
// RUN: %{opt} '--tilefit=ptxas=ptxas %{sm_120a}' %S/Localize/launch.mlir 2>&1 | FileCheck %s --check-prefix=LOOSE
// LOOSE: not-measured{{.*}}this code is in no gpu.module
// LOOSE: copy-localized

gpu.module @copies [#nvvm.target<chip = "sm_120a", features = "+ptx88">] {
  llvm.mlir.global private @tile() {addr_space = 3 : i32, alignment = 128 : i64} : !llvm.array<256 x i8>
  llvm.mlir.global private @ready() {addr_space = 3 : i32, alignment = 8 : i64} : i64
  gpu.func @fetch(%from: !llvm.ptr<1>, %bytes: i32) kernel {
    %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
    %ready = llvm.mlir.addressof @ready : !llvm.ptr<3>
    %to = llvm.addrspacecast %tile : !llvm.ptr<3> to !llvm.ptr<7>
    nvvm.cp.async.bulk.shared.cluster.global %to, %from, %ready, %bytes : !llvm.ptr<7>, !llvm.ptr<1>
    gpu.return
  }
}

gpu.module @drains [#nvvm.target<chip = "sm_100a", features = "+ptx88">] {
  gpu.func @tight(%out: !llvm.ptr<1>, %tmem: !llvm.ptr<6>) kernel attributes {nvvm.maxnreg = 88 : i32} {
    %thread = nvvm.read.ptx.sreg.tid.x : i32
    %next = llvm.getelementptr %tmem[64] : (!llvm.ptr<6>) -> !llvm.ptr<6>, i8
    %low = nvvm.tcgen05.ld %tmem {shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>} : vector<64xi32>
    %high = nvvm.tcgen05.ld %next {shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>} : vector<64xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    %at = llvm.getelementptr %out[%thread] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, vector<64xi32>
    %sum = arith.addi %low, %high : vector<64xi32>
    llvm.store %sum, %at {alignment = 16 : i64} : vector<64xi32>, !llvm.ptr<1>
    gpu.return
  }
}
