//===- Verify.h - Show that two modules behave alike ------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_VERIFY_VERIFY_H
#define TILEFIT_LIB_PTX_VERIFY_VERIFY_H

#include "Core/Locality/Locality.h"
#include "PTX/IR/Module.h"
#include <string>

namespace tilefit::ptx {

/// The first place at which a function was not shown to behave as it did.
struct Mismatch {
  /// The function of the old module; empty for the text outside functions.
  llvm::StringRef Function;
  /// Spans of the two texts. Either may be null, but not both.
  llvm::StringRef Before, After;
  /// A clause about After, or about Before if there is no After.
  std::string Reason;
};

struct VerifyOptions {
  LocalizeOptions ForLocalize;
  /// What launches of the old module pass. Only with it may a kernel of the new
  /// one ask for more; see LaunchSize.h.
  std::optional<uint64_t> DynamicShared;
  unsigned Threads = 1;
};

/// Empty if \p After does what \p Before does. Otherwise there is one entry for
/// each function that differs, or that cannot be followed.
std::vector<Mismatch> verifyModule(const Module &Before, const Module &After,
                                   const VerifyOptions &Options = {});

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_VERIFY_VERIFY_H
