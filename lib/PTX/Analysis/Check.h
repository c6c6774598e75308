//===- Check.h - PTX in the terms of the checks -----------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_CHECK_H
#define TILEFIT_LIB_PTX_ANALYSIS_CHECK_H

#include "Core/Target/Check.h"
#include "PTX/IR/Module.h"

namespace tilefit::ptx {

/// One entry for each of M.Functions. The origin of an op is its Statement;
/// that of a function is null.
std::vector<CheckFunction> describeForChecks(const Module &M);

/// Sets the DynamicExtent of \p Functions, which describeForChecks gave.
void findDynamicExtents(const Module &M,
                        llvm::MutableArrayRef<CheckFunction> Functions);

/// The ops of the inline asm \p Text, all with the origin \p Origin. There are
/// none if it cannot be read.
std::vector<CheckOp> describeAsmForChecks(llvm::StringRef Text,
                                          const void *Origin);

/// "ld.shared.u32"
std::string getMnemonic(const Statement &S);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_CHECK_H
