//===- StackObject.cpp - What a stack object may hold ---------------------===//

#include "StackObject.h"

using namespace llvm;
using namespace tilefit::locality;

static constexpr unsigned MaxModulusBits = 30;
static constexpr unsigned MaxInexactCells = 512;

Place Place::at(int64_t Offset, uint32_t Bytes) {
  uint32_t Modulus = 1U << MaxModulusBits;
  return {Offset, Offset, Modulus, uint32_t(Offset) & (Modulus - 1), Bytes};
}

Place Place::at(const Provenance &Address, uint32_t Bytes) {
  if (Address.Lo == Address.Hi)
    return at(Address.Lo, Bytes);
  const KnownBits &Known = Address.Known;
  uint32_t Modulus =
      1U << std::min((Known.Zero | Known.One).countr_one(), MaxModulusBits);
  uint32_t Residue = Known.One.getZExtValue() & (Modulus - 1);
  return {Address.Lo, Address.Hi, Modulus, Residue, Bytes};
}

Place::Overlap Place::getOverlap(const Place &Other) const {
  if (Hi + Bytes <= Other.Lo || Other.Hi + Other.Bytes <= Lo)
    return Overlap::None;
  // The nearest that Other can start after this, and this after Other.
  uint32_t Period = std::min(Modulus, Other.Modulus);
  uint32_t Ahead = (Other.Residue - Residue) & (Period - 1);
  if (Ahead == 0)
    return Bytes == Other.Bytes && Bytes <= Period ? Overlap::Whole
                                                   : Overlap::Partial;
  return Ahead < Bytes || Period - Ahead < Other.Bytes ? Overlap::Partial
                                                       : Overlap::None;
}

static bool isScalar(const Place &Where) {
  return Where.isExact() && Where.Bytes <= 8;
}

static int64_t getWord(const Place &Where) { return Where.Lo >> 3; }

Cell &StackObject::getCell(const Place &Where, bool IsForeign, bool &Created) {
  Bucket &Home = isScalar(Where) ? Words[getWord(Where)] : Rest;
  Created = false;
  for (unsigned I : Home.Cells)
    if (Cells[I].Where == Where &&
        Cells[I].Value.is(Provenance::Kind::Unreached) == IsForeign)
      return Cells[I];
  Created = true;
  Home.Cells.push_back(Cells.size());
  return Cells.emplace_back(Cell{Where, {}});
}

SmallVector<Cell, 4> StackObject::read(const Place &Where, Task Reader) {
  Readers.insert(Reader);
  SmallVector<Cell, 4> Found;
  auto Collect = [&](const Cell &C) {
    if (C.Where.getOverlap(Where) != Place::Overlap::None)
      Found.push_back(C);
  };
  if (!isScalar(Where)) {
    Rest.Readers.insert(Reader);
    for_each(Cells, Collect);
    return Found;
  }
  Words[getWord(Where)].Readers.insert(Reader);
  for (int64_t Step : {-1, 0, 1})
    if (auto It = Words.find(getWord(Where) + Step); It != Words.end())
      for (unsigned I : It->second.Cells)
        Collect(Cells[I]);
  for (unsigned I : Rest.Cells)
    Collect(Cells[I]);
  return Found;
}

void StackObject::forEachReader(const Place &Where,
                                function_ref<void(Task)> Visit) const {
  if (!isScalar(Where)) {
    for_each(Readers, Visit);
    return;
  }
  for (int64_t Step : {-1, 0, 1})
    if (auto It = Words.find(getWord(Where) + Step); It != Words.end())
      for_each(It->second.Readers, Visit);
  for_each(Rest.Readers, Visit);
}

bool StackObject::isCrowded() const {
  return Rest.Cells.size() > MaxInexactCells;
}
