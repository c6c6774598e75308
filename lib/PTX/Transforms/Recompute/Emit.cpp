//===- Emit.cpp - Write a program's clones into its function --------------===//
//
// ptxas would merge a clone with its original, or hoist it from its loop again.
// So a clone that is in such danger reads one operand through a zero that ptxas
// cannot see through, and the clones that build on it are safe as well:
//
//   mov.u32 %zero0, %nctaid.z;            // on entry; at most 65535
//   shr.u32 %zero1, %zero0, 16;
//   ...
//   mul.lo.u32 %zero1, %zero1, %zero1;    // a zero that equals no earlier one
//   xor.b32 %again0, %r1, %zero1;
//
//===----------------------------------------------------------------------===//

#include "Emit.h"
#include "PTX/Analysis/Eviction.h"
#include "PTX/IR/Editor.h"
#include "PTX/Transforms/OpaqueZero.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"
#include <map>
#include <numeric>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::recompute;

namespace {

class Emitter {
public:
  Emitter(const Program &P, Editor &E);
  unsigned run();

private:
  /// A value as ptxas sees it.
  struct View {
    std::string Name;
    /// Equal for those that it would merge.
    unsigned Number = 0;
    /// The innermost loop that it cannot be hoisted from.
    unsigned Loop = LoopNest::None;
  };
  /// The statement and the numbers of its operands.
  using Key = SmallVector<unsigned, 4>;

  Editor::Position getPosition(const Op &O) const;
  std::string addRegister(unsigned V);
  View getView(const Op &User, unsigned V) const;
  unsigned getInnermost(ArrayRef<View> Operands, unsigned Block) const;
  std::optional<unsigned> chooseRoot(const Op &O) const;
  const View &hide(const Op &O, unsigned V, bool Afresh);
  void emitClone(const Op &O);
  void eraseUnused();

  const Program &P;
  Editor &E;
  const Function &F;
  const LoopNest &Loops;
  std::vector<View> Views;
  /// By value: how many clones read it.
  std::vector<unsigned> Readers;
  /// What has been computed, and the number of its first result.
  std::map<Key, unsigned> Computed;
  unsigned NextNumber, NumPaid = 0;

  /// By width. All but that of 32 bits are converted from it.
  std::map<unsigned, std::string> Zeros;
  /// Since the last new zero: the widths that have it, and the values that are
  /// hidden by it, with the statement that last read each.
  SmallVector<unsigned, 3> FreshZeros;
  DenseMap<unsigned, std::pair<View, unsigned>> Hidden;
};

} // namespace

static unsigned getBits(const Program &P, unsigned V) {
  return P.Analyses.getFunction().Registers[P.Values[V].Register]->Bits;
}

Emitter::Emitter(const Program &P, Editor &E)
    : P(P), E(E), F(P.Analyses.getFunction()), Loops(P.Analyses.getLoops()),
      Views(P.Values.size()), Readers(P.Values.size()),
      NextNumber(P.Values.size()) {
  for (auto [V, Reg] : enumerate(F.Registers))
    Views[V] = {Reg->Name.str(), unsigned(V)};
  for (auto [Id, O] : enumerate(P.Ops)) {
    if (P.isDead(Id))
      continue;
    Key Own{O.Source};
    for (const Use &U : O.Uses) {
      Readers[U.Value] += P.isClone(Id);
      Own.push_back(U.Value);
    }
    if (!P.isClone(Id) && O.Cost)
      Computed[Own] = O.Defs.front();
  }
}

Editor::Position Emitter::getPosition(const Op &O) const {
  return O.At == F.Body.size() ? E.atEnd()
                               : E.before(F.Body[getInsertionPoint(F, O.At)]);
}

std::string Emitter::addRegister(unsigned V) {
  unsigned Bits = getBits(P, V);
  return Bits == 1 ? E.addRegister("%again_p", "pred")
                   : E.addRegister(Bits == 16   ? "%again_h"
                                   : Bits == 32 ? "%again"
                                                : "%again_d",
                                   "b" + std::to_string(Bits));
}

Emitter::View Emitter::getView(const Op &User, unsigned V) const {
  View Result = Views[V];
  if (V < F.Registers.size()) {
    ReachingDefs::Def Write =
        P.Analyses.getReachingDefs().find(*F.Registers[V], User.Block, User.At);
    Result.Loop = Loops.getLoop(Write.What == ReachingDefs::Def::Kind::Statement
                                    ? P.Ops[Write.Index].Block
                                    : Write.Index);
  }
  return Result;
}

/// The innermost loop around \p Block in which one of \p Operands changes.
unsigned Emitter::getInnermost(ArrayRef<View> Operands, unsigned Block) const {
  unsigned Loop = Loops.getLoop(Block);
  while (Loop != LoopNest::None && none_of(Operands, [&](const View &V) {
           return V.Loop != LoopNest::None && Loops.contains(Loop, V.Loop);
         }))
    Loop = Loops.getParent(Loop);
  return Loop;
}

/// The operand of \p O that is cheapest to hide, if it has one that can be.
std::optional<unsigned> Emitter::chooseRoot(const Op &O) const {
  auto Rank = [&](unsigned I) {
    unsigned V = O.Uses[I].Value;
    // A constant or a parameter would come to need a register.
    return std::tuple(getBits(P, V) != 1, P.Values[V].Weight != 0,
                      Hidden.contains(V), Readers[V], getBits(P, V) == 32);
  };
  unsigned Best = 0;
  for (unsigned I : seq<unsigned>(O.Uses.size()))
    if (Rank(I) > Rank(Best))
      Best = I;
  auto [IsData, HasWeight, IsHidden, Count, IsWord] = Rank(Best);
  return IsData && HasWeight ? std::optional(Best) : std::nullopt;
}

const Emitter::View &Emitter::hide(const Op &O, unsigned V, bool Afresh) {
  // A hidden value takes a register too, so it does not wait long for a reader.
  constexpr unsigned MaxWait = 64;
  if (auto It = Hidden.find(V); It != Hidden.end()) {
    auto &[Known, LastRead] = It->second;
    if (!Afresh && O.At - std::exchange(LastRead, O.At) < MaxWait)
      return Known;
    FreshZeros.clear();
  }
  auto Insert = [&](const std::string &Text) {
    E.insert(getPosition(O), Text, F.Body[O.Source]);
  };
  std::string &Word = Zeros[32];
  if (Word.empty())
    Word = addOpaqueZero(E, E.before(F.Body[getEntryPoint(F)]));
  if (FreshZeros.empty()) {
    Insert(formatv("mul.lo.u32 {0}, {0}, {0};", Word));
    FreshZeros = {32};
    Hidden.clear();
  }
  unsigned Bits = getBits(P, V);
  std::string &Zero = Zeros[Bits];
  if (Zero.empty())
    Zero = E.addRegister(Bits == 16 ? "%zero_h" : "%zero_d",
                         "b" + std::to_string(Bits));
  if (!is_contained(FreshZeros, Bits)) {
    Insert(formatv("cvt.u{0}.u32 {1}, {2};", Bits, Zero, Word));
    FreshZeros.push_back(Bits);
  }
  View Result{addRegister(V), NextNumber++, Loops.getLoop(O.Block)};
  Insert(formatv("xor.b{0} {1}, {2}, {3};", Bits, Result.Name, Views[V].Name,
                 Zero));
  return (Hidden[V] = {std::move(Result), O.At}).first;
}

void Emitter::emitClone(const Op &O) {
  SmallVector<View, 3> Operands;
  for (const Use &U : O.Uses)
    Operands.push_back(getView(O, U.Value));
  auto GetKey = [&] {
    Key Own{O.Source};
    for (const View &V : Operands)
      Own.push_back(V.Number);
    return Own;
  };
  auto IsInDanger = [&] {
    return Computed.contains(GetKey()) ||
           getInnermost(Operands, O.Block) != Loops.getLoop(O.Block);
  };
  if (!O.IsFolded && IsInDanger())
    if (std::optional<unsigned> Root = chooseRoot(O))
      for (bool Afresh : {false, true})
        if (IsInDanger())
          Operands[*Root] = hide(O, O.Uses[*Root].Value, Afresh);

  // A copy's source may be declared with a type that the text does not take.
  const NameScopes &Names = P.Analyses.getNameScopes();
  for (auto [U, Operand] : zip(O.Uses, Operands))
    if (U.Value < F.Registers.size() && U.Value != U.Register &&
        Operand.Name == Views[U.Value].Name && getBits(P, U.Value) != 1 &&
        Names.getDeclaration(*F.Registers[U.Value], O.At) !=
            Names.getDeclaration(*F.Registers[U.Register], O.Source)) {
      Operand.Name = addRegister(U.Value);
      E.insert(getPosition(O),
               formatv("mov.b{0} {1}, {2};", getBits(P, U.Value), Operand.Name,
                       Views[U.Value].Name),
               F.Body[O.Source]);
    }

  StatementId Clone = E.clone(F.Body[O.Source], getPosition(O));
  for (auto [U, Operand] : zip(O.Uses, Operands))
    E.renameInputs(Clone, *F.Registers[U.Register], Operand.Name);
  auto [Entry, IsNew] = Computed.try_emplace(GetKey(), NextNumber);
  NextNumber += O.Defs.size();
  for (auto [I, V] : enumerate(O.Defs)) {
    Views[V] = {addRegister(V), Entry->second + unsigned(I),
                getInnermost(Operands, O.Block)};
    E.renameResult(Clone, *F.Registers[P.Values[V].Register], Views[V].Name);
  }
  NumPaid +=
      !O.IsFolded &&
      (O.Block != P.Ops[O.Source].Block ||
       any_of(O.Uses, [&](const Use &U) { return Hidden.contains(U.Value); }));
}

/// Erases the statements whose results the text has ceased to name.
void Emitter::eraseUnused() {
  std::vector<unsigned> Mentions(F.Registers.size());
  SmallVector<unsigned> Work;
  for (auto [Id, O] : enumerate(P.Ops))
    for (const Use &U : O.Uses)
      if (!P.isClone(Id) && U.IsRenamed && !P.isDead(Id))
        Work.push_back(U.Register);
      else if (!P.isClone(Id))
        ++Mentions[U.Register];
      else if (!P.isDead(Id) && U.Value < Mentions.size())
        ++Mentions[U.Value];
  BitVector Erased(F.Body.size());
  while (!Work.empty()) {
    unsigned Def = P.Values[Work.pop_back_val()].Def;
    if (Def == None || Erased[Def] ||
        any_of(P.Ops[Def].Defs, [&](unsigned Reg) { return Mentions[Reg]; }))
      continue;
    Erased.set(Def);
    E.erase(F.Body[Def]);
    for (const Use &U : P.Ops[Def].Uses)
      if ((!U.IsRenamed || P.isDead(Def)) && !--Mentions[U.Register])
        Work.push_back(U.Register);
  }
}

unsigned Emitter::run() {
  // Clones take the text of a statement before its own uses are renamed.
  for (unsigned Block : reverse(P.Analyses.getDominators().getPostOrder())) {
    FreshZeros.clear();
    Hidden.clear();
    for (unsigned Id : P.Blocks[Block]) {
      const Op &O = P.Ops[Id];
      if (!P.isClone(Id))
        for (unsigned V : O.Defs)
          Hidden.erase(V);
      else if (!P.isDead(Id))
        emitClone(O);
    }
  }
  for (auto [O, S] : zip(P.Ops, F.Body))
    for (const Use &U : O.Uses)
      if (U.IsRenamed && !P.isDead(O.At))
        E.renameInputs(S, *F.Registers[U.Register], Views[U.Value].Name);
  eraseUnused();
  return NumPaid;
}

unsigned recompute::emitProgram(const Program &P, Editor &E) {
  return Emitter(P, E).run();
}
