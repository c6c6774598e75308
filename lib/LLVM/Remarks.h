//===- Remarks.h - Findings as optimization remarks -------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_REMARKS_H
#define TILEFIT_LIB_LLVM_REMARKS_H

#include "tilefit/Core/Finding.h"
#include "llvm/ADT/StringSet.h"

namespace llvm {
class DILocation;
class Instruction;
class LLVMContext;
} // namespace llvm

namespace tilefit {

struct Figure;

/// Reports \p Report at \p Site under the pass name "tilefit": a rewrite as a
/// passed remark, a refusal or a warning as a missed one, a note as an
/// analysis.
void emitRemark(const llvm::Instruction &Site, const Finding &Report);
/// The same, with \p Figures as named arguments after the text.
void emitRemark(const llvm::Instruction &Site, const Finding &Report,
                llvm::ArrayRef<Figure> Figures);

/// `file:line:column`
std::string printLocation(const llvm::DILocation &Loc);

/// Whether anything listens to these remarks.
bool wantsRemarks(const llvm::LLVMContext &Context);

/// Emits a finding once for each place in the source, however often that was
/// unrolled.
class RemarksBySource {
public:
  void operator()(const llvm::Instruction &Site, const Finding &Report);

private:
  llvm::StringSet<> Seen;
};

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_REMARKS_H
