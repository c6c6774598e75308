// A tile that is converted inside one branch gets a branch for each chunk.
// REQUIRES: clang, ptxas, numpy

// RUN: %{cuda-to-ir} %s -o %t.ll
// RUN: %tilefit-opt -passes=tilefit-drain -pass-remarks=tilefit -pass-remarks-missed=tilefit \
// RUN:   < %t.ll -S -o %t.new.ll 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: FileCheck %s < %t.new.ll
// RUN: %{llc} %t.ll -o %t.ptx
// RUN: %{llc} %t.new.ll -o %t.new.ptx

// RUN: %{ptxas} -e rows %t.ptx 2>&1 | FileCheck %s --check-prefix=SPILLS
// RUN: %{ptxas} -e rows,looped %t.new.ptx 2>&1 | FileCheck %s --check-prefix=FITS
// SPILLS: {{[1-9][0-9]*}} bytes spill stores
// FITS-COUNT-2: {{ }}0 bytes spill stores

// DEFINE: %{compare} = %emulate compare --schedules 1 --threads 32 %t.ptx %t.new.ptx --arg 2=0 --arg 3=21
// RUN: %{compare} --kernel rows
// RUN: %{compare} --kernel looped
// RUN: %{compare} --kernel nested
// RUN: %{compare} --kernel fused
// RUN: %{compare} --kernel inPlace --arg 1=@0+16

// A second run changes nothing.
// RUN: %tilefit-opt -passes=tilefit-drain < %t.new.ll -S -o %t.twice.ll
// RUN: opt < %t.new.ll -S | diff - %t.twice.ll

#include "Inputs/drain.cuh"

constexpr int Width = 96;

#define DRAIN(NAME)                                                            \
  KERNEL(64) NAME(Words *out, const float *in, unsigned base, unsigned count)
#define EACH(STEP) _Pragma("unroll") for (int i = 0; i < Width; i += STEP)
#define STORE(ROW) out[(ROW) * (Width / 8) + i / 8] = narrow8(tile + i)

DEVICE void load(float *tile, unsigned base) {
  EACH(16) load16(tile + i, warpBase(base) + i);
  waitForLoads();
}

// REMARK: drain of 96 registers is now streamed
// CHECK-LABEL: @rows(
// CHECK: tcgen05.ld
// CHECK: br i1
// CHECK: store
// CHECK: pm.event.mask
// CHECK: tcgen05.ld
// CHECK: br i1
// CHECK: store
DRAIN(rows) {
  float tile[Width];
  load(tile, base);
  if (threadId() >= count)
    return;
  EACH(1) tile[i] = __builtin_fmaxf(tile[i] * 3, 0);
  EACH(8) STORE(threadId());
}

// Only the threads that take the branch may load the factor, so a phi hands it
// on to the later pieces.
// REMARK: is now streamed
// CHECK-LABEL: @looped(
// CHECK: phi float {{.*}}poison
DRAIN(looped) {
#pragma nounroll
  for (unsigned row = threadId(), trip = 0; trip < count % 3 + 2;
       ++trip, row += 32) {
    float tile[Width];
    load(tile, base + trip);
    if (row % 29 < count) {
      float factor = in[row / count];
      EACH(1) tile[i] *= factor;
      EACH(8) STORE(row);
    }
  }
}

// Branches within the arm: some move whole, and the last leaves the arm.
// REMARK: is now streamed
// CHECK-LABEL: @nested(
// CHECK: pm.event.mask
DRAIN(nested) {
  float tile[Width];
  load(tile, base);
  if (threadId() < count && in[threadId()] > 0)
    EACH(8) if ((threadId() * 2654435761U >> i / 8) & 1) STORE(threadId());
}

// Each product stays with its sum, or the results would differ.
// REMARK: is now streamed
// CHECK-LABEL: @fused(
// CHECK: pm.event.mask
DRAIN(fused) {
  float tile[Width];
  load(tile, base);
  if (threadId() < count)
    EACH(8) {
      _Pragma("unroll") for (int j = i; j < i + 8; ++j) tile[j] =
          tile[j] * 3 + in[j];
      STORE(threadId());
    }
}

// No store may pass a load that it may overlap.
// REMARK: is now streamed
// CHECK-LABEL: @inPlace(
// CHECK: pm.event.mask
DRAIN(inPlace) {
  float tile[Width];
  load(tile, base);
  if (threadId() < count) {
    float last = in[threadId() * Width / 2];
    EACH(8) {
      tile[i] = last;
      STORE(threadId());
      last = in[threadId() * Width / 2 + i / 2];
    }
  }
}

// What follows is left alone. Here the join can tell which way it went.
// CHECK-LABEL: @counted(
// CHECK-NOT: pm.event.mask
DRAIN(counted) {
  float tile[Width];
  load(tile, base);
  unsigned mark = 0;
  if (threadId() < count) {
    EACH(8) STORE(threadId());
    mark = out[4096].x;
  }
  out[threadId() + 2048].x = mark;
}

// CHECK-LABEL: @twoSided(
// CHECK-NOT: pm.event.mask
DRAIN(twoSided) {
  float tile[Width];
  load(tile, base);
  if (threadId() < count)
    EACH(8) STORE(threadId());
  else
    __nvvm_membar_gl();
}

// CHECK-LABEL: @synchronized(
// CHECK-NOT: pm.event.mask
DRAIN(synchronized) {
  float tile[Width];
  load(tile, base);
  if (threadId() < count) {
    __nvvm_bar_warp_sync((1U << count) - 1);
    EACH(8) STORE(threadId());
  }
}

// No load may sink past the release, and no store rise above it.
// CHECK-LABEL: @released(
// CHECK-NOT: pm.event.mask
// CHECK: ret void
DRAIN(released) {
  float tile[Width];
  load(tile, base);
  asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
  if (threadId() < count) {
    float factor = in[0];
    EACH(1) tile[i] *= factor;
    EACH(8) STORE(threadId());
  }
}
