//===- Retarget.cpp - One PTX file, asked about another GPU ---------------===//

#include "Retarget.h"
#include "PTX/IR/TextEdits.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;

using Suffix = Architecture::Suffix;

Architecture report::chooseTarget(Architecture Own, Architecture Asked) {
  if (Asked.hasSuffix() || !Own.hasSuffix() || Asked.SM < 90)
    return Asked;
  return {Asked.SM, Asked.SM < 100 ? Suffix::Specific : Own.Features};
}

/// The first version of PTX that knows \p Arch; 0 if that is not known.
static unsigned getFirstVersion(Architecture Arch) {
  static constexpr std::pair<unsigned, unsigned> Versions[] = {
      {75, 63},  {80, 70},  {86, 71},  {87, 74},  {88, 90},  {89, 78}, {90, 78},
      {100, 86}, {103, 88}, {107, 94}, {110, 90}, {120, 87}, {121, 88}};
  unsigned ForSuffix = Arch.Features == Suffix::Family     ? 88
                       : Arch.Features == Suffix::Specific ? 80
                                                           : 0;
  for (auto [SM, Version] : Versions)
    if (SM == Arch.SM)
      return std::max(Version, ForSuffix);
  return 0;
}

std::string report::retarget(const ptx::Module &M, Architecture Arch) {
  ptx::TextEdits Edits;
  Edits.replace(M.Target, Arch.str());
  if (unsigned Version = getFirstVersion(Arch); Version > M.Version)
    Edits.replace(M.VersionText,
                  formatv("{0}.{1}", Version / 10, Version % 10));
  return Edits.apply(M.Text);
}
