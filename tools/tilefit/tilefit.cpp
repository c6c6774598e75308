//===- tilefit.cpp - The command-line tool for PTX ------------------------===//

#include "Commands.h"
#include "Pipeline/Settings.h"
#include "Wrappers/FrontEnds.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

using namespace llvm;
using namespace tilefit;

/// Only for --help: the arguments are nvcc's, which cl must not see.
static cl::SubCommand
    NvccCommand("nvcc", "Run nvcc, and fix the device code that it compiles");

/// A large input on a small machine is no bug, and deserves no stack trace.
static void reportOutOfMemory(void *, const char *, bool) {
  errs() << "tilefit: error: out of memory\n";
  sys::RunInterruptHandlers();
  sys::Process::Exit(1, /*NoCleanup=*/true);
}

int main(int Argc, char **Argv) {
  if (std::optional<int> Status = runNvccStep(Argv[0], {Argv + 1, Argv + Argc}))
    return *Status;
  if (Argc > 1 && Argv[1] == NvccCommand.getName())
    return runNvcc({Argv + 2, Argv + Argc});
  cl::SetVersionPrinter(
      [](raw_ostream &OS) { OS << "tilefit " << getVersion() << '\n'; });
  if (Argc > 1 && Argv[1] == RunCommand.getName())
    runRun({Argv, Argv + Argc});
  if (Argc == 2 && Argv[1] == StringRef("describe-cubin"))
    return ExitOnError()(runDescribe());
  // sccache refuses `sccache tilefit nvcc` unless this preprocesses a file.
  if (Argc > 2 && *Argv[1] == '-' && Argv[Argc - 2] == StringRef("-E"))
    return runNvcc({Argv + 1, Argv + Argc});

  stopPtxasOnInterrupt();
  InitLLVM Init(Argc, Argv);
  // A transform that crashes then costs only its candidate.
  CrashRecoveryContext::Enable();
  install_bad_alloc_error_handler(reportOutOfMemory);
  setBugReportMsg("This is a bug in tilefit. Please report it with the input "
                  "and the trace below.\n");
  ArrayRef<char *> Args(Argv, Argc), NvccFlags;
  if (Argc > 2 && Argv[1] == ReportCommand.getName()) {
    // Flags after `--` are nvcc's. Before a file it ends the options as usual.
    size_t End = find(Args, StringRef("--")) - Args.begin();
    if (End > 2 && End + 1 < Args.size() && Argv[End + 1][0] == '-' &&
        Argv[End + 1][1]) {
      NvccFlags = Args.drop_front(End + 1);
      Args = Args.take_front(End);
    }
  }
  cl::ParseCommandLineOptions(
      int(Args.size()), Argv,
      "lets NVIDIA tile kernels keep their registers\n");

  ExitOnError Check;
  if (OptCommand)
    return Check(runOpt());
  if (ReportCommand)
    return Check(runReport(NvccFlags));
  if (VerifyCommand)
    return Check(runVerify());
  errs()
      << "tilefit: error: no command is given; 'tilefit --help' lists them\n";
  return 1;
}
