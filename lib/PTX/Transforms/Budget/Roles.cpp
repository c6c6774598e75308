//===- Roles.cpp - The warpgroups of a split, and their needs -------------===//

#include "Roles.h"
#include "Core/Syscall/Roles.h"
#include "Core/Target/Check.h"
#include "PTX/Analysis/FunctionAnalyses.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

/// Visits what may run from Body[\p First] on, up to the next setmaxnreg. Like
/// ptxas, it takes both sides of each branch.
static void forEachFollowing(FunctionAnalyses &Analyses, unsigned First,
                             function_ref<void(const Statement &)> Visit) {
  const ControlFlow &CFG = Analyses.getControlFlow();
  ArrayRef<Statement> Body = Analyses.getFunction().Body;
  markReachable(Body.size() + 1, First, [&](unsigned Start, auto Follow) {
    if (Start == Body.size())
      return;
    const BasicBlock &Block = CFG.Blocks[CFG.getBlockOf(Start)];
    for (const Statement &S : Body.slice(Start, Block.End - Start)) {
      if (S.is("setmaxnreg") && !S.Guard)
        return;
      if (S.isInstruction())
        Visit(S);
    }
    for (unsigned Succ : Block.Succs)
      Follow(CFG.Blocks[Succ].Begin);
  });
}

static bool fillsSharedMemory(const Statement &S) {
  return S.is("cp.async.bulk") && S.has("global") &&
         S.has("mbarrier::complete_tx::bytes");
}

static void describeCode(FunctionAnalyses &Analyses, Role &R) {
  auto NoteCopy = [&](const Statement &S) { R.Copies |= fillsSharedMemory(S); };
  forEachFollowing(Analyses, 0, NoteCopy);
  if (!R.Site)
    return;
  auto Note = [&](const Statement &S) {
    NoteCopy(S);
    R.Waits |= S.is("mbarrier.try_wait") || S.is("mbarrier.test_wait");
    RegisterPressure Live = Analyses.getPressure()[Analyses.getIndex(S)];
    R.Peak.General = std::max(R.Peak.General, Live.General);
    R.Peak.Uniform = std::max(R.Peak.Uniform, Live.Uniform);
  };
  forEachFollowing(Analyses, Analyses.getIndex(*R.Site) + 1, Note);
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
      describeCode(Analyses, Own);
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
