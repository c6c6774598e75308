//===- OptimizeTest.cpp - Tests of optimizePTX ----------------------------===//

#include "Pipeline/Optimize.h"
#include "llvm/Support/raw_ostream.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace tilefit;

namespace {

/// Kernels whose drains differ in length, so that they finish out of order.
std::string makeKernels(unsigned Count) {
  std::string Text;
  raw_string_ostream OS(Text);
  OS << ".version 8.8\n.target sm_100a\n.shared .align 16 .b8 tile[32];\n";
  for (unsigned K = 0; K != Count; ++K) {
    unsigned Loads = 32 + 97 * K % 200;
    OS << ".entry k" << K << "() .maxnreg 32 {\n"
       << ".reg .b32 %f<512>, %at; .reg .b16 %h; .reg .b64 %from;\n"
       << "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
          "[tile], [%from], 16, [tile+16];\n";
    for (unsigned I = 0; I != Loads; ++I)
      OS << "tcgen05.ld.sync.aligned.32x32b.x1.b32 {%f" << I << "}, [%at+" << I
         << "];\n";
    OS << "tcgen05.wait::ld.sync.aligned;\n";
    for (unsigned I = 0; I != Loads; ++I)
      OS << "cvt.rn.f16.f32 %h, %f" << I << "; st.shared.b16 [%at], %h;\n";
    OS << "}\n";
  }
  return Text;
}

TEST(Optimize, ThreadsChangeNothing) {
  std::string Input = makeKernels(40);
  auto Run = [&](unsigned Threads) {
    OptimizeResult Result =
        cantFail(optimizePTX({Input, "in.ptx"}, {.Threads = Threads}));
    EXPECT_NE(Result.PTX, Input);
    EXPECT_EQ(Result.Diagnostics.size(), 80U);
    raw_string_ostream OS(Result.PTX);
    for (const Diagnostic &D : Result.Diagnostics)
      D.print(OS);
    return Result.PTX;
  };
  EXPECT_EQ(Run(4), Run(1));
}

} // namespace
