//===- Forwarding.cpp - Loads that read one known store -------------------===//

#include "Forwarding.h"
#include "llvm/Support/MathExtras.h"
#include <map>

using namespace llvm;
using namespace tilefit;

/// A stack variable and an offset in it.
using Slot = std::pair<const void *, int64_t>;

static std::optional<Slot> getSlot(const ValueGraph &G, ValueId Address) {
  constexpr unsigned MaxSteps = 16;
  uint64_t Offset = 0;
  for (unsigned I = 0; I != MaxSteps; ++I) {
    const ValueNode &N = G[Address];
    bool OnStack =
        N.Space == MemorySpace::Local || N.Space == MemorySpace::Param;
    if (N.Op == ValueOp::Symbol && OnStack && isInt<32>(Offset))
      return Slot(N.Origin, Offset);
    if (N.Op == ValueOp::Add && G.getConstant(N.Operands[1]))
      Offset += SignExtend64(*G.getConstant(N.Operands[1]), N.Bits);
    else if (!OnStack ||
             (N.Op != ValueOp::ToGeneric && N.Op != ValueOp::FromGeneric))
      break;
    Address = N.Operands[0];
  }
  return std::nullopt;
}

DenseMap<ValueId, ValueId> locality::forwardStores(const AddressFunction &F) {
  const ValueGraph &G = F.Graph;
  auto GetBytes = [&](ValueId V) -> int64_t {
    return divideCeil(G[V].Bits, 8);
  };
  DenseMap<ValueId, ValueId> Forwarded;
  std::map<Slot, ValueId> Holds;
  for (const Step &S : F.Steps) {
    if (S.What == Step::Kind::Load) {
      std::optional<Slot> From = getSlot(G, G[S.Value].Operands[0]);
      auto It = From ? Holds.find(*From) : Holds.end();
      if (It != Holds.end() && G[It->second].Bits == G[S.Value].Bits)
        Forwarded[S.Value] = It->second;
      continue;
    }

    std::optional<Slot> To =
        S.What == Step::Kind::Store ? getSlot(G, S.Address) : std::nullopt;
    if (!To) {
      Holds.clear();
      continue;
    }
    auto It = Holds.lower_bound({To->first, To->second - 7});
    auto End = Holds.lower_bound({To->first, To->second + GetBytes(S.Value)});
    while (It != End)
      It = It->first.second + GetBytes(It->second) > To->second
               ? Holds.erase(It)
               : std::next(It);
    if (!S.Conditional)
      Holds[*To] = S.Value;
  }
  return Forwarded;
}
