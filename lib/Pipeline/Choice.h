//===- Choice.h - What a transform offers to the search ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_CHOICE_H
#define TILEFIT_LIB_PIPELINE_CHOICE_H

#include "Optimize.h"

namespace tilefit {

/// How the search settled a choice.
struct Decision {
  /// Empty if the code stays as it is.
  std::optional<ptx::PassResult> Best;
  unsigned BestIndex = 0;
  /// For each candidate that was tried and is not the best, in order.
  std::vector<Verdict> PassedOver;
  /// The judge's figures. Empty if it had no say.
  std::string Before, After;
  /// Whether the judge saw anything to gain.
  bool HadRoom = false;
};

/// The candidates of one transform for one scope.
class Choice {
public:
  explicit Choice(Scope Functions) : Functions(std::move(Functions)) {}
  virtual ~Choice() = default;

  /// For a Gain, sees the best build so far before each round of trials.
  virtual void observe(const Build &Current) {}
  /// Whether there is a gain to try for, although the judge sees no room.
  virtual bool seesRoom() const { return false; }
  /// Candidates are numbered from the most preferred. Without a judge, the
  /// first that is verified wins.
  virtual unsigned size(bool IsJudged) const = 0;
  /// It need not differ from the input, or from an earlier one.
  virtual ptx::PassResult make(unsigned Index, bool IsJudged) = 0;
  virtual std::vector<ptx::SiteFinding> explain(Decision Outcome) = 0;

  const Scope Functions;
};

/// All the choices that one transform has in a module.
struct Proposal {
  enum class Goal : uint8_t {
    /// It gains what the judge cannot see, so the first candidate that is no
    /// worse wins.
    NoLoss,
    /// It is tried only where the judge sees room, and the best one wins.
    Gain,
  };

  Goal Aim = Goal::NoLoss;
  std::vector<std::unique_ptr<Choice>> Choices;
  /// Those that no choice bears on.
  std::vector<ptx::SiteFinding> Findings;
  /// The functions on which the transform crashed.
  std::vector<const ptx::Function *> Crashed;
  /// If set, it takes the place of the usual judge.
  std::unique_ptr<Judge> OwnJudge;
};

struct Transform {
  llvm::StringRef Name;
  std::function<Proposal(const ptx::Module &, const OptimizeOptions &)> Propose;
};

Proposal proposeLocalize(const ptx::Module &M, const OptimizeOptions &Options);
Proposal proposeSplits(const ptx::Module &M, const OptimizeOptions &Options);
Proposal proposeDrains(const ptx::Module &M, const OptimizeOptions &Options);
Proposal proposeEvictions(const ptx::Module &M, const OptimizeOptions &Options);

/// False if \p Work crashed. That is survived only in a program that has
/// enabled llvm::CrashRecoveryContext, since a library must leave signals
/// alone.
bool runGuarded(llvm::function_ref<void()> Work);

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_CHOICE_H
