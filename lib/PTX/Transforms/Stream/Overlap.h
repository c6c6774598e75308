//===- Overlap.h - Whether two PTX accesses are disjoint --------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_STREAM_OVERLAP_H
#define TILEFIT_LIB_PTX_TRANSFORMS_STREAM_OVERLAP_H

#include "Core/Schedule/Footprint.h"
#include "PTX/Analysis/ValueBuilder.h"

namespace tilefit::ptx {

class OverlapAnalysis {
public:
  OverlapAnalysis(const Module &M, FunctionAnalyses &Analyses);

  /// As DrainFunction::AreDisjoint.
  bool areDisjoint(const Statement &A, const Statement &B);

private:
  MemoryRange getRange(const Statement &S);

  ValueGraph Graph;
  ValueBuilder Values;
  Footprints Prints;
  llvm::DenseMap<const Statement *, MemoryRange> Ranges;
};

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_STREAM_OVERLAP_H
