//===- OptCommand.cpp - tilefit opt ---------------------------------------===//

#include "Commands.h"
#include "tilefit/Driver/Files.h"
#include "tilefit/Driver/Optimize.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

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
static cl::opt<bool> Quiet("quiet", cl::desc("Print only warnings and errors"),
                           cl::sub(OptCommand));
static cl::opt<bool>
    NoLocalize("no-localize",
               cl::desc("Leave copies and other address forms alone"),
               cl::sub(OptCommand));
static cl::opt<bool> Strict(
    "strict",
    cl::desc("Call an address local only if its offset's range is proved"),
    cl::sub(OptCommand));
static cl::opt<bool> NoDrain("no-drain", cl::desc("Leave drains alone"),
                             cl::sub(OptCommand));
static cl::opt<unsigned>
    Budget("budget", cl::value_desc("registers"),
           cl::desc("Fit drains to this many registers; implies --no-measure"),
           cl::sub(OptCommand));
static cl::opt<unsigned>
    Chunk("chunk", cl::value_desc("registers"),
          cl::desc("Load this many at a time: 8, 16, 32, 64 or 128"),
          cl::sub(OptCommand));
static cl::opt<bool> NoFence("no-fence",
                             cl::desc("Put no scheduling fence between chunks"),
                             cl::sub(OptCommand));
static cl::opt<bool>
    NoMeasure("no-measure",
              cl::desc("Trust the pressure model, and never run ptxas"),
              cl::sub(OptCommand));
static cl::opt<std::string> PtxasPath("ptxas", cl::value_desc("program"),
                                      cl::desc("Measure with this ptxas"),
                                      cl::sub(OptCommand));

static Expected<OptimizeOptions> getOptions() {
  OptimizeOptions Options{
      .Localize = !NoLocalize,
      .Drain = !NoDrain,
      .ForLocalize = {.Strict = Strict},
      .ForDrains = {.Budget = Budget, .ChunkWidth = Chunk, .Fence = !NoFence}};
  if (Error E = Options.ForDrains.verify())
    return createStringError("tilefit: error: " + toString(std::move(E)));

  std::optional<Assembler> Ptxas = Assembler::find();
  if (!PtxasPath.empty()) {
    ErrorOr<std::string> Program = sys::findProgramByName(PtxasPath);
    if (!Program || !sys::fs::can_execute(*Program))
      return createStringError(PtxasPath + ": error: no such program");
    Ptxas = Assembler{*Program};
  }
  // ptxas would measure against the kernel's own budget.
  if (Ptxas && !NoMeasure && !Budget)
    Options.Measure = [Tool = *Ptxas](StringRef PTX, StringRef Target) {
      return Tool.assemble(PTX, Target);
    };
  return Options;
}

Expected<int> tilefit::runOpt() {
  Expected<OptimizeOptions> Options = getOptions();
  if (!Options)
    return Options.takeError();
  Expected<std::unique_ptr<MemoryBuffer>> Input = readInput(InputPath);
  if (!Input)
    return Input.takeError();
  Expected<OptimizeResult> Result = optimizePTX(**Input, *Options);
  if (!Result)
    return Result.takeError();
  for (const Diagnostic &D : Result->Diagnostics)
    if (!Quiet || D.Report.Outcome == Finding::Kind::Warning)
      D.print(errs());
  if (Error E = writeOutput(OutputPath, Result->PTX))
    return E;
  return 0;
}
