//===- Steps.cpp - Counts of registers that are just too high -------------===//
//
// Two losses that are no spill: a block that a few registers cost, and a wgmma
// that does not assemble within the count at entry.
//
//===----------------------------------------------------------------------===//

#include "Inquiry.h"
#include "PTX/IR/Editor.h"
#include "PTX/Transforms/Budget/Cap.h"
#include "Values.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

/// The most registers that give a fifth more blocks, or 0.
static unsigned findNextStep(const Inquiry &Q, unsigned Registers) {
  constexpr unsigned FewestUseful = 32;
  unsigned Blocks = Q.countBlocks(Registers);
  for (unsigned Cap = alignDown(Registers - 1, RegisterUnit);
       Blocks && Cap >= FewestUseful; Cap -= RegisterUnit)
    if (5 * Q.countBlocks(Cap) >= 6 * Blocks)
      return Cap;
  return 0;
}

void report::explainOccupancy(const Inquiry &Q) {
  const KernelFigures &Figures = Q.K.AsWritten;
  if (Figures.Fits != true || Figures.SpillBytes != 0U ||
      !Figures.Registers.value_or(0) || Figures.UsesSetmaxnreg ||
      Figures.Pressure.empty())
    return;
  unsigned Registers = *Figures.Registers, Cap = findNextStep(Q, Registers);
  if (!Cap)
    return;
  // ptxas often fills its count up to a step, so only the cap shows how many it
  // needs. The model rules out the kernels that are far from it, even
  // with their loads put off.
  ptx::FunctionAnalyses Analyses(Q.Kernel);
  const ptx::Statement &Peak =
      *std::next(make_filter_range(Q.Kernel.Body,
                                   [](auto &S) { return S.isInstruction(); })
                     .begin(),
                 Figures.Peak);
  LiveValues Live = findLiveValues(Analyses, Analyses.getIndex(Peak), Q.Lines);
  unsigned Needed = Figures.Pressure[Figures.Peak].Live;
  unsigned Spare = Live.Hoisted + Live.Widened / 2;
  if (Needed > Cap + Spare + Live.Loaded && Registers > Cap + Cap / 8)
    return;

  unsigned Blocks = Q.countBlocks(Cap);
  LaunchBounds Bounds = Q.getBounds();
  bool IsByBlocks = Bounds.MaxThreads == Q.K.Threads && !Bounds.MaxRegisters;
  auto SetCap = [&](ptx::Editor &E) {
    if (IsByBlocks)
      ptx::setBlocksPerSM(E, Blocks);
    else
      E.setAttribute("maxnreg", uint64_t(Cap));
  };
  std::vector<TriedRemedy> Tried;
  auto Works = [&](std::optional<TriedRemedy> Result) {
    if (Result)
      Tried.push_back(*Result);
    return Result && !Result->SpillBytes && Result->BlocksPerSM >= Blocks;
  };
  unsigned Now = Q.countBlocks(Registers);
  std::string Message =
      formatv("with {0} registers an SM holds {1} block{2}, where {3} would "
              "let it hold {4}",
              Registers, Now, Now == 1 ? "" : "s", Cap, Blocks);
  std::string Remedy =
      IsByBlocks
          ? formatv("state __launch_bounds__({0}, {1})", *Q.K.Threads, Blocks)
                .str()
          : formatv("state __maxnreg__({0})", Cap).str();
  std::string Change = formatv("at {0} registers", Cap);
  if (!Works(Q.tryEditing(Change, Q.Kernel, SetCap))) {
    if (Spare < RegisterUnit / 2 ||
        !Works(Q.tryEditing(
            Change + ", with them made where they are used", Q.Kernel,
            [&](ptx::Editor &E) {
              recompute(E, Cap);
              SetCap(E);
            })))
      return;
    Message += ": " + Live.describeCheapest();
    Remedy = Live.getRemedy().str() + ", and " + Remedy;
  }
  Remedy += formatv(" ({0}: {1} blocks, no spill)", Tried.back().Change,
                    *Tried.back().BlocksPerSM);
  ReportFinding &Found =
      Q.add({Finding::Kind::Note, "occupancy-step", Message, Remedy}, Peak);
  Found.Values = Live.getLargest();
  Found.Tried = std::move(Tried);
}

static size_t getWidth(const ptx::Statement &S) {
  return S.is("wgmma.mma_async") && !S.Operands.empty()
             ? S.Operands[0].Elements.size()
             : 0;
}

/// Makes two wgmmas of \p S. Both keep its operand B, which costs the same.
static void halve(ptx::Editor &E, const ptx::Statement &S) {
  const StringRef *Shape =
      find_if(S.Qualifiers, [](StringRef Q) { return Q.starts_with("m64n"); });
  StringRef Rest = Shape == S.Qualifiers.end() ? "" : Shape->drop_front(4);
  unsigned Columns = 0;
  if (Rest.consumeInteger(10, Columns))
    return;
  ArrayRef<ptx::Operand> Tile = S.Operands[0].Elements;
  for (ArrayRef<ptx::Operand> Half :
       {Tile.take_front(Tile.size() / 2), Tile.drop_front(Tile.size() / 2)}) {
    ptx::TextEdits &Edits = E.change(E.clone(S, E.before(S)));
    Edits.replace(*Shape, formatv("m64n{0}{1}", Columns / 2, Rest));
    Edits.replace(
        S.Operands[0].Text,
        "{" + join(map_range(Half, [](auto &O) { return O.Text; }), ", ") +
            "}");
  }
  E.erase(S);
}

void report::explainWideWgmma(const Inquiry &Q) {
  auto Found = find_if(Q.K.Findings, [](const ReportFinding &F) {
    return F.Report.Code == "too-few-registers";
  });
  if (Found == Q.K.Findings.end())
    return;
  const auto Wgmma = find_if(Q.Kernel.Body, [&](const ptx::Statement &S) {
    return getWidth(S) && Q.Lines.locate(S).InPTX.Line == Found->At.InPTX.Line;
  });
  if (Wgmma == Q.Kernel.Body.end())
    return;
  size_t Width = getWidth(*Wgmma);
  LaunchBounds Bounds = Q.getBounds();
  Found->Report.Message = formatv(
      "this wgmma has {0} registers of accumulators, and ptxas checks "
      "it against the {1} that a thread has at entry{2}; {3}",
      Width, getRegisterBudget(Bounds),
      Q.K.AsWritten.UsesSetmaxnreg ? ", where setmaxnreg does not count" : "",
      Found->Report.Message);

  auto Try = [&](std::string Change, function_ref<void(ptx::Editor &)> Edit) {
    std::optional<TriedRemedy> Result =
        Q.tryEditing(std::move(Change), Q.Kernel, Edit);
    if (Result)
      Found->Tried.push_back(*Result);
    return Result.has_value();
  };
  SmallVector<StringRef> Remedies;
  if (Try("with two wgmmas of half the width", [&](ptx::Editor &E) {
        for (const ptx::Statement &S : Q.Kernel.Body)
          if (getWidth(S) >= Width)
            halve(E, S);
      }))
    Remedies.push_back("use a narrower wgmma");
  if (Bounds.MinBlocks > 1 &&
      Try("with 1 block", [](ptx::Editor &E) { ptx::setBlocksPerSM(E, 1); }))
    Remedies.push_back("relax the launch bounds");
  if (!Remedies.empty())
    Found->Report.Remedy =
        join(Remedies, ", or ") + " (" + describe(Found->Tried) + ")";
}
