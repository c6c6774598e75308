//===- Qualifiers.h - What the words of a mnemonic mean ---------*- C++ -*-===//
//
// Each takes one qualifier without its dot. Those that other libraries need,
// getTypeBits and getSpace, are declared in Instructions.h.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_IR_QUALIFIERS_H
#define TILEFIT_LIB_PTX_IR_QUALIFIERS_H

#include "llvm/ADT/StringRef.h"
#include <optional>

namespace tilefit::ptx {

/// Whether \p Qualifier is the type of a predicate or of a single integer.
bool isIntegerType(llvm::StringRef Qualifier);

/// Whether \p Qualifier is a floating-point or fixed-point type, packed or not.
bool isFloatType(llvm::StringRef Qualifier);

/// N, for the qualifier `vN`.
std::optional<unsigned> parseLanes(llvm::StringRef Qualifier);

/// N, for the qualifier `xN`.
std::optional<unsigned> parseRepeats(llvm::StringRef Qualifier);

/// Whether \p Qualifier makes an access one that other threads may observe.
bool isStrongOrdering(llvm::StringRef Qualifier);

/// Whether the ISA has \p Qualifier for a tcgen05.ld that only loads.
bool isTensorLoadQualifier(llvm::StringRef Qualifier);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_QUALIFIERS_H
