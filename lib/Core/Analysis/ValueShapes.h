//===- ValueShapes.h - How a graph's nodes relate ---------------*- C++ -*-===//
//
// What RangeAnalysis needs to know of a graph that depends on no range.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_ANALYSIS_VALUESHAPES_H
#define TILEFIT_LIB_CORE_ANALYSIS_VALUESHAPES_H

#include "ValueGraph.h"
#include "llvm/ADT/IntEqClasses.h"

namespace tilefit {

class ValueShapes {
public:
  explicit ValueShapes(const ValueGraph &Graph);

  /// Root + Addend, where Root is the first node that computes that value.
  struct Sum {
    ValueId Root;
    uint64_t Addend;
  };
  Sum getSum(ValueId V) const { return Nodes[V].Form; }
  /// Whether \p V has one value for as long as a thread is in the function.
  bool isInvariant(ValueId V) const { return Nodes[V].Invariant; }
  /// An invariant node, made from a shared address, to which \p V only adds.
  ValueId getBase(ValueId V) const { return Nodes[V].Base; }
  /// A condition that chooses among the values of \p V, or of a term of it.
  ValueId getChoice(ValueId V) const { return Nodes[V].Choice; }
  /// Whether \p V is a sum with a quotient among its terms.
  bool hasQuotient(ValueId V) const { return Nodes[V].HasQuotient; }

  /// A phi that starts at a value and gains a constant with each trip.
  struct Induction {
    const PhiEdge *Entry, *Back;
    int64_t Step;
  };
  std::optional<Induction> getInduction(ValueId V) const;

  /// A comparison of Counted, which may follow a phi, with Limit.
  struct Comparison {
    ValueId Counted, Limit;
  };
  /// Some of the comparisons that may stop \p Phi from growing.
  llvm::ArrayRef<Comparison> getComparisons(ValueId Phi) const;

private:
  struct Node {
    Sum Form;
    ValueId Base = NoValue, Choice = NoValue;
    bool Invariant = false, HasQuotient = false;
  };

  void numberValues();
  void findBases();
  ValueId computeBase(ValueId V) const;
  void findComparisons();

  const ValueGraph &Graph;
  std::vector<Node> Nodes;
  /// Nodes that sums, phis and selects connect.
  llvm::IntEqClasses Families;
  llvm::DenseMap<unsigned, llvm::SmallVector<Comparison, 2>> Comparisons;
};

/// The operands of a Phi or a Select that it may equal.
llvm::ArrayRef<ValueId> getArms(const ValueNode &N);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_ANALYSIS_VALUESHAPES_H
