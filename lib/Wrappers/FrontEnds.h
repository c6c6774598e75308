//===- FrontEnds.h - tilefit in front of ptxas and nvcc ---------*- C++ -*-===//
//
// Each `run` function is the whole of a program: it takes the arguments that
// follow the program's name, prints, handles signals, and gives the exit
// status. It may replace the process instead of returning.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_WRAPPERS_FRONTENDS_H
#define TILEFIT_LIB_WRAPPERS_FRONTENDS_H

#include "llvm/ADT/StringRef.h"
#include <optional>
#include <string>
#include <vector>

namespace tilefit {

/// tilefit-ptxas.
int runPtxasStandIn(std::vector<std::string> Args);

/// `tilefit nvcc`, which has this program called back as nvcc, cicc and ptxas.
/// A program that uses it must try runNvccStep first.
int runNvcc(std::vector<std::string> Args);

/// Runs the step of runNvcc that \p Argv0 names, if this process is one.
std::optional<int> runNvccStep(llvm::StringRef Argv0,
                               std::vector<std::string> Args);

/// For a program that uses none of the above, to call before InitLLVM: from now
/// on an interrupt also ends the ptxas that an Assembler is running.
void stopPtxasOnInterrupt();

} // namespace tilefit

#endif // TILEFIT_LIB_WRAPPERS_FRONTENDS_H
