//===- InstructionLowering.cpp - One instruction's nodes ------------------===//

#include "InstructionLowering.h"
#include "PTX/IR/Qualifiers.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

/// Whether lowerScalar gives \p Qualifier its meaning. Any other, such as .sat,
/// makes the result opaque.
static bool isScalarQualifier(StringRef Qualifier) {
  return isIntegerType(Qualifier) || getSpace(Qualifier) ||
         is_contained<StringRef>({"lo", "hi", "wide", "cc", "to", "sync", "idx",
                                  "up", "down", "bfly"},
                                 Qualifier);
}

/// Whether \p S, which has no exact meaning here, may put a bit of an input in
/// any place of its result.
static bool permutesBits(const Statement &S, ArrayRef<StringRef> Types) {
  // Video instructions select bytes.
  if (S.Opcode.starts_with("v"))
    return S.Opcode != "vote";
  // No coefficient is followed through floating point.
  if (S.Opcode == "cvt")
    return Types.size() == 2 && isIntegerType(Types[0]) &&
           !isIntegerType(Types[1]);
  // Those that move bits, then those that multiply.
  return is_contained<StringRef>({"bfi", "bmsk", "brev", "mov", "movmatrix",
                                  "prmt", "shf", "shl", "spdecompress", "clmad",
                                  "dp2a", "dp4a", "mad", "mad24", "madc", "mma",
                                  "mul", "mul24", "wmma"},
                                 S.Opcode) &&
         all_of(Types, isIntegerType);
}

InstructionLowering::InstructionLowering(ValueBuilder &Builder,
                                         const Statement &S)
    : Builder(Builder), Graph(Builder.Graph), S(S), Info(Builder.getInfo(S)),
      Origin(Builder.getOrigin(S)),
      Types(make_filter_range(S.Qualifiers, getTypeBits)) {
  if (Info.HasResult) {
    const Operand &First = S.Operands[0];
    bool Several = is_contained(
        {Operand::Kind::Vector, Operand::Kind::Pair, Operand::Kind::List},
        First.What);
    Targets = Several ? First.Elements : ArrayRef(First);
  }
  if (!Types.empty()) {
    Bits = getTypeBits(Types[0]);
    Signed = Types[0].starts_with("s");
  }
}

ValueId InstructionLowering::get(unsigned I, unsigned Width) {
  const Operand &O = S.Operands[I];
  // A floating-point constant of the other width is converted, not cut.
  if (O.is(Operand::Kind::Integer) &&
      O.Text.ltrim("+( ").starts_with_insensitive(Width == 64 ? "0f" : "0d"))
    return Builder.getUnknown(S, Width, {});
  return Builder.read(S, O, Width);
}

SmallVector<ValueId, 2> InstructionLowering::run() {
  auto IsPlain = [](const Operand &O) {
    if (!O.is(Operand::Kind::Name))
      return O.is(Operand::Kind::Sink);
    return !O.Partial && !isCompoundRegister(*O.Sym);
  };
  Values Results;
  if (!Targets.empty() && all_of(Targets, IsPlain))
    Results = lower();
  if (Results.size() != Targets.size() || Results.empty())
    return lowerOpaque();
  for (auto [Target, V] : zip(Targets, Results))
    if (Target.Sym && Target.Sym->isRegister())
      Builder.define(
          S, *Target.Sym,
          Graph.resize(V, Builder.getWidth(*Target.Sym), Signed, Origin));
  return Results;
}

InstructionLowering::Values InstructionLowering::lowerOpaque() {
  OpaqueSource Source = OpaqueSource::Instruction;
  if (hasAny(Info.Effects, Effect::Read | Effect::Write | Effect::TensorRead))
    Source = OpaqueSource::Memory;
  else if (permutesBits(S, Types))
    Source = OpaqueSource::Permutation;
  else if (is_contained<StringRef>({"bfind", "clz", "fns", "popc"}, S.Opcode))
    // Under a guard, or in part of a register, the old value may survive.
    Source = !S.Guard && Targets.size() == 1 && Targets[0].getRegister()
                 ? OpaqueSource::BitCount
                 : OpaqueSource::Permutation;

  // What is read from memory does not derive from its address.
  SmallVector<ValueId> Inputs;
  for (const Operand &O : S.Operands.drop_front(Info.HasResult))
    if (!O.is(Operand::Kind::Address) && S.Opcode != "call")
      O.forEachName([&](const Operand &Name) {
        Inputs.push_back(Builder.readName(S, Name, 0));
      });
  if (Source == OpaqueSource::Instruction && Bits > 1 && Bits <= 64 &&
      isIntegerType(Types[0]))
    for (const Operand &O : S.Operands)
      if (O.is(Operand::Kind::Integer) ||
          (O.is(Operand::Kind::Other) && O.Elements.empty()))
        Inputs.push_back(Builder.read(S, O, Bits));
  if (!Info.Known || S.has("pack"))
    Inputs.push_back(Graph.addOpaque(64, OpaqueSource::Permutation, Origin));
  if (S.Opcode == "getctarank")
    Inputs.push_back(Graph.add(ValueOp::ClusterRank, 32, {}, Origin));
  if (S.Opcode == "mapa")
    Inputs.push_back(Graph.add(ValueOp::MapToPeer, 64, {}, Origin));

  SmallVector<const Symbol *> Written;
  forEachDef(S, Info, [&](const Symbol &Reg, bool Whole) {
    Written.push_back(&Reg);
    if (!Whole)
      Inputs.push_back(Builder.readRegister(S, Reg));
  });
  // One node in between keeps an instruction with many of both linear.
  if (Written.size() > 1 && Inputs.size() > 1)
    Inputs = {Graph.addOpaque(64, Source, Origin, Inputs)};
  Values Results;
  for (const Symbol *Reg : Written) {
    Results.push_back(
        Graph.addOpaque(Builder.getWidth(*Reg), Source, Origin, Inputs));
    Builder.getWritten(*Reg, Builder.getIndex(S)) = Results.back();
  }
  if (Written.empty())
    Results.push_back(Graph.addOpaque(64, Source, Origin, Inputs));
  return Results;
}

InstructionLowering::Values InstructionLowering::lower() {
  if (S.Opcode == "call")
    return lowerCall();
  if (!Bits || Bits > 64)
    return {};
  if (S.Opcode == "ld" || S.Opcode == "ldu")
    return lowerLoad();
  if (is("mov", 2))
    return lowerMove();
  if (is("selp", 4) && S.Qualifiers.size() == 1)
    return {
        Graph.add(ValueOp::Select, Bits, {get(3, 1), get(1), get(2)}, Origin)};
  if (is("slct", 4))
    return {Graph.add(
        ValueOp::Select, Bits,
        {Graph.addOpaque(1, OpaqueSource::Instruction, Origin), get(1), get(2)},
        Origin)};
  if (S.Opcode == "setp")
    return lowerCompare();

  ValueId V = all_of(S.Qualifiers, isScalarQualifier) ? lowerScalar() : NoValue;
  if (V == NoValue)
    return {};
  // The predicate beside a shuffle's result.
  if (S.Operands[0].is(Operand::Kind::Pair))
    return {V, Graph.addOpaque(1, OpaqueSource::Instruction, Origin)};
  return {V};
}

InstructionLowering::Values InstructionLowering::lowerCall() {
  if (Builder.Asm)
    return {};
  Values Results;
  for (auto [I, Target] : enumerate(Targets)) {
    if (!Target.getRegister())
      return {};
    Results.push_back(Graph.add(ValueOp::CallResult,
                                Builder.getWidth(*Target.Sym), {}, Origin,
                                Builder.CallNumbers.at(&S)));
    Graph[Results.back()].Offset = 8 * I;
  }
  return Results;
}

InstructionLowering::Values InstructionLowering::lowerLoad() {
  if (!Info.Address || Info.Address->Elements.size() != 1)
    return {};
  const Function &F = Builder.F;
  const Operand &Where = Info.Address->Elements[0];
  const auto *Param = find(F.Params, Where.Sym);
  bool ReadsArgument = Param != F.Params.end() && !Where.Sym->isRegister() &&
                       isUInt<24>(Where.Value);
  ValueId Base = ReadsArgument ? NoValue : Builder.read(S, Where, 0);

  Values Results;
  for (unsigned I = 0; I != Targets.size(); ++I) {
    unsigned Offset = I * Bits / 8;
    if (ReadsArgument) {
      ValueId V = Graph.add(ValueOp::Argument, Bits, {}, Origin,
                            Param - F.Params.begin());
      Graph[V].Offset = Where.Value + Offset;
      Graph[V].Uniform = F.IsKernel;
      Results.push_back(V);
      continue;
    }
    ValueId Address = Offset ? make(ValueOp::Add, Base,
                                    Graph.addConstant(Graph[Base].Bits, Offset))
                             : Base;
    Results.push_back(
        Graph.add(ValueOp::Load, Bits, Address, Origin, 0, Info.Space));
  }
  return Results;
}

InstructionLowering::Values InstructionLowering::lowerMove() {
  if (S.Qualifiers.size() != 1)
    return {};
  const Operand &From = S.Operands[1];
  if (!From.is(Operand::Kind::Vector)) {
    ValueId Whole = get(1);
    unsigned Width = Bits / Targets.size();
    Values Parts;
    for (unsigned I = 0; Width && I != Targets.size(); ++I)
      Parts.push_back(Graph.resize(
          I ? make(ValueOp::LShr, Whole, constant(I * Width)) : Whole, Width,
          false, Origin));
    return Parts;
  }

  if (From.Elements.empty() || From.Elements.size() > Bits)
    return {};
  unsigned Width = Bits / From.Elements.size();
  ValueId Whole = NoValue;
  for (auto [I, Element] : enumerate(From.Elements)) {
    ValueId Part =
        Graph.resize(Builder.read(S, Element, Width), Bits, false, Origin);
    Whole = I ? make(ValueOp::Or, Whole,
                     make(ValueOp::Shl, Part, constant(I * Width)))
              : Part;
  }
  return {Whole};
}

InstructionLowering::Values InstructionLowering::lowerCompare() {
  if (S.Operands.size() != 3 || S.Qualifiers.size() != 2 ||
      !isIntegerType(Types[0]))
    return {};
  StringRef Test = S.Qualifiers[S.Qualifiers[0] == Types[0]];
  ValueOp Less = Signed ? ValueOp::SLt : ValueOp::ULt;
  ValueOp NoMore = Signed ? ValueOp::SLe : ValueOp::ULe;
  ValueOp Op = StringSwitch<ValueOp>(Test)
                   .Case("eq", ValueOp::Eq)
                   .Case("ne", ValueOp::Ne)
                   .Cases({"lt", "gt"}, Less)
                   .Cases({"le", "ge"}, NoMore)
                   .Cases({"lo", "hi"}, ValueOp::ULt)
                   .Cases({"ls", "hs"}, ValueOp::ULe)
                   .Default(ValueOp::Opaque);
  if (Op == ValueOp::Opaque)
    return {};
  bool Swapped = Test.starts_with("g") || Test.starts_with("h");
  Values Results{
      Graph.add(Op, 1, {get(1 + Swapped), get(2 - Swapped)}, Origin)};
  if (Targets.size() == 2)
    Results.push_back(make(ValueOp::Xor, Results[0], Graph.addConstant(1, 1)));
  return Results;
}

ValueId InstructionLowering::lowerMultiply() {
  bool Wide = S.has("wide");
  if (Wide && Bits > 32)
    return NoValue;
  ValueId A = get(1), B = get(2);
  if (Wide) {
    A = Graph.resize(A, 2 * Bits, Signed, Origin);
    B = Graph.resize(B, 2 * Bits, Signed, Origin);
  }
  ValueOp High = Signed ? ValueOp::MulHiS : ValueOp::MulHiU;
  ValueId Product = make(S.has("hi") ? High : ValueOp::Mul, A, B);
  return S.Opcode == "mul"
             ? Product
             : make(ValueOp::Add, Product, get(3, Graph[Product].Bits));
}

ValueId InstructionLowering::lowerBitField() {
  std::optional<uint64_t> Start =
      Graph.getConstant(get(S.Operands.size() - 2, 32));
  std::optional<uint64_t> Length =
      Graph.getConstant(get(S.Operands.size() - 1, 32));
  if (!Start || !Length || !*Length || *Start + *Length > Bits)
    return NoValue;
  uint64_t Mask = maskTrailingOnes<uint64_t>(*Length);
  if (S.Opcode == "bfi") {
    ValueId Field =
        make(ValueOp::Shl, make(ValueOp::And, get(1), constant(Mask)),
             constant(*Start));
    return make(ValueOp::Or,
                make(ValueOp::And, get(2), constant(~(Mask << *Start))), Field);
  }
  if (!Signed)
    return make(ValueOp::And, make(ValueOp::LShr, get(1), constant(*Start)),
                constant(Mask));
  return make(ValueOp::AShr,
              make(ValueOp::Shl, get(1), constant(Bits - *Start - *Length)),
              constant(Bits - *Length));
}

/// As an xor of ands, in which a swizzle's `a ^ (b & c)` stays as it was.
ValueId InstructionLowering::lowerLookupTable() {
  std::optional<uint64_t> Table = Graph.getConstant(get(4, 8));
  if (!Table)
    return NoValue;
  uint64_t Terms = *Table;
  Terms ^= (Terms & 0x55) << 1;
  Terms ^= (Terms & 0x33) << 2;
  Terms ^= (Terms & 0x0F) << 4;
  ValueId Inputs[] = {get(3), get(2), get(1)};
  ValueId Sum = constant(0);
  for (unsigned Term = 0; Term != 8; ++Term) {
    if (!(Terms >> Term & 1))
      continue;
    ValueId Product = constant(~uint64_t(0));
    for (auto [I, Input] : enumerate(Inputs))
      if (Term >> I & 1)
        Product = make(ValueOp::And, Product, Input);
    Sum = make(ValueOp::Xor, Sum, Product);
  }
  return Sum;
}

ValueId InstructionLowering::lowerPermute() {
  // The top bit of a selector asks for its byte's sign.
  std::optional<uint64_t> Selectors = Graph.getConstant(get(3));
  if (!Selectors || *Selectors & 0x8888)
    return NoValue;
  ValueId Sources[] = {get(1), get(2)};
  ValueId Whole = constant(0);
  for (unsigned I = 0; I != 4; ++I) {
    unsigned Pick = *Selectors >> 4 * I & 7;
    ValueId Byte =
        make(ValueOp::And,
             make(ValueOp::LShr, Sources[Pick / 4], constant(Pick % 4 * 8)),
             constant(0xFF));
    Whole = make(ValueOp::Or, Whole, make(ValueOp::Shl, Byte, constant(8 * I)));
  }
  return Whole;
}

ValueId InstructionLowering::lowerShuffle() {
  std::optional<uint64_t> Lane = Graph.getConstant(get(2, 32));
  bool Broadcast = S.has("idx") && Lane &&
                   Graph.getConstant(get(3, 32)) == 31 &&
                   Graph.getConstant(get(4, 32)) == UINT32_MAX;
  return Graph.addShuffle(get(1), S.has("idx"), Broadcast ? Lane : std::nullopt,
                          Origin);
}

ValueId InstructionLowering::lowerScalar() {
  ValueOp Binary = StringSwitch<ValueOp>(S.Opcode)
                       .Case("add", ValueOp::Add)
                       .Case("sub", ValueOp::Sub)
                       .Case("and", ValueOp::And)
                       .Case("or", ValueOp::Or)
                       .Case("xor", ValueOp::Xor)
                       .Case("div", Signed ? ValueOp::SDiv : ValueOp::UDiv)
                       .Case("rem", Signed ? ValueOp::SRem : ValueOp::URem)
                       .Case("min", Signed ? ValueOp::SMin : ValueOp::UMin)
                       .Case("max", Signed ? ValueOp::SMax : ValueOp::UMax)
                       .Default(ValueOp::Opaque);
  if (Binary != ValueOp::Opaque && S.Operands.size() == 3)
    return make(Binary, get(1), get(2));
  if (is("shl", 3))
    return make(ValueOp::Shl, get(1), get(2, 32));
  if (is("shr", 3))
    return make(Signed ? ValueOp::AShr : ValueOp::LShr, get(1), get(2, 32));
  if (is("not", 2))
    return make(ValueOp::Xor, get(1), constant(~uint64_t(0)));
  if (is("neg", 2))
    return make(ValueOp::Sub, constant(0), get(1));
  if (is("mul", 3) || is("mad", 4))
    return lowerMultiply();
  if (is("bfe", 4) || is("bfi", 5))
    return lowerBitField();
  if (is("lop3", 5))
    return lowerLookupTable();
  if (is("prmt", 4))
    return lowerPermute();
  if (is("shfl", 5))
    return lowerShuffle();
  if (is("mapa", 3))
    return Graph.add(ValueOp::MapToPeer, Bits, {get(1), get(2, 32)}, Origin);
  if (is("cvt", 2) && Types.size() == 2 && getTypeBits(Types[1]) <= 64)
    return Graph.resize(get(1, getTypeBits(Types[1])), Bits,
                        Types[1].starts_with("s"), Origin);
  if (is("cvta", 2))
    for (StringRef Qualifier : S.Qualifiers)
      if (std::optional<MemorySpace> Space = getSpace(Qualifier))
        return Graph.add(S.has("to") ? ValueOp::FromGeneric
                                     : ValueOp::ToGeneric,
                         Bits, get(1), Origin, 0, *Space);
  return NoValue;
}
