//===- Qualifiers.cpp - What the words of a mnemonic mean -----------------===//

#include "Qualifiers.h"
#include "Instructions.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

struct TypeInfo {
  enum class Kind : uint8_t { None, Integer, PackedIntegers, Float };
  Kind What = Kind::None;
  unsigned Bits = 0;
};

} // namespace

/// A word of up to 8 characters as a number, to switch on; 0 for a longer one.
static constexpr uint64_t pack(std::string_view Word) {
  uint64_t Packed = 0;
  if (Word.size() <= sizeof Packed)
    for (uint8_t C : Word)
      Packed = Packed << 8 | C;
  return Packed;
}

/// Every pass asks this of every qualifier.
static TypeInfo getType(StringRef Qualifier) {
  using enum TypeInfo::Kind;
  switch (pack(Qualifier)) {
  case pack("pred"):
    return {Integer, 1};
  case pack("b8"):
  case pack("s8"):
  case pack("u8"):
    return {Integer, 8};
  case pack("b16"):
  case pack("s16"):
  case pack("u16"):
    return {Integer, 16};
  case pack("b32"):
  case pack("s32"):
  case pack("u32"):
    return {Integer, 32};
  case pack("b64"):
  case pack("s64"):
  case pack("u64"):
    return {Integer, 64};
  case pack("b128"):
    return {Integer, 128};
  case pack("s16x2"):
  case pack("u16x2"):
  case pack("s8x4"):
  case pack("u8x4"):
    return {PackedIntegers, 32};
  case pack("e2m1x2"):
    return {Float, 8};
  case pack("f16"):
  case pack("bf16"):
  case pack("e2m1x4"):
  case pack("e4m3x2"):
  case pack("e5m2x2"):
  case pack("e2m3x2"):
  case pack("e3m2x2"):
  case pack("ue8m0x2"):
  case pack("ue5m3x2"):
  case pack("s2f6x2"):
    return {Float, 16};
  case pack("f32"):
  case pack("tf32"):
  case pack("f16x2"):
  case pack("bf16x2"):
  case pack("e4m3x4"):
  case pack("e5m2x4"):
  case pack("e2m3x4"):
  case pack("e3m2x4"):
  case pack("ue8m0x4"):
  case pack("e2m1p4x4"):
    return {Float, 32};
  case pack("f64"):
  case pack("f32x2"):
    return {Float, 64};
  default:
    return {};
  }
}

unsigned ptx::getTypeBits(StringRef Qualifier) {
  return getType(Qualifier).Bits;
}

bool ptx::isIntegerType(StringRef Qualifier) {
  return getType(Qualifier).What == TypeInfo::Kind::Integer;
}

bool ptx::isFloatType(StringRef Qualifier) {
  return getType(Qualifier).What == TypeInfo::Kind::Float;
}

std::optional<MemorySpace> ptx::getSpace(StringRef Qualifier) {
  return StringSwitch<std::optional<MemorySpace>>(Qualifier)
      .Case("global", MemorySpace::Global)
      .Cases({"shared", "shared::cta", "shared::cluster"}, MemorySpace::Shared)
      .Case("local", MemorySpace::Local)
      .Case("const", MemorySpace::Const)
      .Cases({"param", "param::entry", "param::func"}, MemorySpace::Param)
      .Default(std::nullopt);
}

std::optional<unsigned> ptx::parseLanes(StringRef Qualifier) {
  if (Qualifier == "v2" || Qualifier == "v4" || Qualifier == "v8")
    return Qualifier[1] - '0';
  return std::nullopt;
}

std::optional<unsigned> ptx::parseRepeats(StringRef Qualifier) {
  uint8_t Repeats = 0;
  if (!Qualifier.consume_front("x") || Qualifier.getAsInteger(10, Repeats) ||
      !isPowerOf2_32(Repeats))
    return std::nullopt;
  return Repeats;
}

bool ptx::isStrongOrdering(StringRef Qualifier) {
  return StringSwitch<bool>(Qualifier)
      .Cases({"volatile", "relaxed", "acquire", "release", "mmio"}, true)
      .Default(false);
}

bool ptx::isTensorLoadQualifier(StringRef Qualifier) {
  return parseTensorShape(Qualifier) || parseRepeats(Qualifier) ||
         StringSwitch<bool>(Qualifier)
             .Cases({"ld", "sync", "aligned", "pack::16b", "b32"}, true)
             .Default(false);
}
