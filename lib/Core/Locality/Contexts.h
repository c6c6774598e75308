//===- Contexts.h - The calling contexts to solve in ------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_LOCALITY_CONTEXTS_H
#define TILEFIT_LIB_CORE_LOCALITY_CONTEXTS_H

#include "AddressProgram.h"

namespace tilefit::locality {

/// A function, as one chain of calls reaches it.
struct Context {
  static constexpr unsigned None = ~0U;

  unsigned Function = 0;
  /// The kernel at the head of the chain, or None if it may be any.
  unsigned Kernel = None;
  /// The context that calls this one, unless this heads a chain.
  unsigned Parent = None;
  /// It stands for callers that the program does not show.
  bool Open = false;
  /// The context that each CallSite enters, or None.
  std::vector<unsigned> Callees;
};

/// Unfolds the call graph from every way into the program, so that each
/// function has at least one context. Recursion folds back into its chain, and
/// once a budget linear in the program is spent, calls share one context for
/// each callee.
std::vector<Context> unfoldCalls(const AddressProgram &Program);

/// A measure of \p F's size.
size_t getSize(const AddressFunction &F);

} // namespace tilefit::locality

#endif // TILEFIT_LIB_CORE_LOCALITY_CONTEXTS_H
