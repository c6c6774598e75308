//===- Samples.cpp - Builds that were timed on a GPU ----------------------===//

#include "Samples.h"
#include "PTX/IR/LaunchSize.h"
#include "Pipeline/Locator.h"
#include "Support/Files.h"
#include "Support/Scratch.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/LineIterator.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::bench;

namespace {

struct Row {
  std::string Workload, Kernel, Name, Stem;
  uint64_t Shared = 0;
  double Microseconds = 0;
  bool PrefersShared = false;
};

bool fromJSON(const json::Value &Value, Row &R, json::Path Path) {
  json::ObjectMapper Fields(Value, Path);
  return Fields && Fields.map("workload", R.Workload) &&
         Fields.map("kernel", R.Kernel) && Fields.map("name", R.Name) &&
         Fields.map("build", R.Stem) && Fields.map("shared", R.Shared) &&
         Fields.map("us", R.Microseconds) &&
         Fields.mapOptional("prefers_shared", R.PrefersShared);
}

} // namespace

static Error addKernel(const Row &R, StringRef Stem,
                       std::deque<Kernel> &Kernels) {
  Kernel &K = Kernels.emplace_back(
      Kernel{R.Workload, R.Kernel, readOrEmpty(Stem + ".ptx")});
  K.DynamicShared = R.Shared;
  K.Microseconds = R.Microseconds;
  if (Error E = readPTX({K.Text, (Stem + ".ptx").str()}).moveInto(K.M))
    return E;
  for (const ptx::Function &F : K.M->Functions)
    if (F.IsKernel && F.getProduct("reqntid"))
      K.Entry = &F;
  return K.Entry ? Error::success()
                 : createStringError(Stem + ".ptx has no kernel with .reqntid");
}

static Error addSample(const Row &R, StringRef Stem, Kernel &K) {
  Assembly Result = parseAssemblerLog(readOrEmpty(Stem + ".log"));
  Result.Binary = readOrEmpty(Stem + ".cubin");
  Result.Accepted = true;
  // A build's text counts only for the size that it asks for.
  std::string Text = ptx::printLaunchSize(R.Shared) + "\n" + K.Text;
  Sample S{R.Name, K.Microseconds / R.Microseconds,
           std::make_unique<Build>(Text, std::move(Result), K.M->Target)};
  const DeviceLimits *Device = getDeviceLimits(S.Built->getArchitecture());
  if (!Device || K.get(S).Code.empty() || R.Microseconds <= 0)
    return createStringError(Stem + " is no timed build of the kernel");
  const FunctionUsage &U = K.get(S).Usage;
  S.SM = getResidents(*Device,
                      {unsigned(*K.Entry->getProduct("reqntid")), U.Registers,
                       U.Barriers, U.StaticShared, R.Shared});
  if (R.PrefersShared)
    S.SM.L1Bytes = LeastL1Bytes;
  K.Samples.push_back(std::move(S));
  return Error::success();
}

static Error addRow(StringRef Line, StringRef Folder,
                    std::deque<Kernel> &Kernels) {
  Expected<Row> R = json::parse<Row>(Line);
  if (!R)
    return R.takeError();
  std::string Stem = (Folder + "/" + R->Stem).str();
  if (Kernels.empty() || Kernels.back().Workload != R->Workload ||
      Kernels.back().Name != R->Kernel)
    if (Error E = addKernel(*R, Stem, Kernels))
      return E;
  return addSample(*R, Stem, Kernels.back());
}

Expected<std::deque<Kernel>> bench::readKernels(StringRef Folder,
                                                Disassembler &Reader) {
  std::string Index = (Folder + "/builds.jsonl").str();
  Expected<std::unique_ptr<MemoryBuffer>> Rows = readInput(Index);
  if (!Rows)
    return Rows.takeError();
  std::deque<Kernel> Kernels;
  for (line_iterator Line(**Rows); !Line.is_at_end(); ++Line)
    if (Error E = addRow(*Line, Folder, Kernels))
      return createFileError(Index, Line.line_number(), std::move(E));
  for (Kernel &K : Kernels) {
    for (const Sample &S : K.Samples)
      Reader.expect(K.get(S).Code, S.Built->getArchitecture().SM);
    for (Sample &S : K.Samples) {
      Expected<const sass::Function &> Code =
          Reader.read(K.get(S).Code, S.Built->getArchitecture().SM);
      if (!Code)
        return Code.takeError();
      S.Code = &*Code;
    }
  }
  return Kernels;
}
