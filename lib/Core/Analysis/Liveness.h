//===- Liveness.h - Where each variable is live -----------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_ANALYSIS_LIVENESS_H
#define TILEFIT_LIB_CORE_ANALYSIS_LIVENESS_H

#include "CFG.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SparseSet.h"
#include <functional>

namespace tilefit {

/// The variables of one op. One that is written only in part, or under a
/// predicate, is also a use.
struct UsesAndDefs {
  llvm::ArrayRef<unsigned> Uses, Defs;
};

/// The variables that are live at a point that moves up through a block.
class LiveSet {
public:
  explicit LiveSet(unsigned NumVariables) { Live.setUniverse(NumVariables); }

  /// Starts again at a point where \p Variables are live.
  void reset(llvm::ArrayRef<unsigned> Variables);
  /// Steps from after \p Op to before it, and reports what that changes.
  void recede(UsesAndDefs Op,
              llvm::function_ref<void(unsigned Var, bool IsLive)> Changed = {});
  std::vector<unsigned> getSorted() const;

private:
  llvm::SparseSet<unsigned, unsigned, llvm::identity, unsigned> Live;
};

/// Variables need not be in SSA form. Each is followed on demand, since a set
/// for every block would grow with the square of the function.
class Liveness {
public:
  /// \p Blocks must outlive this.
  Liveness(llvm::ArrayRef<CFGBlock> Blocks, unsigned NumVariables,
           std::function<UsesAndDefs(unsigned Op)> GetOp);

  llvm::ArrayRef<CFGBlock> getBlocks() const { return Blocks; }
  UsesAndDefs getOp(unsigned Op) const { return GetOp(Op); }
  bool occursIn(unsigned Var, unsigned Block) const;

  /// Visits, once each, the blocks that \p Var is live out of.
  void forEachLiveOut(unsigned Var, llvm::function_ref<void(unsigned)> Visit);

  /// The variables, sorted, that are live at each of \p Points, which are in
  /// order. With \p IsFollowed, any other dies at the end of every block.
  std::vector<std::vector<unsigned>>
  findLive(llvm::ArrayRef<ProgramPoint> Points,
           llvm::function_ref<bool(unsigned)> IsFollowed = {});

private:
  llvm::ArrayRef<CFGBlock> Blocks;
  std::function<UsesAndDefs(unsigned)> GetOp;
  /// By variable: the blocks that read it before they write it, and those that
  /// write it.
  std::vector<llvm::SmallVector<unsigned, 1>> ReadIn, WrittenIn;
  /// By block: the last walk that has reached its end.
  std::vector<uint64_t> LastWalk;
  uint64_t Walks = 0;
};

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_ANALYSIS_LIVENESS_H
