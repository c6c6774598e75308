//===- TensorLoads.cpp - Read and spell tcgen05.ld ------------------------===//

#include "Instructions.h"
#include "Qualifiers.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

static std::optional<TensorLoad>
parseQualifiers(ArrayRef<StringRef> Qualifiers) {
  std::optional<TensorShape> Shape;
  std::optional<unsigned> Repeats;
  bool Packed = false;
  for (StringRef Qualifier : Qualifiers) {
    if (std::optional<TensorShape> Stated = parseTensorShape(Qualifier))
      Shape = Stated;
    else if (std::optional<unsigned> Count = parseRepeats(Qualifier))
      Repeats = Count;
    else if (Qualifier == "pack::16b")
      Packed = true;
    else if (!isTensorLoadQualifier(Qualifier))
      return std::nullopt;
  }
  if (!Shape || !Repeats)
    return std::nullopt;
  return TensorLoad{*Shape, *Repeats, Packed};
}

std::optional<TensorLoad> ptx::getTensorLoad(const Statement &S) {
  if (!S.is("tcgen05.ld") || S.Guard || S.Operands.size() < 2)
    return std::nullopt;
  std::optional<TensorLoad> Load = parseQualifiers(S.Qualifiers);
  const Operand &Result = S.Operands[0], &Address = S.Operands[1];
  if (!Load || !Result.is(Operand::Kind::Vector) ||
      Result.Elements.size() != Load->getNumRegisters() ||
      !all_of(Result.Elements,
              [](const Operand &O) { return O.getRegister(); }))
    return std::nullopt;
  if (!Address.is(Operand::Kind::Address) || Address.Elements.size() != 1)
    return std::nullopt;
  const Operand &Base = Address.Elements[0];
  if (!Base.is(Operand::Kind::Name) || !Base.Sym->isRegister() || Base.Partial)
    return std::nullopt;
  return Load;
}

std::string ptx::spellChunk(const Statement &Load, const TensorChunk &Chunk,
                            function_ref<std::string(const Operand &)> Spell) {
  auto SpellName = [&](const Operand &O) {
    if (!O.is(Operand::Kind::Name))
      return O.Text.str();
    return Spell ? Spell(O) : O.Sym->Name.str();
  };
  std::string Text;
  raw_string_ostream OS(Text);
  OS << Load.Opcode;
  for (StringRef Qualifier : Load.Qualifiers) {
    if (parseRepeats(Qualifier))
      OS << ".x" << Chunk.Repeats;
    else
      OS << '.' << Qualifier;
  }
  OS << " {";
  interleaveComma(
      Load.Operands[0].Elements.slice(Chunk.FirstRegister, Chunk.NumRegisters),
      OS, [&](const Operand &O) { OS << SpellName(O); });
  const Operand &Base = Load.Operands[1].Elements[0];
  OS << "}, [" << SpellName(Base) << '+'
     << int64_t(uint64_t(Base.Value) + Chunk.ColumnOffset) << ']';
  for (const Operand &Rest : Load.Operands.drop_front(2))
    OS << ", " << SpellName(Rest);
  OS << ';';
  return Text;
}
