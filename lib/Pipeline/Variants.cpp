//===- Variants.cpp - Let the judge decide for a pass on IR ---------------===//

#include "Variants.h"
#include "Core/Locality/CopyRules.h"
#include "Settings.h"
#include "Support/Files.h"
#include "Support/Process.h"
#include "Trials.h"
#include "llvm/ADT/IntEqClasses.h"
#include <deque>

using namespace llvm;
using namespace tilefit;

void Variant::review(Finding &Report, bool IsCopy) const {
  if (Report.Outcome != Finding::Kind::Rewritten || Number == Whole ||
      (IsCopy && Number == CopiesOnly))
    return;
  Report = IsCopy
               ? locality::refuseCopy("copy-passed-over", "otherwise " + Reason)
               : Finding::refuse("access-passed-over", "address stays generic",
                                 "otherwise " + Reason);
}

DrainOptions Variant::adapt(DrainOptions Options) const {
  Options.Effort = Number == LeftAlone ? 0 : Number - 1;
  return Options;
}

void Variant::review(DrainPlan &Plan) const {
  bool IsRewritten = !Plan.After.empty();
  if (Number != LeftAlone) {
    if (IsRewritten)
      Plan.Report.append("; ptxas reports " + After + ", down from " + Before);
    return;
  }
  Plan.After.clear();
  bool IsUnclear = IsRewritten || Plan.Report.Code == "drain-may-fit";
  if (!HadRoom && (IsUnclear || Plan.Report.Outcome != Finding::Kind::Note))
    Plan.Report = {Finding::Kind::Note, "drain-fits",
                   "drain fits: ptxas reports no spill"};
  else if (IsUnclear)
    Plan.Report =
        Finding::refuse("drain-no-gain", "drain is left alone",
                        "ptxas reports " + Before +
                            ", and no schedule that was tried does better" +
                            (Reason.empty() ? "" : ": " + Reason));
}

namespace {

/// Functions that get one variant, and that no other function bears on.
struct Group {
  std::vector<StringRef> Names;
  Scope Functions;
  Variant Best;
  bool IsOpen = true;
};

class Chooser {
public:
  Chooser(TrialPass &Pass, TrialPass::Kind What)
      : Pass(Pass), WantsGain(What == TrialPass::Kind::Drain),
        Definitions(Pass.getDefinitions()) {}

  Expected<std::optional<Variants>> run(StringRef Ptxas);

private:
  Variants getUniform(unsigned Number) const;
  Variants getBest(const Batch &Trials) const;
  void findGroups(const ptx::Module &M);
  std::string print(const Batch &Trials);
  void tryVariant(unsigned Number, TrialRunner &Runner, Judge &J);

  TrialPass &Pass;
  /// Otherwise the first variant that is no worse wins.
  const bool WantsGain;
  const std::vector<TrialPass::Definition> Definitions;
  std::vector<Group> Groups;
  /// By the variant of each group.
  std::map<std::vector<unsigned>, std::string> Texts;
  /// Why a copy could not be judged.
  std::string Failure;
};

} // namespace

Variants Chooser::getUniform(unsigned Number) const {
  Variants Result;
  for (const TrialPass::Definition &D : Definitions)
    Result[D.Name].Number = Number;
  return Result;
}

Variants Chooser::getBest(const Batch &Trials) const {
  Variants Result;
  for (const Group &G : Groups)
    for (StringRef Name : G.Names)
      Result[Name] = G.Best;
  for (const Trial *T : Trials)
    for (StringRef Name : Groups[T->Owner].Names)
      Result[Name].Number = T->Index;
  return Result;
}

void Chooser::findGroups(const ptx::Module &M) {
  StringMap<unsigned> Indices;
  for (auto [Index, D] : enumerate(Definitions))
    Indices[D.Name] = Index;
  // What the backend has named or linked in may belong to any definition.
  bool HasStranger = any_of(M.Functions, [&](const ptx::Function &F) {
    return F.HasBody && !Indices.contains(F.Name);
  });
  IntEqClasses Classes(Definitions.size());
  for (auto [Index, D] : enumerate(Definitions)) {
    if (HasStranger)
      Classes.join(0, Index);
    for (StringRef Name : D.Ties)
      if (auto It = Indices.find(Name); It != Indices.end())
        Classes.join(Index, It->second);
  }
  Classes.compress();
  Groups.resize(Classes.getNumClasses());
  for (auto [Index, D] : enumerate(Definitions))
    Groups[Classes[Index]].Names.push_back(D.Name);
  for (const ptx::Function &F : M.Functions)
    if (F.HasBody)
      Groups[Classes[Indices.lookup(F.Name)]].Functions.push_back(&F);
}

std::string Chooser::print(const Batch &Trials) {
  Variants Tried = getBest(Trials);
  std::vector<unsigned> Numbers;
  Numbers.reserve(Groups.size());
  for (const Group &G : Groups)
    Numbers.push_back(Tried[G.Names.front()].Number);
  auto [It, IsNew] = Texts.try_emplace(std::move(Numbers));
  if (!IsNew)
    return It->second;
  if (Expected<TrialPass::Compiled> Copy = Pass.compile(Tried))
    It->second = std::move(Copy->PTX);
  else
    Failure = toString(Copy.takeError());
  return It->second;
}

void Chooser::tryVariant(unsigned Number, TrialRunner &Runner, Judge &J) {
  std::deque<Trial> Trials;
  Batch All;
  for (auto [Index, G] : enumerate(Groups))
    if (G.IsOpen)
      All.push_back(
          &Trials.emplace_back(Trial{unsigned(Index), Number, &G.Functions}));
  if (All.empty())
    return;
  Runner.run({All}, [&](const Batch &B) { return print(B); }, &J);

  for (Trial &T : Trials) {
    Group &G = Groups[T.Owner];
    if (!T.Outcome->is(Verdict::Kind::Better) &&
        (WantsGain || !T.Outcome->is(Verdict::Kind::Same))) {
      if (!T.Outcome->Reason.empty())
        G.Best.Reason = T.Outcome->Reason;
      continue;
    }
    G.Best.Number = Number;
    G.Best.After = J.describe(*T.Built, G.Functions);
    G.IsOpen = WantsGain && J.seesRoom(*T.Built, G.Functions);
  }
}

Expected<std::optional<Variants>> Chooser::run(StringRef Ptxas) {
  const unsigned Last =
      WantsGain ? DrainOptions::MaxEffort + 1 : unsigned(Variant::CopiesOnly);
  unsigned First = 1;
  while (First <= Last && !Pass.changes(getUniform(First)))
    ++First;
  if (First > Last)
    return std::nullopt;

  Expected<TrialPass::Compiled> Stock =
      Pass.compile(getUniform(Variant::LeftAlone));
  if (!Stock)
    return Stock.takeError();
  Expected<std::unique_ptr<ptx::Module>> M = readPTX({Stock->PTX, "<copy>"});
  if (!M)
    return M.takeError();
  Settings Given;
  cantFail(Given.add("--ptxas=" + Ptxas.str()));
  Expected<OptimizeOptions> Options =
      Given.getOptimizeOptions(Stock->PtxasFlags);
  if (!Options)
    return Options.takeError();
  // A debug build's figures say nothing.
  if (!Options->Measure || (*M)->IsDebug)
    return std::nullopt;
  // The validator follows edits of one text, not two runs of a backend.
  Options->Verify = false;
  ScratchFile::leaveSignalsAlone();

  TrialRunner Runner(**M, *Options);
  Expected<const Build &> Start = Runner.build(Stock->PTX);
  if (!Start)
    return Start.takeError();
  if (Start->getStarved())
    return std::nullopt;
  if (!Start->isAccepted())
    return createStringError("ptxas rejects the input: " +
                             Start->getComplaint());

  findGroups(**M);
  Texts[std::vector<unsigned>(Groups.size(), Variant::LeftAlone)] = Stock->PTX;
  std::unique_ptr<Judge> J = WantsGain ? Options->MakeJudge(**M, *Options)
                                       : makePtxasJudge(**M, *Options);
  for (Group &G : Groups) {
    G.Best.Before = J->describe(*Start, G.Functions);
    G.IsOpen = G.Best.HadRoom = !WantsGain || J->seesRoom(*Start, G.Functions);
  }
  for (unsigned Number = First; Number <= Last && Failure.empty(); ++Number)
    tryVariant(Number, Runner, *J);
  if (!Failure.empty())
    return createStringError(Failure);
  return getBest({});
}

std::optional<Variants>
TrialPass::choose(Kind What, StringRef Ptxas,
                  function_ref<void(const Finding &)> Warn) {
  std::optional<Variants> Chosen;
  if (Error E = Chooser(*this, What).run(Ptxas).moveInto(Chosen))
    Warn(describeUnmeasured(toString(std::move(E))));
  return Chosen;
}

Finding tilefit::describeUnmeasured(const Twine &Why) {
  return {Finding::Kind::Warning, "not-measured",
          ("rewrites are chosen by the model alone, because " + Why).str()};
}

Expected<std::string> tilefit::findGivenPtxas(StringRef Named) {
  std::string Name = Named.empty() ? getVariable("TILEFIT_PTXAS") : Named.str();
  if (Name.empty())
    return Name;
  return findCUDATool("ptxas", Name);
}
