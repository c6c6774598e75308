//===- Target.cpp - What LLVM IR is compiled for --------------------------===//

#include "Target.h"
#include "tilefit/Core/AddressProgram.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

using namespace llvm;

unsigned tilefit::getSM(const Function &F) {
  return parseSM(F.getFnAttribute("target-cpu").getValueAsString());
}

unsigned tilefit::parsePTXVersion(StringRef Features) {
  unsigned Newest = 0;
  for (StringRef Feature : split(Features, ','))
    if (unsigned Version = 0;
        Feature.consume_front("+ptx") && !Feature.getAsInteger(10, Version))
      Newest = std::max(Newest, Version);
  return Newest;
}

bool tilefit::isForNVPTX(const Module &M) {
  return M.getTargetTriple().empty() ? any_of(M, getSM)
                                     : M.getTargetTriple().isNVPTX();
}
