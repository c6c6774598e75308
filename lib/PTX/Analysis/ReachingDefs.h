//===- ReachingDefs.h - SSA form for PTX registers --------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_REACHINGDEFS_H
#define TILEFIT_LIB_PTX_ANALYSIS_REACHINGDEFS_H

#include "ControlFlow.h"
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

  explicit ReachingDefs(const Function &F);

  const ControlFlow &getControlFlow() const { return CFG; }
  bool isReachable(unsigned Block) const { return Tree[Block].Idom != None; }
  // These are for blocks that are reachable.
  unsigned getIdom(unsigned Block) const { return Tree[Block].Idom; }
  bool dominates(unsigned A, unsigned B) const {
    return Tree[A].First <= Tree[B].First && Tree[B].First <= Tree[A].Last;
  }

  const InstructionInfo &getInfo(unsigned Index) const { return Infos[Index]; }

  unsigned getNumWrites() const { return Writes.size(); }
  /// A number below getNumWrites() for the write of \p Reg by Body[\p Index].
  unsigned getWriteNumber(const Symbol &Reg, unsigned Index) const {
    return llvm::lower_bound(getWrites(Reg), Index) - Writes.data();
  }

  /// The write of \p Reg that is in force in \p Block before Body[\p Index].
  Def find(const Symbol &Reg, unsigned Block, unsigned Index);

private:
  static constexpr unsigned None = ~0U;

  struct TreeNode {
    unsigned Idom = None;
    /// The numbers, in preorder, of the blocks that this one dominates.
    unsigned First = 0, Last = 0;
    llvm::SmallVector<unsigned, 2> Frontier;
  };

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
  void collectWrites(const Function &F);
  void buildTree();
  llvm::ArrayRef<Source> getSources(const Symbol &Reg);

  ControlFlow CFG;
  std::vector<TreeNode> Tree;
  std::vector<InstructionInfo> Infos;
  /// The writes of all registers, and where those of each begin.
  std::vector<unsigned> Writes, FirstWrite;
  /// In preorder, for the registers that have needed them.
  llvm::DenseMap<const Symbol *, std::vector<Source>> SourcesOf;
};

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_REACHINGDEFS_H
