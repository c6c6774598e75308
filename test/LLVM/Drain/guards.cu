// A drain with an assert between its loads, as clang compiles it.
// REQUIRES: clang, ptxas, numpy

// RUN: %{cuda-to-ir} %s -o %t.ll
// RUN: %tilefit-opt -passes=tilefit-drain %t.ll -S -o %t.new.ll
// RUN: %{llc} %t.ll -o %t.ptx
// RUN: %{llc} %t.new.ll -o %t.new.ptx
// RUN: %{ptxas} %t.ptx 2>&1 | FileCheck %s --check-prefix=SPILLS
// RUN: %{ptxas} %t.new.ptx 2>&1 | FileCheck %s --check-prefix=FITS
// RUN: %emulate compare %t.ptx %t.new.ptx --arg 1=0 --arg 2=512
// RUN: %emulate compare %t.ptx %t.new.ptx --arg 1=0 --arg 2=100 --expect-trap

// SPILLS: {{[1-9][0-9]*}} bytes spill stores
// FITS-NOT: {{[1-9][0-9]*}} bytes spill stores
// FITS: {{ }}0 bytes spill stores
// FITS-NOT: {{[1-9][0-9]*}} bytes spill stores

// A second run changes nothing.
// RUN: %tilefit-opt -passes=tilefit-drain < %t.new.ll -S -o %t.twice.ll
// RUN: opt < %t.new.ll -S | diff - %t.twice.ll

// Debug information changes no decision, and its records survive.
// RUN: %{cuda-to-ir} -g --cuda-noopt-device-debug %s -o %t.g.ll
// RUN: %tilefit-opt -passes=tilefit-drain < %t.g.ll -S -o %t.g.new.ll
// RUN: opt -strip-debug < %t.g.new.ll | %{llc} -o %t.g.ptx
// RUN: opt -strip-debug < %t.g.ll | %tilefit-opt -passes=tilefit-drain \
// RUN:   | %{llc} | diff - %t.g.ptx
// RUN: grep -c '#dbg_' %t.g.ll > %t.records
// RUN: grep -c '#dbg_' %t.g.new.ll | diff - %t.records

#include "Inputs/drain.cuh"

KERNEL(128) guarded(Words *out, unsigned base, unsigned columns) {
  float tile[160];
#pragma unroll
  for (int i = 0; i < 160; i += 16) {
    ASSERT(i + 16 <= columns);
    load16(tile + i, warpBase(base) + i);
  }
  waitForLoads();
#pragma unroll
  for (int i = 0; i < 160; i += 8)
    out[threadId() * 20 + i / 8] = narrow8(tile + i);
}
