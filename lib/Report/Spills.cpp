//===- Spills.cpp - Why a kernel spills -----------------------------------===//
//
// The SASS says which role spills, and whether in a loop. The model of pressure
// says what is live there. Each remedy that may apply is then assembled, and
// the cause is the first whose remedy takes away half of the spill. Those that
// cost nothing come first, and fewer blocks last.
//
//===----------------------------------------------------------------------===//

#include "Core/Target/NoteCodes.h"
#include "Inquiry.h"
#include "PTX/Analysis/Flow.h"
#include "PTX/IR/Editor.h"
#include "PTX/IR/Reader.h"
#include "PTX/Transforms/Budget/Cap.h"
#include "PTX/Transforms/Budget/Roles.h"
#include "PTX/Transforms/Budget/Split.h"
#include "PTX/Transforms/Stream/Drain.h"
#include "Pipeline/CostModel.h"
#include "Toolchain/Cubin.h"
#include "Toolchain/Disassembler.h"
#include "Values.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

namespace {

/// The spill traffic of the role that has most.
struct Traffic {
  /// The count of its setmaxnreg, or 0.
  unsigned Role = 0;
  bool IsInLoop = false;
  double Weight = 0;
};

struct Cause {
  StringRef Code;
  std::string Why, Remedy;
};

class SpillExplainer {
public:
  SpillExplainer(const Inquiry &Q, const ptx::Function &Hot,
                 ArrayRef<Diagnostic> Decisions)
      : Q(Q), Hot(Hot), Decisions(Decisions), Figures(Q.K.AsWritten),
        Spill(*Figures.SpillBytes), Registers(*Figures.Registers),
        Bounds(Q.getBounds()), Analyses(Hot) {}
  void run(Disassembler *Reader);

private:
  void findPeak(std::optional<Traffic> Seen);
  bool keep(std::optional<TriedRemedy> Result);
  bool isMendedByOpt(StringRef CodePrefix) const;
  const ptx::Statement *findSite(const Diagnostic &D) const;
  const Diagnostic *findDrain(Finding::Kind Outcome);
  bool tryBolderSplits();
  std::optional<Cause> trySplits();
  std::optional<Cause> tryFullBudget();
  std::optional<Cause> tryRecomputing();
  std::optional<Cause> tryLooserBounds();
  std::optional<Cause> blameStreamedDrain();
  Cause findCause();
  std::string describePlace(bool IsAtPeak) const;

  const Inquiry &Q;
  const ptx::Function &Hot;
  ArrayRef<Diagnostic> Decisions;
  KernelFigures &Figures;
  uint64_t Spill;
  unsigned Registers;
  LaunchBounds Bounds;
  ptx::FunctionAnalyses Analyses;
  const ptx::Statement *Peak = nullptr, *RoleSite = nullptr;
  const Diagnostic *Drain = nullptr;
  SpillPlace Place;
  LiveValues Live;
  std::vector<TriedRemedy> Tried;
};

} // namespace

/// For each instruction, the count of the setmaxnreg before it, or 0.
static std::vector<unsigned> findRoles(const sass::Function &Code) {
  std::vector<unsigned> Roles(Code.size());
  std::vector<bool> IsSeen(Code.size());
  for (SmallVector<std::pair<unsigned, unsigned>> Work{{0, 0}};
       !Work.empty();) {
    auto [At, Role] = Work.pop_back_val();
    for (; At < Code.size() && !IsSeen[At]; ++At) {
      const sass::Instruction &I = Code[At];
      IsSeen[At] = true;
      Roles[At] = Role = I.NewBudget ? I.NewBudget : Role;
      if (I.Target)
        Work.emplace_back(*I.Target, Role);
      if (!I.IsConditional &&
          (I.What == sass::Kind::Branch || I.What == sass::Kind::End))
        break;
    }
  }
  return Roles;
}

static std::optional<Traffic>
readTraffic(const Inquiry &Q, const ptx::Function &Hot, Disassembler &Reader) {
  StringMap<StringRef> Sections = getMachineCode(Q.Built.Binary, Q.Arch.SM);
  StringRef Bytes =
      Sections.lookup(Sections.contains(Hot.Name) ? Hot.Name : Q.Kernel.Name);
  if (Bytes.empty())
    return std::nullopt;
  Expected<const sass::Function &> Code = Reader.read(Bytes, Q.Arch.SM);
  if (!Code) {
    consumeError(Code.takeError());
    return std::nullopt;
  }
  // The spills lie past the function's own arrays.
  uint64_t Arrays = 0;
  for (const ptx::Statement &S : Hot.Body)
    if (S.What == ptx::Statement::Kind::Declaration)
      for (const ptx::Operand &O : S.Operands)
        if (O.Sym && O.Sym->Space == MemorySpace::Local)
          Arrays += O.Sym->Size;

  std::map<unsigned, Traffic> ByRole;
  for (auto [I, Depth, Role] :
       zip(*Code, getLoopDepths(*Code), findRoles(*Code))) {
    if (!Depth || !I.Slot || *I.Slot < Arrays)
      continue;
    Traffic &T = ByRole.try_emplace(Role, Traffic{Role}).first->second;
    T.IsInLoop |= *Depth != 0;
    T.Weight += I.Size * std::pow(CostParameters().Trips, *Depth);
  }
  if (ByRole.empty())
    return std::nullopt;
  return max_element(
             ByRole,
             [](auto &A, auto &B) { return A.second.Weight < B.second.Weight; })
      ->second;
}

static unsigned getCount(const ptx::Statement &S) {
  return S.is("setmaxnreg") && !S.Operands.empty() ? S.Operands[0].Value : 0;
}

/// The peak is where the traffic is, as far as the model can follow.
void SpillExplainer::findPeak(std::optional<Traffic> Seen) {
  std::optional<std::tuple<bool, bool, int, bool>> Best;
  size_t Next = 0;
  for (auto [Index, S] : enumerate(Hot.Body)) {
    if (!S.isInstruction())
      continue;
    const PressureSample &At = Figures.Pressure[Next++];
    bool IsInLoop = Analyses.getLoops().getDepth(
        Analyses.getControlFlow().getBlockOf(Index));
    std::tuple Rank(
        Seen && At.Budget == (Seen->Role
                                  ? std::min(Seen->Role, MaxRegistersPerThread)
                                  : Registers),
        Seen && Seen->IsInLoop && IsInLoop && At.Live >= At.Budget * 7 / 8,
        int(At.Live) - int(At.Budget), S.Loc && S.Loc->Line);
    if (!Best || Rank > *Best) {
      Best = Rank;
      Peak = &S;
      Figures.Peak = Next - 1;
    }
  }
  const PressureSample &At = Figures.Pressure[Figures.Peak];
  Place = {At.Line, At.Live, At.Budget};
  if (Seen)
    Place.IsInLoop = Seen->IsInLoop;
  for (const ptx::Statement &S : Hot.Body)
    if (!Figures.LosesSetmaxnreg &&
        std::min(getCount(S), MaxRegistersPerThread) == At.Budget &&
        (!RoleSite || &S < Peak))
      RoleSite = &S;
  if (RoleSite)
    Place.Role =
        formatv("setmaxnreg.{0} {1}", RoleSite->has("dec") ? "dec" : "inc",
                getCount(*RoleSite));
  Live = findLiveValues(Analyses, Analyses.getIndex(*Peak), Q.Lines);
}

/// Notes \p Result, and says whether it takes away half of the spill.
bool SpillExplainer::keep(std::optional<TriedRemedy> Result) {
  if (Result)
    Tried.push_back(*Result);
  return Result && Result->SpillBytes <= Spill / 2;
}

/// Whether `tilefit opt` halves the spill, with a change of that kind.
bool SpillExplainer::isMendedByOpt(StringRef CodePrefix) const {
  return Q.K.Optimized &&
         Q.K.Optimized->SpillBytes.value_or(Spill) <= Spill / 2 &&
         any_of(Q.K.Changes, [&](const Diagnostic &D) {
           return D.Report.Code.starts_with(CodePrefix);
         });
}

/// The instruction of the hot function that \p D is about, or null.
const ptx::Statement *SpillExplainer::findSite(const Diagnostic &D) const {
  size_t Next = 0;
  for (const ptx::Statement &S : Hot.Body)
    if (S.isInstruction() && Figures.Pressure[Next++].Line == D.At.InPTX.Line)
      return &S;
  return nullptr;
}

/// One that is left alone counts only if the peak follows it in the same loop.
const Diagnostic *SpillExplainer::findDrain(Finding::Kind Outcome) {
  auto GetLoop = [&](const ptx::Statement &S) {
    return Analyses.getLoops().getLoop(
        Analyses.getControlFlow().getBlockOf(Analyses.getIndex(S)));
  };
  const Diagnostic *Found = nullptr;
  for (const Diagnostic &D : Decisions) {
    if (D.Report.Outcome != Outcome || !D.Report.Code.starts_with("drain-"))
      continue;
    if (Outcome == Finding::Kind::Rewritten)
      return &D;
    if (const ptx::Statement *At = findSite(D);
        At && At <= Peak && GetLoop(*At) == GetLoop(*Peak))
      Found = &D;
  }
  return Found;
}

/// "24/240", for the text of a kernel.
static std::string printCounts(const ptx::Module &M, StringRef Text) {
  SmallVector<unsigned> Counts;
  if (auto Read = expectedToOptional(ptx::readFunction(M, Text)))
    for (const ptx::Statement &S : (*Read)->Functions.front().Body)
      if (unsigned Count = getCount(S))
        Counts.push_back(Count);
  sort(Counts);
  return join(map_range(Counts, [](unsigned N) { return utostr(N); }), "/");
}

/// The model often overrates the other of two roles, so this moves registers to
/// the one that spills whatever it says. The total does not grow.
bool SpillExplainer::tryBolderSplits() {
  constexpr int LeastCount = 24, MostCount = 256, MaxTrials = 3;
  SmallVector<ptx::Role> Roles =
      ptx::findRoles(Q.Kernel, ptx::describeFlows(Q.M, &Q.Kernel).front());
  if (Roles.size() == 2 && Roles.back().Site == RoleSite)
    std::swap(Roles.front(), Roles.back());
  if (Roles.size() != 2 || Roles.front().Site != RoleSite ||
      !Roles.back().Site || Roles.front().Increases == Roles.back().Increases)
    return false;
  const ptx::Role &Short = Roles.front(), &Other = Roles.back();
  const int Total = Short.Groups * Short.Count + Other.Groups * Other.Count;
  bool Helps = false;
  int Left = MaxTrials;
  for (int More = Short.Count + RegisterUnit;
       Left && More <= (Short.Increases ? MostCount : int(Registers));
       More += RegisterUnit) {
    int Fewer = (Total - More * int(Short.Groups)) / int(Other.Groups);
    Fewer -= Fewer % int(RegisterUnit);
    if (Fewer < (Other.Increases ? int(Registers) : LeastCount))
      break;
    std::string Change =
        formatv("with {0}/{1}", std::min(More, Fewer), std::max(More, Fewer));
    if (any_of(Tried, [&](auto &T) { return T.Change == Change; }))
      continue;
    --Left;
    Helps |= keep(Q.tryEditing(Change, Q.Kernel, [&](ptx::Editor &E) {
      for (auto [R, Count] : {std::pair(&Short, More), {&Other, Fewer}})
        E.change(*R->Site).replace(R->Site->Operands[0].Text, itostr(Count));
    }));
    if (Helps && !Tried.back().SpillBytes)
      break;
  }
  return Helps;
}

std::optional<Cause> SpillExplainer::trySplits() {
  if (!ptx::findSetmaxnreg(Q.Kernel))
    return std::nullopt;
  bool IsLost = Figures.LosesSetmaxnreg;
  bool LacksBound = any_of(Q.K.Findings, [](const ReportFinding &Found) {
    return Found.Report.Code == "setmaxnreg-no-bound";
  });
  std::string Written = printCounts(Q.M, Q.Kernel.Text);
  bool Helps = false;
  for (const ptx::PassResult &Split :
       ptx::offerSplits(Q.M, Q.Kernel, {Registers, !IsLost, LacksBound})
           .Candidates) {
    std::string Counts = printCounts(Q.M, Split.Edits.apply(Q.Kernel.Text));
    Helps |= keep(Q.tryEdits("with " + Counts +
                                 (LacksBound ? " and both launch bounds" : ""),
                             Split.Edits));
    if (Helps && !Tried.back().SpillBytes)
      break;
  }
  if (IsLost) {
    if (Tried.empty() && LacksBound && Bounds.MaxThreads)
      Helps = keep(
          Q.tryEditing("with " + Written + " and both launch bounds", Q.Kernel,
                       [](ptx::Editor &E) { ptx::setBlocksPerSM(E, 1); }));
    if (!Helps && Place.Live < Place.Budget * 7 / 8 && !isMendedByOpt(""))
      return std::nullopt;
    return Cause{"spill-setmaxnreg",
                 "ptxas drops setmaxnreg, so no role gets more than the count "
                 "at entry",
                 "mend the lost setmaxnreg first"};
  }
  if (RoleSite && (!Helps || Tried.back().SpillBytes))
    Helps |= tryBolderSplits();
  if (Helps)
    return Cause{"spill-split",
                 "the split " + Written +
                     " leaves this role short while another has room",
                 "change the counts of setmaxnreg"};

  // No other role may have them to spare, but a low count is still the cause.
  if (!RoleSite || !RoleSite->has("dec"))
    return std::nullopt;
  unsigned More = std::max<unsigned>(alignTo(Place.Live + 2, RegisterUnit),
                                     Place.Budget + 2 * RegisterUnit);
  if (More > Registers ||
      !keep(Q.tryEditing(
          formatv("with {0} for this role and no fewer for the others, which "
                  "may be more than the block holds",
                  More),
          Hot, [&](ptx::Editor &E) {
            E.change(*RoleSite).replace(RoleSite->Operands[0].Text,
                                        utostr(More));
          })))
    return std::nullopt;
  return Cause{"spill-split",
               "the split " + Written + " leaves this role too few",
               "give it registers that another role gives up, or less to hold"};
}

std::optional<Cause> SpillExplainer::tryFullBudget() {
  unsigned Allowed = getRegisterBudget(Bounds);
  if (Bounds.fixesRegisters() || Registers + RegisterUnit > Allowed ||
      RoleSite ||
      !keep(Q.tryEditing(
          Bounds.MaxThreads
              ? formatv("with __launch_bounds__({0}, 1)", Bounds.MaxThreads)
                    .str()
              : formatv("with __maxnreg__({0})", Allowed).str(),
          Q.Kernel, [&](ptx::Editor &E) {
            if (Bounds.MaxThreads)
              ptx::setBlocksPerSM(E, 1);
            else
              E.setAttribute("maxnreg", uint64_t(Allowed));
          })))
    return std::nullopt;
  return Cause{"spill-low-cap",
               formatv("ptxas settles for {0} of the {1} registers that a "
                       "thread may have",
                       Registers, Allowed),
               "state the cap, with .minnctapersm or .maxnreg"};
}

std::optional<Cause> SpillExplainer::tryRecomputing() {
  unsigned Held = std::max(Live.Widened, Live.Hoisted);
  // A handful of them is in every kernel.
  if (Held < std::max(RegisterUnit / 2, Place.Budget / 16))
    return std::nullopt;
  if (!(isMendedByOpt("values-recomputed") && Q.K.Changes.size() == 1) &&
      !keep(Q.tryEditing("with them made where they are used", Hot,
                         [&](ptx::Editor &E) { recompute(E, Registers); })))
    return std::nullopt;
  return Cause{Live.Widened > Live.Hoisted ? "spill-widened" : "spill-hoisted",
               Live.describeCheapest(), Live.getRemedy().str()};
}

/// Tries the least loosening that the model expects to do, and then the next.
std::optional<Cause> SpillExplainer::tryLooserBounds() {
  if (RoleSite || !Bounds.fixesRegisters())
    return std::nullopt;
  bool IsByBlocks = !Bounds.MaxRegisters;
  std::string Stated =
      IsByBlocks
          ? formatv("the launch bounds ask for {0} blocks of {1} threads",
                    Bounds.MinBlocks, Bounds.MaxThreads)
                .str()
          : "a cap is stated";
  LaunchBounds Looser = Bounds;
  const unsigned Now = getRegisterBudget(Bounds);
  const unsigned Most = getRegisterBudget({0, Bounds.MaxThreads, 1});
  unsigned Budget = Now, Least = 0;
  for (unsigned Left = 2; Left && Budget < Most;) {
    if (IsByBlocks)
      --Looser.MinBlocks;
    else
      Looser = {std::min(Budget + (Left == 2 ? 1 : 4) * RegisterUnit, Most)};
    unsigned Last = std::exchange(Budget, getRegisterBudget(Looser));
    if (Budget == Last || (Budget < Place.Live + 2 && Budget < Most))
      continue;
    --Left;
    std::string Change = IsByBlocks
                             ? formatv("with {0} block{1}", Looser.MinBlocks,
                                       Looser.MinBlocks == 1 ? "" : "s")
                                   .str()
                             : formatv("at {0} registers", Budget).str();
    if (!keep(Q.tryEditing(Change, Q.Kernel, [&](ptx::Editor &E) {
          if (IsByBlocks || Bounds.MinBlocks)
            ptx::setBlocksPerSM(E, std::max(Looser.MinBlocks, 1U));
          if (!IsByBlocks)
            E.setAttribute("maxnreg", uint64_t(Budget));
        })))
      continue;
    Least = Least ? Least : Budget;
    if (!Tried.back().SpillBytes)
      break;
  }
  // A kernel that needs many times its budget has more amiss than the bound.
  if (!Least || Least > 2 * Now)
    return std::nullopt;
  return Cause{"spill-bounds",
               formatv("{0}, which leaves a thread {1} registers", Stated, Now),
               IsByBlocks ? "ask for fewer blocks" : "raise the cap"};
}

std::optional<Cause> SpillExplainer::blameStreamedDrain() {
  Drain = findDrain(Finding::Kind::Rewritten);
  if (!Drain)
    return std::nullopt;
  return Cause{"spill-drain", "this drain is a cause",
               "run tilefit opt, which streams it"};
}

Cause SpillExplainer::findCause() {
  std::optional<Cause> Found = trySplits();
  if (!Found)
    Found = tryFullBudget();
  // Where tilefit opt does both, the values that it recomputes may be the
  // cause.
  if (!Found &&
      (!isMendedByOpt("values-") || Live.Loaded > Live.Hoisted + Live.Widened))
    Found = blameStreamedDrain();
  if (!Found)
    Found = tryRecomputing();
  if (!Found)
    Found = blameStreamedDrain();
  // A drain that the author can free costs no block either.
  const Diagnostic *Stuck = findDrain(Finding::Kind::Refused);
  auto BlameStuck = [&] {
    Drain = Stuck;
    Found = {"spill-drain", "this " + Stuck->Report.Message,
             Stuck->Report.Remedy};
  };
  if (!Found && Stuck && Stuck->Report.Code.starts_with("drain-would-"))
    BlameStuck();
  // Looser bounds are worth knowing of wherever nothing else is known to help.
  if (!Found || (Tried.empty() && !isMendedByOpt("")))
    if (std::optional<Cause> Tight = tryLooserBounds(); !Found)
      Found = Tight;
  if (!Found && Stuck)
    BlameStuck();
  return Found.value_or(Cause{"spill-unexplained"});
}

std::string SpillExplainer::describePlace(bool IsAtPeak) const {
  std::string Text = formatv("the kernel spills {0} bytes", Spill);
  if (Place.IsInLoop)
    Text += *Place.IsInLoop ? " inside a loop" : " outside any loop";
  if (RoleSite)
    Text += ", in the role of " + Place.Role;
  return Text + formatv(", with a peak of {0} live registers {1} against a "
                        "budget of {2}",
                        Place.Live,
                        IsAtPeak ? "here" : "at PTX line " + utostr(Place.Line),
                        Place.Budget)
                    .str();
}

void SpillExplainer::run(Disassembler *Reader) {
  findPeak(Reader ? readTraffic(Q, Hot, *Reader) : std::nullopt);
  Cause Found = findCause();
  // A lack of registers also serializes wgmmas, and the same remedy may do.
  auto IsLack = [](unsigned Note) {
    return Note >= fit::WgmmaPipelineRegisters &&
           Note <= fit::WgmmaFunctionRegisters;
  };
  for (ReportFinding &Other : Q.K.Findings)
    for (const TriedRemedy &T : reverse(Tried))
      if (IsLack(Other.Note) && none_of(T.Notes, IsLack) &&
          T.SpillBytes < Spill)
        Other.Report.Remedy = "mend the spill (" + T.Change + ": none waits)";
  if (const std::optional<KernelFigures> &After = Q.K.Optimized;
      After && After->Registers && After->SpillBytes) {
    Tried.push_back(
        {"after tilefit opt", *After->Registers, *After->SpillBytes});
    if (After->Resident)
      Tried.back().BlocksPerSM = After->Resident->BlocksPerSM;
  }

  // Advice is given only for what has helped.
  std::vector<TriedRemedy> Helpful;
  copy_if(Tried, std::back_inserter(Helpful),
          [&](const TriedRemedy &T) { return T.SpillBytes < Spill; });
  sort(Helpful, [](const TriedRemedy &A, const TriedRemedy &B) {
    return std::tie(A.SpillBytes, B.Change) < std::tie(B.SpillBytes, A.Change);
  });
  constexpr size_t MaxShown = 3;
  Helpful.resize(std::min(Helpful.size(), MaxShown));
  std::string Remedy = Found.Remedy;
  if (Remedy.empty())
    Remedy = Helpful.empty() ? "hold fewer of the values that are listed"
                             : "make a change that has helped";
  if (!Helpful.empty())
    Remedy += " (" + describe(Helpful) + ")";
  else
    Remedy +=
        Tried.empty() ? " (not tried)" : " (no help: " + describe(Tried) + ")";

  std::string Message = describePlace(!Drain);
  if (!Found.Why.empty())
    Message += ": " + Found.Why;
  ReportFinding &Result =
      Q.add({Finding::Kind::Warning, Found.Code, Message, Remedy}, *Peak);
  if (Drain) {
    Result.At = Drain->At;
    Result.Function = Drain->Function;
    if (const ptx::Statement *At = findSite(*Drain))
      Result.At = Q.Lines.locate(*At);
  }
  Result.Spill = Place;
  Result.Values = Live.getLargest();
  Result.Tried = std::move(Tried);
}

void report::explainSpill(const Inquiry &Q, const ptx::Function &Hot,
                          ArrayRef<Diagnostic> Decisions,
                          Disassembler *Reader) {
  const KernelFigures &Figures = Q.K.AsWritten;
  if (Figures.SpillBytes.value_or(0) && !Figures.Pressure.empty())
    SpillExplainer(Q, Hot, Decisions).run(Reader);
}
