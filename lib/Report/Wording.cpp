//===- Wording.cpp - Phrases that the writers share -----------------------===//

#include "Wording.h"
#include "llvm/Demangle/Demangle.h"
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

/// The demangler recurses, so a name's length bounds its stack.
static bool isWorthDemangling(StringRef Name) {
  return Name.starts_with("_Z") && Name.size() <= 16384;
}

std::string report::demangleName(StringRef Name) {
  return isWorthDemangling(Name) ? demangle(Name) : Name.str();
}

/// \p Name with "..." for what lies within more than \p Limit angle brackets.
static std::string elideArguments(StringRef Name, unsigned Limit) {
  std::string Text;
  unsigned Depth = 0;
  for (char C : Name) {
    Depth -= C == '>' && Depth;
    if (Depth <= Limit)
      Text += C;
    if (C == '<' && Depth++ == Limit)
      Text += "...";
  }
  return Text;
}

std::string report::shortenName(StringRef Name, size_t Width) {
  std::string Whole = Name.str();
  if (char *Bare = isWorthDemangling(Name)
                       ? itaniumDemangle(Name, /*ParseParams=*/false)
                       : nullptr) {
    Whole = Bare;
    std::free(Bare);
  }
  Whole = Location{toText(Whole)}.str();
  std::string Text = Whole;
  for (unsigned Limit = 4; Limit && Text.size() > Width; --Limit)
    Text = elideArguments(Whole, Limit);
  // The first and last arguments are more use than none.
  if (Text.size() > Width)
    Text = toText(Text.substr(0, Width - Width / 3) + "..." +
                  Text.substr(Text.size() - Width / 3));
  return Text;
}

bool report::isSerialization(StringRef Code, StringRef Message) {
  return Code == "wgmma-serialized" ||
         (Code == "ptxas-note" &&
          Message.contains("instructions are serialized"));
}

bool report::serializesWgmma(const KernelReport &K) {
  return any_of(K.Findings, [](const ReportFinding &Found) {
    return isSerialization(Found.Report.Code, Found.Report.Message);
  });
}

bool report::isWorse(const KernelReport &A, const KernelReport &B) {
  auto Rank = [](const KernelReport &K) {
    const KernelFigures &F = K.AsWritten;
    return std::tuple(F.Fits == false, F.LosesSetmaxnreg, serializesWgmma(K),
                      F.SpillBytes.value_or(F.StackBytes.value_or(0)),
                      F.Syscalls, F.StackBytes, F.Registers);
  };
  return Rank(A) > Rank(B);
}

std::string report::describeValues(const ValueGroup &Group) {
  return std::to_string(Group.Registers) +
         (Group.Registers == 1 ? " register of " : " registers of ") +
         Group.What;
}

std::string report::toText(StringRef Bytes) {
  return json::isUTF8(Bytes) ? Bytes.str() : json::fixUTF8(Bytes);
}
