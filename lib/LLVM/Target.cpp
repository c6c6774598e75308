//===- Target.cpp - What LLVM IR is compiled for --------------------------===//

#include "Target.h"
#include "Core/Locality/AddressProgram.h"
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

bool tilefit::hasNVPTXLayout(const Module &M) {
  const DataLayout &DL = M.getDataLayout();
  // Only the text lists the address spaces that have a size of their own.
  return DL.isLittleEndian() &&
         all_of(split(DL.getStringRepresentation(), '-'), [&](StringRef Spec) {
           unsigned Space = 0;
           if (Spec.starts_with("p"))
             Spec.split(':').first.drop_until(isDigit).getAsInteger(10, Space);
           return is_contained({32U, 64U}, DL.getPointerSizeInBits(Space));
         });
}

bool tilefit::isForNVPTX(const Module &M) {
  const Triple &Target = M.getTargetTriple();
  return (Target.empty() ? any_of(M, getSM) : Target.isNVPTX()) &&
         hasNVPTXLayout(M);
}
