#include "internal/cluster/suspending.h"

#include <gtest/gtest.h>

#include <chrono>
#include <string_view>

#include "tests/support/fake_cluster.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::FakeCluster;
using test::Must;
using test::Patched;
using test::RootObject;

TEST(Suspend, KeepsThePathsOfAnUnfinishedMove) {
  FakeCluster fake({RootObject()});
  const Node first = Must(Suspend(fake.connection, RootObject(), /*is_running=*/false, {"a", "b"}));
  EXPECT_TRUE(IsStopped(first));

  fake.client.Put(RootObject());
  const PathMove move = PathMoveOf(Must(Suspend(fake.connection, first, /*is_running=*/false)));
  EXPECT_EQ(move.from + " to " + move.to, "a to b");
  EXPECT_EQ(fake.clock.elapsed(), Duration());
}

TEST(Suspend, WaitsUntilNoEarlierReconcileCanWrite) {
  using std::chrono::seconds;
  const struct {
    const char* name;
    void (*controller)(Node& root, Duration now);
    seconds wait;
  } cases[] = {
      {"an answer",
       [](Node& root, Duration) {
         const Node request = root["metadata"]["annotations"]["reconcile.fluxcd.io/requestedAt"];
         root.Ensure({"status", "lastHandledReconcileAt"}) = request;
       },
       seconds(0)},
      {"no sign of work", [](Node&, Duration) {}, seconds(5)},
      {"a reconcile that writes",
       [](Node& root, Duration) {
         root = Patched(root, "status: {conditions: [{type: Reconciling, reason: Progressing}]}");
       },
       seconds(30)},
      {"a reconcile that undoes the suspension",
       [](Node& root, Duration now) {
         if (now < seconds(10)) root.Ensure({"spec", "suspend"}) = false;
       },
       seconds(15)},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    FakeCluster fake({RootObject()});
    fake.client.before_request = [&](std::string_view verb, const ObjectRef& ref) {
      Node root = fake.client.Peek(ref);
      if (verb == "get") each.controller(root, fake.clock.elapsed());
      fake.client.Put(root);
      return Status();
    };
    EXPECT_TRUE(IsStopped(Must(Suspend(fake.connection, RootObject(), /*is_running=*/true))));
    EXPECT_GE(fake.clock.elapsed(), each.wait);
    EXPECT_LE(fake.clock.elapsed(), each.wait * 2);
  }
}

TEST(DisablePath, CanBeRepeatedAndUndone) {
  FakeCluster fake({RootObject()});
  for (int attempt = 0; attempt < 2; ++attempt) {
    Must(DisablePath(fake.connection, fake.client.Peek(RootRef("ns"))));
    const Node root = fake.client.Peek(RootRef("ns"));
    EXPECT_EQ(root["spec"]["path"].AsString(), "./terraform-apply-must-finish-a-move/prod");
    EXPECT_EQ(WithRealPath(root)["spec"]["path"].AsString(), "./prod");
  }
}

}  // namespace
}  // namespace flux::cluster
