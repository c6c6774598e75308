//===- PtxasJob.cpp - Rewrite the inputs of a ptxas command ---------------===//

#include "PtxasJob.h"
#include "Support/Files.h"
#include "Toolchain/PtxasLog.h"
#include "Wrapper.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tilefit;

Expected<int> PtxasRun::replay(const PtxasCommand &Command) const {
  outs() << Out;
  outs().flush();
  errs() << Err;
  // The caller may hold the file open, so it is not replaced by another.
  if (!Binary.empty())
    if (std::error_code EC = writeInPlace(Command.getOutput(), Binary))
      return createStringError("cannot write '" + Command.getOutput() +
                               "': " + EC.message());
  return Status;
}

std::string PtxasJob::getKey(const PtxasCommand &Command,
                             ArrayRef<StringRef> Texts) {
  BLAKE3 Hash;
  auto Add = [&](StringRef Part) {
    Hash.update(utostr(Part.size()) + ":");
    Hash.update(Part);
  };
  Add(Command.Arch);
  for_each(Command.Flags, Add);
  for_each(Texts, Add);
  return toHex(Hash.final());
}

std::string PtxasJob::getKey(const PtxasCommand &Variant) const {
  return getKey(Variant, to_vector(map_range(Inputs, [](const Input &In) {
                  return StringRef(In.Text);
                })));
}

Expected<PtxasRun> PtxasJob::runPtxas(PtxasCommand Variant, Purpose Why) {
  for (auto [In, Path] : zip(Inputs, Variant.Inputs)) {
    if (!In.mayNeedCopy())
      continue;
    // With -g the cubin holds the file's name, though not its folder.
    Expected<std::string> Folder = Scratch.makeFolder();
    if (!Folder)
      return Folder.takeError();
    Path = *Folder + "/" + sys::path::filename(Path).str();
    if (std::error_code EC = writeInPlace(
            Path, In.HasOddBytes && NeedsPlainASCII ? toPlainASCII(In.Text)
                                                    : In.Text))
      return createStringError("cannot write '" + Path + "': " + EC.message());
  }
  Expected<std::string> Folder = Scratch.makeFolder();
  if (!Folder)
    return Folder.takeError();
  if (Why != Purpose::InPlace && !Variant.isVirtual())
    Variant.Output = *Folder + "/cubin";
  if (Why == Purpose::Measure && !Variant.Verbose)
    Variant.Flags.insert(Variant.Flags.begin(), "-v");

  Invocation Call{Program, Variant.spell(), "/dev/null", *Folder + "/out",
                  *Folder + "/err"};
  if (Why == Purpose::Measure)
    if (Error E = Call.limitTime(Assembler().TimeoutSeconds))
      return E;
  PtxasRun Run;
  if (Error E = Call.run().moveInto(Run.Status))
    return E;
  Run.Out = readOrEmpty(Call.Out);
  Run.Err = readOrEmpty(Call.Err);
  Run.Binary = readOrEmpty(*Folder + "/cubin");
  if (Run.Status == 0 && Why != Purpose::InPlace)
    if (Error E = checkWritten(Run.Binary))
      return E;
  for (auto [Path, Name] : zip(Variant.Inputs, Command.Inputs))
    Run.Err = join(split(Run.Err, Path), Name);
  return Run;
}

Expected<PtxasRun> PtxasJob::assemble(const PtxasCommand &Variant,
                                      Purpose Why) {
  std::string Key = getKey(Variant);
  if (auto Known = Runs.find(Key); Known != Runs.end())
    return Known->second;
  Expected<PtxasRun> Run = runPtxas(Variant, Why);
  // A ptxas that takes a path as it is spelled makes the better debug info.
  if (Run && Run->Status > 0 &&
      any_of(Inputs, [](const Input &In) { return In.HasOddBytes; }) &&
      !std::exchange(NeedsPlainASCII, true))
    Run = runPtxas(Variant, Why);
  if (Run && Why == Purpose::Measure)
    Runs[Key] = *Run;
  return Run;
}

Error PtxasJob::rewrite(Input &In) {
  OptimizeOptions Passes = cantFail(Options.getPassOptions());
  Command.adapt(Passes);
  if (Options.wantsMeasuring())
    Passes.Measure = [&](StringRef PTX,
                         StringRef Target) -> Expected<Assembly> {
      PtxasCommand Variant = Command;
      if (Variant.isVirtual())
        Variant.Arch = Target;
      In.Text = PTX;
      Expected<PtxasRun> Run = assemble(Variant, Purpose::Measure);
      if (!Run)
        return Run.takeError();
      Assembly Result = parseAssemblerLog(Run->Out + Run->Err);
      Result.Accepted = Run->Status == 0;
      Result.Binary = std::move(Run->Binary);
      return Result;
    };

  In.HasOddBytes = toPlainASCII(In.Text) != In.Text;
  std::optional<Expected<OptimizeResult>> Result;
  CrashRecoveryContext::Enable();
  CrashRecoveryContext().RunSafely(
      [&] { Result.emplace(optimizePTX(*In.Original, Passes)); });
  CrashRecoveryContext::Disable();
  In.Text = In.Original->getBuffer();
  In.HasOddBytes &= Result && *Result;
  if (!Result)
    return createStringError(In.Original->getBufferIdentifier() +
                             ": tilefit crashed or ran out of memory");
  if (!*Result)
    return Result->takeError();
  In.Text = std::move((*Result)->PTX);
  append_range(Diagnostics, (*Result)->Diagnostics);
  return Error::success();
}

void PtxasJob::rewrite() {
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
  for (Input &In : Inputs)
    if (In.Original)
      if (Error E = rewrite(In))
        warnUnchanged(std::move(E), "file");
}

bool PtxasJob::isChanged() const {
  return any_of(Inputs, [](const Input &In) { return In.isChanged(); });
}

bool PtxasJob::isUntouched() const {
  return Runs.empty() &&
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
  Purpose Why = InPlace ? Purpose::InPlace : Purpose::Keep;
  Expected<PtxasRun> Run = assemble(Command, Why);
  if (Run && Run->Status == 0) {
    printFindings();
  } else if (Run && isChanged()) {
    // ptxas's complaint is then about the user's text, with its line numbers.
    for (Input &In : Inputs)
      if (In.Original)
        In.Text = In.Original->getBuffer();
    Run = assemble(Command, Why);
    if (Run && Run->Status == 0)
      warn(join(Command.Inputs, ", ") +
           ": ptxas rejects the rewritten text, so the original is used");
  }
  if (Run && !Command.Verbose && Runs.contains(getKey(Command)))
    Run->Err = dropStatistics(Run->Err);
  return Run;
}
