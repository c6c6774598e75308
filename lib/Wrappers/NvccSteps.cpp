//===- NvccSteps.cpp - What nvcc runs as cicc and ptxas -------------------===//
//
// The cicc step rewrites the PTX file as soon as it is made, so the SASS and
// the embedded PTX both come from the new text. It has to assemble that text
// to judge it, and leaves the cubin in the folder for the ptxas step.
//
// A cicc step that comes from a printed dry run has no folder; see NvccCaches.
//
//===----------------------------------------------------------------------===//

#include "NvccSteps.h"
#include "FrontEnds.h"
#include "Ledger.h"
#include "NvccCaches.h"
#include "PtxasJob.h"
#include "Support/Files.h"
#include "Support/Scratch.h"
#include "Toolchain/Cubin.h"
#include "Wrapper.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tilefit;

/// Where the result of \p Command on \p Text waits for the ptxas step.
static std::string getStashPath(StringRef Folder, const PtxasCommand &Command,
                                StringRef Text) {
  return Folder.str() + "/" + PtxasRequest{Command, {{Text}}}.getKey();
}

Expected<bool> tilefit::rewriteForNvcc(const std::string &From, StringRef To,
                                       PtxasCommand Command,
                                       const NvccPlan &Steps,
                                       const Settings &Options,
                                       StringRef Folder) {
  Expected<std::string> Ptxas = Steps.findTool("ptxas");
  if (!Ptxas)
    return Ptxas.takeError();
  Command.Inputs = {From};
  Command.Output.clear();
  // A debug cubin holds its own path and cannot be reused, so only check.
  if (Command.Debug && Command.Arch.starts_with("sm_"))
    Command.Arch.replace(0, 2, "compute");

  PtxasJob Job(*Ptxas, Command, Options);
  Job.rewrite();
  if (!Job.isChanged() &&
      (Job.isUntouched() || (Command.isVirtual() && !isInRun()))) {
    Job.printFindings();
    return false;
  }
  Expected<PtxasRun> Run = Job.finish(/*InPlace=*/false);
  if (!Run)
    return Run.takeError();
  if (Run->Status != 0)
    return createStringError(From + ": ptxas rejects it");
  // The log goes last, since it marks the entry as whole.
  std::string Stash = getStashPath(Folder, Command, Job.getText(0));
  if (!Folder.empty() && Run->Out.empty()) {
    if (Error E = writeOutput(Stash + ".cubin", Run->Binary))
      return E;
    if (Error E = writeOutput(Stash + ".log", Run->Err))
      return E;
  }
  if (!Job.isChanged())
    return false;
  if (Error E = writeOutput(To, Job.getText(0)))
    return E;
  return true;
}

static Expected<int> runCiccStep(Invocation Cicc, const NvccPlan &Steps,
                                 StringRef Folder) {
  Words PtxasArgs = takeValues(Cicc.Args, PtxasArgumentFlag);
  for (StringRef Limit : takeValues(Cicc.Args, WarningFlag))
    warn(Limit);
  takeValues(Cicc.Args, CacheKeyFlag);
  Settings Options;
  if (Error E = Options.addEmbedded(Cicc.Args))
    return E;

  Expected<int> Status = Cicc.run();
  std::string PTX = getFlagValue(Cicc.Args, "-o");
  // These two flags make cicc write something other than PTX.
  if (!Status || *Status != 0 || is_contained(Cicc.Args, "--emit-optix-ir") ||
      is_contained(Cicc.Args, "-lto"))
    return Status;
  if (!sys::fs::is_regular_file(PTX)) {
    if (!PTX.empty() && PTX != "/dev/null")
      warn(PTX + ": PTX is rewritten only in a regular file");
    return 0;
  }

  // Temporary names differ from the dry run's, but a target has one set of
  // flags.
  std::string Arch = getFlagValue(Cicc.Args, "-arch");
  std::optional<PtxasCommand> Command;
  if (!PtxasArgs.empty()) {
    Expected<std::string> Ptxas = Steps.findTool("ptxas");
    if (!Ptxas)
      return Ptxas.takeError();
    Command = PtxasCommand::parse(PtxasArgs, *Ptxas);
  }
  for (const Words &Call : Steps.Cicc)
    if (!Command && getFlagValue(Call, "-arch") == Arch)
      Command = Steps.findPtxasCall(getFlagValue(Call, "-o"));
  if (!Command)
    Command = {.Arch = Arch, .Debug = is_contained(Cicc.Args, "-g")};

  if (Error E = rewriteForNvcc(PTX, PTX, *Command, Steps, Options, Folder)
                    .takeError())
    warnUnchanged(std::move(E), "code");
  return 0;
}

static Expected<int> runPtxasStep(const Invocation &Ptxas, StringRef Folder) {
  PtxasCommand Command = PtxasCommand::parse(Ptxas.Args, Ptxas.Program);
  if (Command.IsOpaque || Command.Inputs.size() != 1 ||
      !sys::fs::is_regular_file(Command.Inputs.front()))
    return Ptxas.exec();
  std::string Stash =
      getStashPath(Folder, Command, readOrEmpty(Command.Inputs.front()));
  return guardCubin(Command.getOutput(), [&] {
    if (!sys::fs::exists(Stash + ".log"))
      return Ptxas.run();
    return PtxasRun{.Err = readOrEmpty(Stash + ".log"),
                    .Binary = readOrEmpty(Stash + ".cubin")}
        .replay(Command);
  });
}

std::optional<int> tilefit::runNvccStep(StringRef Argv0, Words Args) {
  StringRef Tool = sys::path::filename(Argv0);
  std::string Folder = getVariable(NvccFolderVariable);
  if (Tool == "nvcc")
    return runNvcc(std::move(Args));
  if (Tool != "cicc" && (Tool != "ptxas" || Folder.empty()))
    return std::nullopt;
  return runWrapper("tilefit", [&]() -> Expected<int> {
    NvccPlan Steps(Folder.empty() ? "" : readOrEmpty(Folder + "/plan"));
    Invocation Real{.Args = std::move(Args)};
    if (Error E = Steps.findTool(Tool).moveInto(Real.Program))
      return E;
    return Tool == "cicc" ? runCiccStep(Real, Steps, Folder)
                          : runPtxasStep(Real, Folder);
  });
}
