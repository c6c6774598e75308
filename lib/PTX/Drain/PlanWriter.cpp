//===- PlanWriter.cpp - Spell a drain's new order as PTX ------------------===//
//
// Each step keeps its own text, its `.loc` and the debug labels before it. Only
// the comments between steps, and braces that scope nothing, are dropped.
//
//===----------------------------------------------------------------------===//

#include "PlanWriter.h"
#include "tilefit/PTX/Instructions.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

class PlanWriter {
public:
  PlanWriter(const Module &M, const Function &F, ArrayRef<unsigned> StatementOf,
             const DrainPlan &Plan);
  void write(TextEdits &Edits);

private:
  const Statement &getStatement(unsigned Op) const {
    return F.Body[StatementOf[Op]];
  }
  StringRef getText(unsigned FirstOp, unsigned LastOp) const;
  void addLine(StringRef Line);
  void setLoc(const SourceLine *Loc);
  void declareLocs(StringRef Span);
  void collectGaps();
  void addLabelsOf(unsigned Op);
  void addStep(const DrainStep &Step);

  const Function &F;
  ArrayRef<unsigned> StatementOf;
  const DrainPlan &Plan;
  std::string Text, LineBreak;
  StringRef CurrentLoc;
  /// The debug labels in front of each op.
  DenseMap<unsigned, SmallVector<StringRef, 1>> Labels;
  /// Braces whose partners lie outside the plan.
  unsigned Closed = 0, Opened = 0;
};

} // namespace

static StringRef getIndent(StringRef Text, const Statement &S) {
  StringRef Before = Text.take_front(S.Text.begin() - Text.begin());
  return Before.substr(Before.rfind('\n') + 1).take_while([](char C) {
    return C == ' ' || C == '\t';
  });
}

PlanWriter::PlanWriter(const Module &M, const Function &F,
                       ArrayRef<unsigned> StatementOf, const DrainPlan &Plan)
    : F(F), StatementOf(StatementOf), Plan(Plan),
      LineBreak(
          (getNewline(M.Text) + getIndent(M.Text, getStatement(Plan.Anchor)))
              .str()) {}

StringRef PlanWriter::getText(unsigned FirstOp, unsigned LastOp) const {
  const char *Begin = getStatement(FirstOp).Text.begin();
  return {Begin, size_t(getStatement(LastOp).Text.end() - Begin)};
}

void PlanWriter::addLine(StringRef Line) {
  if (!Text.empty())
    Text += LineBreak;
  Text += Line;
}

void PlanWriter::setLoc(const SourceLine *Loc) {
  if (Loc && std::exchange(CurrentLoc, Loc->Text) != Loc->Text)
    addLine(Loc->Text);
}

/// ptxas wants to have seen a location before `inlined_at` names it. Listing
/// them all up front, as they came, keeps that true in any order.
void PlanWriter::declareLocs(StringRef Span) {
  if (none_of(F.Locs, [](const SourceLine *Loc) {
        return Loc->Text.contains("inlined_at");
      }))
    return;
  DenseSet<StringRef> Seen;
  for (const SourceLine *Loc : F.Locs)
    if (Loc->Text.begin() > Span.begin() && Loc->Text.end() < Span.end() &&
        Seen.insert(Loc->Text).second)
      setLoc(Loc);
}

void PlanWriter::collectGaps() {
  for (auto [Previous, Step] : zip(Plan.Before, drop_begin(Plan.Before))) {
    unsigned Begin = StatementOf[Previous.Last] + 1;
    for (const Statement &S :
         ArrayRef(F.Body).slice(Begin, StatementOf[Step.First] - Begin)) {
      if (S.What == Statement::Kind::Label)
        Labels[Step.First].push_back(S.Text);
      else if (S.What == Statement::Kind::ScopeBegin)
        ++Opened;
      else if (Opened)
        --Opened;
      else
        ++Closed;
    }
  }
}

void PlanWriter::addLabelsOf(unsigned Op) {
  if (auto It = Labels.find(Op); It != Labels.end())
    for (StringRef Label : std::exchange(It->second, {}))
      addLine(Label);
}

void PlanWriter::addStep(const DrainStep &Step) {
  if (Step.What == DrainStep::Kind::Wait)
    return addLine("tcgen05.wait::ld.sync.aligned;");
  if (Step.What == DrainStep::Kind::Fence)
    return addLine("pmevent.mask 0;");

  const Statement &First = getStatement(Step.First);
  addLabelsOf(Step.First);
  setLoc(First.Loc);
  if (Step.What == DrainStep::Kind::Chunk)
    return addLine(spellChunk(First, Step.Chunk));
  addLine(getText(Step.First, Step.Last));
  if (const SourceLine *Loc = getStatement(Step.Last).Loc)
    CurrentLoc = Loc->Text;
}

void PlanWriter::write(TextEdits &Edits) {
  unsigned FirstOp = Plan.Before.front().First,
           LastOp = Plan.Before.back().Last;
  if (const SourceLine *Loc = getStatement(FirstOp).Loc)
    CurrentLoc = Loc->Text;
  StringRef Span = getText(FirstOp, LastOp);
  collectGaps();

  for (; Closed; --Closed)
    addLine("}");
  declareLocs(Span);
  for (const DrainStep &Step : Plan.After)
    addStep(Step);
  // Debug info may still name the labels of the waits that were dropped.
  for (const DrainStep &Step : Plan.Before)
    addLabelsOf(Step.First);
  setLoc(getStatement(LastOp).Loc);
  for (; Opened; --Opened)
    addLine("{");
  if (StringRef(Text).ends_with(CurrentLoc) && !CurrentLoc.empty())
    Text += LineBreak;
  Edits.replace(Span, std::move(Text));
}

void ptx::writePlan(const Module &M, const Function &F,
                    ArrayRef<unsigned> StatementOf, const DrainPlan &Plan,
                    TextEdits &Edits) {
  PlanWriter(M, F, StatementOf, Plan).write(Edits);
}
