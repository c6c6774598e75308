//===- InstructionOps.cpp - A PTX instruction in the planner's terms ------===//

#include "PTX/IR/Instructions.h"
#include "PTX/IR/Qualifiers.h"
#include "PTX/IR/SpecialRegisters.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

static bool isOneOf(const Statement &S,
                    std::initializer_list<StringRef> Opcodes) {
  return is_contained(Opcodes, S.Opcode);
}

/// Whether \p O is the bits of a float or a double other than 1 and -1.
static bool isOtherThanOne(const Operand &O) {
  return O.is(Operand::Kind::Integer) &&
         (O.Text.starts_with_insensitive("0f")
              ? (O.Value & INT32_MAX) != 0x3F800000
              : O.Text.starts_with_insensitive("0d") &&
                    (O.Value & INT64_MAX) != 0x3FF0000000000000);
}

/// Whether \p S combines parts of values, as it does to give erf its sign.
static bool takesOnlyHighBits(const Statement &S) {
  // A value that is put together again needs these from somewhere.
  constexpr uint64_t LowestFloatBits = 0x0001000100010001;
  if (S.is("copysign"))
    return S.Operands.size() == 3 && S.Operands[1].Text != S.Operands[2].Text;
  return S.is("and") && any_of(S.Operands, [&](const Operand &O) {
           return O.is(Operand::Kind::Integer) &&
                  !(O.Value & (S.has("b64") ? LowestFloatBits
                                            : uint32_t(LowestFloatBits)));
         });
}

static FusionRole getFusionRole(const Statement &S, Effect Effects) {
  // ptxas may inline the callee.
  if (S.is("call") && Effects != Effect::Abort)
    return FusionRole::Product | FusionRole::Sum;
  if (Effects != Effect::None && !S.is("shfl"))
    return FusionRole::None;
  if (isOneOf(S, {"cos", "ex2", "fma", "lg2", "rsqrt", "set", "setp", "sin",
                  "sqrt", "tanh", "testp"}))
    return FusionRole::None;
  if (takesOnlyHighBits(S))
    return FusionRole::None;
  if (none_of(S.Qualifiers, isFloatType))
    return FusionRole::Move;

  // A stated rounding forbids fusion, which ptxas 13.0 ignores for .f32x2.
  bool IsRounded = (S.has("rn") || S.has("rz") || S.has("rm") || S.has("rp")) &&
                   !S.has("f32x2");
  auto Unless = [](bool Condition, FusionRole Role) {
    return Condition ? FusionRole::None : Role;
  };
  if (isOneOf(S, {"add", "sub"}))
    return Unless(IsRounded, FusionRole::Sum);
  // A division ends in a multiply, and so does an rcp that handles subnormals.
  if (isOneOf(S, {"div", "mul"}))
    return Unless(IsRounded, FusionRole::Product) |
           Unless(any_of(S.Operands, isOtherThanOne), FusionRole::Move);
  if (S.is("rcp"))
    return Unless(IsRounded || S.has("ftz"), FusionRole::Product);
  // ptxas sees through more than moves: max(x, x), for one.
  bool Converts =
      S.is("cvt") && !all_equal(make_filter_range(S.Qualifiers, getTypeBits));
  return Unless(Converts, FusionRole::Move);
}

static bool isUniform(const Statement &S, const InstructionInfo &Info) {
  bool ReadsCommonMemory = Info.Effects == Effect::Read &&
                           isOneOf(S, {"ld", "ldu"}) &&
                           !mayOverlap(Info.Space, MemorySpace::Local);
  bool Uniform = ReadsCommonMemory || Info.Effects == PartialBarrierEffects ||
                 (Info.Effects == Effect::None && !S.has("local"));
  return Uniform && areSpecialRegistersUniform(S);
}

static hash_code hashOperand(const Operand &O) {
  hash_code Hash = hash_combine(O.Value, O.Negated);
  if (O.Elements.empty() && !(O.Sym && O.Sym->isRegister()))
    return hash_combine(Hash, O.is(Operand::Kind::Integer) ? "" : O.Text);
  for (const Operand &Element : O.Elements)
    Hash = hash_combine(Hash, hashOperand(Element));
  return Hash;
}

static size_t getKey(const Statement &S, Effect Effects) {
  if (Effects != Effect::None && Effects != Effect::Read)
    return DrainOp::UniqueKey;
  if (isOneOf(S, {"mov", "neg"}) &&
      all_of(S.Operands, [](const Operand &O) { return O.getRegister(); }))
    return DrainOp::CopyKey;
  size_t Key = hash_combine(S.Opcode, S.Qualifiers);
  for (const Operand &O : S.Operands)
    Key += hashOperand(O);
  return Key;
}

DrainOp ptx::describeForDrains(const Statement &S,
                               const InstructionInfo &Info) {
  return {.Effects = Info.Effects,
          .Space = Info.Space,
          .Narrows = isNarrowing(S),
          .IsFence = isSchedulingFence(S),
          .Predicated = S.Guard != nullptr || S.is("brx") || hidesBranch(S),
          .IsUniform = isUniform(S, Info),
          .Polls = S.is("atom") ||
                   (S.is("ld") && hasAny(Info.Effects, Effect::Order)),
          .Fusion = getFusionRole(S, Info.Effects),
          .Key = getKey(S, Info.Effects)};
}
