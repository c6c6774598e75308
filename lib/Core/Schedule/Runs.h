//===- Runs.h - Straight runs of code that hold a drain ---------*- C++ -*-===//
//
// Drains span blocks: CuTe puts an assert between loads, and erf has a branch
// for each element. A run makes such code straight again. Its blocks all
// execute together, and the control flow between two of them is one unit.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_RUNS_H
#define TILEFIT_LIB_CORE_SCHEDULE_RUNS_H

#include "DrainPlanner.h"
#include "llvm/ADT/ArrayRef.h"

namespace tilefit::drain {

/// Fewer loaded bits than these are no tile.
inline constexpr uint64_t MinTileBits = 16 * RegisterBits;

/// The ops that move as one.
struct Unit {
  DrainStep Step;
  Effect Effects = Effect::None;
  /// In an order in which they may execute.
  llvm::SmallVector<unsigned, 1> Ops;
  /// Loads a part of the tile.
  bool IsSource = false;
};

struct Run {
  std::vector<Unit> Units;
  /// The run ends in Blocks[EndBlock], just before Ops[EndOp].
  unsigned EndBlock = 0, EndOp = 0;
  /// Whether a tensor-memory load from elsewhere may be in flight on entry.
  bool MayInheritLoads = false;
  /// The variables that are live after the run, and the registers it may use.
  /// Both come from analyzeRegisters.
  std::vector<unsigned> LiveOut;
  unsigned Budget = 0;
  /// Holds no drain, but may hold an element-wise region; see Regions.h.
  bool IsRegion = false;
};

/// The runs that load from tensor memory, that load a large tile from ordinary
/// memory and narrow it, or that may be regions. They are disjoint, and in the
/// order of Ops.
std::vector<Run> findRuns(const DrainFunction &F);

void analyzeRegisters(const DrainFunction &F, llvm::MutableArrayRef<Run> Runs);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_RUNS_H
