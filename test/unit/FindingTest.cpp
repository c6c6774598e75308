//===- FindingTest.cpp - How findings are worded --------------------------===//

#include "tilefit/Core/Finding.h"
#include "gtest/gtest.h"

using namespace tilefit;

TEST(FindingTest, RemedyFollowsMessage) {
  Finding F{Finding::Kind::Refused, "code", "no proof", "fix the cluster size"};
  EXPECT_EQ(F.str(), "no proof; fix the cluster size");
}

TEST(FindingTest, MessageStandsAloneWithoutRemedy) {
  Finding F{Finding::Kind::Note, "code", "already fits", ""};
  EXPECT_EQ(F.str(), "already fits");
}
