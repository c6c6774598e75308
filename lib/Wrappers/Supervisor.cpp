//===- Supervisor.cpp - Run a command and pass all through ----------------===//
//
// The command shares this process's group, so that it keeps the terminal and
// job control. A signal to the whole group therefore reaches it directly, and
// only one to this process alone must be passed on: a second SIGINT would break
// into the program's clean-up after the first.
//
// A signal does not say how it was addressed. So a third process in the group,
// the witness, blocks all signals, and is asked whether it has got this one
// too. Linux signals the newest member of a group first.
//
//===----------------------------------------------------------------------===//

#include "Supervisor.h"
#include "Support/Interrupts.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace tilefit;

static sigset_t only(int Signal) {
  sigset_t Set;
  sigemptyset(&Set);
  sigaddset(&Set, Signal);
  return Set;
}

/// The other end of a pipe waits for every copy to close.
static void releaseFiles(ArrayRef<int> Kept, StringRef KeptPath = "") {
  SmallVector<int> Open;
  std::error_code EC;
  for (sys::fs::directory_iterator File("/proc/self/fd", EC), End;
       !EC && File != End; File.increment(EC))
    if (int Number = 0; to_integer(sys::path::filename(File->path()), Number) &&
                        !sys::fs::equivalent(File->path(), KeptPath))
      Open.push_back(Number);
  for (int Number : Open)
    if (!is_contained(Kept, Number))
      close(Number);
  // No later file may be taken for a standard stream.
  for (int Stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(Stream, F_GETFD) < 0)
      open("/dev/null", O_RDWR);
}

namespace {

class Witness {
public:
  explicit Witness(const std::string &Folder);
  Witness(const Witness &) = delete;
  ~Witness() { dismiss(); }

  int getSocket() const { return Socket; }
  /// Whether it has got \p Signal since it was last asked about that one.
  bool hasSeen(int Signal);

private:
  [[noreturn]] static void serve(int Socket, const std::string &Folder);
  void dismiss();

  pid_t Process = -1;
  int Socket = -1;
};

} // namespace

Witness::Witness(const std::string &Folder) {
  int Ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, Ends) != 0)
    return;
  for (int &End : Ends)
    close(std::exchange(End, fcntl(End, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
  Process = fork();
  if (Process == 0)
    serve(Ends[1], Folder);
  close(Ends[1]);
  Socket = Ends[0];
}

void Witness::serve(int Socket, const std::string &Folder) {
  // Or `pkill tilefit` would look like a signal to the group.
  prctl(PR_SET_NAME, "witness");
  if (auto Arguments = MemoryBuffer::getFileAsStream("/proc/self/cmdline"))
    std::memset(program_invocation_name, 0, (*Arguments)->getBufferSize());
  releaseFiles(Socket);
  for (int Signal = 0; read(Socket, &Signal, sizeof(Signal)) > 0;) {
    sigset_t Asked = only(Signal);
    timespec AtOnce{};
    bool Seen = sigtimedwait(&Asked, nullptr, &AtOnce) == Signal;
    send(Socket, &Seen, sizeof(Seen), MSG_NOSIGNAL);
  }
  std::ignore = sys::fs::remove_directories(Folder);
  _exit(0);
}

bool Witness::hasSeen(int Signal) {
  constexpr int PatienceMilliseconds = 2000;
  pollfd Answer{Socket, POLLIN, 0};
  bool Seen = false;
  if (send(Socket, &Signal, sizeof(Signal), MSG_NOSIGNAL) < 0 ||
      poll(&Answer, 1, PatienceMilliseconds) != 1 ||
      read(Socket, &Seen, sizeof(Seen)) != sizeof(Seen))
    dismiss();
  return Seen;
}

void Witness::dismiss() {
  // It may have been reaped, and its id given to another.
  if (Process > 0 && waitpid(Process, nullptr, WNOHANG) == 0) {
    kill(Process, SIGKILL);
    waitpid(Process, nullptr, 0);
  }
  Process = -1;
  close(std::exchange(Socket, -1));
}

/// Fails with the statuses that a shell has.
[[noreturn]] static void become(ArrayRef<std::string> Command) {
  SmallVector<char *> Argv;
  for (const std::string &Word : Command)
    Argv.push_back(const_cast<char *>(Word.c_str()));
  Argv.push_back(nullptr);
  execvp(Argv[0], Argv.data());
  int Failure = errno;
  errs() << "tilefit: error: cannot run '" << Command[0]
         << "': " << sys::StrError(Failure) << '\n';
  _exit(Failure == ENOENT ? 127 : 126);
}

/// Lets \p Signal do what it does by default, though it is blocked.
static void suffer(int Signal) {
  sigset_t Set = only(Signal);
  raise(Signal);
  sigprocmask(SIG_UNBLOCK, &Set, nullptr);
  sigprocmask(SIG_BLOCK, &Set, nullptr);
}

static bool holdsTerminal() {
  int Terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK);
  bool Holds = tcgetpgrp(Terminal) == getpgrp();
  close(Terminal);
  return Holds;
}

static constexpr int Stops[] = {SIGTSTP, SIGTTIN, SIGTTOU};

/// A stop cancels a pending SIGCONT and the reverse, in the witness too.
static bool isOvertaken(int Signal) {
  sigset_t Pending;
  sigpending(&Pending);
  auto IsPending = [&](int Other) { return sigismember(&Pending, Other); };
  return Signal == SIGCONT ? any_of(Stops, IsPending)
                           : is_contained(Stops, Signal) && IsPending(SIGCONT);
}

static int await(pid_t Child, Witness &Group, const sigset_t &All) {
  // A shell learns that its job has stopped from this process alone.
  int AskedToStop = 0;
  bool HasStopped = false;
  while (true) {
    int Signal = sigwaitinfo(&All, nullptr);
    if (Signal == SIGCHLD) {
      // As a container's first process, this one inherits every orphan.
      int Status = 0;
      for (pid_t Changed = 0;
           (Changed = waitpid(-1, &Status, WNOHANG | WUNTRACED | WCONTINUED)) >
           0;) {
        if (Changed != Child)
          continue;
        if (WIFEXITED(Status) || WIFSIGNALED(Status))
          return WIFEXITED(Status) ? WEXITSTATUS(Status) : -WTERMSIG(Status);
        HasStopped = WIFSTOPPED(Status);
        // A program that reads Ctrl-Z as a key stops itself alone.
        if (HasStopped && WSTOPSIG(Status) == SIGTSTP && holdsTerminal())
          AskedToStop = SIGTSTP;
      }
    } else if (Signal > 0) {
      bool HasArrived = Group.hasSeen(Signal) && getpgid(Child) == getpgrp();
      if (isOvertaken(Signal))
        continue;
      if (!HasArrived)
        kill(Child, Signal);
      if (is_contained(Stops, Signal))
        AskedToStop = Signal;
      else if (Signal == SIGCONT)
        AskedToStop = 0;
    }
    if (AskedToStop && HasStopped) {
      HasStopped = false;
      suffer(std::exchange(AskedToStop, 0));
    }
  }
}

Expected<int> tilefit::supervise(ArrayRef<std::string> Command,
                                 StringRef Folder, StringRef Kept) {
  sigset_t All, Inherited;
  sigfillset(&All);
  sigprocmask(SIG_BLOCK, &All, &Inherited);
  // If SIGCHLD is ignored, no status arrives.
  auto OnChild = std::signal(SIGCHLD, SIG_DFL);

  pid_t Own = getpid(), Child = fork();
  if (Child < 0)
    return createStringError("cannot run '" + Command[0] +
                             "': " + sys::StrError());
  if (Child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != Own)
      _exit(1);
    std::signal(SIGCHLD, OnChild);
    sigprocmask(SIG_SETMASK, &Inherited, nullptr);
    become(Command);
  }
  Witness Group(Folder.str());
  releaseFiles({STDERR_FILENO, Group.getSocket()}, Kept);
  int Status = await(Child, Group, All);

  // Those that are still pending were meant for the command.
  for (timespec AtOnce{}; sigtimedwait(&All, nullptr, &AtOnce) > 0;)
    ;
  // Nor may a summary that nobody reads change the status.
  sigaddset(&Inherited, SIGPIPE);
  sigprocmask(SIG_SETMASK, &Inherited, nullptr);
  return Status;
}

void tilefit::exitLike(int Status) {
  if (Status < 0) {
    // The core that matters is the command's.
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t Set = only(-Status);
    std::signal(-Status, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &Set, nullptr);
    endBy(-Status);
  }
  _exit(Status < 0 ? 128 - Status : Status);
}
