//===- ReportCommand.cpp - tilefit report ---------------------------------===//

#include "Commands.h"
#include "Inputs/Survey.h"
#include "Report/Baseline.h"
#include "Report/Overview.h"
#include "StatusLine.h"
#include "Support/Files.h"
#include "Support/Process.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace tilefit;

cl::SubCommand
    tilefit::ReportCommand("report",
                           "Say what each kernel of a build loses on each GPU");

static cl::list<std::string> InputPaths(
    cl::Positional, cl::OneOrMore,
    cl::desc(
        "<source, PTX, binary, wheel, folder or ->... [-- <nvcc's flags>]"),
    cl::sub(ReportCommand));
static cl::list<std::string> Architectures(
    "arch", cl::CommaSeparated, cl::value_desc("sm_XX"),
    cl::desc("Report on this GPU; repeatable (default: the file's target)"),
    cl::sub(ReportCommand));
static cl::list<std::string>
    Kernels("kernel", cl::value_desc("name"),
            cl::desc("Report on the kernels with this in their name; "
                     "repeatable (default: all)"),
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

static cl::opt<std::string>
    NvccPath("nvcc", cl::value_desc("program"),
             cl::desc("Compile .cu files with this nvcc"),
             cl::sub(ReportCommand));
static cl::opt<bool>
    Sass("sass",
         cl::desc("Of a file with cubins, leave out the PTX: far quicker"),
         cl::sub(ReportCommand));
static cl::opt<bool>
    Details("details", cl::desc("Print every kernel in full, and no table"),
            cl::sub(ReportCommand));
static cl::opt<std::string>
    BaselinePath("baseline", cl::value_desc("file.json"),
                 cl::desc("Show what changed since this report; --check then "
                          "fails on what is worse"),
                 cl::sub(ReportCommand));

static Expected<SurveyOptions> getOptions(ArrayRef<char *> NvccFlags) {
  if (Threads.getNumOccurrences() && Threads == 0)
    return createStringError("tilefit: error: --threads must be at least 1");
  if (HTMLPath.getNumOccurrences() && HTMLPath.empty())
    return createStringError("tilefit: error: --html needs a file's name");
  if (JSON && HTMLPath == "-")
    return createStringError(
        "tilefit: error: --json and --html cannot share standard output");
  if (BaselinePath.getNumOccurrences() && BaselinePath.empty())
    return createStringError("tilefit: error: --baseline needs a file's name");
  auto IsPage = [](StringRef Path) {
    bool Same = false;
    return !sys::fs::equivalent(Path, HTMLPath, Same) && Same;
  };
  if (any_of(InputPaths, IsPage) || IsPage(BaselinePath))
    return createStringError(HTMLPath +
                             ": error: the page would replace the input");
  if (!NvccFlags.empty() &&
      none_of(InputPaths, [](StringRef Path) { return Path.ends_with(".cu"); }))
    return createStringError("tilefit: error: the flags after -- are for nvcc, "
                             "and no .cu file is named");

  SurveyOptions Options{
      {Architectures, Kernels, Threads, std::nullopt, Assembler::find()},
      !PtxasPath.empty() || !getVariable("TILEFIT_PTXAS").empty(),
      Sass,
      NvccPath,
      {NvccFlags.begin(), NvccFlags.end()}};
  if (DynamicShared.getNumOccurrences())
    Options.DynamicShared = DynamicShared.getValue();
  if (!PtxasPath.empty())
    if (Error E = Assembler::find(PtxasPath).moveInto(Options.Ptxas))
      return createStringError("tilefit: error: " + toString(std::move(E)));
  if (Options.Ptxas)
    Options.Ptxas->Flags = PtxasFlags;
  return Options;
}

static Error write(StringRef Path, function_ref<void(raw_ostream &)> Writer) {
  std::string Text;
  raw_string_ostream OS(Text);
  Writer(OS);
  return writeOutput(Path, Text);
}

static Error writeAll(const FitReport &Report,
                      const report::Comparison *Since) {
  if (!HTMLPath.empty())
    if (Error E = write(HTMLPath, [&](auto &OS) { writeHTML(Report, OS); }))
      return E;
  // A job's log should say why it fails, wherever the report goes.
  if (Since && Check && (JSON || HTMLPath == "-"))
    report::writeComparison(*Since, errs());
  if (HTMLPath == "-")
    return Error::success();
  return write("-", [&](raw_ostream &OS) {
    if (JSON)
      return report::writeJSON(Report, Since, OS);
    if (Details)
      writeText(Report, OS);
    else
      report::writeForReader(
          Report, "For all about one, add --kernel NAME --details", OS);
    if (Since)
      report::writeComparison(*Since, OS << '\n');
  });
}

static int check(const FitReport &Report, const report::Comparison *Since) {
  using Kind = report::Difference::Kind;
  if (Since ? Since->has(Kind::Worse) : Report.fails())
    return 1;
  bool IsConclusive = Since ? Since->Matched && !Since->has(Kind::Unknown)
                            : Report.isConclusive();
  return IsConclusive ? 0 : 2;
}

Expected<int> tilefit::runReport(ArrayRef<char *> NvccFlags) {
  Expected<SurveyOptions> Options = getOptions(NvccFlags);
  if (!Options)
    return Options.takeError();
  std::vector<report::KernelRecord> Baseline;
  if (!BaselinePath.empty())
    if (Error E = report::readBaseline(BaselinePath).moveInto(Baseline))
      return E;

  StatusLine Status;
  Expected<FitReport> Report = survey(InputPaths, *Options, Status);
  Status.progress("");
  if (!Report)
    return Report.takeError();
  if (Status.HasFailed && Report->Kernels.empty())
    return 1;

  report::Comparison Changes;
  const report::Comparison *Since = BaselinePath.empty() ? nullptr : &Changes;
  if (Since)
    Changes = report::compare(std::move(Baseline), *Report, !Kernels.empty());
  if (Error E = writeAll(*Report, Since))
    return E;
  if (Status.HasFailed)
    return 1;
  return Check ? check(*Report, Since) : 0;
}
