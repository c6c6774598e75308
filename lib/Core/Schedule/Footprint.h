//===- Footprint.h - Prove that two accesses never overlap ------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_FOOTPRINT_H
#define TILEFIT_LIB_CORE_SCHEDULE_FOOTPRINT_H

#include "Core/Analysis/ValueGraph.h"
#include <memory>

namespace tilefit {

/// What a kernel states about the shape of its CTA.
struct ThreadShape {
  /// %tid.x is below this.
  unsigned MaxX = 1024;
  /// The CTA has exactly MaxX threads, all along x.
  bool IsLinear = false;
};

/// The bytes [Address + Offset, Address + Offset + Bytes).
struct MemoryRange {
  ValueId Address = NoValue;
  int64_t Offset = 0;
  unsigned Bytes = 0;
  MemorySpace Space = MemorySpace::Generic;
};

/// Works out which bytes an access touches in each thread of a CTA. The graph
/// may grow between calls.
class Footprints {
public:
  Footprints(const ValueGraph &Graph, ThreadShape Threads);
  ~Footprints();

  /// Whether no thread's \p A overlaps any thread's \p B, its own included. The
  /// two must come from one pass through the same straight code.
  bool areDisjoint(const MemoryRange &A, const MemoryRange &B);

private:
  class Impl;
  std::unique_ptr<Impl> P;
};

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_SCHEDULE_FOOTPRINT_H
