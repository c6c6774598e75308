//===- Values.cpp - What fills the registers ------------------------------===//
//
// A value is named by how it is made and what it is used for, and values of one
// kind from one line form a group. No rewrite depends on any of this.
//
//===----------------------------------------------------------------------===//

#include "Values.h"
#include "Core/Analysis/Flow.h"
#include "PTX/Analysis/Eviction.h"
#include "PTX/IR/Qualifiers.h"
#include "PTX/Transforms/Recompute/Snapshot.h"

#include "llvm/Support/FormatVariadic.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;
using ptx::recompute::None;

namespace {

enum class ValueKind : uint8_t {
  Accumulator,
  Carried,
  Loaded,
  Widened,
  Other,
  // These are hoisted.
  OtherBranch,
  Descriptor,
  ParameterOffset,
  Address,
  Mask,
  Invariant,
};

/// What a value is made from, and what it goes into.
struct Traits {
  bool FromParameter = false, FromThread = false, FromMemory = false;
  bool IsAddress = false, IsDescriptor = false;
};

class Classifier {
public:
  Classifier(ptx::FunctionAnalyses &Analyses, unsigned Peak);
  LiveValues run(Origins &Lines);

private:
  void findTraits();
  unsigned findMaker(unsigned V) const;
  bool isHoisted(unsigned V) const;
  bool isForOtherBranch(unsigned V) const;
  ValueKind classify(unsigned V, const ptx::Statement &Maker) const;
  unsigned getBlock(unsigned Place) const {
    return P.Ops[Now.Order[Place]].Block;
  }

  ptx::FunctionAnalyses &Analyses;
  ArrayRef<ptx::Statement> Body;
  const LoopNest &Loops;
  ptx::recompute::Program P;
  ptx::recompute::Snapshot Now;
  unsigned Peak, PeakBlock;
  /// By value.
  std::vector<Traits> Known;
  std::vector<SmallVector<unsigned, 1>> Writes;
};

} // namespace

static StringRef getName(ValueKind Kind) {
  static constexpr StringLiteral Names[] = {
      "accumulators",
      "values that the loop carries",
      "loaded values",
      "values widened to f32",
      "intermediate results",
      "values that only another branch of the loop uses",
      "wgmma descriptors",
      "offsets made from a parameter and the thread's index",
      "addresses and offsets",
      "masks",
      "loop invariants"};
  return Names[unsigned(Kind)];
}

/// Whether \p S makes an f32 of a narrower float, by conversion or by its bits.
static bool widens(const ptx::Statement &S) {
  if (S.Operands.size() < 2 || S.Qualifiers.empty())
    return false;
  const ptx::Operand &Last = S.Operands.back();
  auto Is = [](const ptx::Operand &O, uint32_t Bits) {
    return O.is(ptx::Operand::Kind::Integer) && uint32_t(O.Value) == Bits;
  };
  if (S.is("cvt"))
    return S.has("f32") && is_contained({"f16", "bf16"}, S.Qualifiers.back());
  if (S.is("mov.b32"))
    return Last.Elements.size() == 2 && Is(Last.Elements.front(), 0);
  return (S.is("shl.b32") && Is(Last, 16)) ||
         (S.is("and.b32") && Is(Last, 0xffff0000));
}

Classifier::Classifier(ptx::FunctionAnalyses &Analyses, unsigned Peak)
    : Analyses(Analyses), Body(Analyses.getFunction().Body),
      Loops(Analyses.getLoops()), P(Analyses), Now(P), Peak(Peak),
      PeakBlock(P.Ops[Peak].Block), Known(P.Values.size()),
      Writes(P.Values.size()) {
  findTraits();
}

void Classifier::findTraits() {
  for (unsigned Id : Now.Order) {
    const ptx::Statement &S = Body[Id];
    Traits Made{S.is("ld.param"), S.Text.contains("%tid")};
    Made.FromMemory = !Made.FromParameter &&
                      Analyses.getInfo(S).Effects != Effect::None &&
                      !S.is("shfl");
    for (const auto &U : P.Ops[Id].Uses) {
      Made.FromParameter |= Known[U.Value].FromParameter;
      Made.FromThread |= Known[U.Value].FromThread;
      Made.FromMemory |= Known[U.Value].FromMemory;
    }
    for (unsigned V : P.Ops[Id].Defs) {
      Known[V] = Made;
      Writes[V].push_back(Id);
    }
  }
  for (unsigned Id : reverse(Now.Order)) {
    const ptx::Statement &S = Body[Id];
    const auto &O = P.Ops[Id];
    for (const auto &U : O.Uses) {
      Traits &Used = Known[U.Value];
      Used.IsDescriptor |=
          (S.is("wgmma") || S.is("tcgen05.mma")) &&
          Analyses.getFunction().Registers[U.Register]->Bits == 64;
      for (const ptx::Operand &X : S.Operands)
        if (X.is(ptx::Operand::Kind::Address))
          X.forEachName([&](const ptx::Operand &Name) {
            Used.IsAddress |=
                Name.Sym->isRegister() && Name.Sym->Index == U.Register;
          });
      if (Analyses.getInfo(S).Effects == Effect::None)
        for (unsigned V : O.Defs) {
          Used.IsAddress |= Known[V].IsAddress;
          Used.IsDescriptor |= Known[V].IsDescriptor;
        }
    }
  }
}

/// Of several writes, the one that does the work: no copy, and in a loop.
unsigned Classifier::findMaker(unsigned V) const {
  auto GetRank = [&](unsigned Id) {
    return std::tuple(!Body[Id].is("mov"), Loops.getDepth(P.Ops[Id].Block),
                      Id <= Peak, Id);
  };
  // A loop's variable is often only copied from the value that updates it.
  constexpr unsigned MaxCopies = 3;
  for (unsigned Copies = 0;; ++Copies) {
    unsigned Id = *max_element(Writes[V], [&](unsigned A, unsigned B) {
      return GetRank(A) < GetRank(B);
    });
    const ptx::Symbol *From = Body[Id].is("mov") && !Body[Id].Operands.empty()
                                  ? Body[Id].Operands.back().getRegister()
                                  : nullptr;
    if (!From || Copies == MaxCopies || P.Ops[Id].Uses.empty() ||
        Writes[P.Ops[Id].Uses.back().Value].empty())
      return Id;
    V = P.Ops[Id].Uses.back().Value;
  }
}

/// Whether a loop that does not make \p V uses it, or runs while it waits.
bool Classifier::isHoisted(unsigned V) const {
  unsigned Def = P.Values[V].Def;
  auto IsInLaterLoop = [&](unsigned Block) {
    unsigned Loop = Loops.getLoop(Block);
    return Loop != LoopNest::None && !Loops.contains(Loop, P.Ops[Def].Block);
  };
  return Def != None &&
         (IsInLaterLoop(PeakBlock) || any_of(Now.getUsers(V), [&](auto Place) {
            return IsInLaterLoop(getBlock(Place));
          }));
}

/// Whether each use is in a loop around the peak, but on no one trip with it.
bool Classifier::isForOtherBranch(unsigned V) const {
  ArrayRef<CFGBlock> Blocks = Now.Blocks;
  const DominatorTree &Dominators = Analyses.getDominators();
  auto LeadsTo = [&](unsigned From, unsigned To) -> bool {
    return markReachable(Blocks.size(), From, [&](unsigned Block, auto Visit) {
      for (unsigned Next : Blocks[Block].Succs)
        if (!Dominators.dominates(Next, Block))
          Visit(Next);
    })[To];
  };
  return all_of(Now.getUsers(V), [&](unsigned Place) {
    unsigned Block = getBlock(Place), Loop = Loops.getLoop(Block);
    while (Loop != LoopNest::None && !Loops.contains(Loop, PeakBlock))
      Loop = Loops.getParent(Loop);
    // An inner loop is left by its header, as far as forward edges show.
    unsigned Start = PeakBlock;
    for (unsigned Inner = Loops.getLoop(Start);
         Inner != Loop && Inner != LoopNest::None;
         Inner = Loops.getParent(Inner))
      Start = Inner;
    return Loop != LoopNest::None && !LeadsTo(Start, Block) &&
           !LeadsTo(Block, PeakBlock);
  });
}

ValueKind Classifier::classify(unsigned V, const ptx::Statement &Maker) const {
  const Traits &T = Known[V];
  bool IsMask = Analyses.getFunction().Registers[V]->Bits == 1;
  bool IsData = T.FromMemory && !T.IsAddress && !T.IsDescriptor && !IsMask;
  if (IsData && widens(Maker))
    return ValueKind::Widened;
  if (!IsData && isHoisted(V)) {
    if (isForOtherBranch(V))
      return ValueKind::OtherBranch;
    if (T.IsDescriptor)
      return ValueKind::Descriptor;
    if (IsMask)
      return ValueKind::Mask;
    if (T.FromParameter && T.FromThread && T.IsAddress)
      return ValueKind::ParameterOffset;
    return T.IsAddress ? ValueKind::Address : ValueKind::Invariant;
  }
  bool IsCarried = Writes[V].size() > 1 && any_of(Writes[V], [&](unsigned Id) {
                     return Loops.getDepth(P.Ops[Id].Block);
                   });
  if (Maker.is("wgmma") || Maker.is("mma") || Maker.is("wmma.mma") ||
      (IsCarried && (Maker.is("fma") || Maker.is("add")) &&
       any_of(Maker.Qualifiers, ptx::isFloatType)))
    return ValueKind::Accumulator;
  if (hasAny(Analyses.getInfo(Maker).Effects, Effect::Read) || Maker.is("ld") ||
      Maker.is("tcgen05.ld"))
    return ValueKind::Loaded;
  return IsCarried ? ValueKind::Carried : ValueKind::Other;
}

static unsigned toRegisters(unsigned Weight) {
  return divideCeil(Weight, ptx::FullWeight);
}

LiveValues Classifier::run(Origins &Lines) {
  LiveValues Result;
  if (!Analyses.getDominators().isReachable(PeakBlock))
    return Result;
  unsigned After = upper_bound(Now.Order, Peak) - Now.Order.begin();
  // Without a source line, a kind of value is one group.
  std::map<std::tuple<ValueKind, std::string, unsigned>, ValueGroup> Groups;
  std::map<ValueKind, unsigned> Totals;
  std::vector<std::vector<unsigned>> Live =
      Now.Live->findLive(ProgramPoint{PeakBlock, After});
  for (unsigned V : Live.front()) {
    if (Now.IsTransient[V] || !P.Values[V].Weight || Writes[V].empty())
      continue;
    const ptx::Statement &Maker = Body[findMaker(V)];
    ValueKind Kind = classify(V, Maker);
    Site At = Lines.locate(Maker);
    Location Source = At.InSource.value_or(Location());
    ValueGroup &Group = Groups[{Kind, Source.File, Source.Line}];
    if (!Group.Registers || At.InPTX.Line < Group.At.InPTX.Line)
      Group.At = At;
    Group.Registers += P.Values[V].Weight;
    Totals[Kind] += P.Values[V].Weight;
  }

  for (auto &[Key, Group] : Groups) {
    ValueKind Kind = std::get<0>(Key);
    Group.What =
        (Kind > ValueKind::Other ? "hoisted " : "") + getName(Kind).str();
    Group.Registers = toRegisters(Group.Registers);
    Result.Groups.push_back(std::move(Group));
  }
  sort(Result.Groups, [](const ValueGroup &A, const ValueGroup &B) {
    return std::tie(B.Registers, A.At.InPTX.Line, A.What) <
           std::tie(A.Registers, B.At.InPTX.Line, B.What);
  });
  unsigned Hoisted = 0, Most = 0;
  for (auto [Kind, Weight] : Totals) {
    if (Kind <= ValueKind::Other)
      continue;
    Hoisted += Weight;
    if (Weight > Most)
      Result.HoistedKind = getName(Kind);
    Most = std::max(Most, Weight);
  }
  Result.Hoisted = toRegisters(Hoisted);
  Result.Loaded = toRegisters(Totals[ValueKind::Loaded]);
  Result.Widened = toRegisters(Totals[ValueKind::Widened]);
  return Result;
}

std::vector<ValueGroup> LiveValues::getLargest() const {
  constexpr size_t MaxGroups = 5;
  constexpr unsigned LeastShare = 32;
  return ArrayRef(Groups).take_front(MaxGroups).take_while([&](auto &Group) {
    return Group.Registers * LeastShare >= Groups.front().Registers;
  });
}

std::string LiveValues::describeCheapest() const {
  if (Widened > Hoisted)
    return formatv("{0} registers hold values widened to f32, which take half "
                   "as many packed",
                   Widened);
  return formatv("{0} registers hold values that are hoisted out of a loop, "
                 "chiefly {1}",
                 Hoisted, HoistedKind);
}

StringRef LiveValues::getRemedy() const {
  return Widened > Hoisted ? "keep them packed, and widen them at each use"
                           : "compute them in the loop, where they are used";
}

LiveValues report::findLiveValues(ptx::FunctionAnalyses &Analyses,
                                  unsigned Index, Origins &Lines) {
  return Classifier(Analyses, Index).run(Lines);
}

std::vector<unsigned>
report::countLiveRegisters(ptx::FunctionAnalyses &Analyses) {
  std::vector<unsigned> Live =
      ptx::recompute::estimatePressure(Analyses).Pressure;
  transform(Live, Live.begin(), toRegisters);
  return Live;
}
