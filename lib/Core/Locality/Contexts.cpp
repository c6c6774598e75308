//===- Contexts.cpp - The calling contexts to solve in --------------------===//

#include "Contexts.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::locality;

static constexpr unsigned MaxDepth = 48;
/// The contexts of a program of size N hold at most Factor * N + Base nodes and
/// steps, and one more context for each function.
static constexpr size_t BudgetFactor = 3, BudgetBase = 300'000;

size_t locality::getSize(const AddressFunction &F) {
  return F.Graph.size() + F.Steps.size() + 8;
}

namespace {

class Unfolder {
public:
  explicit Unfolder(const AddressProgram &Program)
      : Functions(Program.Functions), Common(Functions.size(), Context::None),
        Reached(Functions.size()) {
    for (const AddressFunction &F : Functions)
      Budget += BudgetFactor * getSize(F);
  }

  std::vector<Context> run() {
    for (auto [I, F] : enumerate(Functions))
      if (F.IsKernel)
        Contexts[add(I, I, Context::None)].Open = true;
    unfold();
    for (auto [I, F] : enumerate(Functions))
      if (!F.IsKernel && (F.Visible || F.AddressTaken))
        Contexts[getCommon(I)].Open = true;
    unfold();

    // What nothing reaches still gets its findings. Callers go first, so that
    // their callees are not taken for unreached too.
    std::vector<bool> Called(Functions.size());
    for (const AddressFunction &F : Functions)
      for (const CallSite &Call : F.Calls)
        if (Call.Callee != CallSite::Unknown)
          Called[Call.Callee] = true;
    for (bool WithCallers : {false, true})
      for (unsigned I = 0; I != Functions.size(); ++I)
        if (!Reached[I] && Called[I] == WithCallers) {
          Contexts[getCommon(I)].Open = true;
          unfold();
        }
    return std::move(Contexts);
  }

private:
  unsigned add(unsigned Function, unsigned Kernel, unsigned Parent) {
    Reached[Function] = true;
    Contexts.push_back({Function, Kernel, Parent, false, {}});
    return Contexts.size() - 1;
  }

  unsigned getCommon(unsigned Function) {
    if (Common[Function] == Context::None)
      Common[Function] = add(Function, Context::None, Context::None);
    return Common[Function];
  }

  unsigned enter(unsigned Caller, unsigned Callee) {
    if (Callee == CallSite::Unknown || Functions[Callee].IsKernel)
      return Context::None;
    unsigned Depth = 0;
    for (unsigned C = Caller; C != Context::None;
         C = Contexts[C].Parent, ++Depth)
      if (Contexts[C].Function == Callee)
        return C;
    size_t Size = getSize(Functions[Callee]);
    if (Depth >= MaxDepth || Size > Budget)
      return getCommon(Callee);
    Budget -= Size;
    return add(Callee, Contexts[Caller].Kernel, Caller);
  }

  /// Breadth first, which spends the budget near the kernels.
  void unfold() {
    for (; Next != Contexts.size(); ++Next)
      for (const CallSite &Call : Functions[Contexts[Next].Function].Calls) {
        unsigned Callee = enter(Next, Call.Callee);
        Contexts[Next].Callees.push_back(Callee);
      }
  }

  ArrayRef<AddressFunction> Functions;
  std::vector<Context> Contexts;
  std::vector<unsigned> Common;
  std::vector<bool> Reached;
  size_t Budget = BudgetBase;
  unsigned Next = 0;
};

} // namespace

std::vector<Context> locality::unfoldCalls(const AddressProgram &Program) {
  return Unfolder(Program).run();
}
