//===- Main.cpp - The bundle's `run` --------------------------------------===//
//
// Runs each test in a child process with a time limit, so that a fault or a
// hang in one kernel costs only its own test.
//
//===----------------------------------------------------------------------===//

#include "Harness.h"
#include <algorithm>
#include <climits>
#include <csignal>
#include <cstdio>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

struct Test {
  const char *Name;
  void (*Run)();
  bool IsTimed = true;
  /// It provokes errors, or measures what the sanitizer would disturb.
  bool SkipsSanitizer = false;
};

const Test Tests[] = {
    {"copies", testCopies},
    {"clusters", testClusters},
    {"blind-rewrite", testBlindRewrite, false, true},
    {"gemm", testGemmExample},
    {"wmma", testWMMA},
    {"gated-activations", testGatedActivations},
    {"shared-drains", testSharedDrains},
    {"global-drains", testGlobalDrains},
    {"tensor-drains", testTensorDrains, false},
    {"splits", testSplits},
    {"recompute", testRecompute},
    {"park", testPark},
    {"tcgen05-gemm", testTcgen05Gemm},
    {"syscall-memory", testSyscallMemory, false, true},
    {"dispatch", testDispatch, true, true},
};

struct Options {
  bool Sanitize = false, InProcess = false;
  int Seconds = 120;
  std::vector<const Test *> Chosen;
};

} // namespace

[[noreturn]] static void exitWithUsage(int Status) {
  FILE *To = Status ? stderr : stdout;
  fputs("usage: run [--bench | --sanitize] [--timeout SECONDS] [TEST...]\n\n"
        "  --bench       check at full size, and time each build\n"
        "  --sanitize    run under compute-sanitizer's memcheck and racecheck\n"
        "  --timeout     the limit for each test (default: 120)\n"
        "  --in-process  start no child and set no limit, for a debugger\n\n"
        "tests:",
        To);
  for (const Test &T : Tests)
    fprintf(To, " %s", T.Name);
  fputs("\n", To);
  exit(Status);
}

static Options parse(char **Argv) {
  Options O;
  while (*++Argv) {
    std::string Word = *Argv;
    const Test *Named =
        std::find_if(std::begin(Tests), std::end(Tests),
                     [&](const Test &T) { return T.Name == Word; });
    if (Word == "--bench") {
      Env.Bench = true;
    } else if (Word == "--sanitize") {
      O.Sanitize = true;
    } else if (Word == "--in-process") {
      O.InProcess = true;
    } else if (Word == "--timeout" && Argv[1] && atoi(Argv[1]) > 0) {
      O.Seconds = atoi(*++Argv);
    } else if (Word == "--help" || Word == "-h") {
      exitWithUsage(0);
    } else if (Named != std::end(Tests)) {
      O.Chosen.push_back(Named);
    } else {
      fprintf(stderr, "run: error: bad argument '%s'\n", Word.c_str());
      exitWithUsage(2);
    }
  }
  if (O.Sanitize && (Env.Bench || O.InProcess))
    exitWithUsage(2);
  if (O.Chosen.empty())
    for (const Test &T : Tests)
      if (!(Env.Bench && !T.IsTimed) && !(O.Sanitize && T.SkipsSanitizer))
        O.Chosen.push_back(&T);
  return O;
}

/// Fills in Env and returns the device's name, or exits if there is none.
static std::string findDevice() {
  cudaDeviceProp P;
  if (cudaError_t E = cudaGetDeviceProperties(&P, 0)) {
    printf("skipped: no usable GPU: %s\n", cudaGetErrorString(E));
    exit(SkippedStatus);
  }
  Env.Arch = "sm_" + std::to_string(P.major * 10 + P.minor) + "a";
  Env.NumSMs = P.multiProcessorCount;
  Env.OptInLimit = P.sharedMemPerBlockOptin;
  if (access((Env.Bundle + "/" + Env.Arch).c_str(), F_OK)) {
    printf("skipped: the bundle has no %s kernels for %s\n", Env.Arch.c_str(),
           P.name);
    exit(SkippedStatus);
  }
  return P.name;
}

/// The child's exit status, or 1 if it did not exit by itself in time.
static int runChild(std::vector<const char *> Command, int Seconds) {
  // A group of its own lets a time-out end the sanitizer's child as well.
  posix_spawnattr_t Attributes;
  posix_spawnattr_init(&Attributes);
  posix_spawnattr_setflags(&Attributes, POSIX_SPAWN_SETPGROUP);
  Command.push_back(nullptr);
  static volatile pid_t Child;
  pid_t Started;
  if (int Error = posix_spawnp(&Started, Command[0], nullptr, &Attributes,
                               const_cast<char **>(Command.data()), environ))
    fail(std::string("cannot run ") + Command[0] + ": " + strerror(Error));
  Child = Started;
  for (int Signal : {SIGALRM, SIGINT, SIGTERM})
    signal(Signal, [](int Signal) {
      kill(-Child, SIGKILL);
      if (Signal != SIGALRM)
        _exit(128 + Signal);
    });
  alarm(Seconds);
  int Status = 0;
  waitpid(Started, &Status, 0);
  alarm(0);
  if (WIFEXITED(Status))
    return WEXITSTATUS(Status);
  if (WTERMSIG(Status) == SIGKILL)
    printf("  killed; the time limit is %d s\n", Seconds);
  else
    printf("  %s\n", strsignal(WTERMSIG(Status)));
  return 1;
}

int main(int, char **Argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  Options O = parse(Argv);
  char Self[PATH_MAX];
  EXPECT(realpath("/proc/self/exe", Self));
  Env.Bundle.assign(Self, strrchr(Self, '/'));
  std::string Device = findDevice();
  if (O.InProcess) {
    for (const Test *T : O.Chosen)
      T->Run();
    return 0;
  }

  printf("%s, %s\n", Device.c_str(), Env.Arch.c_str());
  if (Env.Bench)
    puts("| work | build | median | first quartile | third quartile | unit |");
  std::vector<std::string> Tools{""};
  if (O.Sanitize)
    Tools = {"memcheck", "racecheck"};
  int Passed = 0, Failed = 0, Skipped = 0;
  for (const std::string &Tool : Tools) {
    for (const Test *T : O.Chosen) {
      std::vector<const char *> Command;
      if (O.Sanitize)
        Command = {"compute-sanitizer", "--tool", Tool.c_str(),
                   "--error-exitcode=1", "--print-limit=4"};
      Command.insert(Command.end(), {Self, "--in-process", T->Name});
      if (Env.Bench)
        Command.push_back("--bench");
      int Status = runChild(Command, O.Seconds);
      bool IsSkip = Status == SkippedStatus;
      ++(!Status ? Passed : IsSkip ? Skipped : Failed);
      printf("%s: %s%s\n",
             !Status  ? "PASS"
             : IsSkip ? "SKIP"
                      : "FAIL",
             T->Name, O.Sanitize ? (" under " + Tool).c_str() : "");
    }
  }
  printf("%d passed, %d failed, %d skipped\n", Passed, Failed, Skipped);
  return Failed ? 1 : Passed ? 0 : SkippedStatus;
}
