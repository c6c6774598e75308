//===- Cubin.cpp - Read a cubin, and pass on none that is cut short -------===//

#include "Cubin.h"
#include "Support/Files.h"
#include "Support/Interrupts.h"
#include "tilefit/Driver/Assembler.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace tilefit;
namespace fs = llvm::sys::fs;

/// The object at \p Offset, with zeros for what lies beyond \p Bytes.
template <typename T> static T readAt(StringRef Bytes, uint64_t Offset) {
  T Object{};
  StringRef Part = Bytes.substr(Offset, sizeof(T));
  llvm::copy(Part, reinterpret_cast<char *>(&Object));
  return Object;
}

uint64_t tilefit::getCubinSize(StringRef Start) {
  auto File = readAt<ELF::Elf64_Ehdr>(Start, 0);
  // The tables of segments and sections come last.
  return std::max({uint64_t(sizeof(File)),
                   File.e_phoff + uint64_t(File.e_phentsize) * File.e_phnum,
                   File.e_shoff + uint64_t(File.e_shentsize) * File.e_shnum});
}

static bool isTruncated(StringRef Binary) {
  auto File = readAt<ELF::Elf64_Ehdr>(Binary, 0);
  return File.checkMagic() && File.getFileClass() == ELF::ELFCLASS64 &&
         Binary.size() < getCubinSize(Binary);
}

static StringMap<StringRef> getTextSections(StringRef Cubin) {
  StringMap<StringRef> Functions;
  auto File = readAt<ELF::Elf64_Ehdr>(Cubin, 0);
  if (!File.checkMagic() || File.getFileClass() != ELF::ELFCLASS64)
    return Functions;
  auto GetSection = [&](uint64_t Index) {
    return readAt<ELF::Elf64_Shdr>(Cubin,
                                   File.e_shoff + Index * File.e_shentsize);
  };
  StringRef Names = Cubin.substr(GetSection(File.e_shstrndx).sh_offset);
  for (unsigned Index : seq<unsigned>(File.e_shnum)) {
    ELF::Elf64_Shdr Section = GetSection(Index);
    StringRef Name = Names.substr(Section.sh_name).split('\0').first;
    StringRef Code = Cubin.substr(Section.sh_offset, Section.sh_size);
    if (Name.consume_front(".text."))
      Functions[Name] = Code.drop_back(Code.size() % InstructionBytes);
  }
  return Functions;
}

StringMap<StringRef> tilefit::getMachineCode(StringRef Cubin, unsigned SM) {
  constexpr unsigned FirstSM = 70;
  return SM < FirstSM ? StringMap<StringRef>() : getTextSections(Cubin);
}

std::string tilefit::digestMachineCode(StringRef Cubin) {
  // A sum, since the order of the sections means nothing.
  uint64_t Sum = 0;
  for (const auto &[Name, Code] : getTextSections(Cubin))
    Sum += xxh3_64bits(Name.str() + " " + utohexstr(xxh3_64bits(Code)));
  return utohexstr(Sum);
}

bool tilefit::hasMachineCodeOf(StringRef Cubin, StringRef Model) {
  auto File = readAt<ELF::Elf64_Ehdr>(Cubin, 0),
       Wanted = readAt<ELF::Elf64_Ehdr>(Model, 0);
  StringMap<StringRef> Code = getTextSections(Cubin),
                       WantedCode = getTextSections(Model);
  return equal(File.e_ident, Wanted.e_ident) && File.e_type == Wanted.e_type &&
         File.e_flags == Wanted.e_flags && !WantedCode.empty() &&
         all_of(WantedCode, [&](const auto &Function) {
           return Code.lookup(Function.first()) == Function.second;
         });
}

Error tilefit::checkWritten(StringRef Binary) {
  if (isTruncated(Binary))
    return createStringError("there is no room for ptxas's output");
  // Some options make ptxas write no cubin, so ask the disk itself.
  return Binary.empty() ? ScratchFile::create("tmp", "room").takeError()
                        : Error::success();
}

/// Whether \p Path holds a part of a cubin, which it did not as \p Before.
static bool isNewlyTruncated(StringRef Path, const fs::file_status &Before) {
  fs::file_status Now;
  if (fs::status(Path, Now, /*follow=*/false) || !fs::is_regular_file(Now) ||
      (Now.getLastModificationTime() == Before.getLastModificationTime() &&
       Now.getSize() == Before.getSize()))
    return false;
  auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  return File && (Now.getSize() == 0 || isTruncated((*File)->getBuffer()));
}

Expected<int> tilefit::guardCubin(StringRef Output,
                                  function_ref<Expected<int>()> Run) {
  InterruptHold Hold;
  fs::file_status Before;
  std::ignore = fs::status(Output, Before);
  Expected<int> Status = Run();
  if (!isNewlyTruncated(Output, Before))
    return Status;
  std::ignore = fs::remove(Output);
  if (!Status || *Status != 0)
    return Status;
  return createStringError("there is no room for '" + Output + "'");
}
