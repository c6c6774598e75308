//===- FusionRoles.h - An op's part in a multiply-add -----------*- C++ -*-===//

#ifndef TILEFIT_LIB_MLIR_DRAIN_FUSIONROLES_H
#define TILEFIT_LIB_MLIR_DRAIN_FUSIONROLES_H

#include "Core/Schedule/DrainModel.h"
#include "Operations.h"

namespace tilefit::dialects {

/// The roles of \p Op, but for those that the text of asm gives it.
FusionRole getFusionRole(Operation *Op);

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_DRAIN_FUSIONROLES_H
