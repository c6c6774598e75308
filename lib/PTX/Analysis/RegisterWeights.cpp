//===- RegisterWeights.cpp - What each PTX register takes -----------------===//

#include "RegisterWeights.h"
#include "Core/Analysis/Flow.h"
#include "FunctionAnalyses.h"
#include "PTX/IR/OperandParser.h"
#include "PTX/IR/Qualifiers.h"
#include "PTX/IR/SpecialRegisters.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

static bool loadsKernelParam(const Function &F, const Statement &S,
                             const InstructionInfo &Info) {
  if (!F.IsKernel || !S.is("ld") || Info.Effects != Effect::Read)
    return false;
  const Operand *Base = getAccessedArray(S);
  if (!Base && Info.Space == MemorySpace::Param && Info.Address &&
      !Info.Address->Elements.empty())
    Base = &Info.Address->Elements.front();
  return Base && is_contained(F.Params, Base->Sym);
}

static bool movesConstant(const Statement &S, const InstructionInfo &Info) {
  return S.is("mov") && Info.Effects == Effect::None &&
         !S.Operands.back().Text.starts_with("%");
}

std::vector<RegisterPressure> ptx::weighRegisters(FunctionAnalyses &Analyses) {
  const Function &F = Analyses.getFunction();
  std::vector<RegisterPressure> Weights(F.Registers.size());
  BitVector Written(Weights.size());
  for (auto [Index, S, Info] : enumerate(F.Body, Analyses.getInfos())) {
    auto [Uses, Defs] = Analyses.getUsesAndDefs(Index);
    for (unsigned Reg : Defs) {
      bool IsFree = !Written[Reg] && Uses.empty() &&
                    (movesConstant(S, Info) || loadsKernelParam(F, S, Info));
      Written.set(Reg);
      if (IsFree)
        continue;
      if (unsigned Bits = F.Registers[Reg]->Bits; Bits == 1)
        Weights[Reg].Predicates = 1;
      else
        Weights[Reg].General = divideCeil(Bits, 32);
    }
  }
  return Weights;
}

/// Whether the uniform datapath could run \p S, given uniform registers.
static bool mayRunUniformly(const Function &F, const Statement &S,
                            const InstructionInfo &Info) {
  if (Info.Effects == Effect::Read)
    return (S.is("ld") && Info.Space == MemorySpace::Const) ||
           loadsKernelParam(F, S, Info);
  bool Uniform = Info.Effects == Effect::None && !S.has("local") &&
                 (S.is("mov") || none_of(S.Qualifiers, isFloatType));
  return Uniform && areSpecialRegistersUniform(S);
}

/// For each block, those whose branches decide whether it runs.
static std::vector<SmallVector<unsigned, 2>>
findControlDependences(std::vector<CFGBlock> Blocks) {
  for (CFGBlock &Block : Blocks)
    std::swap(Block.Succs, Block.Preds);
  return DominatorTree(Blocks, Blocks.size() - 1).findFrontiers(Blocks);
}

/// Divergence spreads through a graph of registers, statements and blocks.
void ptx::separateUniformRegisters(FunctionAnalyses &Analyses,
                                   MutableArrayRef<RegisterPressure> Weights) {
  const Function &F = Analyses.getFunction();
  const std::vector<CFGBlock> &Blocks = Analyses.getControlFlow().Blocks;
  const unsigned FirstOp = Weights.size(), FirstBlock = FirstOp + F.Body.size();
  std::vector<SmallVector<unsigned, 2>> Affects(FirstBlock + Blocks.size());
  std::vector<unsigned> Varying, Writes(Weights.size());

  for (auto [Index, S, Info] : enumerate(F.Body, Analyses.getInfos())) {
    auto [Uses, Defs] = Analyses.getUsesAndDefs(Index);
    for (unsigned Reg : Uses)
      Affects[Reg].push_back(FirstOp + Index);
    append_range(Affects[FirstOp + Index], Defs);
    for (unsigned Reg : Defs)
      ++Writes[Reg];
    if (!Defs.empty() && !mayRunUniformly(F, S, Info))
      Varying.push_back(FirstOp + Index);
  }
  // What nothing writes is the caller's.
  for (unsigned Reg : seq(FirstOp))
    if (!Writes[Reg])
      Varying.push_back(Reg);

  auto Dependences = findControlDependences(Blocks);
  for (auto [Index, Block, Branches] : enumerate(Blocks, Dependences)) {
    for (unsigned Branch : Branches) {
      Affects[FirstOp + Blocks[Branch].End - 1].push_back(FirstBlock + Index);
      Affects[FirstBlock + Branch].push_back(FirstBlock + Index);
    }
    // A register with one write has the same value by whatever path.
    for (unsigned Op : seq(Block.Begin, Block.End))
      for (unsigned Reg : Analyses.getUsesAndDefs(Op).Defs)
        if (Writes[Reg] > 1)
          Affects[FirstBlock + Index].push_back(Reg);
  }

  std::vector<bool> Varies =
      markReachable(Affects.size(), Varying, [&](unsigned Node, auto Visit) {
        for_each(Affects[Node], Visit);
      });
  for (auto [Reg, Weight] : enumerate(Weights))
    if (!Varies[Reg])
      Weight.Uniform += std::exchange(Weight.General, 0);
}
