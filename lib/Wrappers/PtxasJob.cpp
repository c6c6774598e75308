//===- PtxasJob.cpp - Rewrite the inputs of a ptxas command ---------------===//

#include "PtxasJob.h"
#include "Ledger.h"
#include "PTX/IR/LaunchSize.h"
#include "Pipeline/Build.h"
#include "Support/Files.h"
#include "Support/Scratch.h"
#include "Toolchain/Cubin.h"
#include "Toolchain/Nvdisasm.h"
#include "Toolchain/PtxasLog.h"
#include "Wrapper.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace tilefit;

PtxasRequest PtxasJob::getRequest() const {
  PtxasRequest Request{Command};
  for (const Input &In : Inputs)
    Request.Sources.push_back({In.Text, !In.mayNeedCopy(), In.HasOddBytes});
  return Request;
}

static PtxasRequest forMeasuring(PtxasRequest Request) {
  if (!Request.Command.Verbose)
    Request.Command.Flags.insert(Request.Command.Flags.begin(), "-v");
  Request.TimeoutSeconds = Assembler().TimeoutSeconds;
  return Request;
}

Expected<PtxasRun> PtxasJob::assemble(bool InPlace) {
  PtxasRequest Request = getRequest();
  append_range(Request.Command.Flags, AddedFlags);
  if (std::optional<PtxasRun> Run = Ptxas.lookup(forMeasuring(Request))) {
    if (!Command.Verbose)
      Run->Err = dropStatistics(Run->Err);
    return std::move(*Run);
  }
  Request.InPlace = InPlace;
  return Ptxas.run(Request);
}

Expected<Assembly> PtxasJob::measure(const Input &In, StringRef PTX,
                                     StringRef Target,
                                     ArrayRef<std::string> Flags) {
  PtxasRequest Request = forMeasuring(getRequest());
  append_range(Request.Command.Flags, Flags);
  if (Command.isVirtual())
    Request.Command.Arch = Target;
  PtxasRequest::Source &Own = Request.Sources[&In - Inputs.data()];
  Own.IsOnDisk &= PTX == Own.Text;
  Own.Text = PTX;
  return Ptxas.assemble(Request);
}

Error PtxasJob::record(const PtxasRun &Run) {
  const Input &In = Inputs.front();
  std::unique_ptr<ptx::Module> M;
  if (Error E = readPTX({In.Text, Command.Inputs.front()}).moveInto(M))
    return E;
  std::string Target = getAssemblyTarget(*M);
  bool Differs = In.isChanged() || !AddedFlags.empty();
  Assembly Stock, Built;
  if (Differs || Command.isVirtual()) {
    if (Error E = measure(In, In.Text, Target, AddedFlags).moveInto(Built))
      return E;
  } else if (Run.Binary.empty()) {
    Built.Binary = readOrEmpty(Command.getOutput());
  }
  if (Differs)
    if (Error E =
            measure(In, In.Original->getBuffer(), Target, {}).moveInto(Stock))
      return E;

  Record Module{
      .PTX = In.Text,
      .Ptxas = Ptxas.getProgram().str(),
      .Arch =
          Command.isVirtual() || Command.Arch.empty() ? Target : Command.Arch,
      .Arguments = join(concat<std::string>(Command.Flags, AddedFlags), " "),
      .DynamicShared = cantFail(Options.getPassOptions()).DynamicShared};
  for (const LaunchSize &Size : LaunchSizes)
    Module.DynamicShared =
        std::max(Module.DynamicShared, std::optional(Size.DynamicShared));
  unsigned SM = Architecture::parse(Module.Arch).value_or(Architecture()).SM;
  StringMap<StringRef> OldCode = getMachineCode(Stock.Binary, SM),
                       NewCode = getMachineCode(Built.Binary, SM);
  for (const ptx::Function &F : M->Functions) {
    if (!F.IsKernel || !F.HasBody)
      continue;
    Record::Kernel &K = Module.Kernels.emplace_back(F.Name.str());
    K.IsChanged = Differs && OldCode.lookup(F.Name) != NewCode.lookup(F.Name);
    if (const FunctionUsage *Old = Stock.getUsage(F.Name))
      std::tie(K.StockRegisters, K.StockSpills) =
          std::tie(Old->Registers, Old->SpillStores);
    if (const FunctionUsage *New = Built.getUsage(F.Name))
      std::tie(K.Registers, K.Spills) =
          std::tie(New->Registers, New->SpillStores);
  }
  addToLedger(Run.Binary.empty() ? Built.Binary : Run.Binary, Module);
  return Error::success();
}

Error PtxasJob::rewrite(Input &In) {
  if (Command.OverridesBounds)
    return createStringError(In.Original->getBufferIdentifier() +
                             ": --override-directive-values voids the launch "
                             "bounds that the proofs rest on");
  OptimizeOptions Passes = cantFail(Options.getPassOptions());
  if (Options.wantsMeasuring())
    Passes.Measure = [&](StringRef PTX, StringRef Target,
                         ArrayRef<std::string> Flags) {
      WasMeasured = true;
      return measure(In, PTX, Target, Flags);
    };
  if (Error E = findNvdisasm(Options.get("nvdisasm"), Ptxas.getProgram())
                    .moveInto(Passes.Nvdisasm))
    return E;
  if (Error E = Options.followProfile(Ptxas.getProgram(), Passes))
    warn(join(split(toString(std::move(E)), ": error: "), ": ") +
         "; no profile is followed");
  Command.adapt(Passes);

  In.HasOddBytes = toPlainASCII(In.Text) != In.Text;
  std::optional<Expected<OptimizeResult>> Result;
  CrashRecoveryContext::Enable();
  CrashRecoveryContext().RunSafely(
      [&] { Result.emplace(optimizePTX(*In.Original, Passes)); });
  CrashRecoveryContext::Disable();
  In.HasOddBytes &= Result && *Result;
  if (!Result)
    return createStringError(In.Original->getBufferIdentifier() +
                             ": tilefit crashed or ran out of memory");
  if (!*Result)
    return Result->takeError();
  In.Text = std::move((*Result)->PTX);
  append_range(Diagnostics, (*Result)->Diagnostics);
  append_range(LaunchSizes, (*Result)->LaunchSizes);
  if (Inputs.size() == 1)
    AddedFlags = (*Result)->PtxasFlags;
  return Error::success();
}

void PtxasJob::readInputs() {
  for (const std::string &Path : Command.Inputs) {
    Input &In = Inputs.emplace_back();
    if (Error E = readInput(Path).moveInto(In.Original)) {
      warnUnchanged(std::move(E), "file");
      continue;
    }
    In.Text = In.Original->getBuffer();
    In.IsConsumed =
        Path == "-" || Path == "/dev/stdin" || !sys::fs::is_regular_file(Path);
  }
}

void PtxasJob::rewriteInputs() {
  for (Input &In : Inputs)
    if (In.Original)
      if (Error E = rewrite(In))
        warnUnchanged(std::move(E), "file");
}

void PtxasJob::rewrite() {
  readInputs();
  rewriteInputs();
}

Error PtxasJob::rewriteAgainst(StringRef Cubin) {
  StockCubin = Cubin;
  readInputs();
  for (Input &In : Inputs)
    In.HasOddBytes = toPlainASCII(In.Text) != In.Text;
  Expected<PtxasRun> Run = Ptxas.run(forMeasuring(getRequest()));
  if (!Run)
    return Run.takeError();
  if (Run->Status != 0)
    return createStringError("the assembler rejects the text: " +
                             StringRef(Run->Err).split('\n').first);
  if (!hasMachineCodeOf(Run->Binary, Cubin))
    return createStringError("the assembler does not make the stock code");
  rewriteInputs();
  return Error::success();
}

bool PtxasJob::isChanged() const {
  return any_of(Inputs, [](const Input &In) { return In.isChanged(); });
}

bool PtxasJob::isUntouched() const {
  return !WasMeasured && !isInRun() &&
         none_of(Inputs, [](const Input &In) { return In.mayNeedCopy(); });
}

void PtxasJob::printFindings() const {
  bool All = Options.isOn("verbose") && !Options.isOn("quiet");
  std::string Text;
  raw_string_ostream OS(Text);
  for (const Diagnostic &D : Diagnostics)
    if (All || D.Report.Outcome == Finding::Kind::Warning)
      D.print(OS);
  errs() << Text;
}

Expected<PtxasRun> PtxasJob::finish(bool InPlace) {
  Expected<PtxasRun> Run = assemble(InPlace);
  if (Run && Run->Status == 0) {
    printFindings();
  } else if (Run && isChanged()) {
    // ptxas's complaint is then about the user's text, with its line numbers.
    for (Input &In : Inputs)
      if (In.Original)
        In.Text = In.Original->getBuffer();
    // An original that asks for a size of its own needs no more than this.
    if (none_of(Inputs, [](const Input &In) {
          return ptx::mentionsLaunchSize(In.Text);
        }))
      LaunchSizes.clear();
    AddedFlags.clear();
    Run = assemble(InPlace);
    if (Run && Run->Status == 0)
      warn(join(Command.Inputs, ", ") +
           ": ptxas rejects the rewritten text, so the original is used");
  }
  if (Run && hasMachineCodeOf(Run->Binary, StockCubin))
    Run->Binary = StockCubin;
  if (Run && Run->Status == 0 && isInRun() && Inputs.size() == 1 &&
      Inputs.front().Original)
    consumeError(record(*Run));
  return Run;
}
