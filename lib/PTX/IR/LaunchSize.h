//===- LaunchSize.h - The shared memory that a kernel asks for --*- C++ -*-===//
//
// PTX cannot say how much dynamic shared memory a kernel needs. So a kernel
// that needs more than its author's launch passes has a comment ahead of it:
//
//   // tilefit: dynamic-smem=49152
//   .visible .entry k(...)
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_IR_LAUNCHSIZE_H
#define TILEFIT_LIB_PTX_IR_LAUNCHSIZE_H

#include "Module.h"
#include <string>

namespace tilefit::ptx {

/// For Editor::addPreamble.
std::string printLaunchSize(uint64_t Bytes);

/// The most that a comment ahead of \p Kernel asks for. \p Kernel may be an
/// editor's view of a kernel of \p M.
std::optional<uint64_t> readLaunchSize(const Module &M, const Function &Kernel);

/// The dynamic shared memory that \p Kernel may already use, if its caller says
/// that launches pass \p Given. A comment counts too, so that new slots never
/// overlap those of an earlier run.
uint64_t getLaunchSize(const Module &M, const Function &Kernel, uint64_t Given);

/// Whether any kernel of \p Text may have such a comment.
bool mentionsLaunchSize(llvm::StringRef Text);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_LAUNCHSIZE_H
