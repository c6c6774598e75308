//===- Stack.cpp - A stack frame that is no spill -------------------------===//
//
// A front end lays a function's arrays out in one `.local` variable. Addresses
// are followed from it, without regard to order, to what keeps each array
// there.
//
//===----------------------------------------------------------------------===//

#include "Inquiry.h"
#include "PTX/Analysis/FunctionAnalyses.h"
#include "PTX/Transforms/Budget/BlockWaits.h"
#include "Wording.h"
#include "llvm/Support/FormatVariadic.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

namespace {

struct Pointer {
  /// A local variable or a parameter of the kernel; null for any other value.
  const ptx::Symbol *Base = nullptr;
  /// Where its array begins. Empty for the frame as a whole.
  std::optional<int64_t> Start;
  bool IsIndexed = false;
};

/// What keeps one array in memory.
struct Array {
  const ptx::Symbol *CopyOf = nullptr;
  const ptx::Statement *Copy = nullptr, *Indexed = nullptr, *Call = nullptr;
};

class FrameReader {
public:
  FrameReader(const Inquiry &Q, const ptx::Function &F)
      : Q(Q), F(F), Analyses(F), Pointers(F.Registers.size()),
        LoadedFrom(F.Registers.size()) {}
  void run(uint64_t Frame);

private:
  Pointer get(const ptx::Operand &O) const;
  void follow(const ptx::Statement &S);
  void noteAccess(const ptx::Statement &S);
  unsigned getDepth(const ptx::Statement &S) {
    return Analyses.getLoops().getDepth(
        Analyses.getControlFlow().getBlockOf(Analyses.getIndex(S)));
  }
  void report(const Array &A, uint64_t Bytes, uint64_t Frame);

  const Inquiry &Q;
  const ptx::Function &F;
  ptx::FunctionAnalyses Analyses;
  /// By register.
  std::vector<Pointer> Pointers;
  std::vector<const ptx::Symbol *> LoadedFrom;
  /// By the place of the variable's name, and the offset in it.
  std::map<std::pair<const char *, int64_t>, std::pair<uint64_t, Array>> Arrays;
};

} // namespace

Pointer FrameReader::get(const ptx::Operand &O) const {
  if (O.is(ptx::Operand::Kind::Address) && O.Elements.size() == 1)
    return get(O.Elements.front());
  if (!O.is(ptx::Operand::Kind::Name))
    return {};
  if (O.Sym->isRegister())
    return Pointers[O.Sym->Index];
  if (O.Sym->Space == MemorySpace::Local ||
      (F.IsKernel && is_contained(F.Params, O.Sym)))
    return {O.Sym};
  return {};
}

void FrameReader::follow(const ptx::Statement &S) {
  if (S.Operands.size() < 2)
    return;
  if (S.is("ld.param"))
    S.Operands[0].forEachName([&](const ptx::Operand &Name) {
      if (Name.Sym->isRegister())
        LoadedFrom[Name.Sym->Index] = get(S.Operands[1]).Base;
    });
  const ptx::Symbol *Result = S.Operands[0].getRegister();
  if (!Result ||
      !is_contained({"mov", "cvta", "cvt", "add", "sub", "or", "mad", "selp"},
                    S.Opcode))
    return;
  Pointer New;
  bool HasIndex = false;
  for (const ptx::Operand &O : S.Operands.drop_front())
    if (Pointer P = get(O); P.Base && !New.Base)
      New = P;
    else
      HasIndex |= !O.is(ptx::Operand::Kind::Integer);
  if (!New.Base)
    return;
  if (S.is("add") && !New.Start && New.Base->Name.starts_with("__local_depot"))
    New.Start = HasIndex ? 0 : S.Operands.back().Value;
  // A pointer that is written again is one that a loop advances.
  Pointer &Old = Pointers[Result->Index];
  New.IsIndexed |= HasIndex || Old.IsIndexed || Old.Base;
  Old = New;
}

void FrameReader::noteAccess(const ptx::Statement &S) {
  auto Find = [&](Pointer P) -> Array * {
    if (!P.Base || P.Base->Space != MemorySpace::Local)
      return nullptr;
    auto &[Size, A] = Arrays[{P.Base->Name.data(), P.Start.value_or(0)}];
    Size = P.Base->Size;
    return &A;
  };
  if (S.is("st.param") && S.Operands.size() == 2) {
    const ptx::Statement *Call =
        std::find_if(&S, F.Body.data() + F.Body.size(),
                     [](auto &X) { return X.is("call"); });
    Array *A = Find(get(S.Operands[1]));
    // printf takes its arguments from memory, whatever the source does.
    if (A && !A->Call && Call != F.Body.data() + F.Body.size() &&
        !Call->Text.contains("vprintf"))
      A->Call = Call;
    return;
  }
  const ptx::Operand *Address = Analyses.getInfo(S).Address;
  Array *A = Address ? Find(get(*Address)) : nullptr;
  if (!A)
    return;
  // A loop that only stores mostly fills what is in memory for another reason.
  auto GetRank = [&](const ptx::Statement &X) {
    return std::tuple(!X.is("st"), getDepth(X), X.Loc && X.Loc->Line);
  };
  if (get(*Address).IsIndexed &&
      (!A->Indexed || GetRank(S) > GetRank(*A->Indexed)))
    A->Indexed = &S;
  if (S.is("st"))
    S.Operands.back().forEachName([&](const ptx::Operand &Name) {
      const ptx::Symbol *From =
          Name.Sym->isRegister() ? LoadedFrom[Name.Sym->Index] : nullptr;
      // A scalar that fills an array is no copy.
      if (From && From->Size > sizeof(uint64_t) && !A->Copy)
        std::tie(A->CopyOf, A->Copy) = std::pair(From, &S);
    });
}

void FrameReader::report(const Array &A, uint64_t Bytes, uint64_t Frame) {
  const ptx::Operand *Callee = A.Call ? ptx::getCallee(*A.Call) : nullptr;
  std::string Why =
      Callee ? "its address is passed to " + shortenName(Callee->Text)
             : "it is indexed at run time";
  std::string Lead =
      formatv("{0} of the {1} bytes of stack are no spill", Bytes, Frame);
  if (A.Copy && (A.Call || A.Indexed) && 2 * A.CopyOf->Size > Bytes) {
    const ptx::Statement *At = A.Call ? A.Call : A.Indexed;
    Q.add({Finding::Kind::Warning, "stack-parameter",
           formatv("{0}: every thread copies parameter {1} ({2}) to local "
                   "memory, because {3}",
                   Lead, find(F.Params, A.CopyOf) - F.Params.begin() + 1,
                   A.CopyOf->Name, Why),
           "declare it const __grid_constant__ (not tried: it needs the "
           "source)"},
          *At);
  } else if (A.Indexed && !(A.Call && A.Indexed->is("st"))) {
    Q.add(
        {Finding::Kind::Warning, "stack-array",
         Lead +
             ": an array lives in local memory, because it is indexed at "
             "run time" +
             (getDepth(*A.Indexed) ? ", in a loop that is not unrolled" : ""),
         "make each index a constant by unrolling, or keep the array in shared "
         "memory (not tried: it needs the source)"},
        *A.Indexed);
  } else if (A.Call) {
    Q.add({Finding::Kind::Warning, "stack-array",
           Lead + ": a variable lives in local memory, because " + Why,
           "pass it by value, or inline the call (not tried: it needs the "
           "source)"},
          *A.Call);
  }
}

void FrameReader::run(uint64_t Frame) {
  auto Instructions =
      make_filter_range(F.Body, [](auto &S) { return S.isInstruction(); });
  for (const ptx::Statement &S : Instructions)
    follow(S);
  // Again, for what is made from a pointer before its loop advances it.
  for (const ptx::Statement &S : Instructions)
    if (const ptx::Symbol *To =
            S.Operands.empty() ? nullptr : S.Operands[0].getRegister();
        To && Pointers[To->Index].Base)
      for (const ptx::Operand &O : S.Operands.drop_front())
        Pointers[To->Index].IsIndexed |= get(O).IsIndexed;
  for (const ptx::Statement &S : Instructions)
    noteAccess(S);

  for (auto It = Arrays.begin(); It != Arrays.end(); ++It) {
    auto [Variable, Start] = It->first;
    auto Next = std::next(It);
    uint64_t End = Next != Arrays.end() && Next->first.first == Variable
                       ? Next->first.second
                       : It->second.first;
    // ptxas can keep a small array in registers.
    if (uint64_t Bytes = End - Start; Bytes && Bytes <= Frame)
      report(It->second.second, Bytes, Frame);
  }
}

void report::explainStack(const Inquiry &Q) {
  const FunctionUsage *Whole = Q.Built.getUsage(Q.Kernel.Name);
  if (!Whole || !Q.K.AsWritten.Registers)
    return;
  for (const ptx::Function *F : ptx::findCallees(Q.M, Q.Kernel)) {
    // A callee's frame may be counted as a part of the kernel's.
    const FunctionUsage *Own = Q.Built.getUsage(F->Name);
    if (uint64_t Frame = std::max(Whole->Stack, Own ? Own->Stack : 0))
      FrameReader(Q, *F).run(Frame);
  }
}
