//===- DrainModel.h - A function as the drain scheduler sees it -*- C++ -*-===//
//
// An adapter describes a whole function in these terms. Core finds its drains
// and answers with plans (see DrainPlanner.h).
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_DRAINMODEL_H
#define TILEFIT_LIB_CORE_SCHEDULE_DRAINMODEL_H

#include "Core/Target/Effects.h"
#include "Core/Target/Registers.h"
#include "Core/Target/TensorLoad.h"
#include "llvm/ADT/SmallVector.h"
#include <functional>
#include <optional>
#include <vector>

namespace tilefit {

/// The parts that an op may play in a multiply-add that the backend is free to
/// fuse.
enum class FusionRole : uint8_t {
  None = 0,
  Product = 1 << 0,
  /// May hand an operand on, if only after simplification, as `x * 1` does.
  Move = 1 << 1,
  Sum = 1 << 2,
  /// The backend may rewrite it with its neighbours: `reassoc` and `arcp`.
  Relaxed = 1 << 3,
  LLVM_MARK_AS_BITMASK_ENUM(Relaxed)
};

constexpr bool hasAny(FusionRole Set, FusionRole Wanted) {
  return (Set & Wanted) != FusionRole::None;
}

struct DrainOp {
  static constexpr size_t UniqueKey = 0, CopyKey = 1;

  enum class Role : uint8_t {
    Body,
    /// Belongs to the top of its block: a label or a phi. A phi has no uses
    /// here; its inputs are uses of each predecessor's Exit.
    Entry,
    /// Ends its block: a branch or a return. A block may have none.
    Exit,
  };

  Role Place = Role::Body;
  Effect Effects = Effect::None;
  /// Where a Read or a Write goes.
  MemorySpace Space = MemorySpace::Generic;
  /// Must stay directly after the previous op, as inside a PTX scope.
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
  /// Acts alike in all threads of a CTA that give it the same operands and, if
  /// it reads, the same contents of memory.
  bool IsUniform = false;
  /// May be waiting for another thread's store: a volatile or atomic read.
  bool Polls = false;
  FusionRole Fusion = FusionRole::None;
  /// A hash of all but its Uses. The backend may merge ops that agree in both.
  size_t Key = UniqueKey;
  /// The register count that a setmaxnreg sets, else 0.
  unsigned SetsBudget = 0;
  /// Set for a plain tcgen05.ld that the adapter can split. Defs then lists the
  /// result in register order, and a chunk always consists of whole Defs.
  std::optional<TensorLoad> Load;
  /// Variables, which need not be in SSA form. One that is written only in
  /// part, or under a predicate, is also a use.
  llvm::SmallVector<unsigned, 4> Uses;
  llvm::SmallVector<unsigned, 2> Defs;
  /// The innermost of DrainFunction::Arms that it lies in.
  unsigned Arm = 0;
};

/// Code that a branch with no `else` skips. The adapter leaves that branch out
/// of the blocks, and writes it again around each piece that a plan makes of
/// the code. So a plan is valid only if it has all the ops of the arm, or none.
struct DrainArm {
  unsigned Parent = 0;
  /// The variable that decides, which no op of the arm writes.
  unsigned Condition = 0;
};

struct DrainBlock {
  /// The block's ops are Ops[Begin, End).
  unsigned Begin = 0, End = 0;
  /// A block without successors returns, unless one of its ops has
  /// Effect::Abort. An op with that effect never falls through in a block that
  /// has no successors; elsewhere it may.
  llvm::SmallVector<unsigned, 2> Succs;
  /// The variables that choose among them.
  llvm::SmallVector<unsigned, 1> Conditions;
};

/// A variable that an Entry op defines, and one that it may get its value from.
struct PhiInput {
  unsigned Phi = 0, Input = 0;
};

struct DrainFunction {
  std::vector<DrainOp> Ops;
  /// The entry comes first, and the blocks cover Ops in order.
  std::vector<DrainBlock> Blocks;
  /// The register bits that each variable takes: 32 for one register, 0 for a
  /// value that ptxas keeps elsewhere, such as a constant or a parameter.
  std::vector<unsigned> VariableBits;
  std::vector<PhiInput> PhiInputs;
  /// The first stands for no branch at all.
  std::vector<DrainArm> Arms = {DrainArm()};
  LaunchBounds Bounds;
  /// All threads of a CTA enter it together, with the same arguments.
  bool IsKernel = false;
  /// The function is text, in which control flow moves only if it lies in one
  /// piece. A plan then has Fixed steps for the rest.
  bool KeepLayout = false;
  /// Whether to plan for element-wise regions too, and not just for drains.
  bool HasRegions = false;
  /// Whether the adapter can carry out DrainStep::Separates.
  bool SeparatesLoads = false;
  /// Whether two ops, each a Read or a Write, are proved to touch different
  /// bytes whichever threads of the CTA run them. Core compares their spaces
  /// itself. May be empty.
  std::function<bool(unsigned, unsigned)> AreDisjoint;
};

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_SCHEDULE_DRAINMODEL_H
