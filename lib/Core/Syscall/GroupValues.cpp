//===- GroupValues.cpp - What one warpgroup computes ----------------------===//

#include "GroupValues.h"
#include "Core/Target/Check.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::syscall;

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
    : ThreadValues(Graph, Group, WarpgroupSize, BlockSize),
      Scopes(Graph.size(), Scope::Block) {
  for (bool Changed = true; std::exchange(Changed, false);)
    for (ValueId V : seq(Graph.size())) {
      Scope New = std::min(findScope(Graph, V), getAgreement(get(V)));
      Changed |= std::exchange(Scopes[V], New) != New;
    }
}
