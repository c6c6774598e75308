//===- Trials.cpp - Verify, assemble and judge candidates -----------------===//
//
// One run of ptxas serves a candidate of every function. Some evidence names no
// function: a crash, a rejection, a note on setmaxnreg. A batch that meets such
// evidence is halved until the blame is clear, so no function pays for another.
//
//===----------------------------------------------------------------------===//

#include "Trials.h"
#include "PTX/IR/Reader.h"
#include "PTX/Verify/Verify.h"
#include "llvm/Support/ThreadPool.h"

using namespace llvm;
using namespace tilefit;
using Kind = Verdict::Kind;

/// Each halving costs two runs of ptxas on the whole module. After this many,
/// all that may be to blame lose their candidate.
static constexpr unsigned MaxHalvings = 16;

TrialRunner::TrialRunner(const ptx::Module &Input,
                         const OptimizeOptions &Options)
    : Input(Input), Options(Options), Target(getAssemblyTarget(Input)) {}

void TrialRunner::buildAll(ArrayRef<StringRef> Texts) {
  SmallVector<StringMapEntry<Attempt> *> Missing;
  for (StringRef Text : Texts)
    if (auto [It, IsNew] = Attempts.try_emplace(Text); IsNew)
      Missing.push_back(&*It);
  auto Assemble = [&](StringMapEntry<Attempt> *Entry) {
    if (Expected<Assembly> Result = Options.Measure(Entry->first(), Target, {}))
      Entry->second.Built.emplace(Entry->first(), std::move(*Result), Target);
    else
      Entry->second.Failure = toString(Result.takeError());
  };
  ThreadPoolStrategy Strategy = hardware_concurrency(Options.Jobs);
  Strategy.Limit = true;
  DefaultThreadPool Pool(Strategy);
  for (StringMapEntry<Attempt> *Entry : Missing)
    if (Missing.size() > 1 && Options.Jobs > 1)
      Pool.async(Assemble, Entry);
    else
      Assemble(Entry);
  Pool.wait();
}

Expected<const Build &> TrialRunner::build(StringRef Text) {
  buildAll(Text);
  const Attempt &Result = Attempts[Text];
  if (!Result.Built)
    return createStringError(Result.Failure);
  return *Result.Built;
}

static bool holds(const Scope &Functions, StringRef Name) {
  return any_of(Functions, [&](auto *F) { return F->Name == Name; });
}

StringMap<Verdict> tilefit::findMismatches(const ptx::Module &Input,
                                           StringRef Text,
                                           const OptimizeOptions &Options) {
  StringMap<Verdict> Faults;
  auto Add = [&](StringRef Function, const Twine &Reason, StringRef Place) {
    Faults.try_emplace(Function, Verdict{.What = Kind::NotVerified,
                                         .Reason = Reason.str(),
                                         .Place = Place});
  };
  bool Survived = runGuarded([&] {
    Expected<std::unique_ptr<ptx::Module>> After = ptx::readModule(Text);
    if (!After)
      return Add("", "it is no PTX: " + toString(After.takeError()), {});
    for (const ptx::Mismatch &M : ptx::verifyModule(
             Input, **After,
             {Options.ForLocalize, Options.DynamicShared, Options.Threads})) {
      // The candidate is in no file, so its line is quoted.
      StringRef Line = M.After.split('\n').first.take_front(80).trim();
      Add(M.Function,
          Line.empty() ? M.Reason : "at '" + Line.str() + "', " + M.Reason,
          M.Before);
    }
  });
  if (!Survived)
    Add("", "the validator crashed", {});
  return Faults;
}

/// Drops the trials that fail, and prints the rest to \p Text. False if one
/// fails, but it is unclear which.
bool TrialRunner::verify(Batch &Trials, PrintFn Print,
                         std::string &Text) const {
  while (!Trials.empty()) {
    Text = Print(Trials);
    if (!Options.Verify || all_of(Trials, std::mem_fn(&Trial::IsVerified)))
      break;
    StringMap<Verdict> Faults = findMismatches(Input, Text, Options);
    for (Trial *T : Trials) {
      T->IsVerified = Faults.empty();
      for (const ptx::Function *F : *T->Functions)
        if (auto It = Faults.find(F->Name); It != Faults.end() && !T->Outcome)
          T->Outcome = It->second;
    }
    if (Faults.empty())
      break;
    if (Trials.size() == 1 && !Trials.front()->Outcome)
      Trials.front()->Outcome = Faults.begin()->second;
    size_t Before = Trials.size();
    erase_if(Trials, [](Trial *T) { return T->Outcome.has_value(); });
    if (Trials.size() == Before)
      return false;
  }
  return true;
}

Verdict TrialRunner::decide(Trial &T, const Attempt &Old, const Attempt &New,
                            Judge &J) const {
  if (!Old.Built)
    return {Kind::NotMeasured, Old.Failure};
  if (!New.Built)
    return {Kind::NotMeasured, New.Failure, /*IsModuleWide=*/true};
  T.Built = &*New.Built;
  std::optional<StringRef> Starved = New.Built->getStarved();
  bool IsOwn = Starved && holds(*T.Functions, *Starved);
  // ptxas stops at the first function that lacks registers.
  if (!Old.Built->isAccepted() &&
      (New.Built->isAccepted() || (Starved && !Starved->empty() && !IsOwn)))
    return {Kind::Better};
  if (Starved)
    return {Kind::Worse, "ptxas would run out of registers", !IsOwn};
  if (!New.Built->isAccepted())
    return {Kind::NotMeasured, "ptxas rejects it: " + New.Built->getComplaint(),
            /*IsModuleWide=*/true};

  // The linker gives a kernel the registers of all that it calls. With more of
  // them, a link may fail or a launch no longer fit, in files that are unknown.
  if (SmallVector<StringRef> Grown = New.Built->findGrownCallees(*Old.Built);
      !Grown.empty())
    return {Kind::Worse,
            "a function of relocatable code would take more registers",
            /*IsModuleWide=*/none_of(Grown, [&](StringRef Name) {
              return holds(*T.Functions, Name);
            })};

  Verdict Result = J.compare(*Old.Built, *New.Built, *T.Functions);
  if (!Result.is(Kind::Worse) &&
      !New.Built->roundsLike(*Old.Built, *T.Functions))
    return {Kind::Rounds,
            "ptxas fuses other multiplies and adds in the new code"};
  return Result;
}

void TrialRunner::run(std::vector<Batch> Batches, PrintFn Print, Judge *J) {
  std::string Baseline = J ? Print({}) : "";
  unsigned Halvings = 0;
  while (!Batches.empty()) {
    std::vector<Batch> Again;
    auto Halve = [&](const Batch &Trials) {
      auto Middle = Trials.begin() + Trials.size() / 2;
      for (Batch Half :
           {Batch(Trials.begin(), Middle), Batch(Middle, Trials.end())})
        if (!Half.empty())
          Again.push_back(std::move(Half));
    };

    std::vector<std::string> Texts(Batches.size());
    SmallVector<StringRef> Wanted = {Baseline};
    for (auto [Trials, Text] : zip(Batches, Texts))
      if (!verify(Trials, Print, Text))
        Halve(std::exchange(Trials, {}));
      else if (!Trials.empty())
        Wanted.push_back(Text);
    if (J && Wanted.size() > 1)
      buildAll(Wanted);
    for (auto [Trials, Text] : zip(Batches, Texts))
      for (Trial *T : Trials)
        if (J && Attempts[Baseline].Built && Attempts[Text].Built)
          J->expect(*Attempts[Baseline].Built, *Attempts[Text].Built,
                    *T->Functions);

    for (auto [Trials, Text] : zip(Batches, Texts)) {
      if (Trials.empty())
        continue;
      const Attempt *Old = J ? &Attempts[Baseline] : nullptr;
      const Attempt *New = J ? &Attempts[Text] : nullptr;
      // The caller has to mend a baseline that is no use, so halving is vain.
      bool MayHalve = Trials.size() > 1 && Halvings < MaxHalvings && J &&
                      Old->Built && Old->Built->isAccepted();
      Batch Unclear;
      for (Trial *T : Trials)
        if (Verdict V = J ? decide(*T, *Old, *New, *J) : Verdict();
            V.IsModuleWide && MayHalve)
          Unclear.push_back(T);
        else
          T->Outcome = std::move(V);
      Halvings += !Unclear.empty();
      Halve(Unclear);
    }
    Batches = std::move(Again);
  }
}
