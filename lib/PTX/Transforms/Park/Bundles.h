//===- Bundles.h - Registers that are idle together -------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_PARK_BUNDLES_H
#define TILEFIT_LIB_PTX_TRANSFORMS_PARK_BUNDLES_H

#include "PTX/Analysis/FunctionAnalyses.h"
#include "llvm/ADT/BitVector.h"

namespace tilefit::ptx::park {

/// The statements [First, Last] of one block, over which a parked value is in
/// its register.
struct Visit {
  unsigned Block, First, Last;
  bool Loads = false;
  /// The statement after which it goes to its slot, if it does.
  std::optional<unsigned> StoreAfter;
};

/// Registers of one width that would share a slot, and so each load and store.
struct Bundle {
  llvm::SmallVector<const Symbol *, 4> Registers;
  /// In text order.
  llvm::SmallVector<Visit, 2> Visits;
  /// The statements [first, second) after which parking frees the registers.
  llvm::SmallVector<std::pair<unsigned, unsigned>, 4> Idle;

  /// The registers that it frees. One of 16 bits takes a whole one.
  unsigned getWords() const {
    return Registers.size() * llvm::divideCeil(Registers[0]->Bits, 32);
  }
  unsigned getBytes() const {
    return Registers.size() * Registers[0]->Bits / 8;
  }
};

/// All that could be parked of the registers that \p IsHeld. Within a block, a
/// value leaves its register only across a statement that \p IsTight.
std::vector<Bundle> findBundles(FunctionAnalyses &Analyses,
                                const llvm::BitVector &IsHeld,
                                llvm::function_ref<bool(unsigned)> IsTight);

} // namespace tilefit::ptx::park

#endif // TILEFIT_LIB_PTX_TRANSFORMS_PARK_BUNDLES_H
