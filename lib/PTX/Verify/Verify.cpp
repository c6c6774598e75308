//===- Verify.cpp - Show that two modules behave alike --------------------===//
//
// The validator proves, of each function in the new text, that it has the same
// effects as in the old: as often, under the same conditions, with the same
// operands, and in an order that the memory model cannot tell from the old one.
//
// It knows nothing of how a transform chose its result. Both texts are executed
// on terms (Trace.cpp, Operations.cpp), in which an instruction is a function
// with no meaning, and a register's name, the place of an instruction that only
// computes, and how often it is computed all vanish. The effects are paired
// (Comparison.cpp), and their moves checked (Ordering.cpp, TensorWaits.cpp).
//
// A CTA or shared form cannot be seen to be right from the function alone. It
// rests on the locality analysis, run again on the old text (Forms.cpp).
//
// This file pairs the functions, and checks what lies outside their bodies.
//
//===----------------------------------------------------------------------===//

#include "Verify.h"
#include "Budgets.h"
#include "Core/Analysis/Flow.h"
#include "Core/Locality/AddressProgram.h"
#include "PTX/IR/LaunchSize.h"
#include "PTX/IR/Lexer.h"
#include "Support/Parallel.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

using Tokens = std::vector<StringRef>;

/// Adds the tokens of \p Text, up to \p Stop if there is one.
static void addTokens(StringRef Text, Tokens &Into, StringRef Stop = "") {
  Lexer Lex(Text, /*IsInlineAsm=*/false);
  while (!Lex.atEnd() && !Lex.at(Stop))
    Into.push_back(Lex.take().Text);
  if (Error E = Lex.takeError()) {
    consumeError(std::move(E));
    Into.push_back(Text);
  }
}

/// The pieces of text that lie between the functions of \p M.
static Tokens getSurroundings(const Module &M) {
  Tokens Pieces;
  const char *From = M.Text.begin();
  auto AddUpTo = [&](const char *To) {
    if (StringRef Piece = StringRef(From, To - From).trim(); !Piece.empty())
      Pieces.push_back(Piece);
  };
  for (const Function &F : M.Functions) {
    AddUpTo(F.Text.begin());
    From = F.Text.end();
  }
  AddUpTo(M.Text.end());
  return Pieces;
}

static std::optional<Mismatch> compareTokens(const Tokens &Old,
                                             const Tokens &New) {
  for (auto [A, B] : zip_longest(Old, New))
    if (A != B)
      return Mismatch{"", A.value_or(StringRef()), B.value_or(StringRef()),
                      "this declaration or directive is not as it was"};
  return std::nullopt;
}

/// Takes out each new array of dynamic shared memory. It has no bytes of its
/// own: all such arrays start at one address.
static void dropSlotArrays(const Module &Before, Tokens &Words) {
  static constexpr StringRef Pattern[] = {
      ".extern", ".shared", ".align", "16", ".b8", "", "[", "]", ";"};
  auto Matches = [&](StringRef Word, StringRef Wanted) {
    return Wanted.empty() ? !Before.Text.contains(Word) : Word == Wanted;
  };
  for (auto It = Words.begin();
       (It = std::search(It, Words.end(), std::begin(Pattern),
                         std::end(Pattern), Matches)) != Words.end();)
    It = Words.erase(It, It + std::size(Pattern));
}

static std::optional<Mismatch> compareSurroundings(const Module &Before,
                                                   const Module &After) {
  Tokens Pieces[] = {getSurroundings(Before), getSurroundings(After)}, Words[2];
  if (Pieces[0] == Pieces[1])
    return std::nullopt;
  for (unsigned Side : {0, 1})
    for (StringRef Piece : Pieces[Side])
      addTokens(Piece, Words[Side]);
  dropSlotArrays(Before, Words[1]);
  return compareTokens(Words[0], Words[1]);
}

/// A clone has a name of its own, and no linkage. A kernel's .minnctapersm is
/// left to checkBudget.
static std::optional<Mismatch> compareHeaders(const Function &Old,
                                              const Function &New) {
  Tokens Words[2];
  addTokens(Old.Text, Words[0], "{");
  addTokens(New.Text, Words[1], "{");
  if (Old.IsKernel && Old.HasBody)
    for (Tokens &Header : Words)
      if (auto It = find(Header, ".minnctapersm"); Header.end() - It >= 2)
        Header.erase(It, It + 2);
  if (Old.Name != New.Name) {
    Words[0].erase(Words[0].begin(), find(Words[0], ".func"));
    replace(Words[0], Old.Name, New.Name);
  }
  return compareTokens(Words[0], Words[1]);
}

/// From the first statement on.
static StringRef getBodyText(const Function &F) {
  return F.Body.empty() ? ""
                        : F.Text.substr(F.Body[0].Text.data() - F.Text.data());
}

namespace {

class ModuleVerifier {
public:
  ModuleVerifier(const Module &Before, const Module &After,
                 const VerifyOptions &Options);
  std::vector<Mismatch> run();

private:
  unsigned pair(const Function &Old, const Function &New);
  std::optional<Mismatch> compare(FunctionPair &Pair) const;
  void followCalls(unsigned Index, Obligations Left);
  void compareAll(unsigned Threads);
  SpareMemory getSpare(const Function &Old, const Function &New) const;
  void compareLaunchSizes(const Function &Old, const Function &New);

  const Module &Before, &After;
  const VerifyOptions &Options;
  /// By name: a function's definition, or else its declaration.
  StringMap<const Function *> Olds, News;
  std::vector<FunctionPair> Pairs;
  DenseMap<std::pair<const Function *, const Function *>, unsigned> Indices;
  std::vector<Mismatch> Found;
  /// Empty until a launch size has changed.
  BitVector Named;
};

} // namespace

ModuleVerifier::ModuleVerifier(const Module &Before, const Module &After,
                               const VerifyOptions &Options)
    : Before(Before), After(After), Options(Options) {
  for (auto [M, ByName] : {std::pair(&Before, &Olds), std::pair(&After, &News)})
    for (const Function &F : M->Functions)
      if (const Function *&Known = (*ByName)[F.Name]; !Known || F.HasBody)
        Known = &F;
}

unsigned ModuleVerifier::pair(const Function &Old, const Function &New) {
  auto [It, IsNew] = Indices.try_emplace({&Old, &New}, Pairs.size());
  if (IsNew)
    Pairs.push_back({&Old, &New});
  return It->second;
}

static Mismatch locate(const FunctionPair &Pair, const Failure &Why) {
  Mismatch M{Pair.Old->Name};
  M.Before = Why.Before ? Why.Before->Text : StringRef();
  M.After = Why.After    ? Why.After->Text
            : Why.Before ? StringRef()
                         : Pair.New->Name;
  M.Reason = Why.Reason;
  return M;
}

/// Leaves in \p Pair what depends on other functions. Thread-safe.
std::optional<Mismatch> ModuleVerifier::compare(FunctionPair &Pair) const {
  const Function &Old = *Pair.Old, &New = *Pair.New;
  if (Old.Text != New.Text)
    if (std::optional<Mismatch> Header = compareHeaders(Old, New)) {
      Header->Function = Old.Name;
      return Header;
    }
  if (Old.HasBody == New.HasBody && getBodyText(Old) == getBodyText(New)) {
    for (auto [A, B] : zip(Old.Body, New.Body))
      if (const Operand *Callee = A.is("call") ? getCallee(A) : nullptr;
          Callee && Callee->Sym->What == Symbol::Kind::Function)
        Pair.Left.Calls.emplace_back(&A, &B);
  } else if (Old.HasBody) {
    if (std::optional<Failure> Why = compareFunctions(
            Before, Old, After, New, getSpare(Old, New), Pair.Left))
      return locate(Pair, *Why);
  }
  return std::nullopt;
}

/// Pairs the callees of a pair, which may find clones among them.
void ModuleVerifier::followCalls(unsigned Index, Obligations Left) {
  SmallVector<unsigned> Callees;
  for (auto [A, B] : Left.Calls) {
    const Operand *Callee = getCallee(*B);
    StringRef Was = getCallee(*A)->Sym->Name,
              Is = Callee ? Callee->Sym->Name : "";
    if (!News.contains(Is) || (Is != Was && Olds.contains(Is)))
      return Found.push_back(
          locate(Pairs[Index], {A, B, "this calls another function"}));
    Callees.push_back(pair(*Olds.at(Was), *News.at(Is)));
  }
  Pairs[Index].Left = std::move(Left);
  Pairs[Index].Callees = std::move(Callees);
}

void ModuleVerifier::compareAll(unsigned Threads) {
  for (size_t First = 0; First != Pairs.size();) {
    std::vector<std::optional<Mismatch>> Results(Pairs.size() - First);
    auto Compare = [&](size_t I) { Results[I] = compare(Pairs[First + I]); };
    forEachInParallel(Results.size(), Threads, Compare);
    for (std::optional<Mismatch> &Result : Results) {
      Obligations Left = std::exchange(Pairs[First].Left, {});
      if (Result)
        Found.push_back(std::move(*Result));
      else
        followCalls(First, std::move(Left));
      ++First;
    }
  }
}

SpareMemory ModuleVerifier::getSpare(const Function &Old,
                                     const Function &New) const {
  if (!Old.IsKernel || !Old.HasBody)
    return {};
  uint64_t Given = Options.DynamicShared.value_or(0);
  return {getLaunchSize(Before, Old, Given), getLaunchSize(After, New, Given)};
}

/// Whether the function \p Index, or one that it may call, can tell how much
/// shared memory the launch has passed.
static bool maySeeLaunchSize(const Module &M, unsigned Index) {
  bool Sees = false;
  markReachable(M.Functions.size(), Index, [&](unsigned Caller, auto Visit) {
    const Function &F = M.Functions[Caller];
    Sees |= F.HasBody ? F.Sym->Link == Linkage::Weak && Caller != Index
                      : !isReportingFunction(F.Name);
    for (const Statement &S : F.Body) {
      const Operand *Callee = S.is("call") ? getCallee(S) : nullptr;
      if (Callee && Callee->Sym->What == Symbol::Kind::Function)
        Visit(Callee->Sym->Index);
      else
        Sees |= S.is("call");
      for (const Operand &O : S.Operands)
        O.forEachName([&](const Operand &Name) {
          Sees |= Name.Sym->What == Symbol::Kind::Undeclared &&
                  Name.Sym->Name.ends_with("_smem_size");
        });
    }
  });
  return Sees;
}

/// By function: whether code or data of \p M has its address.
static BitVector findNamedFunctions(const Module &M) {
  BitVector Named(M.Functions.size());
  for (const Function &F : M.Functions) {
    if (F.Sym->InInitializer)
      Named.set(F.Sym->Index);
    for (const Statement &S : F.Body)
      for (const Operand &O : S.Operands)
        O.forEachName([&](const Operand &Name) {
          if (Name.Sym->What == Symbol::Kind::Function)
            Named.set(Name.Sym->Index);
        });
  }
  return Named;
}

void ModuleVerifier::compareLaunchSizes(const Function &Old,
                                        const Function &New) {
  // Past this, a shared address is no longer one of the block's own.
  constexpr uint64_t Window = 1 << 24;
  auto [Was, Is] = getSpare(Old, New);
  if (Is == Was)
    return;
  if (Named.empty())
    Named = findNamedFunctions(After);
  StringRef Reason;
  if (Is < Was)
    Reason = "less shared memory than it did";
  else if (!Options.DynamicShared)
    Reason = "more shared memory, which needs --dynamic-smem";
  else if (Is >= Window)
    Reason = "more shared memory than can be addressed";
  else if (Named[New.Sym->Index])
    Reason = "more shared memory, and the GPU may launch it with the old size";
  else if (maySeeLaunchSize(After, New.Sym->Index))
    Reason = "more shared memory, and may read how much it has";
  if (!Reason.empty())
    Found.push_back(
        {Old.Name, Old.Name, New.Name, "this kernel asks for " + Reason.str()});
}

std::vector<Mismatch> ModuleVerifier::run() {
  if (std::optional<Mismatch> Outside = compareSurroundings(Before, After))
    return {*Outside};
  for (const Function &F : Before.Functions) {
    if (Olds.at(F.Name) != &F)
      continue;
    if (const Function *New = News.lookup(F.Name))
      pair(F, *New);
    else
      Found.push_back({F.Name, F.Name, {}, "this function is lost"});
  }
  for (const Function &F : After.Functions)
    if (!Olds.contains(F.Name) &&
        (F.IsKernel || F.Sym->Link != Linkage::Internal))
      Found.push_back(
          {"", {}, F.Name, "this function is new, and not private"});
  for (const FunctionPair &Pair : Pairs)
    if (Pair.Old->IsKernel && Pair.Old->HasBody)
      compareLaunchSizes(*Pair.Old, *Pair.New);
  compareAll(Options.Threads);
  checkForms(Before, Pairs, Options.ForLocalize, Options.Threads,
             [&](const FunctionPair &Pair, const Failure &Why) {
               Found.push_back(locate(Pair, Why));
             });
  for (auto [Index, Pair] : enumerate(Pairs))
    if (none_of(Found, [&](auto &M) { return M.Function == Pair.Old->Name; }))
      if (std::optional<Failure> Why = checkBudget(After, Pairs, Index))
        Found.push_back(locate(Pair, *Why));
  return std::move(Found);
}

std::vector<Mismatch> ptx::verifyModule(const Module &Before,
                                        const Module &After,
                                        const VerifyOptions &Options) {
  return ModuleVerifier(Before, After, Options).run();
}
