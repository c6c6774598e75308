//===- NvccCaches.cpp - tilefit nvcc and compiler caches ------------------===//
//
// sccache never lets nvcc compile. It asks for a dry run, and then runs and
// caches each step itself. So in the dry run that tilefit prints, cicc is a
// link to this program, with all that the rewrite depends on as arguments,
// which sccache hashes. The later steps differ by their input alone.
//
// A cache that comes after tilefit on the command line trades places with it.
//
//===----------------------------------------------------------------------===//

#include "NvccCaches.h"
#include "Support/Scratch.h"
#include "Wrapper.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include <unistd.h>

using namespace llvm;
using namespace tilefit;
namespace fs = llvm::sys::fs;

Words tilefit::takeValues(Words &Args, StringRef Flag) {
  Words Values;
  erase_if(Args, [&](StringRef Arg) {
    if (!Arg.consume_front(Flag))
      return false;
    Values.push_back(Arg.str());
    return true;
  });
  return Values;
}

std::string tilefit::findCompilerCache(StringRef Name) {
  if (Name.empty() || Name.starts_with('-'))
    return "";
  ErrorOr<std::string> Program = sys::findProgramByName(Name);
  SmallString<128> Real;
  if (!Program || fs::real_path(*Program, Real) || !fs::can_execute(Real))
    return "";
  for (StringRef Path : {StringRef(*Program), Real.str()})
    if (is_contained({"ccache", "sccache"}, sys::path::filename(Path)))
      return Path.str();
  return "";
}

/// Makes a link to this program that is named \p Tool, as caches know a tool by
/// its name. It has to outlive this process, so all runs share it. sccache
/// remembers a compiler's version by its path, so each \p Nvcc has its own.
static Expected<std::string> makeLastingLink(StringRef Tool, StringRef Nvcc) {
  std::string Self = getOwnPath();
  std::string Folder = getTemporaryRoot() + "/tilefit-" + utostr(geteuid()) +
                       "-" + getDigest(Self + "\n" + Nvcc.str());
  auto Fail = [&](const Twine &Why) {
    return createStringError("cannot make a link in '" + Folder + "': " + Why);
  };
  fs::file_status Status;
  std::error_code EC =
      fs::create_directory(Folder, /*IgnoreExisting=*/true, fs::owner_all);
  if (!EC)
    EC = fs::status(Folder, Status, /*follow=*/false);
  if (EC)
    return Fail(EC.message());
  if (!fs::is_directory(Status) || Status.getUser() != geteuid())
    return Fail("it is not this user's folder; set TMPDIR");
  std::string Link = Folder + "/" + Tool.str();
  if (EC = fs::create_link(Self, Link); EC && !fs::equivalent(Self, Link))
    return Fail(EC.message());
  return Link;
}

/// The arguments that pass on \p Options, and that change with this build of
/// tilefit and with \p Identity.
static Words getHashedArguments(const Settings &Options, StringRef Identity) {
  Words Args = {CacheKeyFlag.str() + getBuildDigest(Options, Identity)};
  for (StringRef Option : splitWords(Options.str()))
    Args.push_back("--tilefit-" + Option.drop_front(2).str());
  return Args;
}

/// Changes with the programs that a cicc step runs.
static Expected<std::string> identifyTools(const NvccPlan &Steps) {
  std::string Identity;
  for (StringRef Tool : {"cicc", "ptxas"}) {
    Expected<std::string> Path = Steps.findTool(Tool);
    if (!Path)
      return Path.takeError();
    auto File = MemoryBuffer::getFile(*Path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/false);
    if (!File)
      return createFileError(*Path, File.getError());
    Identity += getDigest((*File)->getBuffer());
  }
  return Identity;
}

/// What \p Line, a step of a dry run, has after its program.
static StringRef dropProgram(StringRef Line) {
  Line.consume_front("#$ ");
  return Line.consume_front("\"") ? Line.split('"').second.ltrim(' ')
                                  : Line.split(' ').second;
}

static Expected<std::string> redirectSteps(StringRef Log, StringRef Nvcc,
                                           const Settings &Options, bool Warn) {
  NvccPlan Steps(Log);
  if (Steps.Cicc.empty())
    return Log.str();
  std::string Link, Identity;
  if (Error E = makeLastingLink("cicc", Nvcc).moveInto(Link))
    return E;
  if (Error E = identifyTools(Steps).moveInto(Identity))
    return E;
  Words Hashed = getHashedArguments(Options, Identity);
  Words Limits = Warn ? Steps.describeLimits() : Words();

  std::string Text;
  raw_string_ostream OS(Text);
  ListSeparator Newline("\n");
  for (StringRef Line : split(Log, '\n')) {
    OS << Newline;
    NvccPlan Step(Line);
    if (Step.Cicc.empty()) {
      OS << Line;
      continue;
    }
    Words Call = {Link};
    append_range(Call, Hashed);
    for (const std::string &Limit : std::exchange(Limits, {}))
      Call.push_back(WarningFlag.str() + Limit);
    if (std::optional<PtxasCommand> Ptxas =
            Steps.findPtxasCall(getFlagValue(Step.Cicc.front(), "-o"))) {
      Ptxas->Output.clear();
      for (const std::string &Arg : Ptxas->spell())
        Call.push_back(PtxasArgumentFlag.str() + Arg);
    }
    OS << "#$ ";
    for (StringRef Word : Call) {
      sys::printArg(OS, Word, /*Quote=*/true);
      OS << ' ';
    }
    OS << dropProgram(Line);
  }
  return Text;
}

Expected<int> tilefit::printDryRun(Invocation Nvcc, const Settings &Options,
                                   bool Warn) {
  ScratchFolder Scratch;
  Expected<std::string> Folder = Scratch.makeFolder();
  if (!Folder)
    return Folder.takeError();
  Nvcc.Err = *Folder + "/plan";
  Expected<int> Status = Nvcc.run();
  if (!Status)
    return Status;
  // sccache would hide a warning, so a failure here is an error.
  Expected<std::string> Text =
      redirectSteps(readOrEmpty(Nvcc.Err), Nvcc.Program, Options, Warn);
  if (!Text)
    return Text.takeError();
  errs() << *Text;
  return Status;
}

Error tilefit::execThroughCache(StringRef Cache, const Invocation &Nvcc,
                                const Settings &Options) {
  // sccache's server tries a compiler out in a folder of its own.
  SmallString<128> Real(Nvcc.Program);
  if (std::error_code EC = fs::make_absolute(Real))
    return createFileError(Real, EC);
  std::string Link, Version;
  if (Error E = makeLastingLink("nvcc", Real).moveInto(Link))
    return E;
  if (Error E =
          Invocation{Nvcc.Program, {"--version"}}.read().moveInto(Version))
    return E;
  Invocation Call{.Program = Cache.str(),
                  .Args = {Link},
                  .Variables = {{"TILEFIT_NVCC", std::string(Real)}},
                  .CallsBack = true};
  append_range(Call.Args, getHashedArguments(Options, Version));
  append_range(Call.Args, Nvcc.Args);
  return Call.exec();
}
