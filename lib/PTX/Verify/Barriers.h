//===- Barriers.h - Barriers at which all threads meet ----------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_VERIFY_BARRIERS_H
#define TILEFIT_LIB_PTX_VERIFY_BARRIERS_H

#include "Trace.h"
#include "llvm/ADT/BitVector.h"

namespace tilefit::ptx::verify {

/// For each anchor of \p T, whether it is a barrier at which every thread of
/// the CTA waits in the same execution of that instruction.
llvm::BitVector findWholeBarriers(const Trace &T, const Terms &All);

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_BARRIERS_H
