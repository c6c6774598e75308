//===- Provenance.cpp - The lattice ---------------------------------------===//

#include "Provenance.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::locality;
using Kind = Provenance::Kind;

/// Known bits settle within 64 changes. What still grows after that is widened.
static constexpr unsigned MaxChanges = 72;

Provenance Provenance::number(unsigned Bits, Obstacle Why, NodeRef At) {
  Provenance P;
  P.What = Kind::Number;
  P.Known = KnownBits(Bits);
  P.Blame = {Why, At};
  return P;
}

Provenance Provenance::constant(unsigned Bits, uint64_t Value, NodeRef At) {
  Provenance P = number(Bits, Obstacle::NoAddress, At);
  P.Known = KnownBits::makeConstant(APInt(Bits, Value));
  P.Scale = getMagnitude(P.Known);
  unsigned Length = bit_width(Value);
  if (Length > 8 && Length < Bits && Value >> (Length - 8) == 0xFF) {
    P.LowBits = Length;
    P.LowScale = (uint64_t(1) << Length) - Value;
  }
  return P;
}

Provenance Provenance::local(Kind What, unsigned Bits) {
  Provenance P;
  P.What = What;
  P.Known = KnownBits(Bits);
  P.Known.makeNonNegative();
  P.Hi = MaxSharedBytes - 1;
  P.Ranked = RankMask;
  return P;
}

Provenance Provenance::stack(unsigned Object, unsigned Bits, int64_t Offset) {
  Provenance P;
  P.What = Kind::Stack;
  P.Object = Object;
  P.Known = KnownBits::makeConstant(APInt(Bits, Offset, /*isSigned=*/true));
  P.Lo = P.Hi = Offset;
  return P;
}

bool Provenance::mayNamePeer() const {
  return (is(Kind::Number) && Blame.getAnswer() == Locality::Peer) ||
         (Ranked && isLarge());
}

std::optional<Provenance> Provenance::movedBy(const Range &By) const {
  Int128 Unit = Int128(1) << Shift;
  Int128 NewLo = Lo + By.Lo * Unit, NewHi = Hi + By.Hi * Unit;
  if (!isAddress() || NewLo < MinOffset || NewHi >= WindowSize)
    return std::nullopt;
  Provenance P = *this;
  P.Lo = NewLo;
  P.Hi = NewHi;
  if (P.Lo < 0)
    P.Known.resetAll();
  // The next offset may finish what a large one began.
  if (P.Hi >= 4 * MaxSharedBytes)
    P.Scale = WindowSize;
  return P;
}

Provenance Provenance::asNumber(Obstacle Why, NodeRef At) const {
  if (is(Kind::Number))
    return *this;
  Provenance P = number(getBits(), Why, At);
  P.Ranked = is(Kind::Stack) ? RankMask : Ranked;
  P.HoldsAddress = isAddress();
  P.Wide = Wide;
  if (!is(Kind::Stack))
    P.Known = Known;
  return P;
}

bool Provenance::join(const Provenance &Other, NodeRef At) {
  if (Other.is(Kind::Unreached))
    return false;
  if (is(Kind::Unreached)) {
    *this = Other;
    Changes = 0;
    return true;
  }

  bool Alike = isLike(Other);
  Provenance New = Alike ? *this : asNumber(Obstacle::NoAddress, At);
  Provenance In = Alike ? Other : Other.asNumber(Obstacle::NoAddress, At);
  New.Known = New.Known.intersectWith(In.Known);
  New.Lo = std::min(New.Lo, In.Lo);
  New.Hi = std::max(New.Hi, In.Hi);
  New.TypeAlone |= In.TypeAlone;
  New.Wide |= In.Wide;
  New.Ranked |= In.Ranked;
  New.HoldsAddress |= In.HoldsAddress;
  New.LowScale = std::max(New.getLowScale(), In.getLowScale());
  New.LowBits = std::min(New.LowBits, In.LowBits);
  New.Scale = std::max(New.Scale, In.Scale);
  if (In.Blame.Why > New.Blame.Why)
    New.Blame = In.Blame;
  if (isLike(New) && Known == New.Known && Lo == New.Lo && Hi == New.Hi &&
      Ranked == New.Ranked && Scale == New.Scale && LowBits == New.LowBits &&
      getLowScale() == New.getLowScale() && Blame.Why == New.Blame.Why &&
      TypeAlone == New.TypeAlone && Wide == New.Wide &&
      HoldsAddress == New.HoldsAddress)
    return false;

  New.Changes = std::min(Changes + 1U, MaxChanges);
  if (New.Changes == MaxChanges) {
    if (New.Scale > Scale)
      New.Scale = UINT64_MAX;
    if (New.LowScale > getLowScale())
      New.LowScale = UINT64_MAX;
    bool Grew = New.Lo < Lo || New.Hi > Hi;
    if (Grew && New.is(Kind::Stack)) {
      New.Lo = New.Lo < Lo ? -Unbounded : Lo;
      New.Hi = New.Hi > Hi ? Unbounded : Hi;
    } else if (Grew && !New.is(Kind::Number)) {
      New.Lo = New.Lo < 0 ? MinOffset : 0;
      New.Hi = WindowSize - 1;
    }
  }
  *this = New;
  return true;
}
