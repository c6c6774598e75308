//===- CostJudge.h - Judge by a model of the SASS ---------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_COSTJUDGE_H
#define TILEFIT_LIB_PIPELINE_COSTJUDGE_H

#include "CostModel.h"
#include "PtxasJudge.h"
#include "Toolchain/Disassembler.h"

namespace tilefit {

/// Where there is no SASS to read, it goes by the log.
class CostJudge final : public PtxasJudge {
public:
  CostJudge(const ptx::Module &M, const OptimizeOptions &Options,
            const CostParameters &Parameters = {});

  Verdict compare(const Build &Old, const Build &New,
                  const Scope &Functions) override;
  void expect(const Build &Old, const Build &New,
              const Scope &Functions) override;
  double estimate(const Build &B, const Scope &Functions) override;

private:
  /// Ratios between two builds, each the greatest of any function.
  struct Change {
    double Gain = 0, Loss = 0, Instructions = 0;
    bool DropsNote = false, HasFewerLoads = false, HasWgmma = false;
  };

  Residents getResidents(const Build &B, const ptx::Function &F,
                         const FunctionFigures &Figures,
                         unsigned MaxBlocks = ~0U);
  llvm::Error addChange(const Build &B, const ptx::Function &F,
                        const FunctionFigures &Old, const FunctionFigures &New,
                        Change &Total);

  Disassembler Reader;
  CostParameters Parameters;
};

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_COSTJUDGE_H
