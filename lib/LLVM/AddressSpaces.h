//===- AddressSpaces.h - What NVPTX's address spaces are --------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_ADDRESSSPACES_H
#define TILEFIT_LIB_LLVM_ADDRESSSPACES_H

#include "Core/Target/Effects.h"
#include "Core/Target/Registers.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include <optional>

namespace tilefit {

/// Empty for tensor memory, and for a number that NVPTX does not define.
inline std::optional<MemorySpace> toMemorySpace(unsigned AddressSpace) {
  switch (AddressSpace) {
  case llvm::NVPTXAS::ADDRESS_SPACE_GENERIC:
    return MemorySpace::Generic;
  case llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL:
    return MemorySpace::Global;
  case llvm::NVPTXAS::ADDRESS_SPACE_SHARED:
  case llvm::NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER:
    return MemorySpace::Shared;
  case llvm::NVPTXAS::ADDRESS_SPACE_CONST:
    return MemorySpace::Const;
  case llvm::NVPTXAS::ADDRESS_SPACE_LOCAL:
    return MemorySpace::Local;
  case llvm::NVPTXAS::ADDRESS_SPACE_PARAM:
    return MemorySpace::Param;
  default:
    return std::nullopt;
  }
}

/// The register bits that a pointer of \p Bits takes. ptxas keeps only the low
/// half of an address in a 32-bit window.
inline unsigned getPointerRegisterBits(unsigned AddressSpace, unsigned Bits) {
  return AddressSpace > llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL ? RegisterBits
                                                            : Bits;
}

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_ADDRESSSPACES_H
