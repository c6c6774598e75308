//===- CapTest.cpp - Tests of a kernel's register cap ---------------------===//

#include "PTX/Transforms/Budget/Cap.h"
#include "PTX/IR/Editor.h"
#include "PTX/IR/Reader.h"
#include "PTX/Verify/Verify.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace tilefit::ptx;

/// Whether the cap may be set. The validator must be of the same mind.
static bool allows(StringRef Body, StringRef Bounds = ".reqntid 128",
                   unsigned Blocks = 1, StringRef Target = "sm_100a") {
  std::string Text =
      (".version 8.8\n.target " + Target +
       "\n.address_size 64\n"
       ".shared .b32 tile[8];\n.global .b32 flag;\n"
       ".extern .func unseen();\n.extern .func vprintf();\n"
       ".func quiet() { ret; }\n"
       ".func looks() { .reg .b32 %x; ld.global.b32 %x, [flag]; ret; }\n"
       ".entry k(.param .u64 to) " +
       Bounds +
       " {\n.reg .b32 %x, %y;\n.reg .b64 %a, %b;\n.reg .pred %p;\n"
       "ld.param.u64 %a, [to];\nagain:\n" +
       Body + "\nret;\n}\n")
          .str();
  std::unique_ptr<Module> M = cantFail(readModule(Text));
  Editor E(*M, M->Functions.back());
  setBlocksPerSM(E, Blocks);
  TextEdits Edits;
  E.print(Edits);
  std::string Capped = Edits.apply(Text);
  EXPECT_NE(Capped.find(".minnctapersm " + std::to_string(Blocks)),
            std::string::npos);
  bool Allowed = canSetBlocksPerSM(*M, M->Functions.back(), Blocks, 2);
  EXPECT_EQ(verifyModule(*M, *cantFail(readModule(Capped))).empty(), Allowed)
      << Capped;
  return Allowed;
}

/// \p Read in a loop that ends once %x is not 0.
static bool allowsLoop(const std::string &Read) {
  return allows(Read + " setp.eq.u32 %p, %x, 0; @%p bra again;");
}

TEST(CapTest, NeedsBlocksThatFitAnSM) {
  for (StringRef Target : {"sm_75", "sm_80", "sm_90a", "sm_100f", "sm_121a"})
    EXPECT_TRUE(allows("", ".maxntid 128, 2", 4, Target));
  EXPECT_FALSE(allows("", ".maxntid 128, 2", 5, "sm_75"));
  EXPECT_FALSE(allows("", ".reqntid 32", 17, "sm_86"));
  EXPECT_FALSE(allows("", ".reqntid 32", 1, "sm_70"));
  EXPECT_FALSE(allows("", ""));
}

TEST(CapTest, KeepsStatedBounds) {
  EXPECT_TRUE(allows("", ".maxntid 128 .minnctapersm 2", 3));
  EXPECT_TRUE(allows("", ".maxntid 128 .maxnreg 200", 3));
  EXPECT_FALSE(allows("", ".maxntid 128 .minnctapersm 2", 1));
  EXPECT_FALSE(allows("", ".maxntid 128 .maxnctapersm 2", 3));
}

TEST(CapTest, LeavesTheSplitItsPool) {
  EXPECT_FALSE(allows("setmaxnreg.inc.sync.aligned.u32 232;",
                      ".reqntid 256 .minnctapersm 1", 3));
}

TEST(CapTest, FollowsCalls) {
  EXPECT_TRUE(allows("call quiet;"));
  EXPECT_FALSE(allows("call quiet;", ".reqntid 128", 3));
  EXPECT_TRUE(allows("call vprintf;", ".reqntid 128", 3));
  EXPECT_FALSE(allows("call looks;"));
  EXPECT_FALSE(allows("call unseen;"));
}

TEST(CapTest, SeesWhatTiesBlocksTogether) {
  EXPECT_FALSE(allows("", ".reqntid 128 .reqnctapercluster 2"));
  for (StringRef Tie : {"barrier.cluster.wait;", "membar.gl;",
                        "mov.u32 %x, %smid;", "frobnicate %x;"})
    EXPECT_FALSE(allows(Tie)) << Tie.str();
  EXPECT_TRUE(allows("membar.cta; fence.proxy.async;"));
  std::string Alloc =
      "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [tile], 256;";
  EXPECT_TRUE(allows(Alloc));
  EXPECT_FALSE(allows(Alloc + Alloc));
  EXPECT_FALSE(allowsLoop(Alloc));
}

TEST(CapTest, SeesAPoll) {
  std::string Step = "add.u64 %a, %a, 4;";
  for (std::string Read :
       {"ld.volatile.global.u32 %x, [%a];", "ld.acquire.gpu.u32 %x, [%a];",
        "ld.global.cg.u32 %x, [%a];", "atom.global.add.u32 %x, [%a], 0;",
        "nanosleep.u32 9; ld.global.u32 %x, [%a];"})
    EXPECT_FALSE(allowsLoop(Step + Read)) << Read;
  EXPECT_TRUE(allowsLoop(Step + "ld.global.u32 %x, [%a];"));
  EXPECT_FALSE(allowsLoop("add.u64 %b, %a, 4; ld.global.u32 %x, [%b];"));
  EXPECT_TRUE(allowsLoop("ld.global.nc.u32 %x, [%a];"));
  EXPECT_FALSE(allowsLoop("ld.global.nc.L1::no_allocate.u32 %x, [%a];"));
  EXPECT_TRUE(allowsLoop(Step + "ld.global.nc.L1::no_allocate.u32 %x, [%a];"));
  EXPECT_TRUE(allowsLoop("ld.volatile.shared.u32 %x, [tile];"));
}

TEST(CapTest, TellsABackoffFromAPoll) {
  std::string Wait = "mbarrier.try_wait.parity.shared.b64 %p, [tile], 0;",
              Read = "add.u64 %a, %a, 4; ld.global.u32 %x, [%a];",
              Retry = "nanosleep.u32 9; @!%p bra retry;";
  EXPECT_TRUE(allowsLoop(Read + "retry:" + Wait + Retry));
  EXPECT_FALSE(allowsLoop(Read + "retry:" + Retry));
  EXPECT_FALSE(allowsLoop("bar.sync 0; retry:" + Read + Wait + Retry));
}

TEST(CapTest, FollowsAResultThroughMemory) {
  std::string Atom = "atom.global.add.u32 %y, [%a], 1;";
  EXPECT_FALSE(allowsLoop(
      Atom +
      "st.shared.u32 [tile], %y; bar.sync 0; ld.shared.u32 %x, [tile];"));
  EXPECT_FALSE(allowsLoop(Atom + "setp.eq.u32 %p, %y, 0; @%p mov.u32 %x, 1;"));
  EXPECT_FALSE(allowsLoop(Atom + "add.cc.u32 %y, %y, 1; addc.u32 %x, 0, 0;"));
  EXPECT_FALSE(allowsLoop("cp.async.cg.shared.global [tile], [%a], 16;"
                          "cp.async.wait_all; ld.shared.u32 %x, [tile];"));
  // Only the source's address tells a poll from a stream.
  std::string Copy = "cp.async.cg.shared.global [%y], [%a], 16;"
                     "cp.async.wait_all; ld.shared.u32 %x, [%y];";
  EXPECT_FALSE(allowsLoop("xor.b32 %y, %y, 16;" + Copy));
  EXPECT_TRUE(allowsLoop("add.u64 %a, %a, 16;" + Copy));
  EXPECT_TRUE(
      allowsLoop(Atom + "st.global.u32 [%a], %y; ld.shared.u32 %x, [tile];"));
  EXPECT_TRUE(allowsLoop("red.global.add.u32 [%a], 1; add.u32 %x, %x, 1;"));
}
