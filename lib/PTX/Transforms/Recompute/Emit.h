//===- Emit.h - Write a program's clones into its function ------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_EMIT_H
#define TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_EMIT_H

#include "Program.h"

namespace tilefit::ptx::recompute {

/// Returns the number of clones that ptxas would not have made for itself.
unsigned emitProgram(const Program &P, Editor &E);

} // namespace tilefit::ptx::recompute

#endif // TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_EMIT_H
