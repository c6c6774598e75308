//===- Finding.cpp - A decision and its reason ----------------------------===//

#include "tilefit/Core/Finding.h"
#include "llvm/Support/ErrorHandling.h"

using namespace llvm;
using namespace tilefit;

Finding Finding::refuse(StringRef Code, const Twine &Decision,
                        const Twine &Reason, StringRef Remedy) {
  return {Kind::Refused, Code, (Decision + ": " + Reason).str(), Remedy.str(),
          Reason.str()};
}

void Finding::append(const Twine &Clause) {
  Message += Clause.str();
  if (!Reason.empty())
    Reason += Clause.str();
}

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
