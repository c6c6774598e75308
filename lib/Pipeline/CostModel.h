//===- CostModel.h - How long a kernel's SASS takes -------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_COSTMODEL_H
#define TILEFIT_LIB_PIPELINE_COSTMODEL_H

#include "Toolchain/Sass.h"
#include "tilefit/Core/Resources.h"

namespace tilefit {

/// What tools/bench/calibrate fits. Times are in cycles, and rates in bytes a
/// cycle for one SM.
struct CostParameters {
  /// How often a loop is taken to run.
  double Trips = 7;
  double LoadLatency = 400, CopyLatency = 900, L2Latency = 250;
  double GlobalRate = 24, L2Rate = 32;
  /// The shares of L1 that spills and loads in flight can have.
  double SpillShare = 0.22, LoadShare = 0.75;
  /// The exponent of the norm that joins the bounds: 1 if nothing overlaps, and
  /// infinite if all does.
  double Overlap = 3;
};

/// What the largest carve-out leaves of L1: about this much, on every GPU.
inline constexpr uint64_t LeastL1Bytes = 28 << 10;

/// How a kernel fills an SM.
struct Residents {
  /// Both are at least 1.
  unsigned Blocks = 1, WarpsPerBlock = 1;
  /// What their shared memory leaves.
  uint64_t L1Bytes = 0;
};

/// For as many blocks as fit, but at most \p MaxBlocks.
Residents getResidents(const DeviceLimits &Device, const BlockUsage &Block,
                       unsigned MaxBlocks = ~0U);

/// Both figures are for a unit of work, so that unrolling changes neither. They
/// compare builds of one function, and mean nothing alone.
struct Cost {
  double Time = 1;
  double Instructions = 1;
  /// The most bytes that a thread is loading from global memory at once.
  unsigned InFlight = 0;
};

/// How many loops hold each instruction of \p F, or none if it never runs. A
/// subroutine lies as deep as its deepest call.
std::vector<std::optional<unsigned>> getLoopDepths(const sass::Function &F);

Cost estimateCost(const sass::Function &F, const Residents &SM,
                  const CostParameters &Parameters = {});

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_COSTMODEL_H
