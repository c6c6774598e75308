//===- Residency.cpp - Whether blocks need one another --------------------===//
//
// Takes the backward slice of the kernel's branches and barriers. No read in it
// may be one that watches global memory for a change.
//
//===----------------------------------------------------------------------===//

#include "Residency.h"
#include "Layout.h"
#include "PTX/Analysis/PeerSigns.h"
#include "llvm/ADT/DenseSet.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

namespace {

struct Step {
  const Statement *S;
  InstructionInfo Info;
  /// The node that heads its innermost loop.
  unsigned Loop;
};

class Slicer {
public:
  Slicer(const Function &F, const ControlFlow &CFG, const Layout &Blocks);
  bool isIndependent(bool HasCallees);

private:
  bool isInside(unsigned Inner, unsigned Loop) const;
  bool onlyWaitsOnMBarrier(unsigned Loop) const;
  bool isFixed(const Symbol &Reg, unsigned Loop);
  bool watches(const Step &Read);

  const Layout &Blocks;
  std::vector<Step> Steps;
  /// By register.
  std::vector<SmallVector<unsigned, 1>> Writers;
  DenseMap<std::pair<const Symbol *, unsigned>, bool> Fixed;
  unsigned Depth = 0;
  bool Sleeps = false;
};

} // namespace

static bool fetchesGlobal(const Statement &S, const InstructionInfo &Info) {
  if (S.is("cp.async"))
    return S.has("global") && !S.has("bulk_group") && !S.has("prefetch");
  bool IsCached = S.has("nc") && !S.has("L1::no_allocate");
  return Info.HasResult && hasAny(Info.Effects, Effect::Read) && !IsCached &&
         mayOverlap(Info.Space, MemorySpace::Global) && !S.is("mbarrier") &&
         !S.is("wgmma") && !S.is("call") && !S.is("txq") && !S.is("suq") &&
         !S.is("istypep");
}

static bool seesOtherBlocks(const Statement &S, const InstructionInfo &Info,
                            ArrayRef<const Function *> Reached) {
  if (S.is("call"))
    return maySynchronize(S) && none_of(Reached, [&](const Function *F) {
             return F->HasBody && getCallee(S) && F->Sym == getCallee(S)->Sym;
           });
  PeerSign Sign = getPeerSign(S, Info);
  if (Sign == PeerSign::GlobalSync)
    return is_contained<StringRef>({"fence", "membar", "fabric"}, S.Opcode);
  return Sign != PeerSign::None ||
         is_contained(map_range(S.Operands, std::mem_fn(&Operand::Text)),
                      "%smid");
}

Slicer::Slicer(const Function &F, const ControlFlow &CFG, const Layout &Blocks)
    : Blocks(Blocks), Writers(F.Registers.size()) {
  for (unsigned Index : Blocks.Order) {
    const Layout::Node &Node = Blocks.Nodes[Index];
    const BasicBlock &Block = CFG.Blocks[Node.Block];
    for (const Statement &S :
         ArrayRef(F.Body).slice(Block.Begin, Block.End - Block.Begin)) {
      if (!S.isInstruction())
        continue;
      Steps.push_back({&S, describe(S), Node.isHeader() ? Index : Node.Loop});
      forEachDef(S, Steps.back().Info, [&](const Symbol &Reg, bool) {
        Writers[Reg.Index].push_back(Steps.size() - 1);
      });
    }
  }
  Sleeps = any_of(Steps, [&](const Step &At) {
    return At.S->is("nanosleep") && !onlyWaitsOnMBarrier(At.Loop);
  });
}

bool Slicer::onlyWaitsOnMBarrier(unsigned Loop) const {
  bool Waits = false;
  for (const Step &At : Steps) {
    if (fetchesGlobal(*At.S, At.Info) && isInside(At.Loop, Loop))
      return false;
    Waits |= At.Loop == Loop &&
             (At.S->is("mbarrier.try_wait") || At.S->is("mbarrier.test_wait"));
  }
  return Waits && Loop != Layout::None;
}

bool Slicer::isInside(unsigned Inner, unsigned Loop) const {
  while (Inner != Loop && Inner != Layout::None)
    Inner = Blocks.Nodes[Inner].Loop;
  return Inner == Loop;
}

/// Whether \p Reg may hold the same on each trip of \p Loop. One that depends
/// on itself does not.
bool Slicer::isFixed(const Symbol &Reg, unsigned Loop) {
  constexpr unsigned MaxDepth = 1024;
  if (Depth == MaxDepth)
    return true;
  if (auto [It, IsNew] = Fixed.try_emplace({&Reg, Loop}, false); !IsNew)
    return It->second;
  ++Depth;
  bool Result = true;
  for (unsigned Index : Writers[Reg.Index]) {
    const Step &Def = Steps[Index];
    if (!isInside(Def.Loop, Loop))
      continue;
    Result &= Def.Info.Effects == Effect::None || Def.S->is("ld.param");
    forEachUse(*Def.S, Def.Info, [&](const Symbol &Input) {
      Result = Result && isFixed(Input, Loop);
    });
  }
  --Depth;
  return Fixed[{&Reg, Loop}] = Result;
}

bool Slicer::watches(const Step &Read) {
  if (!fetchesGlobal(*Read.S, Read.Info))
    return false;
  if (Sleeps || getPeerSign(*Read.S, Read.Info) != PeerSign::None)
    return true;
  bool Repeats = Read.Loop != Layout::None;
  // A copy's source is its second operand.
  for (auto [Place, O] : enumerate(Read.S->Operands))
    if (O.is(Operand::Kind::Address) && (Place == 1 || !Read.S->is("cp.async")))
      O.forEachName([&](const Operand &Name) {
        if (Repeats && Name.Sym->isRegister())
          Repeats = isFixed(*Name.Sym, Read.Loop);
      });
  return Repeats;
}

bool Slicer::isIndependent(bool HasCallees) {
  SmallVector<unsigned> Work;
  unsigned Allocations = 0;
  for (auto [Index, At] : enumerate(Steps)) {
    // One in a loop stands for several.
    if (At.S->is("tcgen05.alloc"))
      Allocations += At.Loop == Layout::None ? 1 : 2;
    if (HasCallees || isTerminator(*At.S) ||
        hasAny(At.Info.Effects, Effect::Arrive))
      Work.push_back(Index);
  }
  DenseSet<unsigned> Seen, Spaces;
  while (!Work.empty()) {
    unsigned Index = Work.pop_back_val();
    if (!Seen.insert(Index).second)
      continue;
    const auto &[S, Info, Loop] = Steps[Index];
    if (watches(Steps[Index]))
      return false;
    forEachUse(*S, Info, [&](const Symbol &Reg) {
      append_range(Work, Writers[Reg.Index]);
    });
    bool Loads = Info.TouchesCarry ||
                 hasAny(Info.Effects, Effect::Read | Effect::TensorRead);
    if (!Loads || Info.Space == MemorySpace::Param ||
        !Spaces.insert(unsigned(Info.Space)).second)
      continue;
    for (auto [Other, At] : enumerate(Steps))
      if ((hasAny(At.Info.Effects, Effect::Write) || At.Info.TouchesCarry ||
           At.S->is("tcgen05.st")) &&
          mayOverlap(At.Info.Space, Info.Space))
        Work.push_back(Other);
  }
  return Allocations <= 1;
}

bool verify::hasIndependentBlocks(ArrayRef<const Function *> Reached) {
  const Function &Kernel = *Reached.front();
  bool HasCallees = false;
  for (const Function *F : Reached) {
    bool IsCallee = F != &Kernel && F->HasBody;
    HasCallees |= IsCallee;
    for (const Statement &S : F->Body) {
      if (!S.isInstruction())
        continue;
      InstructionInfo Info = describe(S);
      if (seesOtherBlocks(S, Info, Reached) ||
          (IsCallee && (fetchesGlobal(S, Info) || S.is("tcgen05.alloc"))))
        return false;
    }
  }
  ControlFlow CFG(Kernel);
  std::optional<Layout> Blocks = Layout::get(CFG);
  return getPeerSign(Kernel) == PeerSign::None && CFG.IsComplete && Blocks &&
         Slicer(Kernel, CFG, *Blocks).isIndependent(HasCallees);
}
