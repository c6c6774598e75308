//===- Rules.h - The names of the legality rules ----------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_RULES_H
#define TILEFIT_LIB_CORE_SCHEDULE_RULES_H

#include "llvm/ADT/StringRef.h"

namespace tilefit::drain {

/// Always true in the product. The tests link a definition of their own in
/// place of this one, to show that they notice the loss of each rule.
bool isEnforced(llvm::StringLiteral Rule);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_RULES_H
