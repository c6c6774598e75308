//===- PtxasJudge.cpp - Judge by the figures that ptxas logs --------------===//

#include "PtxasJudge.h"
#include "Core/Target/Registers.h"
#include "Optimize.h"
#include "PTX/Analysis/Check.h"
#include "PTX/Verify/Residency.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;

PtxasJudge::PtxasJudge(const ptx::Module &M, const OptimizeOptions &Options)
    : M(M) {
  // Of several kernels, any may be launched with less.
  if (count_if(M.Functions, [](auto &F) { return F.IsKernel && F.HasBody; }) ==
      1)
    GivenShared = Options.DynamicShared;
}

ArrayRef<CheckFunction> PtxasJudge::getSummaries() {
  if (Summaries.empty()) {
    Summaries = ptx::describeForChecks(M);
    ptx::findDynamicExtents(M, Summaries);
  }
  return Summaries;
}

/// Under the pragma enable_smem_spilling, ptxas logs what it spills as static
/// shared memory. That is what it logs beyond the kernel's own variables.
uint64_t PtxasJudge::getSharedSpill(const ptx::Function &F,
                                    const FunctionUsage &Usage) {
  if (!MaySpillToShared || !F.IsKernel || !Usage.StaticShared)
    return 0;
  SmallPtrSet<const ptx::Symbol *, 8> Seen;
  uint64_t Declared = 0;
  bool IsEnabled = false;
  auto Count = [&](const ptx::Operand &Name) {
    if (Name.Sym->Space == MemorySpace::Shared && Seen.insert(Name.Sym).second)
      Declared += Name.Sym->Size;
  };
  for (unsigned Index : findReachable(getSummaries(), F.Sym->Index))
    for (const ptx::Statement &S : M.Functions[Index].Body) {
      IsEnabled |= S.What == ptx::Statement::Kind::Directive &&
                   S.Text.contains("enable_smem_spilling");
      if (S.isInstruction())
        for (const ptx::Operand &O : S.Operands)
          O.forEachName(Count);
    }
  // Less than a register for each thread of a warp is padding.
  constexpr uint64_t LeastSpill = 128;
  return IsEnabled && Usage.StaticShared >= Declared + LeastSpill
             ? Usage.StaticShared - Declared
             : 0;
}

uint64_t PtxasJudge::getStatedThreads(const ptx::Function &F) {
  return F.getProduct("reqntid").value_or(F.getProduct("maxntid").value_or(0));
}

bool PtxasJudge::knowsLaunch(const ptx::Function &F) {
  return getStatedThreads(F) &&
         (GivenShared || !getSummaries()[F.Sym->Index].DynamicExtent);
}

BlockUsage PtxasJudge::getBlock(const ptx::Function &F,
                                const FunctionFigures &Figures,
                                unsigned Threads) {
  // The launch passes at least the dynamic shared memory that is accessed.
  uint64_t Dynamic =
      GivenShared ? *GivenShared
                  : getSummaries()[F.Sym->Index].DynamicExtent.value_or(0);
  const FunctionUsage &U = Figures.Usage;
  return {Threads, U.Registers, U.Barriers, U.StaticShared,
          std::max(Dynamic, Figures.LaunchSize)};
}

std::string PtxasJudge::findLostBlock(const ptx::Function &F,
                                      const DeviceLimits &Device,
                                      const FunctionFigures &Old,
                                      const FunctionFigures &New) {
  if (New.Usage.Registers <= Old.Usage.Registers &&
      New.Usage.Barriers <= Old.Usage.Barriers &&
      New.Usage.StaticShared <= Old.Usage.StaticShared &&
      New.LaunchSize <= Old.LaunchSize)
    return "";
  uint64_t Stated = getStatedThreads(F);
  // A kernel that states no block size may be launched with any.
  for (unsigned Warps :
       seq_inclusive(1U, MaxThreadsPerBlock / ThreadsPerWarp)) {
    if (Stated && divideCeil(Stated, ThreadsPerWarp) != Warps)
      continue;
    auto Blocks = [&](const FunctionFigures &Figures) {
      return getOccupancy(Device, getBlock(F, Figures, Warps * ThreadsPerWarp))
          .BlocksPerSM;
    };
    if (Blocks(New) < Blocks(Old))
      return formatv(
          "an SM would hold {0} blocks of {1} threads instead of {2}",
          Blocks(New), Warps * ThreadsPerWarp, Blocks(Old));
  }
  return "";
}

std::string PtxasJudge::findNewNote(const FunctionFigures &Old,
                                    const FunctionFigures &New) {
  for (unsigned Code : New.Notes)
    if (count(New.Notes, Code) > count(Old.Notes, Code))
      return formatv("ptxas would note a loss of performance (C{0})", Code);
  return "";
}

static std::string findMoreSpills(const FunctionUsage &Old,
                                  const FunctionUsage &New) {
  if (New.SpillStores > Old.SpillStores)
    return formatv("ptxas would spill {0} bytes instead of {1}",
                   New.SpillStores, Old.SpillStores);
  if (New.SpillStores + New.SpillLoads > Old.SpillStores + Old.SpillLoads)
    return formatv("ptxas would reload {0} spilled bytes instead of {1}",
                   New.SpillLoads, Old.SpillLoads);
  return "";
}

bool PtxasJudge::mayLoseBlocks(const ptx::Function &Kernel) {
  SmallVector<const ptx::Function *> Reached;
  for (unsigned Index : findReachable(getSummaries(), Kernel.Sym->Index))
    Reached.push_back(&M.Functions[Index]);
  return getStatedThreads(Kernel) && ptx::verify::hasIndependentBlocks(Reached);
}

/// A loss that no gain makes up for, as a launch might fail or hang by it, or
/// another function pay for it.
std::optional<Verdict> PtxasJudge::findVeto(const Build &OldBuild,
                                            const Build &NewBuild,
                                            const Scope &Functions) {
  const DeviceLimits *Device = getDeviceLimits(NewBuild.getArchitecture());
  std::optional<Verdict> Veto;
  NewBuild.forEachPair(OldBuild, Functions, [&](auto &F, auto &Old, auto &New) {
    if (!F.IsKernel)
      return;
    if (!Device) {
      if (New.Usage.Registers > Old.Usage.Registers)
        Veto = {Verdict::Kind::Worse,
                "it takes more registers, on a GPU that is not known"};
      return;
    }
    if (std::string Lost = findLostBlock(F, *Device, Old, New);
        !Lost.empty() &&
        !(mayLoseBlocks(F) &&
          getOccupancy(*Device, getBlock(F, New, getStatedThreads(F)))
              .BlocksPerSM))
      Veto = {Verdict::Kind::Worse, Lost};
  });
  if (std::string Note = findNewNote(OldBuild.get(""), NewBuild.get(""));
      !Veto && !Note.empty())
    Veto = {Verdict::Kind::Worse, Note, /*IsModuleWide=*/true};
  return Veto;
}

bool PtxasJudge::chunksTensorDrain(const Build &Old, const Build &New,
                                   const Scope &Functions) {
  return New.getNumChunks() > Old.getNumChunks() &&
         any_of(Functions,
                [](auto *F) { return F->Text.contains("tcgen05.ld"); });
}

Verdict PtxasJudge::compare(const Build &OldBuild, const Build &NewBuild,
                            const Scope &Functions) {
  const DeviceLimits *Device = getDeviceLimits(NewBuild.getArchitecture());
  std::string Loss;
  auto Note = [&](std::string Found) {
    if (Loss.empty())
      Loss = std::move(Found);
  };
  bool Grows = false;
  NewBuild.forEachPair(OldBuild, Functions, [&](auto &F, auto &Old, auto &New) {
    Grows |= New.Code.size() > Old.Code.size();
    Note(findMoreSpills(Old.Usage, New.Usage));
    Note(findNewNote(Old, New));
    if (uint64_t Before = getSharedSpill(F, Old.Usage),
        After = getSharedSpill(F, New.Usage);
        After > Before)
      Note(
          formatv("ptxas would spill {0} bytes to shared memory instead of {1}",
                  After, Before));
    if (F.IsKernel && Device)
      Note(findLostBlock(F, *Device, Old, New));
  });
  if (!Loss.empty())
    return {Verdict::Kind::Worse, Loss};
  Note(findNewNote(OldBuild.get(""), NewBuild.get("")));
  if (!Loss.empty())
    return {Verdict::Kind::Worse, Loss, /*IsModuleWide=*/true};
  // What takes a spill's place may cost more than it did, unless it is only
  // more loads of the same columns.
  Grows &= !chunksTensorDrain(OldBuild, NewBuild, Functions);
  return {!Grows && getSpills(NewBuild, Functions) <
                        getSpills(OldBuild, Functions)
              ? Verdict::Kind::Better
              : Verdict::Kind::Same};
}

std::pair<uint64_t, uint64_t> PtxasJudge::getSpills(const Build &B,
                                                    const Scope &Functions) {
  uint64_t Local = 0, Shared = 0;
  for (const ptx::Function *F : Functions) {
    Local += B.get(F->Name).Usage.SpillStores;
    Shared += getSharedSpill(*F, B.get(F->Name).Usage);
  }
  return {Local, Shared};
}

double PtxasJudge::estimate(const Build &B, const Scope &Functions) {
  auto [Local, Shared] = getSpills(B, Functions);
  return double(1 + Local + Shared);
}

bool PtxasJudge::seesRoom(const Build &B, const Scope &Functions) {
  auto [Local, Shared] = getSpills(B, Functions);
  return Local || Shared;
}

std::string PtxasJudge::describe(const Build &B, const Scope &Functions) {
  auto [Local, Shared] = getSpills(B, Functions);
  std::string Text = formatv("{0} spill bytes", Local);
  if (Shared)
    Text += formatv(" and {0} bytes spilled to shared memory", Shared);
  return Text;
}

std::unique_ptr<Judge> tilefit::makePtxasJudge(const ptx::Module &M,
                                               const OptimizeOptions &Options) {
  return std::make_unique<PtxasJudge>(M, Options);
}
