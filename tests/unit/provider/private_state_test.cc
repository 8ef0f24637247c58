#include "provider/common/private_state.h"

#include <gtest/gtest.h>

#include "internal/git/address.h"
#include "internal/source/git_settings.h"
#include "provider/common/go_state.h"
#include "tests/support/result_matchers.h"

namespace flux::provider {
namespace {

class PrivateStateTest : public testing::Test {
 protected:
  tf::PrivateData data;
  PrivateState private_state{data};
  source::GitSettings git{.push = {.url = test::Must(git::ParseAddress("https://git.test/a.git"))},
                          .branch = "main"};
};

TEST_F(PrivateStateTest, ApplyStoresItsEntriesAndClearsThoseOfThePlan) {
  private_state.SetLatestVersion("v2.8.0");
  private_state.SetVersionBeforeUpgradeInGit("v2.7.0");
  private_state.SetRefreshSawPause(true);
  private_state.SetRefreshWasSkipped(true);
  private_state.SetPlannedAsNew();
  private_state.SetApplied("v2.8.0", "abc", git,
                           {.identity = {"uid", "me"}, .has_prune_labels = true});

  tf::PrivateData expected;
  expected.Set("installed_version", "v2.8.0");
  expected.Set("seen_commit", "abc main https://git.test/a.git");
  expected.Set("host_key_algorithms", "[]");
  expected.Set("cluster", "uid");
  expected.Set("owner", "me");
  expected.Set("marked", "true");
  EXPECT_EQ(data.Encode(), expected.Encode());
}

TEST_F(PrivateStateTest, NoHostKeyAlgorithmsDiffersFromNoEntry) {
  EXPECT_EQ(private_state.AppliedHostKeyAlgorithms(), std::nullopt);
  private_state.SetApplied("v2.8.0", "abc", git, {});
  EXPECT_EQ(private_state.AppliedHostKeyAlgorithms(), "");
}

TEST_F(PrivateStateTest, SeenCommitIsOnlyForItsOwnBranch) {
  private_state.SetSeenCommit("abc", git);
  EXPECT_EQ(private_state.SeenCommit(git), "abc");
  git.branch = "other";
  EXPECT_EQ(private_state.SeenCommit(git), "");
}

TEST_F(PrivateStateTest, GoStateIsNotMistakenForDroppedPrivateData) {
  const tf::Value ours = tf::Value::Map({{"objects", tf::Value::Map()}});
  EXPECT_FALSE(PrivateStateWasDropped(tf::Value::Map(), private_state));
  EXPECT_TRUE(PrivateStateWasDropped(ours, private_state));
  private_state.SetApplied("v2.8.0", "abc", git, {});
  EXPECT_FALSE(PrivateStateWasDropped(ours, private_state));
}

}  // namespace

}  // namespace flux::provider
