//===- Program.cpp - A function as values that can be computed again ------===//

#include "Program.h"
#include "Core/Analysis/Flow.h"
#include "PTX/Analysis/Eviction.h"
#include "PTX/IR/Qualifiers.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::recompute;

/// In quarters of an issue slot. Empty for what is not worth cloning, and for
/// fused or approximate arithmetic: the search counts the first in the cubin,
/// and ptxas may fold the second to other bits than the GPU gives.
static std::optional<unsigned> getCost(const Statement &S) {
  if (S.Qualifiers.empty() || S.has("approx"))
    return std::nullopt;
  bool IsWide = getTypeBits(S.Qualifiers.back()) == 64;
  if (S.is("mov"))
    return 1;
  if (S.is("cvt")) {
    if (none_of(S.Qualifiers, isFloatType))
      return 2;
    if (S.has("f64"))
      return std::nullopt;
    // All but these go through a unit with a quarter of the throughput.
    return S.is("cvt.f32.bf16") || S.is("cvt.f32.f16") ? 4 : 16;
  }
  bool IsFloat = any_of(S.Qualifiers, isFloatType);
  if (IsFloat && S.Qualifiers.back() != "f32")
    return std::nullopt;
  unsigned Cost = StringSwitch<unsigned>(S.Opcode)
                      .Cases({"add", "sub", "neg", "abs", "min", "max"}, 4)
                      .Cases({"and", "or", "xor", "not", "lop3", "prmt"}, 4)
                      .Cases({"shl", "shr", "shf", "setp", "selp", "cvta"}, 4)
                      .Cases({"bfe", "bfi"}, 8)
                      .Case("mul", IsWide ? 8 : 4)
                      .Case("mad", IsFloat  ? 0
                                   : IsWide ? 8
                                            : 4)
                      .Default(0);
  return Cost ? std::optional(Cost << IsWide) : std::nullopt;
}

/// Whether \p O is made of constants and whole registers of the usual widths.
static bool isPlain(const Operand &O) {
  if (O.is(Operand::Kind::Name))
    return O.Sym->isRegister() && !O.Partial && !O.Value &&
           is_contained({1U, 16U, 32U, 64U}, O.Sym->Bits);
  return !O.is(Operand::Kind::Other) && all_of(O.Elements, isPlain);
}

Program::Program(FunctionAnalyses &Analyses)
    : Analyses(Analyses), NumStatements(Analyses.getFunction().Body.size()) {
  for (auto [Reg, Weight] : enumerate(getEvictionWeights(Analyses)))
    Values.push_back({unsigned(Reg), Weight});
  Ops.reserve(NumStatements);
  for (auto [Block, Range] : enumerate(Analyses.getControlFlow().Blocks)) {
    Blocks.emplace_back();
    for (unsigned Index : seq(Range.Begin, Range.End)) {
      Op &O = Ops.emplace_back(Op{Index, Index, unsigned(Block)});
      auto [Uses, Defs] = Analyses.getUsesAndDefs(Index);
      for (unsigned Reg : Uses)
        if (none_of(O.Uses, [&](Use U) { return U.Register == Reg; }))
          O.Uses.push_back({Reg, Reg});
      O.Defs.assign(Defs.begin(), Defs.end());
      if (Analyses.getFunction().Body[Index].isInstruction() &&
          Analyses.getDominators().isReachable(Block))
        Blocks.back().push_back(Index);
    }
  }
  findSingleWrites();
  findFences();
  dropUnwrittenUses();
  findClonableOps();
  numberValues();
  for (ArrayRef<unsigned> Block : Blocks)
    for (unsigned Id : Block)
      if (!Ops[Id].Cost)
        for (const Use &U : Ops[Id].Uses)
          countUse(U.Value, /*IsAdded=*/true);
}

/// A write that may leave the old value is a use too, which it cannot precede.
void Program::findSingleWrites() {
  const DominatorTree &Dominators = Analyses.getDominators();
  OnlyWrite.assign(Values.size(), None);
  BitVector Ruled(Values.size());
  Writers.resize(Values.size());
  for (const Op &O : Ops)
    for (unsigned Reg : O.Defs) {
      bool IsReachable = Dominators.isReachable(O.Block);
      if (std::exchange(OnlyWrite[Reg], O.At) != None || !IsReachable)
        Ruled.set(Reg);
      if (IsReachable &&
          (Writers[Reg].empty() || Writers[Reg].back() != O.Block))
        Writers[Reg].push_back(O.Block);
    }
  for (ArrayRef<unsigned> Block : Blocks)
    for (unsigned Id : Block)
      for (const Use &U : Ops[Id].Uses)
        if (unsigned Write = OnlyWrite[U.Register];
            Write != None && !Ruled[U.Register] &&
            (Ops[Write].Block == Ops[Id].Block
                 ? Write >= Id
                 : !Dominators.dominates(Ops[Write].Block, Ops[Id].Block)))
          Ruled.set(U.Register);
  for (unsigned Reg : Ruled.set_bits())
    OnlyWrite[Reg] = None;
}

void Program::findFences() {
  FencesBefore = {0};
  for (auto [O, S, Info] :
       zip(Ops, Analyses.getFunction().Body, Analyses.getInfos())) {
    bool IsFence = S.isInstruction() &&
                   (hasAny(Info.Effects, Effect::Arrive | Effect::TensorWait |
                                             Effect::AsyncRegisters) ||
                    S.is("mbarrier") || isSchedulingFence(S) || hidesBranch(S));
    FencesBefore.push_back(FencesBefore.back() + IsFence);
    O.LoadsShared =
        Info.Effects == Effect::Read && Info.Space == MemorySpace::Shared;
    O.MaySink = (Info.Effects == Effect::None || O.LoadsShared) &&
                all_of(O.Defs, [&](auto V) { return OnlyWrite[V] != None; });
  }
}

/// The first wgmma of a product names its accumulators, but ignores what they
/// hold. They would seem to be live all the way from the entry.
void Program::dropUnwrittenUses() {
  BitVector IsWritten(Values.size());
  for (auto [O, S] : zip(Ops, Analyses.getFunction().Body)) {
    if (S.is("wgmma.mma_async"))
      for (unsigned Reg : O.Defs)
        if (!IsWritten[Reg])
          erase_if(O.Uses, [&](const Use &U) { return U.Register == Reg; });
    for (unsigned Reg : O.Defs)
      IsWritten.set(Reg);
  }
}

void Program::findClonableOps() {
  const Function &F = Analyses.getFunction();
  BitVector Pinned = findPinnedRegisters(Analyses);
  // The registers that are used as anything but the base of an address.
  BitVector IsData(Values.size());
  for (const Statement &S : F.Body)
    for (const Operand &O : S.Operands.drop_front(
             S.isInstruction() && Analyses.getInfo(S).HasResult))
      if (!O.is(Operand::Kind::Address) || O.Elements.size() != 1)
        O.forEachName([&](const Operand &Name) {
          if (Name.Sym->isRegister())
            IsData.set(Name.Sym->Index);
        });

  for (auto [O, S, Info] : zip(Ops, F.Body, Analyses.getInfos())) {
    if (O.Defs.empty() || O.Uses.empty() || S.Guard ||
        Info.Effects != Effect::None || !all_of(S.Operands, isPlain) ||
        getInsertionPoint(F, O.At) != O.At ||
        any_of(O.Uses, [&](Use U) { return Pinned[U.Register]; }) ||
        any_of(O.Defs, [&](unsigned Reg) {
          return Pinned[Reg] || OnlyWrite[Reg] == None || !Values[Reg].Weight;
        }))
      continue;
    O.Cost = getCost(S);
    if (!O.Cost)
      continue;
    for (unsigned Reg : O.Defs)
      Values[Reg].Def = O.At;
    O.IsFolded = S.is("add") && !IsData[O.Defs.front()] &&
                 S.Operands.back().is(Operand::Kind::Integer);
    if (O.IsFolded)
      O.Cost = 0;
  }
}

void Program::numberValues() {
  const Function &F = Analyses.getFunction();
  const DominatorTree &Dominators = Analyses.getDominators();
  auto Leaders = to_vector<0>(seq<unsigned>(Values.size()));
  StringMap<unsigned> Seen;
  for (unsigned Block : reverse(Dominators.getPostOrder()))
    for (unsigned Id : Blocks[Block]) {
      Op &O = Ops[Id];
      for (Use &U : O.Uses)
        U.Value = Leaders[U.Register];
      if (!O.Cost)
        continue;
      const Statement &S = F.Body[Id];
      if (const Symbol *From = S.Operands.back().getRegister();
          S.is("mov") && S.Operands.front().getRegister() && From &&
          OnlyWrite[From->Index] != None) {
        Leaders[O.Defs.front()] = Leaders[From->Index];
        continue;
      }

      SmallString<64> Key(S.Opcode);
      raw_svector_ostream OS(Key);
      for (StringRef Qualifier : S.Qualifiers)
        OS << '.' << Qualifier;
      auto AddOperand = [&](const Operand &X, bool IsResult) {
        OS << ' ' << X.Negated;
        if (!X.Sym)
          OS << X.Text;
        else if (IsResult)
          OS << '=' << X.Sym->Bits;
        else
          OS << '%' << Leaders[X.Sym->Index];
      };
      for (auto [I, X] : enumerate(S.Operands))
        for (const Operand &Leaf : X.Elements.empty() ? X : X.Elements)
          AddOperand(Leaf, I == 0);
      unsigned &First = Seen.try_emplace(Key, Id).first->second;
      if (First == Id || !Dominators.dominates(Ops[First].Block, Block) ||
          !all_of(Ops[First].Uses, [&](const Use &U) {
            return isAvailable(First, U, Block, Id);
          })) {
        First = Id;
        continue;
      }
      for (auto [Repeat, Original] : zip(O.Defs, Ops[First].Defs))
        Leaders[Repeat] = Original;
    }
}

bool Program::isAvailable(unsigned Id, const Use &U, unsigned Block,
                          unsigned At) {
  if (U.Value >= OnlyWrite.size())
    return true;
  const Symbol &Reg = *Analyses.getFunction().Registers[U.Value];
  // Then it is available between any two places of a block at which it is.
  if (Analyses.getNameScopes().mayBeHidden(Reg))
    return false;
  // With one write, which dominates the op, no path to At can repeat it without
  // passing the op too.
  if (unsigned Write = OnlyWrite[U.Value]; Write != None)
    return Analyses.getNameScopes().meansSame(Reg, Write, At);

  const Op &O = Ops[Id];
  ReachingDefs &Defs = Analyses.getReachingDefs();
  // Not needed for a proof, but the prices were timed without such clones.
  if (Defs.getWriteNumber(Reg, O.At) != Defs.getWriteNumber(Reg, At))
    return false;
  ReachingDefs::Def Then = Defs.find(Reg, O.Block, O.At),
                    Now = Defs.find(Reg, Block, At);
  return Then.What == Now.What && Then.Index == Now.Index &&
         Analyses.getNameScopes().meansSame(Reg, O.At, At) &&
         (O.Block == Block || !isWrittenAside(U.Value, O.Block, Block));
}

/// A write on another path is more than the validator sees through.
bool Program::isWrittenAside(unsigned Reg, unsigned From, unsigned To) {
  constexpr unsigned MaxWriters = 16;
  return Writers[Reg].size() > MaxWriters ||
         any_of(Writers[Reg], [&](unsigned Writer) {
           return !leadsTo(Writer, From) && !leadsTo(To, Writer);
         });
}

/// Whether a path that takes no back edge joins the two blocks.
bool Program::leadsTo(unsigned From, unsigned To) {
  const DominatorTree &Dominators = Analyses.getDominators();
  if (Dominators.dominates(From, To))
    return true;
  std::vector<bool> &Earlier = Ancestors[To];
  if (Earlier.empty())
    Earlier = markReachable(Blocks.size(), To, [&](unsigned Block, auto Visit) {
      for (unsigned Pred : Analyses.getControlFlow().Blocks[Block].Preds)
        if (Dominators.isReachable(Pred) && !Dominators.dominates(Block, Pred))
          Visit(Pred);
    });
  return Earlier[From];
}

bool Program::isDead(unsigned Id) const {
  return Ops[Id].Cost &&
         none_of(Ops[Id].Defs, [&](unsigned V) { return Values[V].NumUses; });
}

void Program::countUse(unsigned V, bool IsAdded) {
  for (SmallVector<unsigned> Work{V}; !Work.empty();) {
    Value &Used = Values[Work.pop_back_val()];
    bool WasDead = Used.Def != None && isDead(Used.Def);
    Used.NumUses += IsAdded ? 1 : -1;
    if (Used.Def != None && isDead(Used.Def) != WasDead)
      for (const Use &U : Ops[Used.Def].Uses)
        Work.push_back(U.Value);
  }
}

unsigned Program::addClone(unsigned Id, ArrayRef<unsigned> Operands,
                           unsigned Block, unsigned At) {
  Op Clone = Ops[Id];
  Clone.Block = Block;
  Clone.At = At;
  for (auto [U, V] : zip_equal(Clone.Uses, Operands))
    U = {U.Register, V, /*IsRenamed=*/true};
  for (unsigned &V : Clone.Defs) {
    Value Result{Values[V].Register, Values[V].Weight, unsigned(Ops.size())};
    V = Values.size();
    Values.push_back(Result);
  }
  Ops.push_back(std::move(Clone));
  return Ops.size() - 1;
}

void Program::replaceUses(unsigned User, unsigned Old, unsigned New) {
  for (Use &U : Ops[User].Uses)
    if (U.Value == Old) {
      U = {U.Register, New, /*IsRenamed=*/true};
      if (isDead(User))
        continue;
      countUse(New, /*IsAdded=*/true);
      countUse(Old, /*IsAdded=*/false);
    }
}
