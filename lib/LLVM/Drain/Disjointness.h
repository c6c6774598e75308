//===- Disjointness.h - Prove that two accesses do not overlap --*- C++ -*-===//
//
// LLVM's alias analysis speaks of one thread. The planner needs an answer for
// any two threads of a CTA, which run the same instructions in step.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_DISJOINTNESS_H
#define TILEFIT_LIB_LLVM_DRAIN_DISJOINTNESS_H

#include "Core/Schedule/Footprint.h"
#include "Drain/FunctionModel.h"
#include "Localize/IRValueBuilder.h"

namespace tilefit {

class Disjointness {
public:
  Disjointness(const llvm::Function &F, const FunctionModel &Model,
               EffectReader &Effects);

  /// See DrainFunction::AreDisjoint.
  bool areDisjoint(unsigned OpA, unsigned OpB);

private:
  struct Target {
    MemoryRange Range;
    /// The object that the address is based on, or null.
    const llvm::Value *Object = nullptr;
  };

  Target getTarget(unsigned Op);

  const FunctionModel &Model;
  EffectReader &Effects;
  ValueGraph Graph;
  IRValueBuilder Values;
  Footprints Bytes;
  llvm::DenseMap<unsigned, Target> Targets;
};

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_DISJOINTNESS_H
