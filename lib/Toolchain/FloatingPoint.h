//===- FloatingPoint.h - Count the multiply-adds in a cubin -----*- C++ -*-===//

#ifndef TILEFIT_LIB_TOOLCHAIN_FLOATINGPOINT_H
#define TILEFIT_LIB_TOOLCHAIN_FLOATINGPOINT_H

#include "llvm/ADT/StringMap.h"
#include <array>

namespace tilefit {

/// How many fused multiply-adds a function has, for each of the types half,
/// float and double. A packed pair of floats counts twice.
using FusedCounts = std::array<unsigned, 3>;

/// By the name of each function that has a section of its own in \p Cubin.
/// Empty for a file or an architecture that is not understood.
llvm::StringMap<FusedCounts> countFusedOps(llvm::StringRef Cubin, unsigned SM);

} // namespace tilefit

#endif // TILEFIT_LIB_TOOLCHAIN_FLOATINGPOINT_H
