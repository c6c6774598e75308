//===- Inquiry.cpp - Experiments on one kernel ----------------------------===//

#include "Inquiry.h"
#include "PTX/IR/Editor.h"
#include "PTX/Transforms/Budget/BlockWaits.h"
#include "PTX/Transforms/Recompute/Recompute.h"
#include "PTX/Transforms/Stream/Drain.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

LaunchBounds Inquiry::getBounds() const {
  return ptx::getLaunchBounds(Kernel).withDefault(
      Ptxas.getCommand().MaxRegisters);
}

unsigned Inquiry::countBlocks(unsigned Registers) const {
  const DeviceLimits *Device = getDeviceLimits(Arch);
  const FunctionUsage *Usage = Built.getUsage(Kernel.Name);
  if (!Device || !Usage || !K.Threads || !K.DynamicShared)
    return 0;
  return getOccupancy(*Device, {*K.Threads, Registers, Usage->Barriers,
                                Usage->StaticShared, *K.DynamicShared})
      .BlocksPerSM;
}

std::optional<TriedRemedy>
Inquiry::tryEdits(std::string Change, const ptx::TextEdits &Edits) const {
  if (Edits.empty())
    return std::nullopt;
  Expected<Assembly> Result = Ptxas.assemble(Edits.apply(M.Text), Kernel.Name);
  if (!Result) {
    Failure = toString(Result.takeError());
    return std::nullopt;
  }
  const FunctionUsage *Usage =
      Result->Accepted ? Result->getUsage(Kernel.Name) : nullptr;
  if (!Usage)
    return std::nullopt;
  TriedRemedy Tried{std::move(Change), Usage->Registers};
  for (const ptx::Function *F : ptx::findCallees(M, Kernel))
    if (const FunctionUsage *Part = Result->getUsage(F->Name))
      Tried.SpillBytes += Part->SpillStores;
  if (unsigned Blocks = countBlocks(Usage->Registers))
    Tried.BlocksPerSM = Blocks;
  for (const AssemblerNote &Note : Result->Notes)
    Tried.Notes.push_back(Note.Code);
  return Tried;
}

std::optional<TriedRemedy>
Inquiry::tryEditing(std::string Change, const ptx::Function &F,
                    function_ref<void(ptx::Editor &)> Edit) const {
  ptx::Editor E(M, F);
  Edit(E);
  ptx::TextEdits Edits;
  E.print(Edits);
  return tryEdits(std::move(Change), Edits);
}

ReportFinding &Inquiry::add(Finding Report, const ptx::Statement &At) const {
  return K.Findings.emplace_back(ReportFinding{
      {std::move(Report), getParent(M, At).Name.str(), Lines.locate(At)}});
}

void report::recompute(ptx::Editor &E, unsigned Registers) {
  constexpr unsigned Margin = 30, MaxPrice = 16;
  ptx::FunctionAnalyses Analyses(E.getFunction());
  ptx::recomputeValues(E, Analyses, {{Registers, Margin}, MaxPrice});
}

std::string report::describe(ArrayRef<TriedRemedy> Tried) {
  return join(map_range(Tried,
                        [](const TriedRemedy &T) {
                          return T.Change + ": " +
                                 (T.SpillBytes
                                      ? utostr(T.SpillBytes) + " spill bytes"
                                      : "no spill");
                        }),
              "; ");
}
