//===- StatusLine.h - The progress of a report ------------------*- C++ -*-===//

#ifndef TILEFIT_TOOLS_TILEFIT_STATUSLINE_H
#define TILEFIT_TOOLS_TILEFIT_STATUSLINE_H

#include "Inputs/Survey.h"
#include "Support/Interrupts.h"
#include "Support/Process.h"
#include "llvm/Support/Process.h"

namespace tilefit {

/// Keeps one line of progress on a terminal, below the errors.
class StatusLine final : public SurveyObserver {
public:
  void progress(const llvm::Twine &Step) override {
    if (IsShown)
      llvm::errs() << ("\r\033[K" + Step.str().substr(0, Width - 1));
  }
  void fail(const llvm::Twine &Message) override {
    progress("");
    if (!getInterrupt())
      llvm::errs() << Message << '\n';
    HasFailed = true;
  }

  bool HasFailed = false;

private:
  bool IsShown = llvm::errs().is_displayed() && getVariable("TERM") != "dumb";
  unsigned Width = std::max(llvm::sys::Process::StandardErrColumns(), 80U);
};

} // namespace tilefit

#endif // TILEFIT_TOOLS_TILEFIT_STATUSLINE_H
