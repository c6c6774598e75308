//===- Threads.cpp - Share independent jobs among threads -----------------===//

#include "Threads.h"
#include "llvm/Support/thread.h"
#include <algorithm>
#include <atomic>
#include <vector>

using namespace llvm;

void tilefit::shareJobs(size_t Count, unsigned Threads,
                        function_ref<void(size_t)> Job) {
  std::atomic<size_t> Next = 0;
  auto Work = [&] {
    for (size_t I = Next++; I < Count; I = Next++)
      Job(I);
  };
  std::vector<thread> Others;
  while (Others.size() + 1 < std::min<size_t>(Threads, Count))
    Others.emplace_back(Work);
  Work();
  for (thread &Other : Others)
    Other.join();
}
