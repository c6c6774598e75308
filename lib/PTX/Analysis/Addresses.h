//===- Addresses.h - Describing PTX to the solver ---------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_ADDRESSES_H
#define TILEFIT_LIB_PTX_ANALYSIS_ADDRESSES_H

#include "Core/Locality/AddressProgram.h"
#include "PTX/IR/TextEdits.h"
#include "ValueBuilder.h"

namespace tilefit::ptx {

/// Whether \p S is a bulk copy from global memory to `.shared::cluster`.
bool isClusterCopy(const Statement &S);

/// Gives such a copy its CTA form.
void rewriteToCTAForm(const Statement &Copy, TextEdits &Edits);

/// Adds the steps, calls, copies and accesses of \p F, a function or a piece of
/// inline asm, to \p Into, whose graph \p Builder must be adding to. All are in
/// text order, and each callee is Unknown. Inline asm adds no calls.
void describeBody(const Function &F, ValueBuilder &Builder,
                  AddressFunction &Into);

/// Whether \p F declares a variable that a second copy of it would not share.
bool ownsStaticVariable(const Function &F);

/// A module as the solver sees it. An Origin is as in ValueBuilder.
struct ModuleAddresses {
  AddressProgram Program;
  /// For each of the program's functions, its definition.
  std::vector<const Function *> Functions;

  /// Describes up to \p Threads functions at once.
  explicit ModuleAddresses(const Module &M, unsigned Threads = 1);
};

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_ADDRESSES_H
