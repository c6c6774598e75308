//===- Layout.cpp - A function's blocks in one line -----------------------===//

#include "Layout.h"
#include "llvm/ADT/BitVector.h"
#include <queue>

using namespace llvm;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

static constexpr unsigned None = Layout::None;
/// Each loop costs as much as the code in it.
static constexpr unsigned MaxLoopDepth = 64;
static constexpr unsigned MaxCopiedStatements = 128;

namespace {

class Builder {
public:
  explicit Builder(const ControlFlow &CFG) : CFG(CFG) {}
  std::optional<Layout> run();

private:
  void addNodes();
  void search();
  bool findLoops();
  void findDoomed();
  bool order();
  void findDominators();
  /// Whether the search came to \p B by way of \p A.
  bool isAncestor(unsigned A, unsigned B) const {
    return Entered[A] <= Entered[B] && Left[B] <= Left[A];
  }

  const ControlFlow &CFG;
  Layout Result;
  std::vector<Layout::Node> &Nodes = Result.Nodes;
  std::vector<unsigned> Entered, Left, PreOrder, PostOrder;
  BitVector IsHeader, IsDoomed;
};

} // namespace

void Builder::addNodes() {
  unsigned Exit = CFG.Blocks.size() - 1;
  for (unsigned Block = 0; Block <= Exit; ++Block)
    Nodes.push_back({Block});
  for (auto [From, Block] : enumerate(CFG.Blocks))
    for (unsigned To : Block.Succs) {
      const BasicBlock &Target = CFG.Blocks[To];
      bool Copies = To != Exit && Target.Succs.empty() &&
                    Target.End - Target.Begin <= MaxCopiedStatements;
      Nodes[From].Succs.push_back(Copies ? Nodes.size() : To);
      if (Copies)
        Nodes.push_back({To});
    }
}

void Builder::search() {
  Entered.assign(Nodes.size(), None);
  Left = Entered;
  Entered[0] = 0;
  PreOrder = {0};
  SmallVector<std::pair<unsigned, unsigned>> Stack{{0, 0}};
  while (!Stack.empty()) {
    auto &[From, Next] = Stack.back();
    if (Next == Nodes[From].Succs.size()) {
      Left[From] = PostOrder.size();
      PostOrder.push_back(Stack.pop_back_val().first);
      continue;
    }
    unsigned To = Nodes[From].Succs[Next++];
    Nodes[To].Preds.push_back(From);
    if (Entered[To] == None) {
      Entered[To] = PreOrder.size();
      PreOrder.push_back(To);
      Stack.emplace_back(To, 0);
    }
  }
}

/// Inner loops first. Each is then known by its header alone.
bool Builder::findLoops() {
  IsHeader.resize(Nodes.size());
  for (unsigned Header : reverse(PreOrder)) {
    SmallVector<unsigned> Worklist;
    for (unsigned Pred : Nodes[Header].Preds)
      if (isAncestor(Header, Pred))
        Worklist.push_back(Pred);
    IsHeader[Header] = !Worklist.empty();
    while (!Worklist.empty()) {
      unsigned N = Worklist.pop_back_val();
      for (unsigned Depth = 0; Nodes[N].Loop != None; N = Nodes[N].Loop)
        if (++Depth > MaxLoopDepth)
          return false;
      if (N == Header)
        continue;
      if (!isAncestor(Header, N))
        return false;
      Nodes[N].Loop = Header;
      append_range(Worklist, Nodes[N].Preds);
    }
  }
  return true;
}

/// Code that can only abort belongs to the loop that it is entered from.
void Builder::findDoomed() {
  IsDoomed.resize(Nodes.size());
  for (unsigned N : PostOrder)
    IsDoomed[N] =
        N != CFG.Blocks.size() - 1 &&
        all_of(Nodes[N].Succs, [&](unsigned To) { return IsDoomed[To]; });
  for (unsigned N : reverse(PostOrder)) {
    auto Loops = map_range(Nodes[N].Preds, [&](unsigned Pred) {
      return IsHeader[Pred] ? Pred : Nodes[Pred].Loop;
    });
    if (N && IsDoomed[N] && all_equal(Loops))
      Nodes[N].Loop = *Loops.begin();
  }
}

/// Aborts go first, so that the code after an assert has the condition of the
/// code before it. The rest keeps the order of the text where it can.
bool Builder::order() {
  using Ready = std::tuple<bool, unsigned, unsigned>;
  DenseMap<unsigned, std::priority_queue<Ready>> Queues;
  // None is a key that DenseMap keeps for itself.
  auto GetQueue = [&](unsigned Loop) -> auto & { return Queues[Loop + 1]; };
  std::vector<unsigned> Waiting(Nodes.size());
  for (unsigned N : PreOrder)
    Waiting[N] = count_if(Nodes[N].Preds,
                          [&](unsigned Pred) { return !isAncestor(N, Pred); });

  GetQueue(None).push({false, 0, 0});
  for (SmallVector<unsigned> Open{None}; !Open.empty();) {
    if (GetQueue(Open.back()).empty()) {
      if (unsigned Header = Open.pop_back_val(); Header != None)
        Nodes[Header].LoopEnd = Result.Order.size();
      continue;
    }
    unsigned N = std::get<2>(GetQueue(Open.back()).top());
    GetQueue(Open.back()).pop();
    Result.Order.push_back(N);
    if (IsHeader[N])
      Open.push_back(N);
    for (unsigned To : Nodes[N].Succs)
      if (!isAncestor(To, N) && !--Waiting[To])
        GetQueue(Nodes[To].Loop).push({IsDoomed[To], ~Nodes[To].Block, To});
  }
  return Result.Order.size() == PreOrder.size();
}

/// With no way back but to a dominator, one pass finds them all.
void Builder::findDominators() {
  std::vector<unsigned> Place(Nodes.size()), Size(Nodes.size(), 1);
  for (auto [I, N] : enumerate(Result.Order))
    Place[N] = I;
  auto Inner = ArrayRef(Result.Order).drop_front();
  for (unsigned N : Inner) {
    SmallVector<unsigned> Preds(make_filter_range(
        Nodes[N].Preds, [&](unsigned Pred) { return Place[Pred] < Place[N]; }));
    // The latest first, so that a chain of branches to one exit is climbed
    // once.
    sort(Preds, [&](unsigned A, unsigned B) { return Place[A] > Place[B]; });
    unsigned Idom = Preds.front();
    for (unsigned Pred : Preds)
      while (Idom != Pred) {
        unsigned &Later = Place[Idom] > Place[Pred] ? Idom : Pred;
        Later = Nodes[Later].Idom;
      }
    Nodes[N].Idom = Idom;
  }
  for (unsigned N : reverse(Inner))
    Size[Nodes[N].Idom] += Size[N];
  for (unsigned N : Inner) {
    Layout::Node &Parent = Nodes[Nodes[N].Idom];
    Nodes[N].First = Nodes[N].Last = Parent.Last + 1;
    Parent.Last += Size[N];
  }
}

std::optional<Layout> Builder::run() {
  addNodes();
  search();
  if (!findLoops())
    return std::nullopt;
  findDoomed();
  if (!order())
    return std::nullopt;
  findDominators();
  return std::move(Result);
}

std::optional<Layout> Layout::get(const ControlFlow &CFG) {
  return CFG.IsComplete ? Builder(CFG).run() : std::nullopt;
}
