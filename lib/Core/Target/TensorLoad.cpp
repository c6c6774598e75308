//===- TensorLoad.cpp - The register layout of tcgen05.ld -----------------===//

#include "TensorLoad.h"
#include <cassert>

using namespace llvm;
using namespace tilefit;

namespace {

struct ShapeLayout {
  StringLiteral Name;
  /// Of one repeat: registers in each thread, and 32-bit columns in each lane.
  unsigned Registers, Columns;
};

} // namespace

/// In the order of TensorShape. The second half of 16x32bx2 lies at a fixed
/// offset from the first, so it moves along with it.
static constexpr ShapeLayout Layouts[] = {
    {"16x64b", 1, 2}, {"16x128b", 2, 4},  {"16x256b", 4, 8},
    {"32x32b", 1, 1}, {"16x32bx2", 1, 1},
};

static const ShapeLayout &getLayout(TensorShape Shape) {
  return Layouts[static_cast<unsigned>(Shape)];
}

std::optional<TensorShape> tilefit::parseTensorShape(StringRef Name) {
  for (const ShapeLayout &Layout : Layouts)
    if (Layout.Name == Name)
      return static_cast<TensorShape>(&Layout - Layouts);
  return std::nullopt;
}

StringRef tilefit::toString(TensorShape Shape) { return getLayout(Shape).Name; }

unsigned TensorLoad::getRegistersPerRepeat() const {
  return getLayout(Shape).Registers;
}

unsigned TensorLoad::getColumnsPerRepeat() const {
  return getLayout(Shape).Columns * (Packed ? 2 : 1);
}

TensorChunk tilefit::getChunk(const TensorLoad &Load, unsigned FirstRegister,
                              unsigned NumRegisters) {
  unsigned PerRepeat = Load.getRegistersPerRepeat();
  assert(FirstRegister % PerRepeat == 0 && NumRegisters % PerRepeat == 0 &&
         "a chunk consists of whole repeats");
  return {FirstRegister, NumRegisters, NumRegisters / PerRepeat,
          FirstRegister / PerRepeat * Load.getColumnsPerRepeat()};
}
