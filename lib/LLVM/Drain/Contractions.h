//===- Contractions.h - Keep fused multiply-adds as they were ---*- C++ -*-===//
//
// Fusing a product into a sum skips a rounding, and whether it happens depends
// on where the two stand. Instruction selection fuses within one block, so such
// a pair has to end up in one block again. A pair that spans blocks is left to
// ptxas, whose choice cannot be foreseen, so its product has to stay put. The
// IR does not show whether fusing is allowed, so every pair counts. Core's own
// rule about fusion sees to the other products; see Contraction.h.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_CONTRACTIONS_H
#define TILEFIT_LIB_LLVM_DRAIN_CONTRACTIONS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/Function.h"

namespace tilefit {

class Contractions {
public:
  /// Notes how products reach sums in \p F.
  explicit Contractions(llvm::Function &F);

  /// Whether \p I is a product, or hands one on, and reaches a sum.
  bool feedsSum(const llvm::Instruction *I) const { return Feeds.contains(I); }

  /// Whether \p I is a sum that a product reaches.
  bool takesProduct(const llvm::Instruction &I) const;

  /// Whether \p I is a sum of two products, of which the backend fuses the one
  /// with fewer users in the block. restore() cannot keep that choice.
  bool isAmbiguous(const llvm::Instruction &I) const;

  /// Whether \p I must not move: it reaches a sum in another block, or it ends
  /// a block in which something does.
  bool mustStay(const llvm::Instruction &I) const;

  /// After instructions have moved, reunites the pairs that shared a block.
  void restore();

private:
  llvm::SmallVector<llvm::BasicBlock *> findMergedBlocks();
  bool inOneBlock(const llvm::Instruction &A, const llvm::Instruction &B) const;
  void reunite(llvm::Use &Operand);

  llvm::Function &F;
  /// The block that each one is merged into before instruction selection.
  llvm::DenseMap<const llvm::BasicBlock *, const llvm::BasicBlock *> Merged;
  /// The operands that lead from sums back to products within a block.
  llvm::SmallVector<llvm::Use *> Links;
  llvm::SmallPtrSet<const llvm::Instruction *, 16> Feeds;
  /// What reaches a sum in another block, and the merged blocks that hold it.
  llvm::SmallPtrSet<const llvm::Value *, 4> Far;
  /// Products of one block that are equal, as the slices of a splat are.
  llvm::MapVector<llvm::hash_code, llvm::SmallVector<llvm::Instruction *, 1>>
      Twins;
  llvm::DenseMap<llvm::Instruction *, llvm::SmallVector<llvm::Instruction *, 1>>
      Copies;
};

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_CONTRACTIONS_H
