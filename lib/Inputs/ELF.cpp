//===- ELF.cpp - Read cubins, and find those of host code -----------------===//
//
// The figures are the attributes that `cuobjdump -elf` prints. They are read
// here, since that text is a hundred times the size and changes by release.
// The tests compare them with what `ptxas -v` says.
//
//===----------------------------------------------------------------------===//

#include "llvm/Object/ELF.h"
#include "Readers.h"
#include "Toolchain/Cubin.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/DataExtractor.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::inputs;
using object::ELF64LEFile;
using Section = object::ELF64LE::Shdr;

namespace {

enum Attribute : uint8_t {
  MaxThreads = 0x05,
  Externs = 0x0f,
  RequiredThreads = 0x10,
  FrameSize = 0x11,
  MinStackSize = 0x12,
  RegisterCount = 0x2f,
  APIVersion = 0x37,
  SyscallOffsets = 0x46,
  NumBarriers = 0x4c,
  Annotations = 0x55,
};

/// An instruction from sm_70 on.
struct Encoding {
  support::ulittle64_t Low, High;

  /// Without the bits that choose among kinds of operand.
  unsigned getOpcode() const { return Low & 0x1ff; }
  bool isSetmaxnreg() const { return getOpcode() == 0x1c8; }
  bool isWgmma() const { return (getOpcode() & ~3U) == 0x1f0; }
  bool awaitsAllWgmmas() const {
    return getOpcode() == 0x1c5 && (Low >> 47 & 1) && !(High >> 8 & 0x3f);
  }
  unsigned getLocalStoreBytes() const {
    static constexpr uint8_t Sizes[] = {1, 1, 2, 2, 4, 8, 16, 16};
    return getOpcode() == 0x187 ? Sizes[High >> 9 & 7] : 0;
  }
};

class CubinReader {
public:
  CubinReader(const ELF64LEFile &File, StringMap<const Section *> Sections)
      : File(File), Sections(std::move(Sections)) {}
  Expected<Cubin> run();

private:
  StringRef getContents(const Twine &Name);
  void forEachAttribute(const Twine &SectionName,
                        function_ref<void(uint8_t, ArrayRef<uint32_t>)> Visit);
  void readTarget();
  void readKernel(CubinKernel &K);

  const ELF64LEFile &File;
  StringMap<const Section *> Sections;
  std::vector<StringRef> Symbols;
  Cubin Result;
  bool IsDamaged = false;
};

} // namespace

static Expected<StringMap<const Section *>>
getSections(const ELF64LEFile &File) {
  auto Headers = File.sections();
  if (!Headers)
    return Headers.takeError();
  StringMap<const Section *> Sections;
  for (const Section &Header : *Headers) {
    Expected<StringRef> Name = File.getSectionName(Header);
    if (!Name)
      return Name.takeError();
    if (Header.sh_type != ELF::SHT_NOBITS || Name->starts_with(".nv.shared."))
      Sections[*Name] = &Header;
  }
  return Sections;
}

StringRef CubinReader::getContents(const Twine &Name) {
  const Section *Header = Sections.lookup(Name.str());
  if (!Header)
    return "";
  auto Bytes = expectedToOptional(File.getSectionContents(*Header));
  IsDamaged |= !Bytes;
  return Bytes ? toStringRef(*Bytes) : "";
}

void CubinReader::forEachAttribute(
    const Twine &SectionName,
    function_ref<void(uint8_t, ArrayRef<uint32_t>)> Visit) {
  constexpr uint8_t SizedFormat = 4;
  DataExtractor Data(getContents(SectionName), /*IsLittleEndian=*/true, 8);
  DataExtractor::Cursor At(0);
  while (At && !Data.eof(At)) {
    uint8_t Format = Data.getU8(At), Name = Data.getU8(At);
    uint16_t Value = Data.getU16(At);
    SmallVector<uint32_t> Words;
    if (Format != SizedFormat)
      Words.push_back(Value);
    else
      for (StringRef Bytes = Data.getBytes(At, Value); Bytes.size() >= 4;
           Bytes = Bytes.drop_front(4))
        Words.push_back(support::endian::read32le(Bytes.data()));
    if (!Words.empty())
      Visit(Name, Words);
  }
  IsDamaged |= errorToBool(At.takeError());
}

void CubinReader::readTarget() {
  unsigned Flags = File.getHeader().e_flags;
  bool IsOld =
      File.getHeader().e_ident[ELF::EI_ABIVERSION] < ELF::ELFABIVERSION_CUDA_V2;
  Result.Arch.SM =
      IsOld ? Flags & ELF::EF_CUDA_SM
            : (Flags & ELF::EF_CUDA_SM_MASK) >> ELF::EF_CUDA_SM_OFFSET;
  if (Flags &
      (IsOld ? ELF::EF_CUDA_ACCELERATORS_V1 : ELF::EF_CUDA_ACCELERATORS))
    Result.Arch.Features = Architecture::Suffix::Specific;

  // After the note's header come six words and the strings that they point to.
  constexpr uint64_t ToolField = 32, VersionField = 36, ArgumentsField = 44,
                     Strings = 48;
  DataExtractor Note(getContents(".note.nv.tkinfo"), true, 8);
  auto GetString = [&](uint64_t Field) {
    uint64_t Offset = Strings + Note.getU32(&Field);
    return Note.getCStrRef(&Offset).str();
  };
  Result.Tool = GetString(ToolField);
  Result.ToolVersion = GetString(VersionField);
  Result.Arguments = GetString(ArgumentsField);
  StringRef Target = StringRef(Result.Arguments).split("-arch ").second;
  if (std::optional<Architecture> Named =
          Architecture::parse(Target.split(' ').first);
      Named && Named->SM == Result.Arch.SM)
    Result.Arch = *Named;
}

static bool awaitsEachWgmma(ArrayRef<Encoding> Code) {
  unsigned Count = 0;
  bool IsInFlight = false;
  for (const Encoding &Op : Code) {
    if (Op.isWgmma() && std::exchange(IsInFlight, true))
      return false;
    Count += Op.isWgmma();
    IsInFlight &= !Op.awaitsAllWgmmas();
  }
  return Count > 1;
}

void CubinReader::readKernel(CubinKernel &K) {
  unsigned SM = Result.Arch.SM;
  StringRef Text = SM >= 70 ? getContents(".text." + K.Name) : "";
  ArrayRef Code(reinterpret_cast<const Encoding *>(Text.data()),
                Text.size() / InstructionBytes);
  // Older cubins have these in the section's header.
  if (const Section *Header = Sections.lookup(".text." + K.Name)) {
    K.Barriers = Header->sh_flags >> 20 & 0x1f;
    if (!K.Registers)
      K.Registers = Header->sh_info >> 24;
  }

  constexpr uint32_t SpillOrRefill = 1, FirstAnnotating = 128;
  bool MarksSpills = K.StackBytes == 0U, CopiesBySyscall = false;
  uint64_t Spills = 0;
  forEachAttribute(
      ".nv.info." + K.Name, [&](uint8_t Name, ArrayRef<uint32_t> Words) {
        switch (Name) {
        case RequiredThreads:
          K.RequiresThreads = true;
          [[fallthrough]];
        case MaxThreads:
          K.Threads = 1;
          for (uint32_t Extent : Words)
            K.Threads = SaturatingMultiply(K.Threads, Extent);
          break;
        case NumBarriers:
          K.Barriers = Words[0] & 0xff;
          break;
        case APIVersion:
          MarksSpills |= !Code.empty() && Words[0] >= FirstAnnotating;
          break;
        case Annotations:
          MarksSpills |= !Code.empty();
          for (; Words.size() >= 2; Words = Words.drop_front(2))
            if (size_t Index = Words[1] / InstructionBytes;
                Words[0] == SpillOrRefill && Index < Code.size())
              Spills += Code[Index].getLocalStoreBytes();
          break;
        case Externs:
          CopiesBySyscall |= any_of(Words, [&](uint32_t Symbol) {
            return Symbol < Symbols.size() &&
                   Symbols[Symbol].starts_with("__cuda_syscall_cp_async_bulk");
          });
          break;
        case SyscallOffsets:
          K.Syscalls += Words.size();
          break;
        default:
          break;
        }
      });
  if (MarksSpills)
    K.SpillBytes = Spills;
  if (!CopiesBySyscall)
    K.Syscalls = 0;
  K.HasSetmaxnreg = SM >= 90 && any_of(Code, [](const Encoding &Op) {
                      return Op.isSetmaxnreg();
                    });
  K.AwaitsEachWgmma = SM == 90 && awaitsEachWgmma(Code);

  const Section *Shared = Sections.lookup(".nv.shared." + K.Name);
  bool IsLinked = File.getHeader().e_type == ELF::ET_EXEC;
  K.MayUseShared = Shared || !IsLinked;
  // From sm_90 on, the section begins with the bytes that the driver reserves.
  uint64_t Reserved = SM >= 90 ? 1024 : 0;
  if (IsLinked)
    K.StaticShared =
        Shared ? std::max<uint64_t>(Shared->sh_size, Reserved) - Reserved : 0;
}

Expected<Cubin> CubinReader::run() {
  readTarget();
  const Section *Table = Sections.lookup(".symtab");
  if (!Table)
    return createStringError("the cubin has no symbols");
  auto Entries = File.symbols(Table);
  if (!Entries)
    return Entries.takeError();
  Expected<StringRef> Names = File.getStringTableForSymtab(*Table);
  if (!Names)
    return Names.takeError();

  constexpr uint8_t IsEntry = 0x10;
  DenseMap<uint64_t, size_t> KernelOfSymbol;
  for (const auto &Symbol : *Entries) {
    if (Error E = Symbol.getName(*Names).moveInto(Symbols.emplace_back()))
      return E;
    if (Symbol.getType() == ELF::STT_FUNC && (Symbol.st_other & IsEntry) &&
        Symbol.isDefined()) {
      KernelOfSymbol[Symbols.size() - 1] = Result.Kernels.size();
      Result.Kernels.push_back({Symbols.back().str()});
    }
  }
  forEachAttribute(".nv.info", [&](uint8_t Name, ArrayRef<uint32_t> Words) {
    auto It = KernelOfSymbol.find(Words[0]);
    // The stack of a recursive kernel has no bound, which is written as -1.
    if (Words.size() != 2 || It == KernelOfSymbol.end() || Words[1] == ~0U)
      return;
    CubinKernel &K = Result.Kernels[It->second];
    if (Name == RegisterCount)
      K.Registers = Words[1];
    if (Name == FrameSize || Name == MinStackSize)
      K.StackBytes = std::max<uint64_t>(K.StackBytes.value_or(0), Words[1]);
  });
  for (CubinKernel &K : Result.Kernels) {
    readKernel(K);
    IsDamaged |= K.Registers > 255 || K.StaticShared > UINT32_MAX;
  }
  if (IsDamaged || !Result.Arch.SM)
    return createStringError("the cubin is damaged");
  return std::move(Result);
}

Expected<Cubin> inputs::readCubin(StringRef Bytes) {
  // An archive aligns its members to two bytes, and the reader needs eight.
  std::unique_ptr<MemoryBuffer> Aligned = MemoryBuffer::getMemBufferCopy(Bytes);
  Expected<ELF64LEFile> File = ELF64LEFile::create(Aligned->getBuffer());
  if (!File)
    return File.takeError();
  Expected<StringMap<const Section *>> Sections = getSections(*File);
  if (!Sections)
    return Sections.takeError();
  Expected<Cubin> Image = CubinReader(*File, std::move(*Sections)).run();
  if (Image)
    Image->Digest = digestMachineCode(Bytes);
  return Image;
}

Error inputs::readELF(StringRef Bytes, Unit &U, Allowance &Room) {
  std::unique_ptr<MemoryBuffer> Aligned;
  if (!isAddrAligned(Align(8), Bytes.data())) {
    Aligned = MemoryBuffer::getMemBufferCopy(Bytes);
    Bytes = Aligned->getBuffer();
  }
  Expected<ELF64LEFile> File = ELF64LEFile::create(Bytes);
  if (!File)
    return File.takeError();
  // CUDA has no other hosts.
  if (File->getHeader().getFileClass() != ELF::ELFCLASS64 ||
      File->getHeader().getDataEncoding() != ELF::ELFDATA2LSB)
    return Error::success();
  if (File->getHeader().e_machine == ELF::EM_CUDA)
    return readCubin(Bytes).moveInto(U.Cubins.emplace_back());

  Expected<StringMap<const Section *>> Sections = getSections(*File);
  if (!Sections)
    return Sections.takeError();
  // Once it is linked, relocatable code is in both.
  for (StringRef Name : {".nv_fatbin", "__nv_relfatbin"}) {
    const Section *Header = Sections->lookup(Name);
    if (!Header || any_of(U.Cubins, [](const Cubin &Image) {
          return !Image.Kernels.empty();
        }))
      continue;
    auto Contents = File->getSectionContents(*Header);
    if (!Contents)
      return Contents.takeError();
    if (Error E = readFatBinaries(toStringRef(*Contents), U, Room))
      return E;
  }
  return Error::success();
}

void inputs::readEmbeddedCubins(StringRef Bytes, Unit &U) {
  constexpr size_t Machine = offsetof(ELF::Elf64_Ehdr, e_machine);
  for (; !Bytes.empty(); Bytes = Bytes.substr(1)) {
    Bytes = Bytes.substr(Bytes.find(ELF::ElfMagic));
    if (Bytes.size() < sizeof(ELF::Elf64_Ehdr) ||
        support::endian::read16le(Bytes.substr(Machine).data()) != ELF::EM_CUDA)
      continue;
    if (std::optional<Cubin> Image = expectedToOptional(
            readCubin(Bytes.take_front(getCubinSize(Bytes)))))
      U.Cubins.push_back(std::move(*Image));
  }
}
