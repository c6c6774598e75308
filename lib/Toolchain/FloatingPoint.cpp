//===- FloatingPoint.cpp - Count what rounds in a cubin -------------------===//
//
// From sm_70 on, an instruction has 128 bits, and the lowest nine name the
// operation. That is all it takes to see whether ptxas fused what it did
// before, so no disassembler is needed. NVIDIA does not publish the encoding;
// test/Pipeline/rounding.ptx checks it against the installed ptxas.
//
//===----------------------------------------------------------------------===//

#include "FloatingPoint.h"
#include "Cubin.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace tilefit;

static void addIfRounding(StringRef Instruction, unsigned SM,
                          RoundingCounts &Counts) {
  enum Opcode {
    FMUL = 0x20,
    FADD = 0x21,
    FFMA = 0x23,
    DMUL = 0x28,
    DADD = 0x29,
    DFMA = 0x2B,
    HFMA2 = 0x31,
    HFMA2_MMA = 0x35,
    FFMA2 = 0x49,
    FMUL2 = 0x4A,
    FADD2 = 0x4B
  };
  enum Form { Registers = 1, ImmediateFactor = 4 };
  constexpr uint8_t ZeroRegister = 255;
  constexpr uint32_t HalfOnes = 0x3C003C00, BFloatOnes = 0x3F803F80;

  const uint8_t *Bytes = Instruction.bytes_begin();
  uint16_t Head = support::endian::read16le(Bytes);
  unsigned Op = Head & 0x1FF, Operands = Head >> 9 & 7;
  uint32_t Immediate = support::endian::read32le(Bytes + 4);
  auto IsZero = [&](unsigned Byte) { return Bytes[Byte] == ZeroRegister; };
  auto Add = [&](Opcode Scalar) {
    // Bits 78 and 79 hold the rounding mode.
    unsigned &Count = Counts[Scalar << 2 | Bytes[9] >> 6];
    if (Scalar == FFMA || Scalar == DFMA)
      Count += Op == FFMA2 ? 2 : 1;
    else
      Count = 1;
  };
  // On other GPUs these numbers are those of other instructions.
  if ((Op == HFMA2_MMA && SM >= 100) || (Op >= FFMA2 && SM < 100))
    return;
  switch (Op) {
  case HFMA2:
  case HFMA2_MMA:
    // To balance its pipes, ptxas also moves, multiplies and adds with these.
    // So of the operations on halves, only the fused ones can be counted.
    if (!IsZero(3) && !IsZero(8) &&
        !(Operands == ImmediateFactor &&
          (Immediate == HalfOnes || Immediate == BFloatOnes)))
      ++Counts[HFMA2 << 2];
    break;
  case FFMA:
  case FFMA2:
    Add(FFMA);
    break;
  case FMUL:
  case FMUL2:
    Add(FMUL);
    break;
  case FADD:
  case FADD2:
    // Adding zero is how ptxas negates.
    if (!IsZero(3) && !(Operands == Registers && IsZero(4)))
      Add(FADD);
    break;
  case DADD:
    if (!IsZero(3) && !(Operands == Registers && IsZero(8)))
      Add(DADD);
    break;
  case DMUL:
  case DFMA:
    Add(Opcode(Op));
    break;
  default:
    break;
  }
}

StringMap<RoundingCounts> tilefit::countRoundingOps(StringRef Cubin,
                                                    unsigned SM) {
  StringMap<RoundingCounts> Counts;
  for (auto &[Name, Code] : getMachineCode(Cubin, SM)) {
    RoundingCounts &Own = Counts[Name];
    for (; !Code.empty(); Code = Code.drop_front(InstructionBytes))
      addIfRounding(Code, SM, Own);
  }
  return Counts;
}
