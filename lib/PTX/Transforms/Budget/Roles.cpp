//===- Roles.cpp - The warpgroups of a split, and their needs -------------===//

#include "Roles.h"
#include "Core/Syscall/Roles.h"
#include "Core/Target/Check.h"
#include "PTX/Analysis/FunctionAnalyses.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

/// The most that is live from \p Site up to the next setmaxnreg. Like ptxas, it
/// takes both sides of each branch.
static RegisterPressure findPeak(FunctionAnalyses &Analyses,
                                 const Statement &Site) {
  const ControlFlow &CFG = Analyses.getControlFlow();
  ArrayRef<Statement> Body = Analyses.getFunction().Body;
  RegisterPressure Peak;
  auto Visit = [&](unsigned Start, auto Follow) {
    if (Start == Body.size())
      return;
    const BasicBlock &Block = CFG.Blocks[CFG.getBlockOf(Start)];
    for (unsigned Index : seq(Start, Block.End)) {
      if (Body[Index].is("setmaxnreg") && !Body[Index].Guard)
        return;
      const RegisterPressure &Live = Analyses.getPressure()[Index];
      Peak.General = std::max(Peak.General, Live.General);
      Peak.Uniform = std::max(Peak.Uniform, Live.Uniform);
    }
    for (unsigned Succ : Block.Succs)
      Follow(CFG.Blocks[Succ].Begin);
  };
  markReachable(Body.size() + 1, Analyses.getIndex(Site) + 1, Visit);
  return Peak;
}

SmallVector<Role> ptx::findRoles(const Function &F, const FlowFunction &Flow) {
  unsigned Threads = Flow.Bounds.MaxThreads;
  if (!Flow.IsComplete || Threads > MaxThreadsPerBlock)
    return {};
  FunctionAnalyses Analyses(F);
  SmallVector<Role> Roles;
  for (unsigned Group : seq(Threads / WarpgroupSize)) {
    syscall::GroupValues Values(Flow.Graph, Group, Flow.BlockSize);
    syscall::Role Paths(Flow, Values, {});
    Role Own{.FirstGroup = Group};
    for (auto [Index, Op] : enumerate(Flow.Ops)) {
      if (!Op.setsRegisters() || !Paths.reaches(Index))
        continue;
      const auto *Site = static_cast<const Statement *>(Op.Origin);
      if (Own.Site || !Site->Operands[0].is(Operand::Kind::Integer) ||
          Analyses.getLoops().getDepth(
              Analyses.getControlFlow().getBlockOf(Analyses.getIndex(*Site))))
        return {};
      Own = {Site, unsigned(Index), Op.Count, Site->has("inc"), Group};
    }
    Role *Known = find_if(Roles, [&](Role &R) { return R.Site == Own.Site; });
    if (Known == Roles.end()) {
      if (Own.Site)
        Own.Peak = findPeak(Analyses, *Own.Site);
      Known = &Roles.emplace_back(Own);
    }
    ++Known->Groups;
  }
  // One that no warpgroup runs would still tell ptxas the count at entry.
  if (count_if(Roles, [](const Role &R) { return R.Site != nullptr; }) !=
      count_if(F.Body, [](const Statement &S) { return S.is("setmaxnreg"); }))
    return {};
  return Roles;
}
