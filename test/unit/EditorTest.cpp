//===- EditorTest.cpp - Tests of the PTX editor and its analyses ----------===//

#include "PTX/IR/Editor.h"
#include "PTX/Analysis/FunctionAnalyses.h"
#include "PTX/IR/Reader.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

class EditorTest : public testing::Test {
protected:
  static constexpr StringLiteral Head =
      ".version 8.8\n.target sm_90a\n.shared .b32 tile[8];\n";

  Editor &read(StringRef Function) {
    Text = (Head + Function).str();
    M = cantFail(readModule(Text));
    return E.emplace(*M, M->Functions.back());
  }
  /// The first statement of the view that has \p Part in it.
  const Statement &find(StringRef Part) {
    return *find_if(E->getFunction().Body,
                    [&](const Statement &S) { return S.Text.contains(Part); });
  }
  unsigned indexOf(StringRef Part) {
    return &find(Part) - E->getFunction().Body.data();
  }
  std::string print() {
    TextEdits Edits;
    E->print(Edits);
    return Edits.apply(Text).substr(Head.size());
  }

  std::string Text;
  std::unique_ptr<Module> M;
  std::optional<Editor> E;
};

constexpr StringLiteral Kernel = ".entry k() .maxnreg 32 {\n"
                                 "\t.reg .b32 %r<4>;\n"
                                 "\tmov.u32 %r0, %tid.x; // stays\n"
                                 "\t.loc 1 5 0\n"
                                 "\tadd.u32 %r1, %r0, 4;\n"
                                 "\t.loc 1 6 0\n"
                                 "\tbar.sync   0 ;\n"
                                 "\tst.shared.u32 [%r1+8], %r0;\n"
                                 "}";

TEST_F(EditorTest, AMovedInstructionKeepsItsLocation) {
  read(Kernel).move(find("add"), E->before(find("st.")));
  EXPECT_EQ(print(), ".entry k() .maxnreg 32 {\n"
                     "\t.reg .b32 %r<4>;\n"
                     "\tmov.u32 %r0, %tid.x; // stays\n"
                     "\t.loc 1 5 0\n"
                     "\t.loc 1 6 0\n"
                     "\tbar.sync   0 ;\n"
                     "\t.loc 1 5 0\n"
                     "\tadd.u32 %r1, %r0, 4;\n"
                     "\t.loc 1 6 0\n"
                     "\tst.shared.u32 [%r1+8], %r0;\n"
                     "}");
}

TEST_F(EditorTest, NewTextStaysApartFromADirectiveWithNoSemicolon) {
  read(".entry k() {\n\t.newer.b32 slot;\n}");
  E->insert(E->before(find(".b32")), "trap;");
  EXPECT_EQ(print(), ".entry k() {\n\t.newer\n\ttrap;\n\t.b32 slot;\n}");
}

TEST_F(EditorTest, AnalysesAndIdsFollowACommit) {
  FunctionAnalyses Analyses(read(Kernel).getFunction());
  EXPECT_EQ(Analyses.getPressure()[indexOf("bar")].General, 2U);

  const Statement &Def = find("add"), &Use = find("st.");
  const Symbol &Reg = *Def.Operands[0].Sym;
  StatementId Copy = E->clone(Def, E->before(Use)), Original = E->getId(Def);
  std::string Temp = E->addRegister("%again", "b32");
  E->renameResult(Copy, Reg, Temp);
  E->renameInputs(Use, Reg, Temp);
  E->erase(Def);
  EXPECT_EQ(E->getStatement(Copy), nullptr);
  cantFail(Analyses.update(*E));

  EXPECT_EQ(Analyses.getPressure()[indexOf("bar")].General, 1U);
  EXPECT_EQ(E->getStatement(Original), nullptr);
  EXPECT_EQ(E->getStatement(Copy)->Text, "add.u32 %again0, %r0, 4;");
  EXPECT_EQ(E->getSource(Copy), &Def);
  EXPECT_EQ(find("st.").Text, "st.shared.u32 [%again0+8], %r0;");

  EXPECT_EQ(E->addRegister("%again", "b32"), "%again1");
  EXPECT_EQ(E->addRegister("%again", "pred"), "%again_0");
  E->insert(E->atEnd(), "mov.u32 %again1, tile;");
  cantFail(Analyses.update(*E));
  EXPECT_EQ(find("tile").Operands[1].Sym->Space, MemorySpace::Shared);
}

TEST_F(EditorTest, ChangesTheHeader) {
  read(".entry k() .maxnreg 32 .maxntid 128, 1, 1{}");
  E->setAttribute("maxnreg", {});
  E->setAttribute("maxntid", {64, 2});
  E->setAttribute("minnctapersm", 2);
  E->addPreamble("// note");
  E->insert(E->atEnd(), "ret;");
  EXPECT_EQ(print(),
            "// note\n.entry k()  .maxntid 64, 2 .minnctapersm 2\n{\n\tret;}");
}

TEST_F(EditorTest, ACallSiteComesBeforeWhatIsInlinedThere) {
  read(".entry k() {\n"
       "\t.loc 1 1 0\n\tbar.sync 0;\n"
       "\t.loc 1 2 0\n\tbar.sync 1;\n"
       "\t.loc 1 9 0, function_name f, inlined_at 1 2 0\n\tbar.sync 2;\n}");
  E->move(find("2;"), E->before(find("0;")));
  std::string Result = print();
  EXPECT_LT(Result.find(".loc 1 2 0"), Result.find("inlined_at"));
  EXPECT_LT(Result.find("bar.sync 2"), Result.find("bar.sync 0"));
}

TEST_F(EditorTest, ABadEditFailsTheCommit) {
  for (StringRef Bad : {"mov.u32 %nowhere, 0;", "ret; ret;", "}"}) {
    const Function &Input = read(Kernel).getFunction();
    E->insert(E->atEnd(), Bad);
    EXPECT_TRUE(errorToBool(E->commit())) << Bad.str();
    EXPECT_EQ(&E->getFunction(), &Input);
  }
}

TEST_F(EditorTest, NamesMayNotCrossTheirDeclarations) {
  NameScopes Names(read(".entry k() { .reg .b32 %r<2>, t;\n"
                        "mov.u32 %r0, 1; mov.u32 t, 2;\n"
                        "{ .reg .b32 t; mov.u32 t, 3; } ret; }")
                       .getFunction());
  EXPECT_TRUE(Names.meansSame(indexOf(" 1;"), indexOf(" 3;")));
  EXPECT_TRUE(Names.meansSame(indexOf(" 2;"), indexOf("ret")));
  EXPECT_FALSE(Names.meansSame(indexOf(" 2;"), indexOf(" 3;")));
  EXPECT_FALSE(Names.meansSame(indexOf(" 3;"), indexOf("ret")));
  EXPECT_FALSE(Names.meansSame(indexOf(" 1;"), 0));
}

TEST_F(EditorTest, BoundariesAreToldApart) {
  FunctionAnalyses Analyses(read(".entry k() { wgmma.fence.sync.aligned;\n"
                                 "setmaxnreg.inc.sync.aligned.u32 64; novel; }")
                                .getFunction());
  auto GetKinds = [&](StringRef Part) {
    return Analyses.getInfo(find(Part)).Effects & Effect::Boundary;
  };
  EXPECT_EQ(GetKinds("wgmma"), Effect::AsyncRegisters);
  EXPECT_EQ(GetKinds("setmaxnreg"), Effect::SetsRegisters);
  EXPECT_EQ(GetKinds("novel"), Effect::Boundary);
}

} // namespace
