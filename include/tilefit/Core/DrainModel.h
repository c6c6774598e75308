//===- DrainModel.h - A function as the drain scheduler sees it -*- C++ -*-===//
//
// An adapter describes a whole function in these terms. Core finds its drains
// and answers with plans (see DrainPlanner.h).
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_CORE_DRAINMODEL_H
#define TILEFIT_CORE_DRAINMODEL_H

#include "tilefit/Core/Effects.h"
#include "tilefit/Core/Registers.h"
#include "tilefit/Core/TensorLoad.h"
#include "llvm/ADT/SmallVector.h"
#include <functional>
#include <optional>
#include <vector>

namespace tilefit {

struct DrainOp {
  enum class Role : uint8_t {
    Body,
    /// Belongs to the top of its block: a label or a phi. A phi has no uses
    /// here; its inputs are uses of each predecessor's Exit.
    Entry,
    /// Ends its block: a branch or a return. A block may have none.
    Exit,
  };

  /// An op's part in a multiply-add that ptxas is free to fuse.
  enum class FusionRole : uint8_t { None, Product, Move, Sum };
  /// The role of two instructions that move as one: that of the last to
  /// compute, or else that of a move.
  static FusionRole combine(FusionRole First, FusionRole Second) {
    bool Computes = Second == FusionRole::Product || Second == FusionRole::Sum;
    return Computes || First == FusionRole::None ? Second : First;
  }

  Role Place = Role::Body;
  Effect Effects = Effect::None;
  /// Where a Read or a Write goes.
  MemorySpace Space = MemorySpace::Generic;
  /// Must stay directly behind the previous op, as inside a PTX scope.
  bool Glued = false;
  /// Changes which names the ops that follow it in Ops can see.
  bool ChangesScope = false;
  /// Converts floating-point values to a narrower type. An ordinary load is a
  /// source of a drain only if it feeds such an op.
  bool Narrows = false;
  /// Only renames or repacks its operands, so a loaded value stays one.
  bool IsCopy = false;
  /// A scheduling fence, `pmevent.mask 0`. Its drain has been scheduled before.
  bool IsFence = false;
  /// Runs under a predicate, as a conditional branch does.
  bool Predicated = false;
  FusionRole Fusion = FusionRole::None;
  /// The register count that a setmaxnreg sets, else 0.
  unsigned SetsBudget = 0;
  /// Set for a plain tcgen05.ld that the adapter can split. Defs then lists the
  /// result in register order, and a chunk always consists of whole Defs.
  std::optional<TensorLoad> Load;
  /// Variables, which need not be in SSA form. One that is written only in
  /// part, or under a predicate, is also a use.
  llvm::SmallVector<unsigned, 4> Uses;
  llvm::SmallVector<unsigned, 2> Defs;
};

struct DrainBlock {
  /// The block's ops are Ops[Begin, End).
  unsigned Begin = 0, End = 0;
  /// A block without successors returns, unless one of its ops has
  /// Effect::Abort. An op with that effect never falls through in a block that
  /// has no successors; elsewhere it may.
  llvm::SmallVector<unsigned, 2> Succs;
};

struct DrainFunction {
  std::vector<DrainOp> Ops;
  /// The entry comes first, and the blocks cover Ops in order.
  std::vector<DrainBlock> Blocks;
  /// The register bits that each variable takes: 32 for one register, 0 for a
  /// value that ptxas keeps elsewhere, such as a constant or a parameter.
  std::vector<unsigned> VariableBits;
  LaunchBounds Bounds;
  /// The function is text, in which control flow moves only if it lies in one
  /// piece. A plan then has Fixed steps for the rest.
  bool KeepLayout = false;
  /// Whether two ops, each a Read or a Write, are proved to touch different
  /// bytes whichever threads of the CTA run them. Core compares their spaces
  /// itself. May be empty.
  std::function<bool(unsigned, unsigned)> AreDisjoint;
};

} // namespace tilefit

#endif // TILEFIT_CORE_DRAINMODEL_H
