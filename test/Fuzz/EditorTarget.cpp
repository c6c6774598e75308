//===- EditorTarget.cpp - Fuzz the PTX editor -----------------------------===//
//
// Makes rounds of random edits, both in the editor and in a plain list.
//
//===----------------------------------------------------------------------===//

#include "EditorTarget.h"
#include "PTX/Analysis/FunctionAnalyses.h"
#include "PTX/IR/Editor.h"
#include "PTX/IR/Reader.h"
#include "llvm/Support/xxhash.h"
#include <random>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::fuzz;
using namespace tilefit::ptx;

namespace {

class RandomEdits {
public:
  RandomEdits(const Module &M, const Function &F, std::mt19937_64 &Random)
      : E(M, F), Analyses(F), Random(Random) {
    for (const Statement &S : F.Body)
      Model.push_back({E.getId(S), S.Text.str()});
  }

  void makeRound();
  void check(const Function &Result) const;

  Editor E;

private:
  struct Entry {
    StatementId Id;
    /// Empty if it is not known.
    std::string Text;
  };

  auto findEntry(StatementId Id) {
    return find_if(Model, [&](const Entry &Other) { return Other.Id == Id; });
  }
  void edit(const Statement &S, const Statement &At);
  void checkAnalyses();

  FunctionAnalyses Analyses;
  std::mt19937_64 &Random;
  /// The body that the edits should make, without the declarations they add.
  std::vector<Entry> Model;
  std::optional<uint64_t> MaxRegisters;
};

} // namespace

void RandomEdits::edit(const Statement &S, const Statement &At) {
  constexpr StringLiteral Fence = "pmevent.mask 0;";
  StatementId Id = E.getId(S);
  auto Add = [&](StatementId New, StringRef Text) {
    Model.insert(findEntry(E.getId(At)), {New, Text.str()});
  };
  bool MayGo = Analyses.getNameScopes().meansSame(Analyses.getIndex(S),
                                                  Analyses.getIndex(At));
  switch (Random() % 6) {
  case 0:
    Add(E.insert(E.before(At), Fence, S), Fence);
    break;
  case 1:
    Model.insert(findEntry(Id) + 1, {E.append(S, Fence), Fence.str()});
    break;
  case 2:
    E.erase(S);
    Model.erase(findEntry(Id));
    break;
  case 3:
    if (MayGo) {
      E.move(S, E.before(At));
      Model.erase(findEntry(Id));
      Add(Id, S.Text);
    }
    break;
  case 4:
    if (MayGo) {
      StatementId Clone = E.clone(S, E.before(At));
      auto [Uses, Defs] = Analyses.getUsesAndDefs(Analyses.getIndex(S));
      const auto &Registers = E.getFunction().Registers;
      if (!Defs.empty())
        E.renameResult(Clone, *Registers[Defs[0]], E.addRegister("%t", "b32"));
      if (!Uses.empty())
        E.renameInputs(Clone, *Registers[Uses[0]], E.addRegister("%t", "pred"));
      Add(Clone, "");
    }
    break;
  default:
    MaxRegisters = Random() % 4 * 64;
    E.setAttribute("maxnreg", ArrayRef(&*MaxRegisters, *MaxRegisters != 0));
  }
}

void RandomEdits::makeRound() {
  ArrayRef<Statement> Body = E.getFunction().Body;
  // Each statement has one part in a round, so that its place is the view's.
  std::vector<bool> Used(Body.size());
  for (unsigned Tries = Random() % 16; Tries; --Tries) {
    size_t From = Random() % Body.size(), To = Random() % Body.size();
    if (From == To || Used[From] || Used[To] || !Body[From].isInstruction() ||
        findEntry(E.getId(Body[To])) == Model.end())
      continue;
    Used[From] = Used[To] = true;
    edit(Body[From], Body[To]);
  }
  if (Error Err = Analyses.update(E))
    require(false, "the edits can be committed: " + toString(std::move(Err)));
  check(E.getFunction());
  checkAnalyses();
}

void RandomEdits::check(const Function &Result) const {
  ArrayRef<Statement> View = E.getFunction().Body;
  require(Result.Body.size() == View.size(),
          "the result is as long as the view");
  ArrayRef<Entry> Expected = Model;
  for (auto [S, Viewed] : zip(Result.Body, View)) {
    require(S.Text == Viewed.Text, "the result is the view");
    if (Expected.empty() || Expected.front().Id != E.getId(Viewed)) {
      require(S.Text.starts_with(".reg ."), "only declarations are added");
      continue;
    }
    const Entry &Next = Expected.consume_front();
    require(E.getStatement(Next.Id) == &Viewed, "a statement keeps its id");
    require(Next.Text.empty() || S.Text == Next.Text,
            "'" + Next.Text + "' stays, but is '" + S.Text + "'");
    // No directive says "no line", which is what a lone .loc_intermediate has.
    if (const Statement *Source = E.getSource(Next.Id);
        S.isInstruction() && Source && Source->Loc &&
        Source->Loc->Text.starts_with(".loc"))
      require(S.Loc && S.Loc->Line == Source->Loc->Line &&
                  S.Loc->Column == Source->Loc->Column,
              "an instruction keeps its location");
  }
  require(Expected.empty(), "the statements are in order");
  if (MaxRegisters)
    require(Result.getProduct("maxnreg").value_or(0) == *MaxRegisters,
            "an attribute is set");
}

void RandomEdits::checkAnalyses() {
  const ControlFlow &Flow = Analyses.getControlFlow();
  for (auto [Index, Block] : enumerate(Flow.Blocks)) {
    if (unsigned Loop = Analyses.getLoops().getLoop(Index);
        Loop != LoopNest::None)
      require(Analyses.getDominators().dominates(Loop, Index),
              "a header dominates its loop");
    if (Block.Begin == Block.End || Random() % 4)
      continue;
    unsigned Op = Block.Begin + Random() % (Block.End - Block.Begin);
    auto Live =
        Analyses.getLiveness().findLive(ProgramPoint{unsigned(Index), Op + 1});
    RegisterPressure Sum;
    for (unsigned Reg : Live.front())
      Sum += Analyses.getWeights()[Reg];
    require(Sum == Analyses.getPressure()[Op], "the pressure is what is live");
  }
}

Outcome fuzz::runEditor(StringRef Input) {
  std::unique_ptr<Module> M;
  if (errorToBool(readModule(Input).moveInto(M)))
    return Outcome::Rejected;
  if (M->Functions.empty())
    return Outcome::Read;
  std::mt19937_64 Random(xxh3_64bits(Input));
  size_t Index = Random() % M->Functions.size();
  const Function &F = M->Functions[Index];
  if (F.Body.empty())
    return Outcome::Read;

  Editor Idle(*M, F);
  TextEdits Printed;
  Idle.change(F.Body.front());
  cantFail(Idle.commit());
  Idle.print(Printed);
  require(Printed.empty(), "no edit changes no byte");

  RandomEdits Edits(*M, F, Random);
  for (unsigned Rounds = 1 + Random() % 3; Rounds; --Rounds)
    Edits.makeRound();
  Edits.E.print(Printed);
  std::string Text = Printed.apply(Input);
  size_t Begin = F.Text.begin() - Input.begin();
  require(StringRef(Text).starts_with(Input.take_front(Begin)) &&
              StringRef(Text).ends_with(Input.substr(Begin + F.Text.size())),
          "the rest of the module stays");
  std::unique_ptr<Module> Result;
  if (Error Err = readModule(Text).moveInto(Result))
    require(false, "the output can be read: " + toString(std::move(Err)));
  Edits.check(Result->Functions[Index]);
  return Text == Input ? Outcome::Read : Outcome::Rewritten;
}
