//===- FloatingPoint.cpp - Count the multiply-adds in a cubin -------------===//
//
// From sm_70 on, an instruction has 128 bits, and the lowest nine name the
// operation. That is all it takes to see whether ptxas fused what it did
// before, so no disassembler is needed. NVIDIA does not publish the encoding;
// test/PTX/Transforms/Stream/fused-counts.ptx checks it against the installed ptxas.
//
//===----------------------------------------------------------------------===//

#include "FloatingPoint.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace tilefit;

static void addIfFused(StringRef Instruction, FusedCounts &Counts) {
  enum Opcode {
    FFMA = 0x23,
    DFMA = 0x2B,
    HFMA2 = 0x31,
    HFMA2_MMA = 0x35,
    FFMA2 = 0x49
  };
  enum Form { ImmediateFactor = 4 };
  constexpr uint8_t ZeroRegister = 255;
  constexpr uint32_t HalfOnes = 0x3C003C00, BFloatOnes = 0x3F803F80;

  uint16_t Head = support::endian::read16le(Instruction.bytes_begin());
  auto IsZero = [&](unsigned Byte) {
    return uint8_t(Instruction[Byte]) == ZeroRegister;
  };
  uint32_t Immediate = support::endian::read32le(Instruction.bytes_begin() + 4);
  switch (Head & 0x1FF) {
  case HFMA2:
  case HFMA2_MMA:
    // To balance its pipes, ptxas also moves, multiplies and adds with these.
    Counts[0] += !IsZero(3) && !IsZero(8) &&
                 !((Head >> 9 & 7) == ImmediateFactor &&
                   (Immediate == HalfOnes || Immediate == BFloatOnes));
    break;
  case FFMA:
    Counts[1] += 1;
    break;
  case FFMA2:
    Counts[1] += 2;
    break;
  case DFMA:
    Counts[2] += 1;
    break;
  default:
    break;
  }
}

/// The object at \p Offset, with zeros for what lies beyond \p Bytes.
template <typename T> static T readAt(StringRef Bytes, uint64_t Offset) {
  T Object{};
  StringRef Part = Bytes.substr(Offset, sizeof(T));
  llvm::copy(Part, reinterpret_cast<char *>(&Object));
  return Object;
}

StringMap<FusedCounts> tilefit::countFusedOps(StringRef Cubin, unsigned SM) {
  constexpr unsigned FirstSM = 70, InstructionBytes = 16;
  StringMap<FusedCounts> Counts;
  auto File = readAt<ELF::Elf64_Ehdr>(Cubin, 0);
  if (SM < FirstSM || !File.checkMagic() ||
      File.getFileClass() != ELF::ELFCLASS64)
    return Counts;
  auto GetSection = [&](uint64_t Index) {
    return readAt<ELF::Elf64_Shdr>(Cubin,
                                   File.e_shoff + Index * File.e_shentsize);
  };
  StringRef Names = Cubin.substr(GetSection(File.e_shstrndx).sh_offset);
  for (unsigned Index : seq<unsigned>(File.e_shnum)) {
    ELF::Elf64_Shdr Section = GetSection(Index);
    StringRef Name = Names.substr(Section.sh_name).split('\0').first;
    if (!Name.consume_front(".text."))
      continue;
    FusedCounts &Own = Counts[Name];
    for (StringRef Code = Cubin.substr(Section.sh_offset, Section.sh_size);
         Code.size() >= InstructionBytes;
         Code = Code.drop_front(InstructionBytes))
      addIfFused(Code, Own);
  }
  return Counts;
}
