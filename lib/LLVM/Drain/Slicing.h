//===- Slicing.h - Wide values, seen as slices ------------------*- C++ -*-===//
//
// Says how each instruction would be cut up, by the rules of
// Core/Schedule/Slices.h. It changes nothing: Splitter does the cutting, once
// there is a plan.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_SLICING_H
#define TILEFIT_LIB_LLVM_DRAIN_SLICING_H

#include "Core/Schedule/Slices.h"
#include "llvm/IR/Instruction.h"

namespace tilefit {

/// Vectors and flat structs have lanes.
using Lane = slices::Lane<llvm::Value *>;

/// The lanes [Begin, Begin + Size) of some value.
struct LaneRange {
  unsigned Begin = 0, Size = 0;
};

/// Whether a value of type \p T has lanes other than itself.
bool hasLanes(const llvm::Type *T);
unsigned getNumLanes(const llvm::Type *T);
llvm::Type *getLaneType(llvm::Type *T, unsigned Index);

class Slicing {
public:
  using Kind = slices::Kind;

  explicit Slicing(const llvm::DataLayout &DL) : DL(DL) {}

  /// Classifies \p I, after the instructions that dominate it.
  Kind add(llvm::Instruction &I);
  /// Records that \p I hands its lanes through from \p Inputs.
  void addWiring(llvm::Instruction &I, llvm::ArrayRef<llvm::Value *> Inputs);

  /// The lanes in each slice of \p V; for a store, of what it stores.
  unsigned getWidth(const llvm::Value *V) const;
  unsigned getNumSlices(const llvm::Instruction &I) const;
  /// What slice \p Slice of \p I reads of \p Operand.
  LaneRange getRange(const llvm::Instruction &I, unsigned Slice,
                     const llvm::Value *Operand) const;
  /// Where a lane of \p V comes from, through any wiring.
  Lane getLane(llvm::Value *V, unsigned Index) const;
  /// The lane that an Extract reads.
  Lane getExtracted(const llvm::Instruction &I) const;

private:
  bool isWide(const llvm::Value *V) const;
  bool addPermutation(llvm::Instruction &I);
  unsigned chooseWidth(const llvm::Instruction &I) const;

  const llvm::DataLayout &DL;
  llvm::DenseMap<const llvm::Value *, unsigned> Widths;
  slices::LaneMap<llvm::Value *> Wires;
};

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_SLICING_H
