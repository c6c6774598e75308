//===- Scratch.cpp - Room for the files of NVIDIA's tools -----------------===//

#include "Scratch.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include <cstdlib>

using namespace llvm;
using namespace tilefit;

ScratchFolder::~ScratchFolder() {
  if (!Path.empty())
    std::ignore = sys::fs::remove_directories(Path);
}

Expected<std::string> ScratchFolder::makeFolder() {
  auto Fail = [](std::error_code EC) {
    return createStringError(EC,
                             "cannot make a temporary folder: " + EC.message());
  };
  if (!Hold)
    Hold.emplace();
  if (Path.empty()) {
    // createUniqueDirectory would replace each `%` in $TMPDIR too.
    SmallString<128> Pattern;
    sys::path::system_temp_directory(/*erasedOnReboot=*/true, Pattern);
    std::ignore = sys::fs::make_absolute(Pattern);
    std::string Name = (Pattern + "/tilefit-XXXXXX").str();
    if (!mkdtemp(Name.data()))
      return Fail(errnoAsErrorCode());
    Path = std::move(Name);
  }
  std::string Folder = Path + "/" + utostr(Count++);
  if (std::error_code EC =
          sys::fs::create_directory(Folder, /*IgnoreExisting=*/false))
    return Fail(EC);
  return Folder;
}

std::string tilefit::readOrEmpty(const Twine &Path) {
  auto Buffer = MemoryBuffer::getFile(Path);
  return Buffer ? (*Buffer)->getBuffer().str() : "";
}
