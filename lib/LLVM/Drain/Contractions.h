//===- Contractions.h - Keep fused multiply-adds as they were ---*- C++ -*-===//
//
// Instruction selection may fuse a product into a sum, which skips a rounding,
// but it sees one block at a time. Moving either of them to another block would
// therefore change the result. Whether fusing is allowed can depend on options
// that the IR does not show, so every such pair counts.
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

  /// Whether \p I is a sum of two products, of which the backend fuses the one
  /// with fewer users in the block. restore() cannot keep that choice.
  bool isAmbiguous(const llvm::Instruction &I) const;

  /// After instructions have moved, reunites the pairs that the backend would
  /// have seen together, and hides the others from each other.
  void restore();

private:
  /// Where a value is computed, as seen from its user.
  enum class Reach : uint8_t {
    SameBlock,
    /// Above the branch to the user's arm, to where the user may be hoisted.
    AboveBranch,
    Elsewhere,
  };

  /// An operand that leads from a product towards a sum.
  struct Link {
    llvm::Instruction *User;
    unsigned Operand;
    Reach Was;
  };

  llvm::SmallVector<llvm::BasicBlock *> findMergedBlocks();
  bool inOneBlock(const llvm::Instruction &A, const llvm::Instruction &B) const;
  Reach getReach(const llvm::Use &Operand) const;
  void restore(llvm::Use &Operand, Reach Was);

  llvm::Function &F;
  /// The block that each one is merged into before instruction selection.
  llvm::DenseMap<const llvm::BasicBlock *, const llvm::BasicBlock *> Merged;
  /// From sums back to products.
  llvm::SmallVector<Link> Links;
  llvm::SmallPtrSet<const llvm::Instruction *, 16> Feeds;
  /// Products of one block that are equal, as the slices of a splat are.
  llvm::MapVector<llvm::hash_code, llvm::SmallVector<llvm::Instruction *, 1>>
      Twins;
  llvm::DenseMap<llvm::Instruction *, llvm::SmallVector<llvm::Instruction *, 1>>
      Copies;
};

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_CONTRACTIONS_H
