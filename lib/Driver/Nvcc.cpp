//===- Nvcc.cpp - Run nvcc with tilefit between cicc and ptxas ------------===//
//
// nvcc takes the places of its tools from its profile, not from PATH. So a dry
// run shows what the profile sets and how ptxas will be called, and the real
// run gets those variables from the environment, with two changes: cicc and
// ptxas are links to this program, in a private folder. nvcc still runs every
// step itself, which keeps dependency files, --threads and --keep as they are.
//
// The cicc step rewrites the PTX file as soon as it is made, so the SASS and
// the embedded PTX both come from the new text. It has to assemble that text
// to judge it, and leaves the cubin in the folder for the ptxas step.
//
//===----------------------------------------------------------------------===//

#include "Cubin.h"
#include "PtxasJob.h"
#include "Wrapper.h"
#include "tilefit/Core/Resources.h"
#include "tilefit/Driver/Files.h"
#include "tilefit/Driver/FrontEnds.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace tilefit;

/// Tells the steps where the private folder is.
static constexpr StringLiteral FolderVariable = "TILEFIT_NVCC_FOLDER";

using Words = std::vector<std::string>;

namespace {

/// What `nvcc --dryrun` prints.
struct Plan {
  explicit Plan(StringRef Log);

  std::string get(const std::string &Name) const;
  /// The program that nvcc would run as \p Tool.
  Expected<std::string> findTool(StringRef Tool) const;
  /// How ptxas is run on the file \p PTX: for the newest GPU, if for any.
  std::optional<PtxasCommand> findPtxasCall(StringRef PTX) const;

  std::map<std::string, std::string> Variables;
  /// The arguments of each call.
  std::vector<Words> Cicc, Ptxas, Nvlink;
};

} // namespace

static std::string getValue(ArrayRef<std::string> Args, StringRef Flag) {
  const std::string *At = find(Args, Flag);
  return Args.end() - At < 2 ? "" : At[1];
}

Plan::Plan(StringRef Log) {
  for (StringRef Line : split(Log, '\n')) {
    if (!Line.consume_front("#$ "))
      continue;
    StringRef Name =
        Line.take_while([](char C) { return isAlnum(C) || C == '_'; });
    if (Line.substr(Name.size()).starts_with('=')) {
      Variables[Name.str()] = Line.substr(Name.size() + 1);
      continue;
    }
    Words Call = splitWords(Line);
    // With --threads each step's output is redirected.
    Call.erase(find(Call, ">"), Call.end());
    StringRef Tool = Call.empty() ? "" : sys::path::filename(Call.front());
    if (std::vector<Words> *Calls = Tool == "cicc"     ? &Cicc
                                    : Tool == "ptxas"  ? &Ptxas
                                    : Tool == "nvlink" ? &Nvlink
                                                       : nullptr)
      Calls->emplace_back(Call.begin() + 1, Call.end());
  }
}

std::string Plan::get(const std::string &Name) const {
  auto It = Variables.find(Name);
  return It == Variables.end() ? getVariable(Name) : It->second;
}

Expected<std::string> Plan::findTool(StringRef Tool) const {
  std::string Path = get("CICC_PATH") + ":" + get("PATH");
  SmallVector<StringRef> Folders(split(Path, ':'));
  erase_if(Folders, [](StringRef Folder) {
    return Folder.empty() || Folder == getVariable(FolderVariable);
  });
  if (ErrorOr<std::string> Found = sys::findProgramByName(Tool, Folders))
    return *Found;
  return createStringError("cannot find nvcc's " + Tool);
}

std::optional<PtxasCommand> Plan::findPtxasCall(StringRef PTX) const {
  auto Rank = [](const PtxasCommand &Command) {
    return std::tuple(
        !Command.isVirtual(),
        Architecture::parse(Command.Arch).value_or(Architecture()).SM,
        Command.Arch);
  };
  std::optional<PtxasCommand> Found;
  for (Words Call : Ptxas) {
    if (!is_contained(Call, PTX))
      continue;
    // The dry run's files do not exist, so they would not count as inputs.
    replace(Call, PTX.str(), std::string("-"));
    PtxasCommand Command = PtxasCommand::parse(Call);
    // With --threads the calls have no order.
    if (!Found || Rank(Command) > Rank(*Found))
      Found = std::move(Command);
  }
  return Found;
}

/// Where the result of \p Command on \p Text waits for the ptxas step.
static std::string getStashPath(StringRef Folder, const PtxasCommand &Command,
                                StringRef Text) {
  return Folder.str() + "/" + PtxasJob::getKey(Command, Text);
}

/// Rewrites the file \p From, which \p Command is to assemble, into \p To.
/// Returns whether there was anything to write.
static Expected<bool> rewriteFile(const std::string &From, StringRef To,
                                  PtxasCommand Command, const Plan &Steps,
                                  const Settings &Options, StringRef Folder) {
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
  if (!Job.isChanged() && (Job.isUntouched() || Command.isVirtual())) {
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
  if (Run->Out.empty()) {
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

static void warnUnchanged(Error E) {
  warn(toString(std::move(E)) + "; the code is left as it is");
}

static Expected<int> runCiccStep(const Invocation &Cicc, const Plan &Steps,
                                 StringRef Folder) {
  Expected<int> Status = Cicc.run();
  std::string PTX = getValue(Cicc.Args, "-o");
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
  std::string Arch = getValue(Cicc.Args, "-arch");
  std::optional<PtxasCommand> Command;
  for (const Words &Call : Steps.Cicc)
    if (!Command && getValue(Call, "-arch") == Arch)
      Command = Steps.findPtxasCall(getValue(Call, "-o"));
  if (!Command)
    Command = {.Arch = Arch, .Debug = is_contained(Cicc.Args, "-g")};

  Settings Options;
  Words None;
  if (Error E = Options.addEmbedded(None))
    return E;
  if (Error E =
          rewriteFile(PTX, PTX, *Command, Steps, Options, Folder).takeError())
    warnUnchanged(std::move(E));
  return 0;
}

static Expected<int> runPtxasStep(const Invocation &Ptxas, StringRef Folder) {
  PtxasCommand Command = PtxasCommand::parse(Ptxas.Args);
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
  std::string Folder = getVariable(FolderVariable);
  if (Folder.empty() || (Tool != "cicc" && Tool != "ptxas"))
    return std::nullopt;
  return runWrapper("tilefit", [&]() -> Expected<int> {
    Plan Steps(readOrEmpty(Folder + "/plan"));
    Invocation Real{.Args = std::move(Args)};
    if (Error E = Steps.findTool(Tool).moveInto(Real.Program))
      return E;
    return Tool == "cicc" ? runCiccStep(Real, Steps, Folder)
                          : runPtxasStep(Real, Folder);
  });
}

static void warnOfLimits(const Plan &Steps) {
  auto Has = [](ArrayRef<Words> Calls, StringRef Flag) {
    return any_of(Calls, [&](const Words &C) { return is_contained(C, Flag); });
  };
  if (Has(Steps.Cicc, "-olto") || Has(Steps.Cicc, "-lto") ||
      Has(Steps.Nvlink, "-dlto"))
    warn("with LTO the linker generates the device code, and tilefit cannot "
         "fix it; compile the kernels that need tilefit without -dlto");
  else if (Has(Steps.Cicc, "--device-c"))
    warn("with -rdc ptxas ignores setmaxnreg (C7504), and addresses that come "
         "from another file cannot be proved local; compile the kernels that "
         "need either without -rdc");
  if (Has(Steps.Ptxas, "-g"))
    warn("with -G ptxas ignores setmaxnreg (C7505), and drains are left alone; "
         "-lineinfo has neither cost");
}

/// A launcher is given the compiler first.
static bool isCompiler(StringRef Arg) {
  if (Arg.starts_with('-'))
    return false;
  // On some file systems every file is executable.
  static constexpr StringLiteral InputSuffixes[] = {
      ".a", ".c",  ".cc", ".cpp", ".cu",  ".cubin", ".cup",   ".cxx",
      ".i", ".ii", ".o",  ".obj", ".ptx", ".so",    ".fatbin"};
  return sys::path::filename(Arg) == "nvcc" ||
         (Arg.contains('/') && sys::fs::can_execute(Arg) &&
          !is_contained(InputSuffixes, sys::path::extension(Arg)));
}

/// Turns \p Nvcc into a call that goes through the steps, if it compiles any
/// device code.
static Error redirect(Invocation &Nvcc, const Settings &Options,
                      ScratchFolder &Scratch) {
  std::string Folder;
  if (Error E = Scratch.makeFolder().moveInto(Folder))
    return E;
  Invocation DryRun{Nvcc.Program, Nvcc.Args, "/dev/null", "/dev/null",
                    Folder + "/plan"};
  DryRun.Args.insert(DryRun.Args.begin(), "--dryrun");
  // If nvcc rejects the command, the real run says why.
  if (Expected<int> Status = DryRun.run(); !Status || *Status != 0)
    return Status.takeError();
  Plan Steps(readOrEmpty(DryRun.Err));
  if (!is_contained(Nvcc.Args, "-w") &&
      !is_contained(Nvcc.Args, "--disable-warnings"))
    warnOfLimits(Steps);
  if (Steps.Cicc.empty() && Steps.Ptxas.empty())
    return Error::success();

  for (StringRef Tool : {"cicc", "ptxas"})
    if (std::error_code EC =
            sys::fs::create_link(getOwnPath(), Folder + "/" + Tool))
      return createStringError("cannot make a link in '" + Folder +
                               "': " + EC.message());

  // A PTX input never meets cicc. Its copy keeps the name that outputs take.
  for (std::string &Arg : Nvcc.Args) {
    if (!Arg.ends_with(".ptx") || any_of(Steps.Cicc, [&](const Words &Call) {
          return getValue(Call, "-o") == Arg;
        }))
      continue;
    std::optional<PtxasCommand> Command = Steps.findPtxasCall(Arg);
    if (!Command)
      continue;
    Expected<std::string> Home = Scratch.makeFolder();
    if (!Home)
      return Home.takeError();
    std::string Copy = *Home + "/" + sys::path::filename(Arg).str();
    Expected<bool> Changed =
        rewriteFile(Arg, Copy, *Command, Steps, Options, Folder);
    if (!Changed)
      return Changed.takeError();
    if (*Changed)
      Arg = Copy;
  }

  Nvcc.Args.insert(Nvcc.Args.begin(), "--dont-use-profile");
  Nvcc.Variables = Steps.Variables;
  Nvcc.Variables["CICC_PATH"] = Folder;
  Nvcc.Variables["PATH"] = Folder + ":" + Steps.get("PATH");
  Nvcc.Variables[FolderVariable.str()] = Folder;
  Nvcc.Variables["TILEFIT_OPTIONS"] = Options.str();
  return Error::success();
}

static Expected<int> wrapNvcc(Words Args) {
  Settings Options;
  if (Error E = Options.addEmbedded(Args))
    return E;
  std::string Named = getVariable("TILEFIT_NVCC");
  if (!Args.empty() && isCompiler(Args.front())) {
    Named = std::move(Args.front());
    Args.erase(Args.begin());
  }
  Invocation Nvcc{.Args = std::move(Args)};
  if (Error E = findCUDATool("nvcc", Named).moveInto(Nvcc.Program))
    return E;
  auto Has = [&](auto... Flags) {
    return (is_contained(Nvcc.Args, Flags) || ...);
  };
  if (isCalledByTileFit() || Has("--dryrun", "-dryrun"))
    return Nvcc.exec();
  if (Has("--version", "-V"))
    return printVersion(Nvcc, Options);

  ScratchFolder Scratch;
  if (Error E = redirect(Nvcc, Options, Scratch))
    warnUnchanged(std::move(E));
  return Nvcc.run();
}

int tilefit::runNvcc(Words Args) {
  return runWrapper("tilefit", [&] { return wrapNvcc(std::move(Args)); });
}
