//===- FloatingPoint.h - Count what rounds in a cubin -----------*- C++ -*-===//

#ifndef TILEFIT_LIB_TOOLCHAIN_FLOATINGPOINT_H
#define TILEFIT_LIB_TOOLCHAIN_FLOATINGPOINT_H

#include "llvm/ADT/StringMap.h"
#include <map>

namespace tilefit {

/// What rounds in a function, by a key that stands for the operation, its type
/// and its rounding mode. Multiply-adds are counted, and a packed pair of
/// floats counts twice. Multiplies and adds are only marked with 1: short of
/// registers, ptxas computes one again, which changes no bit.
using RoundingCounts = std::map<unsigned, unsigned>;

/// By the name of each function that has a section of its own in \p Cubin.
/// Empty for a file or an architecture that is not understood.
llvm::StringMap<RoundingCounts> countRoundingOps(llvm::StringRef Cubin,
                                                 unsigned SM);

} // namespace tilefit

#endif // TILEFIT_LIB_TOOLCHAIN_FLOATINGPOINT_H
