//===- Wording.h - Phrases that the writers share ---------------*- C++ -*-===//

#ifndef TILEFIT_LIB_REPORT_WORDING_H
#define TILEFIT_LIB_REPORT_WORDING_H

#include "tilefit/Driver/Report.h"

namespace tilefit::report {

/// "fits", "does not fit", "loses setmaxnreg" or "unknown".
llvm::StringRef getVerdict(const KernelFigures &Figures);

/// "limited by registers and threads"; empty if nothing is known to.
std::string describeLimit(const KernelFigures &Figures);

/// "kept" or "lost"; empty if the kernel has none, or does not assemble.
llvm::StringRef describeSetmaxnreg(const KernelFigures &Figures);

/// A kernel's name as its source has it, with its parameters.
std::string demangleName(llvm::StringRef Name);

/// The same without the parameters, cut to about \p Width characters by leaving
/// out the innermost template arguments. It has no control character.
std::string shortenName(llvm::StringRef Name, size_t Width = 100);

/// Whether a finding, or any of \p K, says that each wgmma waits for the last.
bool isSerialization(llvm::StringRef Code, llvm::StringRef Message);
bool serializesWgmma(const KernelReport &K);

/// The order of an overview: whether \p A loses more than \p B.
bool isWorse(const KernelReport &A, const KernelReport &B);

/// "72 registers of accumulators".
std::string describeValues(const ValueGroup &Group);

/// A file's name may hold any bytes. This makes them valid UTF-8.
std::string toText(llvm::StringRef Bytes);

} // namespace tilefit::report

#endif // TILEFIT_LIB_REPORT_WORDING_H
