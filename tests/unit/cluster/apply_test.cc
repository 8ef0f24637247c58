#include "internal/cluster/apply.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "internal/cluster/prune_labels.h"
#include "tests/support/fake_cluster.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::ConfigMapRef;
using test::FakeCluster;
using test::Must;
using test::Patched;
using test::RootObject;
using test::SourceObject;
using test::Stub;

TEST(ApplyDirectly, LabelsOnlyTheOwnedObjectsThatItCreates) {
  const Node replaced = Stub(ConfigMapRef("replaced"));
  const Node updated = Stub(ConfigMapRef("updated"));
  FakeCluster fake(
      {Patched(replaced, "metadata: {uid: old}"), updated, RootObject("metadata: {name: other}")});
  const ObjectRefs listed{RootRef("ns")};
  const std::vector<PendingObject> objects{
      {.built = RootObject(), .is_owned = true},
      {.built = replaced, .live = replaced, .is_owned = true, .must_be_replaced = true},
      {.built = updated, .live = updated, .is_owned = true},
      {.built = Stub(ConfigMapRef("users"))}};

  Must(ApplyDirectly(fake.connection, RootObject(), listed, objects));

  for (const PendingObject& object : objects) {
    const std::string name = object.ref().name;
    EXPECT_TRUE(fake.Has(object.ref())) << name;
    EXPECT_EQ(IsProtectedFromPruning(fake.client.Peek(object.ref())),
              name == "ns" || name == "replaced")
        << name;
  }
  EXPECT_TRUE(ReadOwnedList(fake.client.Peek(RootRef("ns"))) == listed);
  EXPECT_NE(fake.client.Peek(ConfigMapRef("replaced"))["metadata"]["uid"].AsString(), "old");
}

TEST(ProtectLiveObjects, WritesTheListOnlyIfItChanges) {
  FakeCluster fake({RootObject()});
  const PendingWrites writes{.listed = {ConfigMapRef("a")}};
  for (int attempt = 0; attempt < 2; ++attempt) {
    Must(ProtectLiveObjects(fake.connection, fake.client.Peek(RootRef("ns")), writes));
  }
  EXPECT_TRUE(ReadOwnedList(fake.client.Peek(RootRef("ns"))) == writes.listed);
  EXPECT_EQ(fake.client.requests().size(), 1U);
}

TEST(RemoveOtherRefs, RemovesARefThatOutranksTheBranch) {
  const Node pinned = SourceObject("spec: {ref: {tag: v1, commit: abc}}");
  FakeCluster fake({pinned});
  Must(RemoveOtherRefs(fake.connection, SourceObject(), SourceObject()));
  EXPECT_TRUE(fake.client.requests().empty());
  Must(RemoveOtherRefs(fake.connection, pinned, SourceObject()));
  EXPECT_TRUE(fake.client.Peek(SourceRef("ns"))["spec"] == SourceObject()["spec"]);
}

}  // namespace
}  // namespace flux::cluster
