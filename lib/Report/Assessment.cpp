//===- Assessment.cpp - One text on one architecture ----------------------===//

#include "Assessment.h"
#include "PTX/Analysis/Check.h"
#include "Values.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

namespace {

/// What the kernels of a module share.
struct Subject {
  const ptx::Module &M;
  std::vector<CheckFunction> Summaries;
  Locator Places;
  CheckOptions Checks;
  Trial Tried = Trial();
  /// What --maxrregcount says, or 0.
  unsigned MaxRegisters = 0;
  Origins Lines{M, Places};
};

class KernelAssessor {
public:
  KernelAssessor(Subject &S, unsigned Kernel)
      : S(S), Kernel(Kernel), F(S.M.Functions[Kernel]),
        Reached(findReachable(S.Summaries, Kernel)), Checks(S.Checks) {}
  KernelAssessment run();

private:
  bool reaches(CheckOp::Kind What) const;
  void add(Finding Report, const ptx::Statement *At, unsigned Note = 0);
  void addRejections();
  void takeMeasurements();
  void runChecks();
  void addOtherNotes();
  void judgeFit();
  void profile();

  Subject &S;
  unsigned Kernel;
  const ptx::Function &F;
  std::vector<unsigned> Reached;
  CheckOptions Checks;
  bool IsRejected = false;
  unsigned Barriers = 0;
  KernelAssessment Result;
};

} // namespace

bool KernelAssessor::reaches(CheckOp::Kind What) const {
  return any_of(Reached, [&](unsigned Index) {
    return any_of(S.Summaries[Index].Ops,
                  [&](const CheckOp &Op) { return Op.What == What; });
  });
}

void KernelAssessor::add(Finding Report, const ptx::Statement *At,
                         unsigned Note) {
  ReportFinding Found{{std::move(Report), Result.Name, Result.Head}, Note};
  if (At) {
    Found.At = S.Lines.locate(*At);
    Found.Function = getParent(S.M, *At).Name;
  }
  Result.Findings.push_back(std::move(Found));
}

void KernelAssessor::addRejections() {
  StringSet<> Seen;
  for (unsigned Index : Reached) {
    for (const Rejection &R : S.Tried.Rejections[Index]) {
      IsRejected = true;
      Result.IsHopeless |= R.Why != Rejection::Cause::Registers;
      // ptxas words one lack in two ways, and Core words those that it knows.
      StringRef Subject = StringRef(R.Message).split("' ").first;
      if ((R.At && lacksInstruction(Checks.Arch, ptx::getMnemonic(*R.At))) ||
          !Seen.insert(Subject).second)
        continue;
      Finding Report{Finding::Kind::Warning, "ptxas-rejects",
                     "ptxas rejects the kernel: " + R.Message,
                     "give this GPU a variant of the kernel without it"};
      if (R.Why == Rejection::Cause::Instruction)
        Report.Code = "instruction-missing";
      if (R.Why == Rejection::Cause::Registers) {
        Report.Code = "too-few-registers";
        Report.Remedy =
            "relax the launch bounds, or use a narrower instruction";
      }
      add(std::move(Report), R.At, R.Code);
    }
  }
  if (IsRejected)
    Result.Figures.Fits = false;
}

void KernelAssessor::takeMeasurements() {
  const Assembly &Binary = S.Tried.Result;
  const FunctionUsage *Usage = Binary.getUsage(F.Name);
  if (IsRejected || !Usage)
    return;
  KernelFigures &Figures = Result.Figures;
  Figures.Registers = Usage->Registers;
  Figures.StackBytes = Usage->Stack;
  Barriers = Usage->Barriers;
  Figures.SpillBytes = 0;
  for (unsigned Index : Reached)
    if (const FunctionUsage *Part = Binary.getUsage(S.M.Functions[Index].Name))
      *Figures.SpillBytes += Part->SpillStores;
  if (!Checks.IsRelocatable || !reaches(CheckOp::Kind::SharedVariable))
    Figures.StaticShared = Usage->StaticShared;
  else
    add({Finding::Kind::Note, "not-measured",
         "the code is relocatable, so only the linker lays out its static "
         "shared memory",
         "report on PTX that is compiled without -rdc"},
        nullptr);

  Checks.Measured = {Usage->Registers, Figures.StaticShared,
                     !Binary.Accepted ||
                         StringRef(Binary.Binary).contains("__cuda_syscall")};
  for (const AssemblerNote &Note : S.Tried.Notes[Kernel])
    Checks.Measured->Notes.push_back(Note.Code);
}

void KernelAssessor::runChecks() {
  for (CheckFinding &Found : checkKernel(S.Summaries, Kernel, Checks)) {
    // What an unseen ptxas does on an unknown target would be a guess.
    if (Found.Note && !Checks.Measured && !getDeviceLimits(Checks.Arch))
      continue;
    if (Found.Costs == CheckFinding::Loss::Fit)
      Result.Figures.Fits = false;
    Result.Figures.LosesSetmaxnreg |=
        Found.Costs == CheckFinding::Loss::Setmaxnreg;
    Result.Figures.Syscalls += Found.Report.Code == "syscall";
    Result.IsHopeless |= Found.Report.Code == "instruction-missing";
    add(std::move(Found.Report),
        static_cast<const ptx::Statement *>(Found.Origin), Found.Note);
  }
}

/// Passes on, once each, the notes that Core has no words for.
void KernelAssessor::addOtherNotes() {
  if (!Checks.Measured)
    return;
  for (const AssemblerNote &Note : S.Tried.Notes[Kernel]) {
    if (any_of(Result.Findings,
               [&](const ReportFinding &R) { return R.Note == Note.Code; }))
      continue;
    StringRef Text = Note.Text;
    bool IsLoss = Text.consume_front("Potential Performance Loss: ");
    Result.Figures.LosesSetmaxnreg |= Text.contains("'setmaxnreg' ignored");
    add({IsLoss ? Finding::Kind::Warning : Finding::Kind::Note, "ptxas-note",
         formatv("ptxas says (C{0}): {1}", Note.Code, Text),
         Text.contains("wgmma") || Text.contains("GMMA")
             ? "keep each wgmma.fence, its wgmmas and their wait in one "
               "straight run, and touch their registers only outside it"
             : ""},
        nullptr, Note.Code);
    if (unsigned Line = 0;
        !Text.split(" around line ").second.consumeInteger(10, Line))
      Result.Findings.back().At = {{Result.Head.InPTX.File, Line}};
  }
}

void KernelAssessor::judgeFit() {
  KernelFigures &Figures = Result.Figures;
  const DeviceLimits *Device = getDeviceLimits(Checks.Arch);
  if (Device && Figures.StaticShared && Result.DynamicShared) {
    Figures.Fits = Figures.Fits.value_or(true);
    if (Result.Threads)
      Figures.Resident =
          getOccupancy(*Device, {Result.Threads, *Figures.Registers, Barriers,
                                 *Figures.StaticShared, *Result.DynamicShared});
  }
  if (Figures.Fits == false &&
      (!Figures.Resident || Figures.Resident->BlocksPerSM))
    Figures.Resident = Occupancy();
}

void KernelAssessor::profile() {
  auto GetSpill = [&](unsigned Index) {
    const FunctionUsage *Usage =
        S.Tried.Result.getUsage(S.M.Functions[Index].Name);
    return Usage && !IsRejected ? Usage->SpillStores : 0;
  };
  Result.HotIndex = *max_element(Reached, [&](unsigned A, unsigned B) {
    return GetSpill(A) < GetSpill(B);
  });
  const ptx::Function &Hot = S.M.Functions[Result.HotIndex];
  KernelFigures &Figures = Result.Figures;
  unsigned AtEntry =
      getRegisterBudget(S.Summaries[Kernel].Bounds.withDefault(S.MaxRegisters));
  // ptxas may spill although it has settled for less.
  if (Figures.SpillBytes.value_or(0))
    AtEntry = *Figures.Registers;

  ptx::FunctionAnalyses Analyses(Hot);
  RegisterBudgets Budgets = Analyses.findBudgets(AtEntry);
  for (auto [Op, At, Live] :
       enumerate(Hot.Body, countLiveRegisters(Analyses))) {
    if (!At.isInstruction())
      continue;
    ProgramPoint After{Analyses.getControlFlow().getBlockOf(Op),
                       unsigned(Op + 1)};
    Figures.Pressure.push_back(
        {S.Places.locate(At.Text.begin() - S.M.Text.begin()).Line, Live,
         Figures.LosesSetmaxnreg ? AtEntry : Budgets.get(After)});
  }
  Figures.Peak = max_element(Figures.Pressure,
                             [](auto &A, auto &B) {
                               return A.Live + B.Budget < B.Live + A.Budget;
                             }) -
                 Figures.Pressure.begin();
}

KernelAssessment KernelAssessor::run() {
  Result.Name = F.Name;
  Result.Index = Kernel;
  Result.Head = {S.Places.locate(F.Name.begin() - S.M.Text.begin())};
  Result.Threads =
      Checks.Threads ? Checks.Threads : S.Summaries[Kernel].Bounds.MaxThreads;
  Result.DynamicShared = Checks.DynamicShared;
  if (!Result.DynamicShared && !getLeastDynamicShared(S.Summaries, Kernel))
    Result.DynamicShared = 0;
  for (unsigned Index : Reached)
    Result.Functions.insert(S.M.Functions[Index].Name);
  Result.Figures.UsesSetmaxnreg = reaches(CheckOp::Kind::SetRegisters);

  addRejections();
  takeMeasurements();
  runChecks();
  addOtherNotes();
  if (!Checks.Measured && !IsRejected)
    add({Finding::Kind::Warning, "not-measured",
         "registers, spills and static shared memory are unknown, because " +
             (S.Tried.Obstacle.empty() ? "ptxas gave no figures"
                                       : S.Tried.Obstacle),
         "name a ptxas that knows this PTX and this target, with --ptxas or "
         "TILEFIT_PTXAS"},
        nullptr);
  judgeFit();
  profile();
  return std::move(Result);
}

Expected<Assessment> report::assess(MemoryBufferRef Input, Architecture Arch,
                                    TargetAssembler *Ptxas,
                                    const ReportOptions &Options) {
  std::unique_ptr<ptx::Module> M;
  if (Error E = readPTX(Input).moveInto(M))
    return E;
  std::vector<unsigned> Kernels;
  for (auto [Index, F] : enumerate(M->Functions))
    if (F.IsKernel && F.HasBody &&
        (Options.Kernels.empty() || is_contained(Options.Kernels, F.Name)))
      Kernels.push_back(Index);

  Subject S{
      *M, ptx::describeForChecks(*M), Locator(Input),
      CheckOptions{Arch, Options.Threads, Options.DynamicShared, M->IsDebug}};
  if (!Options.DynamicShared)
    ptx::findDynamicExtents(*M, S.Summaries);
  if (Ptxas) {
    if (M->IsDebug && !Ptxas->getCommand().Debug)
      Ptxas->addFlag("-g");
    if (Error E =
            runTrial(*Ptxas, Input, *M, S.Summaries, Kernels).moveInto(S.Tried))
      return E;
    PtxasCommand Command = Ptxas->getCommand();
    S.Checks.IsDebug = Command.Debug;
    S.Checks.IsRelocatable = Command.Relocatable;
    S.MaxRegisters = Command.MaxRegisters;
  } else {
    S.Tried.Rejections.resize(M->Functions.size());
    S.Tried.Obstacle = "no ptxas was found";
    S.Tried.Repairable = M->Text;
  }

  Assessment Result{.Repairable = std::move(S.Tried.Repairable)};
  for (unsigned Kernel : Kernels)
    Result.Kernels.push_back(KernelAssessor(S, Kernel).run());
  Result.Built = std::move(S.Tried.Result);
  return Result;
}
