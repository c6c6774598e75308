//===- Remarks.cpp - Findings as optimization remarks ---------------------===//

#include "Remarks.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/LLVMContext.h"

using namespace llvm;
using namespace tilefit;

template <typename Remark>
static void emit(const Instruction &Site, const Finding &Report) {
  Remark R("tilefit", Report.Code, &Site);
  R << Report.str();
  Site.getContext().diagnose(R);
}

void tilefit::emitRemark(const Instruction &Site, const Finding &Report) {
  switch (Report.Outcome) {
  case Finding::Kind::Rewritten:
    return emit<OptimizationRemark>(Site, Report);
  case Finding::Kind::Refused:
  case Finding::Kind::Warning:
    return emit<OptimizationRemarkMissed>(Site, Report);
  case Finding::Kind::Note:
    return emit<OptimizationRemarkAnalysis>(Site, Report);
  }
}
