//===- ControlFlow.cpp - The basic blocks of a PTX function ---------------===//

#include "ControlFlow.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit::ptx;

bool tilefit::ptx::isTerminator(const Statement &S) {
  return S.is("bra") || S.is("brx") || S.is("ret") || S.is("exit") ||
         S.is("trap");
}

/// The statement that \p Name labels, if it is of kind \p Kind.
static const Statement *getLabelled(const Function &F, const Operand &Name,
                                    Statement::Kind Kind) {
  if (!Name.Sym || Name.Sym->What != Symbol::Kind::Label)
    return nullptr;
  const Statement &S = F.Body[Name.Sym->Index];
  return S.What == Kind ? &S : nullptr;
}

/// Visits the labels that \p S may jump to; false if some are not known.
static bool forEachTarget(const Function &F, const Statement &S,
                          function_ref<void(unsigned)> Visit) {
  if (!S.is("bra") && !S.is("brx"))
    return true;
  if (S.Operands.empty())
    return false;
  ArrayRef<Operand> Targets = S.Operands.take_back();
  if (S.is("brx")) {
    const Statement *List =
        getLabelled(F, Targets[0], Statement::Kind::Targets);
    if (!List)
      return false;
    Targets = List->Operands;
  }
  bool Known = true;
  for (const Operand &Target : Targets) {
    if (getLabelled(F, Target, Statement::Kind::Label))
      Visit(Target.Sym->Index);
    else
      Known = false;
  }
  return Known;
}

ControlFlow::ControlFlow(const Function &F) {
  unsigned Size = F.Body.size();
  BitVector Starts(Size + 1);
  Starts.set(Size);
  for (auto [Index, S] : enumerate(F.Body)) {
    if (!isTerminator(S))
      continue;
    Starts.set(Index + 1);
    IsComplete &=
        forEachTarget(F, S, [&](unsigned Label) { Starts.set(Label); });
  }

  // A branch to the first statement leaves the entry block empty.
  Blocks.emplace_back();
  for (unsigned Start : Starts.set_bits()) {
    Blocks.back().End = Start;
    Blocks.push_back({.Begin = Start, .End = Start});
  }

  unsigned Leave = Blocks.size() - 1;
  for (unsigned From = 0; From != Leave; ++From) {
    auto Link = [&](unsigned To) {
      if (Blocks[To].Preds.empty() || Blocks[To].Preds.back() != From)
        addEdge(Blocks, From, To);
    };
    const BasicBlock &B = Blocks[From];
    const Statement *Last = B.Begin == B.End ? nullptr : &F.Body[B.End - 1];
    if (!Last || !isTerminator(*Last) || Last->Guard)
      Link(From + 1);
    if (!Last)
      continue;
    if (Last->is("ret") || Last->is("exit"))
      Link(Leave);
    forEachTarget(F, *Last, [&](unsigned Label) { Link(getBlockOf(Label)); });
  }
}

unsigned ControlFlow::getBlockOf(unsigned Index) const {
  return partition_point(Blocks,
                         [&](const BasicBlock &B) { return B.End <= Index; }) -
         Blocks.begin();
}
