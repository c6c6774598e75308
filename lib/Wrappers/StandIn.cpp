//===- StandIn.cpp - A stand-in for ptxas ---------------------------------===//

#include "FrontEnds.h"
#include "PtxasJob.h"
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

static Expected<int> standIn(std::vector<std::string> Args) {
  Settings Options;
  if (Error E = Options.addEmbedded(Args))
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
  Job.rewrite();
  return guardCubin(Command.getOutput(),
                    [&] { return assemble(Job, Command, Original); });
}

int tilefit::runPtxasStandIn(std::vector<std::string> Args) {
  return runWrapper("tilefit-ptxas", [&] { return standIn(std::move(Args)); });
}
