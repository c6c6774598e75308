//===- Fields.cpp - Several fields that move as one integer ---------------===//
//
// A compiler moves `struct { unsigned Tile, Stride; }` as 64 bits, which as one
// value are a Number. So a store of such a value writes each field by itself,
// and an operation that takes a half of it reads that half at its source.
//
//===----------------------------------------------------------------------===//

#include "Solver.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::locality;
using Kind = Provenance::Kind;

static constexpr unsigned HalfBits = 32, HalfBytes = HalfBits / 8;

static Provenance resize(const Provenance &P, unsigned Bits, NodeRef At) {
  if (P.is(Kind::Unreached) || P.getBits() == Bits)
    return P;
  ValueNode N{.Op = Bits < P.getBits() ? ValueOp::Trunc : ValueOp::ZExt,
              .Bits = uint8_t(Bits),
              .Operands = {NoValue}};
  return transfer(N, At, P, P, /*Isolated=*/false);
}

/// What \p V raises to the upper half, or NoValue.
static ValueId getRaised(const ValueGraph &G, ValueId V) {
  return G[V].Op == ValueOp::Shl && G.getConstant(G[V].Operands[1]) == HalfBits
             ? G[V].Operands[0]
             : NoValue;
}

/// \p V, seen through forwarded loads.
ValueId Solver::getSource(const Shape &S, ValueId V) {
  constexpr unsigned MaxSteps = 8;
  for (unsigned I = 0; I != MaxSteps; ++I)
    V = S.Forwarded.lookup_or(V, V);
  return V;
}

/// The nodes that findFields() and findHalves() look at.
SmallVector<ValueId> Solver::getFieldInputs(const ValueGraph &G, const Shape &S,
                                            ValueId V) {
  const ValueNode &N = G[getSource(S, V)];
  SmallVector<ValueId> Inputs;
  if (N.Op == ValueOp::Load || N.Op == ValueOp::Or)
    for (ValueId Operand : N.Operands)
      Inputs.append({Operand, getRaised(G, Operand)});
  return Inputs;
}

/// 0 or 1, if \p V is the lower or the upper half of its first operand.
std::optional<unsigned> Solver::getTakenHalf(const ValueGraph &G, ValueId V) {
  const ValueNode &N = G[V];
  if (N.Operands.empty() || G[N.Operands[0]].Bits != 2 * HalfBits)
    return std::nullopt;
  std::optional<uint64_t> By = G.getConstant(N.Operands.back());
  if ((N.Op == ValueOp::Trunc && N.Bits == HalfBits) ||
      (N.Op == ValueOp::And && By == UINT32_MAX))
    return 0;
  if (N.Op == ValueOp::LShr && By == HalfBits)
    return 1;
  return std::nullopt;
}

/// The address that \p V is read from, if only smaller fields lie there.
std::optional<Provenance> Solver::findFields(unsigned C, ValueId V,
                                             Task Reader) {
  V = getSource(getShape(C), V);
  const ValueNode &N = getFunction(C).Graph[V];
  Provenance From;
  if (N.Op == ValueOp::Load && !getShape(C).Forwarded.contains(V))
    From = get(C, N.Operands[0]);
  else if (N.Op == ValueOp::Argument)
    From = Provenance::stack(getParameter(C, N.Imm), 64, N.Offset);
  else if (N.Op == ValueOp::CallResult &&
           Contexts[C].Callees[N.Imm] != Context::None)
    From = Provenance::stack(
        getParameter(Contexts[C].Callees[N.Imm], ValueNode::ResultSlot), 64,
        N.Offset);
  if (!From.is(Kind::Stack) || From.Lo != From.Hi)
    return std::nullopt;

  StackObject &Object = Objects[From.Object];
  uint32_t Bytes = N.Bits / 8;
  if (Bytes < 2 || Object.Escaped || Object.Foreign != Obstacle::None)
    return std::nullopt;
  SmallVector<Cell, 4> Cells = Object.read(Place::at(From, Bytes), Reader);
  auto IsField = [&](const Cell &Held) {
    const Place &At = Held.Where;
    return !Held.Value.is(Kind::Unreached) && At.isExact() &&
           At.Bytes < Bytes && At.Lo >= From.Lo &&
           At.Lo + At.Bytes <= From.Lo + Bytes;
  };
  if (Cells.empty() || !all_of(Cells, IsField))
    return std::nullopt;
  return From;
}

/// The two values that \p V packs, if it does.
std::optional<std::array<Provenance, 2>> Solver::findHalves(unsigned C,
                                                            ValueId V) const {
  const ValueGraph &G = getFunction(C).Graph;
  V = getSource(getShape(C), V);
  const ValueNode &N = G[V];
  if (N.Op != ValueOp::Or || N.Bits != 2 * HalfBits)
    return std::nullopt;
  for (unsigned I : {0, 1}) {
    ValueId Upper = getRaised(G, N.Operands[I]);
    const Provenance &Lower = get(C, N.Operands[1 - I]);
    bool Fits = Lower.is(Kind::Shared) ||
                (Lower.is(Kind::Number) &&
                 Lower.Known.countMaxActiveBits() <= HalfBits);
    if (Upper != NoValue && Fits && !get(C, Upper).is(Kind::Unreached) &&
        !get(C, Upper).is(Kind::Stack))
      return std::array{resize(Lower, HalfBits, getRef(C, V)),
                        resize(get(C, Upper), HalfBits, getRef(C, V))};
  }
  return std::nullopt;
}

std::optional<Provenance> Solver::evaluateHalf(unsigned C, ValueId V) {
  const ValueGraph &G = getFunction(C).Graph;
  std::optional<unsigned> Half = getTakenHalf(G, V);
  if (!Half || !get(C, G[V].Operands[0]).is(Kind::Number))
    return std::nullopt;
  Provenance P;
  if (auto Halves = findHalves(C, G[V].Operands[0]))
    P = (*Halves)[*Half];
  else if (auto From = findFields(C, G[V].Operands[0], FirstTask[C] + V))
    P = read(C, V, From->Object,
             Place::at(From->Lo + int64_t(*Half) * HalfBytes, HalfBytes),
             HalfBits);
  else
    return std::nullopt;
  return resize(P, G[V].Bits, getRef(C, V));
}

/// Writes \p V to the stack address \p To.
void Solver::store(unsigned C, Task Self, const Provenance &To, ValueId V) {
  Provenance Value = getBounded(C, V);
  uint32_t Bytes = divideCeil(Value.getBits(), 8);
  if (Value.is(Kind::Number) && To.Lo == To.Hi) {
    if (auto From = findFields(C, V, Self))
      return copy(C, Self, To, *From, Bytes);
    if (auto Halves = findHalves(C, V)) {
      write(C, To.Object, Place::at(To.Lo, HalfBytes), (*Halves)[0]);
      write(C, To.Object, Place::at(To.Lo + HalfBytes, HalfBytes),
            (*Halves)[1]);
      return;
    }
  }
  write(C, To.Object, Place::at(To, Bytes), Value);
}
