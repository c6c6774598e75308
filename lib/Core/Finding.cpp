//===- Finding.cpp - A decision and its reason ----------------------------===//

#include "tilefit/Core/Finding.h"
#include "llvm/Support/ErrorHandling.h"

using namespace llvm;
using namespace tilefit;

std::string Finding::str() const {
  return Remedy.empty() ? Message : Message + "; " + Remedy;
}

StringRef tilefit::toString(Finding::Kind Outcome) {
  switch (Outcome) {
  case Finding::Kind::Rewritten:
    return "rewritten";
  case Finding::Kind::Refused:
    return "refused";
  case Finding::Kind::Note:
    return "note";
  case Finding::Kind::Warning:
    return "warning";
  }
  llvm_unreachable("unknown kind of finding");
}
