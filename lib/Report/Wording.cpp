//===- Wording.cpp - Phrases that the writers share -----------------------===//

#include "Wording.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace tilefit;

StringRef report::getVerdict(const KernelFigures &Figures) {
  if (Figures.Fits == false)
    return "does not fit";
  if (Figures.LosesSetmaxnreg)
    return "loses setmaxnreg";
  return Figures.Fits ? "fits" : "unknown";
}

std::string report::describeLimit(const KernelFigures &Figures) {
  std::string Text;
  if (Figures.Resident)
    for (Resource What : Figures.Resident->LimitedBy)
      Text += (Text.empty() ? "limited by " : " and ") + toString(What).str();
  return Text;
}

StringRef report::describeSetmaxnreg(const KernelFigures &Figures) {
  if (Figures.LosesSetmaxnreg)
    return "lost";
  return Figures.UsesSetmaxnreg && Figures.Registers ? "kept" : "";
}

std::string report::toText(StringRef Bytes) {
  return json::isUTF8(Bytes) ? Bytes.str() : json::fixUTF8(Bytes);
}
