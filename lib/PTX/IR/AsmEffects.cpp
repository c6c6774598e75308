//===- AsmEffects.cpp - What a piece of inline asm does -------------------===//

#include "AsmEffects.h"
#include "Instructions.h"
#include "PTX/Analysis/ValueBuilder.h"
#include "Reader.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

/// What the statement Body[\p Index] adds to the effects of its asm.
static Effect getStatementEffects(const Statement &S, unsigned Index) {
  if (S.is("ret") || S.is("exit") || S.is("brx"))
    return UnknownEffects;
  if (!S.is("bra"))
    return describe(S).Effects;
  const Symbol *Target = S.Operands.empty() ? nullptr : S.Operands[0].Sym;
  if (!Target || Target->What != Symbol::Kind::Label ||
      (S.Guard && !(S.Guard->Sym && S.Guard->Sym->isRegister())))
    return UnknownEffects;
  return Target->Index < Index ? Effect::Order : Effect::None;
}

/// Whether \p Asm does more than its operands and its instructions show: if it
/// shares a name or the carry flag with other asm, or overwrites an input.
static bool reachesOutside(const Function &Asm, unsigned NumOutputs) {
  SmallPtrSet<const Symbol *, 2> Targets;
  for (const Statement &S : Asm.Body)
    if (S.is("bra") && !S.Operands.empty())
      Targets.insert(S.Operands[0].Sym);

  bool Reaches = sharesRegisters(Asm);
  for (const Statement &S : Asm.Body) {
    Reaches |= S.What == Statement::Kind::Label &&
               !Targets.contains(S.Operands[0].Sym);
    InstructionInfo Info = describe(S);
    // llc overwrites the flag for a sum of wide integers, which looks pure.
    Reaches |= Info.TouchesCarry;
    forEachDef(S, Info, [&](const Symbol &Reg, bool) {
      Reaches |= Reg.AsmOperand != Symbol::None && Reg.AsmOperand >= NumOutputs;
    });
  }
  return Reaches;
}

/// Adds up what the statements of \p Asm do, and returns those that do
/// anything.
static SmallVector<const Statement *> addStatements(const Function &Asm,
                                                    AsmSummary &Summary) {
  DrainOp &Op = Summary.Op;
  SmallVector<const Statement *> Statements;
  unsigned NumAccesses = 0;
  Op.IsUniform = true;
  for (auto [Index, S] : enumerate(Asm.Body)) {
    using enum Statement::Kind;
    if (is_contained({Declaration, Label, ScopeBegin, ScopeEnd}, S.What))
      continue;
    Effect Effects = getStatementEffects(S, Index);
    Op.Effects |= Effects;
    DrainOp Part = describeForDrains(S, describe(S));
    Op.Narrows |= Part.Narrows;
    Op.Predicated |= Part.Predicated;
    Op.IsUniform &= Part.IsUniform;
    Op.Polls |= Part.Polls;
    Op.Fusion |= Part.Fusion;
    Statements.push_back(&S);
    if (!hasAny(Effects, Effect::Read | Effect::Write))
      continue;
    MemorySpace Space = describe(S).Space;
    Op.Space = !NumAccesses || Op.Space == Space ? Space : MemorySpace::Generic;
    Summary.OnlyAccess = NumAccesses++ ? nullptr : &S;
  }
  // A plain load that brings its own loop or fence is as good as a strong one.
  if (hasAny(Op.Effects, Effect::Order) &&
      any_of(Statements, [](const Statement *S) { return S->is("ld"); }))
    Op.Polls = true;
  return Statements;
}

AsmSummary ptx::summarizeAsm(StringRef Text, StringRef Constraints) {
  AsmSummary Summary;
  DrainOp &Op = Summary.Op;
  for (StringRef Constraint : split(Constraints, ','))
    Summary.NumOutputs += Constraint.starts_with("=");
  bool HasIndirect = Constraints.contains('*');
  auto Body = expectedToOptional(readInlineAsm(Text));
  if (!Body || HasIndirect ||
      reachesOutside((*Body)->Functions.front(), Summary.NumOutputs)) {
    Op.Effects = UnknownEffects;
    Op.Fusion = FusionRole::Product | FusionRole::Sum;
    return Summary;
  }
  Summary.Body = std::move(*Body);
  SmallVector<const Statement *> Statements =
      addStatements(Summary.Body->Functions.front(), Summary);

  // Asm without instructions can only hand on a tied operand.
  if (Statements.empty())
    Op.Fusion = FusionRole::Move;
  // Asm that does nothing but clobber memory is meant as a compiler barrier.
  if (Statements.empty() && Constraints.contains("{memory}"))
    Op.Effects = Effect::Order;
  if (Op.Effects == Effect::None)
    Op.Key = hash_value(Text);
  // A load may bring its own wait, as each of its chunks will get one.
  if (Statements.size() == 2 && Statements[0]->is("tcgen05.ld") &&
      Statements[1]->is("tcgen05.wait::ld") && !Statements[1]->Guard)
    Statements.pop_back();
  if (Statements.size() == 1) {
    const Statement &S = *(Summary.Only = Statements.front());
    Op.IsFence = isSchedulingFence(S);
    if (S.is("setmaxnreg") && S.Operands.size() == 1)
      Op.SetsBudget = S.Operands[0].Value;
  }
  // The planner relies on these being executed, and may drop a wait.
  if (!Summary.Only || Summary.Only->Guard) {
    if (hasAny(Op.Effects, Effect::CTABarrier))
      Op.Effects = (Op.Effects & ~Effect::CTABarrier) | PartialBarrierEffects;
    if (hasAny(Op.Effects, Effect::TensorWait))
      Op.Effects = UnknownEffects;
  }
  return Summary;
}

std::optional<Effect> ptx::lookUpEffects(StringRef Instruction) {
  std::string Text = (Instruction + ";").str();
  auto Body = expectedToOptional(readInlineAsm(Text));
  if (!Body || (*Body)->Functions.front().Body.empty())
    return std::nullopt;
  return getEffectsByName((*Body)->Functions.front().Body.front());
}

bool ptx::isUniformRegister(StringRef Name) {
  return is_contained<StringRef>({"cluster", "clusterid", "ctaid", "nclusterid",
                                  "nctaid", "ntid", "warpsize"},
                                 Name.split('.').first);
}
