//===- Program.h - A function as values that can be computed again -*- C++ -*-//
//
// Recompute plans on this, and edits the text once it is done. It also shows
// the function as ptxas will see it: a copy, or a computation that repeats an
// earlier one, is that earlier value.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_PROGRAM_H
#define TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_PROGRAM_H

#include "PTX/Analysis/FunctionAnalyses.h"
#include "llvm/ADT/BitVector.h"

namespace tilefit::ptx::recompute {

inline constexpr unsigned None = ~0U;

/// Each register of the function is the value with its index. The results of
/// clones follow.
struct Value {
  /// The register that it is, or stands in for.
  unsigned Register;
  unsigned Weight = 0;
  /// The op that may be cloned to get it again, or None. That op is its only
  /// write, and dominates its uses.
  unsigned Def = None;
  /// By ops that are not dead.
  unsigned NumUses = 0;
};

struct Use {
  /// What the text of the op's statement names, and the value to read instead.
  unsigned Register, Value;
  /// The text must name Value. Otherwise Register holds the same.
  bool IsRenamed = false;
};

/// Each statement of the function is the op with its index. Clones follow.
struct Op {
  /// The statement whose text it has, and the one that it stands at or before.
  unsigned Source, At;
  unsigned Block;
  /// In quarters of an issue slot, if it may be cloned.
  std::optional<unsigned> Cost;
  /// ptxas makes it part of its users, so it never holds a register of its own.
  bool IsFolded = false;
  /// It alone writes its results, and ptxas may delay it until they are needed.
  bool MaySink = false, LoadsShared = false;
  llvm::SmallVector<Use, 3> Uses;
  llvm::SmallVector<unsigned, 2> Defs;
};

class Program {
public:
  explicit Program(FunctionAnalyses &Analyses);

  bool isClone(unsigned Id) const { return Id >= NumStatements; }
  /// Whether \p Id only computes what nothing uses. A later use revives it.
  bool isDead(unsigned Id) const;
  /// Whether the operand \p U of \p Id can be read, with the same value, before
  /// the statement \p At of \p Block, which \p Id dominates.
  bool isAvailable(unsigned Id, const Use &U, unsigned Block, unsigned At);
  /// Whether no barrier, wait or branch lies between the two.
  bool areScheduledTogether(const Op &A, const Op &B) const {
    return A.Block == B.Block && FencesBefore[A.At] == FencesBefore[B.At];
  }

  /// A clone of \p Id that reads \p Operands. The caller lists it in its block.
  unsigned addClone(unsigned Id, llvm::ArrayRef<unsigned> Operands,
                    unsigned Block, unsigned At);
  /// Makes \p User read \p New instead of \p Old.
  void replaceUses(unsigned User, unsigned Old, unsigned New);

  FunctionAnalyses &Analyses;
  std::vector<Value> Values;
  std::vector<Op> Ops;
  /// The instructions of each block, in order. Empty if it is not reachable.
  std::vector<std::vector<unsigned>> Blocks;

private:
  void findSingleWrites();
  void findFences();
  void dropUnwrittenUses();
  void findClonableOps();
  void numberValues();
  bool isWrittenAside(unsigned Reg, unsigned From, unsigned To);
  bool leadsTo(unsigned From, unsigned To);
  void countUse(unsigned V, bool IsAdded);

  unsigned NumStatements;
  /// By register: the statement that alone writes it, before all its uses.
  std::vector<unsigned> OnlyWrite;
  /// By register: the reachable blocks that write it.
  std::vector<llvm::SmallVector<unsigned, 2>> Writers;
  /// By block, for those that leadsTo() has needed.
  llvm::DenseMap<unsigned, std::vector<bool>> Ancestors;
  /// By statement.
  std::vector<unsigned> FencesBefore;
};

} // namespace tilefit::ptx::recompute

#endif // TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_PROGRAM_H
