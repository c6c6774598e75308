//===- TensorLoad.h - The register layout of tcgen05.ld ---------*- C++ -*-===//
//
// A load of `.xN` repeats its shape N times along the columns of tensor memory
// and lists its registers in that order. Any aligned run of repeats is
// therefore a load of the same shape at a later column.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_TARGET_TENSORLOAD_H
#define TILEFIT_LIB_CORE_TARGET_TENSORLOAD_H

#include "llvm/ADT/StringRef.h"
#include <cstdint>
#include <optional>

namespace tilefit {

enum class TensorShape : uint8_t {
  S16x64b,
  S16x128b,
  S16x256b,
  S32x32b,
  S16x32bx2
};

/// Reads a shape as PTX writes it: "32x32b".
std::optional<TensorShape> parseTensorShape(llvm::StringRef Name);
llvm::StringRef toString(TensorShape Shape);

struct TensorLoad {
  TensorShape Shape = TensorShape::S32x32b;
  /// N in `.xN`.
  unsigned Repeats = 1;
  /// `.pack::16b`, which takes two columns for each register.
  bool Packed = false;

  unsigned getRegistersPerRepeat() const;
  unsigned getColumnsPerRepeat() const;
  unsigned getNumRegisters() const { return Repeats * getRegistersPerRepeat(); }
};

/// A part of a load, itself a load with the same shape and other operands.
struct TensorChunk {
  /// The chunk's place among the registers of the whole load.
  unsigned FirstRegister = 0, NumRegisters = 0;
  /// N in the chunk's `.xN`.
  unsigned Repeats = 0;
  /// What to add to the address of the whole load.
  unsigned ColumnOffset = 0;
};

TensorChunk getChunk(const TensorLoad &Load, unsigned FirstRegister,
                     unsigned NumRegisters);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_TARGET_TENSORLOAD_H
