//===- Wrapper.h - What a program in front of a tool does -------*- C++ -*-===//

#ifndef TILEFIT_LIB_WRAPPERS_WRAPPER_H
#define TILEFIT_LIB_WRAPPERS_WRAPPER_H

#include "Pipeline/Settings.h"
#include "Support/Process.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace tilefit {

/// Runs the body of a tool that wraps another, and gives its exit status. An
/// interrupt goes to the running program first, and ends this process once
/// \p Body has cleaned up. So does a signal that \p Body returns.
int runWrapper(llvm::StringRef Name,
               llvm::function_ref<llvm::Expected<int>()> Body);

/// Prints a warning of a front end.
void warn(const llvm::Twine &Message);
/// Warns that \p What, such as "file", is left as it is because of \p Why.
void warnUnchanged(llvm::Error Why, llvm::StringRef What);

/// A short digest of \p Text, for cache keys.
std::string getDigest(llvm::StringRef Text);
/// Changes with this program, with the profile that it follows, and with \p
/// More.
std::string getBuildDigest(const Settings &Options, llvm::StringRef More = "");

/// Runs \p Tool's `--version` and adds a line. Compiler caches hash that text,
/// so the line changes with the build of tilefit and with the options.
llvm::Expected<int> printVersion(const Invocation &Tool,
                                 const Settings &Options);

} // namespace tilefit

#endif // TILEFIT_LIB_WRAPPERS_WRAPPER_H
