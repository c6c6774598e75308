//===- Flow.cpp - The paths that a thread may take ------------------------===//

#include "Flow.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;

ValueId FlowFunction::addCase(ValueId V, uint64_t Case) {
  if (V == NoValue)
    return NoValue;
  return Graph.add(ValueOp::Eq, 1, {V, Graph.addConstant(Graph[V].Bits, Case)});
}

ValueId FlowFunction::addDefault(unsigned From) {
  ValueId Any = Graph.addConstant(1, 0);
  for (const FlowEdge &Edge : Ops[From].Succs) {
    if (Edge.If == NoValue)
      return NoValue;
    Any = Graph.add(ValueOp::Or, 1, {Any, Edge.If});
  }
  return addCase(Any, 0);
}

unsigned FlowFunction::getCount(ValueId V) const {
  uint64_t Count = V == NoValue ? 0 : Graph.getConstant(V).value_or(0);
  return isUInt<16>(Count) ? Count : 0;
}
