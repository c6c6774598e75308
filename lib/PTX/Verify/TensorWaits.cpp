//===- TensorWaits.cpp - Tensor-memory loads that are in flight -----------===//
//
// Waits may come and go. What must not happen is that a register is touched, or
// tensor memory is given up, while a load may be in flight that was not before.
//
//===----------------------------------------------------------------------===//

#include "Comparison.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SparseBitVector.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

namespace {

/// A number for each register that a load writes, by name. Callers and callees
/// may have loads of their own, which are number 0.
using Numbering = StringMap<unsigned>;
using Loads = SparseBitVector<>;

struct InFlight {
  InFlight(const Trace &T, Numbering &Numbers);

  /// At each release and each store, which may be a flag, if there are any.
  DenseMap<const Statement *, Loads> AtRelease;
  /// The registers that are touched too early, and a statement that does it.
  SmallVector<std::pair<unsigned, const Statement *>> Touched;
};

} // namespace

InFlight::InFlight(const Trace &T, Numbering &Numbers) {
  const Function &F = *T.F;
  std::vector<unsigned> NumberOf(F.Registers.size());
  auto Step = [&](const Statement &S, Loads &Pending) {
    if (S.is("call"))
      Pending.set(0);
    else if (S.is("tcgen05.wait::ld") && !S.Guard)
      Pending.clear();
    else if (S.is("tcgen05.ld"))
      forEachDef(S, describe(S), [&](const Symbol &Reg, bool) {
        unsigned &Number = NumberOf[Reg.Index];
        if (!Number)
          Number =
              Numbers.try_emplace(Reg.Name, Numbers.size() + 1).first->second;
        Pending.set(Number);
      });
  };
  auto GetStatements = [&](unsigned N) {
    const BasicBlock &B = T.CFG.Blocks[T.Blocks.Nodes[N].Block];
    return ArrayRef(F.Body).slice(B.Begin, B.End - B.Begin);
  };

  std::vector<Loads> AtEntry(T.Blocks.Nodes.size());
  if (!F.IsKernel)
    AtEntry[0].set(0);
  for (bool Changed = true; std::exchange(Changed, false);)
    for (unsigned N : T.Blocks.Order) {
      Loads Pending = AtEntry[N];
      for (const Statement &S : GetStatements(N))
        Step(S, Pending);
      for (unsigned To : T.Blocks.Nodes[N].Succs)
        Changed |= (AtEntry[To] |= Pending) && T.Blocks.dominates(To, N);
    }

  for (unsigned N : T.Blocks.Order)
    for (const Statement &S : GetStatements(N)) {
      Loads &Pending = AtEntry[N];
      if (S.isInstruction() && !Pending.empty()) {
        if (hasAny(describe(S).Effects, Effect::Release | Effect::CTABarrier))
          AtRelease[&S] |= Pending;
        else if (S.is("st"))
          (AtRelease[&S] = Pending).reset(0);
        for (const Operand &O : S.Operands)
          O.forEachName([&](const Operand &Name) {
            unsigned Number =
                Name.Sym->isRegister() ? NumberOf[Name.Sym->Index] : 0;
            if (Number && Pending.test(Number))
              Touched.emplace_back(Number, &S);
          });
      }
      Step(S, Pending);
    }
}

std::optional<Failure> verify::checkTensorWaits(const Pairing &Pairs,
                                                const Terms &All) {
  if (none_of(Pairs.Before.F->Body, [](const Statement &S) {
        return S.is("tcgen05.ld") || S.is("tcgen05.wait::ld");
      }))
    return std::nullopt;
  Numbering Numbers;
  InFlight Old(Pairs.Before, Numbers), New(Pairs.After, Numbers);
  DenseSet<unsigned> Early(llvm::from_range, make_first_range(Old.Touched));
  for (auto [Number, S] : New.Touched)
    if (!Early.contains(Number))
      return Failure{nullptr, S,
                     "this uses a register that a tcgen05.ld may not have "
                     "written yet"};
  for (auto [A, B] : enumerate(Pairs.Partners)) {
    const Event &E = Pairs.After.Events[B];
    if (E.What == Event::Kind::Store && All[E.Value].HasData)
      continue;
    const Statement *Was = Pairs.Before.Events[A].Source, *Is = E.Source;
    if (auto It = New.AtRelease.find(Is);
        It != New.AtRelease.end() && !Old.AtRelease[Was].contains(It->second))
      return Failure{Was, Is,
                     "this may release tensor memory while a tcgen05.ld is "
                     "still reading it"};
  }
  return std::nullopt;
}
