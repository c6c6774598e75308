//===- OptCommand.cpp - tilefit opt ---------------------------------------===//

#include "Commands.h"
#include "PTX/Analysis/PressurePrinter.h"
#include "Pipeline/Settings.h"
#include "Support/Files.h"
#include "llvm/Support/Threading.h"
#include <deque>

using namespace llvm;
using namespace tilefit;

cl::SubCommand
    tilefit::OptCommand("opt",
                        "Localize copies and reschedule drains in a PTX file");

static cl::opt<std::string>
    InputPath(cl::Positional, cl::Required,
              cl::desc("<input.ptx, or - for standard input>"),
              cl::sub(OptCommand));
static cl::opt<std::string>
    OutputPath("o", cl::init("-"), cl::value_desc("file"),
               cl::desc("Write the result here (default: standard output)"),
               cl::sub(OptCommand));
static cl::list<std::string> PrintAfter(
    "print-after", cl::CommaSeparated, cl::value_desc("pass"),
    cl::desc("Print the PTX after this pass: localize, split, drain or evict"),
    cl::sub(OptCommand));
static cl::opt<bool> PrintPressure(
    "print-pressure",
    cl::desc("Print the result's live registers at each instruction"),
    cl::sub(OptCommand));

namespace {

/// A command-line option for each of the settings.
struct SettingFlags {
  SettingFlags() {
    for (const OptionSpec &Spec : Settings::getSpecs()) {
      if (Spec.Value.empty())
        Switches.emplace_back(Spec.Name, cl::desc(Spec.Help),
                              cl::sub(OptCommand));
      else
        Values.emplace_back(Spec.Name, cl::desc(Spec.Help),
                            cl::value_desc(Spec.Value), cl::sub(OptCommand));
    }
  }

  Expected<OptimizeOptions> read(Settings &Given) const {
    for (const cl::opt<bool> &Flag : Switches)
      if (Flag)
        cantFail(Given.add(("--" + Flag.ArgStr).str()));
    for (const cl::opt<std::string> &Flag : Values)
      if (!Flag.empty())
        if (Error E = Given.add(("--" + Flag.ArgStr + "=" + Flag).str()))
          return E;
    return Given.getOptimizeOptions();
  }

  std::deque<cl::opt<bool>> Switches;
  std::deque<cl::opt<std::string>> Values;
};

} // namespace

static SettingFlags Flags;

static void printAfter(StringRef Pass, StringRef PTX) {
  if (is_contained(PrintAfter, Pass.lower()))
    errs() << "// After " << Pass.lower() << ":\n" << PTX;
}

Expected<int> tilefit::runOpt() {
  for (StringRef Pass : PrintAfter)
    if (!is_contained({"localize", "split", "drain", "evict"}, Pass))
      return createStringError("tilefit: error: --print-after takes localize, "
                               "split, drain or evict, not '" +
                               Pass + "'");
  Settings Given;
  Expected<OptimizeOptions> Options = Flags.read(Given);
  if (!Options)
    return createStringError("tilefit: error: " +
                             toString(Options.takeError()));
  Expected<std::unique_ptr<MemoryBuffer>> Input = readInput(InputPath);
  if (!Input)
    return Input.takeError();
  // Beyond a few threads, reading and Localize take all the time.
  constexpr unsigned LargeInput = 1 << 20, MaxThreads = 4;
  if ((*Input)->getBufferSize() >= LargeInput)
    Options->Threads =
        std::min(hardware_concurrency().compute_thread_count(), MaxThreads);
  if (!PrintAfter.empty())
    Options->AfterPass = printAfter;
  Expected<OptimizeResult> Result = optimizePTX(**Input, *Options);
  if (!Result)
    return Result.takeError();
  for (const Diagnostic &D : Given.isOn("verbose")
                                 ? Result->Diagnostics
                                 : summarize(Result->Diagnostics))
    if (!Given.isOn("quiet") || D.Report.Outcome == Finding::Kind::Warning)
      D.print(errs());
  if (PrintPressure) {
    std::unique_ptr<ptx::Module> M;
    if (Error E = readPTX({Result->PTX, OutputPath}).moveInto(M))
      return E;
    buffer_ostream Buffered(errs());
    ptx::printPressure(*M, Buffered);
  }
  if (Error E = writeOutput(OutputPath, Result->PTX))
    return E;
  return 0;
}
