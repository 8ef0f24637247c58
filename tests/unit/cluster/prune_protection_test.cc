#include "internal/cluster/prune_protection.h"

#include <gtest/gtest.h>

#include "tests/support/fake_cluster.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::ConfigMapRef;
using test::FakeCluster;
using test::Must;
using test::Stub;

TEST(RemovePruneProtection, UndoesOnlyTheProvidersLabel) {
  const ObjectRef ours = ConfigMapRef("ours");
  const ObjectRef users = ConfigMapRef("users");
  FakeCluster fake(
      {Stub(ours), Stub(users,
                        "metadata: {managedFields: [{manager: kubectl, fieldsV1: {'f:metadata': "
                        "{'f:labels': {'f:kustomize.toolkit.fluxcd.io/prune': {}}}}}]}")});
  const ObjectRefs refs{ours, users, ConfigMapRef("gone")};

  Must(ProtectFromPruning(fake.connection, refs));
  EXPECT_TRUE(IsProtectedFromPruning(fake.client.Peek(ours)));

  Must(RemovePruneProtection(fake.connection, refs));
  EXPECT_FALSE(IsProtectedFromPruning(fake.client.Peek(ours)));
  EXPECT_TRUE(IsProtectedFromPruning(fake.client.Peek(users)));
}

}  // namespace
}  // namespace flux::cluster
