//===- RunInputs.h - The device code that a run has seen --------*- C++ -*-===//

#ifndef TILEFIT_LIB_INPUTS_RUNINPUTS_H
#define TILEFIT_LIB_INPUTS_RUNINPUTS_H

#include "Unit.h"
#include "Wrappers/Ledger.h"

namespace tilefit::inputs {

struct RunContents {
  /// One for each kernel of each distinct module.
  std::vector<Record::Kernel> Kernels;
  /// Those among them that were cached, and of which no record is left.
  size_t NumUnknown = 0;
  /// Whether there are more, of which not even the number is known.
  bool HasLostSome = false;
  /// The code as it ran.
  std::vector<Unit> Units;
};

/// Reads the ledger in \p Folder, and passes over what is damaged or gone.
RunContents readRun(llvm::StringRef Folder, bool WantsUnits);

} // namespace tilefit::inputs

#endif // TILEFIT_LIB_INPUTS_RUNINPUTS_H
