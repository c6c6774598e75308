//===- ReportCommand.cpp - tilefit report ---------------------------------===//

#include "Commands.h"
#include "Support/Files.h"
#include "tilefit/Driver/Report.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace tilefit;

cl::SubCommand tilefit::ReportCommand(
    "report", "Say what each kernel of a PTX file loses on each GPU");

static cl::opt<std::string>
    InputPath(cl::Positional, cl::Required,
              cl::desc("<input.ptx, or - for standard input>"),
              cl::sub(ReportCommand));
static cl::list<std::string> Architectures(
    "arch", cl::CommaSeparated, cl::value_desc("sm_XX"),
    cl::desc("Report on this GPU; repeatable (default: the file's target)"),
    cl::sub(ReportCommand));
static cl::list<std::string>
    Kernels("kernel", cl::value_desc("name"),
            cl::desc("Report on this kernel; repeatable (default: all)"),
            cl::sub(ReportCommand));
static cl::opt<unsigned>
    Threads("threads", cl::value_desc("count"),
            cl::desc("Threads in a block (default: .reqntid or .maxntid)"),
            cl::sub(ReportCommand));
static cl::opt<uint64_t> DynamicShared(
    "dynamic-smem", cl::value_desc("bytes"),
    cl::desc("Dynamic shared memory of a block (default: unknown)"),
    cl::sub(ReportCommand));
static cl::opt<bool> JSON("json", cl::desc("Print JSON in place of text"),
                          cl::sub(ReportCommand));
static cl::opt<std::string>
    HTMLPath("html", cl::value_desc("file"),
             cl::desc("Also write a page that plots register pressure"),
             cl::sub(ReportCommand));
static cl::opt<bool>
    Check("check",
          cl::desc("Exit with 1 if a kernel does not fit or loses setmaxnreg, "
                   "and with 2 if that is unknown"),
          cl::sub(ReportCommand));
static cl::opt<std::string> PtxasPath("ptxas", cl::value_desc("program"),
                                      cl::desc("Measure with this ptxas"),
                                      cl::sub(ReportCommand));
static cl::list<std::string>
    PtxasFlags("Xptxas", cl::value_desc("option"),
               cl::desc("Pass this to ptxas, as your build does; repeatable"),
               cl::sub(ReportCommand));

static Expected<ReportOptions> getOptions() {
  if (Threads.getNumOccurrences() && Threads == 0)
    return createStringError("tilefit: error: --threads must be at least 1");
  if (HTMLPath.getNumOccurrences() && HTMLPath.empty())
    return createStringError("tilefit: error: --html needs a file's name");
  if (JSON && HTMLPath == "-")
    return createStringError(
        "tilefit: error: --json and --html cannot share standard output");
  if (bool Same = false;
      !sys::fs::equivalent(InputPath, HTMLPath, Same) && Same)
    return createStringError(HTMLPath +
                             ": error: the page would replace the input");

  ReportOptions Options{Architectures, Kernels, Threads, std::nullopt,
                        Assembler::find()};
  if (DynamicShared.getNumOccurrences())
    Options.DynamicShared = DynamicShared.getValue();
  if (!PtxasPath.empty())
    if (Error E = Assembler::find(PtxasPath).moveInto(Options.Ptxas))
      return createStringError("tilefit: error: " + toString(std::move(E)));
  if (Options.Ptxas)
    Options.Ptxas->Flags = PtxasFlags;
  return Options;
}

static Error
write(StringRef Path, const FitReport &Report,
      function_ref<void(const FitReport &, raw_ostream &)> Writer) {
  std::string Text;
  raw_string_ostream OS(Text);
  Writer(Report, OS);
  return writeOutput(Path, Text);
}

Expected<int> tilefit::runReport() {
  Expected<ReportOptions> Options = getOptions();
  if (!Options)
    return Options.takeError();
  Expected<std::unique_ptr<MemoryBuffer>> Input = readInput(InputPath);
  if (!Input)
    return Input.takeError();
  Expected<FitReport> Report = reportPTX(**Input, *Options);
  if (!Report)
    return Report.takeError();

  if (!HTMLPath.empty())
    if (Error E = write(HTMLPath, *Report, writeHTML))
      return E;
  if (HTMLPath != "-")
    if (Error E = write("-", *Report, JSON ? writeJSON : writeText))
      return E;
  if (Check && Report->fails())
    return 1;
  return Check && !Report->isConclusive() ? 2 : 0;
}
