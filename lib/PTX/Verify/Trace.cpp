//===- Trace.cpp - Follow a function's control flow -----------------------===//
//
// Each block is executed once. A loop's body starts with a new term for each
// register that it writes, which is tied to the register's value at the end of
// the body once that is known.
//
//===----------------------------------------------------------------------===//

#include "Executor.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

Executor::Executor(const Module &M, Trace &Into, Terms &All,
                   bool IgnoresSetmaxnreg, SpareMemory Spare)
    : M(M), F(*Into.F), Into(Into), All(All),
      IgnoresSetmaxnreg(IgnoresSetmaxnreg), Ways(All),
      State(F, Into.Blocks, All, Ways), Infos(Into.Infos),
      True(All.add("true")), Arrivals(Into.Blocks.Nodes.size()) {
  Into.Conditions.resize(Into.Blocks.Nodes.size());
  Infos.reserve(F.Body.size());
  for (const Statement &S : F.Body)
    Infos.push_back(describe(S));
  Moves.emplace(F, Into.CFG, Infos, Spare);
  findNames();
}

ArrayRef<Statement> Trace::getStatements(unsigned Node) const {
  const BasicBlock &Block = CFG.Blocks[Blocks.Nodes[Node].Block];
  return ArrayRef(F->Body).slice(Block.Begin, Block.End - Block.Begin);
}

Event &Executor::addEvent(Event::Kind What, TermId Value,
                          const Statement *Source) {
  Event &E =
      Into.Events.emplace_back(Event{.What = What,
                                     .Value = Value,
                                     .Source = Source,
                                     .Path = Path,
                                     .Node = Node,
                                     .Gap = unsigned(Into.Anchors.size())});
  // Pairing will give it the number of its partner.
  All[Value].Serial = Into.Events.size();
  if (E.isAnchor())
    Into.Anchors.push_back(Into.Events.size() - 1);
  return E;
}

void Executor::beginLoop(unsigned Place) {
  const Statement *Label = Into.getStatements(Node).begin();
  // Its last operand is whether to go round again.
  TermId Value = All.add("loop", {Ways.getCondition(Path), True}, Label);
  All[Value].IsCyclic = true;
  addEvent(Event::Kind::LoopBegin, Value, Label);
  Loop &L = Loops.emplace_back(Loop{Node, Path, Value});
  Path = Ways.addRoot(Value);

  SmallPtrSet<const Symbol *, 16> Seen;
  auto Carry = [&](const Symbol &Reg, bool) {
    if (!Seen.insert(&Reg).second)
      return;
    TermId First = State.read(Reg, Node);
    TermId Phi = All.add("phi", {Value, First, First});
    All[Phi].IsCyclic = true;
    All[Phi].HasData = false;
    All[Phi].What = Term::Role::Passes;
    All[Phi].Carriers = 0b110;
    State.write(Reg, Phi, Node, Path, Label);
    L.Carried.emplace_back(&Reg, Phi);
  };
  const Layout &Blocks = Into.Blocks;
  for (unsigned I = Place; I != Blocks.Nodes[Node].LoopEnd; ++I)
    for (const Statement &S : Into.getStatements(Blocks.Order[I])) {
      forEachDef(S, Infos[&S - F.Body.data()], Carry);
      if (S.is("st"))
        for (const Symbol *Cell : Moves->getCells(S))
          Carry(*Cell, true);
    }
}

void Executor::endLoop() {
  Loop L = Loops.pop_back_val();
  for (auto [Reg, Phi] : L.Carried) {
    TermId Next = State.read(*Reg, L.Latches);
    All[Phi].Operands.back() = Next;
  }
  TermId Repeats = Ways.getCondition(Ways.join(L.Repeats));
  All[L.Value].Operands.back() = Repeats;
  const Statement *Label = All[L.Value].Source;
  Path = L.Entry;
  addEvent(Event::Kind::LoopEnd, All.add("end", L.Value, Label), Label);

  SmallVector<TermId, 2> Tests;
  for (const auto &[To, Leaving] : L.Exits)
    Tests.push_back(Ways.getCondition(Ways.join(Leaving)));
  for (auto [Exit, P] : zip(L.Exits, Ways.split(L.Entry, Tests, Label)))
    route(P, Exit.first);
}

void Executor::route(PathId P, unsigned To) {
  Loop *L = Loops.empty() ? nullptr : &Loops.back();
  if (L && To == L->Header) {
    L->Repeats.push_back(P);
    L->Latches.push_back(Node);
  } else if (L && Into.Blocks.Nodes[To].Loop != L->Header) {
    L->Exits[To].push_back(P);
  } else {
    Arrivals[To].push_back(P);
  }
}

/// The guard of \p Branch, if that is a whole register and all that decides.
static const Operand *getPlainTest(const Statement &Branch) {
  const Operand *Guard = Branch.Guard;
  return Branch.is("bra") && Guard && Guard->is(Operand::Kind::Name) &&
                 Guard->Sym->isRegister() && !Guard->Partial
             ? Guard
             : nullptr;
}

/// When control goes to each successor of the current node.
SmallVector<TermId, 2> Executor::getTests(const Statement &Branch) {
  const Layout &Blocks = Into.Blocks;
  unsigned Next = Blocks.Nodes[Node].Block + 1;
  // For an indexed branch, the cases that lead to each block.
  SmallDenseMap<unsigned, std::string> Cases;
  // It makes no difference which way round a test is written.
  const Operand *Test = getPlainTest(Branch);
  TermId Guard = Test ? State.read(*Test->Sym, Node) : getGuard(Branch);
  TermId Index = True;
  if (Branch.has("uni"))
    Guard = All.add("uni", Guard, &Branch);
  if (Branch.is("brx")) {
    Operation Op;
    addOperand(Branch.Operands.front(), /*IsRead=*/true, Op);
    Index = All.add(Op.Key, Op.Operands, &Branch);
    const Statement &List = F.Body[Branch.Operands.back().Sym->Index];
    for (auto [I, Label] : enumerate(List.Operands))
      Cases[Into.CFG.getBlockOf(Label.Sym->Index)] += std::to_string(I) + ",";
  }
  SmallVector<TermId, 2> Tests;
  for (unsigned To : Blocks.Nodes[Node].Succs) {
    unsigned Block = Blocks.Nodes[To].Block;
    bool IsClear = (Branch.Guard && Block == Next) != (Test && Test->Negated);
    Tests.push_back(All.add((IsClear ? "unless " : "if ") + Cases.lookup(Block),
                            {Guard, Index}, &Branch));
  }
  return Tests;
}

void Executor::branch() {
  ArrayRef<unsigned> Succs = Into.Blocks.Nodes[Node].Succs;
  if (Succs.size() == 1)
    return route(Path, Succs[0]);
  ++Stretch;
  if (Succs.empty())
    return Ways.end(Path);
  const Statement &Branch = Into.getStatements(Node).back();
  const Operand *Test = getPlainTest(Branch);
  for (auto [To, P] : zip(Succs, Ways.split(Path, getTests(Branch), &Branch))) {
    bool Jumps =
        Into.Blocks.Nodes[To].Block != Into.Blocks.Nodes[Node].Block + 1;
    if (Test)
      State.Repeats.addPart(P, Path,
                            All.getOriginal(State.read(*Test->Sym, Node)),
                            Jumps != Test->Negated);
    route(P, To);
  }
}

void Executor::run() {
  const Layout &Blocks = Into.Blocks;
  Arrivals[0].push_back(Ways.addRoot(True));
  for (auto [Place, N] : enumerate(Blocks.Order)) {
    const Layout::Node &Next = Blocks.Nodes[N];
    Stretch += Next.Preds.size() != 1 || Next.Preds[0] != Node;
    Node = N;
    Path = Ways.join(Arrivals[N]);
    if (Next.isHeader())
      beginLoop(Place);
    State.Repeats.addNode(N, Path);
    Into.Conditions[N] = Ways.getCondition(Path);
    for (const Statement &S : Into.getStatements(N))
      execute(S);
    if (Next.Block == Into.CFG.Blocks.size() - 1) {
      SmallVector<TermId> Results{Ways.getCondition(Path)};
      for (const Symbol *Result : F.Results)
        if (Result->isRegister())
          Results.push_back(State.read(*Result, Node));
      addEvent(Event::Kind::Anchor, All.add("return", Results), nullptr)
          .Effects = Effect::Order | Effect::Release;
    }
    branch();
    while (!Loops.empty() &&
           Blocks.Nodes[Loops.back().Header].LoopEnd == Place + 1) {
      // A way back from an inner loop starts somewhere after its header.
      Node = Loops.back().Header;
      endLoop();
      ++Stretch;
    }
  }
}

std::optional<Trace> verify::execute(const Module &M, const Function &F,
                                     Terms &All, bool IgnoresSetmaxnreg,
                                     SpareMemory Spare) {
  Trace Result{&F, ControlFlow(F)};
  std::optional<Layout> Blocks = Layout::get(Result.CFG);
  if (!Blocks)
    return std::nullopt;
  Result.Blocks = std::move(*Blocks);
  Executor(M, Result, All, IgnoresSetmaxnreg, Spare).run();
  return Result;
}
