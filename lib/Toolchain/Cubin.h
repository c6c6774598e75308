//===- Cubin.h - Read a cubin, and pass on none cut short -------*- C++ -*-===//

#ifndef TILEFIT_LIB_TOOLCHAIN_CUBIN_H
#define TILEFIT_LIB_TOOLCHAIN_CUBIN_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace tilefit {

inline constexpr unsigned InstructionBytes = 16;

/// The bytes of the cubin that begins at \p Start, by its header.
uint64_t getCubinSize(llvm::StringRef Start);

/// The whole instructions of each function that has a section of its own. Empty
/// for a file or an architecture that is not understood.
llvm::StringMap<llvm::StringRef> getMachineCode(llvm::StringRef Cubin,
                                                unsigned SM);

/// The same for two cubins whose functions have the same names and
/// instructions, whatever their line tables say.
std::string digestMachineCode(llvm::StringRef Cubin);

/// Whether \p Cubin is in the format of \p Model, and has all that a GPU loads
/// of that: instructions, constants, variables and shared memory.
bool hasMachineCodeOf(llvm::StringRef Cubin, llvm::StringRef Model);

/// The registers of each device function that is compiled apart from its
/// callers, as in relocatable code. ptxas does not log them.
llvm::StringMap<unsigned> getCalleeRegisters(llvm::StringRef Cubin);

/// Calls \p Run, in which ptxas writes \p Output in place, and gives its
/// status. If a full disk or a signal leaves a part of a cubin there, that is
/// removed: a build tool would take it for an up-to-date file.
llvm::Expected<int> guardCubin(llvm::StringRef Output,
                               llvm::function_ref<llvm::Expected<int>()> Run);

} // namespace tilefit

#endif // TILEFIT_LIB_TOOLCHAIN_CUBIN_H
