//===- VerifyTarget.h - Fuzz the validator ----------------------*- C++ -*-===//

#ifndef TILEFIT_TEST_FUZZ_VERIFYTARGET_H
#define TILEFIT_TEST_FUZZ_VERIFYTARGET_H

#include "Fuzz.h"

namespace tilefit::fuzz {

Outcome runValidator(llvm::StringRef Input);

} // namespace tilefit::fuzz

#endif // TILEFIT_TEST_FUZZ_VERIFYTARGET_H
