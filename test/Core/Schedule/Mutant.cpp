//===- Mutant.cpp - A drain scheduler with one rule switched off ----------===//
//
//   tilefit-mutant RULE BUDGET IN.ptx OUT.ptx
//
//===----------------------------------------------------------------------===//

#include "Core/Schedule/Rules.h"
#include "Pipeline/Optimize.h"
#include "Support/Files.h"

using namespace llvm;
using namespace tilefit;

static StringRef Disabled;

// The linker takes this one, and never looks at the one in the library.
bool drain::isEnforced(StringLiteral Rule) { return Rule != Disabled; }

int main(int Argc, char **Argv) {
  OptimizeOptions Options{.Localize = false, .Verify = false};
  if (Argc != 5 ||
      StringRef(Argv[2]).getAsInteger(10, Options.ForDrains.Budget))
    return 2;
  Disabled = Argv[1];
  ExitOnError Check;
  std::unique_ptr<MemoryBuffer> Input = Check(readInput(Argv[3]));
  Check(writeOutput(Argv[4], Check(optimizePTX(*Input, Options)).PTX));
  return 0;
}
