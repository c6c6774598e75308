//===- Cubin.cpp - Pass on no cubin that is cut short ---------------------===//

#include "Cubin.h"
#include "Support/Files.h"
#include "Support/Interrupts.h"
#include "tilefit/Driver/Assembler.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace tilefit;
namespace fs = llvm::sys::fs;

static bool isCutShort(StringRef Binary) {
  using namespace support::endian;
  // The tables of sections and segments come last. These are Elf64_Ehdr's
  // e_phoff, e_phentsize and e_phnum, and then the same for sections.
  auto EndOfTable = [Header = Binary.data()](int Offset, int Size, int Count) {
    return read64le(Header + Offset) +
           uint64_t(read16le(Header + Size)) * read16le(Header + Count);
  };
  return Binary.starts_with("\177ELF\2") &&
         (Binary.size() < 64 || Binary.size() < EndOfTable(32, 54, 56) ||
          Binary.size() < EndOfTable(40, 58, 60));
}

Error tilefit::checkWritten(StringRef Binary) {
  if (isCutShort(Binary))
    return createStringError("there is no room for ptxas's output");
  // Some options make ptxas write no cubin, so ask the disk itself.
  return Binary.empty() ? ScratchFile::create("tmp", "room").takeError()
                        : Error::success();
}

/// Whether \p Path holds a part of a cubin, which it did not as \p Before.
static bool isNewStump(StringRef Path, const fs::file_status &Before) {
  fs::file_status Now;
  if (fs::status(Path, Now, /*follow=*/false) || !fs::is_regular_file(Now) ||
      (Now.getLastModificationTime() == Before.getLastModificationTime() &&
       Now.getSize() == Before.getSize()))
    return false;
  auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  return File && (Now.getSize() == 0 || isCutShort((*File)->getBuffer()));
}

Expected<int> tilefit::guardCubin(StringRef Output,
                                  function_ref<Expected<int>()> Run) {
  InterruptHold Hold;
  fs::file_status Before;
  std::ignore = fs::status(Output, Before);
  Expected<int> Status = Run();
  if (!isNewStump(Output, Before))
    return Status;
  std::ignore = fs::remove(Output);
  if (!Status || *Status != 0)
    return Status;
  return createStringError("there is no room for '" + Output + "'");
}
