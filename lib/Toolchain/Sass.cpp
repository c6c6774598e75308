//===- Sass.cpp - What the instructions of a cubin do ---------------------===//
//
// nvdisasm names each operation, but does not print how ptxas has scheduled it.
// That is in bits 105 to 121 of the instruction, from sm_70 on (Jia et al.,
// "Dissecting the NVIDIA Volta GPU Architecture via Microbenchmarking").
//
//===----------------------------------------------------------------------===//

#include "Sass.h"
#include "Cubin.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::sass;

static Kind classify(StringRef Name) {
  return StringSwitch<Kind>(Name)
      .Cases({"IADD", "IADD3", "VIADD", "LOP3",   "SHF",   "LEA",
              "PRMT", "SEL",   "FSEL",  "ISETP",  "FSETP", "MOV",
              "SGXT", "PLOP3", "IMNMX", "VIMNMX", "FMNMX", "F2FP",
              "I2FP", "IABS",  "P2R",   "R2P"},
             Kind::Integer)
      .Cases({"FFMA", "FFMA2", "DFMA"}, Kind::MultiplyAdd)
      .Cases({"MUFU", "F2F", "F2I", "I2F", "FRND", "POPC", "FLO", "BREV"},
             Kind::Special)
      .Cases({"HMMA", "IMMA", "QMMA", "OMMA", "BMMA", "DMMA"}, Kind::Matrix)
      .EndsWith("GMMA", Kind::AsyncMatrix)
      .Cases({"LDS", "STS", "LDSM", "STSM", "ATOMS", "SHFL", "LDTM", "STTM"},
             Kind::Shared)
      .Cases({"LDG", "LD", "ATOMG", "ATOM", "TEX", "TLD"}, Kind::GlobalLoad)
      .Cases({"STG", "ST", "RED", "REDG"}, Kind::GlobalStore)
      .Case("LDGSTS", Kind::AsyncCopy)
      .Case("LDL", Kind::LocalLoad)
      .Case("STL", Kind::LocalStore)
      .Cases({"BRA", "BRX", "BRXU", "JMP"}, Kind::Branch)
      .Case("CALL", Kind::Call)
      .Cases({"EXIT", "RET"}, Kind::End)
      .Default(Kind::Other);
}

/// "LDG.E.128" moves 16 bytes, and "LDSM.16.M88.4" four registers.
static unsigned getAccessBytes(StringRef Name, StringRef Qualifiers) {
  unsigned Bytes = 4;
  for (StringRef Part : split(Qualifiers, '.'))
    if (unsigned Count; Name.ends_with("TM") && Part.consume_front("x") &&
                        to_integer(Part, Count))
      Bytes = 4 * Count;
    else
      Bytes = StringSwitch<unsigned>(Part)
                  .Cases({"U8", "S8"}, 1)
                  .Cases({"U16", "S16"}, 2)
                  .Cases({"64", "2"}, 8)
                  .Cases({"128", "4"}, 16)
                  .Case("256", 32)
                  .Default(Bytes);
  return Bytes;
}

/// The last hexadecimal number of \p Operands.
static std::optional<uint64_t> getLastNumber(StringRef Operands) {
  StringRef Digits = Operands.rsplit("0x").second;
  uint64_t Number = 0;
  return Digits.consumeInteger(16, Number) ? std::nullopt
                                           : std::optional(Number);
}

static Instruction readInstruction(StringRef Text, uint64_t Base,
                                   size_t Count) {
  Instruction I;
  if (Text.starts_with("@")) {
    I.IsConditional = true;
    Text = Text.split(' ').second.ltrim();
  }
  auto [Mnemonic, Operands] = Text.split(';').first.split(' ');
  auto [Name, Qualifiers] = Mnemonic.split('.');
  I.What =
      Mnemonic == "WARPGROUP.DEPBAR.LE" ? Kind::MatrixWait : classify(Name);
  if (Name == "USETMAXREG")
    I.NewBudget = getLastNumber(Operands).value_or(0);
  switch (I.What) {
  case Kind::Branch:
  case Kind::Call:
    // A second operand is a condition, or the register of an indirect branch.
    I.IsConditional |= Operands.contains(',') || Name.starts_with("BRX");
    if (std::optional<uint64_t> To = getLastNumber(Operands);
        To && (Name == "BRA" || Qualifiers.starts_with("REL")) &&
        (*To - Base) / InstructionBytes < Count)
      I.Target = (*To - Base) / InstructionBytes;
    break;
  case Kind::End:
    I.IsConditional |= Name == "EXIT" && Operands.contains('P');
    break;
  case Kind::Matrix:
    I.Size = 8;
    break;
  case Kind::AsyncMatrix:
    Qualifiers.split('x').second.consumeInteger(10, I.Size);
    break;
  case Kind::MatrixWait:
    I.Size = getLastNumber(Operands).value_or(0);
    break;
  case Kind::LocalLoad:
  case Kind::LocalStore:
    if (Operands.contains("[R1]") || Operands.contains("[R1+0x"))
      I.Slot = getLastNumber(Operands).value_or(0);
    [[fallthrough]];
  case Kind::Shared:
  case Kind::GlobalLoad:
  case Kind::GlobalStore:
  case Kind::AsyncCopy:
    I.Size = getAccessBytes(Name, Qualifiers);
    break;
  default:
    break;
  }
  return I;
}

static void readSchedule(StringRef Encoding, Instruction &I) {
  uint64_t Bits = support::endian::read64le(Encoding.data() + 8) >> (105 - 64);
  I.Stall = Bits & 15;
  if (unsigned Scoreboard = Bits >> 5 & 7; Scoreboard < NumScoreboards)
    I.Signals = 1 << Scoreboard;
  I.Awaits = Bits >> 11 & 63;
}

std::optional<uint64_t> sass::consumeAddress(StringRef &Line) {
  uint64_t Address = 0;
  Line = Line.ltrim();
  if (!Line.consume_front("/*") || Line.consumeInteger(16, Address) ||
      !Line.consume_front("*/"))
    return std::nullopt;
  Line = Line.ltrim();
  return Address;
}

Expected<Function> sass::readFunction(StringRef Listing, StringRef Code) {
  size_t Count = Code.size() / InstructionBytes;
  Function F;
  uint64_t Base = 0;
  for (StringRef Line : split(Listing, '\n')) {
    std::optional<uint64_t> Address = consumeAddress(Line);
    if (!Address)
      continue;
    if (F.empty())
      Base = *Address;
    size_t Offset = F.size() * InstructionBytes;
    if (F.size() == Count || *Address != Base + Offset)
      return createStringError("its listing does not match the code");
    F.push_back(readInstruction(Line, Base, Count));
    readSchedule(Code.substr(Offset), F.back());
  }
  if (F.size() != Count)
    return createStringError("its listing is cut short");
  return F;
}
