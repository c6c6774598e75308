//===- PressurePrinter.h - List the pressure of a module --------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_PRESSUREPRINTER_H
#define TILEFIT_LIB_PTX_ANALYSIS_PRESSUREPRINTER_H

#include "PTX/IR/Module.h"
#include "llvm/Support/raw_ostream.h"

namespace tilefit::ptx {

/// Lists each function's instructions with the registers that are live after
/// them, the budget and the loop depth, and then its peak.
void printPressure(const Module &M, llvm::raw_ostream &OS);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_PRESSUREPRINTER_H
