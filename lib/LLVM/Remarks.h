//===- Remarks.h - Findings as optimization remarks -------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_REMARKS_H
#define TILEFIT_LIB_LLVM_REMARKS_H

#include "tilefit/Core/Finding.h"

namespace llvm {
class Instruction;
} // namespace llvm

namespace tilefit {

/// Reports \p Report at \p Site under the pass name "tilefit": a rewrite as a
/// passed remark, a refusal or a warning as a missed one, a note as an
/// analysis.
void emitRemark(const llvm::Instruction &Site, const Finding &Report);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_REMARKS_H
