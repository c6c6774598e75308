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

namespace {

struct Section {
  ELF::Elf64_Shdr Header{};
  /// Empty if it is all zeros, and takes no room in the file.
  StringRef Contents;
};

} // namespace

static StringMap<Section> getSections(StringRef Cubin) {
  StringMap<Section> Sections;
  auto File = readAt<ELF::Elf64_Ehdr>(Cubin, 0);
  if (!File.checkMagic() || File.getFileClass() != ELF::ELFCLASS64)
    return Sections;
  auto GetHeader = [&](uint64_t Index) {
    return readAt<ELF::Elf64_Shdr>(Cubin,
                                   File.e_shoff + Index * File.e_shentsize);
  };
  StringRef Names = Cubin.substr(GetHeader(File.e_shstrndx).sh_offset);
  // Relocatable code has types of its own for what is loaded.
  constexpr unsigned CUDAGlobal = 0x70000007, CUDALocal = 0x70000009,
                     CUDAShared = 0x7000000a;
  for (unsigned Index : seq<unsigned>(File.e_shnum)) {
    ELF::Elf64_Shdr Header = GetHeader(Index);
    bool IsZeros = is_contained<unsigned>(
        {ELF::SHT_NOBITS, CUDAGlobal, CUDALocal, CUDAShared}, Header.sh_type);
    Sections[Names.substr(Header.sh_name).split('\0').first] = {
        Header, Cubin.substr(Header.sh_offset, IsZeros ? 0 : Header.sh_size)};
  }
  return Sections;
}

static StringMap<StringRef> getTextSections(StringRef Cubin) {
  StringMap<StringRef> Functions;
  for (const auto &[Key, S] : getSections(Cubin))
    if (StringRef Name = Key; Name.consume_front(".text."))
      Functions[Name] =
          S.Contents.drop_back(S.Contents.size() % InstructionBytes);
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
  StringMap<Section> Sections = getSections(Cubin);
  auto IsMatched = [&](const StringMapEntry<Section> &Entry) {
    const Section &Old = Entry.second, New = Sections.lookup(Entry.first());
    // From sm_100 on, these hold the same again in another form.
    return Entry.first().starts_with(".nv.merc.") ||
           !(Old.Header.sh_flags & ELF::SHF_ALLOC) ||
           (New.Header.sh_size == Old.Header.sh_size &&
            New.Header.sh_addralign == Old.Header.sh_addralign &&
            New.Contents == Old.Contents);
  };
  return equal(File.e_ident, Wanted.e_ident) && File.e_type == Wanted.e_type &&
         File.e_flags == Wanted.e_flags && !getTextSections(Model).empty() &&
         all_of(getSections(Model), IsMatched);
}

StringMap<unsigned> tilefit::getCalleeRegisters(StringRef Cubin) {
  struct Attribute {
    uint8_t Format, Name;
    uint16_t Size;
    uint32_t Symbol, Value;
  };
  constexpr uint8_t SizedFormat = 4, RegisterCount = 0x2f, IsKernel = 0x10;
  StringMap<Section> Sections = getSections(Cubin);
  StringRef Symbols = Sections[".symtab"].Contents,
            Names = Sections[".strtab"].Contents;
  StringMap<unsigned> Counts;
  for (StringRef Rest = Sections[".nv.info"].Contents; !Rest.empty();) {
    auto A = readAt<Attribute>(Rest, 0);
    Rest = Rest.substr(offsetof(Attribute, Symbol) +
                       (A.Format == SizedFormat ? A.Size : 0));
    if (A.Name != RegisterCount)
      continue;
    auto Symbol =
        readAt<ELF::Elf64_Sym>(Symbols, A.Symbol * sizeof(ELF::Elf64_Sym));
    StringRef Name = Names.substr(Symbol.st_name).split('\0').first;
    if (!(Symbol.st_other & IsKernel) &&
        Sections.contains((".text." + Name).str()))
      Counts[Name] = A.Value;
  }
  return Counts;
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
