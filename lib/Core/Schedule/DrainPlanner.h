//===- DrainPlanner.h - Find drains and make them fit -----------*- C++ -*-===//
//
// A drain loads a tile of wide values, narrows them and stores the result. The
// planner finds the drains of a function and gives each one that would spill a
// new order: split, ordered and fenced. It does the same for a region: any
// other wide element-wise code. docs/drains.md has the rules.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_DRAINPLANNER_H
#define TILEFIT_LIB_CORE_SCHEDULE_DRAINPLANNER_H

#include "DrainModel.h"
#include "tilefit/Core/Finding.h"
#include "llvm/Support/Error.h"
#include <vector>

namespace tilefit {

struct DrainOptions {
  /// Registers per thread; 0 takes the budget in force at each drain.
  unsigned Budget = 0;
  /// Registers per chunk, a power of two from 8 to 128; 0 takes the widest
  /// that fits.
  unsigned ChunkWidth = 0;
  /// Whether to put a scheduling fence between chunks.
  bool Fence = true;
  /// 0 trusts the pressure model. 1 to MaxEffort say that the function is known
  /// to spill, and aim ever further below the budget.
  unsigned Effort = 0;
  /// ptxas's --maxrregcount, or 0. A kernel's own bound overrides it.
  unsigned DefaultMaxRegisters = 0;

  static constexpr unsigned MaxEffort = 3;

  /// Says what is wrong with options that come from a user.
  llvm::Error verify() const;
};

struct DrainStep {
  enum class Kind : uint8_t {
    /// Ops[First..Last], which move as one. They are a single op, a glued run,
    /// or a piece of control flow with one way in and one way out: then First
    /// is in the block where it is entered, Last is in or just before the block
    /// where it joins again, and Join is that block.
    Ops,
    /// Chunk of the tensor-memory load First. Its chunks replace the load.
    Chunk,
    /// A new tcgen05.wait::ld.
    Wait,
    /// A new scheduling fence, `pmevent.mask 0`.
    Fence,
  };
  static constexpr unsigned NoBlock = ~0U;

  Kind What = Kind::Ops;
  unsigned First = 0, Last = 0;
  unsigned Join = NoBlock;
  TensorChunk Chunk;
  /// Only with DrainFunction::KeepLayout: control flow that leads to another
  /// place in the text, and stays where it is. Such steps keep their order.
  bool Fixed = false;
  /// The arm under whose conditions it runs.
  unsigned Arm = 0;
  /// A vector load whose results die far apart. ptxas frees their registers one
  /// by one only if each goes through a copy that it cannot see through.
  bool Separates = false;
};

/// A number in a remark, with a name for the tools that read those.
struct Figure {
  /// What a reader sees before the number.
  llvm::StringRef Lead;
  llvm::StringRef Name;
  unsigned Value = 0;
};

struct DrainPlan {
  /// The op at which the finding belongs.
  unsigned FirstLoad = 0;
  Finding Report;
  /// The Ops steps that make up the code as it stands: a straight run, in
  /// order. Both lists are empty if the drain is to be left alone.
  std::vector<DrainStep> Before;
  /// What replaces that run. Only waits are dropped: every other step of Before
  /// occurs once, whole or as its chunks.
  std::vector<DrainStep> After;
  /// The budget, the live registers and what holds them: as the code is written
  /// and, if one was looked for, in the best order.
  std::vector<Figure> Figures;
};

/// One plan for each drain in \p F. No plan contains another's ops.
std::vector<DrainPlan> planDrains(const DrainFunction &F,
                                  const DrainOptions &Options);

/// Whether to plan again once \p Plans, those of round \p Round from 0, are
/// applied. Splitting the vectors of one drain changes the registers around
/// another, and what is not settled now would be left to a second run.
bool needsAnotherRound(llvm::ArrayRef<DrainPlan> Plans,
                       const DrainOptions &Options, unsigned Round);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_SCHEDULE_DRAINPLANNER_H
