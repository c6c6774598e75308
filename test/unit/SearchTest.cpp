//===- SearchTest.cpp - Tests of the search -------------------------------===//

#include "Pipeline/Search.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "gmock/gmock.h"
#include <atomic>

using namespace llvm;
using namespace tilefit;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

/// Each candidate is a word that takes the place of "input" in a comment.
class WordChoice final : public Choice {
public:
  WordChoice(const ptx::Function &F, std::vector<StringRef> Words)
      : Choice({&F}), Words(std::move(Words)) {}

  unsigned size(bool) const override { return Words.size(); }
  ptx::PassResult make(unsigned Index, bool) override {
    if (Words[Index] == "abort")
      std::abort();
    StringRef Text = Functions.front()->Text;
    ptx::PassResult Result;
    Result.Edits.replace(Text.substr(Text.find("input"), 5),
                         Words[Index].str());
    return Result;
  }
  std::vector<ptx::SiteFinding> explain(Decision) override { return {}; }

private:
  std::vector<StringRef> Words;
};

class SearchTest : public testing::Test {
protected:
  SearchTest() {
    Options.Measure = [this](StringRef PTX, StringRef, ArrayRef<std::string>) {
      return play(PTX);
    };
  }

  /// A ptxas that goes by each kernel's word. A number is its spill.
  Expected<Assembly> play(StringRef PTX) {
    ++Runs;
    Assembly Result{.Accepted = true};
    for (auto [Index, Word] : enumerate(getWords(PTX))) {
      if (Word == "kill")
        return createStringError("ptxas is killed");
      if (Word == "note")
        Result.Notes.push_back({7507});
      FunctionUsage Usage{"k" + utostr(Index), Word == "wide" ? 200U : 32U,
                          100};
      to_integer(Word, Usage.SpillStores);
      Result.Functions.push_back(Usage);
    }
    return Result;
  }

  static std::vector<std::string> getWords(StringRef PTX) {
    std::vector<std::string> Words;
    for (StringRef Rest : drop_begin(split(PTX, "{ /*")))
      Words.push_back(Rest.split("*/").first.str());
    return Words;
  }

  /// The word that each kernel ends with.
  std::vector<std::string> run(Proposal::Goal Aim,
                               std::vector<std::vector<StringRef>> Offers) {
    std::string Input = ".version 8.8\n.target sm_90\n";
    for (size_t I = 0; I != Offers.size(); ++I)
      Input += ".entry k" + utostr(I) + "() { /*input*/\nret; }\n";
    Transform Words{"Words", [&](const ptx::Module &M, auto &) {
                      Proposal Offer{Aim};
                      for (auto [F, Own] : zip(M.Functions, Offers))
                        Offer.Choices.push_back(
                            std::make_unique<WordChoice>(F, Own));
                      return Offer;
                    }};
    OptimizeResult Result =
        cantFail(runSearch({Input, "in.ptx"}, Words, Options));
    raw_string_ostream OS(Said);
    for (const Diagnostic &D : Result.Diagnostics)
      D.print(OS);
    return getWords(Result.PTX);
  }

  OptimizeOptions Options;
  std::atomic<unsigned> Runs = 0;
  std::string Said;
};

using enum Proposal::Goal;

TEST_F(SearchTest, FirstThatIsNoWorseWins) {
  EXPECT_THAT(run(NoLoss, {{"100", "0"}, {"104", "wide", "96", "0"}, {"104"}}),
              ElementsAre("100", "96", "input"));
  EXPECT_EQ(Said, "");
}

TEST_F(SearchTest, GreatestGainWins) {
  EXPECT_THAT(run(Gain, {{"80", "20", "40"}, {"100", "104"}, {"8", "12"}}),
              ElementsAre("20", "input", "8"));
}

TEST_F(SearchTest, FunctionsShareRuns) {
  EXPECT_THAT(run(Gain, {{"0", "4"}, {"0", "8"}}), ElementsAre("0", "0"));
  EXPECT_EQ(Runs, 2U);
}

TEST_F(SearchTest, NoFunctionPaysForAnother) {
  EXPECT_THAT(run(NoLoss, {{"1"}, {"note"}, {"2"}, {"kill"}, {"3"}}),
              ElementsAre("1", "input", "2", "input", "3"));
  EXPECT_THAT(Said, HasSubstr("in k3: a candidate of Words was passed over, "
                              "because ptxas is killed [not-measured]"));
}

TEST_F(SearchTest, CrashCostsItsCandidate) {
  CrashRecoveryContext::Enable();
  EXPECT_THAT(run(Gain, {{"abort", "4"}, {"8"}}), ElementsAre("4", "8"));
  CrashRecoveryContext::Disable();
  EXPECT_THAT(Said, HasSubstr("[transform-failed]"));
}

TEST_F(SearchTest, WhatIsNotVerifiedIsNotUsed) {
  Options.Measure = nullptr;
  EXPECT_THAT(run(NoLoss, {{"1"}, {"*/ { /*", "2"}, {"*/ trap; /*"}}),
              ElementsAre("1", "2", "input"));
  EXPECT_THAT(Said, HasSubstr("in k1: "));
  EXPECT_THAT(Said, HasSubstr("[not-verified]"));
}

TEST_F(SearchTest, JudgeCanBeReplaced) {
  struct Optimist final : Judge {
    Verdict compare(const Build &, const Build &, const Scope &) override {
      return {Verdict::Kind::Better};
    }
    double estimate(const Build &, const Scope &) override { return 1; }
    bool seesRoom(const Build &, const Scope &) override { return true; }
    std::string describe(const Build &, const Scope &) override {
      return "1 s";
    }
  };
  Options.MakeJudge = [](auto &...) { return std::make_unique<Optimist>(); };
  EXPECT_THAT(run(Gain, {{"400"}}), ElementsAre("400"));
}

} // namespace
