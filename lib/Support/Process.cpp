//===- Process.cpp - Find and run NVIDIA's tools --------------------------===//

#include "Process.h"
#include "Interrupts.h"
#include "Scratch.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/StringSaver.h"
#include <chrono>
#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace tilefit;

/// The programs that tilefit started on the way to this process, one a line.
static constexpr StringLiteral CalledVariable = "TILEFIT_CALLED";

std::string tilefit::getVariable(StringRef Name) {
  return sys::Process::GetEnv(Name).value_or("");
}

std::vector<std::string> tilefit::splitWords(StringRef Text) {
  BumpPtrAllocator Storage;
  StringSaver Saver(Storage);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(Text, Saver, Words);
  return {Words.begin(), Words.end()};
}

bool tilefit::isCalledByTileFit() {
  return !getVariable(CalledVariable).empty();
}

std::string tilefit::getOwnPath() {
  return sys::fs::getMainExecutable("tilefit", nullptr);
}

static bool leadsToTileFit(StringRef Program) {
  SmallString<128> Real;
  if (!sys::fs::real_path(Program, Real) &&
      (sys::path::filename(Real) == "tilefit-ptxas" || Real == getOwnPath()))
    return true;
  std::string Called = getVariable(CalledVariable);
  return any_of(split(Called, '\n'), [&](StringRef Other) {
    return sys::fs::equivalent(Program, Other);
  });
}

Expected<std::string> tilefit::findCUDATool(StringRef Tool, StringRef Named,
                                            StringRef Except) {
  auto IsUsable = [&](StringRef Program) {
    return !leadsToTileFit(Program) && !sys::fs::equivalent(Program, Except);
  };
  if (!Named.empty()) {
    ErrorOr<std::string> Program = sys::findProgramByName(Named);
    if (!Program || !sys::fs::can_execute(*Program))
      return createStringError(Named + ": no such program");
    if (IsUsable(*Program))
      return *Program;
  }
  std::string Folders = getVariable("PATH");
  for (const std::string &Root :
       {getVariable("CUDA_HOME"), getVariable("CUDA_PATH"),
        std::string("/usr/local/cuda")})
    if (!Root.empty())
      Folders += ":" + Root + "/bin";
  for (StringRef Folder : split(Folders, ':'))
    if (std::string Program = (Folder + "/" + Tool).str();
        !Folder.empty() && sys::fs::can_execute(Program) && IsUsable(Program))
      return Program;
  return createStringError("cannot find NVIDIA's " + Tool +
                           "; put it on PATH, or name it in TILEFIT_" +
                           Tool.upper());
}

bool tilefit::expectsValue(StringRef Tool, ArrayRef<std::string> Args) {
  Invocation Probe{Tool.str(), Args};
  Probe.Args.emplace_back("--version");
  std::optional<std::string> Said = expectedToOptional(Probe.read());
  return Said && !StringRef(*Said).contains("Cuda compilation tools");
}

namespace {

/// The arguments and the environment of an invocation, as C has them.
struct Launch {
  explicit Launch(const Invocation &Call);

  std::vector<std::string> Changed;
  std::vector<char *> Argv, Envp;
};

} // namespace

Launch::Launch(const Invocation &Call) {
  Argv.push_back(const_cast<char *>(Call.Program.c_str()));
  for (const std::string &Arg : Call.Args)
    Argv.push_back(const_cast<char *>(Arg.c_str()));
  Argv.push_back(nullptr);

  std::map<std::string, std::string> Variables = Call.Variables;
  if (!Call.CallsBack)
    Variables[CalledVariable.str()] =
        Call.Program + "\n" + getVariable(CalledVariable);
  for (const auto &[Name, Value] : Variables)
    Changed.push_back((Name + Twine('=') + Value).str());
  for (std::string &Entry : Changed)
    Envp.push_back(Entry.data());
  for (char **Entry = environ; *Entry; ++Entry)
    if (!Variables.contains(StringRef(*Entry).split('=').first.str()))
      Envp.push_back(*Entry);
  Envp.push_back(nullptr);
}

static Error cannotRun(StringRef Program, const Twine &Why) {
  return createStringError("cannot run '" + Program + "': " + Why);
}

/// Signals \p Root and all that it has started, as a terminal would: neither
/// nvcc nor a shell script passes a signal on. A process group of their own
/// would hide them from the terminal and from build tools.
static void signalTree(pid_t Root, int Signal) {
  SmallVector<pid_t> Tree = {Root};
  for (size_t I = 0; I != Tree.size(); ++I) {
    std::error_code EC;
    for (sys::fs::directory_iterator
             Thread("/proc/" + Twine(Tree[I]) + "/task", EC),
         End;
         !EC && Thread != End; Thread.increment(EC))
      if (auto List =
              MemoryBuffer::getFileAsStream(Thread->path() + "/children"))
        for (StringRef Word : split((*List)->getBuffer(), ' '))
          if (pid_t Child = 0; to_integer(Word, Child))
            Tree.push_back(Child);
  }
  // None may run until all have it, or a parent would act on its child's end.
  for (pid_t Member : Tree)
    kill(Member, SIGSTOP);
  for (pid_t Member : Tree)
    kill(Member, Signal);
  for (pid_t Member : reverse(Tree))
    kill(Member, SIGCONT);
}

static Expected<int> waitFor(pid_t Child, const Invocation &Call) {
  using Clock = std::chrono::steady_clock;
  auto Deadline = Clock::now() + std::chrono::seconds(Call.TimeoutSeconds);
  int Status = 0;
  bool Interrupted = false;
  while (true) {
    pid_t Ended = waitpid(Child, &Status, WNOHANG);
    if (Ended < 0)
      return cannotRun(Call.Program, sys::StrError());
    if (Ended > 0)
      return WIFSIGNALED(Status) ? -WTERMSIG(Status) : WEXITSTATUS(Status);
    if (getInterrupt() && !std::exchange(Interrupted, true)) {
      signalTree(Child, getInterrupt());
      Deadline = Clock::now() + std::chrono::seconds(1);
    }
    if (Call.TimeoutSeconds && Clock::now() >= Deadline) {
      signalTree(Child, SIGKILL);
      sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0);
      return cannotRun(Call.Program, "it timed out after " +
                                         Twine(Call.TimeoutSeconds) +
                                         " s (TILEFIT_TIMEOUT)");
    }
    usleep(2000);
  }
}

Error Invocation::limitTime(unsigned DefaultSeconds) {
  TimeoutSeconds = DefaultSeconds;
  std::string Given = getVariable("TILEFIT_TIMEOUT");
  if (Given.empty() || to_integer(Given, TimeoutSeconds, 10))
    return Error::success();
  return createStringError("TILEFIT_TIMEOUT is not a number of seconds");
}

Expected<int> Invocation::run(int *Started) const {
  InterruptHold Hold;
  if (int Signal = getInterrupt())
    return -Signal;
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  auto Redirect = [&](int Stream, const std::string &Path, int Flags) {
    if (!Path.empty())
      posix_spawn_file_actions_addopen(&Actions, Stream, Path.c_str(), Flags,
                                       0600);
  };
  Redirect(STDIN_FILENO, In, O_RDONLY);
  Redirect(STDOUT_FILENO, Out, O_WRONLY | O_CREAT | O_APPEND);
  Redirect(STDERR_FILENO, Err, O_WRONLY | O_CREAT | O_APPEND);
  Launch Raw(*this);
  pid_t Child = 0;
  int Failure = posix_spawn(&Child, Program.c_str(), &Actions, nullptr,
                            Raw.Argv.data(), Raw.Envp.data());
  posix_spawn_file_actions_destroy(&Actions);
  if (Failure)
    return cannotRun(Program, sys::StrError(Failure));
  if (Started)
    *Started = Child;
  return waitFor(Child, *this);
}

Expected<std::string> Invocation::read() const {
  ScratchFolder Scratch;
  Expected<std::string> Folder = Scratch.makeFolder();
  if (!Folder)
    return Folder.takeError();
  Invocation Quiet = *this;
  Quiet.In = Quiet.Err = "/dev/null";
  Quiet.Out = *Folder + "/out";
  if (Error E = Quiet.run().takeError())
    return E;
  return readOrEmpty(Quiet.Out);
}

Error Invocation::exec() const {
  if (getInterrupt())
    return cannotRun(Program, "interrupted");
  outs().flush();
  Launch Raw(*this);
  execve(Program.c_str(), Raw.Argv.data(), Raw.Envp.data());
  return cannotRun(Program, sys::StrError());
}
