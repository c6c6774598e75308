//===- VerifyCommand.cpp - tilefit verify ---------------------------------===//

#include "Commands.h"
#include "PTX/Verify/Verify.h"
#include "Pipeline/Locator.h"
#include "Support/Files.h"

using namespace llvm;
using namespace tilefit;

cl::SubCommand tilefit::VerifyCommand("verify",
                                      "Show that two PTX files behave alike");

static cl::opt<std::string> BeforePath(cl::Positional, cl::Required,
                                       cl::desc("<before.ptx>"),
                                       cl::sub(VerifyCommand));
static cl::opt<std::string> AfterPath(cl::Positional, cl::Required,
                                      cl::desc("<after.ptx>"),
                                      cl::sub(VerifyCommand));
static cl::opt<unsigned>
    DynamicShared("dynamic-smem", cl::value_desc("bytes"),
                  cl::desc("Launches of the first file pass this much"),
                  cl::sub(VerifyCommand));

namespace {

struct Version {
  std::unique_ptr<MemoryBuffer> Text;
  std::unique_ptr<ptx::Module> Module;
  std::optional<Locator> Places;

  Error read(StringRef Path) {
    if (Error E = readInput(Path).moveInto(Text))
      return E;
    Places.emplace(*Text);
    return readPTX(*Text).moveInto(Module);
  }
  std::string locate(StringRef Span) {
    return Places->locate(Span.begin() - Text->getBufferStart()).str();
  }
};

} // namespace

Expected<int> tilefit::runVerify() {
  Version Before, After;
  if (Error E = Before.read(BeforePath))
    return E;
  if (Error E = After.read(AfterPath))
    return E;
  ptx::VerifyOptions Options;
  if (DynamicShared.getNumOccurrences())
    Options.DynamicShared = DynamicShared;
  std::vector<ptx::Mismatch> Mismatches =
      ptx::verifyModule(*Before.Module, *After.Module, Options);
  for (const ptx::Mismatch &M : Mismatches) {
    errs() << (M.After.empty() ? Before.locate(M.Before)
                               : After.locate(M.After))
           << ": error: ";
    if (!M.Function.empty())
      errs() << "in " << M.Function << ": ";
    errs() << M.Reason << '\n';
    if (!M.After.empty() && !M.Before.empty())
      errs() << Before.locate(M.Before) << ": note: compare this\n";
  }
  return !Mismatches.empty();
}
