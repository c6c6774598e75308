//===- Trials.h - Verify, assemble and judge candidates ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_TRIALS_H
#define TILEFIT_LIB_PIPELINE_TRIALS_H

#include "Choice.h"

namespace tilefit {

/// A candidate on its way to a verdict.
struct Trial {
  /// The number of its choice, and its own number there.
  unsigned Owner = 0, Index = 0;
  const Scope *Functions = nullptr;
  ptx::PassResult Candidate;
  bool IsVerified = false;
  std::optional<Verdict> Outcome;
  /// The build that the verdict rests on, if any.
  const Build *Built = nullptr;
};

/// Trials with disjoint scopes, which share a text and so a run of ptxas.
using Batch = std::vector<Trial *>;

/// What is wrong with \p Text, by the name of each function of \p Input.
llvm::StringMap<Verdict> findMismatches(const ptx::Module &Input,
                                        llvm::StringRef Text,
                                        const OptimizeOptions &Options);

class TrialRunner {
public:
  /// The module with each choice at its best so far, but for those of a batch.
  using PrintFn = llvm::function_ref<std::string(const Batch &)>;

  TrialRunner(const ptx::Module &Input, const OptimizeOptions &Options);

  /// Fails if ptxas cannot be run on \p Text. No text is assembled twice.
  llvm::Expected<const Build &> build(llvm::StringRef Text);

  /// Gives each trial a verdict against Print({}). With no judge, all that are
  /// verified are the Same.
  void run(std::vector<Batch> Batches, PrintFn Print, Judge *J);

  /// For the search to count in.
  unsigned &getNumTrials(llvm::StringRef Function) { return Spent[Function]; }

private:
  struct Attempt {
    std::optional<Build> Built;
    std::string Failure;
  };

  void buildAll(llvm::ArrayRef<llvm::StringRef> Texts);
  bool verify(Batch &Trials, PrintFn Print, std::string &Text) const;
  Verdict decide(Trial &T, const Attempt &Old, const Attempt &New,
                 Judge &J) const;

  const ptx::Module &Input;
  const OptimizeOptions &Options;
  std::string Target;
  /// By text.
  llvm::StringMap<Attempt> Attempts;
  llvm::StringMap<unsigned> Spent;
};

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_TRIALS_H
