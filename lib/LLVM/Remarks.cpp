//===- Remarks.cpp - Findings as optimization remarks ---------------------===//

#include "Remarks.h"
#include "Core/Schedule/DrainPlanner.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/LLVMContext.h"

using namespace llvm;
using namespace tilefit;

std::string tilefit::printLocation(const DILocation &Loc) {
  return (Loc.getFilename() + ":" + Twine(Loc.getLine()) + ":" +
          Twine(Loc.getColumn()))
      .str();
}

/// A site is usually in a library's wrapper, and the user's own line is that of
/// the outermost call.
static std::string getText(const Instruction &Site, Finding Report) {
  const DILocation *Loc = Site.getDebugLoc();
  if (Loc && Loc->getInlinedAt())
    Report.Message +=
        " (inlined at " + printLocation(*Loc->getInlinedAtLocation()) + ")";
  return Report.str();
}

template <typename Remark>
static void emit(const Instruction &Site, const Finding &Report,
                 ArrayRef<Figure> Figures) {
  Remark R("tilefit", Report.Code, &Site);
  R << getText(Site, Report);
  if (!Figures.empty()) {
    R << " (";
    for (const Figure &F : Figures)
      R << F.Lead << DiagnosticInfoOptimizationBase::Argument(F.Name, F.Value);
    R << ")";
  }
  Site.getContext().diagnose(R);
}

void tilefit::emitRemark(const Instruction &Site, const Finding &Report) {
  emitRemark(Site, Report, {});
}

void tilefit::emitRemark(const Instruction &Site, const Finding &Report,
                         ArrayRef<Figure> Figures) {
  switch (Report.Outcome) {
  case Finding::Kind::Rewritten:
    return emit<OptimizationRemark>(Site, Report, Figures);
  case Finding::Kind::Refused:
  case Finding::Kind::Warning:
    return emit<OptimizationRemarkMissed>(Site, Report, Figures);
  case Finding::Kind::Note:
    return emit<OptimizationRemarkAnalysis>(Site, Report, Figures);
  }
}

bool tilefit::wantsRemarks(const LLVMContext &Context) {
  return Context.getLLVMRemarkStreamer() ||
         Context.getDiagHandlerPtr()->isAnyRemarkEnabled("tilefit");
}

void RemarksBySource::operator()(const Instruction &Site,
                                 const Finding &Report) {
  if (!wantsRemarks(Site.getContext()))
    return;
  const DILocation *Loc = Site.getDebugLoc();
  if (!Loc || Seen.insert(printLocation(*Loc) + getText(Site, Report)).second)
    emitRemark(Site, Report);
}
