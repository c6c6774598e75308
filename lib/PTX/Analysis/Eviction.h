//===- Eviction.h - Which values may leave their registers ------*- C++ -*-===//
//
// What Recompute and Park both ask before they take a value out of its register
// and bring it back later.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_EVICTION_H
#define TILEFIT_LIB_PTX_ANALYSIS_EVICTION_H

#include "FunctionAnalyses.h"
#include "llvm/ADT/BitVector.h"

namespace tilefit::ptx {

/// Whether every cycle of the function is a loop, and every branch is known.
bool hasPlainControlFlow(FunctionAnalyses &Analyses);

/// The registers whose reads and writes must stay just as they are:
///  - those that a wgmma uses after it has been issued, and their copies, which
///    ptxas keeps in the same place;
///  - products and quotients that ptxas may fuse with a sum, which would round
///    otherwise;
///  - opaque zeros, which the validator knows by their writes;
///  - vectors, and a function's own parameters and results.
llvm::BitVector findPinnedRegisters(FunctionAnalyses &Analyses);

/// The weight of a general register. Uniform values and predicates weigh less,
/// as only some of them overflow into one.
inline constexpr unsigned FullWeight = 4;

/// By register. Constants and a kernel's parameters weigh nothing.
std::vector<unsigned> getEvictionWeights(FunctionAnalyses &Analyses);

/// How far pressure is to come down.
struct PressureLimit {
  /// The registers that a thread has at the function's entry.
  unsigned Budget = 0;
  /// Those to leave for ptxas's own temporaries, in percent.
  unsigned Margin = 0;

  /// The weight by which \p Live is over, where a thread has \p Registers.
  int getExcess(unsigned Live, unsigned Registers) const {
    // ptxas keeps two registers of any budget for itself.
    return int(Live) - int(FullWeight * (Registers - 2) * (100 - Margin) / 100);
  }
};

/// A guess at how often \p Block runs.
uint64_t getFrequency(const LoopNest &Loops, unsigned Block);

/// The first statement that belongs to Body[\p Index]: a pragma speaks of the
/// instruction after it.
unsigned getInsertionPoint(const Function &F, unsigned Index);

/// The statement before which code runs once on entry: the first that is no
/// declaration.
unsigned getEntryPoint(const Function &F);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_EVICTION_H
