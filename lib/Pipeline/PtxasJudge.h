//===- PtxasJudge.h - Judge by the figures that ptxas logs ------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_PTXASJUDGE_H
#define TILEFIT_LIB_PIPELINE_PTXASJUDGE_H

#include "Core/Target/Check.h"
#include "Judge.h"

namespace tilefit {

class PtxasJudge : public Judge {
public:
  PtxasJudge(const ptx::Module &M, const OptimizeOptions &Options);

  Verdict compare(const Build &Old, const Build &New,
                  const Scope &Functions) override;
  double estimate(const Build &B, const Scope &Functions) override;
  bool seesRoom(const Build &B, const Scope &Functions) override;
  std::string describe(const Build &B, const Scope &Functions) override;

protected:
  /// 0 if \p F states no block size.
  static uint64_t getStatedThreads(const ptx::Function &F);
  /// Whether getBlock() is exact for the kernel \p F, not just a lower bound.
  bool knowsLaunch(const ptx::Function &F);
  BlockUsage getBlock(const ptx::Function &F, const FunctionFigures &Figures,
                      unsigned Threads);
  /// The bytes that go to local memory, and those that go to shared memory.
  std::pair<uint64_t, uint64_t> getSpills(const Build &B,
                                          const Scope &Functions);
  /// Whether \p New has a drain from tensor memory in smaller chunks.
  static bool chunksTensorDrain(const Build &Old, const Build &New,
                                const Scope &Functions);
  // These give a verdict's reason, or nothing.
  std::string findLostBlock(const ptx::Function &F, const DeviceLimits &Device,
                            const FunctionFigures &Old,
                            const FunctionFigures &New);
  static std::string findNewNote(const FunctionFigures &Old,
                                 const FunctionFigures &New);
  std::optional<Verdict> findVeto(const Build &Old, const Build &New,
                                  const Scope &Functions);
  llvm::ArrayRef<CheckFunction> getSummaries();

  const ptx::Module &M;

private:
  bool mayLoseBlocks(const ptx::Function &Kernel);
  uint64_t getSharedSpill(const ptx::Function &F, const FunctionUsage &Usage);

  /// The dynamic shared memory of the input's launch, if that is known.
  std::optional<uint64_t> GivenShared;
  bool MaySpillToShared = M.Text.contains("enable_smem_spilling");
  /// Filled on first use.
  std::vector<CheckFunction> Summaries;
};

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_PTXASJUDGE_H
