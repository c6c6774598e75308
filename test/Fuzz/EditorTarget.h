//===- EditorTarget.h - Fuzz the PTX editor ---------------------*- C++ -*-===//

#ifndef TILEFIT_TEST_FUZZ_EDITORTARGET_H
#define TILEFIT_TEST_FUZZ_EDITORTARGET_H

#include "Fuzz.h"

namespace tilefit::fuzz {

Outcome runEditor(llvm::StringRef Input);

} // namespace tilefit::fuzz

#endif // TILEFIT_TEST_FUZZ_EDITORTARGET_H
