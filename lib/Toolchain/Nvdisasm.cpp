//===- Nvdisasm.cpp - Find NVIDIA's disassembler --------------------------===//

#include "Nvdisasm.h"
#include "Support/Process.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tilefit;

static std::string findIn(const Twine &Folder, StringRef Tool) {
  std::string Program = (Folder + "/" + Tool).str();
  return sys::fs::can_execute(Program) ? Program : "";
}

/// The wheel has its programs both in its package and in the environment's bin,
/// and depends on NVIDIA's wheel. A build has its environment in venv.
static std::string findInstalled(StringRef Tool) {
  static constexpr StringLiteral InWheel = "/nvidia/cu13/bin";
  std::string Bin = sys::path::parent_path(getOwnPath()).str();
  std::string Found = findIn(Bin + "/../.." + InWheel, Tool);
  for (StringRef Lib : {"/../lib", "/../venv/lib"}) {
    std::error_code EC;
    for (sys::fs::directory_iterator Python(Bin + Lib, EC), End;
         Found.empty() && !EC && Python != End; Python.increment(EC))
      if (sys::path::filename(Python->path()).starts_with("python3"))
        Found = findIn(Python->path() + "/site-packages" + InWheel, Tool);
  }
  return Found;
}

Expected<std::string> tilefit::findNvdisasm(StringRef Named, StringRef Ptxas) {
  std::string Name =
      Named.empty() ? getVariable("TILEFIT_NVDISASM") : Named.str();
  if (!Name.empty())
    return findCUDATool("nvdisasm", Name);
  // One of the same release is sure to read its cubins.
  if (SmallString<128> Real; !sys::fs::real_path(Ptxas, Real))
    if (std::string Beside = findIn(sys::path::parent_path(Real), "nvdisasm");
        !Beside.empty())
      return Beside;
  // A toolkit on PATH may be years older than ptxas.
  if (std::string Installed = findInstalled("nvdisasm"); !Installed.empty())
    return Installed;
  return expectedToOptional(findCUDATool("nvdisasm", "")).value_or("");
}

Expected<std::string> tilefit::findCuobjdump() {
  std::string Named = getVariable("TILEFIT_CUOBJDUMP");
  if (std::string Installed = Named.empty() ? findInstalled("cuobjdump") : "";
      !Installed.empty())
    return Installed;
  return findCUDATool("cuobjdump", Named);
}
