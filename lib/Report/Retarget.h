//===- Retarget.h - One PTX file, asked about another GPU -------*- C++ -*-===//

#ifndef TILEFIT_LIB_REPORT_RETARGET_H
#define TILEFIT_LIB_REPORT_RETARGET_H

#include "PTX/IR/Module.h"
#include "tilefit/Core/Resources.h"

namespace tilefit::report {

/// The target to assemble a file for \p Own for. A name without a suffix means
/// the GPU, so it takes the file's suffix if it can have one.
Architecture chooseTarget(Architecture Own, Architecture Asked);

/// The text of \p M with its `.target` changed, and its `.version` raised if
/// that is too old for \p Arch. Every line keeps its number.
std::string retarget(const ptx::Module &M, Architecture Arch);

} // namespace tilefit::report

#endif // TILEFIT_LIB_REPORT_RETARGET_H
