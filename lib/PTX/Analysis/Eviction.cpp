//===- Eviction.cpp - Which values may leave their registers --------------===//

#include "Eviction.h"
#include "Core/Analysis/Flow.h"
#include "PTX/IR/Qualifiers.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

bool ptx::hasPlainControlFlow(FunctionAnalyses &Analyses) {
  const ControlFlow &CFG = Analyses.getControlFlow();
  if (!CFG.IsComplete)
    return false;
  BitVector Finished(CFG.Blocks.size());
  for (unsigned Block : getPostOrder(CFG.Blocks)) {
    for (unsigned To : CFG.Blocks[Block].Succs)
      if (!Finished[To] && !Analyses.getDominators().dominates(To, Block))
        return false;
    Finished.set(Block);
  }
  return true;
}

/// The registers from which Recompute has made a zero that ptxas cannot see.
static BitVector findOpaqueZeros(const Function &F) {
  BitVector Depths(F.Registers.size()), Zeros(F.Registers.size());
  for (const Statement &S : F.Body) {
    const Symbol *To =
        S.Operands.size() > 1 ? S.Operands[0].getRegister() : nullptr;
    if (!To)
      continue;
    if (const Symbol *From = S.Operands[1].getRegister(); !From) {
      if (S.Operands[1].Text == "%nctaid.z")
        Depths.set(To->Index);
    } else if (S.is("shr")
                   ? Depths[From->Index] && S.Operands.back().Value == 16
                   : Zeros[From->Index]) {
      Zeros.set(To->Index);
    }
  }
  return Zeros;
}

BitVector ptx::findPinnedRegisters(FunctionAnalyses &Analyses) {
  const Function &F = Analyses.getFunction();
  const unsigned Size = F.Registers.size();
  // By register: those that it is copied to, and from.
  std::vector<SmallVector<unsigned, 1>> Targets(Size), Sources(Size),
      Twins(Size);
  std::vector<unsigned> Async, Products, Addends;
  for (auto [Index, S, Info] : enumerate(F.Body, Analyses.getInfos())) {
    auto [Uses, Defs] = Analyses.getUsesAndDefs(Index);
    FusionRole Role = any_of(S.Qualifiers, isFloatType)
                          ? describeForDrains(S, Info).Fusion
                          : FusionRole::None;
    if (S.is("wgmma.mma_async")) {
      for (const Operand &O : S.Operands)
        for (const Operand &Element : O.Elements)
          if (const Symbol *Reg = Element.getRegister())
            Async.push_back(Reg->Index);
    } else if (hasAny(Role, FusionRole::Product)) {
      append_range(Products, Defs);
    } else if (hasAny(Role, FusionRole::Sum)) {
      append_range(Addends, Uses);
    } else if (S.is("mov") || S.is("neg") || S.is("abs") ||
               S.is("cvt.f32.f32")) {
      for (unsigned From : Uses)
        for (unsigned To : Defs) {
          Targets[From].push_back(To);
          Sources[To].push_back(From);
          if (S.is("mov") && F.Registers[From]->Bits == F.Registers[To]->Bits) {
            Twins[From].push_back(To);
            Twins[To].push_back(From);
          }
        }
    }
  }
  auto Spread = [&](ArrayRef<unsigned> Roots, const auto &Edges) {
    return markReachable(Size, Roots, [&](unsigned Reg, auto Visit) {
      for_each(Edges[Reg], Visit);
    });
  };
  std::vector<bool> IsAsync = Spread(Async, Twins),
                    IsProduct = Spread(Products, Targets),
                    IsAddend = Spread(Addends, Sources);
  BitVector Pinned = findOpaqueZeros(F);
  for (auto [Index, Reg] : enumerate(F.Registers))
    Pinned[Index] = Pinned[Index] || IsAsync[Index] ||
                    (IsProduct[Index] && IsAddend[Index]) || Reg->IsVector ||
                    is_contained(F.Params, Reg) || is_contained(F.Results, Reg);
  return Pinned;
}

std::vector<unsigned> ptx::getEvictionWeights(FunctionAnalyses &Analyses) {
  const Function &F = Analyses.getFunction();
  std::vector<unsigned> Weights, Writes(F.Registers.size());
  for (const RegisterPressure &W : Analyses.getWeights())
    Weights.push_back(FullWeight * W.General + FullWeight / 2 * W.Uniform +
                      W.Predicates);
  for (unsigned Index : seq<unsigned>(F.Body.size()))
    for (unsigned Reg : Analyses.getUsesAndDefs(Index).Defs)
      ++Writes[Reg];

  // ptxas also folds arithmetic on constants, and sees through a parameter's
  // address, a copy and a change of address space.
  BitVector IsConstant(Weights.size());
  for (auto [Index, S, Info] : enumerate(F.Body, Analyses.getInfos())) {
    auto [Uses, Defs] = Analyses.getUsesAndDefs(Index);
    bool Folds = Info.Effects == Effect::None &&
                 all_of(Uses, [&](unsigned Reg) { return IsConstant[Reg]; });
    for (const Operand &O : S.Operands)
      O.forEachName([&](auto &Name) { Folds &= Name.Sym->isRegister(); });
    bool IsInPlace = !Uses.empty() && none_of(Uses, [&](auto R) {
      return Weights[R];
    }) && (S.is("ld.param") || S.is("mov") || S.is("cvta.to.global"));
    for (unsigned Reg : Defs)
      if (Writes[Reg] == 1 && (Folds || IsInPlace)) {
        Weights[Reg] = 0;
        IsConstant[Reg] = Folds;
      }
  }
  return Weights;
}

uint64_t ptx::getFrequency(const LoopNest &Loops, unsigned Block) {
  constexpr unsigned LogOfTrips = 3, MaxDepth = 5;
  return uint64_t(1) << LogOfTrips * std::min(Loops.getDepth(Block), MaxDepth);
}

unsigned ptx::getInsertionPoint(const Function &F, unsigned Index) {
  while (Index && F.Body[Index - 1].What == Statement::Kind::Directive &&
         !F.Body[Index - 1].Text.contains("nounroll"))
    --Index;
  return Index;
}

unsigned ptx::getEntryPoint(const Function &F) {
  return find_if(F.Body,
                 [](const Statement &S) {
                   return S.What != Statement::Kind::Declaration;
                 }) -
         F.Body.begin();
}
