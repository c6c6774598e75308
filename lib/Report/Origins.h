//===- Origins.h - Lines in the user's own file -----------------*- C++ -*-===//

#ifndef TILEFIT_LIB_REPORT_ORIGINS_H
#define TILEFIT_LIB_REPORT_ORIGINS_H

#include "Pipeline/Locator.h"

namespace tilefit::report {

/// Follows `inlined_at` out of the toolkit's and the libraries' headers.
class Origins {
public:
  Origins(const ptx::Module &M, Locator &Places) : M(M), Places(Places) {}

  /// \p S is a statement of the module.
  Site locate(const ptx::Statement &S);

private:
  void follow(const ptx::Function &F);

  const ptx::Module &M;
  Locator &Places;
  /// For each `.loc` of the functions seen so far.
  llvm::DenseMap<const ptx::SourceLine *, ptx::SourceLine> Chosen;
};

/// The function that holds \p S.
const ptx::Function &getParent(const ptx::Module &M, const ptx::Statement &S);

} // namespace tilefit::report

#endif // TILEFIT_LIB_REPORT_ORIGINS_H
