//===- Flow.h - The paths through PTX ---------------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_FLOW_H
#define TILEFIT_LIB_PTX_ANALYSIS_FLOW_H

#include "Core/Analysis/Flow.h"
#include "PTX/IR/Module.h"

namespace tilefit::ptx {

class Editor;

/// One entry for each of \p Functions. The Origin of an op is its Statement.
std::vector<FlowFunction>
describeFlows(const Module &M, llvm::ArrayRef<const Function *> Functions);

/// Appends the inline asm \p Text to the op \p From, and returns the op at its
/// end. \p GetOperand gives the value of `$N`, or NoValue.
unsigned appendAsmFlow(llvm::StringRef Text, const void *Origin,
                       llvm::function_ref<ValueId(unsigned)> GetOperand,
                       FlowFunction &Into, unsigned From);

/// Appends a call of \p Name, which has no body in the module, likewise.
unsigned appendExternalCall(llvm::StringRef Name, FlowFunction &Into,
                            unsigned From);

/// Puts `pmevent.mask 0` after \p Copy.
void addFence(const Statement &Copy, Editor &E);

/// Puts it in place of the setmaxnreg \p S, under the same guard.
void dropSetmaxnreg(const Statement &S, Editor &E);

/// The inline asm \p Text with a fence after each cluster copy that is
/// \p Chosen, which has an entry for each.
std::string withFences(llvm::StringRef Text, llvm::ArrayRef<bool> Chosen);

/// The inline asm \p Text with a fence in place of each setmaxnreg.
std::string withoutSetmaxnreg(llvm::StringRef Text);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_FLOW_H
