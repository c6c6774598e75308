//===- Reorder.cpp - Give a drain its new order ---------------------------===//
//
// The plan's fixed steps cut it into stretches, each of which is cleared and
// filled with the steps that now belong there. A step takes the debug labels
// before it along. Braces that scope nothing are dropped. The branch of an arm
// is written anew around each of its pieces.
//
//===----------------------------------------------------------------------===//

#include "Reorder.h"
#include "PTX/Transforms/OpaqueZero.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

struct Stretch {
  ArrayRef<DrainStep> Old, New;
  Editor::Position End{};
};

/// Writes the branches that lead from one arm into another.
class BranchWriter {
public:
  BranchWriter(const DrainDescription &D, Editor &E) : D(D), E(E) {}
  void enter(unsigned Arm, Editor::Position At);

private:
  const DrainDescription &D;
  Editor &E;
  /// The arms around this place, outermost first, and the labels that end them.
  SmallVector<std::pair<unsigned, std::string>> Open;
  std::string Prefix;
  unsigned NumLabels = 0;
};

class Reorderer {
public:
  Reorderer(const DrainDescription &D, const DrainPlan &Plan, Editor &E,
            BranchWriter &Branches, StringRef Zero)
      : Body(E.getFunction().Body), D(D), Plan(Plan), E(E), Branches(Branches),
        Zero(Zero) {}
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
  BranchWriter &Branches;
  StringRef Zero;
  /// The debug labels in front of each op.
  DenseMap<unsigned, SmallVector<const Statement *, 1>> Labels;
};

} // namespace

void BranchWriter::enter(unsigned Arm, Editor::Position At) {
  SmallVector<unsigned> Path;
  for (; Arm; Arm = D.Model.Arms[Arm].Parent)
    Path.insert(Path.begin(), Arm);
  while (!Open.empty() && !is_contained(Path, Open.back().first))
    E.insert(At, Open.pop_back_val().second + ":");
  for (unsigned Next : drop_begin(Path, Open.size())) {
    if (Prefix.empty())
      Prefix = makeUniquePrefix("$L__skip", E.getFunction().Text);
    const SplitBranch &B = D.Branches[Next - 1];
    const Statement &Old = E.getFunction().Body[B.First];
    Open.emplace_back(Next, Prefix + std::to_string(NumLabels++));
    E.insert(At,
             Twine(Old.Guard->Negated == B.RunsIfGuarded ? "@" : "@!") +
                 Old.Guard->Sym->Name +
                 (Old.has("uni") ? " bra.uni " : " bra ") + Open.back().second +
                 ";",
             Old);
  }
}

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
    if (Step.Separates)
      for (unsigned Reg : D.Model.Ops[Step.First].Defs)
        E.insert(At,
                 formatv("xor.b32 {0}, {0}, {1};",
                         E.getFunction().Registers[Reg]->Name, Zero),
                 getStatement(Step.First));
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
    for (const DrainStep &Step : Part.New) {
      Branches.enter(Step.Arm, Part.End);
      addStep(Step, Part.End);
    }
    Branches.enter(0, Part.End);
    // Debug info may still name the labels of the waits that were dropped.
    if (&Part == &Parts.back())
      for (const DrainStep &Step : Plan.Before)
        addLabelsOf(Step.First, Part.End);
    if (!Part.Old.empty())
      addBraces("{", Part.Old.back().Last, Part.End);
  }
}

void ptx::applyPlans(const DrainDescription &D, ArrayRef<DrainPlan> Plans,
                     Editor &E) {
  std::string Zero;
  for (const DrainPlan &Plan : Plans)
    for (const DrainStep &Step : Plan.After)
      if (Step.Separates && Zero.empty())
        Zero = addOpaqueZero(E, E.before(E.getFunction().Body.front()));
  BranchWriter Branches(D, E);
  for (const DrainPlan &Plan : Plans)
    if (!Plan.Before.empty())
      Reorderer(D, Plan, E, Branches, Zero).run();
  for (const SplitBranch &B : D.Branches)
    for (unsigned Index = B.First; Index != B.Begin; ++Index)
      E.erase(E.getFunction().Body[Index]);
}
