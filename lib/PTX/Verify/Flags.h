//===- Flags.h - Plain stores that another warp may wait for ----*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_VERIFY_FLAGS_H
#define TILEFIT_LIB_PTX_VERIFY_FLAGS_H

#include "Trace.h"
#include "llvm/ADT/BitVector.h"

namespace tilefit::ptx::verify {

/// For each event of \p T, whether it is a plain store that another warp may
/// take to say that the loads before it are done.
llvm::BitVector findFlags(const Trace &T, const Terms &All);

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_FLAGS_H
