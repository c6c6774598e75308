//===- Nvcc.cpp - Run nvcc with tilefit between cicc and ptxas ------------===//
//
// nvcc takes the places of its tools from its profile, not from PATH. So a dry
// run shows what the profile sets and how ptxas will be called, and the real
// run gets those variables from the environment, with two changes: cicc and
// ptxas are links to this program, in a private folder. nvcc still runs every
// step itself, which keeps dependency files, --threads and --keep as they are.
//
//===----------------------------------------------------------------------===//

#include "NvccSteps.h"
#include "Scratch.h"
#include "Wrapper.h"
#include "tilefit/Driver/FrontEnds.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <csignal>

using namespace llvm;
using namespace tilefit;

static void warnOfLimits(const NvccPlan &Steps) {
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
  if (Expected<int> Status = runTidily(DryRun); !Status || *Status != 0)
    return Status.takeError();
  NvccPlan Steps(readOrEmpty(DryRun.Err));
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
    warnUnchanged(std::move(E), "code");
  return runTidily(Nvcc);
}

int tilefit::runNvcc(Words Args) {
  return runWrapper("tilefit", [&] { return wrapNvcc(std::move(Args)); });
}
