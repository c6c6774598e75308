// Given a ptxas, the plugin keeps only the rewrites that the judge accepts.
// REQUIRES: clang, ptxas, numpy

// DEFINE: %{flags} = %{device} --cuda-gpu-arch=sm_100a -O3 %s
// DEFINE: %{remarks} = -Rpass=tilefit -Rpass-missed=tilefit -Rpass-analysis=tilefit
// RUN: clang %{flags} -o %t.stock.ptx
// RUN: env TILEFIT_PTXAS=ptxas %tilefit-clang %{flags} %{remarks} -o %t.ptx 2>&1 | FileCheck %s
// RUN: %emulate compare %t.stock.ptx %t.ptx --kernel first --arg 1=0 --schedules 1
// CHECK-COUNT-2: drain of 96 registers is now {{.*}}; ptxas reports 0 spill bytes, down from
// CHECK: drain of 96 registers fits

// One kernel's loss costs the others nothing. With no SASS to read, the log
// decides.
// DEFINE: %{biased} = env TILEFIT_CACHE=off TILEFIT_NVDISASM=false VICTIM=first DISLIKED=pmevent TILEFIT_PTXAS=%{inputs}/biased-ptxas
// RUN: %{biased} %tilefit-clang %{flags} %{remarks} -o %t.biased.ptx 2>&1 | FileCheck %s --check-prefix=LOSS
// RUN: FileCheck %s --check-prefix=ONE < %t.biased.ptx
// LOSS: drain is left alone: ptxas reports {{[0-9]+}} spill bytes, and no schedule that was tried does better
// ONE: .entry first
// ONE-NOT: pmevent
// ONE: .entry second
// ONE: pmevent
// ONE: .entry roomy
// ONE-NOT: pmevent

// opt takes it as an option. A stated budget is not ptxas's to judge.
// RUN: clang %{flags} -emit-llvm -o %t.ll
// DEFINE: %{opt} = %tilefit-opt -pass-remarks=tilefit -pass-remarks-missed=tilefit -disable-output
// RUN: %{opt} %t.ll '-passes=tilefit<ptxas=ptxas>' 2>&1 | grep 'down from'
// RUN: %{opt} %t.ll '-passes=tilefit<ptxas=false;budget=64>' 2>&1 | FileCheck %s --check-prefix=MODEL
// RUN: env TILEFIT_PTXAS=false %{opt} %t.ll '-passes=tilefit<no-measure>' 2>&1 | FileCheck %s --check-prefix=MODEL
// MODEL-NOT: model alone
// MODEL: is now {{.*}} with a budget of 64{{( \(.*)?$}}

// RUN: %{opt} %t.ll '-passes=tilefit<ptxas=false>' 2>&1 | FileCheck %s --check-prefix=BROKEN
// RUN: sed 's/"target-cpu"="[^"]*"//' %t.ll | %{opt} '-passes=tilefit<ptxas=ptxas>' 2>&1 | FileCheck %s --check-prefix=BROKEN
// BROKEN: rewrites are chosen by the model alone, because {{ptxas rejects|no function names its target-cpu}}
// BROKEN: is now
// RUN: not %{opt} %t.ll '-passes=tilefit<ptxas=%t.missing>' 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: missing: no such program

#include "../Drain/Inputs/drain.cuh"

DEVICE void drain(Words *out, unsigned base) {
  float tile[96];
#pragma unroll
  for (int i = 0; i < 96; i += 16) {
    if (base + i == 1000)
      __builtin_trap();
    load16(tile + i, warpBase(base) + i);
  }
  waitForLoads();
#pragma unroll
  for (int i = 0; i < 96; i += 8)
    out[threadId() * 12 + i / 8] = narrow8(tile + i);
}

KERNEL(64) first(Words *out, unsigned base) { drain(out, base); }
KERNEL(64) second(Words *out, unsigned base) { drain(out, base); }
KERNEL(128) roomy(Words *out, unsigned base) { drain(out, base); }
