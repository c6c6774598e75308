//===- Variants.h - Let the judge decide for a pass on IR -------*- C++ -*-===//
//
// ptxas cannot read LLVM IR or MLIR. So a plugin compiles copies of its module
// to PTX, each with another variant of a pass, and the search's judge picks one
// for each function. The plugin then runs the pass once more, on the module.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PIPELINE_VARIANTS_H
#define TILEFIT_LIB_PIPELINE_VARIANTS_H

#include "Core/Schedule/DrainPlanner.h"
#include "llvm/ADT/StringMap.h"
#include <optional>

namespace tilefit {

/// What a pass may do in one function.
struct Variant {
  /// Of Localize. Those of Drain are one more than DrainOptions::Effort.
  enum : uint8_t { LeftAlone, Whole, CopiesOnly };

  unsigned Number = LeftAlone;
  /// What is wrong with the last one that was passed over.
  std::string Reason;
  /// The judge's figures.
  std::string Before, After;
  bool HadRoom = false;

  /// Turns Localize's rewrite of a site into a refusal, unless it is allowed.
  void review(Finding &Report, bool IsCopy) const;
  DrainOptions adapt(DrainOptions Options) const;
  /// Voids a plan that is not allowed, and adds the figures to one that is.
  void review(DrainPlan &Plan) const;
};

/// By the name of each function.
using Variants = llvm::StringMap<Variant>;

/// One pass, as it runs on copies of one module.
class TrialPass {
public:
  enum class Kind : uint8_t { Localize, Drain };
  struct Definition {
    std::string Name;
    /// The definitions that must get the same variant, such as its callees.
    std::vector<std::string> Ties;
  };
  struct Compiled {
    std::string PTX;
    std::vector<std::string> PtxasFlags;
  };

  virtual ~TrialPass() = default;

  virtual std::vector<Definition> getDefinitions() = 0;
  /// Whether the pass changes a copy. Much cheaper than compile().
  virtual bool changes(const Variants &Tried) = 0;
  virtual llvm::Expected<Compiled> compile(const Variants &Tried) = 0;

  /// The variants that the judge prefers, by the program \p Ptxas. Nothing if
  /// the model is to decide: the pass has no work, or the module does not even
  /// fit its registers without it. \p Warn is told of any other cause.
  std::optional<Variants>
  choose(Kind What, llvm::StringRef Ptxas,
         llvm::function_ref<void(const Finding &)> Warn);
};

/// The warning that the model decides, because of \p Why.
Finding describeUnmeasured(const llvm::Twine &Why);

/// The ptxas that a plugin is given: \p Named, or else $TILEFIT_PTXAS. Empty
/// for none, and an error if there is no such program.
llvm::Expected<std::string> findGivenPtxas(llvm::StringRef Named);

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_VARIANTS_H
