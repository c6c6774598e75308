//===- PathConditions.h - What holds on the way to a block ------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_ANALYSIS_PATHCONDITIONS_H
#define TILEFIT_LIB_CORE_ANALYSIS_PATHCONDITIONS_H

#include "ValueGraph.h"
#include <functional>

namespace tilefit {

/// Gives each block of a function a node that is true whenever it runs.
template <typename Block> class PathConditions {
public:
  /// The last step to a block: it is reached only by way of Dominator, and only
  /// if the node Condition, where there is one, equals Holds.
  struct Step {
    std::optional<Block> Dominator;
    ValueId Condition = NoValue;
    bool Holds = true;
  };

  PathConditions(ValueGraph &Graph, std::function<Step(Block)> GetStep)
      : Graph(Graph), GetStep(std::move(GetStep)) {}

  /// NoValue if nothing is known.
  ValueId get(Block B) { return get(Step{B}); }

  /// The same, for a place that is one step on from a block.
  ValueId get(Step Last) {
    llvm::SmallVector<std::pair<Block, Step>> Path;
    std::optional<Block> B = Last.Dominator;
    // The entry made here ends a cycle of blocks that nothing reaches.
    while (B && Known.try_emplace(*B, NoValue).second)
      B = Path.emplace_back(*B, GetStep(*B)).second.Dominator;
    ValueId When = B ? Known.at(*B) : NoValue;
    for (const auto &[To, Way] : llvm::reverse(Path))
      When = Known[To] = Graph.addCondition(Way.Condition, Way.Holds, When);
    return Graph.addCondition(Last.Condition, Last.Holds, When);
  }

private:
  ValueGraph &Graph;
  std::function<Step(Block)> GetStep;
  llvm::DenseMap<Block, ValueId> Known;
};

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_ANALYSIS_PATHCONDITIONS_H
