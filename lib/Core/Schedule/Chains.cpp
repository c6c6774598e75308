//===- Chains.cpp - Blocks that always execute together -------------------===//

#include "Chains.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include <set>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

/// Keeps the search for links linear however deep they nest, and is far beyond
/// any main loop.
static constexpr size_t MaxInterior = 2048;

namespace {

class ChainFinder {
public:
  explicit ChainFinder(const DrainFunction &F);
  std::vector<Chain> run();

private:
  static constexpr unsigned Unreached = ~0U;

  bool isDeadEnd(unsigned Block) const;
  bool isOutOfReach(unsigned From, unsigned Block) const;
  std::optional<Link> findLink(unsigned From) const;

  const DrainFunction &F;
  std::vector<CFGBlock> Blocks;
  /// The reverse post-order, and each block's place in it.
  std::vector<unsigned> Order, Rank;
  /// The least rank among each block's predecessors.
  std::vector<unsigned> FirstPred;
};

} // namespace

std::vector<CFGBlock> drain::getCFG(const DrainFunction &F) {
  std::vector<CFGBlock> Blocks(F.Blocks.size());
  for (auto [From, Block] : enumerate(F.Blocks)) {
    Blocks[From].Begin = Block.Begin;
    Blocks[From].End = Block.End;
    for (unsigned To : Block.Succs)
      addEdge(Blocks, From, To);
  }
  return Blocks;
}

ChainFinder::ChainFinder(const DrainFunction &F)
    : F(F), Blocks(getCFG(F)), Order(getPostOrder(Blocks)),
      Rank(F.Blocks.size(), Unreached), FirstPred(Rank) {
  std::reverse(Order.begin(), Order.end());
  for (auto [Place, Block] : enumerate(Order)) {
    Rank[Block] = Place;
    for (unsigned To : F.Blocks[Block].Succs)
      FirstPred[To] = std::min(FirstPred[To], Rank[Block]);
  }
}

bool ChainFinder::isDeadEnd(unsigned Block) const {
  const DrainBlock &B = F.Blocks[Block];
  return B.Succs.empty() &&
         any_of(ArrayRef(F.Ops).slice(B.Begin, B.End - B.Begin),
                [](const DrainOp &Op) {
                  return hasAny(Op.Effects, Effect::Abort);
                });
}

/// Whether no link that begins at \p From can hold \p Block or end there. It
/// saves code that may leave at every step from being searched once per step.
bool ChainFinder::isOutOfReach(unsigned From, unsigned Block) const {
  ArrayRef<unsigned> Succs = F.Blocks[Block].Succs;
  bool JumpsBack = Succs.size() == 1 && Rank[Succs[0]] < Rank[Block];
  return FirstPred[Block] < Rank[From] ||
         (Rank[Block] - Rank[From] > MaxInterior && !JumpsBack);
}

/// Advances a frontier in reverse post-order until it narrows to one block that
/// nothing else reaches.
std::optional<Link> ChainFinder::findLink(unsigned From) const {
  Link L;
  SmallDenseSet<unsigned, 8> Inside = {From};
  std::set<unsigned> Frontier;
  auto IsEnclosed = [&](unsigned Block) {
    return all_of(Blocks[Block].Preds,
                  [&](unsigned Pred) { return Inside.contains(Pred); });
  };

  auto OnlyJumpsBack = [&](unsigned Block) {
    ArrayRef<unsigned> Succs = F.Blocks[Block].Succs;
    return Succs.size() == 1 && Succs[0] != From && Inside.contains(Succs[0]) &&
           !isDeadEnd(Succs[0]) && IsEnclosed(Block);
  };
  // Fails within a loop, until its last way back has been seen.
  size_t NumEnclosed = 0;
  auto IsInteriorEnclosed = [&] {
    // Several guards may share the block that aborts.
    while (NumEnclosed != L.Interior.size() &&
           (IsEnclosed(L.Interior[NumEnclosed]) ||
            isDeadEnd(L.Interior[NumEnclosed])))
      ++NumEnclosed;
    return NumEnclosed == L.Interior.size();
  };

  for (unsigned Block = From; L.Interior.size() < MaxInterior;) {
    for (unsigned To : F.Blocks[Block].Succs) {
      if (isDeadEnd(To)) {
        if (Inside.insert(To).second)
          L.Interior.push_back(To);
      } else if (Rank[To] <= Rank[From] || isOutOfReach(From, To)) {
        return std::nullopt;
      } else if (Inside.contains(To)) {
        L.HasLoop = true;
      } else if (OnlyJumpsBack(To)) {
        // The order may put it last, after the code that follows its loop.
        L.HasLoop = true;
        Inside.insert(To);
        L.Interior.push_back(To);
        Frontier.erase(Rank[To]);
      } else {
        Frontier.insert(Rank[To]);
      }
    }
    if (Frontier.empty())
      return std::nullopt;
    Block = Order[Frontier.extract(Frontier.begin()).value()];
    // A return leads to no code, so nothing may sink below it: what no op reads
    // may still be the function's result.
    if (const DrainBlock &B = F.Blocks[Block];
        B.Begin == B.End && B.Succs.empty())
      return std::nullopt;
    if (Frontier.empty() && IsEnclosed(Block) && IsInteriorEnclosed()) {
      L.Join = Block;
      // All that lies between the two ends must be the link's alone. Its other
      // blocks are entered and left by name, so they can stay where they are.
      auto MovesAlong = [&](unsigned Inner) {
        return From < Inner && Inner < Block && IsEnclosed(Inner);
      };
      L.IsScattered = F.KeepLayout &&
                      (Block < From ||
                       count_if(L.Interior, MovesAlong) != Block - From - 1);
      return L;
    }
    // Only a way back can still be seen, so any other is a second entry.
    auto EntersFromOutside = [&](unsigned Pred) {
      return Rank[Pred] < Rank[Block] && !Inside.contains(Pred);
    };
    if (F.Blocks[Block].Succs.empty() ||
        any_of(Blocks[Block].Preds, EntersFromOutside))
      return std::nullopt;
    Inside.insert(Block);
    L.Interior.push_back(Block);
  }
  return std::nullopt;
}

std::vector<Chain> ChainFinder::run() {
  std::vector<Chain> Chains;
  BitVector OnChain(F.Blocks.size());
  for (unsigned Head : Order) {
    if (OnChain[Head])
      continue;
    Chain &C = Chains.emplace_back(Chain{.Head = Head});
    for (unsigned Tail = Head; std::optional<Link> L = findLink(Tail);) {
      Tail = L->Join;
      OnChain.set(Tail);
      C.Links.push_back(std::move(*L));
    }
  }
  return Chains;
}

std::vector<Chain> drain::findChains(const DrainFunction &F) {
  return ChainFinder(F).run();
}
