//===- Build.cpp - What ptxas made of each function -----------------------===//

#include "Build.h"
#include "PTX/IR/LaunchSize.h"
#include "PTX/IR/Reader.h"
#include "Toolchain/Cubin.h"
#include "Toolchain/PtxasLog.h"

using namespace llvm;
using namespace tilefit;

/// \p Name itself, unless it is that of a clone.
static StringRef getOriginal(StringRef Name) {
  return Name.rsplit("_clone").first;
}

Build::Build(StringRef Text, Assembly Assembled, StringRef Target)
    : Result(std::move(Assembled)),
      Chunks(Text.count("tcgen05.ld") + Text.count("pmevent.mask")),
      CalleeRegisters(getCalleeRegisters(Result.Binary)) {
  // A ptxas command may ask for a later GPU than the text does.
  StringRef Logged =
      StringRef(Result.Log).split("' for '").second.split('\'').first;
  Arch = Architecture::parse(Logged.empty() ? Target : Logged)
             .value_or(Architecture());

  // A device function is logged once for each kernel that calls it.
  for (const FunctionUsage &Usage : Result.Functions)
    if (FunctionUsage &Known = Figures[Usage.Name].Usage; Known.Name.empty()) {
      Known = Usage;
    } else {
      Known.SpillStores += Usage.SpillStores;
      Known.SpillLoads += Usage.SpillLoads;
    }
  for (const AssemblerNote &Note : make_filter_range(Result.Notes, isLoss))
    Figures[Note.Function].Notes.push_back(Note.Code);
  for (auto &[Name, Counts] : countRoundingOps(Result.Binary, Arch.SM))
    Figures[Name].Rounding = std::move(Counts);
  for (auto &[Name, Code] : getMachineCode(Result.Binary, Arch.SM))
    Figures[Name].Code = Code;
  if (ptx::mentionsLaunchSize(Text))
    if (auto M = expectedToOptional(ptx::readModule(Text)))
      for (const ptx::Function &F : (*M)->Functions)
        if (F.IsKernel && F.HasBody && Figures.contains(F.Name))
          Figures[F.Name].LaunchSize = ptx::getLaunchSize(**M, F, 0);
  for (StringRef Name : Figures.keys())
    if (StringRef Original = getOriginal(Name); Original != Name)
      Clones[Original].push_back(Name.str());
}

std::string Build::getComplaint() const {
  std::vector<Complaint> Complaints = findComplaints(Result.Log);
  return Complaints.empty() ? "it does not say why"
                            : Complaints.front().Message.str();
}

std::optional<StringRef> Build::getStarved() const {
  for (const AssemblerNote &Note : Result.Notes)
    if (!isAccepted() && meansTooFewRegisters(Note.Code))
      return Note.Function;
  return std::nullopt;
}

const FunctionFigures &Build::get(StringRef Name) const {
  static const FunctionFigures None;
  auto It = Figures.find(Name);
  return It == Figures.end() ? None : It->second;
}

void Build::forEachPair(const Build &Old, const Scope &Functions,
                        PairFn Visit) const {
  for (const ptx::Function *F : Functions) {
    if (Figures.contains(F->Name))
      Visit(*F, Old.get(F->Name), get(F->Name));
    for (const std::string &Name : Clones.lookup(F->Name))
      if (!Old.Figures.contains(Name))
        Visit(*F, Old.get(F->Name), get(Name));
  }
}

bool Build::roundsLike(const Build &Old, const Scope &Functions) const {
  bool Alike = true;
  forEachPair(Old, Functions, [&](auto &, auto &A, auto &B) {
    Alike &= A.Rounding == B.Rounding;
  });
  return Alike;
}

SmallVector<StringRef> Build::findGrownCallees(const Build &Old) const {
  SmallVector<StringRef> Grown;
  for (const auto &[Name, Registers] : CalleeRegisters) {
    StringRef Was =
        Old.CalleeRegisters.contains(Name) ? Name : getOriginal(Name);
    if (Registers > Old.CalleeRegisters.lookup(Was))
      Grown.push_back(Was);
  }
  return Grown;
}

std::string tilefit::getAssemblyTarget(const ptx::Module &M) {
  // For a `.target` such as compute_90a, ptxas would only check the text.
  std::optional<Architecture> Arch = Architecture::parse(M.Target);
  return Arch ? Arch->str() : M.Target.str();
}
