//===- BlockWaits.cpp - Whether one block may wait for another ------------===//
//
// Outside a cluster, a block waits for another by reading global memory until
// it sees a change. So the result of each read that may see one is followed,
// through registers and memory and with no regard to order. If none reaches a
// branch or a barrier, the block runs to its end whatever the others do.
//
//===----------------------------------------------------------------------===//

#include "BlockWaits.h"
#include "PTX/Analysis/FunctionAnalyses.h"
#include "PTX/Analysis/PeerSigns.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallSet.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

static const Function *getDefinition(const Module &M, const Statement &S) {
  const Operand *Callee = S.is("call") ? getCallee(S) : nullptr;
  if (!Callee || Callee->Sym->What != Symbol::Kind::Function)
    return nullptr;
  const Function &F = M.Functions[Callee->Sym->Index];
  return F.HasBody ? &F : nullptr;
}

SmallVector<const Function *> ptx::findCallees(const Module &M,
                                               const Function &F) {
  SetVector<const Function *, SmallVector<const Function *>> Reached;
  Reached.insert(&F);
  for (size_t I = 0; I != Reached.size(); ++I)
    for (const Statement &S : Reached[I]->Body)
      if (const Function *Callee = getDefinition(M, S))
        Reached.insert(Callee);
  return Reached.takeVector();
}

static bool isAddress(const Operand &O) { return O.is(Operand::Kind::Address); }

/// Whether \p S may fetch what another block writes. A reduction returns
/// nothing.
static bool readsGlobal(const Statement &S, const InstructionInfo &Info) {
  return hasAny(Info.Effects, Effect::Read) &&
         (!S.has("nc") || S.has("L1::no_allocate")) &&
         mayOverlap(Info.Space, MemorySpace::Global) &&
         any_of(S.Operands, isAddress) && !S.is("mbarrier") &&
         (Info.HasResult ||
          (S.is("cp.async") && !S.has("mbarrier") && !S.has("bulk_group")));
}

/// Whether \p S ties the block to others, whatever becomes of its result.
static bool tiesBlocks(const Module &M, const Statement &S,
                       const InstructionInfo &Info) {
  if (S.is("call"))
    return !getDefinition(M, S) && maySynchronize(S);
  // Whoever asks for its SM may count on having it alone.
  if (any_of(S.Operands, [](const Operand &O) { return O.Text == "%smid"; }))
    return true;
  // After a fence, any load may poll.
  PeerSign Sign = getPeerSign(S, Info);
  return Sign == PeerSign::GlobalSync
             ? S.is("fence") || S.is("membar") || S.is("fabric")
             : Sign != PeerSign::None;
}

namespace {

class WaitFinder {
public:
  WaitFinder(const Module &M, const Function &F) : M(M), F(F), Analyses(F) {}
  bool mayWait();

private:
  bool hasOnlyNaturalLoops();
  unsigned getLoop(unsigned Index) {
    return Analyses.getLoops().getLoop(
        Analyses.getControlFlow().getBlockOf(Index));
  }
  bool sleeps();
  BitVector findVarying(unsigned Loop);
  bool rereads(unsigned Index);
  bool reachesBranch(const BitVector &Polls);

  const Module &M;
  const Function &F;
  FunctionAnalyses Analyses;
  DenseMap<unsigned, BitVector> Varying;
};

} // namespace

bool WaitFinder::hasOnlyNaturalLoops() {
  const ControlFlow &Flow = Analyses.getControlFlow();
  BitVector Done(Flow.Blocks.size());
  for (unsigned Block : getPostOrder(Flow.Blocks)) {
    for (unsigned Succ : Flow.Blocks[Block].Succs)
      if (!Done[Succ] && !Analyses.getDominators().dominates(Succ, Block))
        return false;
    Done.set(Block);
  }
  return Flow.IsComplete;
}

/// Whether it sleeps, other than to back off from an mbarrier.
bool WaitFinder::sleeps() {
  SmallSet<unsigned, 4> Waiting, Reading;
  for (auto [Index, S, Info] : enumerate(F.Body, Analyses.getInfos())) {
    if (S.is("mbarrier.try_wait") || S.is("mbarrier.test_wait"))
      Waiting.insert(getLoop(Index));
    if (S.isInstruction() && readsGlobal(S, Info))
      for (unsigned Loop = getLoop(Index); Loop != LoopNest::None;
           Loop = Analyses.getLoops().getParent(Loop))
        Reading.insert(Loop);
  }
  return any_of(F.Body, [&](const Statement &S) {
    if (!S.is("nanosleep"))
      return false;
    unsigned Loop = getLoop(Analyses.getIndex(S));
    return Loop == LoopNest::None || !Waiting.contains(Loop) ||
           Reading.contains(Loop);
  });
}

/// The registers that \p Loop does not just compute anew from fixed values.
BitVector WaitFinder::findVarying(unsigned Loop) {
  SmallVector<unsigned> Pending;
  for (auto [Index, Block] : enumerate(Analyses.getControlFlow().Blocks))
    if (Analyses.getLoops().contains(Loop, Index))
      append_range(Pending, seq(Block.Begin, Block.End));
  BitVector Written(F.Registers.size());
  for (size_t Before = 0; Before != Pending.size();) {
    Before = Pending.size();
    Written.reset();
    for (unsigned Index : Pending)
      for (unsigned Reg : Analyses.getUsesAndDefs(Index).Defs)
        Written.set(Reg);
    erase_if(Pending, [&](unsigned Index) {
      const Statement &S = F.Body[Index];
      const InstructionInfo &Info = Analyses.getInfo(S);
      bool IsFixed = Info.Effects == Effect::None || S.is("ld.param");
      forEachUse(S, Info,
                 [&](const Symbol &Reg) { IsFixed &= !Written[Reg.Index]; });
      return IsFixed;
    });
  }
  return Written;
}

/// Whether an access has the same address on each trip of its loop.
bool WaitFinder::rereads(unsigned Index) {
  unsigned Loop = getLoop(Index);
  if (Loop == LoopNest::None)
    return false;
  auto [It, IsNew] = Varying.try_emplace(Loop);
  if (IsNew)
    It->second = findVarying(Loop);
  bool Moves = false;
  // Where a copy puts the data does not matter.
  const Statement &S = F.Body[Index];
  ArrayRef<Operand> Sources =
      S.is("cp.async") ? S.Operands.take_front(2).drop_front() : S.Operands;
  for (const Operand &O : make_filter_range(Sources, isAddress))
    O.forEachName([&](const Operand &Name) {
      Moves |= Name.Sym->isRegister() && It->second[Name.Sym->Index];
    });
  return !Moves;
}

/// \p Polls has a bit for each statement.
bool WaitFinder::reachesBranch(const BitVector &Polls) {
  BitVector Registers(F.Registers.size());
  SmallSet<MemorySpace, 4> Spaces;
  auto ReadsTainted = [&](unsigned Index, const InstructionInfo &Info) {
    if (any_of(Analyses.getUsesAndDefs(Index).Uses,
               [&](unsigned Reg) { return Registers[Reg]; }))
      return true;
    return (Info.TouchesCarry ||
            hasAny(Info.Effects, Effect::Read | Effect::TensorRead)) &&
           Info.Space != MemorySpace::Param &&
           any_of(Spaces, [&](auto S) { return mayOverlap(S, Info.Space); });
  };
  BitVector Done(F.Body.size());
  for (bool Grew = true; std::exchange(Grew, false);) {
    for (auto [Index, S, Info] : enumerate(F.Body, Analyses.getInfos())) {
      if (!S.isInstruction() || Done[Index] ||
          !(Polls[Index] || ReadsTainted(Index, Info)))
        continue;
      if (isTerminator(S) || Info.Space == MemorySpace::Param ||
          hasAny(Info.Effects, Effect::Arrive))
        return true;
      Done.set(Index);
      Grew = true;
      for (unsigned Reg : Analyses.getUsesAndDefs(Index).Defs)
        Registers.set(Reg);
      // The carry flag and tensor memory count as generic memory.
      if (!Info.HasResult || Info.TouchesCarry ||
          hasAny(Info.Effects, Effect::Write))
        Spaces.insert(Info.Space);
    }
  }
  return false;
}

bool WaitFinder::mayWait() {
  if (!hasOnlyNaturalLoops())
    return true;
  BitVector Polls(F.Body.size());
  bool Allocates = false, Calls = false;
  bool Sleeps = sleeps();
  for (auto [Index, S, Info] : enumerate(F.Body, Analyses.getInfos())) {
    if (!S.isInstruction())
      continue;
    if (tiesBlocks(M, S, Info))
      return true;
    // Two blocks may each hold some tensor memory, and wait for more.
    if (S.is("tcgen05.alloc") &&
        (std::exchange(Allocates, true) || getLoop(Index) != LoopNest::None))
      return true;
    Calls |= getDefinition(M, S) != nullptr;
    if (readsGlobal(S, Info) &&
        (Sleeps || getPeerSign(S, Info) != PeerSign::None || rereads(Index)))
      Polls.set(Index);
  }
  return Polls.any() && (Calls || reachesBranch(Polls));
}

bool ptx::mayWaitForOtherBlocks(const Module &M, const Function &F) {
  // No value is followed across a call.
  SmallVector<const Function *> Reached = findCallees(M, F);
  for (const Function *Callee : drop_begin(Reached))
    for (const Statement &S : Callee->Body)
      if (InstructionInfo Info = describe(S);
          S.isInstruction() && (tiesBlocks(M, S, Info) ||
                                readsGlobal(S, Info) || S.is("tcgen05.alloc")))
        return true;
  return !F.HasBody || getPeerSign(F) != PeerSign::None ||
         WaitFinder(M, F).mayWait();
}
