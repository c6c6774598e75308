//===- Disassembler.cpp - Run nvdisasm on functions -----------------------===//
//
// It gets bare code rather than a cubin. So it sees only the functions that are
// in question, those of several builds share a run, and no release of it has to
// know another's ELF.
//
//===----------------------------------------------------------------------===//

#include "Disassembler.h"
#include "Cubin.h"
#include "Support/Files.h"
#include "Support/Process.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

using namespace llvm;
using namespace tilefit;

static std::string getKey(StringRef Code, unsigned SM) {
  return "sm" + utostr(SM) + "-" +
         toHex(BLAKE3::hash(arrayRefFromStringRef(Code)));
}

Expected<std::string> Disassembler::run(StringRef Code, unsigned SM) const {
  Expected<ScratchFile> In = ScratchFile::create("bin", Code);
  if (!In)
    return In.takeError();
  Expected<ScratchFile> Out = ScratchFile::create("sass");
  if (!Out)
    return Out.takeError();
  // With the suffix, it knows all that the GPU has.
  Invocation Call{Program,
                  {"--binary", "SM" + utostr(SM) + (SM >= 90 ? "a" : ""),
                   "--no-dataflow", In->getPath().str()},
                  "/dev/null",
                  Out->getPath().str(),
                  "/dev/null"};
  if (Error E = Call.limitTime(Assembler().TimeoutSeconds))
    return E;
  Expected<int> Status = Call.run();
  if (!Status)
    return Status.takeError();
  if (*Status != 0)
    return createStringError("it ends with status " + itostr(*Status));
  return Out->read();
}

bool Disassembler::load(const std::string &Key, StringRef Code) {
  if (Known.contains(Key))
    return true;
  if (!std::exchange(IsCacheOpen, true))
    Cache = PtxasCache::open(Program, "CUDA disassembler");
  if (std::optional<PtxasRun> Run = Cache ? Cache->load(Key) : std::nullopt)
    if (auto F = expectedToOptional(sass::readFunction(Run->Out, Code)))
      Known[Key] = std::move(*F);
  return Known.contains(Key);
}

/// Takes the lines of \p Count instructions off \p Listing, less their padding.
static std::string takeInstructions(StringRef &Listing, size_t Count) {
  std::string Taken;
  while (Count && !Listing.empty()) {
    StringRef Line;
    std::tie(Line, Listing) = Listing.split('\n');
    if (std::optional<uint64_t> Address = sass::consumeAddress(Line)) {
      Taken += "/*" + utohexstr(*Address) + "*/" + Line.str() + "\n";
      --Count;
    }
  }
  return Taken;
}

Error Disassembler::readWaiting(unsigned SM) {
  std::map<std::string, std::string> Missing = std::exchange(Waiting, {});
  Expected<std::string> Listing = run(join(make_second_range(Missing), ""), SM);
  if (!Listing)
    return Listing.takeError();
  StringRef Rest = *Listing;
  for (const auto &[Key, Code] : Missing) {
    std::string Own = takeInstructions(Rest, Code.size() / InstructionBytes);
    Expected<sass::Function> F = sass::readFunction(Own, Code);
    if (!F)
      return F.takeError();
    Known[Key] = std::move(*F);
    if (Cache)
      Cache->store(Key, {.Out = std::move(Own)});
  }
  return Error::success();
}

void Disassembler::expect(StringRef Code, unsigned SM) {
  if (std::string Key = getKey(Code, SM);
      Failure.empty() && !Waiting.contains(Key) && !load(Key, Code))
    Waiting[Key] = Code;
}

Expected<const sass::Function &> Disassembler::read(StringRef Code,
                                                    unsigned SM) {
  expect(Code, SM);
  std::string Key = getKey(Code, SM);
  if (Waiting.contains(Key)) {
    if (Error E = readWaiting(SM))
      Failure =
          "'" + Program + "' cannot read the SASS: " + toString(std::move(E));
  }
  auto It = Known.find(Key);
  if (It == Known.end())
    return createStringError(Failure);
  return It->second;
}
