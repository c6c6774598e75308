//===- Overlap.h - Whether two accesses may touch one byte ------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_VERIFY_OVERLAP_H
#define TILEFIT_LIB_PTX_VERIFY_OVERLAP_H

#include "PTX/IR/Module.h"
#include <memory>

namespace tilefit::ptx::verify {

class Overlap {
public:
  Overlap(const Module &M, const Function &F);
  ~Overlap();

  /// Whether \p A in any thread of a CTA may touch a byte that \p B does in
  /// any. No loop may begin or end between the two.
  bool mayOverlap(const Statement &A, const Statement &B);

private:
  class Impl;
  const Module &M;
  const Function &F;
  std::unique_ptr<Impl> Addresses;
};

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_OVERLAP_H
