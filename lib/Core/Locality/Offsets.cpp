//===- Offsets.cpp - Proofs that rest on an offset's range ----------------===//
//
// Known bits follow a value through calls and the stack, but cannot bound a
// counter. RangeAnalysis can, within one function. This joins the two.
//
//===----------------------------------------------------------------------===//

#include "Solver.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::locality;
using Kind = Provenance::Kind;

const RangeAnalysis &Solver::getRanges(unsigned C) const {
  std::unique_ptr<RangeAnalysis> &Ranges = getShape(C).Ranges;
  if (!Ranges)
    Ranges = std::make_unique<RangeAnalysis>(getFunction(C).Graph);
  return *Ranges;
}

/// \p V as a local address plus a bounded offset, if it is one.
std::optional<Provenance> Solver::findByRange(unsigned C, ValueId V,
                                              ValueId When) const {
  const RangeAnalysis &Ranges = getRanges(C);
  const ValueGraph &G = getFunction(C).Graph;
  if (ValueId Base = Ranges.getBase(V); Base != NoValue && Base != V) {
    const Provenance &From = get(C, Base);
    if (From.isAddress() && !From.Shift && From.Lo >= 0)
      if (std::optional<Provenance> P = From.movedBy(Ranges.get(V, When)))
        return P;
  }

  // Otherwise gather the terms, up to the first that is known as an address.
  constexpr unsigned MaxTerms = 8;
  unsigned Bits = G[V].Bits;
  Range Offset = Range::of(0);
  for (unsigned I = 0; I != MaxTerms; ++I) {
    const ValueNode &N = G[V];
    if (N.Op != ValueOp::Add && N.Op != ValueOp::Sub)
      break;
    auto IsBounded = [&](ValueId Term) {
      return Ranges.getBase(Term) == NoValue &&
             Ranges.get(Term, When) != Range::full(Bits);
    };
    bool Swapped = N.Op == ValueOp::Add && !IsBounded(N.Operands[1]);
    ValueId Term = N.Operands[!Swapped];
    if (!IsBounded(Term))
      break;
    Offset = computeRange(N.Op, Bits, Offset, Ranges.get(Term, When), Bits);
    V = N.Operands[Swapped];
    if (get(C, V).isAddress())
      return get(C, V).movedBy(Offset);
    // The solver must see each state that it uses change, as it does operands'.
    if (When == NoValue)
      break;
  }
  return std::nullopt;
}

/// \p Plain, the state that the other rules give \p V, or a better one.
Provenance Solver::improveByRange(unsigned C, ValueId V, Provenance Plain) {
  bool Failed = Plain.is(Kind::Number) &&
                (Plain.HoldsAddress || Plain.Blame.Why > Obstacle::Arithmetic);
  if (!Failed && (isIsolated(C) || !Plain.isAddress()))
    return Plain;
  if (ValueId Base = getRanges(C).getBase(V); Base != NoValue && Base != V) {
    Based[{C, Base}].insert(V);
    if (get(C, Base).is(Kind::Unreached))
      return {};
  }
  return findByRange(C, V).value_or(Plain);
}

/// The state of \p V, with its range put into its known bits, for a reader that
/// RangeAnalysis does not see.
Provenance Solver::getBounded(unsigned C, ValueId V) const {
  Provenance P = get(C, V);
  if (!P.is(Kind::Number) || isIsolated(C) || P.Known.isConstant() ||
      getRanges(C).getBase(V) != NoValue)
    return P;
  if (Range R = getRanges(C).get(V); R.Lo >= 0) {
    P.Known.Zero.setBitsFrom(bit_width(uint64_t(R.Hi)));
    P.Known.One &= ~P.Known.Zero;
  }
  return P;
}
