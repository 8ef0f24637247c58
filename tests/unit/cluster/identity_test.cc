#include "internal/cluster/identity.h"

#include <gtest/gtest.h>

#include <string>

#include "tests/support/fake_cluster.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::FakeCluster;
using test::Must;
using test::Stub;

Node ClaimedBy(const char* owner, const char* version) {
  Node live = Stub(NamespaceRef("ns"), fmt::format("metadata: {{resourceVersion: {}}}", version));
  live.Ensure({"metadata", "labels"}) = Claim{owner}.Labels();
  return live;
}

TEST(SwapClaim, SucceedsUnlessAnotherRunClaimedFirst) {
  const struct {
    const char* name;
    Node seen;
    Node live;
    const char* owner;
  } cases[] = {
      {"no Namespace", {}, {}, "me"},
      {"an unchanged Namespace", ClaimedBy("old", "a"), ClaimedBy("old", "a"), "me"},
      {"an unrelated write", ClaimedBy("old", "a"), ClaimedBy("old", "b"), "me"},
      {"a write whose reply was lost", ClaimedBy("old", "a"), ClaimedBy("me", "b"), "me"},
      {"a rival's update", ClaimedBy("old", "a"), ClaimedBy("rival", "b"), "rival"},
      {"a rival's create", {}, ClaimedBy("rival", "a"), "rival"},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    FakeCluster fake({each.live});
    const Status swapped =
        SwapClaim(fake.connection, "ns", each.seen, Claim::Of(each.seen), {"me"});
    const std::string owner = Claim::Of(fake.client.Peek(NamespaceRef("ns"))).owner;
    EXPECT_EQ(owner, each.owner);
    EXPECT_TRUE(owner == "me" ? swapped.has_value() : FailedWith(swapped, ErrorCode::kConflict));
  }
}

TEST(ReplaceOwnClaim, LeavesAnotherOwnersClaim) {
  FakeCluster fake({ClaimedBy("me", "a")});
  Must(ReplaceOwnClaim(fake.connection, "ns", "rival", {}));
  EXPECT_EQ(Claim::Of(fake.client.Peek(NamespaceRef("ns"))).owner, "me");
  Must(ReplaceOwnClaim(fake.connection, "ns", "me", {}));
  EXPECT_EQ(Claim::Of(fake.client.Peek(NamespaceRef("ns"))).owner, "");
}

TEST(ReadClusterId, IsEmptyOnlyIfTheUserMayNotReadIt) {
  FakeCluster fake({Stub(NamespaceRef("kube-system"), "metadata: {uid: abc}")});
  EXPECT_EQ(Must(ReadClusterId(fake.connection)), "abc");
  fake.FailEvery("get", ErrorCode::kForbidden);
  EXPECT_EQ(Must(ReadClusterId(fake.connection)), "");
  fake.FailEvery("get", ErrorCode::kUnavailable);
  EXPECT_FALSE(ReadClusterId(fake.connection));
}

}  // namespace
}  // namespace flux::cluster
