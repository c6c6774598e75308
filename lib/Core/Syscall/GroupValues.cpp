//===- GroupValues.cpp - What one warpgroup computes ----------------------===//

#include "GroupValues.h"
#include "Core/Target/Check.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::syscall;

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

GroupValues::Values GroupValues::fold(const ValueGraph &Graph,
                                      ValueId V) const {
  const ValueNode &N = Graph[V];
  if (N.Op == ValueOp::Constant)
    return {N.Imm};
  if (N.Op == ValueOp::LaneId)
    return map_to_vector<1>(seq<uint64_t>(WarpgroupSize),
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
    if (N.Op == ValueOp::Shuffle && N.Imm != ValueNode::AnyLane)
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

/// Whether \p V is computed from \p Phi in at most \p Steps steps.
static bool follows(const ValueGraph &Graph, ValueId V, ValueId Phi,
                    unsigned Steps) {
  return Steps && any_of(Graph[V].Operands, [&](ValueId Input) {
           return Input == Phi || follows(Graph, Input, Phi, Steps - 1);
         });
}

Scope GroupValues::findScope(const ValueGraph &Graph, ValueId V) const {
  const ValueNode &N = Graph[V];
  if (N.Uniform)
    return Scope::Block;
  Scope Inputs = Scope::Block;
  for (ValueId Input : N.Operands)
    Inputs = std::max(Inputs, Scopes[Input]);
  switch (N.Op) {
  case ValueOp::Undef:
  case ValueOp::ThreadId:
  case ValueOp::LaneId:
  case ValueOp::Argument:
  case ValueOp::CallResult:
    return Scope::Thread;
  case ValueOp::Opaque:
    return !N.Operands.empty() && (N.Source == OpaqueSource::Permutation ||
                                   N.Source == OpaqueSource::BitCount)
               ? Inputs
               : Scope::Thread;
  case ValueOp::Phi:
    // Threads that are in one loop agree on its counter. Any other phi may be
    // chosen by a branch on which they differ.
    return follows(Graph, V, V, /*Steps=*/3)
               ? std::max(Inputs, Scope::Warpgroup)
               : Scope::Thread;
  case ValueOp::Shuffle:
    return N.Imm == ValueNode::AnyLane ? Inputs : std::min(Inputs, Scope::Warp);
  case ValueOp::Load:
    // Triton hands each warp its task through a table in shared memory. The
    // pool is checked for whichever tasks the warps of a group may get.
    if (N.Space == MemorySpace::Shared && Inputs <= Scope::Warp)
      return Scope::Warpgroup;
    return N.Space == MemorySpace::Generic || N.Space == MemorySpace::Local
               ? Scope::Thread
               : Inputs;
  default:
    return Inputs;
  }
}

/// The threads that agree on \p Values, which has one for each or for all.
static Scope getAgreement(ArrayRef<uint64_t> Values) {
  if (Values.size() <= 1)
    return Values.empty() ? Scope::Thread : Scope::Warpgroup;
  for (; !Values.empty(); Values = Values.drop_front(ThreadsPerWarp))
    if (!all_equal(Values.take_front(ThreadsPerWarp)))
      return Scope::Thread;
  return Scope::Warp;
}

GroupValues::GroupValues(const ValueGraph &Graph, unsigned Group,
                         ArrayRef<unsigned> BlockSize)
    : Known(Graph.size()), Scopes(Graph.size(), Scope::Block) {
  // Only a phi comes before its operands, and no phi folds.
  for (ValueId V : seq(Graph.size())) {
    if (Graph[V].Op != ValueOp::ThreadId)
      Known[V] = fold(Graph, V);
    else if (getThreadId(0, Graph[V].Imm, BlockSize))
      for (unsigned Thread : seq(WarpgroupSize))
        Known[V].push_back(
            getThreadId(Group * WarpgroupSize + Thread, Graph[V].Imm, BlockSize)
                .value_or(0));
    if (!Known[V].empty() && all_equal(Known[V]))
      Known[V] = Values{Known[V][0]};
  }
  for (bool Changed = true; std::exchange(Changed, false);)
    for (ValueId V : seq(Graph.size())) {
      Scope New = std::min(findScope(Graph, V), getAgreement(Known[V]));
      Changed |= std::exchange(Scopes[V], New) != New;
    }
}
