//===- tilefit.cpp - The command-line tool for PTX ------------------------===//

#include "Commands.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"

using namespace llvm;
using namespace tilefit;

int main(int Argc, char **Argv) {
  InitLLVM Init(Argc, Argv);
  setBugReportMsg("This is a bug in tilefit. Please report it with the input "
                  "and the trace below.\n");
  cl::SetVersionPrinter(
      [](raw_ostream &OS) { OS << "tilefit " TILEFIT_VERSION "\n"; });
  cl::ParseCommandLineOptions(
      Argc, Argv, "lets NVIDIA tile kernels keep their registers\n");

  ExitOnError Check;
  if (OptCommand)
    return Check(runOpt());
  errs()
      << "tilefit: error: no command is given; 'tilefit --help' lists them\n";
  return 1;
}
