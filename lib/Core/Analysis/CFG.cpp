//===- CFG.cpp - A control-flow graph over numbered ops -------------------===//

#include "CFG.h"

using namespace llvm;
using namespace tilefit;

void tilefit::addEdge(MutableArrayRef<CFGBlock> Blocks, unsigned From,
                      unsigned To) {
  Blocks[From].Succs.push_back(To);
  Blocks[To].Preds.push_back(From);
}

std::vector<unsigned> tilefit::getPostOrder(ArrayRef<CFGBlock> Blocks,
                                            unsigned Root) {
  std::vector<unsigned> Order;
  std::vector<bool> Seen(Blocks.size());
  Seen[Root] = true;
  SmallVector<std::pair<unsigned, unsigned>> Stack{{Root, 0}};
  while (!Stack.empty()) {
    auto &[Block, Next] = Stack.back();
    ArrayRef<unsigned> Succs = Blocks[Block].Succs;
    if (Next == Succs.size()) {
      Order.push_back(Stack.pop_back_val().first);
    } else if (unsigned Succ = Succs[Next++]; !Seen[Succ]) {
      Seen[Succ] = true;
      Stack.emplace_back(Succ, 0);
    }
  }
  return Order;
}
