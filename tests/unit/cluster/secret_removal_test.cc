#include "internal/cluster/secret_removal.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/fake_cluster.h"
#include "tests/support/objects.h"

namespace flux::cluster {
namespace {

using test::AppliedAs;
using test::FakeCluster;
using test::FromYaml;
using test::Must;
using test::Patched;
using test::SourceObject;
using test::Stub;

constexpr const char* kWrittenByProvider =
    "type: kubernetes.io/dockerconfigjson, "
    "metadata: {managedFields: [{manager: flux, operation: Apply, fieldsV1: {'f:data': "
    "{'f:.dockerconfigjson': {}}}}]}";

Node SourceUsing(const char* kind, const char* secret) {
  return SourceObject(fmt::format("kind: {}, spec: {{secretRef: {{name: {}}}}}", kind, secret));
}

TEST(FindOwnSecrets, AreThoseThatTheProviderWroteAndFluxDoesNotApply) {
  FakeCluster fake({Stub(SecretRef("ns", "git")), Stub(SecretRef("ns", "synced"), AppliedAs("ns")),
                    Stub(SecretRef("ns", "users")),
                    Stub(SecretRef("ns", "pull"), kWrittenByProvider),
                    Stub(SecretRef("ns", "former"), kWrittenByProvider),
                    Stub(SecretRef("ns", "built"), kWrittenByProvider)});
  const auto find = [&] {
    std::string names;
    for (const ObjectRef& ref : Must(FindOwnSecrets(
             fake.connection, "ns", {SecretRef("ns", "git"), SecretRef("ns", "synced")},
             {"synced", "pull", "users", ""}, {SecretRef("ns", "built")}))) {
      names += ref.name + " ";
    }
    return names;
  };
  EXPECT_EQ(find(), "former git pull ");
  fake.FailEvery("list", ErrorCode::kForbidden);
  EXPECT_EQ(find(), "git pull ");
}

TEST(RemoveFormerSourceSecret, SparesOneThatASourceBorrows) {
  const ObjectRef used = SecretRef("ns", "used");
  const ObjectRef unused = SecretRef("ns", "unused");
  FakeCluster fake({Stub(used), Stub(unused), SourceUsing("GitRepository", "used")});
  for (const ObjectRef& secret : {used, unused})
    Must(RemoveFormerSourceSecret(fake.connection, secret));
  EXPECT_TRUE(fake.Has(used));
  EXPECT_FALSE(fake.Has(unused));
}

TEST(RemoveFormerPullSecret, DeletesOnlyAnUnusedSecretOfTheProviders) {
  const ObjectRef secret = SecretRef("ns", "pull");
  const Node written = Stub(secret, kWrittenByProvider);
  const struct {
    const char* name;
    std::vector<Node> live;
    bool stays;
    std::vector<Node> built;
    bool was_managed = false;
  } cases[] = {
      {"written by the provider", {written}, false},
      {"the user's", {Stub(secret)}, true},
      {"managed", {Stub(secret)}, false, {}, true},
      {"applied by Flux", {Patched(written, AppliedAs("ns"))}, true},
      {"used by a source", {written, SourceUsing("OCIRepository", "pull")}, true},
      {"now built", {written}, true, {Stub(secret)}},
      {"used by a ServiceAccount",
       {written},
       true,
       {FromYaml("{kind: ServiceAccount, imagePullSecrets: [{name: pull}]}")}},
      {"used by a Deployment",
       {written},
       true,
       {FromYaml("spec: {template: {spec: {imagePullSecrets: [{name: pull}]}}}")}},
  };
  for (const auto& each : cases) {
    SCOPED_TRACE(each.name);
    FakeCluster fake(each.live);
    Must(RemoveFormerPullSecret(fake.connection, secret, each.was_managed, each.built));
    EXPECT_EQ(fake.Has(secret), each.stays);
  }
}

}  // namespace
}  // namespace flux::cluster
