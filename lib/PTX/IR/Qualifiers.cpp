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

static TypeInfo getType(StringRef Qualifier) {
  using enum TypeInfo::Kind;
  return StringSwitch<TypeInfo>(Qualifier)
      .Case("pred", {Integer, 1})
      .Cases({"b8", "s8", "u8"}, {Integer, 8})
      .Cases({"b16", "s16", "u16"}, {Integer, 16})
      .Cases({"b32", "s32", "u32"}, {Integer, 32})
      .Cases({"b64", "s64", "u64"}, {Integer, 64})
      .Case("b128", {Integer, 128})
      .Cases({"s16x2", "u16x2", "s8x4", "u8x4"}, {PackedIntegers, 32})
      .Case("e2m1x2", {Float, 8})
      .Cases({"f16", "bf16", "e2m1x4"}, {Float, 16})
      .Cases({"e4m3x2", "e5m2x2", "e2m3x2", "e3m2x2"}, {Float, 16})
      .Cases({"ue8m0x2", "ue5m3x2", "s2f6x2"}, {Float, 16})
      .Cases({"f32", "tf32", "f16x2", "bf16x2"}, {Float, 32})
      .Cases({"e4m3x4", "e5m2x4", "e2m3x4", "e3m2x4"}, {Float, 32})
      .Cases({"ue8m0x4", "e2m1p4x4"}, {Float, 32})
      .Cases({"f64", "f32x2"}, {Float, 64})
      .Default({});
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
