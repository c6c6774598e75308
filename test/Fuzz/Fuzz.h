//===- Fuzz.h - What the fuzzers' targets and drivers share -----*- C++ -*-===//

#ifndef TILEFIT_TEST_FUZZ_FUZZ_H
#define TILEFIT_TEST_FUZZ_FUZZ_H

#include "Core/Locality/Locality.h"
#include "Core/Schedule/DrainPlanner.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"

namespace tilefit::fuzz {

/// How far an input got.
enum class Outcome : uint8_t { Rejected, Read, Rewritten };

struct Target {
  llvm::StringRef Name;
  Outcome (*Run)(llvm::StringRef Input);
};

/// The targets of this program.
llvm::ArrayRef<Target> getTargets();

/// Aborts unless \p Holds.
void require(bool Holds, const llvm::Twine &Property);

/// An input states its options as a test's command does, anywhere in its text:
/// `budget=N`, `chunk=N`, `no-fence`, `strict`.
DrainOptions getDrainOptions(llvm::StringRef Input);
LocalizeOptions getLocalizeOptions(llvm::StringRef Input);

} // namespace tilefit::fuzz

#endif // TILEFIT_TEST_FUZZ_FUZZ_H
