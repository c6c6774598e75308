//===- RunCommand.cpp - tilefit run ---------------------------------------===//
//
// This only sets variables and waits. Each Python below it then loads the hooks
// of python/tilefit/_front_ends, and every compile leaves a line in the ledger.
//
//===----------------------------------------------------------------------===//

#include "Commands.h"
#include "Pipeline/Settings.h"
#include "RunSummary.h"
#include "Support/Files.h"
#include "Support/Process.h"
#include "Support/Scratch.h"
#include "Toolchain/Nvdisasm.h"
#include "Wrappers/FrontEnds.h"
#include "Wrappers/Ledger.h"
#include "Wrappers/Supervisor.h"
#include "Wrappers/Wrapper.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace tilefit;
namespace fs = llvm::sys::fs;

cl::SubCommand tilefit::RunCommand("run",
                                   "Run any program with tilefit switched on");

static cl::opt<bool>
    Tune("tune",
         cl::desc("Time each Triton kernel's builds, and keep the best"),
         cl::sub(RunCommand));
static cl::opt<std::string> ReportPath(
    "report", cl::ValueOptional, cl::value_desc("file"),
    cl::desc("At the end, report on every kernel; to a file as JSON, "
             "or as a page if that ends in .html"),
    cl::sub(RunCommand));
static cl::opt<bool> Quiet("quiet", cl::desc("Print only warnings and errors"),
                           cl::sub(RunCommand));
/// For tilefit.enable: checks the options, and sums up the folder, if any.
static cl::opt<std::string> Summarized("summarize", cl::ReallyHidden,
                                       cl::sub(RunCommand));
static cl::list<std::string> PassOptions(cl::Sink, cl::sub(RunCommand));
/// Only for --help, since cl must not see the command.
static cl::list<std::string>
    Unused(cl::Positional, cl::desc("[options of opt] -- <command>..."),
           cl::sub(RunCommand));

static void setVariable(StringRef Name, const Twine &Value) {
  setenv(Name.str().c_str(), Value.str().c_str(), /*replace=*/1);
}

static void prependTo(StringRef Name, const Twine &Value, StringRef Separator) {
  std::string Old = getVariable(Name);
  setVariable(Name, Value + (Old.empty() ? "" : Separator) + Old);
}

static std::string makeAbsolute(StringRef Path) {
  SmallString<128> Whole(Path);
  std::ignore = fs::make_absolute(Whole);
  return std::string(Whole);
}

/// Checks the options, and leaves them in the environment.
static Error passOnOptions() {
  Settings Options;
  std::vector<std::string> None;
  if (Error E = Options.addEmbedded(None))
    return E;
  for (StringRef Option : PassOptions) {
    auto [Flag, Value] = Option.split('=');
    if (is_contained({"--dynamic-smem", "--ptxas"}, Flag))
      return createStringError(Flag + " is each front end's own to say");
    // The command may change its folder.
    if (Flag == "--profile" && !Value.empty())
      setVariable("TILEFIT_PROFILE",
                  Value == "off" ? "off" : makeAbsolute(Value));
    else if (Flag == "--nvdisasm" && !Value.empty()) {
      Expected<std::string> Program = findNvdisasm(Value, /*Ptxas=*/"");
      if (!Program)
        return Program.takeError();
      setVariable("TILEFIT_NVDISASM", makeAbsolute(*Program));
    } else if (Error E = Options.add(Option))
      return E;
  }
  if (Error E = Options.getPassOptions().takeError())
    return E;
  if (Tune && !Options.wantsMeasuring())
    return createStringError("--tune needs ptxas's builds, which --no-measure, "
                             "--budget and --limit do without");
  if (Tune)
    setVariable("TILEFIT_RUN_TUNE", "1");
  if (std::string Text = Options.str(); !Text.empty())
    setVariable("TILEFIT_OPTIONS", Text);
  return Error::success();
}

/// The Python package that came with this program.
static Error passOnPackage() {
  std::string Own = getOwnPath();
  StringRef Root = sys::path::parent_path(sys::path::parent_path(Own));
  // A build or an installed tree, the wheel's package, and pip's --target.
  SmallVector<std::string> Places = {(Root + "/share/tilefit/tilefit").str(),
                                     Root.str(), (Root + "/tilefit").str()};
  // On Red Hat's systems, pip puts a package with binaries in lib64.
  for (StringRef Lib : {"/lib", "/lib64"}) {
    std::error_code EC;
    for (fs::directory_iterator Python(Root + Lib, EC), End;
         !EC && Python != End; Python.increment(EC))
      if (sys::path::filename(Python->path()).starts_with("python3"))
        for (StringRef Packages : {"/site-packages", "/dist-packages"})
          Places.push_back(Python->path() + Packages.str() + "/tilefit");
  }
  // A build that was copied without the package's link.
  std::string Path = getVariable("PYTHONPATH");
  for (StringRef Folder : split(Path, ':'))
    if (!Folder.empty())
      Places.push_back((Folder + "/tilefit").str());

  for (const std::string &Place : Places) {
    SmallString<128> Startup;
    if (!fs::exists(Place + "/_run.py") ||
        fs::real_path(Place + "/_startup", Startup))
      continue;
    if (Startup.str().contains(':'))
      return createStringError("PYTHONPATH cannot hold '" + Startup +
                               "', which has a colon");
    prependTo("PYTHONPATH", Startup, ":");
    setVariable("TILEFIT_ROOT",
                fs::exists(Place + "/bin") ? makeAbsolute(Place) : Root.str());
    return Error::success();
  }
  return createStringError("tilefit's Python package is not under '" + Root +
                           "', nor on PYTHONPATH");
}

/// A run may take days, so a report that could not be written fails at once.
static Error checkReportPath() {
  if (ReportPath.empty())
    return Error::success();
  ReportPath = ReportPath == "-" ? "/dev/stdout" : makeAbsolute(ReportPath);
  if (fs::is_directory(ReportPath) ||
      fs::access(fs::exists(ReportPath) ? StringRef(ReportPath)
                                        : sys::path::parent_path(ReportPath),
                 fs::AccessMode::Write))
    return createStringError("cannot write the report to '" + ReportPath + "'");
  return Error::success();
}

static bool isProgram(StringRef Name) {
  return Name.contains('/') ? fs::can_execute(Name)
                            : !Name.empty() && sys::findProgramByName(Name);
}

static Expected<int> run(std::vector<std::string> Command) {
  SummaryOptions Summary{Quiet, ReportPath.getNumOccurrences() != 0};
  if (Error E = checkReportPath())
    return E;
  Summary.ReportPath = ReportPath;
  if (Error E = passOnOptions())
    return E;
  if (Summarized.getNumOccurrences()) {
    if (!Summarized.empty())
      summarizeRun(Summarized, Summary);
    return 0;
  }
  if (Command.empty())
    return createStringError("no command is given, as in "
                             "'tilefit run -- python train.py'");
  if (Summary.WantsReport && ReportPath.empty() &&
      is_contained(Command, "--") && !isProgram(Command[0]))
    return createStringError("a report's file is given as --report=" +
                             Command[0]);
  if (Error E = passOnPackage())
    return E;
  if (sys::path::filename(Command.front()) == "nvcc")
    Command.insert(Command.begin(), {getOwnPath(), "nvcc"});

  ScratchFolder Scratch;
  std::string Folder;
  if (Error E = Scratch.makeRoot().moveInto(Folder)) {
    // Every build would fail, and the caches would keep stock code as
    // tilefit's.
    warn("the command runs as stock: " + toString(std::move(E)));
    return supervise(Command, Folder, /*Kept=*/"");
  }
  if (Summary.WantsReport)
    std::ignore = writeInPlace(Folder + "/report", ReportPath);
  prependTo(RunVariable, Folder, "\n");

  Expected<int> Status = supervise(Command, Folder, ReportPath);
  // Those two mean that nothing has run.
  if (Status) {
    Summary.WarnsOfNone = *Status != 126 && *Status != 127;
    summarizeRun(Folder, Summary);
  }
  return Status;
}

void tilefit::runRun(ArrayRef<char *> Args) {
  // The command begins after `--`, or else at the first word that is no option.
  auto *First = find_if(Args.drop_front(2), [](StringRef Arg) {
    return Arg == "--" || !Arg.starts_with('-');
  });
  cl::ParseCommandLineOptions(int(First - Args.begin()), Args.data());
  if (First != Args.end() && StringRef(*First) == "--")
    ++First;
  exitLike(ExitOnError("tilefit: error: ")(run({First, Args.end()})));
}
