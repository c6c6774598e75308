//===- Judge.h - Which of two builds is the faster --------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_JUDGE_H
#define TILEFIT_LIB_PIPELINE_JUDGE_H

#include "Build.h"
#include <memory>

namespace tilefit {

struct OptimizeOptions;

/// What became of a candidate.
struct Verdict {
  enum class Kind : uint8_t {
    Better,
    Same,
    Worse,
    // The search gives these itself, so no judge can overrule them.
    Rounds,      ///< It may compute other bits.
    NotMeasured, ///< ptxas failed on it.
    NotVerified, ///< The validator cannot show that it behaves alike.
    Crashed,     ///< Its transform did.
  };

  Kind What = Kind::Same;
  /// A clause that says what is wrong with it.
  std::string Reason;
  /// The evidence names no function, so any change in the text may be to blame.
  bool IsModuleWide = false;
  /// The place that Reason is about, in the search's input. May be null.
  llvm::StringRef Place;

  bool is(Kind K) const { return What == K; }
};

/// Compares builds of one module, all of which ptxas has accepted.
class Judge {
public:
  virtual ~Judge() = default;

  /// Better, Same or Worse, for \p Functions alone.
  virtual Verdict compare(const Build &Old, const Build &New,
                          const Scope &Functions) = 0;
  /// Says that compare() will be asked this, so that it can share work.
  virtual void expect(const Build &Old, const Build &New,
                      const Scope &Functions) {}
  /// A relative time, by which to rank builds of the same \p Functions.
  virtual double estimate(const Build &B, const Scope &Functions) = 0;
  /// Whether any other build of \p Functions could be Better.
  virtual bool seesRoom(const Build &B, const Scope &Functions) = 0;
  /// The figure that it goes by, for a finding: "40 spill bytes".
  virtual std::string describe(const Build &B, const Scope &Functions) = 0;
};

/// Goes by spills, blocks per SM and ptxas's notes. It cannot weigh one against
/// another, so a loss in any of them is Worse.
std::unique_ptr<Judge> makePtxasJudge(const ptx::Module &M,
                                      const OptimizeOptions &Options);

/// Goes by a model of the SASS, or is that one if there is no nvdisasm.
std::unique_ptr<Judge> makeDefaultJudge(const ptx::Module &M,
                                        const OptimizeOptions &Options);

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_JUDGE_H
