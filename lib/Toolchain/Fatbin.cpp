//===- Fatbin.cpp - Pack a cubin with its PTX -----------------------------===//

#include "Fatbin.h"
#include "Support/Files.h"
#include "Support/Process.h"
#include "Support/Scratch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tilefit;

Expected<std::string> tilefit::packFatbin(StringRef Cubin, StringRef PTX,
                                          StringRef Chip, StringRef Ptxas) {
  Invocation Pack{(sys::path::parent_path(Ptxas) + "/fatbinary").str()};
  if (!sys::fs::can_execute(Pack.Program))
    if (errorToBool(findCUDATool("fatbinary", "").moveInto(Pack.Program)))
      return createStringError(
          "cannot find NVIDIA's fatbinary; put it on PATH");
  ScratchFolder Scratch;
  Expected<std::string> Folder = Scratch.makeFolder();
  if (!Folder)
    return Folder.takeError();

  std::string Output = *Folder + "/fatbin";
  Pack.Args = {"-64", "--create", Output};
  for (auto [Kind, Image] : {std::pair("elf", Cubin), std::pair("ptx", PTX)}) {
    std::string Path = *Folder + "/image." + Kind;
    if (std::error_code EC = writeInPlace(Path, Image))
      return createFileError(Path, EC);
    Pack.Args.push_back(("--image3=kind=" + Twine(Kind) +
                         ",sm=" + Chip.split('_').second + ",file=" + Path)
                            .str());
  }
  Pack.Err = *Folder + "/log";
  Expected<int> Status = Pack.run();
  if (!Status)
    return Status.takeError();
  std::string Packed = readOrEmpty(Output);
  if (*Status != 0 || Packed.empty())
    return createStringError("fatbinary failed: " + readOrEmpty(Pack.Err));
  return Packed;
}
