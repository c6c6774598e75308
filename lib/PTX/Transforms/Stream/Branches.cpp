//===- Branches.cpp - Branches that a tile is live up to ------------------===//

#include "Branches.h"
#include "Core/Schedule/Rules.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

/// An arm that takes in fewer loaded registers may as well move as a whole.
static constexpr unsigned MinInputs = 32;
/// Each piece of an arm repeats the branches of all the arms around it.
static constexpr unsigned MaxDepth = 64;

namespace {

class BranchFinder {
public:
  explicit BranchFinder(FunctionAnalyses &Analyses);
  std::vector<SplitBranch> run();

private:
  unsigned skipLabels(unsigned Index) const;
  /// The label that Body[Index] jumps to, if it is a `bra`.
  std::optional<unsigned> getTarget(unsigned Index) const;
  bool isInverted(unsigned Index) const;
  std::optional<SplitBranch> match(unsigned Index) const;
  bool isWide(const SplitBranch &B) const;
  bool add(const SplitBranch &B, unsigned Depth);

  FunctionAnalyses &Analyses;
  ArrayRef<Statement> Body;
  /// For each label, the first and the last statement that names it.
  DenseMap<unsigned, std::pair<unsigned, unsigned>> Mentions;
  /// For each register, the first statement that puts loaded data in it.
  std::vector<unsigned> LoadedAt;
  /// For each statement, the first from there on that no arm may hold.
  std::vector<unsigned> NextObstacle;
  std::vector<SplitBranch> Found;
};

} // namespace

BranchFinder::BranchFinder(FunctionAnalyses &Analyses)
    : Analyses(Analyses), Body(Analyses.getFunction().Body),
      LoadedAt(Analyses.getFunction().Registers.size(), Body.size()),
      NextObstacle(Body.size() + 1, Body.size()) {
  ArrayRef<InstructionInfo> Infos = Analyses.getInfos();
  for (unsigned Index : seq<unsigned>(Body.size())) {
    const Statement &S = Body[Index];
    for (const Operand &O : S.Operands)
      if (S.What != Statement::Kind::Label && O.Sym &&
          O.Sym->What == Symbol::Kind::Label)
        Mentions.try_emplace(O.Sym->Index, Index, Index).first->second.second =
            Index;
    auto [Uses, Defs] = Analyses.getUsesAndDefs(Index);
    if ((hasAny(Infos[Index].Effects, Effect::Read | Effect::TensorRead) &&
         Infos[Index].Space != MemorySpace::Param) ||
        any_of(Uses, [&](unsigned Reg) { return LoadedAt[Reg] < Index; }))
      for (unsigned Reg : Defs)
        LoadedAt[Reg] = std::min(LoadedAt[Reg], Index);
  }
  for (unsigned Index : reverse(seq<unsigned>(Body.size()))) {
    const Statement &S = Body[Index];
    bool IsPlain =
        S.isInstruction()
            ? !hasAny(Infos[Index].Effects, ~(Effect::Read | Effect::Write)) &&
                  (S.is("bra") ? getTarget(Index) > Index : !isTerminator(S))
            : S.What != Statement::Kind::Targets;
    NextObstacle[Index] = IsPlain ? NextObstacle[Index + 1] : Index;
  }
}

unsigned BranchFinder::skipLabels(unsigned Index) const {
  while (Index != Body.size() && Body[Index].What == Statement::Kind::Label)
    ++Index;
  return Index;
}

std::optional<unsigned> BranchFinder::getTarget(unsigned Index) const {
  if (Index == Body.size() || !Body[Index].is("bra"))
    return std::nullopt;
  return Body[Index].Operands.back().Sym->Index;
}

/// Whether Body[Index] is a branch over a jump.
bool BranchFinder::isInverted(unsigned Index) const {
  std::optional<unsigned> Target = getTarget(Index);
  return Target && Body[Index].Guard && getTarget(Index + 1) &&
         !Body[Index + 1].Guard && *Target >= Index + 2 &&
         *Target < skipLabels(Index + 2);
}

/// The form alone. Its end is the first place from which control goes to the
/// join and does nothing else.
std::optional<SplitBranch> BranchFinder::match(unsigned Index) const {
  std::optional<unsigned> Target = getTarget(Index);
  const Operand *Guard = Body[Index].Guard;
  if (!Target || !Guard || !Guard->Sym || !Guard->Sym->isRegister() ||
      Guard->Partial)
    return std::nullopt;
  SplitBranch B{Index, Index + 1};
  if (isInverted(Index)) {
    B = {Index, Index + 2, 0, /*RunsIfGuarded=*/true};
    Target = getTarget(Index + 1);
  }
  unsigned Join = skipLabels(*Target);
  // A jump back to the head of a loop is an obstacle, but may end an arm.
  for (B.End = B.Begin; B.End <= NextObstacle[B.Begin]; ++B.End) {
    if (B.End != B.Begin && isInverted(B.End - 1))
      continue;
    unsigned Next = skipLabels(B.End);
    if (std::optional<unsigned> Jump = getTarget(Next);
        Next == Join ||
        (Jump && !Body[Next].Guard && skipLabels(*Jump) == Join))
      return B;
  }
  return std::nullopt;
}

bool BranchFinder::isWide(const SplitBranch &B) const {
  SmallDenseSet<unsigned, 2 * MinInputs> Inputs;
  for (unsigned Index : seq(B.Begin, B.End))
    for (unsigned Reg : Analyses.getUsesAndDefs(Index).Uses)
      if (LoadedAt[Reg] < B.First && Inputs.insert(Reg).second &&
          Inputs.size() == MinInputs)
        return true;
  return false;
}

/// Adds \p B with the branches to its end, or nothing if any has no proof.
bool BranchFinder::add(const SplitBranch &B, unsigned Depth) {
  size_t Size = Found.size();
  Found.push_back(B);
  auto Fail = [&] {
    Found.resize(Size);
    return false;
  };
  unsigned Condition = Body[B.First].Guard->Sym->Index, Braces = 0;
  for (unsigned Index : seq(B.Begin, B.End)) {
    const Statement &S = Body[Index];
    if (auto It = Mentions.find(Index);
        It != Mentions.end() &&
        (It->second.first < B.First || It->second.second >= B.End))
      return Fail();
    if (is_contained(Analyses.getUsesAndDefs(Index).Defs, Condition) &&
        drain::isEnforced("arm-keeps-condition"))
      return Fail();
    Braces += S.What == Statement::Kind::ScopeBegin;
    if (S.What == Statement::Kind::ScopeEnd && Braces-- == 0)
      return Fail();
  }
  if (Braces != 0 || Depth == MaxDepth)
    return Fail();

  for (unsigned Index : seq(B.Begin, B.End)) {
    std::optional<SplitBranch> Inner = match(Index);
    if (Inner && Inner->End == B.End)
      return add(*Inner, Depth + 1) || Fail();
    if (getTarget(Index) >= B.End)
      return Fail();
  }
  return true;
}

std::vector<SplitBranch> BranchFinder::run() {
  // Many branches to one far join would make the search quadratic.
  size_t Patience = 32 * Body.size();
  for (unsigned Index = 0; Index != Body.size(); ++Index) {
    if (!Body[Index].Guard || !getTarget(Index))
      continue;
    std::optional<SplitBranch> B = match(Index);
    if (B && isWide(*B) && add(*B, 0)) {
      Index = B->End - 1;
      continue;
    }
    size_t Searched = (B ? B->End : NextObstacle[Index]) - Index;
    if (Searched > Patience)
      break;
    Patience -= Searched;
  }
  return std::move(Found);
}

std::vector<SplitBranch> ptx::findSplitBranches(FunctionAnalyses &Analyses) {
  return BranchFinder(Analyses).run();
}
