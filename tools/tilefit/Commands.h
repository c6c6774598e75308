//===- Commands.h - The subcommands of tilefit ------------------*- C++ -*-===//

#ifndef TILEFIT_TOOLS_TILEFIT_COMMANDS_H
#define TILEFIT_TOOLS_TILEFIT_COMMANDS_H

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

namespace tilefit {

extern llvm::cl::SubCommand OptCommand;
/// Returns the exit status. An error's text is a whole diagnostic.
llvm::Expected<int> runOpt();

extern llvm::cl::SubCommand ReportCommand;
llvm::Expected<int> runReport(llvm::ArrayRef<char *> NvccFlags);

extern llvm::cl::SubCommand RunCommand;
/// Takes the whole command line, before any signal handler is installed.
[[noreturn]] void runRun(llvm::ArrayRef<char *> Args);

/// Only for the Python package, and so no cl::SubCommand, which --help would
/// list. Reads a cubin from standard input, and prints JSON.
llvm::Expected<int> runDescribe();

extern llvm::cl::SubCommand VerifyCommand;
llvm::Expected<int> runVerify();

} // namespace tilefit

#endif // TILEFIT_TOOLS_TILEFIT_COMMANDS_H
