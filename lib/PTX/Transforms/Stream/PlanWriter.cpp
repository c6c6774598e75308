//===- PlanWriter.cpp - Spell a drain's new order as PTX ------------------===//
//
// The plan's fixed steps cut it into stretches of text, each of which is
// replaced by the steps that now belong there. A step keeps its own text, its
// `.loc` and the debug labels before it. Only the comments between steps, and
// braces that scope nothing, are dropped.
//
//===----------------------------------------------------------------------===//

#include "PlanWriter.h"
#include "PTX/IR/Instructions.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

struct Stretch {
  StringRef Span;
  /// The `.loc` that the text behind it expects.
  const SourceLine *LocAtEnd = nullptr;
  ArrayRef<DrainStep> Old, New;
  /// The braces around its two ends. The new text steps out of them, since they
  /// would hide a label that moves there.
  unsigned Closed = 0, Opened = 0;
};

class PlanWriter {
public:
  PlanWriter(const Module &M, const Function &F, const DrainDescription &D,
             const DrainPlan &Plan);
  void write(bool HasInlinedLocs, TextEdits &Edits);

private:
  const Statement &getStatement(unsigned Op) const {
    return F.Body[D.StatementOf[Op]];
  }
  StringRef getText(unsigned FirstOp, unsigned LastOp) const;
  SmallVector<Stretch, 1> findStretches() const;
  void collectLabels(const Stretch &Part);
  SmallVector<const SourceLine *>
  findLocsToDeclare(ArrayRef<Stretch> Parts) const;

  void addLine(StringRef Line);
  void setLoc(const SourceLine *Loc);
  void addLabelsOf(unsigned Op);
  void addStep(const DrainStep &Step);

  const Function &F;
  const DrainDescription &D;
  const DrainPlan &Plan;
  std::string Text, LineBreak;
  StringRef CurrentLoc;
  /// The debug labels in front of each op.
  DenseMap<unsigned, SmallVector<StringRef, 1>> Labels;
};

} // namespace

static StringRef getIndent(StringRef Text, const Statement &S) {
  StringRef Before = Text.take_front(S.Text.begin() - Text.begin());
  return Before.substr(Before.rfind('\n') + 1).take_while([](char C) {
    return C == ' ' || C == '\t';
  });
}

PlanWriter::PlanWriter(const Module &M, const Function &F,
                       const DrainDescription &D, const DrainPlan &Plan)
    : F(F), D(D), Plan(Plan),
      LineBreak(
          (getNewline(M.Text) + getIndent(F.Text, getStatement(Plan.FirstLoad)))
              .str()) {}

StringRef PlanWriter::getText(unsigned FirstOp, unsigned LastOp) const {
  const char *Begin = getStatement(FirstOp).Text.begin();
  return {Begin, size_t(getStatement(LastOp).Text.end() - Begin)};
}

SmallVector<Stretch, 1> PlanWriter::findStretches() const {
  auto IsFixed = [](const DrainStep &Step) { return Step.Fixed; };
  SmallVector<Stretch, 1> Parts;
  ArrayRef<DrainStep> Old = Plan.Before, New = Plan.After;
  for (const DrainStep *Behind = nullptr;;) {
    Stretch &Part = Parts.emplace_back();
    Part.Old = Old.take_until(IsFixed);
    Part.New = New.take_until(IsFixed);
    if (!Part.Old.empty()) {
      Part.Span = getText(Part.Old.front().First, Part.Old.back().Last);
      Part.LocAtEnd = getStatement(Part.Old.back().Last).Loc;
      Part.Closed = D.BracesAround[Part.Old.front().First];
      Part.Opened = D.BracesAround[Part.Old.back().Last];
    } else {
      const Statement &Next =
          getStatement(Behind ? Behind->Last : Old.front().First);
      Part.Span = Behind ? Next.Text.take_back(0) : Next.Text.take_front(0);
      Part.LocAtEnd = Next.Loc;
    }
    if (Part.Old.size() == Old.size())
      return Parts;
    Behind = &Old[Part.Old.size()];
    Old = Old.drop_front(Part.Old.size() + 1);
    New = New.drop_front(Part.New.size() + 1);
  }
}

void PlanWriter::collectLabels(const Stretch &Part) {
  for (size_t At = 1; At < Part.Old.size(); ++At) {
    unsigned Op = Part.Old[At].First,
             Begin = D.StatementOf[Part.Old[At - 1].Last] + 1;
    for (const Statement &S :
         ArrayRef(F.Body).slice(Begin, D.StatementOf[Op] - Begin))
      if (S.What == Statement::Kind::Label)
        Labels[Op].push_back(S.Text);
  }
}

/// ptxas wants to have seen a location before `inlined_at` names it. Listing
/// them all up front, as they came, keeps that true in any order.
SmallVector<const SourceLine *>
PlanWriter::findLocsToDeclare(ArrayRef<Stretch> Parts) const {
  SmallVector<const SourceLine *> Locs;
  const char *Begin = F.Text.end(), *End = F.Text.begin();
  for (const Stretch &Part : Parts) {
    Begin = std::min(Begin, Part.Span.begin());
    End = std::max(End, Part.Span.end());
  }
  DenseSet<StringRef> Seen;
  for (auto It = partition_point(
           F.Locs,
           [&](const SourceLine *Loc) { return Loc->Text.begin() <= Begin; });
       It != F.Locs.end() && (*It)->Text.end() < End; ++It)
    if (Seen.insert((*It)->Text).second)
      Locs.push_back(*It);
  return Locs;
}

void PlanWriter::addLine(StringRef Line) {
  Text.append(Line).append(LineBreak);
}

void PlanWriter::setLoc(const SourceLine *Loc) {
  if (Loc && std::exchange(CurrentLoc, Loc->Text) != Loc->Text)
    addLine(Loc->Text);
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

void PlanWriter::write(bool HasInlinedLocs, TextEdits &Edits) {
  SmallVector<Stretch, 1> Parts = findStretches();
  for (const Stretch &Part : Parts)
    collectLabels(Part);
  SmallVector<const SourceLine *> Locs;
  if (HasInlinedLocs)
    Locs = findLocsToDeclare(Parts);

  for (const Stretch &Part : Parts) {
    CurrentLoc = "";
    if (Part.Closed)
      addLine(std::string(Part.Closed, '}'));
    for (const SourceLine *Loc : Locs)
      setLoc(Loc);
    for (const DrainStep &Step : Part.New)
      addStep(Step);
    // Debug info may still name the labels of the waits that were dropped.
    if (&Part == &Parts.back())
      for (const DrainStep &Step : Plan.Before)
        addLabelsOf(Step.First);
    setLoc(Part.LocAtEnd);
    // The text that follows has a line break of its own.
    if (!Part.Span.empty() && StringRef(Text).ends_with(";" + LineBreak))
      Text.resize(Text.size() - LineBreak.size());
    Text.append(Part.Opened, '{');
    Edits.replace(Part.Span, std::exchange(Text, {}));
  }
}

void ptx::writePlans(const Module &M, const Function &F,
                     const DrainDescription &D, ArrayRef<DrainPlan> Plans,
                     TextEdits &Edits) {
  bool HasInlinedLocs = any_of(F.Locs, [](const SourceLine *Loc) {
    return Loc->Text.contains("inlined_at");
  });
  for (const DrainPlan &Plan : Plans)
    if (!Plan.Before.empty())
      PlanWriter(M, F, D, Plan).write(HasInlinedLocs, Edits);
}
