//===- Search.cpp - Keep the best of each function's candidates -----------===//
//
// A transform may be bold, since nothing that it makes is used until it has
// been verified against the input and judged against the best text so far. So
// each function only ever gets better, and may well end as it began.
//
// Each choice first tries the candidate that it prefers, which mostly settles
// it. If not, all its others are tried at once. docs/search.md has the rules.
//
//===----------------------------------------------------------------------===//

#include "Search.h"
#include "Trials.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Process.h"
#include <deque>

using namespace llvm;
using namespace tilefit;
using Kind = Verdict::Kind;

bool tilefit::runGuarded(function_ref<void()> Work) {
  CrashRecoveryContext Context;
  if (Context.RunSafely(Work))
    return true;
  // An exit, as for want of memory, is meant to end the program.
  if (!CrashRecoveryContext::isCrash(Context.RetCode))
    sys::Process::Exit(Context.RetCode, /*NoCleanup=*/true);
  return false;
}

namespace {

/// Settles the choices of one transform.
class Stage {
public:
  /// \p J may be null.
  Stage(const ptx::Module &M, const Proposal &Offer, TrialRunner &Runner,
        Judge *J)
      : M(M), Offer(Offer), Runner(Runner), J(J), States(Offer.Choices.size()) {
  }

  /// One for each choice. Fails if ptxas gives no figures for \p M, and no
  /// candidate mends that.
  Expected<std::vector<Decision>> run();

private:
  struct State {
    Decision Outcome;
    unsigned Next = 0;
    bool IsOpen = true;
    std::vector<ptx::TextEdits> Tried;
  };

  const Scope &getScope(unsigned Owner) const {
    return Offer.Choices[Owner]->Functions;
  }
  bool wantsGain() const { return J && Offer.Aim == Proposal::Goal::Gain; }
  std::string print(const Batch &Trials) const;
  Expected<std::vector<unsigned>> findOpenChoices();
  void addTrials(unsigned Owner, std::deque<Trial> &Trials);
  void settle(ArrayRef<Trial *> Trials);

  const ptx::Module &M;
  const Proposal &Offer;
  TrialRunner &Runner;
  Judge *J;
  std::vector<State> States;
};

} // namespace

std::string Stage::print(const Batch &Trials) const {
  std::vector<const ptx::PassResult *> Chosen;
  Chosen.reserve(States.size());
  for (const State &S : States)
    Chosen.push_back(S.Outcome.Best ? &*S.Outcome.Best : nullptr);
  for (const Trial *T : Trials)
    Chosen[T->Owner] = &T->Candidate;
  ptx::TextEdits Edits;
  for (const ptx::PassResult *Result : Chosen)
    if (Result)
      Edits.append(Result->Edits);
  return Edits.apply(M.Text);
}

static Error describeRejection(const Build &B) {
  return createStringError("ptxas rejects the input: " + B.getComplaint());
}

/// The choices that are worth a trial now.
Expected<std::vector<unsigned>> Stage::findOpenChoices() {
  std::vector<unsigned> Open;
  for (auto [Owner, S] : enumerate(States))
    if (S.IsOpen)
      Open.push_back(Owner);
  if (Open.empty() || !wantsGain())
    return Open;

  auto IsUnseen = [](const State &S) { return S.Outcome.Before.empty(); };
  Expected<const Build &> Current = Runner.build(print({}));
  if (!Current) {
    if (any_of(States, IsUnseen))
      return Current.takeError();
    Verdict Failure{Kind::NotMeasured, toString(Current.takeError())};
    for (unsigned Owner : std::exchange(Open, {}))
      States[Owner].Outcome.PassedOver.push_back(Failure);
    return Open;
  }

  // Where ptxas runs out of registers, it says nothing of other functions.
  std::optional<StringRef> Starved = Current->getStarved();
  erase_if(Open, [&](unsigned Owner) {
    State &S = States[Owner];
    const Scope &Functions = getScope(Owner);
    bool HasRoom = true;
    if (Current->isAccepted()) {
      Offer.Choices[Owner]->observe(*Current);
      S.Outcome.After = J->describe(*Current, Functions);
      S.IsOpen = HasRoom =
          J->seesRoom(*Current, Functions) || Offer.Choices[Owner]->seesRoom();
    } else if (Starved && (Starved->empty() ? States.size() == 1
                                            : any_of(Functions, [&](auto *F) {
                                                return F->Name == *Starved;
                                              }))) {
      S.Outcome.After = "too few registers";
    } else {
      return true;
    }
    if (IsUnseen(S)) {
      S.Outcome.Before = S.Outcome.After;
      S.Outcome.HadRoom = HasRoom;
    }
    return !HasRoom;
  });
  if (Open.empty() && any_of(States, IsUnseen))
    return describeRejection(*Current);
  return Open;
}

static bool areEqual(const ptx::TextEdits &A, const ptx::TextEdits &B) {
  return std::ranges::equal(A.getEdits(), B.getEdits(), [](auto &X, auto &Y) {
    return X.Span.begin() == Y.Span.begin() && X.Span.end() == Y.Span.end() &&
           X.Replacement == Y.Replacement;
  });
}

/// For one function, in all stages together. With the input, that makes six
/// runs of ptxas.
static constexpr unsigned MaxTrials = 5;

void Stage::addTrials(unsigned Owner, std::deque<Trial> &Trials) {
  State &S = States[Owner];
  Choice &C = *Offer.Choices[Owner];
  bool TakesAll = J && !S.Tried.empty();
  unsigned Size = C.size(J);
  unsigned &Spent = Runner.getNumTrials(C.Functions.front()->Name);
  while (S.Next < Size) {
    if (wantsGain() && !Offer.OwnJudge && Spent >= MaxTrials) {
      S.Next = Size;
      break;
    }
    Trial T{Owner, S.Next++, &C.Functions};
    if (!runGuarded([&] { T.Candidate = C.make(T.Index, J); })) {
      S.Outcome.PassedOver.push_back({Kind::Crashed, "the transform crashes"});
      continue;
    }
    const ptx::TextEdits &Edits = T.Candidate.Edits;
    if (Edits.empty() ||
        any_of(S.Tried, [&](auto &Old) { return areEqual(Old, Edits); }))
      continue;
    if (S.Next < Size)
      S.Tried.push_back(Edits);
    Trials.push_back(std::move(T));
    ++Spent;
    if (!TakesAll)
      break;
  }
  S.IsOpen = S.Next < Size;
}

/// Picks the winner, if any, among the \p Trials of one choice.
void Stage::settle(ArrayRef<Trial *> Trials) {
  State &S = States[Trials.front()->Owner];
  const Scope &Functions = *Trials.front()->Functions;
  Trial *Winner = nullptr;
  for (Trial *T : Trials) {
    if (!T->Outcome->is(Kind::Better) &&
        (wantsGain() || !T->Outcome->is(Kind::Same))) {
      S.Outcome.PassedOver.push_back(std::move(*T->Outcome));
      continue;
    }
    if (!Winner ||
        (T->Built->isAccepted() && Winner->Built->isAccepted() &&
         J->compare(*Winner->Built, *T->Built, Functions).is(Kind::Better)))
      Winner = T;
    if (!wantsGain())
      break;
  }
  if (!Winner)
    return;
  S.Outcome.Best = std::move(Winner->Candidate);
  S.Outcome.BestIndex = Winner->Index;
  if (!wantsGain()) {
    S.IsOpen = false;
  } else if (Winner->Built->isAccepted()) {
    S.Outcome.After = J->describe(*Winner->Built, Functions);
    S.IsOpen &= J->seesRoom(*Winner->Built, Functions);
  } else {
    S.Outcome.After = "enough registers";
  }
}

Expected<std::vector<Decision>> Stage::run() {
  while (true) {
    std::vector<unsigned> Open;
    if (Error E = findOpenChoices().moveInto(Open))
      return E;
    if (Open.empty())
      break;

    // Of two choices that bear on one kernel, one has to wait.
    SmallPtrSet<const ptx::Function *, 8> Taken;
    std::deque<Trial> Trials;
    std::vector<Batch> Batches, ByOwner;
    for (unsigned Owner : Open) {
      if (J &&
          any_of(getScope(Owner), [&](auto *F) { return Taken.contains(F); }))
        continue;
      size_t First = Trials.size();
      addTrials(Owner, Trials);
      if (Trials.size() == First)
        continue;
      Taken.insert_range(getScope(Owner));
      ByOwner.emplace_back();
      Batches.resize(std::max(Batches.size(), Trials.size() - First));
      for (size_t I = First; I != Trials.size(); ++I) {
        Batches[I - First].push_back(&Trials[I]);
        ByOwner.back().push_back(&Trials[I]);
      }
    }
    Runner.run(std::move(Batches), [&](const Batch &B) { return print(B); }, J);

    // The input went to ptxas beside the first candidates, to save time.
    if (J && !wantsGain()) {
      Expected<const Build &> Start = Runner.build(M.Text);
      if (!Start)
        return Start.takeError();
      // What does not even fit its registers can get no worse.
      if (Start->getStarved())
        return Stage(M, Offer, Runner, nullptr).run();
      if (!Start->isAccepted())
        return describeRejection(*Start);
    }
    for (const Batch &Own : ByOwner)
      settle(Own);
  }
  std::vector<Decision> Decisions;
  Decisions.reserve(States.size());
  for (State &S : States)
    Decisions.push_back(std::move(S.Outcome));
  return Decisions;
}

namespace {

class Search {
public:
  Search(MemoryBufferRef Input, const ptx::Module &Original,
         const OptimizeOptions &Options)
      : Input(Input), Original(Original), Options(Options), Places(Input),
        Runner(Original, Options) {}

  Expected<OptimizeResult> run(ArrayRef<Transform> Transforms);

private:
  ptx::TextEdits apply(const Transform &T, const ptx::Module &M);
  std::vector<Decision> decide(const ptx::Module &M, const Proposal &Offer);
  void warn(const Transform &T, const ptx::Module &M, const ptx::Function *F,
            const Verdict &V);

  MemoryBufferRef Input;
  const ptx::Module &Original;
  const OptimizeOptions &Options;
  Locator Places;
  /// For places in Original, whatever has been edited since.
  Locator InputPlaces{Input};
  TrialRunner Runner;
  bool HasWarnedOfModel = false;
  std::vector<Diagnostic> Diagnostics;
};

} // namespace

std::vector<Decision> Search::decide(const ptx::Module &M,
                                     const Proposal &Offer) {
  if (Options.Measure && !Offer.Choices.empty()) {
    std::unique_ptr<Judge> Usual = Offer.Aim == Proposal::Goal::Gain
                                       ? Options.MakeJudge(M, Options)
                                       : makePtxasJudge(M, Options);
    Judge *J = (Offer.OwnJudge ? Offer.OwnJudge : Usual).get();
    Expected<std::vector<Decision>> Judged = Stage(M, Offer, Runner, J).run();
    if (Judged)
      return std::move(*Judged);
    std::string Why = toString(Judged.takeError());
    if (!std::exchange(HasWarnedOfModel, true))
      Diagnostics.push_back(
          {.Report = {Finding::Kind::Warning, "not-measured",
                      "rewrites are chosen by the model alone, because " + Why},
           .At = {{Input.getBufferIdentifier().str()}}});
  }
  return cantFail(Stage(M, Offer, Runner, nullptr).run());
}

/// A full disk or a bug must not pass for code that cannot be helped.
void Search::warn(const Transform &T, const ptx::Module &M,
                  const ptx::Function *F, const Verdict &V) {
  Diagnostic D{
      {Finding::Kind::Warning, "not-measured",
       "a candidate of " + T.Name.str() + " was passed over, because "}};
  if (V.is(Kind::NotVerified)) {
    D.Report.Code = "not-verified";
    D.Report.Message += "it is not shown to behave as the input does: ";
  } else if (V.is(Kind::Crashed)) {
    D.Report.Code = "transform-failed";
    D.Report.Remedy = "please report this bug, with the input";
  }
  D.Report.Message += V.Reason;
  D.At.InPTX = {Input.getBufferIdentifier().str()};
  if (F) {
    D.Function = F->Name;
    D.At.InPTX = Places.locate(M, F->Text);
  }
  if (V.Place.data())
    D.At.InPTX = InputPlaces.locate(Original, V.Place);
  Diagnostics.push_back(std::move(D));
}

ptx::TextEdits Search::apply(const Transform &T, const ptx::Module &M) {
  Verdict Crash{Kind::Crashed, "the transform crashes"};
  Proposal Offer;
  if (!runGuarded([&] { Offer = T.Propose(M, Options); }))
    warn(T, M, nullptr, Crash);
  for (const ptx::Function *F : Offer.Crashed)
    warn(T, M, F, Crash);

  ptx::TextEdits Edits;
  std::vector<ptx::SiteFinding> Findings = std::move(Offer.Findings);
  std::vector<Decision> Decisions = decide(M, Offer);
  for (auto [C, Outcome] : zip(Offer.Choices, Decisions)) {
    for (Kind Fault : {Kind::NotMeasured, Kind::NotVerified, Kind::Crashed}) {
      auto It =
          find_if(Outcome.PassedOver, [&](auto &V) { return V.is(Fault); });
      if (It != Outcome.PassedOver.end())
        warn(T, M, C->Functions.front(), *It);
    }
    if (Outcome.Best)
      Edits.append(Outcome.Best->Edits);
    for (ptx::SiteFinding &Found : C->explain(std::move(Outcome)))
      Findings.push_back(std::move(Found));
  }
  std::vector<std::vector<ptx::SiteFinding *>> ByFunction(M.Functions.size());
  for (ptx::SiteFinding &Found : Findings)
    ByFunction[Found.Parent - M.Functions.data()].push_back(&Found);
  for (ArrayRef<ptx::SiteFinding *> Own : ByFunction)
    for (ptx::SiteFinding *Found : Own)
      Diagnostics.push_back(Places.locate(M, std::move(*Found)));
  return Edits;
}

Expected<OptimizeResult> Search::run(ArrayRef<Transform> Transforms) {
  // Earlier texts stay, so that findings can be traced back to the input.
  std::deque<std::string> Texts;
  std::unique_ptr<ptx::Module> Latest;
  for (const Transform &T : Transforms) {
    if (!Texts.empty() && !Latest)
      if (Error E = readPTX({Texts.back(), Input.getBufferIdentifier()})
                        .moveInto(Latest))
        return E;
    const ptx::Module &M = Latest ? *Latest : Original;
    ptx::TextEdits Edits = apply(T, M);
    bool IsChanged = !Edits.empty();
    if (IsChanged)
      Texts.push_back(Edits.apply(M.Text));
    if (Options.AfterPass)
      Options.AfterPass(T.Name, IsChanged ? StringRef(Texts.back()) : M.Text);
    if (IsChanged) {
      Places.addEdits(M.Text, std::move(Edits));
      Latest.reset();
    }
  }
  return OptimizeResult{Texts.empty() ? Original.Text.str()
                                      : std::move(Texts.back()),
                        std::move(Diagnostics)};
}

Expected<OptimizeResult> tilefit::runSearch(MemoryBufferRef Input,
                                            ArrayRef<Transform> Transforms,
                                            const OptimizeOptions &Options) {
  Expected<std::unique_ptr<ptx::Module>> M = readPTX(Input);
  if (!M)
    return M.takeError();
  // Hardly any candidate fails the validator, so it first sees the result
  // alone.
  if (Options.Verify && !Options.AfterPass) {
    OptimizeOptions Trusting = Options;
    Trusting.Verify = false;
    Expected<OptimizeResult> Result =
        Search(Input, **M, Trusting).run(Transforms);
    if (Result && (Result->PTX == (*M)->Text ||
                   findMismatches(**M, Result->PTX, Options).empty()))
      return Result;
    consumeError(Result.takeError());
  }
  return Search(Input, **M, Options).run(Transforms);
}
