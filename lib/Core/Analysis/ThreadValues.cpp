//===- ThreadValues.cpp - What follows from a thread index ----------------===//

#include "ThreadValues.h"
#include "Core/Target/Check.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;

static std::optional<uint64_t> getThreadId(unsigned Thread, uint64_t Dimension,
                                           ArrayRef<unsigned> BlockSize) {
  if (BlockSize.empty())
    return Dimension == 0 ? std::optional(Thread) : std::nullopt;
  if (Dimension >= BlockSize.size())
    return 0;
  for (unsigned Size : BlockSize.take_front(Dimension))
    Thread /= std::max(Size, 1U);
  return Thread % std::max(BlockSize[Dimension], 1U);
}

ThreadValues::Values ThreadValues::fold(const ValueGraph &Graph,
                                        ValueId V) const {
  const ValueNode &N = Graph[V];
  if (N.Op == ValueOp::Constant)
    return {N.Imm};
  if (N.Op == ValueOp::LaneId)
    return map_to_vector<1>(seq<uint64_t>(NumThreads),
                            [](uint64_t T) { return T % ThreadsPerWarp; });

  // One operand may settle the result.
  if (N.Op == ValueOp::Select && getCommon(N.Operands[0]))
    return Known[N.Operands[getCommon(N.Operands[0]) == 0U ? 2 : 1]];
  if (N.Op == ValueOp::And || N.Op == ValueOp::Or) {
    uint64_t Settles = N.Op == ValueOp::And ? 0 : maxUIntN(N.Bits);
    if (any_of(N.Operands, [&](ValueId I) { return getCommon(I) == Settles; }))
      return {Settles};
  }

  size_t Size = 0;
  for (ValueId Input : N.Operands) {
    if (Known[Input].empty())
      return {};
    Size = std::max(Size, Known[Input].size());
  }
  auto Get = [&](ValueId Input, unsigned Thread) {
    return Known[Input][Thread % Known[Input].size()];
  };
  Values Result;
  for (unsigned Thread : seq(Size)) {
    std::optional<uint64_t> Value;
    if (N.Op == ValueOp::Shuffle && N.Imm < NumThreads)
      Value = Get(N.Operands[0], alignDown(Thread, ThreadsPerWarp) + N.Imm);
    else
      Value = Graph.fold(V, map_to_vector<3>(N.Operands, [&](ValueId Input) {
                           return Get(Input, Thread);
                         }));
    if (!Value)
      return {};
    Result.push_back(*Value);
  }
  return Result;
}

ThreadValues::ThreadValues(const ValueGraph &Graph, unsigned Group,
                           unsigned NumThreads, ArrayRef<unsigned> BlockSize)
    : NumThreads(NumThreads), Known(Graph.size()) {
  // Only a phi comes before its operands, and no phi folds.
  for (ValueId V : seq(Graph.size())) {
    if (Graph[V].Op != ValueOp::ThreadId)
      Known[V] = fold(Graph, V);
    else if (getThreadId(0, Graph[V].Imm, BlockSize))
      for (unsigned Thread : seq(NumThreads))
        Known[V].push_back(
            getThreadId(Group * WarpgroupSize + Thread, Graph[V].Imm, BlockSize)
                .value_or(0));
    if (!Known[V].empty() && all_equal(Known[V]))
      Known[V] = Values{Known[V][0]};
  }
}
