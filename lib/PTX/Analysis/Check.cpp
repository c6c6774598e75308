//===- Check.cpp - PTX in the terms of the checks -------------------------===//

#include "Check.h"
#include "Addresses.h"
#include "Core/Target/DynamicShared.h"
#include "PTX/IR/Instructions.h"
#include "PTX/IR/Reader.h"
#include "PTX/Transforms/Stream/Drain.h"
#include "Warpgroups.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

using Kind = CheckOp::Kind;

std::string ptx::getMnemonic(const Statement &S) {
  std::string Mnemonic = S.Opcode.str();
  for (StringRef Qualifier : S.Qualifiers)
    Mnemonic.append(".").append(Qualifier);
  return Mnemonic;
}

static std::optional<CheckOp> describeInstruction(const Statement &S) {
  if (S.is("setmaxnreg") && S.Operands.size() == 1 &&
      S.Operands[0].is(Operand::Kind::Integer) &&
      isUInt<16>(S.Operands[0].Value))
    return CheckOp{Kind::SetRegisters, &S, "", uint64_t(S.Operands[0].Value)};
  if (isClusterCopy(S))
    return CheckOp{Kind::ClusterCopy, &S};
  if (std::string Mnemonic = getMnemonic(S); isCheckedInstruction(Mnemonic))
    return CheckOp{Kind::Instruction, &S, std::move(Mnemonic)};
  return std::nullopt;
}

static CheckOp describeCall(const Module &M, const Statement &S) {
  const Operand *Callee = getCallee(S);
  if (!Callee || Callee->Sym->What != Symbol::Kind::Function)
    return {Kind::IndirectCall, &S};
  unsigned Index = Callee->Sym->Index;
  return {M.Functions[Index].HasBody ? Kind::Call : Kind::ExternalCall, &S,
          Callee->Sym->Name.str(), Index};
}

static bool isShared(const Symbol &Sym) {
  return Sym.What == Symbol::Kind::Variable && Sym.Space == MemorySpace::Shared;
}

static bool isDynamicShared(const Symbol &Sym) {
  return isShared(Sym) && (Sym.Link == Linkage::Extern || !Sym.Size);
}

static void describeNames(const Module &M, const Statement &S,
                          std::vector<CheckOp> &Ops) {
  for (const Operand &Outer : S.Operands) {
    Outer.forEachName([&](const Operand &O) {
      const Symbol &Sym = *O.Sym;
      if (isShared(Sym) && !isDynamicShared(Sym))
        Ops.push_back({Kind::SharedVariable, &S, Sym.Name.str(), Sym.Size});
      else if (Sym.What == Symbol::Kind::Function &&
               !M.Functions[Sym.Index].IsKernel)
        Ops.push_back({Kind::FunctionAddress, &S, Sym.Name.str()});
    });
  }
}

/// The first write to an accumulator between a wgmma.fence and the next wait,
/// in text order.
static const Statement *findAccumulatorWrite(const Function &F) {
  DenseSet<const Symbol *> Accumulators;
  for (const Statement &S : F.Body)
    if (S.is("wgmma.mma_async") && !S.Operands.empty())
      S.Operands[0].forEachName(
          [&](const Operand &O) { Accumulators.insert(O.Sym); });
  bool InFlight = false;
  for (const Statement &S : F.Body) {
    if (S.is("wgmma")) {
      InFlight = !S.is("wgmma.wait_group");
    } else if (InFlight && S.isInstruction()) {
      bool Writes = false;
      forEachDef(S, describe(S), [&](const Symbol &Reg, bool) {
        Writes |= Accumulators.contains(&Reg);
      });
      if (Writes)
        return &S;
    }
  }
  return nullptr;
}

static CheckFunction describeFunction(const Module &M, const Function &F) {
  CheckFunction Result{.Bounds = getLaunchBounds(F),
                       .RequiresThreads = F.getProduct("reqntid") > 0U,
                       .IsKernel = F.IsKernel};
  const Statement *AccumulatorWrite = findAccumulatorWrite(F);
  std::vector<uint8_t> Warpgroups;
  for (auto [Index, S] : enumerate(F.Body)) {
    if (!S.isInstruction())
      continue;
    if (S.is("call")) {
      Result.Ops.push_back(describeCall(M, S));
      continue;
    }
    describeNames(M, S, Result.Ops);
    if (&S == AccumulatorWrite)
      Result.Ops.push_back({Kind::AccumulatorWrite, &S});
    std::optional<CheckOp> Op = describeInstruction(S);
    if (!Op)
      continue;
    if (Op->What == Kind::SetRegisters && F.IsKernel) {
      if (Warpgroups.empty())
        Warpgroups = findWarpgroups(M, F);
      Op->Warpgroups = Warpgroups[Index];
    }
    Result.Ops.push_back(std::move(*Op));
  }
  return Result;
}

std::vector<CheckFunction> ptx::describeForChecks(const Module &M) {
  std::vector<CheckFunction> Functions;
  Functions.reserve(M.Functions.size());
  for (const Function &F : M.Functions)
    Functions.push_back(describeFunction(M, F));
  return Functions;
}

void ptx::findDynamicExtents(const Module &M,
                             MutableArrayRef<CheckFunction> Functions) {
  for (auto [F, Summary] : zip_equal(M.Functions, Functions)) {
    SmallPtrSet<const void *, 2> Arrays;
    for (const Statement &S : F.Body)
      for (const Operand &Outer : S.Operands)
        Outer.forEachName([&](const Operand &O) {
          if (isDynamicShared(*O.Sym))
            Arrays.insert(O.Sym);
        });
    if (Arrays.empty())
      continue;
    AddressFunction Addresses;
    ValueBuilder Builder(M, F, Addresses.Graph);
    describeBody(F, Builder, Addresses);
    Summary.DynamicExtent =
        findDynamicExtent(Addresses, Arrays, Summary.Bounds.MaxThreads);
  }
}

std::vector<CheckOp> ptx::describeAsmForChecks(StringRef Text,
                                               const void *Origin) {
  std::vector<CheckOp> Ops;
  if (std::optional<std::unique_ptr<Module>> M =
          expectedToOptional(readInlineAsm(Text))) {
    for (const Statement &S : (*M)->Functions.front().Body) {
      if (std::optional<CheckOp> Op =
              S.isInstruction() ? describeInstruction(S) : std::nullopt) {
        Op->Origin = Origin;
        Ops.push_back(std::move(*Op));
      }
    }
  }
  return Ops;
}
