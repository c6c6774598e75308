//===- ReachingDefs.h - SSA form for PTX registers --------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_REACHINGDEFS_H
#define TILEFIT_LIB_PTX_ANALYSIS_REACHINGDEFS_H

#include "ControlFlow.h"
#include "Core/Analysis/Dominators.h"
#include "PTX/IR/Instructions.h"

namespace tilefit::ptx {

/// Says which write of a register a statement sees, as if phis had been placed
/// on the iterated dominance frontiers. Each register is worked out on demand.
class ReachingDefs {
public:
  struct Def {
    enum class Kind : uint8_t {
      Entry,     ///< What the register holds on entry, or in dead code.
      Statement, ///< Body[Index] writes it, perhaps only in part.
      Phi,       ///< Several writes meet at the start of block Index.
    };
    Kind What = Kind::Entry;
    unsigned Index = 0;
  };

  /// \p CFG and \p Tree must outlive this.
  ReachingDefs(const Function &F, llvm::ArrayRef<InstructionInfo> Infos,
               const ControlFlow &CFG, const DominatorTree &Tree);

  unsigned getNumWrites() const { return Writes.size(); }
  /// A number below getNumWrites() for the write of \p Reg by Body[\p Index].
  unsigned getWriteNumber(const Symbol &Reg, unsigned Index) const {
    return llvm::lower_bound(getWrites(Reg), Index) - Writes.data();
  }

  /// The write of \p Reg that is in force in \p Block before Body[\p Index].
  Def find(const Symbol &Reg, unsigned Block, unsigned Index);

private:
  static constexpr unsigned None = ~0U;

  /// A block that writes a register or has a phi for it.
  struct Source {
    unsigned Block;
    bool HasPhi;
    /// The nearest source that dominates this one.
    unsigned Parent = None;
  };

  /// The statements that write \p Reg, in text order.
  llvm::ArrayRef<unsigned> getWrites(const Symbol &Reg) const {
    return {Writes.data() + FirstWrite[Reg.Index],
            Writes.data() + FirstWrite[Reg.Index + 1]};
  }
  llvm::ArrayRef<Source> getSources(const Symbol &Reg);

  const ControlFlow &CFG;
  const DominatorTree &Tree;
  std::vector<llvm::SmallVector<unsigned, 2>> Frontiers;
  /// The writes of all registers, and where those of each begin.
  std::vector<unsigned> Writes, FirstWrite;
  /// In preorder, for the registers that have needed them.
  llvm::DenseMap<const Symbol *, std::vector<Source>> SourcesOf;
};

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_REACHINGDEFS_H
