//===- Wrapper.cpp - What a program in front of a tool does ---------------===//

#include "Wrapper.h"
#include "Support/Interrupts.h"
#include "Support/Scratch.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace tilefit;

int tilefit::runWrapper(StringRef Name, function_ref<Expected<int>()> Body) {
  deferInterrupts();
  int Status = 1;
  if (Error E = Body().moveInto(Status))
    if (std::string Why = toString(std::move(E)); !getInterrupt())
      errs() << Name << ": error: " << Why << '\n';
  outs().flush();
  // ptxas does not fail for a log that cannot be written.
  errs().clear_error();
  int Signal = getInterrupt() ? getInterrupt() : -Status;
  if (Signal <= 0)
    return Status;
  endBy(Signal);
  return 128 + Signal;
}

void tilefit::warn(const Twine &Message) {
  // What fails because of an interrupt is no news.
  if (!getInterrupt())
    errs() << ("tilefit: warning: " + Message + "\n").str();
}

void tilefit::warnUnchanged(Error Why, StringRef What) {
  // Build logs are searched for "error:".
  std::string Text = toString(std::move(Why));
  warn(join(split(Text, ": error: "), ": ") + "; the " + What +
       " is left as it is");
}

std::string tilefit::getDigest(StringRef Text) {
  return utohexstr(xxh3_64bits(Text), /*LowerCase=*/true, /*Width=*/16);
}

std::string tilefit::getBuildDigest(const Settings &Options, StringRef More) {
  return getDigest(readOrEmpty(getOwnPath()) +
                   readOrEmpty(Options.getProfilePath()) + More.str());
}

Expected<int> tilefit::printVersion(const Invocation &Tool,
                                    const Settings &Options) {
  Expected<int> Status = Tool.run();
  if (!Status || *Status != 0)
    return Status;
  std::string Given = Options.str();
  outs() << "tilefit " << getVersion() << " (build " << getBuildDigest(Options)
         << "), options: " << (Given.empty() ? "none" : Given) << '\n';
  return 0;
}
