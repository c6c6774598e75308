//===- Addresses.h - Describing MLIR to the solver --------------*- C++ -*-===//

#ifndef TILEFIT_LIB_MLIR_LOCALIZE_ADDRESSES_H
#define TILEFIT_LIB_MLIR_LOCALIZE_ADDRESSES_H

#include "Core/Locality/AddressProgram.h"
#include "Localize/ValueBuilder.h"

namespace tilefit::dialects {

/// A module as the solver sees it. An Origin is as in ValueBuilder.
struct ModuleAddresses {
  AddressProgram Program;
  /// For each of the program's functions, its op.
  SmallVector<Operation *> Functions;

  /// \p Chip and \p Features are as for getTarget.
  ModuleAddresses(Operation *Module, StringRef Chip, StringRef Features);
};

/// Whether \p Op is a copy in its cluster form, or inline asm that seems to
/// have one in it. This is a cheap test, which comments can fool.
bool mayBeClusterCopy(Operation *Op);

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_LOCALIZE_ADDRESSES_H
