//===- Reorder.cpp - Give a drain its new order ---------------------------===//
//
// The plan's fixed steps cut it into stretches, each of which is cleared and
// filled with the steps that now belong there. A step takes the debug labels
// before it along. Braces that scope nothing are dropped.
//
//===----------------------------------------------------------------------===//

#include "Reorder.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

struct Stretch {
  ArrayRef<DrainStep> Old, New;
  Editor::Position End{};
};

class Reorderer {
public:
  Reorderer(const DrainDescription &D, const DrainPlan &Plan, Editor &E)
      : Body(E.getFunction().Body), D(D), Plan(Plan), E(E) {}
  void run();

private:
  const Statement &getStatement(unsigned Op) const {
    return Body[D.StatementOf[Op]];
  }
  ArrayRef<Statement> getRange(unsigned FirstOp, unsigned LastOp) const {
    return {&getStatement(FirstOp), &getStatement(LastOp) + 1};
  }
  SmallVector<Stretch, 1> findStretches() const;
  void clear(const Stretch &Part);
  void addBraces(StringRef Brace, unsigned Op, Editor::Position At);
  void addLabelsOf(unsigned Op, Editor::Position At);
  void addStep(const DrainStep &Step, Editor::Position At);

  ArrayRef<Statement> Body;
  const DrainDescription &D;
  const DrainPlan &Plan;
  Editor &E;
  /// The debug labels in front of each op.
  DenseMap<unsigned, SmallVector<const Statement *, 1>> Labels;
};

} // namespace

SmallVector<Stretch, 1> Reorderer::findStretches() const {
  auto IsFixed = [](const DrainStep &Step) { return Step.Fixed; };
  SmallVector<Stretch, 1> Parts;
  ArrayRef<DrainStep> Old = Plan.Before, New = Plan.After;
  for (const DrainStep *Last = nullptr;;) {
    Stretch &Part = Parts.emplace_back();
    Part.Old = Old.take_until(IsFixed);
    Part.New = New.take_until(IsFixed);
    Last = Part.Old.empty() ? Last : &Part.Old.back();
    Part.End = Last ? E.after(getStatement(Last->Last))
                    : E.before(getStatement(Old.front().First));
    if (Part.Old.size() == Old.size())
      return Parts;
    Last = &Old[Part.Old.size()];
    Old = Old.drop_front(Part.Old.size() + 1);
    New = New.drop_front(Part.New.size() + 1);
  }
}

void Reorderer::clear(const Stretch &Part) {
  if (Part.Old.empty())
    return;
  for (const Statement &S :
       getRange(Part.Old.front().First, Part.Old.back().Last))
    E.erase(S);
  for (auto [Previous, Step] : zip(Part.Old, Part.Old.drop_front()))
    for (const Statement &S :
         getRange(Previous.Last, Step.First).drop_front().drop_back())
      if (S.What == Statement::Kind::Label)
        Labels[Step.First].push_back(&S);
}

void Reorderer::addBraces(StringRef Brace, unsigned Op, Editor::Position At) {
  for (unsigned I = 0; I != D.BracesAround[Op]; ++I)
    E.insert(At, Brace);
}

void Reorderer::addLabelsOf(unsigned Op, Editor::Position At) {
  if (auto It = Labels.find(Op); It != Labels.end())
    for (const Statement *Label : std::exchange(It->second, {}))
      E.move(*Label, At);
}

void Reorderer::addStep(const DrainStep &Step, Editor::Position At) {
  switch (Step.What) {
  case DrainStep::Kind::Wait:
    E.insert(At, "tcgen05.wait::ld.sync.aligned;");
    return;
  case DrainStep::Kind::Fence:
    E.insert(At, "pmevent.mask 0;");
    return;
  case DrainStep::Kind::Chunk: {
    const Statement &Load = getStatement(Step.First);
    addLabelsOf(Step.First, At);
    E.insert(At, spellChunk(Load, Step.Chunk), Load);
    return;
  }
  case DrainStep::Kind::Ops:
    addLabelsOf(Step.First, At);
    E.moveRange(getRange(Step.First, Step.Last), At);
    return;
  }
}

void Reorderer::run() {
  E.indentLike(getStatement(Plan.FirstLoad));
  SmallVector<Stretch, 1> Parts = findStretches();
  for (const Stretch &Part : Parts)
    clear(Part);
  for (const Stretch &Part : Parts) {
    // The braces around its two ends would hide a label that moves there.
    if (!Part.Old.empty())
      addBraces("}", Part.Old.front().First, Part.End);
    for (const DrainStep &Step : Part.New)
      addStep(Step, Part.End);
    // Debug info may still name the labels of the waits that were dropped.
    if (&Part == &Parts.back())
      for (const DrainStep &Step : Plan.Before)
        addLabelsOf(Step.First, Part.End);
    if (!Part.Old.empty())
      addBraces("{", Part.Old.back().Last, Part.End);
  }
}

void ptx::applyPlan(const DrainDescription &D, const DrainPlan &Plan,
                    Editor &E) {
  if (!Plan.Before.empty())
    Reorderer(D, Plan, E).run();
}
