//===- Nvcc.cpp - Run nvcc with tilefit between cicc and ptxas ------------===//
//
// nvcc takes the places of its tools from its profile, not from PATH. So a dry
// run shows what the profile sets and how ptxas will be called, and the real
// run gets those variables from the environment, with two changes: cicc and
// ptxas are links to this program, in a private folder. nvcc still runs every
// step itself, which keeps dependency files, --threads and --keep as they are.
//
//===----------------------------------------------------------------------===//

#include "FrontEnds.h"
#include "NvccCaches.h"
#include "NvccSteps.h"
#include "Support/Scratch.h"
#include "Wrapper.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <csignal>

using namespace llvm;
using namespace tilefit;

/// Whether nvcc reads one of \p Names as a flag, not as another's value.
static bool hasFlag(const Invocation &Nvcc, ArrayRef<StringRef> Names) {
  ArrayRef<std::string> Args = Nvcc.Args;
  for (auto [Index, Arg] : enumerate(Args))
    if (is_contained(Names, Arg) &&
        (Index == 0 || !Args[Index - 1].starts_with('-') ||
         !expectsValue(Nvcc.Program, Args.take_front(Index))))
      return true;
  return false;
}

static bool wantsWarnings(const Invocation &Nvcc) {
  return !hasFlag(Nvcc, {"-w", "--disable-warnings"});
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

/// Removes the temporary files of the nvcc that had the id \p Process. A
/// $TMPDIR of its own would be simpler, but would show in the host's debug
/// info.
static void removeLeftovers(int Process) {
  std::string Root = getVariable("TMPDIR");
  std::string Prefix =
      "tmpxft_" + utohexstr(Process, /*LowerCase=*/true, /*Width=*/8) + "_";
  std::vector<std::string> Files;
  StringSet<> Serials;
  std::error_code EC;
  for (sys::fs::directory_iterator File(Root.empty() ? "/tmp" : Root, EC), End;
       !EC && File != End; File.increment(EC)) {
    StringRef Name = sys::path::filename(File->path());
    if (!Name.consume_front(Prefix))
      continue;
    Serials.insert(Name.take_while(isHexDigit));
    Files.push_back(File->path());
  }
  // In containers that share the folder, another nvcc may have the same id.
  if (Serials.size() == 1)
    for (const std::string &Path : Files)
      std::ignore = sys::fs::remove(Path);
}

/// nvcc cleans up after SIGINT and after a step that fails, but after no other
/// signal. SIGTERM makes it exit with 255.
static Expected<int> runTidily(const Invocation &Nvcc) {
  int Process = 0;
  Expected<int> Status = Nvcc.run(&Process);
  int Signal = getInterrupt() || !Status ? getInterrupt() : -*Status;
  bool CleanedUp =
      Signal == SIGINT || (Status && *Status >= 0 && *Status < 255);
  if (Process && Signal > 0 && !CleanedUp)
    removeLeftovers(Process);
  return Status;
}

/// Turns \p Nvcc into a call that goes through the steps, if it compiles any
/// device code. Returns false if the dry run shows nothing.
static Expected<bool> redirect(Invocation &Nvcc, const Settings &Options,
                               ScratchFolder &Scratch) {
  std::string Folder;
  if (Error E = Scratch.makeFolder().moveInto(Folder))
    return E;
  Invocation DryRun{Nvcc.Program, Nvcc.Args, "/dev/null", Folder + "/out",
                    Folder + "/plan"};
  DryRun.Args.insert(DryRun.Args.begin(), "--dryrun");
  Expected<int> Status = runTidily(DryRun);
  if (!Status)
    return Status.takeError();
  // Only a query, such as --help, has no steps. sccache swallows them.
  std::string Log = readOrEmpty(DryRun.Err);
  if (*Status != 0 ||
      (!StringRef(Log).contains("#$ ") && readOrEmpty(DryRun.Out).empty()))
    return false;
  NvccPlan Steps(Log);
  if (Words Limits = Steps.describeLimits();
      !Limits.empty() && wantsWarnings(Nvcc))
    for (StringRef Limit : Limits)
      warn(Limit);
  if (Steps.Cicc.empty() && Steps.Ptxas.empty())
    return true;

  for (StringRef Tool : {"cicc", "ptxas"})
    if (std::error_code EC =
            sys::fs::create_link(getOwnPath(), Folder + "/" + Tool))
      return createStringError("cannot make a link in '" + Folder +
                               "': " + EC.message());

  // A PTX input never meets cicc. Its copy keeps the name that outputs take.
  for (std::string &Arg : Nvcc.Args) {
    if (!Arg.ends_with(".ptx") || any_of(Steps.Cicc, [&](const Words &Call) {
          return getFlagValue(Call, "-o") == Arg;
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
        rewriteForNvcc(Arg, Copy, *Command, Steps, Options, Folder);
    if (!Changed)
      return Changed.takeError();
    if (*Changed)
      Arg = Copy;
  }

  Nvcc.Args.insert(Nvcc.Args.begin(), "--dont-use-profile");
  Nvcc.Variables = Steps.Variables;
  Nvcc.Variables["CICC_PATH"] = Folder;
  Nvcc.Variables["PATH"] = Folder + ":" + Steps.get("PATH");
  Nvcc.Variables[NvccFolderVariable.str()] = Folder;
  Nvcc.Variables["TILEFIT_OPTIONS"] = Options.str();
  return true;
}

/// Removes the first of \p Args, and returns it.
static std::string shift(Words &Args) {
  std::string First = std::move(Args.front());
  Args.erase(Args.begin());
  return First;
}

static Expected<int> wrapNvcc(Words Args) {
  bool IsCalledByCache = !takeValues(Args, CacheKeyFlag).empty();
  Settings Options;
  if (Error E = Options.addEmbedded(Args))
    return E;
  if (Options.isOn("dynamic-smem"))
    return createStringError("--dynamic-smem needs a caller that raises each "
                             "launch's size, and nvcc's host code does not");
  std::string Cache = Args.empty() ? "" : findCompilerCache(Args.front());
  // A link to a cache may be named nvcc, and is then the compiler as well.
  if (!Cache.empty() && sys::path::filename(Args.front()) != "nvcc")
    shift(Args);
  std::string Named = !Args.empty() && isCompiler(Args.front())
                          ? shift(Args)
                          : getVariable("TILEFIT_NVCC");
  Invocation Nvcc{.Args = std::move(Args)};
  if (Error E = findCUDATool("nvcc", Named).moveInto(Nvcc.Program))
    return E;
  if (std::string Hidden = findCompilerCache(Nvcc.Program); !Hidden.empty()) {
    Cache = std::move(Hidden);
    if (Error E = findCUDATool("nvcc", "", Cache).moveInto(Nvcc.Program))
      return E;
  }
  if (isCalledByTileFit())
    return Nvcc.exec();
  if (hasFlag(Nvcc, {"--version", "-V"}))
    return printVersion(Nvcc, Options);
  if (hasFlag(Nvcc, {"--dryrun", "-dryrun"}))
    return printDryRun(Nvcc, Options, wantsWarnings(Nvcc));
  if (!Cache.empty() && !IsCalledByCache)
    return execThroughCache(Cache, Nvcc, Options);

  ScratchFolder Scratch;
  bool HasPlan = true;
  if (Error E = redirect(Nvcc, Options, Scratch).moveInto(HasPlan))
    warnUnchanged(std::move(E), "code");
  Expected<int> Status = runTidily(Nvcc);
  // If nvcc rejects the command, the real run has said why.
  if (!HasPlan && Status && *Status == 0)
    warnUnchanged(createStringError(Nvcc.Program +
                                    " shows no steps with --dryrun; if it runs "
                                    "a cache, use 'tilefit nvcc CACHE nvcc'"),
                  "code");
  return Status;
}

int tilefit::runNvcc(Words Args) {
  return runWrapper("tilefit", [&] { return wrapNvcc(std::move(Args)); });
}
