//===- Measure.cpp - Let ptxas judge the schedules ------------------------===//
//
// Rescheduling can make things worse, and only ptxas knows. Each function that
// spills gets up to three schedules, each tighter than the last, and keeps the
// one that spills least and fuses as the input did. All functions share each
// run of ptxas.
//
//===----------------------------------------------------------------------===//

#include "Measure.h"
#include "PTX/IR/Instructions.h"
#include "PTX/Transforms/Stream/Drain.h"
#include "Toolchain/FloatingPoint.h"
#include "Toolchain/PtxasLog.h"
#include "tilefit/Core/Resources.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;
using namespace tilefit;

/// The spill of a function that ptxas rejects for want of registers.
static constexpr uint64_t Unassemblable = UINT64_MAX;

namespace {

/// A function that has drains.
struct Subject {
  const ptx::Function *F = nullptr;
  ptx::PassResult *Model = nullptr;
  /// F and its callers: ptxas may inline it, and it then spills as part of
  /// them.
  SmallSetVector<StringRef, 1> Hosts;
  /// Empty until ptxas has got as far as this function.
  std::optional<uint64_t> OriginalSpill;
  uint64_t BestSpill = 0;
  /// For each host, if ptxas could assemble the input.
  std::optional<SmallVector<FusedCounts, 1>> OriginalFused;
  /// Whether a schedule that spilled less was ruled out for its fusion.
  bool WouldRound = false;
  std::optional<ptx::PassResult> Best, Trial;
  unsigned Effort = 0;
  std::string LastTried;
  /// Why ptxas could not be run on one of its trials, if it could not.
  std::string Obstacle;
};

class Judge {
public:
  Judge(const ptx::Module &M, const DrainOptions &Options,
        const MeasureFn &Measure)
      : M(M), Options(Options), Measure(Measure) {}
  Error run(MutableArrayRef<ptx::PassResult> Results);

private:
  void findHosts();
  void prepareTrial(Subject &S) const;
  std::string spell() const;
  bool addsNote(const Assembly &Result, const Subject &S) const;
  void record(const Assembly &Result);
  Error recordRejection(const Assembly &Result);
  void recordFailure(StringRef Why);

  const ptx::Module &M;
  const DrainOptions &Options;
  const MeasureFn &Measure;
  std::optional<Architecture> Arch = Architecture::parse(M.Target);
  std::vector<Subject> Subjects;
  /// The notes of the first text that assembled.
  std::optional<std::vector<AssemblerNote>> KnownNotes;
};

} // namespace

void Judge::findHosts() {
  StringMap<SmallVector<StringRef, 1>> Callers;
  if (any_of(Subjects, [](const Subject &S) { return !S.F->IsKernel; }))
    for (const ptx::Function &F : M.Functions)
      for (const ptx::Statement &S : F.Body)
        if (const ptx::Operand *Callee = S.is("call") ? getCallee(S) : nullptr)
          Callers[Callee->Sym->Name].push_back(F.Name);
  for (Subject &S : Subjects) {
    S.Hosts.insert(S.F->Name);
    for (size_t At = 0; At != S.Hosts.size(); ++At)
      S.Hosts.insert_range(Callers[S.Hosts[At]]);
  }
}

void Judge::prepareTrial(Subject &S) const {
  while (!S.Trial && S.BestSpill != 0 && S.Effort != DrainOptions::MaxEffort) {
    DrainOptions Tighter = Options;
    Tighter.Effort = ++S.Effort;
    ptx::PassResult Trial = ptx::scheduleDrains(M, *S.F, Tighter);
    std::string Text = Trial.Edits.apply(S.F->Text);
    if (Trial.Edits.empty() || Text == S.LastTried)
      continue;
    S.LastTried = std::move(Text);
    S.Trial = std::move(Trial);
  }
}

std::string Judge::spell() const {
  ptx::TextEdits Edits;
  for (const Subject &S : Subjects)
    if (const std::optional<ptx::PassResult> &Chosen =
            S.Trial ? S.Trial : S.Best)
      Edits.append(Chosen->Edits);
  return Edits.apply(M.Text);
}

/// Whether ptxas gave up something new, such as setmaxnreg, that may be \p S's.
bool Judge::addsNote(const Assembly &Result, const Subject &S) const {
  return KnownNotes && any_of(Result.Notes, [&](const AssemblerNote &Note) {
           auto IsLike = [&](const AssemblerNote &Other) {
             return Other.Code == Note.Code && Other.Function == Note.Function;
           };
           return isLoss(Note) &&
                  (Note.Function.empty() || S.Hosts.contains(Note.Function)) &&
                  count_if(Result.Notes, IsLike) >
                      count_if(*KnownNotes, IsLike);
         });
}

void Judge::record(const Assembly &Result) {
  StringMap<uint64_t> Spills;
  for (const FunctionUsage &Usage : Result.Functions)
    Spills[Usage.Name] += Usage.SpillStores;

  StringMap<FusedCounts> Counts =
      countFusedOps(Result.Binary, Arch ? Arch->SM : 0);

  for (Subject &S : Subjects) {
    uint64_t Spill = 0;
    SmallVector<FusedCounts, 1> Fused;
    for (StringRef Host : S.Hosts) {
      Spill += Spills.lookup(Host);
      Fused.push_back(Counts.lookup(Host));
    }
    if (!S.OriginalSpill) {
      S.OriginalSpill = S.BestSpill = Spill;
      S.OriginalFused = Fused;
    } else if (S.Trial && Spill < S.BestSpill && !addsNote(Result, S)) {
      if (S.OriginalFused && Fused != *S.OriginalFused) {
        S.WouldRound = true;
      } else {
        S.Best = std::move(S.Trial);
        S.BestSpill = Spill;
      }
    }
    S.Trial.reset();
  }
  if (!KnownNotes)
    KnownNotes = Result.Notes;
}

static Error describeRejection(const Assembly &Result) {
  std::vector<Complaint> Complaints = findComplaints(Result.Log);
  if (Complaints.empty())
    return createStringError("ptxas fails, and does not say why");
  return createStringError("ptxas rejects the input: " +
                           Complaints.front().Message);
}

/// ptxas stops at the first function that lacks registers, so the others'
/// trials stay for the next run.
Error Judge::recordRejection(const Assembly &Result) {
  for (const AssemblerNote &Note : Result.Notes) {
    auto S = find_if(Subjects, [&](const Subject &S) {
      return Note.Function.empty() ? Subjects.size() == 1
                                   : S.F->Name == Note.Function;
    });
    if (!meansTooFewRegisters(Note.Code) || S == Subjects.end() ||
        (S->OriginalSpill && !S->Trial))
      continue;
    if (!S->OriginalSpill)
      S->OriginalSpill = S->BestSpill = Unassemblable;
    S->Trial.reset();
    return Error::success();
  }
  if (!KnownNotes)
    return describeRejection(Result);
  for (Subject &S : Subjects)
    S.Trial.reset();
  return Error::success();
}

/// Once the input has assembled, a crash only counts against the trials.
void Judge::recordFailure(StringRef Why) {
  for (Subject &S : Subjects)
    if (std::exchange(S.Trial, std::nullopt))
      S.Obstacle = Why;
}

static std::string describeSpill(uint64_t Bytes) {
  return Bytes == Unassemblable ? "too few registers"
                                : utostr(Bytes) + " spill bytes";
}

/// Replaces the model's answer by the measured one.
static void conclude(Subject &S) {
  std::string Before = describeSpill(S.OriginalSpill.value_or(0));
  if (S.Best) {
    *S.Model = std::move(*S.Best);
    for (ptx::SiteFinding &Found : S.Model->Findings)
      if (Found.Report.Outcome == Finding::Kind::Rewritten)
        Found.Report.Message += "; ptxas reports " +
                                describeSpill(S.BestSpill) + ", down from " +
                                Before;
    return;
  }
  S.Model->Edits = {};
  for (ptx::SiteFinding &Found : S.Model->Findings) {
    if (S.BestSpill == 0 && Found.Report.Outcome != Finding::Kind::Note)
      Found.Report = {Finding::Kind::Note, "drain-fits",
                      "drain fits: ptxas reports no spill"};
    else if (Found.Report.Outcome == Finding::Kind::Rewritten && S.WouldRound)
      Found.Report = {Finding::Kind::Refused, "drain-would-round",
                      "drain is left alone: ptxas fuses other multiplies and "
                      "adds in each schedule that spills less",
                      "write them as fma.rn, or as scalar mul.rn and add.rn"};
    else if (Found.Report.Outcome == Finding::Kind::Rewritten)
      Found.Report = {Finding::Kind::Refused, "drain-no-gain",
                      "drain is left alone: ptxas reports " + Before +
                          ", and no schedule that was tried does better"};
  }
}

/// A full disk must not pass for a drain that cannot be helped.
static void warnOfObstacle(const Subject &S) {
  if (S.Obstacle.empty() || S.BestSpill == 0)
    return;
  ptx::SiteFinding Found = S.Model->Findings.front();
  Found.Report = {Finding::Kind::Warning, "not-measured",
                  "a schedule that may spill less was passed over, because " +
                      S.Obstacle};
  S.Model->Findings.push_back(std::move(Found));
}

Error Judge::run(MutableArrayRef<ptx::PassResult> Results) {
  for (auto [F, Model] : zip(M.Functions, Results))
    if (!Model.Findings.empty())
      Subjects.push_back({&F, &Model});
  findHosts();

  // For a `.target` such as compute_90a, ptxas would only check the text.
  std::string Target = Arch ? Arch->str() : M.Target.str();

  auto IsOpen = [](const Subject &S) { return S.Trial || !S.OriginalSpill; };
  while (any_of(Subjects, IsOpen)) {
    Expected<Assembly> Result = Measure(spell(), Target);
    if (!Result && !KnownNotes)
      return Result.takeError();
    if (!Result)
      recordFailure(toString(Result.takeError()));
    else if (Result->Accepted)
      record(*Result);
    else if (Error E = recordRejection(*Result))
      return E;
    for (Subject &S : Subjects)
      prepareTrial(S);
  }
  for (Subject &S : Subjects) {
    conclude(S);
    warnOfObstacle(S);
  }
  return Error::success();
}

Error tilefit::measureDrains(const ptx::Module &M, const DrainOptions &Options,
                             const MeasureFn &Measure,
                             MutableArrayRef<ptx::PassResult> Results) {
  return Judge(M, Options, Measure).run(Results);
}
