//===- StandIn.cpp - A stand-in for ptxas ---------------------------------===//

#include "FrontEnds.h"
#include "NvccCaches.h"
#include "PtxasJob.h"
#include "Support/Files.h"
#include "Toolchain/Cubin.h"
#include "Wrapper.h"

using namespace llvm;
using namespace tilefit;

static Expected<int> assemble(PtxasJob &Job, const PtxasCommand &Command,
                              const Invocation &Original) {
  if (Job.isUntouched()) {
    Job.printFindings();
    return Original.run();
  }
  Expected<PtxasRun> Run = Job.finish(/*InPlace=*/true);
  if (Run)
    return Run->replay(Command);
  warnUnchanged(Run.takeError(), "input");
  return Original.run();
}

/// A cubin has no place for them. Does nothing if there are no \p Paths.
static Error writeLaunchSizes(ArrayRef<std::string> Paths,
                              ArrayRef<LaunchSize> Sizes) {
  std::string Text;
  for (const LaunchSize &Size : Sizes)
    Text += Size.Kernel + " " + std::to_string(Size.DynamicShared) + "\n";
  return Paths.empty() ? Error::success() : writeOutput(Paths.back(), Text);
}

/// Against the cubin in the last of \p StockFiles, if there is one.
static Error rewrite(PtxasJob &Job, ArrayRef<std::string> StockFiles) {
  if (StockFiles.empty()) {
    Job.rewrite();
    return Error::success();
  }
  auto Stock = readInput(StockFiles.back());
  return Stock ? Job.rewriteAgainst((*Stock)->getBuffer()) : Stock.takeError();
}

static Expected<int> standIn(std::vector<std::string> Args) {
  Words SizeFiles = takeValues(Args, "--tilefit-launch-sizes=");
  Words StockFiles = takeValues(Args, "--tilefit-stock=");
  Settings Options;
  if (Error E = Options.addEmbedded(Args))
    return E;
  if (Options.isOn("dynamic-smem") && SizeFiles.empty())
    return createStringError(
        "--dynamic-smem needs --tilefit-launch-sizes=FILE, since a cubin "
        "cannot ask for a size");
  if (Error E = writeLaunchSizes(SizeFiles, {}))
    return E;
  Invocation Original{.Args = std::move(Args)};
  std::string Named = Options.isOn("ptxas") ? Options.get("ptxas").str()
                                            : getVariable("TILEFIT_PTXAS");
  if (Error E = findCUDATool("ptxas", Named).moveInto(Original.Program))
    return E;
  if (isCalledByTileFit())
    return Original.exec();

  PtxasCommand Command = PtxasCommand::parse(Original.Args, Original.Program);
  if (Command.Version)
    return printVersion(Original, Options);
  if (Command.IsOpaque || Command.isVirtual())
    return Original.exec();

  PtxasJob Job(Original.Program, Command, Options);
  if (Error E = rewrite(Job, StockFiles))
    return E;
  // The sizes go first, so that no cubin is ever without them.
  size_t NumSizes = Job.getLaunchSizes().size();
  if (NumSizes)
    if (Error E = writeLaunchSizes(SizeFiles, Job.getLaunchSizes()))
      return E;
  Expected<int> Status = guardCubin(
      Command.getOutput(), [&] { return assemble(Job, Command, Original); });
  if (Status && Job.getLaunchSizes().size() != NumSizes)
    if (Error E = writeLaunchSizes(SizeFiles, Job.getLaunchSizes()))
      return E;
  return Status;
}

int tilefit::runPtxasStandIn(std::vector<std::string> Args) {
  return runWrapper("tilefit-ptxas", [&] { return standIn(std::move(Args)); });
}
